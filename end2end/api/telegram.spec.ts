// A character on Telegram: private chats, groups and topics, and what happens when Telegram says no.
import { numbered, says } from '../support/model.js';
import { answers } from '../support/peer.js';
import { becomes, connect, expect, GROUP, groupLines, PATIENTLY, privateLines, test, turnsOf, withMira } from '../support/platforms.js';
import { range, sleep } from '../support/shorthand.js';
import { refusal } from '../support/telegram.js';

test('/start greets, the chat keeps its history, and /reset clears it but for the state', async ({ app, model, telegram }) => {
  await withMira(app, { first_message: 'Welcome, {{user}}.' });
  await connect(app, telegram, { merge_ms: 300 });
  telegram.say(101, '/start');
  telegram.say(101, 'My boat');
  telegram.say(101, 'is blue.');
  await expect.poll(() => telegram.texts(101)).toEqual(['Welcome, User 101.', 'Hello there.']);
  expect(model.prompt).toMatch(/Welcome, User 101.*My boat\\nis blue/);

  telegram.say(101, '/reset');
  telegram.say(101, 'Again');
  await expect.poll(() => telegram.texts(101).slice(2)).toEqual(['The chat has been cleared.', 'Hello there.']);
  expect([await privateLines(app, 101), await turnsOf(app, 'telegram:101')]).toEqual([['Again', 'Hello there.'], 2]);
});

test('a group is recorded whole, and answered when the character is mentioned, quoted or named', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram);
  telegram.say(101, 'Ask @Mira_fan about the admiral.', GROUP);
  telegram.say(101, '/reset', GROUP);
  telegram.say(900, 'Mira, I am a bot.', GROUP, { from: { id: 900, is_bot: true, first_name: 'Other' } });
  const asked = telegram.say(102, '🙂 @PORCH_bot when?', GROUP);
  await expect.poll(() => telegram.sent).toMatchObject([{ reply_parameters: { message_id: asked.message_id } }]);
  expect(model.prompt).toMatch(/User 101: Ask @Mira_fan.*User 102: 🙂 @Mira when\?/);

  telegram.say(101, 'Thanks', GROUP, { ...telegram.quotingBot, message_thread_id: 4 });
  telegram.say(101, 'mira?', GROUP);
  telegram.say(101, 'Bye all', GROUP);
  await expect.poll(() => groupLines(app, 'tg', `telegram:${GROUP}`)).toHaveLength(10);
  await expect.poll(() => telegram.sent.map((sent) => sent.message_thread_id)).toEqual([undefined, undefined, undefined]);

  await app.put('/api/connectors/tg', { chime_in_chance: 1, allow: [`telegram:${GROUP}`] });
  telegram.say(101, 'Nice weather', GROUP, { message_thread_id: 7, is_topic_message: true });
  await expect.poll(() => telegram.sent.slice(3)).toMatchObject([{ chat_id: GROUP, message_thread_id: 7 }]);
  expect(model.prompt, 'a topic is a conversation of its own').not.toContain('Bye all');
});

test('in a cast, those who are mentioned answer under their names, and a quoted member answers', async ({ app, model, telegram }) => {
  await withMira(app);
  await app.create('characters', { id: 'otto', name: 'Otto' });
  await app.create('groups', { id: 'crew', name: 'Crew', character_ids: ['mira', 'otto'], config: { speaker_strategy: 'round_robin', auto_narrate: false } });
  await connect(app, telegram, { character_id: '', group_id: 'crew' });
  model.script = numbered();
  telegram.say(101, 'Just chatting.', GROUP);
  telegram.say(101, '@porch_bot hello', GROUP);
  await expect.poll(() => telegram.texts(GROUP)).toEqual(['Mira: Reply 1.']);
  telegram.say(101, 'Really?', GROUP, telegram.quotingBot);
  telegram.say(101, '@Otto and @Mira, tea?', GROUP, { entities: [] });
  await expect.poll(() => telegram.texts(GROUP).slice(1)).toEqual(['Mira: Reply 2.', 'Otto: Reply 3.', 'Mira: Reply 4.']);
  expect(await groupLines(app, 'crew', `telegram:${GROUP}`)).toHaveLength(8);
  expect([await turnsOf(app, 'telegram:101'), await turnsOf(app, 'telegram:101', 'otto')]).toEqual([3, 1]);
});

test('an edit of the latest message regenerates its turn, three times at most', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram);
  model.script = numbered();
  const [earlier, latest] = [telegram.say(101, 'First'), telegram.say(101, 'Teh')];
  telegram.edit(earlier, 'First, edited');
  for (const text of ['Teh', 'The', 'The sea', 'The sea!', 'The sea!!']) telegram.edit(latest, text);
  telegram.say(101, 'Last');
  await expect.poll(() => telegram.sent).toHaveLength(6);
  expect(await privateLines(app, 101)).toEqual(['First', 'Reply 1.', 'The sea!', 'Reply 5.', 'Last', 'Reply 6.']);
  expect(await turnsOf(app, 'telegram:101')).toBe(3);
});

test('a picture reaches the model without the token, or is left out if the model cannot see', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram);
  telegram.files.set('large', Buffer.from('pixels'));
  const photo = { photo: [{ file_id: 'small', width: 90 }, { file_id: 'large', width: 800 }], caption: 'My cat' };
  telegram.say(101, '', 101, photo);
  await expect.poll(() => telegram.sent).toHaveLength(1);
  expect(model.prompt).toMatch(/\[picture\] My cat.*data:image\/jpeg;base64,cGl4ZWxz/);
  expect(model.prompt).not.toContain(telegram.token);
  expect(JSON.stringify(await app.get('/api/export')), 'nothing stores it').not.toContain('cGl4ZWxz');

  model.script = (response, request) => (request.body.includes('image_url') ? answers(400) : says('Nice.'))(response, request);
  telegram.say(101, '', 101, photo);
  await expect.poll(() => telegram.texts(101)).toEqual(['Hello there.', 'Nice.']);
  expect(await turnsOf(app, 'telegram:101')).toBe(2);
});

test('the bot types while the model thinks, and between bubbles', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram, { bubbles: true });
  model.script = async (response, request) => {
    await expect.poll(() => telegram.calls('sendChatAction')).toHaveLength(1);
    says('Oh, you came back! I missed you so. Some tea?')(response, request);
  };
  telegram.say(101, 'Hi');
  await expect.poll(() => telegram.texts(101)).toEqual(['Oh, you came back!', 'I missed you so.', 'Some tea?']);
  expect(telegram.calls('sendChatAction')).toHaveLength(3);
});

test('a long reply arrives whole and in order through a 429, a 502 and a broken connection', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram);
  const paragraphs = range(4).map((n) => `${n}. ${'*waves* <b>a_b</b> 好🙂 '.repeat(100)}end.`);
  model.script = says(paragraphs.join('\n\n'));
  telegram.faults.push(undefined, refusal(429, 'Slow down', { retry_after: 2 }), undefined, answers(502), (response) => response.destroy());
  telegram.say(101, 'Tell me everything.');
  await expect.poll(() => telegram.calls('sendMessage')).toHaveLength(2);
  model.script = says('Short.');
  telegram.say(101, 'And?');
  telegram.faults.unshift(undefined);
  telegram.say(102, 'Hi');
  await expect.poll(() => telegram.texts(102)).toEqual(['Short.']);
  await expect.poll(() => telegram.texts(101), PATIENTLY).toEqual([...paragraphs, 'Short.']);
  expect(telegram.sent.filter((sent) => 'parse_mode' in sent)).toEqual([]);
});

test('a message that Telegram refuses is listed as failed, holds up no other, and can be sent again', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram);
  model.script = numbered();
  telegram.faults.push(refusal(403, 'Forbidden: bot was blocked by the user'));
  telegram.say(101, 'one');
  telegram.say(101, 'two');
  await expect.poll(async () => (await app.get('/api/outgoing')).messages).toMatchObject([{ has_failed: true, content: 'Reply 1.' }]);
  await expect.poll(() => telegram.texts(101)).toEqual(['Reply 2.']);
  await app.post(`/api/outgoing/${(await app.get('/api/outgoing')).messages[0].id}/resend`);
  await expect.poll(() => telegram.texts(101)).toEqual(['Reply 2.', 'Reply 1.']);
});

test('stale messages are recorded and not answered, and what is not understood is confirmed', async ({ app, model, telegram }) => {
  await withMira(app);
  for (const n of range(3)) telegram.say(101, `Old ${n}`, 101, { date: Math.floor(Date.now() / 1000) - 3600 });
  telegram.push({ message_reaction: {} });
  telegram.push({ message: { chat: 'odd' } });
  const fresh = telegram.say(101, 'New');
  await connect(app, telegram, { merge_ms: 100 });
  await expect.poll(() => telegram.sent).toHaveLength(1);
  telegram.repeat(fresh);
  await expect.poll(() => telegram.isAllConfirmed).toBe(true);
  await sleep(500);
  expect([await privateLines(app, 101), model.sent.length]).toEqual([['Old 0', 'Old 1', 'Old 2', 'New', 'Hello there.'], 1]);
});

test('a group that becomes a supergroup keeps its history and its place in allow', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram, { allow: ['telegram:-5', 'telegram:-6'] });
  telegram.say(101, 'The ferry leaves at nine.', -5);
  await expect.poll(() => groupLines(app, 'tg', 'telegram:-5')).toHaveLength(1);
  telegram.say(101, '', -5, { migrate_to_chat_id: GROUP });
  telegram.say(101, '', GROUP, { migrate_from_chat_id: -5 });
  telegram.say(101, 'Mira, when?', GROUP);
  await expect.poll(() => telegram.texts(GROUP)).toHaveLength(1);
  expect(model.prompt).toContain('at nine');

  telegram.faults.push(refusal(400, 'Bad Request: group chat was upgraded', { migrate_to_chat_id: -1006 }));
  telegram.say(101, 'Mira?', -6);
  await expect.poll(() => telegram.texts(-1006)).toHaveLength(1);
  await becomes(app, 'tg', { allow: [`telegram:${GROUP}`, 'telegram:-1006'] });
});

test('switched off and on in mid-turn, it answers once', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram);
  model.script = () => undefined;
  telegram.say(101, 'Hi');
  await expect.poll(() => model.sent).toHaveLength(1);
  await app.put('/api/connectors/tg', { enabled: false });
  await expect.poll(() => telegram.isPolled).toBe(false);
  model.script = says('Back.');
  await app.put('/api/connectors/tg', { enabled: true });
  telegram.say(101, 'There?');
  await expect.poll(() => telegram.texts(101)).toEqual(['Back.', 'Back.']);
  expect([await turnsOf(app, 'telegram:101'), telegram.conflicts]).toEqual([2, 0]);
});

test('a Telegram that hangs holds up neither QQ nor the API', async ({ app, model, telegram, qq }) => {
  await withMira(app);
  await Promise.all([connect(app, telegram), connect(app, qq)]);
  for (const user of range(50)) telegram.say(100 + user, 'Hi');
  await expect.poll(() => telegram.isAllConfirmed).toBe(true);
  telegram.script = () => undefined;
  qq.say(201, 'Hi');
  await expect.poll(() => [qq.texts('private:201'), model.sent.length]).toEqual([['Hello there.'], 51]);
  expect((await app.turn()).reply).toBe('Hi.');
});
