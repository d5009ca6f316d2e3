// Trying a draft on recorded events, and reverting what a hook did.
import { type Client, draft } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { add, atOnce, count, inTurn, OVER, say } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

const ARRIVES = 'conversation.before_receive';

const backtest = (app: Client, hook: Fields) => app.post<Fields>('/api/backtests', { hook: draft(hook), days: 7 });
const revert = (app: Client, hook_id: string, more: Fields = {}) =>
  app.post<{ changes: number; users: number }>('/api/ledger/revert', { hook_id, ...more });

test('a backtest sees the lines that stand with the state of their time, and counts its own limits', async ({ app, model }) => {
  await app.hook({ event: OVER, actions: [add('trust', 10)] });
  const long = `Thanks, ${'and thanks again, '.repeat(5)}truly.`;
  await app.turn({ message: 'Thanks.' });
  await app.turn({ message: 'Thanks, with a typo.', message_id: 'm2' });
  await app.turn({ message: long, message_id: 'm2' });
  await app.turn({ message: 'Thanks a lot.' });
  await app.delete(`/api/turns/${(await app.begin({ message: 'Thanks, but it fails.' })).turn_id}`);
  await app.dryRun(ARRIVES, { payload: { message: 'Thanks, in a test.' } });
  const before = [await app.state(), await app.get('/api/hooks/events?limit=1')];

  const conditions = { message_contains: 'thanks', trust_gte: 60 };
  const hook = { event: ARRIVES, enabled: false, conditions, actions: [add('affection', 5), say('At {{ state.trust }}')] };
  expect(await backtest(app, hook)).toMatchObject({
    events: 3,
    fired: 2,
    users: 1,
    totals: { affection: 10 },
    samples: [{ message: 'Thanks a lot.', said: ['At 70'] }, { message: long, changes: [{ old: 50, new: 55 }] }],
  });
  expect(await backtest(app, { ...hook, cooldown_s: 3600 })).toMatchObject({ fired: 1, held_back: 1 });
  expect(await backtest(app, { ...hook, conditions: { ...conditions, judge: 'Is it sincere?' } })).toMatchObject({ fired: 0, undecided: 2 });
  expect(await backtest(app, { event: 'character.*', trigger_mode: 'once_per_turn' })).toMatchObject({ fired: 3 });
  expect([await app.state(), await app.get('/api/hooks/events?limit=1'), model.sent]).toEqual([...before, []]);
});

test('a backtest names what is wrong with its request', async ({ app }) => {
  const refusal = async (body: Fields) => (await app.post('/api/backtests', body, 400)).problems[0].path;
  expect(await refusal({ hook: draft({ actions: [{ type: 'mute' }] }) })).toBe('/hook/actions/0/seconds');
  expect(await refusal({ hook: draft(), days: 0 })).toBe('/days');
});

test('reverts that run together undo a deleted hook once, and the ledger says so', async ({ app }) => {
  const bad = await app.hook({ id: 'Bad', actions: [add('affection', 30), add('energy', -5), count('n')] });
  await app.hook({ id: 'bad', actions: [add('affection', -1)] });
  await inTurn(3, (at) => app.emit('ping', at < 2 ? {} : { user_id: 'bo' }));
  await app.delete(`/api/hooks/${bad}`);
  expect(await revert(app, bad, { dry_run: true })).toEqual({ changes: 9, users: 2, totals: { affection: 81, energy: -15, 'vars.n': 3 } });

  const answers = await atOnce(4, () => revert(app, bad));
  expect(answers.reduce((sum, answer) => sum + answer.changes, 0)).toBe(9);
  expect(await app.state()).toMatchObject({ affection: 48, energy: 70, vars: {} });
  expect((await app.state({ user_id: 'bo' })).affection).toBe(49);
  const { changes } = await app.get(`/api/ledger?hook_id=${bad}&user_id=bo`);
  expect(changes.filter((change) => change.field === 'affection')).toMatchObject([
    { source: 'revert', old: 79, new: 49, user_id: 'bo' },
    { source: 'hook', reverted: true },
  ]);
  await app.post('/api/ledger/revert', { hook_id: 'never was' }, 404);
});

test('a revert and a regenerate never undo the same change twice', async ({ app }) => {
  const bad = await app.hook({ event: OVER, actions: [add('trust', 10)] });
  await app.turn();
  const since = new Date(Date.now() + 1).toISOString();
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(since));
  await inTurn(2, () => app.turn({ message_id: 'm2' }));
  await app.put(`/api/hooks/${bad}`, { enabled: false });
  expect(await revert(app, bad, { since })).toMatchObject({ changes: 1, users: 1 });
  expect((await app.state()).trust).toBe(60);
  expect((await app.turn({ message_id: 'm2' })).state.trust).toBe(60);
  await revert(app, bad);
  expect((await app.state()).trust).toBe(50);
});

test('a backtest counts posted events toward every_n_turns, though no stored hook did', async ({ app }) => {
  await inTurn(6, () => app.emit('gift'));
  expect(await backtest(app, { event: 'gift', conditions: { every_n_turns: 2 } })).toMatchObject({ events: 6, fired: 3 });
});
