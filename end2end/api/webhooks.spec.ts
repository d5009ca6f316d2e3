// Webhooks, sent to the test's own receiver.
import { Webhook } from 'standardwebhooks';
import { type Client, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { answers, type Received } from '../support/peer.js';
import { add, inMinutes, statuses } from '../support/shorthand.js';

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
  await deliveries(app).toMatchObject([{ status: 'pending', error: expect.stringContaining('500') }]);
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
