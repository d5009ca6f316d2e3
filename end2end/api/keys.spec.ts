// What a bot's key may reach: transcripts, and only some characters or channels.
import { about, type Client, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway, user } from '../support/gateway.js';
import { gather, LINES, PLAY } from '../support/groups.js';
import { contents, count, say, wait } from '../support/shorthand.js';
import { listen } from '../support/socket.js';

const OURS = { ...WHO, channel: 'qq' };
const LIMITED = { character_ids: ['mira'], channels: ['qq'], transcripts: true };
const FOREIGN = [{ ...OURS, character_id: 'otto' }, { ...OURS, channel: 'web' }];

/** The status of each way to start something about these ids. */
const attempts = async (bot: Client, who: typeof OURS) => [
  await bot.status('POST', '/api/events', { type: 'ping', ...who, payload: { channel: who.channel } }),
  await bot.status('POST', '/api/turns', { ...who, message: 'Hi' }),
  await bot.status('POST', '/v1/chat/completions', { messages: [user('Hi')], cuecard: who }),
  await bot.status('POST', '/v1/chat/completions', { messages: [user('Hi')], cuecard: { ...who, generation_type: 'quiet' } }),
];

test('transcripts and kept history need a key that allows them, which can be changed', async ({ app, model }) => {
  await app.turn({ message: 'A private remark' });
  const { key, token } = await app.create('keys', { name: 'QQ' });
  const bot = app.as(token);
  const kept = { ...WHO, keep_history: true };
  expect((await bot.get(about('/api/messages'), 403)).error).toContain('transcripts');
  await bot.delete(about('/api/messages'), 403);
  await bot.post('/api/turns', { ...kept, message: 'Hi' }, 403);
  await bot.post('/v1/chat/completions', { messages: [user('Hi')], cuecard: kept }, 403);
  expect(model.sent).toEqual([]);

  expect((await app.put(`/api/keys/${key.id}`, { transcripts: true })).key).toMatchObject({ name: 'QQ', follow_chat: true });
  expect(contents((await bot.begin(kept)).history)).toEqual(await bot.transcript());
  await bot.get(about('/api/messages', { details: 'true' }), 403);
});

test('a limited key starts nothing outside its characters and channels', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: '米拉' });
  await app.create('characters', { id: 'otto', name: 'Otto' });
  const bot = await app.key(LIMITED);
  for (const who of [...FOREIGN, { ...OURS, character_id: 'Otto' }]) expect.soft(await attempts(bot, who)).toEqual([403, 403, 403, 403]);
  const { openai } = new Gateway(bot, { 'X-Cuecard-Channel': 'qq' });
  await expect(openai.chat.completions.create({ model: 'Otto', messages: [user('Hi')] })).rejects.toMatchObject({ status: 403 });
  expect([model.sent, (await app.get('/api/hooks/events')).events]).toEqual([[], []]);
  expect(await attempts(bot, OURS)).toEqual([200, 200, 200, 200]);
  expect(JSON.stringify((await openai.models.list()).data)).not.toMatch(/otto/i);
});

test("a limited key neither reads nor ends what is another's", async ({ app }) => {
  const bot = await app.key(LIMITED);
  for (const path of ['/api/state', '/api/messages']) await bot.get(about(path, { character_id: 'otto' }), 403);
  for (const who of FOREIGN) {
    const turn = await app.begin(who);
    await bot.post(`/api/turns/${turn.turn_id}/tools`, { tool_name: 'tide' }, 403);
    await bot.delete(`/api/turns/${turn.turn_id}`, 403);
    await bot.finish(turn, 'Not mine.', 403);
    await app.finish(turn);
  }
  for (const method of ['GET', 'DELETE']) await bot.call(method, about('/api/messages'), undefined, 403);
  await bot.post('/api/turns', { ...WHO, channel: 'qq', message: 'Hi', keep_history: true }, 403);
  await bot.turn({ channel: 'qq' });
  await bot.get(about('/api/messages'), 403);
  await gather(app);
  for (const path of [LINES, PLAY]) await bot.post(path, { message: 'Hi', user_id: 'lin', channel: 'qq' }, 403);
});

test('a limited key gets only its own outbox messages and notifications', async ({ app }) => {
  await app.hook({ actions: [wait(0.1), say('{{ character_id }} on {{ payload.channel }}'), count('sent')] });
  const bot = await app.key(LIMITED);
  const { heard } = await listen(bot);
  for (const who of FOREIGN) await app.emit('ping', { ...who, payload: { channel: who.channel } });
  await expect.poll(async () => [(await app.state()).vars, (await app.state({ character_id: 'otto' })).vars]).toEqual([{ sent: 1 }, { sent: 1 }]);
  const { event } = await app.emit('ping', { payload: { channel: 'qq' } });
  expect(contents((await bot.get('/api/outbox?wait=10')).messages)).toEqual(['mira on qq']);
  await expect.poll(() => heard.length).toBeGreaterThan(0);
  expect(new Set(heard.map((note) => note.event_id))).toEqual(new Set([event.id]));

  const { messages } = await app.get('/api/outbox');
  expect(messages).toHaveLength(2);
  for (const { id } of messages) await bot.post(`/api/outbox/${id}/ack`, undefined, 403);
});
