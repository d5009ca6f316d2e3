// `test` for the admin: its page is signed in, waits for hydration, and fails the test on any console error.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import type { Locator, Page } from '@playwright/test';
import type { Client } from '../support/client.js';
import { test as base, expect } from '../support/fixtures.js';
import { ROOT } from '../support/server.js';
import type { Fields } from '../support/wire.js';

export { expect };

/** Text that runs or shows as markup if a page fails to escape it. */
export const MARKUP = '</textarea></title></script><img src=x onerror="console.error(1)"><b>bold</b>';

export const PHONE = { width: 390, height: 800 };

export const test = base.extend<{ tolerated: RegExp[] }>({
  // Chromium logs every failed request as an error. A test that causes one says so: `tolerated.push(/409/)`.
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern.
  tolerated: async ({}, use) => use([]),

  page: async ({ app, page, tolerated }, use) => {
    const errors: string[] = [];
    page.context().on('weberror', (error) => errors.push(error.error().message));
    page.context().on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    await app.signIn(page);
    await use(page);
    const unexpected = errors.filter((error) => !tolerated.some((pattern) => pattern.test(error)));
    expect(unexpected, 'errors in the console').toEqual([]);
  },
});

/** Waits until the page reacts to input and hears of hooks that run. */
export async function ready(page: Page): Promise<void> {
  await page.locator('.frame.alone[data-ready], .connection.up').waitFor({ state: 'attached' });
}

export async function open(page: Page, path: string): Promise<void> {
  await page.goto(path);
  await ready(page);
}

/** Sets the language, the theme or both, from the next page load on. */
export async function prefer(page: Page, preferences: { lang?: 'en' | 'zh'; theme?: 'light' | 'dark' }): Promise<void> {
  const cookie = ([name, value]: [string, string]) => ({ name: `cuecard_${name}`, value, domain: '127.0.0.1', path: '/' });
  await page.context().addCookies(Object.entries(preferences).map(cookie));
}

/** Opens the picker with this label, searches it, and takes the first match. */
export async function pick(within: Page | Locator, label: string, search: string): Promise<void> {
  await within.getByRole('button', { name: new RegExp(`^${label}(:|$)`) }).last().click();
  const box = within.locator('.popup input');
  await box.fill(search);
  await box.press('Enter');
}

/** Fails on anything that axe finds serious, and on a page that is wider than its window. */
export async function audit(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`))).toEqual([]);
  expect(await page.locator('html').evaluate((root) => root.scrollWidth - root.clientWidth), 'overflow').toBe(0);
}

/** Audits the page as it stands in the light theme, and in the dark one at a phone's width. */
export async function auditLooks(page: Page): Promise<void> {
  const desktop = page.viewportSize() ?? PHONE;
  for (const [colorScheme, size] of [['light', desktop], ['dark', PHONE]] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await page.setViewportSize(size);
    await audit(page);
  }
  await page.emulateMedia({ colorScheme: null });
  await page.setViewportSize(desktop);
}

export const button = (within: Page | Locator, name: string): Locator => within.getByRole('button', { name, exact: true });

export const link = (within: Page | Locator, name: string): Locator => within.getByRole('link', { name, exact: true });

export const toasts = (page: Page): Locator => page.getByRole('log').locator('.notice');

/** Saves the rule in the editor, and waits until the server has it. */
export async function save(page: Page): Promise<void> {
  await page.locator('.editor-header .button.primary').click();
  await expect(page.locator('.editor-header .state')).toHaveText(/^(Saved|已保存)$/);
}

export async function loadDemo(app: Client, lang = 'en'): Promise<void> {
  await app.post('/api/import', readFileSync(join(ROOT, `content/demo.${lang}.json`), 'utf8'));
}

/** Drops a text file on the page. */
export async function drop(page: Page, name: string, text: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle((file) => {
    const data = new DataTransfer();
    data.items.add(new File([file.text], file.name));
    return data;
  }, { name, text });
  await page.dispatchEvent('main', 'drop', { dataTransfer });
}

/** Opens a part of the playground's left column. */
export const unfold = (page: Page, name: string): Promise<void> =>
  page.locator('.fold > summary').filter({ has: page.getByText(name, { exact: true }) }).click();

/** Flips the visible switch with this name. */
export const toggle = (page: Page, name: string): Promise<void> =>
  page.getByRole('switch', { name, exact: true }).filter({ visible: true }).click();

/** Stores Ann and Bo, and the scene `porch` with both. */
export async function castOfTwo(app: Client, more: Fields = {}): Promise<void> {
  await app.create('characters', { id: 'ann', name: 'Ann', aliases: ['Annie'] });
  await app.create('characters', { id: 'bo', name: 'Bo' });
  await app.create('groups', { id: 'porch', name: 'Porch', character_ids: ['ann', 'bo'], config: { auto_narrate: false }, ...more });
}
