// The black-box suites. Each test starts the real binary; see support/fixtures.ts.
import { defineConfig } from '@playwright/test';
import type { Options } from './support/fixtures.js';
import { CHROMIUM } from './support/programs.js';

const browser = { launchOptions: { executablePath: CHROMIUM }, locale: 'en-US', timezoneId: 'UTC' };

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
    { name: 'firefox', testDir: 'firefox', workers: 1 },
  ],
});
