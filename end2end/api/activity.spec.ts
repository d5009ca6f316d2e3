// Activity: one row for each turn or chain of events, and what a turn costs to keep.
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { answers } from '../support/peer.js';
import { add, count, inTurn, OVER, READY } from '../support/shorthand.js';
import { everythingStored } from '../support/stored.js';
import type { Activity } from '../support/wire.js';

test('a turn is one row, and so is an event with its chain', async ({ app }) => {
  for (const event of ['ping', READY]) await app.hook({ event, actions: [add('trust', 1)] });
  const { turn_id } = await app.turn();
  await app.emit('ping', { user_id: 'bo' });
  const { rows } = await app.get<Activity>('/api/activity');
  expect(rows).toMatchObject([
    { turn: null, events: [{ type: 'ping' }, { type: 'relationship.changed' }] },
    { turn: { turn_id, status: 'finished', hooks_triggered: 1, changes: [{ field: 'trust', new: 51 }] } },
  ]);
  expect(rows[1].events).toEqual((await app.get(`/api/turns/${turn_id}`)).events);

  const first = await app.get<Activity>('/api/activity?limit=1');
  for (const query of [`cursor=${first.next_cursor}`, 'user_id=lin']) {
    expect.soft((await app.get<Activity>(`/api/activity?${query}`)).rows, query).toEqual([rows[1]]);
  }
});

test('a failed turn is listed with its cause, and its events open', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('trust', 1)] });
  model.script = answers(400, { error: { message: 'The context is full' } });
  await expect(new Gateway(app).ask('Hi')).rejects.toThrow();
  const turns = async () => (await app.get<Activity>('/api/activity')).rows.filter(({ turn }) => turn);
  const cause = expect.stringContaining('The context is full');
  await expect.poll(turns).toMatchObject([{ turn: { status: 'failed', error: cause, error_zh: cause } }]);
  for (const { id } of (await turns())[0].events) {
    expect.soft(await app.get(`/api/hooks/events/${id}`)).toMatchObject({ event: { id }, turn: { status: 'failed' } });
  }
  expect((await app.state()).trust).toBe(50);
});

test('a once-hook that an open turn holds says so, and not that it has fired', async ({ app }) => {
  await app.hook({ event: READY, trigger_mode: 'once_per_user' });
  const reason = async () => (await app.dryRun(READY)).trace[0].reason;
  const turn = await app.begin();
  expect(await reason()).toMatch(/turn/);
  expect(await reason()).not.toMatch(/already/);
  await app.finish(turn);
  expect(await reason()).toMatch(/already/);
});

test("a turn's words are stored once, and each of its events still shows them", async ({ app }) => {
  await app.hook({ event: OVER, actions: [count('turns')] });
  const [reply, message] = ['answer', 'question'].map((what) => `A singular ${what}, ${'and so on, '.repeat(10)}`.trim());
  const { turn_id } = await app.turn({ message }, reply);
  await app.restart();
  expect((await everythingStored(app)).match(/A singular \w+/g)?.sort()).toEqual(['A singular answer', 'A singular question']);
  const { events } = await app.get(`/api/hooks/events?turn_id=${turn_id}`);
  expect(new Set(events.map(({ payload }) => payload.message))).toEqual(new Set([message]));
  expect((await app.get(`/api/hooks/events/${events[0].id}`)).event.payload.reply).toBe(reply);
});

test('retention counts a turn as one row', async ({ app }) => {
  await app.put('/api/settings', { retention_rows: 100 });
  const [first] = await inTurn(20, () => app.turn());
  await inTurn(90, () => app.emit('unheard', { user_id: 'bo' }));
  await app.restart();
  await expect.poll(async () => (await app.get<Activity>('/api/activity?user_id=lin')).rows).toHaveLength(10);
  expect((await app.get(`/api/hooks/events?turn_id=${first.turn_id}`)).events).toEqual([]);
});
