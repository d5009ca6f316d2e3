// Ending the server, rudely and politely.
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { chunk, END, stream } from '../support/model.js';
import { add, READY, sleep } from '../support/shorthand.js';
import { listen } from '../support/socket.js';
import { rows } from '../support/sqlite.js';
import { KillRun } from './kills/run.js';
import { WORKLOADS } from './kills/workloads.js';

const KILLS = Number(process.env.CUECARD_KILLS ?? 20);
const SEED = Number(process.env.CUECARD_KILL_SEED ?? 20_270_301);

for (const database of ['sqlite', 'postgres'] as const) {
  test.describe(`on ${database}`, () => {
    test.use({ database });

    test('killed at random moments, it loses nothing and doubles nothing', async ({ app, model }) => {
      test.setTimeout(240_000 + KILLS * 5000);
      const results = await new KillRun(app, model, SEED).run(WORKLOADS, KILLS);
      if (process.env.CUECARD_KILLS) console.table(results, ['workload', 'episodes', 'interrupted', 'failed']);
      for (const { workload, interrupted, faults } of results) {
        expect.soft(faults.length, `${workload}: ${faults.slice(0, 3).join('\n\n')}`).toBe(0);
        expect.soft(interrupted, `${workload}: episodes that a kill interrupted`).toBeGreaterThan(0);
      }
      if (database === 'sqlite') expect(await rows(app, 'PRAGMA integrity_check')).toEqual([['ok']]);
    });
  });
}

test('asked to stop, it finishes the turn under way, keeps its history and waits for no idle client', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('trust', 1)] });
  await listen(app);
  const poll = app.get('/api/outbox?wait=30');
  model.script = async (response) => {
    stream(response).write(chunk({ content: 'Good' }));
    await app.emit('unheard');
    process.kill(app.pid ?? NaN, 'SIGTERM');
    await sleep(500);
    response.end(chunk({ content: 'bye.' }) + END);
  };
  expect(await new Gateway(app).hear('Hi')).toBe('Goodbye.');
  expect([(await poll).messages, (await app.ended())?.code]).toEqual([[], 0]);
  await app.start();
  expect([(await app.state()).trust, (await app.get('/api/hooks/events?event_type=unheard')).total]).toEqual([51, 1]);
});
