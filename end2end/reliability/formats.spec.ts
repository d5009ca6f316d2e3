// What each released version stored, which every later one must open whole. A file in fixtures/formats is never edited.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/fixtures.js';
import { expectPopulated, populate } from '../support/populate.js';
import { ROOT } from '../support/server.js';
import { dump, rows, script } from '../support/sqlite.js';

const FORMATS = join(ROOT, 'end2end/fixtures/formats');

for (const version of readdirSync(FORMATS)) {
  const path = (name: string) => join(FORMATS, version, name);
  // The server's clock is set back to the making, since a turn can be regenerated for only so long.
  const made = () => JSON.parse(readFileSync(path('made.json'), 'utf8')) as { at: string; bot_key: string };

  test(`a database of schema ${version} opens whole`, async ({ install }) => {
    const app = await install();
    await script(app, readFileSync(path('database.sql'), 'utf8'));
    await expectPopulated(await app.restartAt(made().at), made().bot_key);
  });

  test(`an export of schema ${version} is imported whole`, async ({ app }) => {
    await app.restartAt(made().at);
    expect(await app.cli('import', path('export.json'))).toMatchObject({ code: 0 });
    await expectPopulated(await app.restart(), made().bot_key);
  });
}

test('the current schema has its fixture', async ({ app }) => {
  const [[version]] = await rows(app, "SELECT value FROM meta WHERE key = 'schema_version'");
  const folder = join(FORMATS, String(version));
  const existed = existsSync(folder);
  if (!existed) {
    const bot = await populate(app);
    await app.kill('SIGTERM');
    const made = { at: new Date(Date.now() + 2000), bot_key: bot.token };
    mkdirSync(folder);
    writeFileSync(join(folder, 'made.json'), `${JSON.stringify(made)}\n`);
    writeFileSync(join(folder, 'database.sql'), await dump(app));
    writeFileSync(join(folder, 'export.json'), (await app.cli('export')).stdout);
  }
  expect(existed, `${folder} has just been made: commit it`).toBe(true);
});
