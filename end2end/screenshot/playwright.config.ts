// The admin's browser, set up for the README's pictures. scripts/screenshot runs it.
import { defineConfig } from '@playwright/test';
import suites from '../playwright.config.js';

const admin = suites.projects?.find(({ name }) => name === 'ui')?.use;

export default defineConfig({
  outputDir: '../test-results',
  workers: 1,
  use: { ...admin, viewport: { width: 1360, height: 810 }, deviceScaleFactor: 1.5 },
});
