// `test`, with a server of its own for each test and the peers that a server talks to.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, expect } from '@playwright/test';
import { Model } from './model.js';
import { Peer } from './peer.js';
import { createDatabase } from './postgres.js';
import { type Env, Server } from './server.js';

export { expect };

export interface Options {
  database: 'sqlite' | 'postgres';
  /** More variables for every server of the test: `test.use({ env })`. */
  env: Env;
}

interface Fixtures {
  /** Makes a server that is not yet started. It has a fresh database, unless `env` names one. */
  install: (env?: Env) => Promise<Server>;
  /** A running server, and the admin's client for it. It is also the browser's `baseURL`. */
  app: Server;
  /** A scripted model that `app` is set to use. */
  model: Model;
  /** A second scripted model, which `app` does not know yet. */
  spare: Model;
  /** A webhook receiver, which `app` may reach. */
  receiver: Peer;
}

export const test = base.extend<Options & Fixtures>({
  database: ['sqlite', { option: true }],
  env: [{}, { option: true }],

  install: async ({ database, env }, use, info) => {
    const servers: Server[] = [];
    const drops: (() => Promise<unknown>)[] = [];
    await use(async (own = {}) => {
      const fresh = database === 'postgres' && !('CUECARD_DATABASE_URL' in own) ? await createDatabase() : undefined;
      const folder = mkdtempSync(join(tmpdir(), 'cuecard-'));
      const server = new Server(folder, { CUECARD_DATABASE_URL: fresh?.url, ...env, ...own });
      if (fresh) drops.push(fresh.drop);
      servers.push(server);
      return server;
    });
    for (const server of servers) {
      await server.kill();
      rmSync(server.folder, { recursive: true });
    }
    for (const drop of drops) await drop();
    const log = servers.flatMap((server) => server.outputs.map((output) => output.stderr)).join('');
    if (info.status !== info.expectedStatus) await info.attach('server log', { body: log.slice(-4000) });
    expect(/.*panicked at.*\n.*/.exec(log)?.[0], 'a panic in the server').toBeUndefined();
  },

  app: async ({ install }, use) => use(await (await install()).start()),

  model: async ({ app }, use) => {
    const model = await new Model().start();
    await app.put('/api/settings', { llm_url: `${model.url}/v1`, llm_model: 'scripted', llm_key: 'the-model-key' });
    await use(model);
    model.stop();
  },

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern.
  spare: async ({}, use) => {
    const spare = await new Model().start();
    await use(spare);
    spare.stop();
  },

  // eslint-disable-next-line no-empty-pattern -- As above.
  receiver: async ({}, use) => {
    const receiver = await new Peer().start();
    await use(receiver);
    receiver.stop();
  },

  // Playwright resolves `baseURL` for every test, so it is the browser's context that asks for the server.
  context: async ({ app, browser }, use) => {
    const context = await browser.newContext({ baseURL: app.url });
    await use(context);
    await context.close();
  },
});
