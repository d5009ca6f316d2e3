// What was said: transcripts, and the history that Cuecard keeps for a bot.
import { about, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { assistant, Gateway, system, user } from '../support/gateway.js';
import { numbered } from '../support/model.js';
import { contents, count, inDays, inTurn, OVER, remember } from '../support/shorthand.js';

const KEPT = { keep_history: true };

test('a transcript holds what the user saw of the turns that committed', async ({ app }) => {
  await app.hook({ event: 'reply.before_send', actions: [{ type: 'reply_replace', pattern: 'robot', with: 'gull' }] });
  const message = '你是谁？\u0000 <b>"Who"</b>';
  const { turn_id } = await app.turn({ message, user_name: '小林' }, 'A robot.<cue mood="happy"/>');
  await app.delete(`/api/turns/${(await app.begin({ message: 'Abandoned' })).turn_id}`);
  await app.begin({ message: 'Still open' });
  await app.restart();
  const shared = { turn_id, user_id: 'lin', id: expect.stringMatching(/./), created_at: expect.stringMatching(/^20/) };
  expect(await app.get(about('/api/messages'))).toMatchObject({
    messages: [
      { ...shared, role: 'user', content: message, user_name: '小林' },
      { ...shared, role: 'assistant', content: 'A gull.', character_id: 'mira' },
    ],
    total: 2,
    next_cursor: null,
  });
});

test('a transcript belongs to all three ids, and in a group to the conversation', async ({ app }) => {
  const others = [{ user_id: 'bo' }, { character_id: 'otto' }, { conversation_id: 'attic' }];
  for (const who of [{}, ...others]) await app.turn({ ...who, message: JSON.stringify(who) });
  for (const who of [{}, ...others]) expect.soft(await app.transcript(who)).toEqual([JSON.stringify(who), 'Hi.']);

  await app.turn({ group_id: 'crew', message: 'From Lin' }, 'To Lin');
  await app.turn({ group_id: 'crew', user_id: 'bo', character_id: 'otto', message: 'From Bo' }, 'To Bo');
  expect(await app.transcript({ group_id: 'crew' })).toEqual(['From Lin', 'To Lin', 'From Bo', 'To Bo']);
  expect(await app.transcript()).toEqual(['{}', 'Hi.']);
});

test('pages go back from the latest line, and miss none while the chat goes on', async ({ app }) => {
  const said = (await inTurn(5, (n) => app.turn({ message: `Q${n}` }, `A${n}`))).flatMap((_, n) => [`Q${n}`, `A${n}`]);
  let page = await app.get(about('/api/messages', { limit: '3' }));
  expect([contents(page.messages), page.total]).toEqual([said.slice(-3), 10]);
  const seen = contents(page.messages);
  while (page.next_cursor !== null) {
    await app.turn();
    page = await app.get(about('/api/messages', { limit: '3', cursor: String(page.next_cursor) }));
    seen.unshift(...contents(page.messages));
  }
  expect(seen).toEqual(said);
});

test('clearing a transcript leaves state, memories and other chats, and a later turn takes nothing back', async ({ app }) => {
  await app.hook({ event: OVER, actions: [count('turns'), remember('{{ message }}')] });
  await app.turn({ message: 'Before' });
  await app.turn({ user_id: 'bo' });
  await app.delete(about('/api/messages'));
  expect([await app.transcript(), await app.memories(), await app.transcript({ user_id: 'bo' })]).toEqual([[], ['Before'], ['Hello.', 'Hi.']]);
  expect(await app.turn({ ...KEPT, message: 'After' })).toMatchObject({ history: [], state: { vars: { turns: 2 } } });
});

test('chats are listed latest first, and found by name, text, channel and character', async ({ app }) => {
  await app.turn({ user_name: '林薇', channel: 'qq', message: 'My exam is 100% today' }, 'Good luck.');
  await app.turn({ user_id: 'bo', character_id: 'otto', channel: 'web' });
  expect(await app.get('/api/chats')).toMatchObject({
    chats: [{ user_id: 'bo' }, { ...WHO, user_name: '林薇', preview: 'Good luck.' }],
    total: 2,
    channels: ['qq', 'web'],
  });
  const found = async (query: string) => (await app.get(`/api/chats?${query}`)).chats.map((chat) => chat.user_id);
  for (const query of ['q=薇', 'q=EXAM', 'q=%25', 'channel=qq', 'character_id=mira', 'offset=1']) {
    expect.soft(await found(query), query).toEqual(['lin']);
  }
});

test('transcripts outlast events, and go after transcript_days', async ({ app }) => {
  await app.hook({ event: OVER, actions: [count('turns')] });
  await app.turn();
  await app.restartAt(inDays(40));
  await expect.poll(async () => (await app.get('/api/hooks/events')).events).toEqual([]);
  expect(await app.transcript()).toEqual(['Hello.', 'Hi.']);
  await app.put('/api/settings', { transcript_days: 35 });
  await app.restart();
  await expect.poll(() => app.transcript()).toEqual([]);
  expect([(await app.get('/api/chats')).total, (await app.state()).vars]).toEqual([0, { turns: 1 }]);
});

test('turn ids follow no order', async ({ app }) => {
  const ids = await inTurn(16, async () => (await app.begin()).turn_id);
  expect([...ids].sort()).not.toEqual(ids);
  expect(new Set(ids.map((id) => id.slice(0, -12))).size, 'they differ well before their ends').toBe(16);
});

test.describe('kept history', () => {
  test('goes between the system messages and the new message, for that user alone', async ({ app, model }) => {
    model.script = numbered();
    const bot = new Gateway(await app.key({ transcripts: true, ...KEPT }));
    await bot.ask('One');
    await app.restart();
    await bot.hear([system('Be brief.'), user('Two')]);
    const asked = (text: string) => ({ role: 'user', content: expect.stringMatching(`^${text}`) });
    expect(model.last.messages).toEqual([system('Be brief.'), user('One'), assistant('Reply 1.'), asked('Two')]);
    await bot.ask('Three', { cuecard: { keep_history: false } });
    expect(model.last.messages).toEqual([asked('Three')]);
    await new Gateway(app, {}).ask('Four', { cuecard: { ...WHO, ...KEPT, user_id: 'bo' } });
    expect(model.last.messages).toEqual([asked('Four')]);
  });

  test('is regenerated by a repeated message id, and not by repeated words', async ({ app, model }) => {
    await app.hook({ event: OVER, actions: [count('turns')] });
    await inTurn(2, () => new Gateway(app).ask('Again', { cuecard: KEPT }));
    await app.turn({ ...KEPT, message: 'Last', message_id: 1 }, 'First try');
    const again = await app.turn({ ...KEPT, message: 'Last', message_id: 1 }, 'Second try');
    const before = ['Again', 'Hello there.', 'Again', 'Hello there.'];
    expect([contents(again.history), again.state.vars, model.sent.length]).toEqual([before, { turns: 3 }, 2]);
    expect(await app.transcript()).toEqual([...before, 'Last', 'Second try']);
  });

  test('fits the budget, and its start moves seldom', async ({ app }) => {
    await app.create('characters', { id: 'mira', name: 'Mira', history_budget: 1600 });
    const line = (n: number) => String(n).padEnd(50, '海');
    const histories = await inTurn(33, async (n) => (await app.turn({ ...KEPT, message: line(n) }, line(-n))).history);
    for (const [n, history] of histories.slice(1).entries()) {
      expect.soft([history[0].role, history.at(-1)?.content]).toEqual(['user', line(-n)]);
      expect.soft(contents(history).join('').length).toBeLessThanOrEqual(1600);
    }
    expect(histories[16]).toHaveLength(32);
    expect(new Set(histories.slice(17).map((history) => history[0].content)).size, 'a quarter goes at each cut').toBeLessThanOrEqual(4);
  });

  test('in a group, names who wrote each line and the latest', async ({ app, model }) => {
    const from = (user_id: string, user_name: string) => ({ cuecard: { ...WHO, ...KEPT, group_id: 'crew', user_id, user_name } });
    const gateway = new Gateway(app, {});
    await gateway.ask('Tea?', from('lin', '小林'));
    await gateway.ask('Coffee.', from('bo', 'Bo'));
    expect(model.prompt).toMatch(/小林\W+Tea\?.*Hello there.*Bo\W+Coffee/);
  });
});

test("with a group's kept history, the message is named and is not in the history too", async ({ app }) => {
  const asked = { group_id: 'crew', keep_history: true, user_name: 'Lin Wei', message: 'Who rows?' };
  expect((await app.turn(asked, 'I do.')).prompt_text).toContain('Lin Wei');
  expect((await app.begin({ ...asked, character_id: 'otto' })).history).toEqual([{ role: 'user', content: 'mira: I do.' }]);
});
