// Too much at once, and clients that misbehave.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { type Client, draft, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { atOnce, count, inTurn, range, say } from '../support/shorthand.js';
import { listen } from '../support/socket.js';
import { lock } from '../support/sqlite.js';

const EVENT = { type: 'ping', ...WHO };

async function dial(app: Client, text: string): Promise<Socket> {
  const { hostname, port } = new URL(app.url);
  const socket = connect(Number(port), hostname).on('error', () => undefined);
  await once(socket, 'connect');
  await new Promise((sent) => socket.write(text, sent));
  return socket;
}

test('overload is turned away with 503, not queued, and what was accepted counts', async ({ install }) => {
  const app = await (await install({ CUECARD_QUEUE: '8' })).start();
  await app.hook({ actions: [count('events')] });
  const release = await lock(app);
  const refused: (string | null)[] = [];
  const flood = atOnce(200, async () => {
    const { status, headers } = await app.fetch('POST', '/api/events', EVENT);
    if (status === 503) refused.push(headers.get('retry-after'));
    return status;
  });
  await expect.poll(() => refused.length, { timeout: 4000 }).toBeGreaterThan(100);
  await app.get('/api/hooks');
  await app.state();
  release();
  const accepted = (await flood).filter((status) => status === 200).length;
  expect([accepted + refused.length, refused.includes(null)]).toEqual([200, false]);
  expect((await app.emit()).state.vars.events).toBe(accepted + 1);
});

test('dropped and half-sent requests harm no one, and each event is whole or absent', async ({ app }) => {
  await app.hook({ actions: [count('first'), count('second')] });
  const body = JSON.stringify(EVENT);
  const request = `POST /api/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${app.token}\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
  const hanging = await atOnce(100, (n) => dial(app, request.slice(0, n % 2 ? 30 : -5)));
  await inTurn(100, async () => (await dial(app, request)).resetAndDestroy());
  const { vars } = (await app.emit()).state;
  expect(vars.first).toBe(vars.second);
  for (const socket of hanging) socket.destroy();
  await expect
    .poll(async () => (await app.get('/api/hooks/logs?limit=500')).total - Number((await app.state()).vars.first))
    .toBe(0);
});

test('stalled Socket.IO clients hold up neither events nor other listeners', async ({ app }) => {
  await app.hook({ actions: [say('{{ message }}')] });
  // One signs in by polling and never polls again; the other stops reading its WebSocket.
  const path = '/socket.io/?EIO=4&transport=polling';
  const { sid } = JSON.parse((await (await app.fetch('GET', path)).text()).slice(1)) as { sid: string };
  expect(await app.status('POST', `${path}&sid=${sid}`, `40${JSON.stringify({ token: app.token })}`)).toBe(200);
  const stalled = await listen(app, { transports: ['websocket'] });
  (stalled.socket.io.engine.transport as unknown as { ws: { pause: () => void } }).ws.pause();

  const { heard } = await listen(app, { transports: ['websocket'] });
  await inTurn(500, () => app.emit('ping', { payload: { message: 'x'.repeat(20_000) } }));
  await expect.poll(() => heard.length).toBe(500);
  expect(stalled.heard.length).toBeLessThan(500);
});

test('the hundred-thousandth hook is the last', async ({ app }) => {
  const hooks = range(100_000).map((n) => ({ id: `h${n}`, name: 'x', event: n < 99_999 ? 'reply.after_send' : 'ping' }));
  expect((await app.post('/api/import', hooks)).imported.hooks).toBe(100_000);
  expect((await app.post('/api/hooks', draft(), 400)).error).toMatch(/100,?000/);
  expect((await app.emit()).hooks_triggered).toBe(1);
});
