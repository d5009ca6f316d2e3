// Killing the server while its connectors work.
import { seeded } from '../support/load.js';
import { type ChatRequest, says } from '../support/model.js';
import { connect, expect, GROUP, groupLines, PATIENTLY, privateLines, test, turnsOf, withMira } from '../support/platforms.js';
import { range, sleep } from '../support/shorthand.js';
import { Telegram } from '../support/telegram.js';

const KILLS = 10;
const USERS = range(5).map((n) => 101 + n);
const MESSAGES_A_ROUND = 4;

const withoutRepeats = (texts: string[]): string[] => texts.filter((text, at) => text !== texts[at - 1]);

test('killed at random moments, it changes state once for each message and sends each reply, in order', async ({ app, model, telegram }) => {
  const [random, cast] = [seeded(20_270_414), await new Telegram('4100000002:cast').start()];
  await withMira(app);
  for (const name of ['Otto', 'Wren']) await app.create('characters', { id: name.toLowerCase(), name });
  await app.create('groups', { id: 'crew', name: 'Crew', character_ids: ['otto', 'wren'], config: { auto_narrate: false } });
  await connect(app, telegram, { replies_per_minute: 0 });
  await connect(app, cast, { id: 'cast', character_id: '', group_id: 'crew', replies_per_minute: 0 });
  model.script = async (response, request) => {
    const asked = JSON.stringify((JSON.parse(request.body) as ChatRequest).messages).match(/Line \d+/g)?.at(-1);
    await sleep(random() * 30);
    says(`To ${asked?.toLowerCase()}`)(response, request);
  };

  const lines = range(KILLS * MESSAGES_A_ROUND).map((n) => `Line ${n}`);
  for (const round of range(KILLS)) {
    const asked = model.requests.length;
    for (const line of lines.slice(round * MESSAGES_A_ROUND, (round + 1) * MESSAGES_A_ROUND)) {
      for (const user of USERS) telegram.say(user, line);
      cast.say(101, `@Otto @Wren ${line}`, GROUP, { entities: [] });
    }
    await expect.poll(() => model.requests.length, { ...PATIENTLY, intervals: [10] }).toBeGreaterThan(asked);
    await sleep(random() * 500);
    await app.restart();
  }

  const replies = lines.map((line) => `To ${line.toLowerCase()}`);
  const parts = replies.flatMap((reply) => [`Otto: ${reply}`, `Wren: ${reply}`]);
  await expect.poll(() => withoutRepeats(cast.texts(GROUP)), { timeout: 60_000 }).toEqual(parts);
  expect(await groupLines(app, 'crew', `telegram:${GROUP}`)).toHaveLength(lines.length * 3);
  expect([await turnsOf(app, 'telegram:101', 'otto'), await turnsOf(app, 'telegram:101', 'wren')]).toEqual([lines.length, lines.length]);
  for (const user of USERS) {
    await expect.poll(() => withoutRepeats(telegram.texts(user)), PATIENTLY).toEqual(replies);
    expect(telegram.texts(user).length, 'a kill repeats at most the message under way').toBeLessThanOrEqual(lines.length + KILLS);
    expect(await privateLines(app, user)).toEqual(lines.flatMap((line, at) => [line, replies[at]]));
    expect(await turnsOf(app, `telegram:${user}`)).toBe(lines.length);
  }
  cast.stop();
});

test('a message that got no answer in time is not sent again', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram);
  telegram.faults.push(() => undefined);
  telegram.say(101, 'one');
  await expect.poll(async () => (await app.get('/api/outgoing')).messages, { timeout: 40_000 }).toMatchObject([{ has_failed: true }]);
  model.script = says('Next.');
  telegram.say(101, 'two');
  await expect.poll(() => telegram.texts(101)).toEqual(['Next.']);
  expect(telegram.calls('sendMessage')).toHaveLength(2);
});
