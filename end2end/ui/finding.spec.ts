// Things can be found and reached.
import type { Locator } from '@playwright/test';
import { says } from '../support/model.js';
import { add, FAILS, inTurn } from '../support/shorthand.js';
import { bubbles, composer, holdReply, say } from './chat.js';
import { button, castOfTwo, drop, expect, open, PHONE, pick, test, toasts } from './support.js';

async function overlap(one: Locator, other: Locator): Promise<boolean> {
  const [a, b] = [await one.boundingBox(), await other.boundingBox()];
  if (!a || !b) throw new Error('both must be on the page');
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

test('hooks are found by the words on screen, and not by the keys of their JSON', async ({ app, page }) => {
  await app.hook({ name: 'One', conditions: { mood_is: 'sad' } });
  await app.hook({ name: 'Two', event: 'conversation.before_receive', actions: [add('affection', 1)] });
  await open(page, '/hooks');
  const expected = { 伤心: [/One/], 好感度: [/Two/], type: [], 'message arrives': [/Two/], delta: [] };
  for (const [words, found] of Object.entries(expected)) {
    await page.getByLabel('Search hooks').fill(words);
    await expect(page.getByRole('article')).toHaveText(found);
  }
});

test('a picker finds a user among more than it lists, by id or by name', async ({ app, page }) => {
  await app.emit('ping', { user_id: 'dave', payload: { user_name: '大卫' } });
  await inTurn(130, (index) => app.emit('ping', { user_id: `user${index}` }));
  for (const [path, typed] of [[`/hooks/${await app.hook()}`, 'dav'], ['/activity', '大卫']]) {
    await open(page, path);
    await page.getByRole('button', { name: /^User:/ }).click();
    await page.locator('.popup input').fill(typed);
    await expect(page.locator('.popup').getByRole('option').first()).toHaveText('dave大卫');
  }
});

test('time zones are found by their present names', async ({ app, page }) => {
  await open(page, '/settings');
  for (const zone of ['Asia/Kolkata', 'Asia/Kathmandu', 'Europe/Kyiv']) {
    await pick(page, 'Time zone', zone.split('/')[1]);
    await button(page, 'Save').click();
    await expect.poll(async () => (await app.get('/api/settings')).settings.timezone).toBe(zone);
  }
});

test('toasts cover neither "Fire for real" nor the navigation', async ({ app, page }) => {
  const id = await app.hook();
  await inTurn(2, () => app.hook());
  for (const size of [{ width: 1280, height: 720 }, { width: 1000, height: 700 }, PHONE]) {
    await page.setViewportSize(size);
    await open(page, `/hooks/${id}`);
    await button(page, 'Fire for real').click();
    await expect(toasts(page)).toHaveCount(3);
    expect(await overlap(page.locator('.notices'), button(page, 'Fire for real'))).toBe(false);
  }
  await open(page, '/playground');
  await app.emit();
  await expect(toasts(page)).toHaveCount(3);
  expect(await overlap(page.locator('.notices'), page.getByRole('navigation', { name: 'Pages' }))).toBe(false);
});

test('a warning is spelt out in the list', async ({ app, page }) => {
  await app.hook({ actions: [FAILS] });
  await open(page, '/hooks');
  await expect(page.getByText('There is no workflow "missing"')).toBeVisible();
});

test('a dropped file is taken on every page, and an open draft outlasts its import', async ({ app, page }) => {
  const id = await app.hook();
  const file = JSON.stringify({ hooks: [{ id: 'new-one', name: 'Dropped', event: 'ping' }] });
  for (const path of ['/conversations', '/activity', '/workflows', '/playground', '/connections', '/models', '/settings', `/hooks/${id}`]) {
    await open(page, path);
    if (path.includes(id)) await page.getByLabel('Name', { exact: true }).fill('Half done');
    await drop(page, 'hooks.json', file);
    await expect(page.getByRole('dialog', { name: 'Import' })).toContainText('Dropped');
  }
  await button(page.getByRole('dialog'), 'Import').click();
  await expect(toasts(page)).toContainText('Imported 1 hook');
  await expect(page.getByLabel('Name', { exact: true })).toHaveValue('Half done');
});

test('the demo can be loaded beside hooks of their own', async ({ app, page }) => {
  await app.hook();
  await open(page, '/');
  await button(page, 'Load the demo').click();
  await button(page.getByRole('dialog'), 'Load the demo').click();
  await expect(page.getByText('Try the demo')).toBeVisible();
  await expect(button(page, 'Load the demo')).toBeHidden();
});

test('the snippets work on a server that has no character', async ({ app, page, model }) => {
  await open(page, '/connections?tab=keys');
  await button(page, 'curl').click();
  const snippets = await page.locator('.snippet pre').allTextContents();
  expect(snippets).toHaveLength(2);
  for (const snippet of snippets) {
    const [, path, body] = /^curl http:\/\/[^/]+(\S+).*-d '(.*)'$/s.exec(snippet) ?? [];
    await app.post(path, body);
  }
  expect(model.last.model).toBe('scripted');
});

test.describe('in the playground', () => {
  test.beforeEach(({ app }) => castOfTwo(app));

  test('@ offers aliases, and Skip leaves nothing typed for the next speaker', async ({ page }) => {
    await open(page, '/playground/porch');
    await composer(page).pressSequentially('@ann');
    await expect(page.getByRole('listbox', { name: 'Names' }).getByRole('option')).toHaveText(['Ann', 'Annie']);
    await say(composer(page), '@Ann and @Bo, hello.');
    await page.getByLabel("Type Ann's line").fill('Half a');
    await button(page, 'Skip').click();
    await expect(page.getByLabel("Type Bo's line")).toHaveValue('');
  });

  test("a line sent during auto-play comes next, and the model's reasoning is no line", async ({ page, model }) => {
    const finish = holdReply(model, '<think>Be brief.</think>Good ');
    await open(page, '/playground/porch');
    await button(page, 'Auto-play').click();
    await expect(bubbles(page)).toHaveText(['Good']);
    await say(composer(page), 'Wait for me.');
    model.script = says('Of course.');
    finish('evening.');
    await expect(bubbles(page).nth(2)).toHaveText('Of course.');
    await button(page, 'Pause').click();
    expect((await bubbles(page).allTextContents()).slice(0, 2)).toEqual(['Good evening.', 'Wait for me.']);
  });
});
