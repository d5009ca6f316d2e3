// `test`, whose `app` reaches its database through a relay.
import { test as base } from '../support/fixtures.js';
import { Relay } from '../support/relay.js';

export const test = base.extend<{ relay: Relay }>({
  relay: async ({ install }, use) => {
    const relay = await new Relay((await install()).env.CUECARD_DATABASE_URL ?? '').start();
    await use(relay);
    relay.stop();
  },
  app: async ({ install, relay }, use) => use(await (await install({ CUECARD_DATABASE_URL: relay.url })).start()),
});
