// What each released version stored, which every later one must open whole. A file in fixtures/formats is never edited.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/fixtures.js';
import { expectPopulated, populate } from '../support/populate.js';
import { ROOT, type Server } from '../support/server.js';
import { contents } from '../support/shorthand.js';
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

test.describe("on the first release's database", () => {
  const path = (name: string) => join(FORMATS, '1', name);
  const TURN = 'turn_1a150633eca8';

  async function upgraded(app: Server, more = ''): Promise<Server> {
    await script(app, readFileSync(path('database.sql'), 'utf8') + more);
    return app.restartAt((JSON.parse(readFileSync(path('made.json'), 'utf8')) as { at: string }).at);
  }

  test('a turn still answers under its id, and so does an idempotency key', async ({ install }) => {
    const app = await upgraded(await install());
    const timeline = await app.get(`/api/turns/${TURN}`);
    expect(timeline).toMatchObject({ status: 'finished', reply: 'Hi.', state_before: { trust: 50 }, state_after: { trust: 52.5 } });
    expect(timeline.events).toHaveLength(24);
    expect(await app.finish({ turn_id: TURN }, 'Another reply')).toMatchObject({ reply: 'Hi.' });
    expect(await app.with({ 'Idempotency-Key': 'first' }).emit()).toMatchObject({ event: { id: 'evt_1a150633eca4' } });
    expect(await app.transcript()).toEqual(['Where is the ferry?', 'Hi.']);
    expect((await app.get('/api/settings')).settings).toMatchObject({ transcript_days: 3650 });
    expect(readdirSync(app.data)).toContain('cuecard.format-1.db');
  });

  test('the latest turn can be swiped after its record has expired', async ({ install }) => {
    const app = await upgraded(await install(), "DELETE FROM records WHERE key LIKE 'turn:%';");
    const swipe = { message: 'Where is the ferry?', generation_type: 'swipe', history: [] };
    expect((await app.turn(swipe)).state).toMatchObject({ trust: 52.5, vars: { turns: 1 } });
    expect((await app.turn()).state).toMatchObject({ trust: 55, vars: { turns: 2 } });
  });

  test('a turn that was open can be finished', async ({ install }) => {
    const open = `INSERT INTO records SELECT 'turn:turn_open', user_id, expires, json_set(body, '$.event.turn_id', 'turn_open',
      '$.status', 'open', '$.root', 'next', '$.number', 2, '$.event.payload.message', 'And now?') FROM records WHERE key LIKE 'turn:%';`;
    const app = await upgraded(await install(), open);
    expect((await app.finish({ turn_id: 'turn_open' }, 'Sunk.')).state).toMatchObject({ trust: 55, vars: { turns: 2 } });
    expect(await app.transcript()).toEqual(['Where is the ferry?', 'Hi.', 'And now?', 'Sunk.']);
  });

  test('a delayed step runs when its time comes, and a group goes on counting', async ({ install }) => {
    const app = await upgraded(await install(), 'UPDATE jobs SET due = at;');
    await expect.poll(async () => contents((await app.get('/api/outbox')).messages)).toEqual(['A day has passed.']);
    await app.post('/api/groups/crew/messages', { message: 'Ho.', speaker_id: 'mira' });
    expect((await app.get('/api/groups/crew')).group).toMatchObject({ turn_count: 2, last_speaker: 'mira' });
    expect(contents((await app.get('/api/groups/crew/messages')).messages)).toEqual(['Ahoy.', 'Ho.']);
  });

  test('erasing a user leaves no word of theirs', async ({ install }) => {
    const app = await upgraded(await install());
    await app.delete('/api/users/lin');
    expect((await app.cli('export')).stdout).not.toMatch(/Where is the ferry|"lin"/);
  });
});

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
