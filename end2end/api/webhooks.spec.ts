// Webhooks, sent to the test's own receiver.
import { Webhook } from 'standardwebhooks';
import { type Client, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { answers, type Received } from '../support/peer.js';
import { add, atOnce, inDays, inMinutes, statuses } from '../support/shorthand.js';
import { everythingStored } from '../support/stored.js';

const SECRET = `whsec_${Buffer.from('a secret for these tests').toString('base64')}`;

const verify = ({ body, headers }: Received): unknown => new Webhook(SECRET).verify(body, headers);
const webhook = (url: string, more = {}) => ({ type: 'webhook', url, secret: SECRET, ...more });
const deliveries = (app: Client) => expect.poll(async () => (await app.get('/api/deliveries')).deliveries, { timeout: 15_000 });

test('a webhook is signed, and carries the event and state or a body of its own', async ({ app, receiver }) => {
  const body = { text: 'Said {{ message }}', list: ['{{ user_id }}', 1] };
  await app.hook({ actions: [webhook(`${receiver.url}/plain`), webhook(`${receiver.url}/own?a=1`, { body })] });
  await app.emit('ping', { payload: { message: '"你好"\n' } });
  await deliveries(app).toMatchObject([{ status: 'delivered', attempts: 1 }, { status: 'delivered' }]);
  expect(Object.fromEntries(receiver.requests.map((request) => [request.path, verify(request)]))).toMatchObject({
    '/plain': { event: { type: 'ping', ...WHO }, state: { trust: 50 } },
    '/own?a=1': { text: 'Said "你好"\n', list: ['lin', 1] },
  });
  expect(receiver.requests[0].headers['content-type']).toContain('application/json');
});

test('a failed attempt is shown, and retried under the same id after a crash', async ({ app, receiver }) => {
  receiver.script = answers(500);
  await app.hook({ actions: [webhook(receiver.url)] });
  expect(statuses(await app.emit())).toEqual(['success']);
  await deliveries(app).toMatchObject([{ status: 'pending', error: expect.stringContaining('500'), error_zh: expect.stringMatching(/接收方.*500/) }]);
  await app.kill();
  receiver.script = answers(204);
  await app.restartAt(inMinutes(2));
  await deliveries(app).toMatchObject([{ id: receiver.requests[0].headers['webhook-id'], status: 'delivered' }]);
  const [first, second] = [receiver.requests[0], ...receiver.requests.slice(-1)];
  expect([second.headers['webhook-id'], verify(second)]).toEqual([first.headers['webhook-id'], verify(first)]);
});

test('a send that fails for good is shown as failed, and can be sent again', async ({ app, receiver }) => {
  receiver.script = answers(410);
  await app.hook({ actions: [webhook(receiver.url)] });
  await app.emit();
  await deliveries(app).toMatchObject([{ status: 'failed', error: expect.stringContaining('410') }]);
  receiver.script = answers(200);
  await app.post(`/api/deliveries/${receiver.requests[0].headers['webhook-id']}/resend`);
  await deliveries(app).toMatchObject([{ status: 'delivered' }]);
  expect(receiver.requests.map(verify)).toHaveLength(2);
  await app.post('/api/deliveries/unknown/resend', undefined, 404);
});

test('a redirect is not followed, and a silent receiver holds up nothing else', async ({ app, receiver }) => {
  const redirect = answers(307, {}, { location: `${receiver.url}/elsewhere` });
  receiver.script = (response, request) => request.path === '/moved' && redirect(response, request);
  await app.hook({ actions: [webhook(`${receiver.url}/silent`), add('trust', 1)] });
  await app.hook({ event: 'later', actions: [webhook(`${receiver.url}/moved`)] });
  expect((await app.emit()).state.trust).toBe(51);
  await expect.poll(() => receiver.requests.length).toBe(1);
  await app.emit('later');
  await deliveries(app).toMatchObject([{ error: expect.stringContaining('307') }, { status: 'pending', error: '' }]);
  expect(receiver.requests.map(({ path }) => path)).not.toContain('/elsewhere');
});

test('loopback is out of reach unless it is allowed, by address or by name', async ({ install, receiver }) => {
  const app = await (await install({ CUECARD_WEBHOOK_ALLOW: undefined })).start();
  await app.hook({ actions: [webhook(receiver.url), webhook(receiver.url.replace('127.0.0.1', 'localhost'))] });
  await app.emit();
  const refused = { status: 'failed', error: expect.stringContaining('CUECARD_WEBHOOK_ALLOW') };
  await deliveries(app).toMatchObject([refused, refused]);
  expect(receiver.requests).toEqual([]);
});

test('a secret is never shown again, yet survives an edit, a copy and a move', async ({ app, install, receiver }) => {
  const saved = await app.create('hooks', { id: 'h', name: 'Tell', event: 'ping', actions: [webhook(receiver.url)] });
  const workflow = await app.create('workflows', { name: 'Tell', steps: [webhook(receiver.url)] });
  await app.put('/api/hooks/h', { ...saved.hook, name: 'Edited' });
  await app.create('hooks', { ...saved.hook, id: 'copy' });
  const shown: unknown[] = [saved, workflow, await app.dryRun(), await app.emit()];
  await deliveries(app).toMatchObject([{ status: 'delivered' }, { status: 'delivered' }]);
  for (const path of ['hooks', 'hooks/h/revisions', 'workflows', 'deliveries', 'export', 'export?format=nekobot']) {
    shown.push(await (await app.fetch('GET', `/api/${path}`)).text());
  }
  expect(JSON.stringify([shown, app.outputs]).includes(SECRET.slice('whsec_'.length))).toBe(false);

  const moved = await (await install()).start();
  await moved.post('/api/import', (await app.cli('export')).stdout);
  await moved.emit();
  await expect.poll(() => receiver.requests.map(verify)).toHaveLength(4);
});

test('a 410 pauses its URL alone, visibly, until the owner resumes it', async ({ app, receiver }) => {
  const [gone, there] = [`${receiver.url}/gone`, `${receiver.url}/there`];
  receiver.script = (response, request) => answers(request.path === '/gone' ? 410 : 200)(response, request);
  await app.hook({ actions: [webhook(gone), webhook(there)] });
  await app.emit();
  await expect.poll(() => app.get('/api/deliveries')).toMatchObject({ paused: [{ url: gone }], deliveries: [{ status: 'delivered' }, {}] });
  await app.restart();
  await app.emit();
  await deliveries(app).toMatchObject([{ url: there, status: 'delivered' }, { url: gone, status: 'pending', paused: true }, {}, {}]);
  expect(receiver.requests.filter(({ path }) => path === '/gone')).toHaveLength(1);

  receiver.script = answers(200);
  await app.post('/api/deliveries/resume', { url: gone });
  await deliveries(app).toMatchObject([{}, { url: gone, status: 'delivered' }, {}, {}]);
  expect(await app.get('/api/deliveries')).toMatchObject({ paused: [] });
});

test('a retry waits as long as Retry-After asks, in seconds or as a date', async ({ app, receiver }) => {
  const due = inMinutes(40);
  const asks: Record<string, string> = { '/seconds': '2400', '/date': new Date(due).toUTCString() };
  receiver.script = (response, request) => answers(429, {}, { 'retry-after': asks[request.path] })(response, request);
  await app.hook({ actions: Object.keys(asks).map((path) => webhook(receiver.url + path)) });
  await app.emit();
  await deliveries(app).toMatchObject([{ error: expect.stringContaining('429') }, { error: expect.stringContaining('429') }]);
  for (const { next_attempt_at } of (await app.get('/api/deliveries')).deliveries) {
    expect.soft(Math.abs(Date.parse(next_attempt_at) - Date.parse(due)), next_attempt_at).toBeLessThan(150_000);
  }
});

test('a secret in bare base64 is signed both as text and as the bytes that it spells', async ({ app, receiver }) => {
  const secret = SECRET.slice('whsec_'.length);
  await app.hook({ actions: [webhook(receiver.url, { secret })] });
  await app.emit();
  await deliveries(app).toMatchObject([{ status: 'delivered' }]);
  const [{ body, headers }] = receiver.requests;
  for (const reader of [new Webhook(secret), new Webhook(secret, { format: 'raw' })]) expect.soft(reader.verify(body, headers)).toHaveProperty('event');
});

test('a secret that was replaced leaves the database', async ({ app, receiver }) => {
  const signing = (secret: string) => ({ actions: [webhook(receiver.url, { secret })] });
  await app.hook({ id: 'edited', ...signing('secret-replaced') });
  await app.put('/api/hooks/edited', signing('secret-current'));
  await app.restartAt(inDays(2));
  await expect.poll(async () => (await everythingStored(app)).match(/secret-[a-z]{7,}/g)).toEqual(['secret-current']);
});

test('a receiver that hangs, with a hundred webhooks waiting, holds up no other', async ({ app, receiver, spare }) => {
  spare.script = () => undefined;
  await app.hook({ actions: [webhook(spare.url)] });
  await app.hook({ event: 'later', actions: [webhook(receiver.url)] });
  await atOnce(100, () => app.emit());
  await app.emit('later');
  await expect.poll(() => receiver.requests.length).toBe(1);
  expect((await app.get('/api/deliveries?limit=200')).deliveries.filter(({ error }) => error), 'none had timed out').toEqual([]);
});

test('idle timers do not push deliveries out of retention', async ({ app, receiver }) => {
  await app.put('/api/settings', { retention_rows: 100 });
  await app.hook({ actions: [webhook(receiver.url)] });
  await app.emit();
  await deliveries(app).toMatchObject([{ status: 'delivered' }]);
  await app.hook({ event: 'conversation.idle', idle_s: 60, actions: [add('trust', 1)] });
  await atOnce(150, (n) => app.emit('unheard', { conversation_id: `room ${n}`, user_id: 'bo' }));
  await app.restartAt(inMinutes(2));
  await expect.poll(async () => (await app.state({ user_id: 'bo' })).trust).toBe(100);
  await app.restart();
  await expect.poll(async () => (await app.get('/api/hooks/events?event_type=ping')).events).toEqual([]);
  await deliveries(app).toMatchObject([{ status: 'delivered' }]);
});
