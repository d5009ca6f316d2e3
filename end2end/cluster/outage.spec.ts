// PostgreSQL going away, played by a relay between the server and its database.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { draft, WHO } from '../support/client.js';
import { expect, test as base } from '../support/fixtures.js';
import { underLoad } from '../support/load.js';
import { sql } from '../support/postgres.js';
import { count, fired, inTurn, sleep, wait } from '../support/shorthand.js';
import { listen } from '../support/socket.js';

type Relay = { direct: string; url: string; cut: () => void; mend: () => void };

const test = base.extend<{ relay: Relay }>({
  relay: async ({ install }, use) => {
    const direct = (await install()).env.CUECARD_DATABASE_URL ?? '';
    const { hostname, port } = new URL(direct);
    const sockets: Socket[] = [];
    let up = true;
    const relay = createServer({ noDelay: true }, (near) => {
      if (!up) return void near.destroy();
      const far = connect({ port: Number(port), host: hostname, noDelay: true });
      for (const [from, to] of [[near, far], [far, near]]) sockets.push(from.on('error', () => to.destroy()).pipe(to));
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    const cut = () => {
      up = false;
      for (const socket of sockets.splice(0)) socket.destroy();
    };
    const url = Object.assign(new URL(direct), { port: (relay.address() as AddressInfo).port }).href;
    await use({ direct, url, cut, mend: () => (up = true) });
    cut();
    relay.close();
  },
  app: async ({ install, relay }, use) => use(await (await install({ CUECARD_DATABASE_URL: relay.url })).start()),
});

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
    () => inTurn(5, () => sleep(500).then(relay.cut).then(() => sleep(100)).then(relay.mend)),
  );
});

test('a database from a newer version is refused', async ({ app, relay }) => {
  await app.kill();
  await sql(relay.direct, "UPDATE meta SET value = 999 WHERE key = 'schema_version'");
  expect(await app.cli('serve')).toMatchObject({ code: 1, stderr: expect.stringContaining('newer') });
});
