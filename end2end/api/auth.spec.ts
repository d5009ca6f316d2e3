// The one door: tokens, roles, the cookie and signing in.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Client, draft } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { inTurn } from '../support/shorthand.js';

const OPEN = /^(GET \/(healthz|sign-in)|POST \/api\/log(in|out))/;
const FOR_BOTS = /^(POST \/api\/(events|groups\/x\/(messages|play))$|GET \/api\/(state|characters\/x\/(avatar|greetings))|(POST|DELETE) \/api\/turns|\w+ \/(api\/(world\/|outbox)|v1\/))/;

/** Every route of the OpenAPI document, so that a new one is checked without being listed here. */
async function routes(app: Client): Promise<string[]> {
  const { paths } = await app.get<{ paths: Record<string, object> }>('/api/openapi.json');
  const listed = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, 'x')}`),
  );
  expect(listed.length).toBeGreaterThan(50);
  return [...listed, 'GET /api/openapi.json', 'GET /metrics'].filter((route) => !OPEN.test(route));
}

function knock(client: Client, route: string): Promise<number> {
  const [method, path] = route.split(' ');
  return client.status(method, path, method === 'GET' ? undefined : {});
}

const cookieOf = (response: Response): string => response.headers.getSetCookie()[0].split(';')[0];

test('every route but the health check wants a token, and each role gets only its own', async ({ app }) => {
  const [bot, metrics] = [await app.key(), await app.key({ role: 'metrics' })];
  for (const route of await routes(app)) {
    expect.soft([await knock(app.as(''), route), await knock(app.as('wrong'), route)], route).toEqual([401, 401]);
    const refused = [await knock(bot, route), await knock(metrics, route)].map((status) => status === 403);
    expect.soft(refused, route).toEqual([!FOR_BOTS.test(route), route !== 'GET /metrics']);
  }
  expect(await app.as('').status('GET', '/healthz')).toBe(200);
  expect(await app.as('').get('/api/not-a-route', 401)).toMatchObject({ error: expect.any(String) });
  expect(await app.as('').get('/v1/models', 401)).toMatchObject({ error: { message: expect.any(String) } });
  await app.as('', { 'x-auth-token': app.token }).get('/api/hooks');
  await app.as('', { authorization: `bearer ${app.token}` }).get('/api/hooks');
});

test('a page sends a stranger to sign in, and shows a bot nothing', async ({ app }) => {
  await app.hook({ name: 'A private name' });
  const response = await app.as('').fetch('GET', '/hooks');
  expect(decodeURIComponent(response.headers.get('location') ?? '')).toBe('/login?next=/hooks');
  const asBot = await (await app.key()).fetch('GET', '/hooks');
  expect([asBot.ok, await asBot.text()]).toEqual([false, expect.not.stringContaining('A private name')]);
});

test('a key is shown once, stored hashed and revocable', async ({ app }) => {
  const { key, token } = await app.create('keys', { name: 'QQ', role: 'bot' });
  await app.restart();
  await app.as(token).emit();
  const listed = await app.get('/api/keys');
  expect(listed).toMatchObject({ keys: [{ id: key.id, name: 'QQ', role: 'bot' }], total: 1 });
  expect((await app.get(`/api/keys/${key.id}`)).key).toEqual(listed.keys[0]);
  const stored = readdirSync(app.folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
  const everything = [JSON.stringify(listed), (await app.cli('export')).stdout, ...stored].join();
  expect(everything.includes(token)).toBe(false);

  await app.delete(`/api/keys/${key.id}`);
  await app.get(`/api/keys/${key.id}`, 404);
  await app.as(token).post('/api/events', { type: 'ping' }, 401);
});

test('signing in gives a guarded cookie that outlives a restart and ends at sign-out', async ({ app }) => {
  await app.as('').post('/api/login', { password: 'wrong' }, 401);
  await app.as('').post('/api/login', { password: (await app.key()).token }, 401);
  const response = await app.as('').fetch('POST', '/api/login', { password: app.token });
  const { success, token } = (await response.json()) as { success: boolean; token: string };
  expect([success, token === app.token]).toEqual([true, false]);
  expect(response.headers.get('set-cookie')).toMatch(/^cuecard_session=(?=.*HttpOnly)(?=.*SameSite=(Lax|Strict))/i);

  await app.restart();
  const browser = app.as('', { cookie: `theme=dark; ${cookieOf(response)}` });
  await browser.get('/api/hooks');
  await app.as(token).get('/api/hooks');
  await browser.post('/api/logout');
  await browser.get('/api/hooks', 401);
  await app.as(token).get('/api/hooks', 401);
});

test("the cookie writes only from the admin's own origin", async ({ app, receiver }) => {
  const cookie = cookieOf(await app.fetch('POST', '/api/login', { password: app.token }));
  for (const origin of [receiver.url, 'null']) {
    await app.as('', { cookie, origin }).post('/api/hooks', draft(), 403);
  }
  await app.as('', { cookie, origin: app.url }).hook();
  await app.with({ origin: receiver.url }).hook();
  expect((await app.get('/api/hooks')).total).toBe(2);
});

test("a new admin token ends the old one's sessions", async ({ app }) => {
  const { token } = await app.post('/api/login', { password: app.token });
  await app.restart({ CUECARD_ADMIN_TOKEN: 'another-admin-token-for-tests' });
  await app.get('/api/hooks', 401);
  await app.as(token).get('/api/hooks', 401);
});

test('ten wrong passwords close the sign-in, and not the API', async ({ app }) => {
  await inTurn(10, () => app.as('').post('/api/login', { password: 'wrong' }, 401));
  const response = await app.as('').fetch('POST', '/api/login', { password: app.token });
  expect([response.status, response.headers.has('retry-after')]).toEqual([429, true]);
  await app.get('/api/hooks');
});

test('the printed link signs in once', async ({ app }) => {
  const follow = () => app.as('').fetch('GET', new URL(app.signInLink).pathname);
  await app.as('', { cookie: cookieOf(await follow()) }).get('/api/hooks');
  const again = await follow();
  expect([again.headers.get('location'), again.headers.getSetCookie()]).toEqual(['/login?expired=1', []]);
  expect(JSON.stringify(app.outputs)).not.toContain(app.token);
});

test('a first start makes an admin token that only its owner can read', async ({ install }) => {
  const app = await (await install({ CUECARD_ADMIN_TOKEN: undefined })).start();
  const path = join(app.data, readdirSync(app.data).find((name) => name.includes('token')) ?? 'no token file');
  expect(statSync(path).mode & 0o777).toBe(0o600);
  const token = readFileSync(path, 'utf8').trim();
  expect(token.length).toBeGreaterThanOrEqual(32);
  await app.restart();
  await app.as(token).get('/api/hooks');
});
