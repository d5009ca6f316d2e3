// How chat clients and the example bot say who is talking, and which of their calls are no turns.
import { join } from 'node:path';
import type { HeaderFields } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { assistant, Gateway, IDENTITY, user } from '../support/gateway.js';
import { answers } from '../support/peer.js';
import { ROOT, run } from '../support/server.js';
import { add, count, inject, READY, say, wait } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

const OPEN_WEBUI = { 'X-OpenWebUI-User-Id': 'webui-user', 'X-OpenWebUI-Chat-Id': 'webui-chat' };

test("identity comes from headers, then the body, then the client's own fields, then the key", async ({ app, model }) => {
  const bot = await app.key({ character_id: 'otto', user_id: 'key-user', conversation_id: 'key-chat', channel: 'sms' });
  await app.hook({ event: READY });
  const cuecard = { character_id: 'iris', user_id: 10001, conversation_id: 'body-chat', channel: 'web' };
  const encoded = { ...IDENTITY, 'X-Cuecard-User': encodeURIComponent('小林 100%'), 'X-Cuecard-Channel': 'qq' };
  const cases: [HeaderFields, Fields, string][] = [
    [{ ...OPEN_WEBUI, ...encoded }, { cuecard }, 'mira/小林 100%/porch/qq'],
    [OPEN_WEBUI, { cuecard }, 'iris/10001/body-chat/web'],
    [OPEN_WEBUI, { user: 'field-user' }, 'otto/webui-user/webui-chat/sms'],
    [{}, { user: 'field-user' }, 'otto/field-user/key-chat/sms'],
    [{}, {}, 'otto/key-user/key-chat/sms'],
  ];
  for (const [headers, body, expected] of cases) {
    await new Gateway(bot, headers).ask('Hi', body);
    const [event] = (await app.get(`/api/hooks/events?event_type=${READY}`)).events;
    expect.soft([event.character_id, event.user_id, event.conversation_id, event.payload.channel].join('/')).toBe(expected);
    expect.soft(model.last).not.toHaveProperty('cuecard');
  }
});

test('a message id or a swipe marks a regenerate', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [count('turns')] });
  const numbered = (id: string) => new Gateway(app, { ...IDENTITY, 'X-Cuecard-Message': id });
  await numbered('1').ask('Hi');
  await numbered('2').ask('Hi');
  await numbered('2').ask('Hi, edited');
  await new Gateway(app).ask('Hi, edited', { cuecard: { generation_type: 'swipe' } });
  expect([model.sent.length, (await app.state()).vars]).toEqual([4, { turns: 2 }]);
  // The type can be left over from an earlier call.
  await new Gateway(app).ask('Something else', { cuecard: { generation_type: 'swipe' } });
  expect((await app.state()).vars).toEqual({ turns: 3 });
});

test('background calls pass through untouched, with no turn', async ({ app, model }) => {
  await app.hook({ event: '*', actions: [inject('Whisper.')] });
  const messages = [user('Hi'), assistant('Hello.'), user('Give this chat a title.')];
  for (const generation_type of ['quiet', 'impersonate', 'continue']) {
    expect(await new Gateway(app).hear(messages, { cuecard: { generation_type } })).toBe('Hello there.');
  }
  await new Gateway(app, { ...OPEN_WEBUI, 'X-Cuecard-Task': 'title_generation' }).ask(messages);
  expect(model.sent.map((request) => request.messages)).toEqual([messages, messages, messages, messages]);
  expect((await app.get('/api/hooks/logs')).logs).toEqual([]);
});

test("AstrBot's reminders are forwarded, and are not what the user said", async ({ app, model }) => {
  await app.hook({ event: READY, actions: [say('Heard: {{ message }}.')] });
  const content = ['Hi', '<system_reminder>It is noon.</system_reminder>'].map((text) => ({ type: 'text' as const, text }));
  await new Gateway(app).ask([{ role: 'user', content }]);
  expect(model.prompt).toMatch(/It is noon.*Heard: Hi\./);
});

test('the Python bot chats through turns, and speaks first from the outbox', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [inject('Whisper.'), add('trust', 1)] });
  const block = { conditions: { message_contains: 'spam' }, actions: [{ type: 'block', reply: 'Not today.' }] };
  await app.hook({ event: 'conversation.before_receive', ...block });
  await app.hook({ actions: [wait(0.1), say('想你了'), count('sent')] });
  await app.emit('ping', { conversation_id: 'terminal' });
  await expect.poll(async () => (await app.state()).vars.sent).toBe(1);

  const env = { CUECARD_URL: app.url, CUECARD_KEY: (await app.key()).token, MODEL_URL: `${model.url}/v1`, MODEL: 'scripted' };
  const bot = (input: string) => run('python3', [join(ROOT, 'examples/bot.py'), 'mira', 'lin'], env, input);
  expect(await bot('你好\nspam\nAgain\n')).toEqual({ code: 0, stdout: '想你了\nHello there.\nNot today.\nHello there.\n', stderr: '' });
  expect(model.prompt).toMatch(/你好.*Hello there.*Again.*Whisper/);

  model.script = answers(500, { error: 'Broken' });
  expect(await bot('Hi\n')).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('Broken') });
  expect((await app.state()).trust).toBe(52);
});
