// PostgreSQL going away, played by a relay between the server and its database.
import { draft, WHO } from '../support/client.js';
import { expect } from '../support/fixtures.js';
import { underLoad } from '../support/load.js';
import { sql } from '../support/postgres.js';
import { count, fired, inTurn, sleep, wait } from '../support/shorthand.js';
import { listen } from '../support/socket.js';
import { test } from './support.js';

test('an outage gives 503, and afterwards the server catches up by itself', async ({ app, install, relay }) => {
  const other = await (await install({ CUECARD_DATABASE_URL: relay.direct })).start();
  await app.hook({ id: 'h', actions: [count('events'), wait(1), count('delayed')] });
  const { heard } = await listen(app);
  await app.emit();
  relay.cut();
  await Promise.all([app.post('/api/events', { type: 'ping', ...WHO }, 503), app.post('/api/hooks', draft(), 503)]);
  await other.hook({ id: 'meanwhile', event: 'news' });
  await other.kill();

  relay.mend();
  await expect.poll(() => app.status('GET', '/api/hooks/meanwhile')).toBe(200);
  expect(fired(await app.emit('news'))).toEqual(['meanwhile']);
  await expect.poll(async () => (await app.state()).vars).toEqual({ events: 1, delayed: 1 });
  await expect.poll(() => heard.map((note) => note.hook_id)).toContain('meanwhile');
});

test('connections cut under load lose nothing and repeat nothing', async ({ app, relay }) => {
  await underLoad(
    () => app,
    () => inTurn(5, () => sleep(500).then(() => relay.cut()).then(() => sleep(100)).then(() => relay.mend())),
  );
});

test('a database from a newer version is refused', async ({ app, relay }) => {
  await app.kill();
  await sql(relay.direct, "UPDATE meta SET value = 999 WHERE key = 'schema_version'");
  expect(await app.cli('serve')).toMatchObject({ code: 1, stderr: expect.stringContaining('newer') });
});
