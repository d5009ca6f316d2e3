// Finds the browsers that are installed.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The first of these programs on `PATH`. */
const find = (...names: string[]): string | undefined =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));

export const CHROMIUM = process.env.CHROMIUM ?? find('chromium', 'chromium-browser', 'google-chrome');

export const FIREFOX = process.env.FIREFOX ?? find('firefox-esr', 'firefox');
