// What surrounds every page: signing in, language, theme, toasts and the live connection.
import { about } from '../support/client.js';
import { atOnce } from '../support/shorthand.js';
import { auditLooks, button, expect, link, loadDemo, MARKUP, open, prefer, ready, test, toasts } from './support.js';

test('signing in leads to the page that was asked for, and signing out ends the session', async ({ app, page, tolerated }) => {
  tolerated.push(/401/);
  await page.context().clearCookies();
  await open(page, '/hooks?view=recipes');
  await expect(page).toHaveURL(/\/login\?next=/);
  await page.getByLabel('Admin token').fill('a guess');
  await button(page, 'Sign in').click();
  await expect(page.getByRole('alert')).toHaveText('That is not the admin token.');
  await auditLooks(page);
  await page.getByLabel('Admin token').fill(app.token);
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL('/hooks?view=recipes');
  await ready(page);
  await button(page, 'Sign out').click();
  await expect(page).toHaveURL('/login');
  expect((await page.request.get('/api/hooks')).status()).toBe(401);
});

test('the printed link signs in once', async ({ app, page }) => {
  await page.context().clearCookies();
  await open(page, app.signInLink);
  await expect(button(page, 'Load the demo')).toBeVisible();
  await page.context().clearCookies();
  await open(page, app.signInLink);
  await expect(page.getByRole('alert')).toContainText('link has been used');
});

test('a page comes with its data, before any script runs', async ({ app, page }) => {
  await app.hook({ name: '雨夜哄睡' });
  const html = await (await page.request.get('/hooks', { headers: { 'accept-language': 'zh-TW,en;q=0.8' } })).text();
  expect(html).toContain('lang="zh-CN"');
  expect(html.slice(html.indexOf('<body'))).toMatch(/新建钩子.*雨夜哄睡/s);
});

test('language and theme are switched, and remembered', async ({ page }) => {
  await open(page, '/hooks');
  await button(page, 'Theme: system').click();
  await button(page, 'Theme: light').click();
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  await button(page, '中文').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('钩子');
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
});

test('links and the back button change the page without loading another', async ({ page, tolerated }) => {
  tolerated.push(/404/);
  await open(page, '/nowhere');
  await expect(page).toHaveTitle('Page not found · Cuecard');
  let loads = 0;
  page.on('load', () => loads++);
  for (const name of ['Hooks', 'Activity', 'Workflows']) {
    await link(page, name).click();
    await expect(page).toHaveTitle(`${name} · Cuecard`);
  }
  await page.goBack();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Activity');
  expect(loads).toBe(0);
});

test('a toast shows markup as text and leads to its run', async ({ app, page }) => {
  await app.hook({ name: MARKUP, actions: [{ type: 'log', message: `Said ${MARKUP}` }] });
  await open(page, '/workflows');
  await app.emit();
  await expect(toasts(page)).toHaveText(`${MARKUP}Said ${MARKUP}ping`);
  await toasts(page).getByRole('link').click();
  await expect(page.getByRole('dialog').getByRole('article', { name: MARKUP })).toContainText('Fired');
});

test('a burst of toasts collapses, and muting stops them', async ({ app, page }) => {
  await app.hook();
  await open(page, '/activity');
  await atOnce(40, () => app.emit());
  await expect(toasts(page)).toHaveText([/A hook/, /A hook/, /A hook/, 'and 37 more']);
  await button(page, 'Mute hook toasts').click();
  await page.reload();
  await ready(page);
  await app.emit('ping', { user_id: 'the-last' });
  await expect(page.locator('.happening').first()).toContainText('the-last');
  expect(await toasts(page).count()).toBe(0);
});

test('a lost connection shows, and heals by itself', async ({ app, page, tolerated }) => {
  tolerated.push(/ERR_CONNECTION|ERR_EMPTY_RESPONSE|WebSocket/);
  await app.hook();
  await open(page, '/hooks');
  await app.kill();
  await expect(page.locator('.connection')).toContainText('Connection lost');
  await app.start();
  await expect(page.locator('.connection')).toHaveText('Live');
  await app.emit();
  await expect(toasts(page)).toContainText('It ran.');
});

const PAGES = {
  overview: ['/'],
  conversations: ['/conversations', about('/conversations', { character_id: 'wren' })],
  connections: ['/connections', '/connections?tab=keys', '/connections?tab=outbox'],
  models: ['/models', '/models?tab=usage'],
  hooks: ['/hooks', '/hooks?view=pipeline', '/hooks?view=recipes'],
  builder: ['/hooks/new', '/hooks/demo-late-night', '/hooks/new?recipe=good-morning'],
  activity: ['/activity', '/activity?view=runs', '/activity?view=webhooks'],
  workflows: ['/workflows', '/workflows/demo-receive-gift'],
};

for (const lang of ['en', 'zh'] as const) {
  for (const [name, paths] of Object.entries(PAGES)) {
    test(`axe passes ${name} in ${lang}, light and dark, wide and narrow`, async ({ app, page }) => {
      await loadDemo(app, lang);
      await app.turn({ character_id: 'wren', message: 'Thank you! 谢谢！' });
      await prefer(page, { lang });
      for (const path of paths) {
        await open(page, path);
        if (name === 'builder') await page.locator('.ruling:is(.good, .bad)').waitFor();
        await test.step(path, () => auditLooks(page));
      }
    });
  }
}
