// An action happens once, and to the thing that was meant.
import type { Page } from '@playwright/test';
import { inTurn } from '../support/shorthand.js';
import { button, castOfTwo, expect, open, pick, test, toasts, toggle, unfold } from './support.js';

/** Lets the next such request reach the server, and loses its answer. */
async function loseAnswer(page: Page, method: string, path: RegExp): Promise<void> {
  let isLost = false;
  await page.route(path, async (route) => {
    if (isLost || route.request().method() !== method) return route.fallback();
    isLost = true;
    await route.fetch();
    await route.abort();
  });
}

test('a double click deletes one hook, and makes one copy', async ({ app, page }) => {
  await inTurn(3, (index) => app.hook({ name: `Hook ${index}` }));
  await open(page, '/hooks');
  // The delay lets the next row move under the pointer before the second click.
  await button(page, 'Delete').first().dblclick({ delay: 200 });
  await expect(toasts(page)).toHaveText([/Deleted “Hook 0”/]);
  await button(page, 'Duplicate').first().dblclick({ delay: 200 });
  await expect(page.getByRole('article')).toHaveCount(3);
  expect((await app.get('/api/hooks')).hooks.map((hook) => hook.name)).toEqual(['Hook 1', 'Hook 2', 'Hook 1 (copy)']);
});

test('trying again after a lost answer saves one hook, and meets no conflict with itself', async ({ app, page, tolerated }) => {
  tolerated.push(/ERR_FAILED|409/);
  await open(page, '/hooks/new');
  for (const [method, path, name] of [['POST', /\/api\/hooks$/, 'New'], ['PUT', /\/api\/hooks\/hk_/, 'Newer']] as const) {
    await loseAnswer(page, method, path);
    await page.getByLabel('Name', { exact: true }).fill(name);
    await button(page, 'Save').click();
    await page.getByLabel('Name', { exact: true }).fill(`${name} still`);
    await button(page, 'Try again').click();
    await expect(page.locator('.editor-header .state')).toHaveText('Saved');
    expect((await app.get('/api/hooks')).hooks).toMatchObject([{ name: `${name} still` }]);
  }
});

test('a second try makes no second character, and no second key', async ({ app, page, tolerated }) => {
  tolerated.push(/ERR_FAILED|409/);
  await open(page, '/characters');
  await loseAnswer(page, 'POST', /\/api\/characters$/);
  await button(page, 'New character').click();
  await page.getByLabel('Name', { exact: true }).fill('Mira');
  await button(page, 'Create').click();
  await expect(page.getByRole('alert')).toHaveText('Cannot reach the server.');
  await button(page, 'Create').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Mira');
  expect((await app.get('/api/characters')).total).toBe(1);

  await open(page, '/connections?tab=keys');
  await loseAnswer(page, 'POST', /\/api\/keys$/);
  const name = page.getByRole('textbox').first();
  await name.fill('Bot');
  await name.press('Enter');
  await expect(page.getByRole('alert')).toHaveText('Cannot reach the server.');
  await name.press('Enter');
  await expect(page.locator('main')).toContainText('cck_');
  expect((await app.get('/api/keys')).total).toBe(1);
});

test('two tabs change different members of a scene, and both changes stay', async ({ app, page, context }) => {
  await castOfTwo(app);
  const members = async () => (await app.get('/api/groups/porch')).group.members;
  const other = await context.newPage();
  for (const tab of [page, other]) await open(tab, '/playground/porch');
  await unfold(page, 'Ann');
  await toggle(page, 'Muted');
  await expect.poll(members).toMatchObject({ ann: { muted: true } });
  await unfold(other, 'Bo');
  await other.getByLabel('Name in this scene').filter({ visible: true }).fill('Boris');
  await expect.poll(members).toMatchObject({ ann: { muted: true }, bo: { name: 'Boris' } });
});

test('a word that is typed but not entered is saved', async ({ app, page }) => {
  const id = await app.hook({ conditions: { message_contains: ['rain'] } });
  await open(page, `/hooks/${id}`);
  await page.locator('.condition .tags input').pressSequentially('rainbow');
  await page.keyboard.press('Control+s');
  await expect(page.locator('.editor-header .state')).toHaveText('Saved');
  expect((await app.get(`/api/hooks/${id}`)).hook.conditions).toEqual({ message_contains: ['rain', 'rainbow'] });

  await app.create('characters', { id: 'mira', name: 'Mira' });
  await open(page, '/characters/mira');
  await page.getByLabel('Aliases').fill('Mimi');
  await button(page, 'Save').click();
  await expect.poll(async () => (await app.get('/api/characters/mira')).character.aliases).toEqual(['Mimi']);
});

test("a cast member who is added by an existing name is that character", async ({ app, page }) => {
  await castOfTwo(app, { character_ids: ['ann'] });
  await open(page, '/playground/porch');
  await pick(page, 'Add a character', 'Ann');
  await expect(toasts(page)).toHaveText(/Ann is already in the cast/);
  await button(page, 'Add a character').click();
  await page.locator('.popup input').fill('BO');
  await page.getByRole('option', { name: 'Use “BO”' }).click();
  await expect.poll(async () => (await app.get('/api/groups/porch')).group.character_ids).toEqual(['ann', 'bo']);
  expect((await app.get('/api/characters')).total).toBe(2);
});

test('a name cannot be cleared', async ({ app, page, tolerated }) => {
  tolerated.push(/400/);
  await app.create('characters', { id: 'mira', name: 'Mira' });
  await open(page, '/characters/mira');
  await page.getByLabel('Name', { exact: true }).fill('');
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toHaveText('Name: name is required');
  expect((await app.get('/api/characters/mira')).character.name).toBe('Mira');
});
