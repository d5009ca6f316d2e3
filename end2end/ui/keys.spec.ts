// The keys of bots, and the snippets to paste.
import type { Page } from '@playwright/test';
import { about } from '../support/client.js';
import { run } from '../support/server.js';
import { auditLooks, button, expect, loadDemo, MARKUP, open, pick, test } from './support.js';

const section = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

test('a new key is shown once, goes into snippets that run as pasted, and stops when revoked', async ({ app, page, model }) => {
  await loadDemo(app);
  await open(page, '/connections?tab=keys');
  await page.getByLabel('Name of the new key').fill(MARKUP);
  await button(page, 'Make a key').click();
  await expect(page.locator('.keys strong')).toHaveText(MARKUP);
  const token = await page.locator('.new-key pre').innerText();
  const snippets = section(page, 'Connect a bot').locator('pre');
  for (const client of ['Python', 'SillyTavern', 'Open WebUI']) {
    await button(page, client).click();
    await expect(snippets.first()).toContainText(`${app.url}/v1`);
    await expect(snippets.filter({ hasText: token })).toHaveCount(1);
  }
  await button(page, 'curl').click();
  await pick(page, 'Character', 'Otto');
  await expect(snippets.first()).toContainText('"otto"');
  const [event, reply] = await Promise.all((await snippets.allInnerTexts()).map((code) => run('sh', ['-c', code], { no_proxy: '*' })));
  expect(JSON.parse(event.stdout)).toMatchObject({ state: { trust: 35 } });
  expect(reply.stdout).toContain('Hello there.');
  expect(model.prompt).toContain('piloted the harbour ferry');
  await auditLooks(page);

  await button(page, `Revoke ${MARKUP}`).click();
  await button(page.getByRole('dialog'), 'Revoke').click();
  await expect(page.getByText('No keys yet')).toBeVisible();
  await expect(page.getByText(token)).toHaveCount(0);
  expect(await app.as(token).status('GET', '/v1/models')).toBe(401);
});

test("a key's history and limits are edited, and bind at once", async ({ app, page }) => {
  await loadDemo(app);
  const bot = await app.key({ name: 'QQ' });
  const mayRead = async (character_id: string) => (await bot.status('GET', about('/api/messages', { character_id }))) === 200;
  expect(await mayRead('wren')).toBe(false);
  await open(page, '/connections?tab=keys');
  await button(page, 'Edit QQ').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('switch', { name: 'Cuecard keeps the history' }).click();
  await expect(dialog.getByRole('switch', { name: 'May read chats' })).toBeChecked();
  await dialog.getByRole('switch', { name: 'State follows the visible chat' }).click();
  await button(dialog, '+ Wren').click();
  await auditLooks(page);

  // Closing the dialog by a slip loses nothing.
  await page.keyboard.press('Escape');
  await button(page, 'Edit QQ').click();
  await button(dialog, 'Save').click();
  await expect(page.locator('.keys li')).toContainText('only wren · reads chats · history is kept for it');
  expect((await app.get('/api/keys')).keys).toMatchObject([{ name: 'QQ', keep_history: true, follow_chat: false }]);
  expect([await mayRead('wren'), await mayRead('otto')]).toEqual([true, false]);
});

test("the snippets give SillyTavern block scalars and a chat id, and Open WebUI the user's name", async ({ page }) => {
  await open(page, '/connections?tab=keys');
  const last = section(page, 'Connect a bot').locator('pre').last();
  await button(page, 'SillyTavern').click();
  await expect(last).toHaveText(/user_id: \|-\n {4}\{\{user}}\n {2}conversation_id: ".*\{\{\.cid}}"/);
  await button(page, 'Open WebUI').click();
  await expect(last).toContainText('"X-Cuecard-User-Name": "{{USER_NAME}}"');
});
