// Logs, past events with their traces, the overview and retention.
import { expect, test } from '../support/fixtures.js';
import { add, atOnce, FAILS, ids, inDays, inTurn } from '../support/shorthand.js';

test('logs and events come newest first, and filter', async ({ app }) => {
  await app.hook({ id: 'good', event: 'model.*' });
  await app.hook({ id: 'bad', event: 'shop.buy', actions: [FAILS] });
  await app.emit('unheard');
  await app.emit('model.before_call', { turn_id: 't' });
  await app.emit('shop.buy', { user_id: 'bo' });
  const types = async (query: string) => (await app.get(`/api/hooks/events?${query}`)).events.map(({ type }) => type);
  await expect.poll(() => types('')).toEqual(['shop.buy', 'model.before_call', 'unheard']);
  for (const query of ['event_type=pipeline.before_model_call', 'event_type=model.*', 'turn_id=t']) {
    expect.soft(await types(query), query).toEqual(['model.before_call']);
  }
  expect([await types('fired=false'), await types('user_id=bo')]).toEqual([['unheard'], ['shop.buy']]);

  for (const [query, hooks] of Object.entries({
    '': ['bad', 'good'],
    'limit=1': ['bad'],
    'hook_id=good': ['good'],
    'status=failed': ['bad'],
    'user_id=lin': ['good'],
    'event_type=shop.buy&conversation_id=attic': [],
  })) {
    const { logs, total } = await app.get(`/api/hooks/logs?${query}`);
    expect.soft([logs.map((log) => log.hook_id), total], query).toEqual([hooks, hooks.length]);
  }
});

test('history holds more than 500 rows, 50 to a page, and a cursor misses none', async ({ app }) => {
  await inTurn(20, () => app.hook());
  await atOnce(30, () => app.emit());
  expect((await app.get('/api/hooks/logs')).total).toBe(50);
  let page = await app.get('/api/hooks/logs?limit=250');
  const seen = ids(page.logs);
  while (page.next_cursor !== null) {
    await app.emit();
    page = await app.get(`/api/hooks/logs?limit=250&cursor=${page.next_cursor}`);
    seen.push(...ids(page.logs));
  }
  expect([seen.length, new Set(seen).size]).toEqual([600, 600]);
});

test('a past event keeps its trace and state as they then were', async ({ app }) => {
  await app.hook({ id: 'shy', name: 'Shy', conditions: { trust_gte: 70 } });
  await app.hook({ id: 'once', trigger_mode: 'once_per_conversation', actions: [add('trust', 5)] });
  const [loud, quiet] = await inTurn(2, async () => `/api/hooks/events/${(await app.emit()).event.id}`);
  await app.put('/api/hooks/shy', { name: 'Bold', conditions: { trust_gte: 10 } });
  await app.delete('/api/hooks/once');
  await app.hook({ id: 'later' });
  await app.setState({ trust: 99 });
  await expect.poll(() => app.status('GET', quiet)).toBe(200);
  await app.restart();

  const shy = (actual: number) => ({ hook_name: 'Shy', fired: false, conditions: [{ expected: 70, actual }] });
  expect(await app.get(loud)).toMatchObject({
    event: { state: { trust: 50 }, hooks_triggered: 1 },
    logs: [{ hook_id: 'once' }],
    trace: [shy(50), { hook_id: 'once', fired: true }],
  });
  expect(await app.get(quiet)).toMatchObject({ logs: [], trace: [shy(55), { gate: 'once_per_conversation' }] });
  await app.get('/api/hooks/events/evt_000000000000', 404);
});

test('the overview tallies real runs', async ({ app }) => {
  await app.hook({ id: 'good', event: '*' });
  await app.hook({ id: 'bad', actions: [FAILS] });
  await app.emit();
  await app.emit('other');
  await app.dryRun();
  const overview = await app.get<{ buckets: { runs: number }[] }>('/api/overview?hours=24');
  expect(overview).toMatchObject({
    ...{ total_hooks: 2, events: 2, runs: 3, failures: 1, patterns: { '*': 1, ping: 1 } },
    busiest: [{ hook_id: 'good', runs: 2 }, { hook_id: 'bad' }],
    failing: [{ hook_id: 'bad', failures: 1 }],
  });
  expect(overview.buckets.reduce((sum, bucket) => sum + bucket.runs, 0)).toBe(3);
});

test('history is pruned by age and by count, and state is not', async ({ app }) => {
  const logged = async () => ids((await app.get('/api/hooks/logs?limit=1000')).logs);
  const old = (days: number) => ({ id: `log_${days}`, hook_id: 'h', status: 'success', created_at: inDays(-days) });
  await app.post('/api/import', [old(9), old(2)].map((log) => ({ ...log, event_id: 'evt_1' })));
  await app.put('/api/settings', { retention_days: 5 });
  await app.restart();
  await expect.poll(logged).toEqual(['log_2']);

  await app.hook({ actions: [add('trust', 0.25)] });
  await atOnce(120, () => app.emit());
  const newest = (await logged()).slice(0, 100);
  await app.put('/api/settings', { retention_rows: 100 });
  await app.restart();
  await expect.poll(logged).toEqual(newest);
  expect((await app.state()).trust).toBe(80);
});

test("a user's latest conversation is known, however quickly they move between two", async ({ app }) => {
  for (const conversation_id of ['a', 'b', 'a']) await app.emit('ping', { conversation_id });
  const { conversations } = await app.get<{ conversations: unknown[] }>('/api/conversations');
  expect(conversations).toMatchObject([{ conversation_id: 'a' }, { conversation_id: 'b' }]);
});
