// The SQLite file: a disk that takes no more, backups, and other versions.
import { copyFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { draft, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { underLoad } from '../support/load.js';
import { expectPopulated, populate } from '../support/populate.js';
import { run } from '../support/server.js';
import { count, inTurn, sleep } from '../support/shorthand.js';
import { databaseFile, rows, script } from '../support/sqlite.js';

for (const [disk, room] of Object.entries({ full: 200_000, 'read-only': -Infinity })) {
  test(`a ${disk} disk gives 503, loses nothing, and is got over without a restart`, async ({ install }) => {
    const app = await install();
    // A limit on file size stands in for the disk. Unlike a disk, it also sends a signal.
    app.launcher = ['sh', '-c', 'trap "" XFSZ; exec "$@"', 'sh'];
    await app.start();
    const limit = async (bytes: number | string) =>
      expect(await run('prlimit', [`--pid=${app.pid}`, `--fsize=${bytes}:`])).toMatchObject({ code: 0 });
    await app.hook({ actions: [count('events')] });
    await app.emit();

    await limit(Math.max(0, statSync(`${databaseFile(app)}-wal`).size + room));
    const event = { type: 'ping', ...WHO, payload: { message: 'x'.repeat(5000) } };
    const answers = await inTurn(40, () => app.status('POST', '/api/events', event));
    expect(answers.filter((status) => status !== 200)).toEqual(expect.arrayContaining([503]));
    expect(answers.filter((status) => status !== 200 && status !== 503)).toEqual([]);
    await app.post('/api/hooks', draft({ description: 'x'.repeat(300_000) }), 503);
    const events = 1 + answers.filter((status) => status === 200).length;
    expect([(await app.state()).vars, (await app.get('/api/hooks')).total]).toEqual([{ events }, 1]);

    await limit('unlimited');
    expect((await app.emit()).state.vars).toEqual({ events: events + 1 });
    await app.restart();
    expect([(await app.state()).vars, await rows(app, 'PRAGMA integrity_check')]).toEqual([{ events: events + 1 }, [['ok']]]);
  });
}

test('a backup taken while serving is restored by putting it in place', async ({ app, install }) => {
  const bot = await populate(app);
  expect(await app.cli('backup', 'quiet.db')).toMatchObject({ code: 0 });
  expect(await app.cli('backup', databaseFile(app))).toMatchObject({ code: 1 });
  const restore = async (name: string) => {
    const copy = await install();
    mkdirSync(copy.data);
    copyFileSync(join(app.folder, name), databaseFile(copy));
    return copy.start();
  };
  await expectPopulated(await restore('quiet.db'), bot.token);

  for (const id of ['once', 'each']) await app.delete(`/api/hooks/${id}`);
  await underLoad(() => app, async () => expect(await sleep(500).then(() => app.cli('backup', 'busy.db'))).toMatchObject({ code: 0 }));
  const busy = await restore('busy.db');
  const { total } = await busy.get('/api/hooks/logs?hook_id=all&user_id=user 0&limit=1000');
  expect((await busy.state({ user_id: 'user 0' })).vars.events, 'state and logs of one moment').toBe(total);
});

test('a database from a newer version, or a file that is none, is refused untouched', async ({ app, install }) => {
  await app.kill('SIGTERM');
  await script(app, "UPDATE meta SET value = 999 WHERE key = 'schema_version'");
  const other = await install();
  mkdirSync(other.data);
  writeFileSync(databaseFile(other), 'A shopping list. '.repeat(100));
  for (const [server, cause] of [[app, /newer/], [other, /not a database/]] as const) {
    const before = readFileSync(databaseFile(server));
    for (const command of ['serve', 'export']) {
      expect(await server.cli(command)).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
    }
    expect(readFileSync(databaseFile(server)).equals(before)).toBe(true);
  }
});
