// The black-box suites. Each test starts the real binary; see support/fixtures.ts.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { defineConfig } from '@playwright/test';
import type { Options } from './support/fixtures.js';

/** The first of these programs on `PATH`. */
const find = (...names: string[]): string | undefined =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));

const place = { locale: 'en-US', timezoneId: 'UTC' };
const browser = { ...place, launchOptions: { executablePath: process.env.CHROMIUM ?? find('chromium', 'chromium-browser', 'google-chrome') } };
// This channel drives an unpatched Firefox, through WebDriver BiDi.
const firefox = { ...place, browserName: 'firefox', channel: 'moz-firefox', launchOptions: { executablePath: find('firefox-esr', 'firefox') } } as const;

export default defineConfig<Options>({
  forbidOnly: true,
  fullyParallel: true,
  // Most of a test's time goes to waiting for its own server, so this suits two cores too.
  workers: 3,
  timeout: 60_000,
  expect: { timeout: 10_000 },
  reporter: process.env.CI ? 'dot' : 'list',
  projects: [
    { name: 'api', testDir: 'api' },
    { name: 'postgres', testMatch: /end2end\/(api|cluster)\/.*\.spec\.ts$/, use: { database: 'postgres' } },
    { name: 'reliability', testDir: 'reliability', timeout: 240_000 },
    { name: 'clients', testDir: 'clients', timeout: 600_000, use: browser },
    { name: 'ui', testDir: 'ui', workers: 1, use: browser },
    { name: 'firefox', testDir: 'ui', workers: 1, use: firefox },
  ],
});
