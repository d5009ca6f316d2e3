// The Overview: the welcome, the demo, and the figures.
import { FAILS, inTurn } from '../support/shorthand.js';
import { auditLooks, button, expect, open, test, toasts } from './support.js';

test('one click loads the demo, whose sample events fire or say why not', async ({ app, page }) => {
  await open(page, '/');
  await auditLooks(page);
  await button(page, 'Load the demo').click();
  await page.getByRole('button', { name: 'Alex thanks Wren' }).click();
  await expect(toasts(page)).toContainText('Wren beams.');
  await expect(page.locator('.feed')).toContainText('A thank-you goes a long way');
  expect((await app.get('/api/characters')).characters).toHaveLength(3);

  await page.getByRole('button', { name: 'hardly knows Sam' }).click();
  await page.getByRole('link', { name: 'No hook fired' }).click();
  await expect(page.getByRole('article', { name: 'Comfort when sad' })).toContainText(/Trust is at least 40\s*was 20/);
});

test('the figures, the chart and the rankings follow runs and failures', async ({ app, page }) => {
  await app.hook({ name: 'Works' });
  await app.hook({ name: 'Breaks', event: 'pong', actions: [FAILS] });
  await open(page, '/');
  await inTurn(3, () => app.emit());
  await expect(page.locator('.figures dd')).toHaveText(['3', '0', '3', '2 / 2']);
  // A failure sends no notification.
  await app.emit('pong');
  await expect(page.locator('.figures dd')).toHaveText(['4', '1', '4', '2 / 2']);
  await expect(page.locator('.tally')).toHaveText(['Works3', 'Breaks1', 'Breaks1']);

  await button(page, 'Month').click();
  await expect(page).toHaveURL('/?hours=720');
  await expect(page.locator('.ticks')).not.toContainText(':');
  await page.getByRole('img', { name: 'Runs and failures over time' }).press('ArrowLeft');
  await expect(page.locator('figcaption')).toContainText('4 runs, 1 failed');
  await page.locator('.tally.bad').click();
  await expect(page.locator('.happening')).toHaveText([/Breaks.*missing.*Failed/]);
});
