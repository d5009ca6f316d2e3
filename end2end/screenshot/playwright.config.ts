// The admin's browser, set up for the README's picture. scripts/screenshot runs it.
import { defineConfig } from '@playwright/test';
import suites from '../playwright.config.js';

const admin = suites.projects?.find(({ name }) => name === 'ui')?.use;

export default defineConfig({
  outputDir: '../test-results',
  use: { ...admin, viewport: { width: 1360, height: 860 }, deviceScaleFactor: 1.5 },
});
