// Nothing typed in the builder is lost: not to a failed save, another tab, an ended session or a stray click.
import type { Page } from '@playwright/test';
import type { Client } from '../support/client.js';
import { say } from '../support/shorthand.js';
import { button, expect, link, open, save, test, toasts } from './support.js';

const text = (page: Page) => page.getByLabel('Text', { exact: true });
const stored = (app: Client) => expect.poll(async () => (await app.get('/api/hooks')).hooks);
const MINE = [{ actions: [say('Mine.')] }];

test.beforeEach(async ({ app, page }) => {
  await app.hook({ id: 'shared', actions: [say('Old.')] });
  await open(page, '/hooks/shared');
  await text(page).fill('Mine.');
});

test('a save while the server is down keeps the draft, and works once it is back', async ({ app, page, tolerated }) => {
  tolerated.push(/ERR_CONNECTION|ERR_EMPTY_RESPONSE|WebSocket/);
  await app.kill();
  await text(page).fill('Mine');
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText('Your edits are still here.Cannot reach the server.');
  await text(page).fill('Mine.');
  await expect(page.locator('.ruling')).toHaveText('No preview yet');
  await app.start();
  await expect(page.locator('.ruling'), 'the preview comes back by itself').toHaveText('Would fire');
  await button(page, 'Try again').click();
  await stored(app).toMatchObject(MINE);
  await expect(page.getByRole('alert')).toBeHidden();
});

test('a save that the server refuses shows the cause', async ({ page, tolerated }) => {
  tolerated.push(/503/);
  await page.route('**/api/hooks/shared?*', (route) => route.fulfill({ status: 503, json: { error: 'The disk is full.' } }));
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText('The disk is full.');
  await expect(text(page)).toHaveValue('Mine.');
});

test('what is typed while a save is on its way stays', async ({ app, page }) => {
  await page.route('**/api/hooks/shared?*', async (route) => {
    await text(page).fill('Mine, and more.');
    await route.continue();
  });
  await button(page, 'Save').click();
  await stored(app).toMatchObject(MINE);
  await expect(page.getByText('Unsaved', { exact: true })).toBeVisible();
  await expect(text(page)).toHaveValue('Mine, and more.');
});

test('another tab’s save is caught, and either version can be kept', async ({ app, page }) => {
  const other = await page.context().newPage();
  await open(other, '/hooks/shared');
  await text(other).fill('Theirs.');
  await save(other);
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText(/newer version.*Theirs\./);
  await stored(app).toMatchObject([{ actions: [say('Theirs.')] }]);
  await button(page, 'Save mine over it').click();
  await stored(app).toMatchObject(MINE);

  await text(other).fill('Theirs again.');
  await button(other, 'Save').click();
  await button(other, 'Drop mine and load it').click();
  await expect(text(other)).toHaveValue('Mine.');
});

test('a hook that was deleted meanwhile can be saved again', async ({ app, page, tolerated }) => {
  tolerated.push(/404/);
  await app.delete('/api/hooks/shared');
  await button(page, 'Save').click();
  await button(page, 'Save it again').click();
  await stored(app).toMatchObject(MINE);
});

test('an ended session leaves the draft on screen', async ({ app, page, tolerated }) => {
  tolerated.push(/401/);
  await page.context().clearCookies();
  await button(page, 'Save').click();
  await expect(toasts(page)).toContainText('You were signed out');
  await app.signIn(page);
  await save(page);
  await stored(app).toMatchObject(MINE);
});

test('leaving by a link, the back button or a reload asks first', async ({ page }) => {
  const question = page.getByRole('dialog', { name: 'Leave without saving?' });
  await link(page, 'Activity').click();
  await button(question, 'Cancel').click();
  await expect(text(page)).toHaveValue('Mine.');

  const asked = page.waitForEvent('dialog');
  await page.evaluate(() => setTimeout(() => location.reload()));
  await (await asked).dismiss();
  await expect(text(page)).toHaveValue('Mine.');

  await page.locator('.back').click();
  await button(question, 'Leave').click();
  await page.getByRole('article').getByRole('link').click();
  await text(page).fill('Again.');
  await page.goBack();
  await button(question, 'Cancel').click();
  await expect(page).toHaveURL('/hooks/shared');
  await expect(text(page)).toHaveValue('Again.');
});
