// The first release's database, on PostgreSQL.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/fixtures.js';
import { expectPopulated } from '../support/populate.js';
import { sql } from '../support/postgres.js';
import { ROOT } from '../support/server.js';

const read = (name: string) => readFileSync(join(ROOT, 'end2end/fixtures/formats/1', name), 'utf8');

/** The two databases differ only in how they count their keys. */
const DATABASE = read('database.sql')
  .replaceAll('INTEGER PRIMARY KEY AUTOINCREMENT', 'BIGSERIAL PRIMARY KEY')
  .replace('DELETE FROM "sqlite_sequence";', '')
  .replace(/INSERT INTO "sqlite_sequence" VALUES\('(\w+)',/g, "SELECT setval('$1_seq_seq', ");

const LINES = `INSERT INTO documents SELECT kind, 'hall', 99, 99, REPLACE(body, '"crew"', '"hall"') FROM documents WHERE id = 'crew';
  INSERT INTO lines (group_id, user_id, body) SELECT 'hall', '', json_build_object('id', 'line_' || n, 'content', 'Hi') FROM generate_series(1, 3000) AS n`;

test('two nodes that start together upgrade it whole, and once', async ({ install }) => {
  const made = JSON.parse(read('made.json')) as { at: string; bot_key: string };
  const one = await install();
  const other = await install({ CUECARD_DATABASE_URL: one.env.CUECARD_DATABASE_URL });
  await sql(one.env.CUECARD_DATABASE_URL ?? '', DATABASE + LINES);
  await Promise.all([one.restartAt(made.at), other.restartAt(made.at)]);
  expect((await other.get('/api/groups/hall/messages')).total).toBe(3000);
  expect(await other.transcript()).toEqual(['Where is the ferry?', 'Hi.']);
  await expectPopulated(one, made.bot_key);
});
