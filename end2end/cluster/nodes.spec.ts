// Two servers on one PostgreSQL.
import { Chat, traceTurns } from '../support/chat.js';
import { draft } from '../support/client.js';
import { expect, test as base } from '../support/fixtures.js';
import { gather, LINES } from '../support/groups.js';
import { seeded, underLoad } from '../support/load.js';
import { numbered } from '../support/model.js';
import type { Server } from '../support/server.js';
import { add, atOnce, contents, count, fired, inTurn, range, READY, say, sleep, wait } from '../support/shorthand.js';
import { listen } from '../support/socket.js';

const test = base.extend<{ nodes: Server[] }>({
  // They start at once, so both find the database empty.
  nodes: async ({ install }, use) => {
    const first = await install();
    const second = await install({ CUECARD_DATABASE_URL: first.env.CUECARD_DATABASE_URL });
    await use(await Promise.all([first.start(), second.start()]));
  },
});

test('hooks, characters, settings, keys and sessions reach the other node', async ({ nodes: [a, b] }) => {
  await a.hook({ id: 'h' });
  await a.create('characters', { id: 'mira', name: 'Mira', initial_state: { trust: 5 } });
  await a.put('/api/settings', { timezone: 'Asia/Tokyo' });
  const { key, token } = await a.create('keys', { name: 'Bot' });
  const session = b.as((await a.post('/api/login', { password: a.token })).token);
  expect(await b.as(token).emit()).toMatchObject({ hooks_triggered: 1, state: { trust: 5 } });
  expect((await session.get('/api/settings')).settings.timezone).toBe('Asia/Tokyo');

  await b.post('/api/hooks/h/toggle');
  await a.delete(`/api/keys/${key.id}`);
  expect(fired(await a.emit())).toEqual([]);
  await expect.poll(() => b.as(token).status('GET', '/api/state')).toBe(401);
});

test('racing edits on both nodes take an id once and lose no field', async ({ nodes }) => {
  const created = await atOnce(6, (n) => nodes[n % 2].status('POST', '/api/hooks', draft({ id: 'h' })));
  expect(created.sort()).toEqual([201, 409, 409, 409, 409, 409]);
  const edits = { name: 'New', description: 'Why', priority: 1, max_retries: 2 };
  await Promise.all(Object.entries(edits).map(([key, value], n) => nodes[n % 2].put('/api/hooks/h', { [key]: value })));
  for (const node of nodes) expect((await node.get('/api/hooks')).hooks).toMatchObject([{ ...edits, revision: 5 }]);
});

test('deltas, marks, limits, budgets and idempotency keys stay exact', async ({ nodes }) => {
  const gates = { all: {}, once: { trigger_mode: 'once_per_user' }, cooled: { cooldown_s: 999 }, daily: { daily_limit: 7 } };
  for (const [name, gate] of Object.entries(gates)) await nodes[0].hook({ actions: [count(name)], ...gate });
  await nodes[0].hook({ actions: [add('energy', -1)], conditions: { energy_gte: 41 } });
  await inTurn(24, (n) => nodes[0].hook({ event: `half.${n % 2}` }));
  await atOnce(120, (n) => nodes[n % 2].with({ 'Idempotency-Key': `key ${n >> 1}` }).emit());
  for (const node of nodes) expect(await node.state()).toMatchObject({ energy: 40, vars: { all: 60, once: 1, cooled: 1, daily: 7 } });
  expect((await atOnce(2, (n) => nodes[n].emit(`half.${n}`, { turn_id: 't' }))).flatMap(fired)).toHaveLength(20);
});

test('a turn begun on one node is finished, and regenerated, on the other', async ({ nodes: [a, b] }) => {
  await a.hook({ event: READY, actions: [add('energy', -5)], trigger_mode: 'once_per_user' });
  const turn = await a.begin({ message_id: 1 });
  await a.kill();
  expect((await b.finish(turn)).state.energy).toBe(65);
  await a.start();
  const again = await b.begin({ message_id: 1 });
  await Promise.all([a.finish(again), b.finish(again)]);
  expect((await a.state()).energy).toBe(65);
});

test('each job runs once, and each listener hears each run once', async ({ nodes, receiver }) => {
  const webhook = { type: 'webhook', url: receiver.url };
  await nodes[0].hook({ id: 'h', actions: [webhook, wait(0.5), count('delayed'), say('{{ message }}')] });
  const listeners = await Promise.all(nodes.map((node) => listen(node)));
  const sent = await atOnce(20, (n) => nodes[n % 2].emit('ping', { payload: { message: n } }));
  await nodes[0].hook({ event: 'conversation.idle', idle_s: 1, scope: 'conversation', conversation_id: 'attic', actions: [count('idle')] });
  await nodes[1].emit('unheard', { conversation_id: 'attic' });
  await expect.poll(async () => (await nodes[1].state()).vars).toEqual({ delayed: 20, idle: 1 });
  await sleep(2000);

  const messages = (await atOnce(4, (n) => nodes[n % 2].get('/api/outbox'))).flatMap((outbox) => outbox.messages);
  expect(contents(messages).sort()).toEqual(range(20).map(String).sort());
  expect([receiver.requests.length, (await nodes[0].state()).vars]).toEqual([20, { delayed: 20, idle: 1 }]);
  for (const { heard } of listeners) {
    const times = sent.map(({ event }) => heard.filter((note) => note.event_id === event.id && note.hook_id === 'h').length);
    expect(new Set(times).size, 'every run as often as any other').toBe(1);
    expect(times[0]).toBeGreaterThan(0);
  }
});

test('killing either node, again and again, loses nothing', async ({ nodes }) => {
  const random = seeded(7);
  await underLoad(
    (attempt) => nodes[attempt % 2],
    () => inTurn(8, (n) => sleep(100 + random() * 400).then(() => nodes[n % 2].restart())),
  );
});

test('state follows a chat whose requests go to either node', async ({ nodes, spare }) => {
  spare.script = numbered();
  await nodes[0].put('/api/settings', { llm_url: `${spare.url}/v1`, llm_model: 'scripted' });
  await traceTurns(nodes[0]);
  await expect.poll(async () => (await nodes[1].get('/api/hooks')).total).toBe(1);
  const [chat, random] = [new Chat(nodes[0]), seeded(11)];
  const pick = (length: number) => Math.floor(random() * length);
  await chat.send('First');
  const forks = [chat.exchanges];
  for (const n of range(30)) {
    chat.client = nodes[pick(2)];
    const action = ['send', 'swipe', 'delete', 'return'][chat.exchanges.length > 1 ? pick(4) : 0];
    if (action === 'delete') chat.delete(1 + pick(chat.exchanges.length - 1));
    if (action === 'return') chat.exchanges = forks[pick(forks.length)];
    await (action === 'swipe' ? chat.swipe() : chat.send(`Message ${n}`));
    forks.push(chat.exchanges);
    await chat.expectFollowed(nodes[n % 2]);
  }
});

test('a retry that reaches the other node is recorded once, and an erasure reaches both', async ({ nodes }) => {
  await gather(nodes[0]);
  await nodes[0].hook({ actions: [{ type: 'world_book_add', content: 'Overheard: {{ message }}', always_on: true }] });
  await atOnce(6, (n) => nodes[n % 2].with({ 'Idempotency-Key': 'k' }).post(LINES, { message: 'Tea?', user_id: 'lin' }));
  expect(contents((await nodes[1].get(LINES)).messages)).toEqual(['Tea?']);

  await nodes[0].emit('ping', { user_id: 'leaving', payload: { message: 'a secret' } });
  expect((await nodes[1].turn()).prompt_text).toContain('a secret');
  await nodes[0].delete('/api/users/leaving');
  expect((await nodes[1].turn()).prompt_text).not.toContain('a secret');
});
