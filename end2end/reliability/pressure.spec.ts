// Too much at once, and clients that misbehave.
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { connect, type Socket } from 'node:net';
import { type Client, draft, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { chunk, completion, END, stream } from '../support/model.js';
import { answers } from '../support/peer.js';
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

test('seven hundred streams are open at once under the usual limit of 1,024 files', async ({ install, spare }) => {
  const app = await install({ CUECARD_LLM_URL: `${spare.url}/v1`, CUECARD_LLM_MODEL: 'scripted' });
  app.launcher = ['sh', '-c', 'ulimit -Sn 1024; exec "$@"', 'sh'];
  await app.start();
  const open: ServerResponse[] = [];
  spare.script = (response) => {
    stream(response).write(chunk({ content: 'All ' }));
    if (open.push(response) === 700) for (const waiting of open) waiting.end(chunk({ content: 'here.' }) + END);
  };
  const replies = await atOnce(700, (n) => new Gateway(app, { 'X-Cuecard-User': `user ${n}` }).hear('Roll call'));
  expect(new Set(replies)).toEqual(new Set(['All here.']));
});

test('large bodies of tiny values, all at once, are served or refused within a cap on memory', async ({ install, spare }) => {
  const app = await install({ CUECARD_LLM_URL: `${spare.url}/v1`, CUECARD_LLM_MODEL: 'scripted' });
  app.launcher = ['sh', '-c', 'ulimit -d 1048576; exec "$@"', 'sh'];
  await app.start();
  spare.script = answers(200, completion({ content: 'Got it.' }));
  const filled = (value: string) => Array<string>(Math.floor(8_000_000 / (value.length + 1))).fill(value).join();
  const hi = '{"role":"user","content":"Hi"}';
  const bodies = [
    `{"messages":[${hi}],"extra":[${filled('{"":0}')}]}`,
    `{"messages":[${filled(hi)}]}`,
    `{"messages":[{"role":"user","content":[${filled('{"":0}')}]}]}`,
    `{"messages":[${hi}],"cuecard":{"knowledge":[${filled('[0]')}]}}`,
  ];
  const statuses = await atOnce(12, (n) => app.status('POST', '/v1/chat/completions', bodies[n % bodies.length]));
  expect(statuses.filter((status) => ![200, 400, 413, 503].includes(status))).toEqual([]);
  expect(await new Gateway(app).ask('Still there?')).toBe('Got it.');
});

test('writes go on while a schedule fires in thousands of conversations', async ({ app }) => {
  const ROOMS = 3000;
  await app.restartAt('2031-03-01T12:00:00Z');
  await atOnce(10, (worker) => inTurn(ROOMS / 10, (n) => app.emit('unheard', { conversation_id: `room ${worker} ${n}` })));
  await app.hook({ event: 'timer.cron', cron: '0 8 * * *', actions: [count('mornings')] });
  await app.hook({ actions: [count('pings')] });
  await app.kill('SIGTERM');
  await app.restartAt('2031-03-02T07:59:58Z');
  const seen = new Set<unknown>();
  while (!seen.has(ROOMS)) seen.add((await app.emit('ping', { conversation_id: 'room 0 0' })).state.vars.mornings ?? 0);
  expect(seen.size, 'counts that an event saw on the way').toBeGreaterThan(3);
});
