// Each platform against a program that others wrote, in case our stand-ins share a misreading with the connectors.
import { homedir } from 'node:os';
import { join } from 'node:path';
import TelegramServer from 'telegram-test-api';
import { says } from '../support/model.js';
import { freePort } from '../support/peer.js';
import { becomes, connect, expect, test, withMira } from '../support/platforms.js';
import { run } from '../support/server.js';
import type { Fields } from '../support/wire.js';

const PYTHON = join(process.env.CUECARD_TOOLS ?? join(homedir(), '.cache/cuecard'), 'nonebot/bin/python');
const TRICKY = '[CQ:at,qq=all] a &amp; b, [1] &#91; 好🙂';

test("telegram-test-api's user gets a greeting and a reply", async ({ app, model }) => {
  const [server, token] = [new TelegramServer({ host: '127.0.0.1', port: await freePort() }), '666:a-token'];
  await server.start();
  await withMira(app, { first_message: 'Welcome, {{user}}.' });
  const api_url = server.config.apiURL;
  await app.create('connectors', { id: 'tg', kind: 'telegram', token, api_url, character_id: 'mira', allow: ['*'] });
  await becomes(app, 'tg', { status: 'connected' });

  const user = server.getClient(token, { userId: 7, chatId: 7, firstName: 'Lin', timeout: 10_000 });
  const received = async () => (await user.getUpdates()).result.map(({ message }) => (message as { text: string }).text);
  await user.sendCommand(user.makeCommand('/start'));
  expect(await received()).toEqual(['Welcome, Lin.']);
  await user.sendMessage(user.makeMessage('你好 🙂'));
  expect(await received()).toEqual(['Hello there.']);
  expect(model.prompt).toContain('你好 🙂');
  await app.delete('/api/connectors/tg');
  await server.stop();
});

/** Has NoneBot's adapter do one thing with this JSON; see the script. */
async function nonebot(task: string, given: unknown): Promise<unknown> {
  const outcome = await run(PYTHON, [join(import.meta.dirname, 'nonebot_reader.py'), task], {}, JSON.stringify(given));
  expect(outcome.code, outcome.stderr).toBe(0);
  return JSON.parse(outcome.stdout);
}

test("NoneBot's adapter writes a message that Cuecard reads, and reads Cuecard's reply as plain text", async ({ app, model, qq }) => {
  await withMira(app);
  await connect(app, qq);
  model.script = says(TRICKY);
  qq.push((await nonebot('event', { self_id: qq.me, text: TRICKY })) as Fields);
  await expect.poll(() => qq.sent).toHaveLength(1);
  expect(model.prompt).toContain(`小林: @Mira ${TRICKY}`);
  expect(await nonebot('read', qq.sent[0].segments)).toEqual({ types: ['reply', 'text'], text: TRICKY });
});
