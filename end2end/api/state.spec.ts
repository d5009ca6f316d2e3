// State, the ledger, memories and the stored things around them.
import { about, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { add, count, fired, inTurn, remember } from '../support/shorthand.js';
import type { Fields, Stored } from '../support/wire.js';

test('anyone starts from the defaults, or from what the character says', async ({ app }) => {
  expect(await app.state()).toEqual({
    ...{ mood: 'calm', mood_intensity: 0.5, energy: 70, vars: {} },
    ...{ affection: 50, trust: 50, familiarity: 30, dependency: 30, security: 50, jealousy: 0 },
  });
  await app.create('characters', { id: 'mira', name: 'Mira', initial_state: { mood: 'shy', trust: 5 } });
  await app.hook({ actions: [add('trust', 1)], conditions: { mood_is: 'shy' } });
  expect((await app.emit()).state).toMatchObject({ mood: 'shy', trust: 6, affection: 50 });
});

test('mood belongs to the conversation, and the relationship to the user', async ({ app }) => {
  await app.setState({ energy: 1, trust: 2 });
  await app.setState({ energy: 3, trust: 4 }, { user_id: '10001', conversation_id: '' });
  const cases: [Partial<typeof WHO>, number, number][] = [
    [{ user_id: 'bo' }, 1, 50],
    [{ conversation_id: 'attic' }, 70, 2],
    [{ character_id: 'otto' }, 70, 50],
    [{ user_id: '10001', conversation_id: '' }, 3, 4],
    [{ user_id: '', conversation_id: '10001' }, 70, 50],
    [{ user_id: '10002', conversation_id: '' }, 70, 50],
  ];
  for (const [who, energy, trust] of cases) {
    expect.soft(await app.state(who), JSON.stringify(who)).toMatchObject({ energy, trust });
  }
});

test('PATCH sets and clamps the values given, and runs no hook', async ({ app }) => {
  await app.hook({ event: '*' });
  await app.setState({ trust: '80', vars: { kept: 1, dropped: 2 } });
  const state = await app.setState({ mood: '开心', energy: 250, vars: { dropped: null } });
  expect([state.mood, state.energy, state.trust, state.vars]).toEqual(['开心', 100, 80, { kept: 1 }]);
  expect((await app.get('/api/hooks/logs')).logs).toEqual([]);
});

test('the ledger says who moved what, newest first, a page at a time', async ({ app }) => {
  await app.hook({ id: 'h', event: 'conversation.before_receive', actions: [add('trust', 1)] });
  await app.emit('conversation.before_receive');
  await app.setState({ energy: 10 });
  await app.setState({ trust: 0 }, { user_id: 'bo' });
  const { turn_id } = await app.turn();
  const page = await app.get(about('/api/ledger', { limit: '2' }));
  expect(page.changes).toMatchObject([
    { field: 'trust', old: 51, new: 52, hook_id: 'h', turn_id },
    { field: 'energy', old: 70, new: 10, source: 'admin' },
  ]);
  expect(await app.get(about('/api/ledger', { cursor: String(page.next_cursor) }))).toMatchObject({
    changes: [{ field: 'trust', old: 50, new: 51, source: 'hook' }],
    next_cursor: null,
  });
});

test('the admin adds and removes a memory', async ({ app }) => {
  const { memory } = await app.post(about('/api/memories'), { content: 'Keeps bees', title: 'Hobby' }, 201);
  expect(await app.memories({ conversation_id: 'attic' })).toEqual(['Keeps bees']);
  await app.delete(`/api/memories/${memory.id}`);
  await app.delete(`/api/memories/${memory.id}`, 404);
  expect(await app.memories()).toEqual([]);
});

test('conversations list who talked with whom, latest first', async ({ app }) => {
  await app.hook();
  await app.emit('ping', { payload: { channel: 'qq' } });
  await app.emit('unheard', { character_id: 'otto', user_id: '小林', conversation_id: 'attic' });
  const listed = async (query: string) => (await app.get(`/api/conversations?${query}`)).conversations;
  await expect.poll(() => listed('')).toMatchObject([{ user_id: '小林' }, { ...WHO, channel: 'qq' }]);
  expect(await listed('character_id=mira')).toHaveLength(1);
  expect([(await listed('q=林')).length, (await listed('q=%25')).length]).toEqual([1, 0]);
});

test('erasing a user leaves no trace of them, and leaves the others', async ({ app }) => {
  const actions = [count('n'), remember('{{ message }}')];
  await app.hook({ id: 'h', event: 'conversation.before_receive', actions, trigger_mode: 'once_per_user' });
  await app.turn({ user_id: 'forget-me', message: 'A private remark' });
  await app.turn({ conversation_id: 'attic', message: 'A public remark' });
  expect((await app.delete('/api/users/forget-me')).removed).toBeGreaterThan(0);
  const everything = JSON.stringify(await app.get('/api/export'));
  expect(everything.match(/.{0,200}(forget-me|A private remark)/)?.[0]).toBeUndefined();
  expect(await app.memories()).toEqual(['A public remark']);
  expect(fired(await app.emit('conversation.before_receive', { user_id: 'forget-me', payload: { message: 'Back' } }))).toEqual(['h']);
});

const THINGS: Record<string, Fields> = {
  character: { aliases: ['米拉'], personality: 'Dry', self_report: true, initial_state: { trust: 10 } },
  'world-book': { entries: [{ content: 'Fog.', keywords: ['bay'] }] },
  workflow: { steps: [add('trust', 1)] },
  group: { character_ids: ['mira', 'otto'], config: { narrate_interval: 3 } },
};

for (const [kind, fields] of Object.entries(THINGS)) {
  test(`a ${kind} is created, read, listed, edited and deleted`, async ({ app }) => {
    const [route, key] = [`/api/${kind}s`, kind.replace('-', '_')];
    const thing = { id: '灯塔', name: 'First', ...fields };
    expect(await app.post(route, thing, 201)).toMatchObject({ [key]: thing });
    await app.post(route, thing, 409);
    const generated = await inTurn(2, () => app.post<Record<string, Stored>>(route, { ...fields, name: 'Twin' }, 201));
    expect(generated[0][key].id).not.toBe(generated[1][key].id);

    await app.put(`${route}/灯塔`, { id: 'other', name: 'Second' });
    await app.restart();
    expect(await app.get(`${route}/灯塔`)).toMatchObject({ [key]: { ...thing, name: 'Second' } });
    expect(await app.delete(`${route}/灯塔`)).toEqual({ success: true });
    expect(await app.get(route)).toMatchObject({ [`${key}s`]: [{ name: 'Twin' }, { name: 'Twin' }], total: 2 });
    await app.get(`${route}/灯塔`, 404);
    await app.put(`${route}/灯塔`, { name: 'Third' }, 404);
    await app.delete(`${route}/灯塔`, 404);
  });
}
