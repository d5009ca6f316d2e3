// Posting events: the answer, idempotency, concurrency, chains, safety limits and dry runs.
import { about, draft, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { add, atOnce, count, fired, inTurn, raise, range, remember, say, statuses } from '../support/shorthand.js';

test('the answer holds the event, its logs, effects and state', async ({ app }) => {
  await app.hook({ id: 'h', event: 'shop.purchase', actions: [add('affection', 5)] });
  const sent = { source: 'shop', group_id: 'g', turn_id: 't', payload: { item: '茶' }, metadata: { channel: 'qq' } };
  const answer = await (await app.key()).emit('shop.purchase', sent);
  expect(answer).toMatchObject({
    event: { id: expect.stringMatching(/^evt_[0-9a-f]{12}$/), type: 'shop.purchase', ...WHO, ...sent },
    hooks_triggered: 1,
    logs: [{ id: expect.stringMatching(/^log_[0-9a-f]{12}$/), hook_id: 'h', event_id: answer.event.id, error: '' }],
    effects: { prompt: [], messages: [], changes: [{ field: 'affection', old: 50, new: 55, hook_id: 'h' }] },
    state: { mood: 'calm', affection: 55 },
  });
  expect(Number.isInteger(answer.logs[0].duration_ms)).toBe(true);
  expect((await app.post('/api/events', { type: 'shop.purchase' })).event).toMatchObject({ user_id: '', payload: {} });
});

test("a context stands in for the conditions, and deltas go to what is stored", async ({ app }) => {
  await app.hook({ conditions: { trust_gte: 90 }, actions: [add('trust', 1)] });
  expect((await app.emit('ping', { context: { trust: 95, unheard_of: 1 } })).hooks_triggered).toBe(1);
  expect((await app.state()).trust).toBe(51);
  expect((await app.emit()).hooks_triggered).toBe(0);
});

test('all hooks of one event see the state as it began', async ({ app }) => {
  await app.hook({ id: 'raises', actions: [add('trust', 30)] });
  await app.hook({ id: 'low', conditions: { trust_lte: 50 } });
  await app.hook({ id: 'high', conditions: { trust_gte: 80 } });
  expect(fired(await app.emit())).toEqual(['raises', 'low']);
  expect(fired(await app.emit())).toEqual(['raises', 'high']);
});

test('a repeated idempotency key gets the first answer, in a race and after a crash', async ({ app }) => {
  const keyed = (key: string) => app.with({ 'Idempotency-Key': key });
  const quiet = await keyed('quiet').emit();
  await app.hook({ actions: [add('trust', 1)] });
  const answers = await atOnce(12, () => keyed('one').emit());
  await app.restart();
  for (const answer of [...answers, await keyed('one').emit()]) expect(answer).toEqual(answers[0]);
  expect(await keyed('quiet').emit(), 'an event that fired nothing stays so').toEqual(quiet);
  await keyed('one').post('/api/events', { type: 'ping', ...WHO, payload: { other: true } }, 409);
  expect((await keyed('two').emit()).state.trust).toBe(52);
});

test('concurrent events give the result of some serial order', async ({ app }) => {
  await app.hook({ actions: [count('all'), add('energy', -1)] });
  await app.hook({ actions: [add('affection', 1)], conditions: { affection_lte: 59 } });
  await app.hook({ actions: [count('once')], trigger_mode: 'once_per_user' });
  const answers = await atOnce(60, (n) => app.emit('ping', { conversation_id: `room ${n % 2}` }));
  expect(new Set(answers.map(({ state }) => state.vars.all)).size).toBe(60);
  await app.restart();
  const state = await app.state({ conversation_id: 'room 0' });
  expect(state).toMatchObject({ energy: 40, affection: 60, vars: { all: 60, once: 1 } });
});

test.describe('chains', () => {
  test('real changes raise one merged event of each kind, after the hooks that made them', async ({ app }) => {
    await app.hook({ id: 'bond', event: 'relationship.changed' });
    await app.hook({ id: 'a', actions: [add('trust', 1), add('jealousy', -5)] });
    await app.hook({ id: 'b', actions: [add('trust', 2), add('affection', -1)] });
    await app.hook({ id: 'body', event: 'state.changed', conditions: { channel: 'qq' } });
    await app.hook({ id: 'c', event: 'run', actions: [add('energy', -5)] });
    await app.hook({ id: 'd', event: 'idle', actions: [add('jealousy', -1), add('energy', 0)] });
    const raised = async (type: string) => (await app.get(`/api/hooks/events?event_type=${type}`)).events;

    expect(fired(await app.emit())).toEqual(['a', 'b', 'bond']);
    const [bond] = await raised('relationship.changed');
    expect(bond).toMatchObject({ ...WHO, source: 'character_runtime' });
    expect(bond.payload).toMatchObject({ trust: { old: 50, new: 53 }, affection: { old: 50, new: 49 } });
    expect(bond.payload).not.toHaveProperty('jealousy');

    expect(fired(await app.emit('run', { payload: { channel: 'qq' } }))).toEqual(['c', 'body']);
    expect(await raised('state.changed')).toMatchObject([{ payload: { field: 'energy', old: 70, new: 65 } }]);
    expect(await app.emit('idle')).toMatchObject({ hooks_triggered: 1, effects: { changes: [] } });
  });

  test('a variable raises state.changed', async ({ app }) => {
    await app.hook({ actions: [count('gifts')] });
    await app.hook({ event: 'state.changed', actions: [say('{{ payload.field }} is {{ payload.new }}')] });
    expect((await app.emit()).effects.messages).toEqual(['vars.gifts is 1']);
  });

  test('a chain ends five levels below its first event', async ({ app }) => {
    await inTurn(8, (level) => app.hook({ event: `step.${level}`, actions: [count('n'), raise(`step.${level + 1}`)] }));
    const answer = await app.emit('step.0');
    expect(statuses(answer)).toEqual([...range(6).map(() => 'success'), 'skipped']);
    expect([answer.logs[6].error, answer.state.vars.n]).toEqual([expect.stringContaining('5'), 6]);
  });

  test('a hook is not run by its own chain', async ({ app }) => {
    await app.hook({ actions: [add('trust', 1)] });
    await app.hook({ id: 'echo', event: 'relationship.changed', actions: [add('trust', 1)] });
    const { trace } = await app.dryRun();
    expect(trace.filter((row) => row.hook_id === 'echo').map((row) => row.gate)).toEqual(['fired', 'own_chain']);
    expect(await app.emit()).toMatchObject({ hooks_triggered: 2, state: { trust: 52 } });
  });

  test('an event loop ends with a log row, and other hooks still run', async ({ app }) => {
    await app.hook({ id: 'tick', event: 'tick', actions: [raise('tock')] });
    await app.hook({ id: 'tock', event: 'tock', actions: [raise('tick')] });
    await app.hook({ id: 'bystander', event: 'tock' });
    const answer = await app.emit('tick');
    expect(fired(answer)).toEqual(['tick', 'tock', 'bystander']);
    expect(answer.logs[3]).toMatchObject({ hook_id: 'tick', status: 'skipped', error: expect.stringMatching(/\w/) });
  });
});

test.describe("a turn's budget", () => {
  test('twenty distinct hooks, shared by the events of one turn in one conversation', async ({ app }) => {
    await inTurn(24, (n) => app.hook({ event: n < 12 ? 'first' : 'second' }));
    const ran = async (type: string, more: object) => fired(await app.emit(type, { turn_id: 't', ...more })).length;
    expect(await ran('first', {})).toBe(12);
    const { logs } = await app.emit('second', { turn_id: 't' });
    expect(logs.slice(7, 9)).toMatchObject([{ status: 'success' }, { status: 'skipped', error: expect.stringContaining('20') }]);
    expect(await ran('first', {}), 'hooks that the turn has already run').toBe(12);
    expect(await ran('second', { conversation_id: 'attic' })).toBe(12);
    expect([await ran('first', { turn_id: '' }), await ran('second', { turn_id: '' })]).toEqual([12, 12]);
  });

  test('two hundred runs', async ({ app }) => {
    await inTurn(15, () => app.hook());
    const logs = (await atOnce(14, () => app.emit('ping', { turn_id: 't' }))).flatMap((answer) => answer.logs);
    const skipped = logs.filter((log) => log.status === 'skipped');
    expect([logs.length - skipped.length, skipped[0].error]).toEqual([200, expect.stringContaining('200')]);
  });
});

test.describe('a dry run', () => {
  test('shown ten times, changes nothing that is stored', async ({ app, receiver }) => {
    const lore = { type: 'world_book_add', book_id: 'bay', content: 'Fog.' };
    const actions = [add('trust', 4), count('n'), remember('A secret'), lore, { type: 'webhook', url: receiver.url }];
    await app.hook({ id: 'h', actions, trigger_mode: 'once_per_conversation', cooldown_s: 999, daily_limit: 1 });
    for (const answer of await inTurn(10, () => app.dryRun())) {
      expect(answer).toMatchObject({ logs: [{ status: 'success', test: true }], state: { trust: 54 } });
    }
    expect(await app.state()).toEqual(await app.state({ user_id: 'a stranger' }));
    for (const path of ['ledger', 'memories', 'world-books', 'deliveries', 'conversations']) {
      expect((await app.get(about(`/api/${path}`))).total, path).toBe(0);
    }
    expect(fired(await app.emit())).toEqual(['h']);
    expect((await app.dryRun()).trace).toMatchObject([{ fired: false, gate: 'once_per_conversation' }]);
  });

  test('says why each listener did or did not fire', async ({ app }) => {
    const gates = {
      disabled: { enabled: false },
      scope: { scope: 'user', user_id: 'bo', conditions: { trust_gte: 99 } },
      unknown_condition: { conditions: { trsut_gte: 1 } },
      conditions: { conditions: { trust_gte: 70, mood_is: 'calm' }, permissions: { channels: ['qq'] } },
      channel: { permissions: { channels: ['qq'] } },
      fired: {},
    };
    for (const [id, fields] of Object.entries(gates)) await app.hook({ id, ...fields });
    await app.hook({ event: 'elsewhere' });
    const { trace } = await app.dryRun();
    expect(trace).toMatchObject(Object.keys(gates).map((gate) => ({ hook_id: gate, gate, fired: gate === 'fired' })));
    expect(trace.map((row) => row.reason)).not.toContain('');
    expect(trace[3].conditions).toMatchObject([
      { key: 'trust_gte', expected: 70, actual: 50, passed: false },
      { key: 'mood_is', expected: 'calm', actual: 'calm', passed: true },
    ]);
  });

  test('of stored hooks is marked in history, and of drafts leaves no record', async ({ app }) => {
    await app.hook({ id: 'stored', event: 'test.*' });
    const drafts = await app.post('/api/hooks/test', { hooks: [draft({ id: 'draft', event: '*' })] });
    expect(fired(drafts)).toEqual(['draft']);
    expect((await app.post('/api/hooks/test', {})).event).toMatchObject({ type: 'test.ping', source: 'api_test' });
    expect((await app.get('/api/hooks/logs')).logs).toMatchObject([{ hook_id: 'stored', test: true }]);
    expect((await app.get('/api/hooks/events')).events).toMatchObject([{ type: 'test.ping', test: true }]);
  });
});
