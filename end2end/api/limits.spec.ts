// Each stated limit lets its bound through and refuses what is beyond it, by name.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Client, draft } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { range, say } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

const MIB = 1024 * 1024;

/** Announces a body of this size and sends none of it, so only a refusal at once can answer. */
async function announce(app: Client, path: string, size: number): Promise<[number | undefined, string]> {
  const headers = { authorization: `Bearer ${app.token}`, 'content-type': 'application/json', 'content-length': size };
  const upload = request(app.url + path, { method: 'POST', headers, agent: false }).on('error', () => undefined);
  upload.flushHeaders();
  const [response] = (await once(upload, 'response')) as [IncomingMessage];
  return [response.statusCode, await text(response)];
}

test("a hook's bounds", async ({ app }) => {
  const bounds: [number, (size: number) => Fields][] = [
    [16, (depth) => ({ conditions: range(depth).reduce<Fields>((inner) => ({ not: inner }), { trust_gte: 1 }) })],
    [64, (length) => ({ actions: range(length).map(() => say('Hi')) })],
    [60_000, (timeout_ms) => ({ timeout_ms })],
    [10, (max_retries) => ({ max_retries })],
  ];
  for (const [bound, fields] of bounds) {
    await app.hook(fields(bound));
    expect((await app.post('/api/hooks', draft(fields(bound + 1)), 400)).error).toContain(String(bound));
  }
});

test('an oversized body is 413 before it is read', async ({ app }) => {
  for (const [path, limit] of Object.entries({ '/api/events': 1, '/v1/chat/completions': 32, '/api/import': 256 })) {
    expect(await announce(app, path, limit * MIB + 1)).toEqual([413, expect.stringContaining(`${limit} MiB`)]);
  }
});

test('a body within its limit goes through', async ({ app, model }) => {
  await app.emit('ping', { payload: { message: 'x'.repeat(MIB - 200) } });
  const url = `data:image/png;base64,${'A'.repeat(5 * MIB)}`;
  await new Gateway(app).ask([{ role: 'user', content: [{ type: 'image_url', image_url: { url } }] }]);
  expect(model.prompt.includes(url)).toBe(true);
  const { imported } = await app.post('/api/import', JSON.stringify([draft()]) + ' '.repeat(3 * MIB));
  expect(imported.hooks).toBe(1);
});
