// The builder's preview and its sentence say what is so.
import type { Page } from '@playwright/test';
import { add, FAILS, say, wait } from '../support/shorthand.js';
import { auditLooks, button, expect, open, pick, test, toasts } from './support.js';

const preview = (page: Page) => page.locator('.preview');
const ruling = (page: Page) => page.locator('.ruling');

test("it uses the picked user's stored values, and marks those that are pretended", async ({ app, page }) => {
  await app.create('characters', { id: 'mira', name: 'Mira' });
  await app.emit('hello', { user_id: 'sam' });
  await app.setState({ trust: 10, energy: 20 }, { user_id: 'sam' });
  await open(page, `/hooks/${await app.hook({ conditions: { trust_gte: 40, energy_lte: 90 } })}`);
  await expect(ruling(page)).toHaveText('Would fire');
  await pick(preview(page), 'User', 'sam');
  await expect(page.locator('.checks .actual')).toHaveText(['was 10', 'was 20']);
  await expect(ruling(page)).toHaveText('Would not fire');
  await expect(page.locator('.pretended')).toHaveCount(0);
  await button(page, 'Fire for real').click();
  await expect(toasts(page)).toContainText('No hook fired');

  await preview(page).getByRole('spinbutton', { name: 'Trust' }).fill('70');
  await expect(ruling(page)).toHaveText('Would fire');
  await expect(page.locator('.pretended')).toHaveText('Pretended. Stored: 10');
  await auditLooks(page);
  await button(page, 'Use the real value of Trust').click();
  await expect(ruling(page)).toHaveText('Would not fire');
  await app.setState({ trust: 60 }, { user_id: 'sam' });
  await expect(ruling(page)).toHaveText('Would fire');
});

test('a hook that is switched off would not fire', async ({ app, page }) => {
  await open(page, `/hooks/${await app.hook({ enabled: false })}`);
  await expect(ruling(page)).toHaveText('Switched off, so it does not fire');
  await page.getByRole('switch', { name: 'Enabled' }).click();
  await expect(ruling(page)).toHaveText('Would fire');
});

test('a cooldown ends in the preview too', async ({ app, page }) => {
  await open(page, `/hooks/${await app.hook({ cooldown_s: 4 })}`);
  await expect(ruling(page)).toHaveText('Would fire');
  await button(page, 'Fire for real').click();
  await expect(ruling(page)).toHaveText('Would not fire');
  await expect(ruling(page)).toHaveText('Would fire');
});

test('what comes after each wait is shown, on the state as it will be', async ({ app, page }) => {
  const actions = [add('trust', 5), wait(300), say('Trust is {{ state.trust }}.'), wait(300), say('Still here.')];
  await open(page, `/hooks/${await app.hook({ actions })}`);
  await expect(page.locator('[data-heading="After 5 minutes"]')).toContainText('Trust is 55.');
  await expect(page.locator('[data-heading="After 10 minutes"]')).toContainText('Still here.');
});

test('"Fire for real" tells of a failure beside a success', async ({ app, page }) => {
  await app.hook({ name: 'Sound' });
  await open(page, `/hooks/${await app.hook({ name: 'Broken', actions: [FAILS] })}`);
  await expect(ruling(page)).toHaveText('Would fire');
  await button(page, 'Fire for real').click();
  await expect(toasts(page).filter({ hasText: 'Sound' })).toBeVisible();
  await expect(toasts(page).filter({ hasText: '“Broken” did not succeed' })).toContainText('there is no workflow');
});

test('a sentence has its brackets, and says when a schedule is', async ({ app, page }) => {
  const either = { any: [{ mood_is: 'sad' }, { energy_lte: 5 }] };
  await app.hook({ conditions: { trust_gte: 90, all: [either] } });
  await app.hook({ event: 'timer.cron', cron: '*/15 * * * *' });
  await app.hook({ event: 'timer.cron', cron: '0 9 1 * *' });
  await open(page, '/hooks');
  await expect(page.locator('.sentence')).toHaveText([
    /if trust is at least 90 and \(mood is sad or energy is at most 5\),/,
    /^Every 15 minutes,/,
    /^On day 1 of every month at 09:00,/,
  ]);
});

test('a condition among the actions for a used-up hook has its control', async ({ app, page }) => {
  const when_spent = [{ type: 'if', conditions: { weekday_in: ['sun'] }, then: [say('Rest today.')] }];
  await open(page, `/hooks/${await app.hook({ cooldown_s: 60, when_spent })}`);
  await expect(preview(page).getByRole('combobox', { name: 'Day' })).toBeVisible();
});
