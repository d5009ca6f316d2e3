// The Hooks page: the list, the pipeline, the recipes, and files in and out.
import { readFileSync } from 'node:fs';
import { draft } from '../support/client.js';
import { add, fixture, range, READY } from '../support/shorthand.js';
import { auditLooks, button, drop, expect, link, open, pick, prefer, save, test, toasts } from './support.js';

const file = (name: string, text: string) => ({ name, mimeType: 'application/json', buffer: Buffer.from(text) });

test("NekoBot's file is dropped, reported on and imported, and a bot's event then shows as a toast", async ({ app, page }) => {
  await open(page, '/hooks');
  await expect(page.getByText('No hooks yet')).toBeVisible();
  await drop(page, 'hooks.json', fixture('nekobot/hooks.json'));
  const dialog = page.getByRole('dialog', { name: 'Import' });
  await expect(dialog).toContainText(/hooks\.json.*15 hooks.*Tea break.*Nothing is saved yet/s);
  expect((await app.get('/api/hooks')).total).toBe(0);
  await auditLooks(page);
  await button(dialog, 'Import').click();
  await expect(page.getByRole('article')).toHaveCount(15);

  await (await app.key()).emit(READY, { context: { energy: 20 } });
  await expect(toasts(page).filter({ hasText: 'Tea break' })).toContainText('The character is about to reply');
  await expect(page.getByRole('article', { name: 'Tea break' })).toContainText('1 run');
});

test('a broken file is refused with its line, and a bad hook with its cause', async ({ app, page, tolerated }) => {
  tolerated.push(/400/);
  await open(page, '/hooks');
  await button(page, 'Import').click();
  const dialog = page.getByRole('dialog');
  await dialog.locator('input').setInputFiles(file('cut.json', '[\n{"name": "Cut",\n"event'));
  await expect(dialog).toContainText('line 3');
  await expect(button(dialog, 'Import')).toBeDisabled();
  const hooks = [draft({ name: 'Good' }), draft({ name: 'Bad', actions: [{ type: 'explode' }] })];
  await dialog.locator('input').setInputFiles(file('two.json', JSON.stringify(hooks)));
  await expect(dialog.getByRole('listitem')).toHaveText(['BadRefused', 'GoodNew']);
  await expect(dialog.locator('.problem')).toContainText('explode');
  await button(dialog, 'Import').click();
  await expect(toasts(page)).toHaveText('Imported 1 hook');
  expect((await app.get('/api/hooks')).hooks).toMatchObject([{ name: 'Good' }]);
});

test('both exports download the hooks', async ({ app, page }) => {
  await app.hook({ id: 'kept' });
  await open(page, '/hooks');
  const download = async (name: string): Promise<unknown> => {
    await button(page, 'Export').click();
    const [saved] = await Promise.all([page.waitForEvent('download'), page.getByRole('link', { name }).click()]);
    return JSON.parse(readFileSync(await saved.path(), 'utf8'));
  };
  expect(await download('Everything')).toMatchObject({ format: 'cuecard', hooks: [{ id: 'kept' }] });
  expect(await download('Hooks for NekoBot')).toMatchObject([{ id: 'kept' }]);
});

test('a row reads as a sentence, and is switched, duplicated, deleted and brought back', async ({ app, page }) => {
  const conditions = { mood_is: 'sad', trust_gte: 40 };
  const id = await app.hook({ name: 'Comfort', event: READY, conditions, actions: [add('energy', -5)] });
  await app.hook({ name: 'Typo', conditions: { trust_gt: 1 } });
  await open(page, '/hooks');
  const row = page.getByRole('article', { name: 'Comfort', exact: true });
  await expect(row).toContainText('When the character is about to reply, if mood is sad and trust is at least 40, lower energy by 5.');
  await expect(page.getByRole('article', { name: 'Typo' })).toContainText(/trust_gte.*1 warning/);

  await row.getByRole('switch').click();
  await expect.poll(async () => (await app.get(`/api/hooks/${id}`)).hook.enabled).toBe(false);
  await button(row, 'Duplicate').click();
  await expect(page.getByRole('switch', { name: 'Comfort (copy)' })).not.toBeChecked();
  await button(row, 'Delete').click();
  await expect(row).toBeHidden();
  await app.get(`/api/hooks/${id}`, 404);
  await button(page, 'Undo').click();
  await expect(row).toBeVisible();
  expect((await app.get(`/api/hooks/${id}`)).hook).toMatchObject({ conditions, enabled: false });
});

test('10,000 hooks are paged, searched and filtered, all in the URL', async ({ app, page }) => {
  const hook = (n: number) => draft({ id: `h${n}`, name: `Hook ${n}.`, priority: n, enabled: n !== 7, event: n === 9 ? READY : 'ping' });
  await app.post('/api/import', range(10_000).map(hook));
  await open(page, '/hooks');
  const names = page.getByRole('article').locator('strong');
  await expect(names).toHaveCount(50);
  await button(page, 'Next').click();
  await expect(page.getByText('51–100 of 10,000 hooks')).toBeVisible();
  await expect(names.first()).toHaveText('Hook 50.');
  await page.getByRole('searchbox').fill('hook 9876.');
  await expect(names).toHaveText(['Hook 9876.']);
  await page.getByLabel('Switch').selectOption('Off');
  await link(page, 'Clear the filters').click();
  await expect(page.getByRole('searchbox')).toHaveValue('');
  await pick(page, 'Event', 'about to reply');
  await expect(names).toHaveText(['Hook 9.']);
  await open(page, '/hooks?enabled=false');
  await expect(names).toHaveText(['Hook 7.']);
});

test('the pipeline hangs each hook on its checkpoint, and starts a new one there', async ({ app, page }) => {
  await app.hook({ name: 'By alias', event: 'character.turn.after' });
  await app.hook({ name: 'On everything', event: '*' });
  await open(page, '/hooks?view=pipeline');
  await expect(page.locator('.stop.used')).toHaveText([/The turn is over\s*By alias/, /On everything/]);
  await link(page, 'New hook: A message arrives').click();
  await expect(page.locator('.sentence.lead')).toHaveText('When a message arrives, do nothing.');
});

for (const lang of ['en', 'zh'] as const) {
  test(`every recipe in ${lang} opens in the builder, previews, and saves with no warning`, async ({ app, page }) => {
    test.slow();
    await prefer(page, { lang });
    await open(page, '/hooks?view=recipes');
    const count = await page.locator('.way').count();
    expect(count).toBeGreaterThanOrEqual(8);
    for (const index of range(count)) {
      await page.locator('.way').nth(index).click();
      await expect(page.locator('.ruling[role=status]')).toBeVisible();
      await save(page);
      await expect(page.locator('.problem')).toHaveCount(0);
      await page.goBack();
    }
    expect((await app.get('/api/hooks')).total).toBe(count);
  });
}
