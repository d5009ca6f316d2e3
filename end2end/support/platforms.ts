// `test` with both platforms' stand-ins, and the connectors that reach them.
import type { Client } from './client.js';
import { test as base, expect } from './fixtures.js';
import { OneBot } from './onebot.js';
import { count, OVER } from './shorthand.js';
import { Telegram } from './telegram.js';
import type { Connector, Fields } from './wire.js';

export { expect };

export const GROUP = -1_001_000_000_001;
/** Longer than a dead node's lease, and than the longest pause before a new try. */
export const PATIENTLY = { timeout: 25_000 };

export const test = base.extend<{ telegram: Telegram; qq: OneBot }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern.
  telegram: async ({}, use) => {
    const telegram = await new Telegram().start();
    await use(telegram);
    telegram.stop();
  },

  // eslint-disable-next-line no-empty-pattern -- As above.
  qq: async ({}, use) => {
    const qq = await new OneBot().start();
    await use(qq);
    qq.stop();
  },
});

/** The character Mira, and a hook that counts each user's turns. */
export async function withMira(app: Client, fields: Fields = {}): Promise<void> {
  await app.create('characters', { id: 'mira', name: 'Mira', ...fields });
  await app.hook({ event: OVER, actions: [count('turns')] });
}

export async function turnsOf(app: Client, user_id: string, character_id = 'mira'): Promise<unknown> {
  return (await app.state({ user_id, character_id, conversation_id: '' })).vars.turns;
}

/** The body of a connector, `tg` or `qq`, through which Mira answers everyone at once. It always names the stand-in. */
export function settings(platform: Telegram | OneBot, fields: Fields = {}): Fields {
  const own =
    platform instanceof Telegram
      ? { id: 'tg', kind: 'telegram', token: platform.token, api_url: platform.url }
      : { id: 'qq', kind: 'onebot', access_token: platform.token, url: platform.url };
  return { ...own, character_id: 'mira', allow: ['*'], merge_ms: 0, ...fields };
}

export async function connect(app: Client, platform: Telegram | OneBot, fields: Fields = {}): Promise<void> {
  const { connector } = await app.create('connectors', settings(platform, fields));
  await becomes(app, connector.id, { status: 'connected' });
}

export async function becomes(app: Client, id: string, expected: Partial<Record<keyof Connector, unknown>>): Promise<void> {
  await expect.poll(async () => (await app.get(`/api/connectors/${id}`)).connector, PATIENTLY).toMatchObject(expected);
}

/** The lines of a Telegram user's private chat with Mira. */
export function privateLines(app: Client, user: number): Promise<string[]> {
  return app.transcript({ user_id: `telegram:${user}`, conversation_id: `telegram:${user}` });
}

export function groupLines(app: Client, group_id: string, conversation_id: string): Promise<string[]> {
  return app.transcript({ group_id, conversation_id });
}
