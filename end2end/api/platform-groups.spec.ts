// On a platform: who is meant in a group, what stays private with a cast, and what an edit cannot win.
import type { Client } from '../support/client.js';
import { numbered, says } from '../support/model.js';
import { becomes, connect, expect, GROUP, PATIENTLY, test, withMira } from '../support/platforms.js';
import { count, inMinutes, range, remember, wait } from '../support/shorthand.js';
import type { Telegram } from '../support/telegram.js';

const ARRIVES = 'conversation.before_receive';
const on = (word: string) => ({ event: ARRIVES, conditions: { message_contains: [word] } });
const CHECK_IN = { event: ARRIVES, conditions: { command: ['checkin'] }, actions: [{ type: 'block', reply: 'Done, {{ user }}.' }] };

async function connectCast(app: Client, telegram: Telegram): Promise<void> {
  await withMira(app);
  await app.create('characters', { id: 'otto', name: 'Otto' });
  await app.create('groups', { id: 'crew', name: "Mira's crew", character_ids: ['mira', 'otto'], config: { auto_narrate: false } });
  await connect(app, telegram, { character_id: '', group_id: 'crew' });
}

test('what a cast learns in a private chat is recalled there, and stays out of the group', async ({ app, model, telegram }) => {
  await connectCast(app, telegram);
  await app.hook({ ...on('secret'), actions: [remember('Fears gulls.')] });
  telegram.say(101, 'Mira, a secret.');
  telegram.say(101, 'Mira, well?');
  await expect.poll(() => telegram.sent).toHaveLength(2);
  expect(model.prompt).toContain('Fears gulls.');
  telegram.say(101, 'Mira, hello.', GROUP);
  await expect.poll(() => telegram.sent).toHaveLength(3);
  expect(model.prompt).not.toContain('Fears gulls.');
});

test("only typed words pick a member, who is named once, and one member's mute stops no other", async ({ app, model, telegram }) => {
  await connectCast(app, telegram);
  model.script = says('Otto: Aye.');
  telegram.say(101, '@porch_bot Otto, tea?', GROUP);
  await expect.poll(() => telegram.texts(GROUP)).toEqual(['Otto: Aye.']);
  expect((await app.get<{ chats: unknown[] }>('/api/chats?q=porch')).chats).toMatchObject([{ title: 'The porch', user_name: '' }]);

  await app.hook({ ...on('fool'), scope: 'character', character_id: 'mira', actions: [{ type: 'mute', seconds: 600, reply: 'Hmph.' }] });
  model.script = numbered();
  telegram.say(101, 'Mira, you fool.', GROUP);
  telegram.say(101, '@Mira @Otto anyone?', GROUP, { entities: [] });
  await expect.poll(() => telegram.texts(GROUP).slice(2)).toEqual(['Mira: Hmph.', 'Otto: Reply 2.']);
});

test("neither a user's longer name nor a command for another bot wakes the character", async ({ app, model, telegram }) => {
  await withMira(app, { name: '安娜' });
  await app.hook(CHECK_IN);
  await connect(app, telegram);
  telegram.say(102, '早', GROUP, { from: { id: 102, first_name: '安娜贝尔' } });
  telegram.say(101, '安娜贝尔你迟到了', GROUP);
  telegram.say(101, '/checkin@other_bot', GROUP);
  telegram.say(103, '/checkin', GROUP);
  await expect.poll(() => telegram.texts(GROUP)).toEqual(['Done, User 103.']);
  expect(model.requests).toEqual([]);
});

test("many users' commands in one minute are all answered, and one user's are capped", async ({ app, telegram }) => {
  await withMira(app);
  await app.hook(CHECK_IN);
  await connect(app, telegram, { replies_per_minute: 2 });
  for (const user of [...range(4).map(() => 101), 102, 103]) telegram.say(user, '/checkin', GROUP);
  await expect.poll(() => telegram.texts(GROUP)).toEqual([101, 101, 102, 103].map((user) => `Done, User ${user}.`));
});

test('an edit lifts no mute, wins no allowance back and makes no command', async ({ app, model, telegram }) => {
  await withMira(app);
  await app.hook({ ...on('fool'), actions: [{ type: 'mute', seconds: 600, reply: 'Hmph.' }] });
  await app.hook({ ...on('prize'), daily_limit: 1, actions: [count('prizes')] });
  await app.hook(CHECK_IN);
  await connect(app, telegram);
  model.script = says('Hm.');
  telegram.edit(telegram.say(101, 'You fool.'), 'You angel.');
  telegram.say(101, 'Well?');
  await expect.poll(() => telegram.texts(101)).toEqual(['Hm.', 'Hmph.']);

  const asked = telegram.say(102, 'A prize!');
  for (const text of ['checkin', 'Hello.']) telegram.edit(asked, text);
  telegram.say(102, 'A prize!');
  await expect.poll(() => telegram.texts(102)).toEqual(['Hm.', 'Hm.', 'Hm.']);
  expect((await app.state({ user_id: 'telegram:102', conversation_id: '' })).vars).toEqual({ turns: 2 });
});

test('a reminder follows its group to a new id', async ({ app, model, telegram }) => {
  await withMira(app);
  await app.hook({ ...on('remind'), actions: [wait(3600), { type: 'say', content: 'Tea time.' }] });
  await connect(app, telegram, { allow: ['telegram:-5'] });
  model.script = says('Will do.');
  telegram.say(101, 'Mira, remind me.', -5);
  await expect.poll(() => telegram.texts(-5)).toEqual(['Will do.']);
  telegram.say(101, '', -5, { migrate_to_chat_id: GROUP });
  await becomes(app, 'tg', { allow: [`telegram:${GROUP}`] });
  await app.restartAt(inMinutes(61));
  await expect.poll(() => telegram.texts(GROUP), PATIENTLY).toEqual(['Tea time.']);
});
