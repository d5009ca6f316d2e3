// How work meets the database: in few round trips, and with no lock that everybody shares.
import pg from 'pg';
import { expect } from '../support/fixtures.js';
import { add, count, inject, inTurn, OVER, READY, remember } from '../support/shorthand.js';
import { test } from './support.js';

test('a turn takes at most 12 round trips, and an event 5', async ({ app, relay }) => {
  const actions = [add('trust', 0.1), add('energy', -0.1), count('runs'), inject('Whisper.'), remember('{{ message }}')];
  for (const event of ['ping', READY, OVER]) await app.hook({ event, actions, daily_limit: 1000 });
  // The workers poll through the same relay, so the least of many tries is the work's own.
  const fewest = async (work: (n: number) => Promise<unknown>) => {
    const trips = await inTurn(25, async (n) => {
      const before = relay.roundTrips;
      await work(n);
      return relay.roundTrips - before;
    });
    return Math.min(...trips);
  };
  const event = await fewest(() => app.emit());
  const turn = await fewest((n) => app.turn({ message: `Message ${n}`, keep_history: true }));
  expect(event).toBeGreaterThan(0);
  expect(event).toBeLessThanOrEqual(5);
  expect(turn).toBeLessThanOrEqual(12);
});

test("while one user's write waits in the database, other users go on", async ({ app, relay }) => {
  await app.hook({ event: OVER, actions: [add('trust', 1)] });
  await app.turn();
  const holder = new pg.Client(relay.direct);
  await holder.connect();
  await holder.query("BEGIN; SELECT 1 FROM states WHERE owner LIKE '%lin' FOR UPDATE");
  const held = app.turn();
  try {
    await expect.poll(async () => (await holder.query('SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))')).rowCount).toBe(1);
    expect((await app.turn({ user_id: 'bo', conversation_id: 'attic' })).state.trust).toBe(51);
  } finally {
    await holder.end();
  }
  expect((await held).state.trust).toBe(52);
});
