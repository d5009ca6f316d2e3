// The hook routes, in NekoBot's shapes, and revisions.
import { draft } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { add, atOnce, fired, ids, inTurn } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

test('a new hook gets an id, times and every default', async ({ app }) => {
  const { hook, warnings } = await app.create('hooks', { name: '早安', event: 'reply.after_send' });
  expect(hook).toMatchObject({
    ...{ name: '早安', description: '', enabled: true, scope: 'global', priority: 100, condition_logic: 'and' },
    ...{ timeout_ms: 3000, max_retries: 0, trigger_mode: 'always', character_id: '', conversation_id: '', user_id: '' },
    id: expect.stringMatching(/^hk_[0-9a-f]{12}$/),
    created_at: expect.stringMatching(/^20\d\d-.*T.*(Z|\+00:00)$/),
  });
  expect([hook.conditions, hook.actions, hook.permissions, warnings]).toEqual([{}, [], {}, []]);
  await app.restart();
  expect((await app.get(`/api/hooks/${hook.id}`)).hook).toEqual(hook);
});

test("a client's id is taken once, even in a race", async ({ app }) => {
  const answers = await atOnce(8, () => app.status('POST', '/api/hooks', draft({ id: '晚安 1' })));
  expect(answers.sort()).toEqual([201, ...Array<number>(7).fill(409)]);
  expect((await app.get(`/api/hooks/${encodeURIComponent('晚安 1')}`)).hook.id).toBe('晚安 1');
});

test('PUT replaces the fields given, each whole, and never the id or the creation time', async ({ app }) => {
  const { hook } = await app.create('hooks', draft({ id: 'h', priority: 3, conditions: { trust_gte: 99 } }));
  const edit = { id: 'other', created_at: '2001-01-01T00:00:00Z', conditions: { energy_gte: 1 } };
  const { hook: edited } = await app.put('/api/hooks/h', edit);
  expect(edited).toEqual({ ...hook, conditions: { energy_gte: 1 }, revision: 2, updated_at: edited.updated_at });
  expect(fired(await app.emit())).toEqual(['h']);

  await app.put('/api/hooks/h', { priority: 'first' }, 400);
  expect((await app.get('/api/hooks/h')).hook).toEqual(edited);
  expect((await app.put('/api/hooks/h?replace=true', draft())).hook.priority).toBe(100);
});

test('edits of different fields at the same moment are all kept', async ({ app }) => {
  await app.hook({ id: 'h' });
  const edits = { name: 'New', description: 'Why', priority: 1, timeout_ms: 900, max_retries: 2, user_id: 'lin' };
  await Promise.all(Object.entries(edits).map(([key, value]) => app.put('/api/hooks/h', { [key]: value })));
  expect((await app.get('/api/hooks/h')).hook).toMatchObject({ ...edits, revision: 7 });
});

test('toggle flips with no body and sets with one', async ({ app }) => {
  await app.hook({ id: 'h' });
  const steps: [Fields | undefined, boolean][] = [
    [undefined, false],
    [{}, true],
    [{ enabled: true }, true],
    [{ enabled: 'false' }, false],
  ];
  for (const [body, enabled] of steps) {
    expect((await app.post('/api/hooks/h/toggle', body)).hook.enabled).toBe(enabled);
    expect((await app.emit()).hooks_triggered).toBe(Number(enabled));
  }
});

test('the list is ordered by priority, then creation, and filters', async ({ app }) => {
  await app.hook({ id: 'z', event: 'character.*', scope: 'user', user_id: 'lin' });
  await app.hook({ id: 'a', event: 'pipeline.before_model_call', enabled: false, description: 'Tea 时间' });
  await app.hook({ id: 'first', event: '*', priority: -1 });
  for (const [query, listed] of Object.entries({
    '': ['first', 'z', 'a'],
    'enabled=true': ['first', 'z'],
    'enabled=false': ['a'],
    'scope=user': ['z'],
    'event=character.after_turn.started': ['first', 'z'],
    'event=model.before_call': ['first', 'a'],
    'event=pipeline.before_model_call&enabled=false': ['a'],
    'q=tea': ['a'],
    'q=时间': ['a'],
    'scope=&event=&enabled=': ['first', 'z', 'a'],
  })) {
    const { hooks, total } = await app.get(`/api/hooks?${query}`);
    expect.soft([ids(hooks), total], query).toEqual([listed, listed.length]);
  }
  expect(await app.get('/api/hooks?limit=1&offset=1')).toMatchObject({ hooks: [{ id: 'z' }], total: 3 });
});

test('deleting drops the once-marks and keeps the logs', async ({ app }) => {
  const once = { id: 'h', trigger_mode: 'once_per_conversation' };
  await app.hook(once);
  await app.emit();
  expect(await app.delete('/api/hooks/h')).toEqual({ success: true });
  for (const [method, path] of [['GET'], ['PUT'], ['DELETE'], ['POST', '/toggle']]) {
    const { error } = await app.call(method, `/api/hooks/h${path ?? ''}`, method === 'PUT' ? {} : undefined, 404);
    expect(error).toBe('Hook not found');
  }
  expect((await app.emit()).logs).toEqual([]);
  expect((await app.get('/api/hooks/logs?hook_id=h')).total).toBe(1);
  await app.hook(once);
  expect(fired(await app.emit())).toEqual(['h']);
});

test('stats and details count real runs', async ({ app }) => {
  await app.hook({ id: 'h' });
  await app.hook({ id: 'off', enabled: false, conditions: { trsut_gte: 1 } });
  await inTurn(3, () => app.emit());
  const stats = await app.get<Fields & { event_bus: Fields }>('/api/hooks/stats');
  expect(stats).toMatchObject({ total_hooks: 2, enabled_hooks: 1, total_executions: 3, turn_hooks_executed: 1 });
  expect(stats.event_bus).toMatchObject({ total_published: 3, history_size: 3 });
  for (const key of ['patterns_registered', 'total_subscribers', 'total_delivered', 'history_max', 'patterns']) {
    expect(stats.event_bus).toHaveProperty(key);
  }
  await app.dryRun();
  expect(await app.get('/api/hooks?details=true')).toMatchObject({
    details: { h: { runs: 3, warnings: [] }, off: { runs: 0, warnings: [{ code: 'unknown_condition' }] } },
  });
});

test('each save is a revision that can be restored, also after a delete', async ({ app }) => {
  await app.hook({ id: 'h', name: 'Kind', actions: [add('trust', 1)] });
  await app.put('/api/hooks/h?revision=1', { name: 'Cruel', actions: [add('trust', -9)] });
  await app.put('/api/hooks/h?revision=1', { name: 'From a stale tab' }, 409);
  expect((await app.get('/api/hooks/h/revisions')).revisions.map(({ name }) => name)).toEqual(['Cruel', 'Kind']);

  expect((await app.post('/api/hooks/h/revisions/1/restore')).hook).toMatchObject({ name: 'Kind', revision: 3 });
  expect((await app.emit()).state.trust).toBe(51);
  await app.post('/api/hooks/h/revisions/99/restore', undefined, 404);

  await app.delete('/api/hooks/h');
  await app.post('/api/hooks/h/revisions/2/restore');
  expect((await app.emit()).state.trust).toBe(42);
});
