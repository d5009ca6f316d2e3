// What uses a thing is shown on its page, named before a delete, and kept working through a rename.
import type { Page } from '@playwright/test';
import { add, say } from '../support/shorthand.js';
import { auditLooks, button, castOfTwo, expect, link, open, pick, save, test, toasts, unfold } from './support.js';

const usedBy = (page: Page) => page.getByRole('group', { name: 'Used by' });
const call = (workflow_id: string) => ({ type: 'workflow', workflow_id });

test('a workflow names its callers, and one that is deleted shows as that and not as an id', async ({ app, page }) => {
  const { workflow } = await app.create('workflows', { name: 'Tea', steps: [say('Tea?')] });
  await app.hook({ id: 'host', name: 'Host', actions: [call(workflow.id)] });
  await open(page, `/workflows/${workflow.id}`);
  await expect(usedBy(page).getByRole('link')).toHaveText(['Host (hook)']);
  await auditLooks(page);

  await link(page.locator('main'), 'Workflows').click();
  await button(page, 'Delete').click();
  await expect(page.getByRole('dialog')).toContainText('It is used by: Host (hook).');
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect(page.getByText('No workflows yet')).toBeVisible();
  await app.emit();
  for (const path of ['/hooks', '/hooks/host', '/activity?view=runs']) {
    await open(page, path);
    await expect(page.locator('main')).toContainText('it has been deleted');
    await expect(page.locator('main')).not.toContainText(workflow.id);
  }
});

test('a workflow that is called by name can be renamed', async ({ app, page }) => {
  await app.create('workflows', { id: 'tea', name: 'Tea', steps: [add('affection', 1)] });
  await app.hook({ actions: [call('Tea')] });
  await open(page, '/workflows/tea');
  await page.getByLabel('Name', { exact: true }).fill('Coffee');
  await save(page);
  expect((await app.emit()).state.affection).toBe(51);
  await expect(usedBy(page)).toContainText('A hook');
});

test('a workflow that calls itself, or takes the name of another, is warned of as it is edited', async ({ app, page }) => {
  await app.create('workflows', { id: 'tea', name: 'Tea', steps: [] });
  await app.create('workflows', { id: 'cake', name: 'Cake', steps: [call('tea')] });
  await open(page, '/workflows/tea');
  await pick(page, 'Add an action', 'Run a workflow');
  await pick(page, 'Workflow', 'Cake');
  await expect(page.locator('.problem.warn')).toHaveText(/calls itself by way of "Cake"/);
  await page.getByLabel('Name', { exact: true }).fill('Cake');
  await expect(page.locator('.title .problem.warn')).toHaveText(/Another workflow has this name/);
});

test('a deleted book leaves its character, and Undo puts it back there', async ({ app, page }) => {
  for (const id of ['sea', 'sky']) await app.create('world-books', { id, name: 'Lore' });
  await app.create('characters', { id: 'mira', name: 'Mira', world_book_ids: ['sea', 'sky'] });
  const books = async () => (await app.get('/api/characters/mira')).character.world_book_ids;
  await open(page, '/characters/world-books/sea');
  await expect(usedBy(page)).toContainText('Mira (character)');
  await expect(page.locator('.problem.warn')).toHaveText(/Another world book has this name/);
  await button(page, 'Delete this book').click();
  await expect(page.getByRole('dialog')).toContainText('Mira (character)');
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect.poll(books).toEqual(['sky']);
  await button(toasts(page), 'Undo').click();
  await expect(page.locator('.tile')).toHaveCount(2);
  expect(await books()).toEqual(['sea', 'sky']);
});

test('characters, scenes and models show what uses them', async ({ app, page, model }) => {
  await castOfTwo(app);
  await app.hook({ name: 'For Ann', scope: 'character', character_id: 'Ann' });
  await app.create('connectors', { id: 'qq', kind: 'onebot', group_id: 'porch', access_token: 'a-long-enough-token' });
  await app.create('models', { id: 'big', url: `${model.url}/v1` });
  await app.put('/api/characters/bo', { model_id: 'big' });

  await open(page, '/characters/ann');
  await expect(usedBy(page).getByRole('link')).toHaveText(['Porch (scene)', 'For Ann (hook)']);
  await page.getByLabel('Name', { exact: true }).fill('Bo');
  await button(page, 'Save').click();
  await expect(toasts(page)).toContainText('Saved');
  expect((await app.emit('ping', { character_id: 'ann' })).hooks_triggered).toBe(1);
  await open(page, '/characters/bo');
  await expect(page.locator('.problem.warn')).toContainText('rename or delete one of the two');

  await open(page, '/playground/porch');
  await expect(usedBy(page)).toContainText('qq (connection)');
  await unfold(page, 'Scene');
  await button(page, 'Delete the scene').click();
  await expect(page.getByRole('dialog')).toContainText('qq (connection)');

  await open(page, '/models');
  await expect(page.getByRole('article', { name: 'big' }).getByRole('link')).toHaveText(['Bo (character)']);
  await auditLooks(page);
});
