// PostgreSQL URLs as other programs read them: TLS, several hosts, and a pooler in between.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, test } from '../support/fixtures.js';
import { underLoad } from '../support/load.js';
import { freePort } from '../support/peer.js';
import { sql } from '../support/postgres.js';
import { Relay } from '../support/relay.js';
import { ROOT, run } from '../support/server.js';
import { count } from '../support/shorthand.js';

async function openssl(folder: string, name: string, ...more: string[]): Promise<void> {
  const files = ['-keyout', join(folder, `${name}.key`), '-out', join(folder, `${name}.crt`)];
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
  expect(await run('openssl', ['req', '-x509', '-subj', `/CN=${name}`, ...key, ...files, ...more])).toMatchObject({ code: 0 });
}

/** Runs `work` beside a PostgreSQL of its own. Its certificate is for `localhost`, signed by `ours` and not by `theirs`. */
async function withTls(folder: string, work: (url: string) => Promise<void>): Promise<void> {
  for (const authority of ['ours', 'theirs']) await openssl(folder, authority);
  const signer = ['-CA', join(folder, 'ours.crt'), '-CAkey', join(folder, 'ours.key')];
  await openssl(folder, 'server', ...signer, '-addext', 'subjectAltName=DNS:localhost', '-addext', 'basicConstraints=CA:FALSE');
  const untilInputEnds = ['sh', '-c', 'echo "$CUECARD_TEST_POSTGRES"; cat'];
  const postgres = spawn(join(ROOT, 'scripts/with-postgres'), ['--tls', folder, ...untilInputEnds], { stdio: ['pipe', 'pipe', 'inherit'] });
  const ended = once(postgres, 'close');
  try {
    const [url] = (await once(createInterface(postgres.stdout), 'line')) as [string];
    await work(url);
  } finally {
    postgres.stdin.end();
    await ended;
  }
}

test('each sslmode encrypts and checks what it does for libpq', async ({ install }) => {
  test.slow();
  const app = await install();
  const plain = app.env.CUECARD_DATABASE_URL;
  const trusting = (authority: string) => `sslrootcert=${join(app.folder, `${authority}.crt`)}`;
  await withTls(app.folder, async (url) => {
    const byName = url.replace('127.0.0.1', 'localhost');
    const working: [string, boolean][] = [
      [url, true],
      [`${url}?sslmode=disable`, false],
      [`${url}?sslmode=require`, true],
      [`${url}?sslmode=verify-ca&${trusting('ours')}`, true],
      [`${byName}?sslmode=verify-full&${trusting('ours')}`, true],
    ];
    for (const [given, ssl] of working) {
      await app.restart({ CUECARD_DATABASE_URL: given });
      const others = 'SELECT DISTINCT ssl FROM pg_stat_ssl WHERE pid <> pg_backend_pid()';
      await expect.poll(() => sql(url, others), given).toEqual([{ ssl }]);
    }
    await app.kill();

    const refused = [
      `${url}?sslmode=verify-full&${trusting('ours')}`,
      `${byName}?sslmode=verify-full&${trusting('theirs')}`,
      `${url}?sslmode=require&${trusting('theirs')}`,
      `${byName}?sslmode=verify-full`,
      `${plain}?sslmode=require`,
    ];
    for (const given of refused) {
      app.env.CUECARD_DATABASE_URL = given;
      expect.soft(await app.cli('export'), given).toMatchObject({ code: 1, stderr: expect.stringMatching(/certificate|TLS/i) });
    }
  });
});

test('of several hosts the first that answers is used, and the next when it goes away', async ({ install }) => {
  const app = await install();
  const direct = app.env.CUECARD_DATABASE_URL ?? '';
  const [down, first, second] = await Promise.all([0, 1, 2].map(() => new Relay(direct).start()));
  const hosts = [down, first, second].map(({ url }) => new URL(url).host);
  try {
    down.cut();
    await app.start({ CUECARD_DATABASE_URL: `${direct.replace(new URL(direct).host, hosts.join())}?target_session_attrs=read-write` });
    await app.hook({ actions: [count('events')] });
    await app.emit();
    expect(second.roundTrips).toBe(0);
    first.cut();
    await expect(() => app.with({ 'Idempotency-Key': 'k' }).emit()).toPass({ timeout: 15_000 });
    expect((await app.state()).vars).toEqual({ events: 2 });
  } finally {
    for (const relay of [down, first, second]) relay.stop();
  }
});

test('two nodes work through PgBouncer in transaction mode', async ({ install }) => {
  const first = await install();
  const direct = new URL(first.env.CUECARD_DATABASE_URL ?? '');
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'pgbouncer-')), await freePort()];
  const database = `* = host=${direct.hostname} port=${direct.port} user=${direct.username}`;
  const pooling = `listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 3`;
  writeFileSync(join(folder, 'config.ini'), `[databases]\n${database}\n[pgbouncer]\n${pooling}\n`);
  chmodSync(folder, 0o755);
  // It refuses to run as root, and Debian keeps it off a user's PATH.
  const asUser = process.getuid?.() === 0 ? ['--user=nobody'] : [];
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const pooler = spawn('pgbouncer', [...asUser, join(folder, 'config.ini')], { env, stdio: 'ignore', timeout: 60_000 });
  try {
    const pooled = { CUECARD_DATABASE_URL: Object.assign(new URL(direct), { port }).href };
    await expect(() => sql(pooled.CUECARD_DATABASE_URL, 'SELECT 1')).toPass({ timeout: 10_000 });
    const nodes = await Promise.all([first.start(pooled), (await install(pooled)).start()]);
    await underLoad((attempt) => nodes[attempt % 2], () => nodes[1].restart());
  } finally {
    pooler.kill('SIGKILL');
    rmSync(folder, { recursive: true });
  }
});
