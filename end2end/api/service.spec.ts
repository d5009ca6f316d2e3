// Starting up, settings and the API's own description.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { answers } from '../support/peer.js';
import { inTurn, jsonLines } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

test('serving is the default command, flags beat variables, and logs can be JSON', async ({ install }) => {
  const app = await (await install({ CUECARD_LOG_FORMAT: 'json' })).start({}, ['--data', '资料 two']);
  await app.hook({ actions: [{ type: 'log', message: 'Two\nlines' }] });
  await app.emit();
  await expect.poll(() => app.outputs[0].stderr).toMatch(/Two\\+nlines.*\n/);
  for (const line of jsonLines<Fields>(app.outputs[0].stderr)) expect(line).toHaveProperty('level');
  expect(existsSync(join(app.folder, 'data'))).toBe(false);
});

test('a bad setting or a taken port stops the start, and is named', async ({ app, install }) => {
  const cases = [
    ['CUECARD_TIMEZONE', 'Asia/Atlantis'],
    ['CUECARD_WEBHOOK_ALLOW', '127.0.0.1/99'],
    ['CUECARD_ADDR', new URL(app.url).host],
  ];
  for (const [name, value] of cases) {
    const { code, stderr } = await (await install({ [name]: value })).cli('serve');
    expect.soft([code !== 0, stderr], name).toEqual([true, expect.stringContaining(value)]);
  }
});

test('settings persist, fall back to their start-up values and never show the key', async ({ app, model }) => {
  await app.put('/api/settings', { timezone: 'Asia/Shanghai' });
  await app.restart({ CUECARD_LLM_MODEL: 'from-the-environment' });
  const shown = await app.get('/api/settings');
  expect(shown).toMatchObject({
    settings: { llm_model: 'scripted', llm_key: '', timezone: 'Asia/Shanghai' },
    has_llm_key: true,
    utc_offset_minutes: 480,
  });
  expect(JSON.stringify([shown, await app.get('/api/export'), app.outputs])).not.toContain('the-model-key');
  await new Gateway(app).ask('Hello.');
  expect(model.requests[0].headers.authorization).toBe('Bearer the-model-key');
  expect((await app.put('/api/settings', { llm_model: null })).settings.llm_model).toBe('from-the-environment');
});

test('the model test reports the reply or the cause', async ({ app, model }) => {
  expect(await app.post('/api/settings/test-model')).toMatchObject({ success: true, reply: 'Hello there.' });
  model.script = answers(401, { error: { message: 'Incorrect API key' } });
  expect(await app.post('/api/settings/test-model')).toMatchObject({
    success: false,
    error: { message: expect.stringContaining('Incorrect API key') },
  });
});

test('the OpenAPI document is whole, and its page needs no other host', async ({ app }) => {
  type Document = { openapi: string; paths: Fields; components: { schemas: Fields } };
  const document = await app.get<Document>('/api/openapi.json');
  expect(document.openapi).toMatch(/^3\./);
  const routes = 'hooks hooks/{id}/toggle hooks/test events state ledger turns world/decide outbox import export';
  const expected = [...routes.split(' ').map((route) => `/api/${route}`), '/v1/chat/completions'];
  expect(Object.keys(document.paths)).toEqual(expect.arrayContaining(expected));
  const text = JSON.stringify(document);
  const referred = [...text.matchAll(/"#\/components\/schemas\/([^"]+)"/g)].map((match) => match[1]);
  expect(referred.filter((name) => !(name in document.components.schemas))).toEqual([]);
  const operations: string[] = text.match(/"operationId":"[^"]+"/g) ?? [];
  expect(operations.filter((id, index) => operations.indexOf(id) !== index)).toEqual([]);

  const page = await (await app.fetch('GET', '/api/docs/')).text();
  const assets = [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map((match) => new URL(match[1], `${app.url}/api/docs/`));
  expect(assets.length).toBeGreaterThan(0);
  for (const { origin, pathname } of assets) {
    expect(origin).toBe(app.url);
    expect(await app.status('GET', pathname), pathname).toBe(200);
  }
});

test('metrics are Prometheus text, and count what happens', async ({ app }) => {
  const scraper = await app.key({ role: 'metrics' });
  await app.hook();
  await inTurn(3, () => app.emit());
  const text = await (await scraper.fetch('GET', '/metrics')).text();
  expect(text).toMatch(/^cuecard_events_total\S* 3$/m);
  expect(text).toMatch(/^cuecard_\w*runs_total\{status="success"\} 3$/m);
  expect(text.split('\n').filter((line) => !/^(#.*|\w+(\{.*\})? \S+|)$/.test(line))).toEqual([]);
});
