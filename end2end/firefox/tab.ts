// `test` with a signed-in tab of Firefox. Playwright drives only its own patched build, so Puppeteer drives this one.
import puppeteer, { type Browser, type Page } from 'puppeteer-core';
import { test as base, expect } from '../support/fixtures.js';
import { FIREFOX } from '../support/programs.js';

export { expect };

export class Tab {
  constructor(
    readonly page: Page,
    private readonly url: string,
  ) {}

  /** Loads a page, and waits until it reacts to input and hears of hooks that run. */
  async open(path: string): Promise<void> {
    await this.page.goto(new URL(path, this.url).href);
    await this.page.waitForSelector('.connection.up');
  }

  /** Clicks the element that a CSS selector finds. */
  click(selector: string): Promise<void> {
    return this.page.locator(selector).click();
  }

  /** Types over what a box holds, key by key. A line break presses Enter. */
  async type(selector: string, text: string): Promise<void> {
    await this.page.locator(selector).click({ count: 3 });
    await this.page.keyboard.type(text);
  }

  /** Polls the texts of the elements that a selector finds. */
  texts(selector: string) {
    return expect.poll(() => this.page.$$eval(selector, (all) => all.map((one) => one.textContent)));
  }
}

/** Selects by role and accessible name. */
export const named = (role: string, name: string): string => `::-p-aria([role="${role}"][name="${name}"])`;

export const test = base.extend<{ tab: Tab }, { firefox: Browser }>({
  firefox: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern.
    async ({}, use) => {
      const browser = await puppeteer.launch({ browser: 'firefox', executablePath: FIREFOX, defaultViewport: { width: 1280, height: 900 } });
      await use(browser);
      await browser.close();
    },
    { scope: 'worker' },
  ],

  tab: async ({ app, firefox }, use) => {
    const context = await firefox.createBrowserContext();
    const [page, errors] = [await context.newPage(), [] as string[]];
    page.on('pageerror', (error) => errors.push(String(error)));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    const tab = new Tab(page, app.url);
    await tab.open(app.signInLink);
    await use(tab);
    await context.close();
    expect(errors, 'errors in the console').toEqual([]);
  },
});
