// The Models page: adding and testing a model, what each is used for, and what the calls cost.
import type { Page } from '@playwright/test';
import { Gateway } from '../support/gateway.js';
import { completion, says } from '../support/model.js';
import { answers } from '../support/peer.js';
import { auditLooks, button, expect, link, loadDemo, open, ready, test, toasts } from './support.js';

const row = (page: Page, name: string) => page.getByRole('article', { name, exact: true });
const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });

test('the first model is saved and tested by a stream, and its key is never shown again', async ({ app, page, model }) => {
  await app.put('/api/settings', { llm_url: '', llm_key: null });
  await open(page, '/models');
  await field(page, 'Base URL').fill(`${model.url}/v1`);
  await field(page, "The provider's name for the model").fill('tiny');
  await field(page, 'API key').fill('sk-very-secret');
  await auditLooks(page);
  await button(page, 'Save and test').click();
  await expect(row(page, 'default').getByRole('status')).toContainText('“Hello there.”');
  expect(model.last).toMatchObject({ model: 'tiny', stream: true });
  expect(model.requests.at(-1)?.headers.authorization).toBe('Bearer sk-very-secret');

  await page.reload();
  await ready(page);
  expect(await page.content()).not.toContain('sk-very-secret');
  await button(page, 'Edit default').click();
  await button(page, 'Remove the key').click();
  await button(page.getByRole('dialog', { name: 'Remove the key?' }), 'Remove').click();
  await expect(button(page, 'Remove the key')).toBeHidden();
  expect(await app.get('/api/settings')).toMatchObject({ has_llm_key: false });
});

test('a refusal and an empty reply each fail the test, with the cause', async ({ page, model }) => {
  await open(page, '/models');
  model.script = answers(401, { error: { message: 'Incorrect API key' } });
  await button(page, 'Test').click();
  await expect(page.getByRole('alert')).toContainText('Incorrect API key');
  await auditLooks(page);
  model.script = says('');
  await button(page, 'Test').click();
  await expect(page.getByRole('alert')).toContainText('empty');
});

test('a refused address stays in its box, with the reason', async ({ page, tolerated }) => {
  tolerated.push(/400/);
  await open(page, '/models');
  await field(page, 'Base URL').fill('not an address');
  await field(page, 'API key').fill('sk-typed');
  await button(page, 'Save and test').click();
  await expect(page.getByRole('alert')).toContainText(/^Base URL: .*http/);
  await expect(field(page, 'Base URL')).toHaveValue('not an address');
  await expect(field(page, 'API key')).toHaveValue('sk-typed');
});

test('a second model gets a fallback, prices and duties, which are named before it is deleted', async ({ app, page, model }) => {
  await loadDemo(app);
  await open(page, '/models');
  await button(page, 'Add a model').click();
  await expect(field(page, 'Name')).toBeFocused();
  await page.keyboard.type('cheap');
  await field(page, 'Base URL').fill(`${model.url}/v1`);
  await field(page, "The provider's name for the model").fill('tiny');
  await field(page, 'Fallback').selectOption('default');
  await field(page, 'Input').fill('0.5');
  await field(page, 'Output').fill('2');
  await button(page, 'Save and test').click();
  await expect(row(page, 'cheap')).toContainText('0.5 in, 2 out for a million tokens · falls back to default');
  await field(page, 'Helper model').selectOption('cheap');
  await field(page, 'Embedding model').selectOption('cheap');
  await button(page, 'Save').click();
  await expect(row(page, 'cheap').locator('.badge')).toHaveText(['Helper', 'Embeddings']);

  await open(page, '/characters/wren');
  await field(page, 'Model that speaks').selectOption('cheap');
  await field(page, 'Longest history, in characters').fill('8000');
  await button(page, 'Save').click();
  await expect(toasts(page)).toHaveText('Saved');
  expect((await app.get('/api/characters/wren')).character).toMatchObject({ model_id: 'cheap', history_budget: 8000 });

  await link(page, 'All models').click();
  await button(page, 'Delete cheap').click();
  await expect(page.getByRole('dialog')).toContainText('Wren (character), Cuecard (for embeddings), Cuecard (as its helper model)');
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect(page.getByRole('article')).toHaveCount(1);
});

test('usage is charted by day and broken down by character and user, with estimates marked', async ({ app, page, model }) => {
  await app.put('/api/models/default', { price_in: 1, price_out: 10 });
  const usage = { prompt_tokens: 1000, completion_tokens: 200 };
  model.script = answers(200, { ...completion({ content: 'Hi.' }), usage });
  await new Gateway(app).ask('Hello.');
  await open(page, '/models?tab=usage');
  const rows = page.locator('.spending tbody tr');
  await expect(rows.locator('th, td')).toHaveText(['mira', '1', '1,000', '200', '0.0030']);
  await page.getByRole('img', { name: 'Tokens by day' }).press('ArrowLeft');
  await expect(page.locator('figcaption')).toContainText('1,200 tokens · cost 0.0030');

  model.script = says('No figures.');
  await new Gateway(app, { 'X-Cuecard-Character': 'mira', 'X-Cuecard-User': 'bo' }).ask('Hello.');
  await button(page, 'User').click();
  await expect(rows).toHaveText([/^lin[^≈]*$/, /^bo1≈/]);
  await expect(page.getByText('the provider reported no tokens for 1 call')).toBeVisible();
  await auditLooks(page);
});
