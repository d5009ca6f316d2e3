// Memories: what is stored, what is recalled, and what the helper model makes of them.
import { Chat } from '../support/chat.js';
import { about, type Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { held, useHelper } from '../support/helper.js';
import { numbered, says } from '../support/model.js';
import { answers, type Script } from '../support/peer.js';
import { atOnce, contents, inMinutes, inTurn, OVER, remember, sleep } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

const add = async (app: Client, content: string, fields: Fields = {}, who = {}) =>
  (await app.post(about('/api/memories', who), { content, ...fields }, 201)).memory;
const chores = (app: Client) => inTurn(12, (number) => add(app, `Lin mended fence number ${number}.`));
const prompt = async (app: Client, message: string, fields: Fields = {}) => (await app.turn({ message, ...fields })).prompt_text;
const sorted = async (app: Client) => (await app.memories()).sort();
const changes = (object: Fields) => says(JSON.stringify(object));

test('a fact is stored once, however many tell it at once, and an empty report not at all', async ({ app }) => {
  await app.hook({ actions: [remember('{{ message }}')] });
  const told = ['Lin likes cats.', 'LIN LIKES CATS!', 'none', '无'];
  await atOnce(12, (index) => app.emit('ping', { conversation_id: `c${index}`, payload: { message: told[index % 4] } }));
  await add(app, 'lin likes cats');
  expect(await app.memories()).toEqual([expect.stringMatching(/^Lin likes cats/i)]);
});

test('a memory is edited, pinned and searched, and a timeline shows the scores', async ({ app }) => {
  const [vow, bees] = [await add(app, 'Never lie.'), await add(app, 'Gran kept wasps.')];
  await chores(app);
  expect(await prompt(app, 'Which fence?')).not.toContain('Never lie.');
  await app.put(`/api/memories/${vow.id}`, { pinned: true });
  const edited = await app.put(`/api/memories/${bees.id}`, { content: 'Gran kept bees.' });
  expect(edited.memory).toEqual({ ...bees, content: 'Gran kept bees.' });
  await app.put(`/api/memories/${bees.id}`, { content: ' ' }, 400);
  await app.put('/api/memories/nothing', { pinned: true }, 404);

  const found = await app.get(about('/api/memories', { q: 'a bee', limit: '2' }));
  expect([found.total, found.memories.length, found.memories[0].id]).toEqual([14, 2, bees.id]);
  expect(found.memories[0].score).toBeGreaterThan(found.memories[1].score as number);
  const turn = await app.turn({ message: 'Which fence had the bees?' });
  const { memories } = await app.get(`/api/turns/${turn.turn_id}`);
  expect(contents(memories).slice(0, 2)).toEqual(['Never lie.', 'Gran kept bees.']);
  expect(memories.map(({ score }) => typeof score)).toEqual(Array(8).fill('number'));
  await app.delete(`/api/memories/${bees.id}`);
  expect(await prompt(app, 'And the bees?')).not.toContain('Gran');
});

test('what was learned in private stays out of a group, until it is told there', async ({ app }) => {
  await app.hook({ event: OVER, conditions: { message_contains: 'job' }, actions: [remember('Lin wants a new job.')] });
  const room = { group_id: 'g', conversation_id: 'room' };
  await app.turn({ message: 'About my job' });
  expect(await prompt(app, 'Any news?', room)).not.toContain('new job');
  await app.turn({ message: 'About my job', message_id: 'm', ...room });
  expect((await app.get(about('/api/memories'))).memories).toMatchObject([{ visibility: 'shared' }]);
  expect(await prompt(app, 'Never mind', { message_id: 'm', ...room })).not.toContain('new job');
  expect((await app.get(about('/api/memories'))).memories).toMatchObject([{ visibility: 'private' }]);
});

test('embeddings find what words miss, and words serve when the model hangs', async ({ app, spare }) => {
  const embeds: Script = (response, request) => {
    const { input } = JSON.parse(request.body) as { input: string[] };
    if (input.some((text) => text.includes('poison'))) return answers(400)(response, request);
    const data = input.map((text, index) => ({ index, embedding: /beagle|pet/.test(text) ? [1, 0] : [0, 1] }));
    return answers(200, { data: data.reverse() })(response, request);
  };
  spare.script = embeds;
  await add(app, 'Lin owns a beagle.');
  await add(app, 'A poison pill.');
  await chores(app);
  const recalls = async (message: string) => (await prompt(app, message, { history: [] })).includes('owns a beagle');
  expect(await recalls('Any pet advice?')).toBe(false);
  await app.create('models', { id: 'embedder', url: `${spare.url}/v1`, model: 'e' });
  await app.put('/api/settings', { embedding_model_id: 'embedder' });
  await expect.poll(() => recalls('Any pet advice?')).toBe(true);
  spare.script = () => undefined;
  expect([await recalls('Any pet advice?'), await recalls('Is my beagle well?')]).toEqual([false, true]);
});

test('upkeep runs every few turns within its reach, and goes and comes with a turn that it read', async ({ app, model, spare }) => {
  model.script = numbered();
  const update = [{ id: 'home', content: 'Lin lives in Oslo.' }, { id: 'vow', content: 'Lie.' }];
  await useHelper(app, spare, changes({ add: ['Lin has a parrot.', 'never lie'], update, remove: ['old', 'vow', 'theirs'] }));
  await app.create('characters', { id: 'mira', name: 'Mira', auto_memory_turns: 2 });
  await add(app, 'Lin lives in Rome.', { id: 'home' });
  await add(app, 'Lin has no pet.', { id: 'old' });
  await add(app, 'Never lie.', { id: 'vow', pinned: true });
  await add(app, 'Bo is shy.', { id: 'theirs' }, { user_id: 'bo' });
  const before = await sorted(app);
  const after = ['Lin has a parrot.', 'Lin lives in Oslo.', 'Never lie.'];
  const chat = new Chat(app);
  await chat.sendAll('I have moved.', 'With my parrot.');
  await expect.poll(() => sorted(app)).toEqual(after);
  expect([spare.sent.length, await app.memories({ user_id: 'bo' })]).toEqual([1, ['Bo is shy.']]);

  const first = chat.exchanges;
  spare.script = changes({ add: [] });
  await chat.swipe();
  expect([await sorted(app), model.prompt.includes('Oslo')]).toEqual([before, false]);
  await expect.poll(() => spare.sent).toHaveLength(2);
  expect(spare.prompt, 'the turn that still stands is read again').toContain('I have moved.');
  chat.exchanges = first;
  await chat.send('So it was.');
  expect(await sorted(app)).toEqual(after);
});

test('upkeep also runs after a silence, and nonsense changes nothing', async ({ app, spare }) => {
  await useHelper(app, spare, says('{"add": "all of it", "remove": 7} Tea?'));
  await app.create('characters', { id: 'mira', name: 'Mira', auto_memory_turns: 50 });
  await app.turn({ message: 'I row.' });
  await app.restartAt(inMinutes(11));
  await expect.poll(() => spare.sent).toHaveLength(1);
  await app.turn({ message: 'I sing.' });
  expect(await app.memories()).toEqual([]);
  spare.script = changes({ add: ['Lin rows and sings.'] });
  await app.restartAt(inMinutes(30));
  await expect.poll(() => app.memories()).toEqual(['Lin rows and sings.']);
  expect(spare.prompt).toContain('I row.');
});

test('an upkeep under way writes nothing for a user who is erased meanwhile', async ({ app, spare }) => {
  const { script, release } = held(changes({ add: ['Lin rows.'] }));
  await useHelper(app, spare, script);
  await app.create('characters', { id: 'mira', name: 'Mira', auto_memory_turns: 1 });
  await app.turn({ message: 'I row.' });
  await expect.poll(() => spare.sent).toHaveLength(1);
  await app.delete('/api/users/lin');
  release();
  await expect.poll(async () => (await app.get('/api/usage?by=model')).rows).toHaveLength(1);
  await sleep(500);
  expect(await app.memories()).toEqual([]);
});

test("lines cut from kept history become a summary, which goes with a member's erasure", async ({ app, spare }) => {
  await useHelper(app, spare, changes({ summary: 'Bo told of a wreck.' }));
  await app.create('characters', { id: 'mira', name: 'Mira', auto_memory_turns: 100, history_budget: 100 });
  const room = { group_id: 'g', keep_history: true };
  await app.turn({ ...room, user_id: 'bo', message: `I saw a wreck. ${'Truly. '.repeat(20)}` });
  await expect.poll(() => prompt(app, 'Go on.', room)).toContain('Bo told of a wreck.');
  expect(JSON.stringify(spare.sent[0])).toContain('I saw a wreck.');
  spare.script = answers(400);
  await app.delete('/api/users/bo');
  expect(await prompt(app, 'And?', room)).not.toContain('wreck');
  expect(await (await app.fetch('GET', '/api/export')).text()).not.toContain('wreck');
});
