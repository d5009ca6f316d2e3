// Connectors as the owner sets them up: their fields, their status, their tokens, and whom they hear.
import { numbered } from '../support/model.js';
import { becomes, connect, expect, GROUP, PATIENTLY, privateLines, settings, test, withMira } from '../support/platforms.js';
import { contents, READY, say, wait } from '../support/shorthand.js';
import { refusal, Telegram } from '../support/telegram.js';

test('a connector that cannot work is refused, by the field at fault', async ({ app, telegram, qq }) => {
  const cases = [
    [settings(telegram, { kind: undefined }), '/kind'],
    [settings(telegram, { kind: 'discord' }), '/kind'],
    [settings(telegram, { token: '' }), '/token'],
    [settings(telegram, { token: 'Use this token: 1:a/b' }), '/token'],
    [settings(telegram, { api_url: `${telegram.url}/bot1:abc` }), '/api_url'],
    [settings(telegram, { group_id: 'crew' }), '/character_id'],
    [settings(telegram, { owner_chat: '@me' }), '/owner_chat'],
    [settings(telegram, { chime_in_chance: 20 }), '/chime_in_chance'],
    [settings(qq, { url: telegram.url }), '/url'],
    [settings(qq, { url: '', access_token: '' }), '/access_token'],
  ] as const;
  for (const [body, path] of cases) expect((await app.post('/api/connectors', body, 400)).problems[0].path).toBe(path);

  const typed = { enabled: false, token: ` ${telegram.token}\n`, allow: [101, '@lin', '101'], owner_chat: 101 };
  const { connector, warnings } = await app.create('connectors', settings(telegram, typed));
  expect(connector).toMatchObject({ status: 'off', allow: ['telegram:101', '@lin'], owner_chat: 'telegram:101' });
  expect(warnings.map(({ code }) => code)).toEqual(['missing_character', 'matches_nobody']);
  await app.post('/api/connectors', settings(telegram), 409);
  await (await app.key()).get('/api/connectors', 403);
});

test('a token is in no answer, export or log, and never follows the address to another host', async ({ app, telegram, qq }) => {
  await withMira(app);
  const [wrong, elsewhere] = ['4100000002:a-wrong-secret', await new Telegram().start()];
  await connect(app, telegram);
  await connect(app, qq, { access_token: '', url: `${qq.url}/?access_token=${qq.token}` });
  await app.create('connectors', settings(telegram, { id: 'bad', token: wrong }));
  await becomes(app, 'bad', { status: 'error', error: expect.stringContaining('BotFather') });

  const { connector } = await app.get('/api/connectors/tg');
  expect((await app.put('/api/connectors/tg', connector)).connector, 'sent back as it was read').toMatchObject({ has_token: true });
  const shown = JSON.stringify([await app.get('/api/connectors'), await app.get('/api/export')]);
  const moved = await app.put('/api/connectors/tg', { api_url: elsewhere.url });
  expect([moved.connector.has_token, moved.warnings[0].code]).toEqual([false, 'token_removed']);
  await becomes(app, 'tg', { status: 'error', error: expect.stringContaining('no token') });
  expect(elsewhere.requests).toEqual([]);
  elsewhere.stop();
  expect(shown + app.outputs[0].stderr).not.toMatch(/for-the-stand-in|wrong-secret/);
});

test('each error says its cure, and a cured connector comes back by itself', async ({ app, telegram, qq }) => {
  await withMira(app);
  telegram.me.can_read_all_group_messages = false;
  telegram.pollFault = refusal(409, 'Conflict: terminated by other getUpdates request');
  await app.create('connectors', settings(telegram));
  await becomes(app, 'tg', { status: 'error', error: expect.stringContaining('another program'), notices: [{ code: 'privacy_mode' }] });
  telegram.pollFault = refusal(409, "Conflict: can't use getUpdates method while webhook is active");
  await app.create('connectors', settings(telegram, { id: 'hooked' }));
  await becomes(app, 'hooked', { error: expect.stringContaining('deleteWebhook') });
  await app.delete('/api/connectors/hooked');
  telegram.pollFault = undefined;

  await app.create('connectors', settings(qq, { access_token: 'wrong' }));
  await becomes(app, 'qq', { status: 'error', error_zh: expect.stringContaining('令牌') });
  await app.put('/api/connectors/qq', { access_token: qq.token });
  await becomes(app, 'qq', { status: 'connected', error: '', account: `Porch (${qq.me})` });
  qq.heartbeat(false);
  await becomes(app, 'qq', { status: 'error', error: expect.stringContaining('logged out') });
  qq.heartbeat(true);
  await becomes(app, 'qq', { status: 'connected' });
  await becomes(app, 'tg', { status: 'connected', account: '@porch_bot' });
});

test('a stranger knocks and is not heard, until the owner allows or denies the chat', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram, { allow: [] });
  telegram.say(101, 'My secret');
  telegram.say(102, 'Mira?', GROUP);
  const group = { conversation_id: `telegram:${GROUP}`, title: 'The porch', user_name: 'User 102', is_group: true };
  await becomes(app, 'tg', { knocks: expect.arrayContaining([expect.objectContaining(group), expect.anything()]) });
  expect(JSON.stringify(await app.get('/api/export'))).not.toContain('My secret');

  await app.post('/api/connectors/tg/allow', { id: `telegram:${GROUP}` });
  expect((await app.post('/api/connectors/tg/deny', { id: 'telegram:101' })).connector.knocks).toEqual([]);
  telegram.say(101, 'Mira, me too', GROUP);
  telegram.say(102, 'Mira, now?', GROUP);
  await expect.poll(() => telegram.sent).toMatchObject([{ chat_id: GROUP }]);
  expect(model.prompt).not.toContain('me too');
  expect(telegram.calls('getMe'), 'a change of the lists needs no new connection').toHaveLength(1);
});

test('a daily limit holds for each user, and a cap on each minute ends a loop', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram, { daily_reply_limit: 2, replies_per_minute: 3 });
  for (const text of ['one', 'two', 'three']) telegram.say(101, text);
  await expect.poll(() => privateLines(app, 101)).toEqual(['one', 'Hello there.', 'two', 'Hello there.', 'three']);
  for (const user of [101, 102, 103, 104, 105]) telegram.say(user, 'Mira!', GROUP);
  await expect.poll(() => app.transcript({ group_id: 'tg', conversation_id: `telegram:${GROUP}` })).toHaveLength(8);
  expect(model.sent).toHaveLength(5);
});

test('an outage of the model goes to the owner once, and never into the chat', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram, { owner_chat: 'telegram:1' });
  const working = model.script;
  model.script = refusal(503, 'down');
  telegram.say(101, 'one');
  telegram.say(101, 'two');
  await expect.poll(() => privateLines(app, 101)).toEqual(['one', 'two']);
  await becomes(app, 'tg', { status: 'connected', notices: [{ message: expect.stringContaining('503') }] });

  model.script = working;
  telegram.say(101, 'three');
  await expect.poll(() => telegram.sent).toMatchObject([{ chat_id: 1, text: expect.stringContaining('503') }, { chat_id: 101 }]);
  await becomes(app, 'tg', { notices: [] });
});

test('two bots that talk with one user share no history, timer or outgoing message', async ({ app, model, telegram }) => {
  const second = await new Telegram('4100000002:another').start();
  await withMira(app);
  await app.create('characters', { id: 'otto', name: 'Otto' });
  await app.hook({ event: 'conversation.idle', idle_s: 1.5, actions: [say('{{ character_id }} misses you')] });
  await connect(app, telegram);
  await connect(app, second, { id: 'other', character_id: 'otto' });
  telegram.say(101, 'For Mira');
  await expect.poll(() => telegram.sent.length).toBeGreaterThan(0);
  second.say(101, 'For Otto');
  await expect.poll(() => [telegram.texts(101), second.texts(101)]).toEqual([
    ['Hello there.', 'mira misses you'],
    ['Hello there.', 'otto misses you'],
  ]);
  expect(model.prompt).not.toContain('For Mira');
  second.stop();
});

test("what is said first in a connector's chat waits for it, and is left out of the bots' outbox", async ({ app, model, telegram }) => {
  await withMira(app);
  await app.hook({ actions: [wait(0.1), say('Reminder for {{ user_id }}')] });
  await connect(app, telegram);
  telegram.say(101, 'Hi');
  await expect.poll(() => telegram.texts(101)).toEqual(['Hello there.']);
  await app.put('/api/connectors/tg', { enabled: false });
  await expect.poll(() => telegram.isPolled).toBe(false);

  await app.emit('ping', { user_id: 'telegram:101', conversation_id: 'telegram:101' });
  await app.emit();
  await expect.poll(async () => (await app.get('/api/outgoing')).total).toBe(2);
  expect(contents((await app.get('/api/outbox')).messages)).toEqual(['Reminder for lin']);
  await app.put('/api/connectors/tg', { enabled: true });
  await expect.poll(() => telegram.texts(101), PATIENTLY).toEqual(['Hello there.', 'Reminder for telegram:101']);
  expect(model.sent).toHaveLength(1);
});

test('a full export takes a connector, with the reply that it had yet to send, to another server', async ({ app, model, telegram, install }) => {
  await withMira(app);
  await connect(app, telegram);
  telegram.faults.push(refusal(429, 'Too Many Requests', { retry_after: 5 }));
  const message = telegram.say(101, 'Hi');
  await expect.poll(async () => (await app.get('/api/outgoing')).messages).toMatchObject([{ error: { code: 'refused' } }]);
  await app.kill();
  const [other, file] = [await install(), app.file('all.json', (await app.cli('export')).stdout)];
  expect(await other.cli('import', file)).toMatchObject({ code: 0 });
  telegram.repeat(message);
  await other.start();
  await expect.poll(() => [telegram.isAllConfirmed, telegram.texts(101)], PATIENTLY).toEqual([true, ['Hello there.']]);
  expect(model.sent).toHaveLength(1);
});

test("each `say` is a message of its own, `speak` goes out too, and what is said to the owner reaches the owner's chat alone", async ({ app, model, telegram, qq }) => {
  await withMira(app);
  const toOwner = { type: 'say', to: 'owner', content: '{{ user }} needs you' };
  await app.hook({ actions: [toOwner] });
  expect((await app.emit()).logs).toMatchObject([{ status: 'failed', error: expect.stringContaining("owner's chat") }]);
  await connect(app, telegram, { owner_chat: 1 });
  await connect(app, qq);
  await app.hook({ event: READY, conditions: { message_contains: 'help' }, actions: [{ type: 'say', content: 'I told them.' }, toOwner] });
  await app.hook({ event: 'conversation.idle', idle_s: 1, scope: 'conversation', conversation_id: 'qq:private:201', actions: [{ type: 'speak', instruction: 'Ask how it went.' }] });
  model.script = numbered();
  qq.say(201, 'help');
  await expect.poll(() => qq.texts('private:201')).toEqual(['Reply 1.', 'I told them.', 'Reply 2.']);
  expect(telegram.sent).toMatchObject([{ chat_id: 1, text: 'User 201 needs you' }]);
});

test("a cast's hooks may say something to a line that nobody answers, unless the line is stale", async ({ app, model, qq }) => {
  await withMira(app);
  await app.create('groups', { id: 'crew', name: 'Crew', character_ids: ['mira'] });
  await app.hook({ event: 'group.message.received', actions: [{ type: 'say', content: 'Heard {{ message }}' }] });
  await connect(app, qq, { character_id: '', group_id: 'crew' });
  qq.say(201, 'old', { group_id: 900, time: 1_000_000 });
  qq.say(201, 'new', { group_id: 900 });
  await expect.poll(() => qq.texts('group:900')).toEqual(['Heard new']);
  expect(model.sent).toEqual([]);
});
