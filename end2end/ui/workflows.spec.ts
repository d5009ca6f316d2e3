// Workflows, which share the builder's list of actions.
import { add, say, wait } from '../support/shorthand.js';
import { button, expect, link, open, pick, save, test } from './support.js';

test('a workflow is built, run by a hook, deleted and brought back', async ({ app, page }) => {
  await open(page, '/workflows');
  await expect(page.getByText('No workflows yet')).toBeVisible();
  await link(page, 'New workflow').click();
  await page.getByLabel('Name').fill('Tea time');
  await pick(page, 'Add an action', 'Change the relationship');
  await pick(page, 'Add an action', 'Wait');
  await page.getByRole('spinbutton', { name: 'For' }).fill('5');
  await pick(page, 'Add an action', 'Add a message');
  await page.getByLabel('Text', { exact: true }).fill('Tea for ');
  await pick(page, 'Insert a value', 'user_id');
  await save(page);
  const steps = [add('affection', 1), wait(300), say('Tea for {{ user_id }}')];
  expect((await app.get('/api/workflows')).workflows).toMatchObject([{ name: 'Tea time', steps }]);

  await app.hook({ actions: [{ type: 'workflow', workflow_id: 'Tea time' }] });
  expect((await app.emit()).state.affection).toBe(51);

  await page.locator('.back').click();
  await expect(page.getByRole('article')).toContainText('Raise affection by 1, wait 5 minutes and say “Tea for');
  await button(page, 'Delete').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect(page.getByText('No workflows yet')).toBeVisible();
  await button(page, 'Undo').click();
  await expect(page.getByRole('article', { name: 'Tea time' })).toBeVisible();
  expect((await app.get('/api/workflows')).workflows).toMatchObject([{ steps }]);
});
