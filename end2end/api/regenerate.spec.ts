// Repeating the latest turn replaces it.
import { expect, test } from '../support/fixtures.js';
import { add, atOnce, count, inject, inTurn, OVER, range, READY, remember, say, sleep, wait } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

const SAME = { message_id: 7 };

test('three regenerates leave one turn, with the same prompt each time', async ({ app }) => {
  const mood = { type: 'state_delta', field: 'mood', delta: 'sad' };
  const lore = { type: 'world_book_add', book_id: 'bay', content: 'A new tale.', always_on: true };
  const lasting = inject('From now on', { scope: 'session' });
  await app.setState({ energy: 50 });
  await app.hook({ event: READY, actions: [add('energy', -5), inject('{{ state.energy }} {{ state.mood }}')] });
  await app.hook({ event: OVER, actions: [mood, count('turns'), remember('Said hello.'), lore, lasting] });
  await inTurn(10, (n) => app.hook({ event: READY, conditions: { chance: 0.5 }, actions: [inject(`Die ${n}`)] }));
  const first = await app.turn(SAME);
  await app.restart();
  for (const again of await inTurn(3, () => app.turn(SAME))) {
    expect([again.prompt_text, again.state]).toEqual([first.prompt_text, first.state]);
    expect(await app.get(`/api/turns/${again.turn_id}`)).toMatchObject({ regenerated: true });
  }
  expect(await app.state()).toMatchObject({ energy: 45, mood: 'sad', vars: { turns: 1 } });
  expect(await app.memories()).toEqual(['Said hello.']);
});

test("the undo reverses what was applied, after clamping, and leaves others' changes", async ({ app }) => {
  const actions = [add('affection', 10), count('gifts'), { type: 'var_set', name: 'last', value: 'rose' }];
  await app.hook({ event: OVER, conditions: { reply_contains: 'thanks' }, actions });
  await app.hook({ actions: [add('affection', -30), count('gifts')] });
  await app.setState({ affection: 96 });
  await app.turn(SAME, 'Thanks!');
  await app.setState({ trust: 80 });
  await app.emit();
  const { state } = await app.turn(SAME, 'Oh.');
  expect([state.affection, state.trust, state.vars]).toEqual([66, 80, { gifts: 1 }]);
});

test('marks, cooldowns, quotas, caps and the turn count are as if the turn had not been', async ({ app }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', daily_gain_cap: { trust: 2 } });
  const gates: Fields[] = [{ trigger_mode: 'once_per_user' }, { cooldown_s: 999 }, { daily_limit: 1 }];
  for (const gate of gates) await app.hook({ event: READY, actions: [say('Gated'), add('trust', 1)], ...gate });
  await app.hook({ event: READY, conditions: { every_n_turns: 2 }, actions: [say('Second')] });
  const heard = async (message_id: number) => (await app.turn({ message_id })).effects.messages.join();
  expect(await inTurn(3, () => heard(1))).toEqual(range(3).map(() => 'Gated,Gated,Gated'));
  expect([await heard(2), await heard(2), (await app.state()).trust]).toEqual(['Second', 'Second', 52]);
});

test('a milestone that the turn reached is undone with it', async ({ app }) => {
  await app.hook({ event: OVER, conditions: { reply_contains: 'love' }, actions: [add('affection', 30)] });
  const milestone = { conditions: { crosses_above: { affection: 80 } }, trigger_mode: 'once_per_user' };
  await app.hook({ event: 'relationship.changed', actions: [count('vows')], ...milestone });
  const vows = async (reply: string) => (await app.turn(SAME, reply)).state.vars.vows;
  expect([await vows('Love.'), await vows('Love!'), await vows('Hm.'), await vows('Love?')]).toEqual([1, 1, undefined, 1]);
});

test('a regenerate that fails leaves the first turn, and racing ones leave one', async ({ app }) => {
  await app.hook({ event: READY, actions: [add('energy', -5)] });
  await app.hook({ event: READY, actions: [count('once')], trigger_mode: 'once_per_user' });
  const once = { energy: 65, vars: { once: 1 } };
  await app.turn(SAME);
  await app.delete(`/api/turns/${(await app.begin(SAME)).turn_id}`);
  expect(await app.state()).toMatchObject(once);
  const racers = await atOnce(4, () => app.begin(SAME));
  await Promise.all(racers.map(({ turn_id }) => app.status('POST', `/api/turns/${turn_id}/finish`, { reply: 'Hi.' })));
  expect((await app.state()).energy).toBe(65);
  expect(await app.turn({ message_id: 8 })).toMatchObject({ state: { ...once, energy: 60 } });
});

test('a retry that overtakes its first try counts once', async ({ app }) => {
  await app.hook({ event: READY, actions: [add('energy', -5)] });
  const slow = await app.begin(SAME);
  await app.turn(SAME);
  await app.status('POST', `/api/turns/${slow.turn_id}/finish`, { reply: 'Late.' });
  expect((await app.state()).energy).toBe(65);
});

test('a swipe after a failed turn means that turn, and leaves the one before', async ({ app }) => {
  await app.hook({ event: READY, actions: [count('turns')] });
  const swipe = async () => (await app.turn({ generation_type: 'swipe' })).state.vars.turns;
  const fail = async (fields: Fields) => app.delete(`/api/turns/${(await app.begin(fields)).turn_id}`);
  await app.turn();
  await fail({ message: 'Next.' });
  expect([await swipe(), await swipe()]).toEqual([2, 2]);
  await fail({ generation_type: 'swipe' });
  expect(await swipe()).toBe(2);
});

test('a regenerate that ends after the next turn leaves that one the latest', async ({ app }) => {
  await app.hook({ event: OVER, actions: [count('sum'), remember('{{ message }}')] });
  await app.turn({ ...SAME, message: 'First' });
  const slow = await app.begin({ ...SAME, message: 'First' });
  await app.turn({ message_id: 8, message: 'Second' });
  await app.finish(slow);
  expect((await app.turn({ generation_type: 'swipe', message: 'Second again' })).state.vars).toEqual({ sum: 2 });
  expect(await app.memories()).toEqual(['Second again', 'First']);
});

test('what counts as a repeat', async ({ app }) => {
  await app.hook({ event: READY, actions: [count('turns')] });
  const history = [{ role: 'assistant', content: 'Evening.' }];
  const cases: [Fields[], number][] = [
    [[{}, {}], 2],
    [[{ message_id: 1 }, { message_id: '1', message: 'Edited.' }], 1],
    [[{ message_id: 1 }, { message_id: 2 }, { message_id: 1 }], 3],
    [[{ message_id: 1 }, { message_id: 1, conversation_id: 'attic' }], 2],
    [[{ history }, { history }], 1],
    [[{ history }, { history: [] }], 2],
    [[{}, { generation_type: 'swipe' }, { generation_type: 'regenerate' }], 1],
  ];
  for (const [user_id, [turns, counted]] of cases.entries()) {
    const ends = await inTurn(turns.length, (n) => app.turn({ user_id, ...turns[n] }));
    expect.soft(ends.at(-1)?.state.vars.turns, JSON.stringify(turns)).toBe(counted);
  }
});

test('nothing goes outward twice', async ({ app, receiver }) => {
  await app.hook({ event: 'reply.after_send', actions: [{ type: 'webhook', url: receiver.url }] });
  await app.hook({ event: OVER, actions: [wait(0.5), say('By the way')] });
  await inTurn(2, () => app.turn(SAME));
  await expect.poll(() => receiver.requests.length).toBe(1);
  expect((await app.get('/api/outbox?wait=10')).total).toBe(1);
  await app.turn(SAME);
  await sleep(2500);
  expect([receiver.requests.length, (await app.get('/api/outbox')).total]).toEqual([1, 0]);
});

test('two open attempts at one message count once, whatever commits between them', async ({ app }) => {
  await app.hook({ event: READY, actions: [add('energy', -5)] });
  const first = await app.begin(SAME);
  await app.turn({ message_id: 8 });
  const second = await app.begin(SAME);
  await app.finish(first);
  expect((await app.finish(second)).state.energy).toBe(60);
});

test('returning to a fork does not bring back a prompt that was edited out of its hook', async ({ app }) => {
  const id = await app.hook({ event: READY, conditions: { message_contains: ['tea'] }, actions: [inject('Offer tea.', { scope: 'session' })] });
  const lines = (...texts: string[]) => texts.map((content, place) => ({ role: place % 2 ? 'assistant' : 'user', content }));
  await app.turn({ history: [], message: 'Hi' }, 'Hello.');
  await app.turn({ history: lines('Hi', 'Hello.'), message: 'Some tea?' }, 'Yes.');
  await app.turn({ history: lines('Hi', 'Hello.'), message: 'Coffee?' }, 'No.');
  await app.put(`/api/hooks/${id}`, { actions: [add('trust', 1)] });
  const { prompt_text } = await app.begin({ history: lines('Hi', 'Hello.', 'Some tea?', 'Yes.'), message: 'Good.' });
  expect(prompt_text).not.toContain('Offer tea.');
});
