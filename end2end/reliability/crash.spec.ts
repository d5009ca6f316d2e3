// Ending the server, rudely and politely.
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { seeded, underLoad } from '../support/load.js';
import { chunk, END, stream } from '../support/model.js';
import { add, inTurn, READY, sleep } from '../support/shorthand.js';
import { listen } from '../support/socket.js';
import { rows } from '../support/sqlite.js';

test('killed at twenty-five random moments under load, it applies everything exactly once', async ({ app }) => {
  const random = seeded(20_270_301);
  await underLoad(
    () => app,
    () => inTurn(25, () => sleep(30 + random() * 300).then(() => app.restart())),
  );
  expect(await rows(app, 'PRAGMA integrity_check')).toEqual([['ok']]);
});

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
