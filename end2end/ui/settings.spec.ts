// Settings: the model and its test, keys, the snippets to paste, and time.
import type { Page } from '@playwright/test';
import { answers } from '../support/peer.js';
import { run } from '../support/server.js';
import { auditLooks, button, expect, loadDemo, MARKUP, open, pick, prefer, ready, test, toasts } from './support.js';

const section = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

test('the model is saved and tested, a refusal names its cause, and the key is never shown again', async ({ app, page, model }) => {
  await app.put('/api/settings', { llm_url: '', llm_key: null });
  await open(page, '/settings');
  await page.getByLabel('Base URL').fill(`${model.url}/v1`);
  await page.getByLabel('Model name').fill('tiny');
  await page.getByLabel('API key').fill('sk-very-secret');
  await button(page, 'Save and test').click();
  await expect(section(page, 'Model').getByRole('status')).toContainText('“Hello there.”');
  expect([model.last.model, model.requests.at(-1)?.headers.authorization]).toEqual(['tiny', 'Bearer sk-very-secret']);

  await page.reload();
  await ready(page);
  expect(await page.content()).not.toContain('sk-very-secret');
  model.script = answers(401, { error: { message: 'Incorrect API key' } });
  await button(page, 'Test the connection').click();
  await expect(page.getByRole('alert')).toContainText('Incorrect API key');
  await auditLooks(page);
  await button(page, 'Remove the key').click();
  await expect(button(page, 'Remove the key')).toBeHidden();
  expect(await app.get('/api/settings')).toMatchObject({ has_llm_key: false });
});

test('a refused address stays in its box, with the reason', async ({ page, tolerated }) => {
  tolerated.push(/400/);
  await open(page, '/settings');
  await page.getByLabel('Base URL').fill('not an address');
  await page.getByLabel('API key').fill('sk-typed');
  await button(page, 'Save and test').click();
  await expect(page.getByRole('alert')).toContainText('http');
  await expect(page.getByLabel('Base URL')).toHaveValue('not an address');
  await expect(page.getByLabel('API key')).toHaveValue('sk-typed');
});

test('a new key is shown once, goes into snippets that run as pasted, and stops when revoked', async ({ app, page, model }) => {
  await loadDemo(app);
  await open(page, '/settings');
  await page.getByLabel('Name of the new key').fill(MARKUP);
  await button(page, 'Make a key').click();
  await expect(page.locator('.keys strong')).toHaveText(MARKUP);
  const token = await page.locator('.new-key pre').innerText();
  const snippets = section(page, 'Connect a bot').locator('pre');
  for (const client of ['Python', 'SillyTavern', 'Open WebUI']) {
    await button(page, client).click();
    await expect(snippets.first()).toContainText(`${app.url}/v1`);
    await expect(snippets.filter({ hasText: token })).toHaveCount(1);
  }
  await button(page, 'curl').click();
  await pick(page, 'Character', 'Otto');
  await expect(snippets.first()).toContainText('"otto"');
  const [event, reply] = await Promise.all((await snippets.allInnerTexts()).map((code) => run('sh', ['-c', code], { no_proxy: '*' })));
  expect(JSON.parse(event.stdout)).toMatchObject({ state: { trust: 35 } });
  expect(reply.stdout).toContain('Hello there.');
  expect(model.prompt).toContain('piloted the harbour ferry');
  await auditLooks(page);

  await button(page, `Revoke ${MARKUP}`).click();
  await button(page.getByRole('dialog'), 'Revoke').click();
  await expect(page.getByText('No keys yet')).toBeVisible();
  await expect(page.getByText(token)).toHaveCount(0);
  expect(await app.as(token).status('GET', '/v1/models')).toBe(401);
});

test('the time zone is found by its Chinese name, and saved with the retention', async ({ app, page }) => {
  await prefer(page, { lang: 'zh' });
  await open(page, '/settings');
  await pick(page, '时区', '北京');
  await page.getByLabel('记录保留天数').fill('7');
  await button(page, '保存').click();
  await expect(toasts(page)).toHaveText('已保存');
  expect((await app.get('/api/settings')).settings).toMatchObject({ timezone: 'Asia/Shanghai', retention_days: 7 });
  await auditLooks(page);
});
