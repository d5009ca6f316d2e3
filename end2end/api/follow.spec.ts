// State follows the chat that the user sees: edits, deletes, swipes and forks.
import { Chat, type Exchange, expectTraces, traceTurns } from '../support/chat.js';
import { about, WHO } from '../support/client.js';
import { expect, test as base } from '../support/fixtures.js';
import { assistant, user } from '../support/gateway.js';
import { numbered, says } from '../support/model.js';
import { answers } from '../support/peer.js';
import { add, count, inject, inTurn, OVER, range, READY } from '../support/shorthand.js';
import type { TurnSummary } from '../support/wire.js';

const test = base.extend<{ chat: Chat }>({
  chat: async ({ app, model }, use) => {
    model.script = numbered();
    await traceTurns(app);
    await use(new Chat(await app.key()));
  },
});

test('an edit, a delete, a swipe back and a return to a fork each leave the visible turns', async ({ app, chat }) => {
  await chat.sendAll('Morning', 'Any boats?', 'How many?');
  const firstBranch = chat.exchanges;
  chat.delete(1);
  await chat.send('Which boats?');
  await chat.expectFollowed(app);

  await app.restart();
  chat.delete(2);
  await chat.send('Any gulls?');
  await chat.expectFollowed(app);

  const beforeSwipes = chat.exchanges;
  await inTurn(2, () => chat.swipe());
  await chat.expectFollowed(app);
  chat.exchanges = beforeSwipes;
  await chat.send('I liked the first');
  await chat.expectFollowed(app);

  await app.restart();
  chat.exchanges = firstBranch;
  await chat.send('Back to the boats');
  await chat.expectFollowed(app);
});

test('the admin still sees what was taken back, and which replies are alternates', async ({ app, chat }) => {
  await chat.sendAll('One', 'Two');
  await chat.swipe();
  type Line = { role: string; content: string; position: number; taken_back: boolean; turn: TurnSummary };
  const { messages } = await app.get<{ messages: Line[] }>(about('/api/messages', { details: 'true' }));
  const [first, old, current] = messages.filter(({ role }) => role === 'assistant');
  expect([old, current]).toMatchObject([
    { content: 'Reply 2.', taken_back: true, position: current.position, turn: { parent_id: first.turn.turn_id } },
    { content: 'Reply 3.', taken_back: false, turn: { parent_id: first.turn.turn_id, memories: ['Two / Reply 3.'] } },
  ]);
});

test('marks, lore and standing prompts go with their turn and come back with it, and a webhook goes once', async ({ app, chat, model, receiver }) => {
  const lore = { type: 'world_book_add', content: 'The lamp is lit.', always_on: true };
  const actions = [count('lamps'), lore, inject('Mind the lamp.', { scope: 'session' }), { type: 'webhook', url: receiver.url }];
  await app.hook({ event: OVER, conditions: { message_contains: 'match' }, trigger_mode: 'once_per_user', actions });
  const lamp = async () => [(await app.state()).vars.lamps, /lamp is lit/.test(model.prompt), /Mind the lamp/.test(model.prompt)];
  await chat.sendAll('Evening', 'Strike a match');
  const lit = chat.exchanges;
  chat.delete(1);
  await chat.send('Stay in the dark');
  expect(await lamp()).toEqual([undefined, false, false]);

  chat.exchanges = lit;
  await chat.send('Another match');
  expect(await lamp()).toEqual([1, true, true]);
  await expect.poll(async () => (await app.get('/api/deliveries')).deliveries).toMatchObject([{ status: 'delivered' }]);
});

test("taking back leaves the admin's changes and other chats, and a regenerate applies its net change", async ({ app, chat }) => {
  await app.hook({ event: READY, conditions: { message_contains: 'rose' }, actions: [add('affection', 5)] });
  await chat.sendAll('Hello', 'A rose');
  await app.setState({ affection: 2 });
  await chat.swipe();
  expect((await app.state()).affection).toBe(2);

  await app.setState({ affection: 30 });
  const elsewhere = await new Chat(app, { ...WHO, conversation_id: 'attic' }).send('A rose up here');
  chat.delete(1);
  await chat.send('A weed');
  expect((await app.state()).affection).toBe(30);
  await expectTraces(app, [...chat.exchanges, elsewhere]);
});

test('a turn that fails takes nothing back', async ({ app, chat, model }) => {
  await chat.sendAll('One', 'Two');
  const standing = chat.exchanges;
  chat.delete(1);
  for (const script of [answers(500), says('')]) {
    model.script = script;
    await chat.request([...chat.history, user('Edited')]).catch(() => undefined);
    await expectTraces(app, standing);
  }
  expect(model.sent).toHaveLength(4);
});

test('a reply is recognised in the form that a client sends back', async ({ app, chat, model }) => {
  const otherReplies = model.script;
  await chat.send('One');
  model.script = says('<think>Tides?</think>\n Low at six. \nHigh at noon.\n<cue mood="calm"/>');
  await chat.send('Two');
  chat.exchanges[1][1] = 'Mira: Low at six.\nHigh at noon.';
  model.script = otherReplies;
  await chat.send('Three');
  chat.delete(1);
  await chat.send('Four');
  expect((await app.memories()).map((memory) => memory.split(' / ')[0]).sort()).toEqual(['Four', 'One', 'Two']);
});

test('a history that is no evidence takes nothing back', async ({ app, chat }) => {
  await chat.sendAll('One', 'Two', 'Three');
  const standing = [...chat.exchanges];
  const [one, replyOne] = chat.history;
  const histories = {
    none: [],
    'examples that never happened': [user('Who are you?'), assistant('The ferrywoman.')],
    'an edited reply': [one, assistant('Reply 1, as I wish it were.')],
    'a reply with no message before it': [replyOne],
  };
  for (const [message, history] of Object.entries(histories)) {
    standing.push([message, await chat.request([...history, user(message)])]);
    await expectTraces(app, standing);
  }
  standing.push(['A stale type', await chat.request([user('A stale type')], { generation_type: 'swipe' })]);
  await expectTraces(app, standing);
});

test('a turn that commits while another is open is not taken back by it', async ({ app, chat }) => {
  await chat.send('One');
  const [slow, quick] = await inTurn(2, (n) => app.begin({ history: chat.history, message: ['Slow', 'Quick'][n] }));
  await app.finish(quick, 'First.');
  await app.finish(slow, 'Second.');
  await expectTraces(app, [...chat.exchanges, ['Quick', 'First.'], ['Slow', 'Second.']]);
});

test('a greeting starts the chat over only with a generation type, and only the chat that it began', async ({ app, chat }) => {
  const typed = { generation_type: 'normal' };
  const other = new Chat(app);
  [chat.opening, other.opening] = [[assistant('Ahoy.')], [assistant('Good evening.')]];
  await chat.send('One', typed);
  await chat.send('Two', typed);
  await other.send('Elsewhere', typed);
  chat.delete(2);
  await chat.send('Afresh', typed);
  const standing = [...other.exchanges, ...chat.exchanges];
  await expectTraces(app, standing);
  chat.delete(1);
  await expectTraces(app, [...standing, await chat.send('Untyped')]);
});

test('a key that does not follow still regenerates the latest turn', async ({ app, chat }) => {
  chat.client = await app.key({ follow_chat: false });
  await chat.sendAll('One', 'Two');
  const earlier = chat.exchanges;
  chat.delete(1);
  await chat.send('An answer to an old message');
  await expectTraces(app, [...earlier, await chat.swipe()]);
});

test('a bot that sends its history to /api/turns is followed 200 turns back', async ({ app }) => {
  await app.hook({ event: OVER, actions: [count('turns')] });
  const chat = new Chat(app);
  const play = async ([message, reply]: Exchange) => {
    const { state } = await app.turn({ message, history: chat.history.slice(-6) }, reply);
    chat.exchanges.push([message, reply]);
    return state.vars.turns;
  };
  for (const n of range(201)) await play([`Question ${n}`, `Answer ${n}`]);
  const long = chat.exchanges;
  chat.delete(200);
  expect(await play(['Start over', 'Gladly'])).toBe(2);
  chat.exchanges = long;
  expect(await play(['On second thoughts', 'Welcome back'])).toBe(202);
});
