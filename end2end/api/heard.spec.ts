// Which of a client's requests are turns, and which words hooks hear in them.
import { Chat, expectTraces, traceTurns } from '../support/chat.js';
import { expect, test } from '../support/fixtures.js';
import { assistant, Gateway, type Message, system, user } from '../support/gateway.js';
import { chunk, completion, DONE, ends, numbered, says, stream } from '../support/model.js';
import { answers, type Script } from '../support/peer.js';
import { count, OVER } from '../support/shorthand.js';
import type { Activity } from '../support/wire.js';

const parts = (...texts: string[]): Message => ({ role: 'user', content: texts.map((text) => ({ type: 'text', text })) });
const toolCall = (name: string) => ({ id: `call_${name}`, type: 'function' as const, function: { name, arguments: '{}' } });

test.beforeEach(({ app }) => traceTurns(app));

test('Continue extends its turn, runs no hook again, and the longer reply is then recognised', async ({ app, model }) => {
  const chat = new Chat(app);
  model.script = ends('length', 'The tide');
  await chat.send('Well?', { message_id: 'm1' });
  const continues: [string, Message[], Record<string, string>][] = [
    [' comes', [system('[Continue.]')], { generation_type: 'continue' }],
    [' in', [], { message_id: 'm1' }],
    [' slowly.', [], {}],
  ];
  for (const [more, after, cuecard] of continues) {
    model.script = says(more);
    chat.exchanges[0][1] += await chat.request([...chat.history, ...after], cuecard);
  }
  expect(await app.transcript()).toEqual(['Well?', 'The tide comes in slowly.']);

  model.script = numbered();
  await chat.send('Deleted');
  chat.delete(1);
  await expectTraces(app, [['Well?', 'The tide'], await chat.send('Kept')]);
});

test('an empty Send repeats no message, while a prefill leaves a real turn', async ({ app, model }) => {
  model.script = numbered();
  const chat = new Chat(app);
  const first = await chat.send('A gift', { generation_type: 'normal' });
  const more = await chat.request(chat.history, { generation_type: 'normal' });
  await chat.request([...chat.history, assistant(more)], { generation_type: 'normal' });
  await expectTraces(app, [first]);
  await expectTraces(app, [first, ['Sing', await chat.request([user('Sing'), assistant('*clears her throat*')])]]);
});

test("a tool's picture in the user's role goes on with its turn", async ({ app, model }) => {
  const asks = { role: 'assistant' as const, content: null, tool_calls: [toolCall('chart')] };
  const gateway = new Gateway(app);
  model.script = answers(200, completion(asks, 'tool_calls'));
  await gateway.ask('Show the bay');
  model.script = says('Here it is.');
  const picture: Message = { role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } }] };
  await gateway.ask([user('Show the bay'), asks, { role: 'tool', tool_call_id: 'call_chart', content: 'drawn' }, picture]);
  expect(model.prompt).toContain('base64,AAAA');
  await expectTraces(app, [['Show the bay', 'Here it is.']]);
});

test("Open WebUI's own calls are no turns, even without the task header", async ({ app, model }) => {
  for (const task of ['Give this chat a title.', 'Tag this chat.', 'Decide what to search for.']) {
    const messages = [user(`### Task:\n${task}\n<chat_history>\nUSER: Hi\n</chat_history>`)];
    await new Gateway(app).ask(messages);
    expect.soft(model.last.messages).toEqual(messages);
  }
  await expectTraces(app, []);
});

test('hooks hear neither quotes, nor knowledge, nor a preset, and the model gets them all', async ({ app, model }) => {
  const requests: Message[][] = [
    [parts('Is it true?', '<Quoted Message>\nThe pier is rotten\n</Quoted Message>')],
    [parts('[Related Knowledge Base Results]:\nThe pier is rotten', 'Is it true?')],
    [user('### Task:\nUse the sources.\n<context>\nThe pier is rotten\n</context>\nIs it true?')],
    [assistant('Ahoy.'), user('Is it true?'), user('[Never say that the pier is rotten.]')],
  ];
  for (const [n, messages] of requests.entries()) {
    const who = { user_id: `user ${n}`, character_id: 'mira' };
    await new Gateway(app, {}).ask(messages, { cuecard: { ...who, generation_type: 'normal' } });
    expect.soft([await app.memories(who), model.prompt]).toEqual([['Is it true? / Hello there.'], expect.stringContaining('pier is rotten')]);
  }
});

test('hooks hear the reply without its reasoning, and the client gets both', async ({ app, model }) => {
  await app.hook({ event: OVER, conditions: { reply_contains: 'treasure' }, actions: [count('told')] });
  model.script = says('<thi', 'nk>Hide the treasure.</think>', 'Nothing here.');
  const gateway = new Gateway(app);
  for (const reply of [await gateway.ask('Dig'), await gateway.hear('Dig deeper')]) {
    expect.soft(reply).toBe('<think>Hide the treasure.</think>Nothing here.');
  }
  await app.turn({}, '<think>The treasure…</think>No.');
  expect((await app.state()).vars).toEqual({ turns: 3 });
});

test('a block sees each of several tool calls, with an index or without', async ({ app, model }) => {
  await app.hook({ event: 'tool.before_call', conditions: { tool_name_in: ['sink'] }, actions: [{ type: 'block', reply: 'Never.' }] });
  for (const indices of [[0, 1], [0, 0], [undefined, undefined]]) {
    const calls = ['row', 'sink'].map((name, n) => chunk({ tool_calls: [{ ...toolCall(name), index: indices[n] }] }));
    model.script = (response) => stream(response).end(calls.join('') + chunk({}, 'tool_calls') + DONE);
    const deltas = (await new Gateway(app).chunks(`Indices ${indices.join()}`)).map(({ choices }) => choices[0].delta);
    expect.soft([deltas.map((delta) => delta.content).join(''), deltas.flatMap((delta) => delta.tool_calls ?? [])]).toEqual(['Never.', []]);
  }
});

test('an empty, refused or broken reply is a failed turn, and an unknown ending is not', async ({ app, model }) => {
  const refuses: Script = answers(200, completion({ content: null, refusal: 'I will not.' }));
  const broken = ['error', 'network_error', 'content_filter'].map((reason) => ends(reason, 'It was'));
  const scripts = [says(''), says(' \n'), says('<think>Hm.</think>'), refuses, ...broken];
  for (const script of scripts) {
    model.script = script;
    for (const stream of [false, true]) await app.status('POST', '/v1/chat/completions', { messages: [user('Hi')], stream, cuecard: { character_id: 'mira', user_id: 'lin' } });
  }
  await expectTraces(app, []);
  const outcomes = async () => (await app.get<Activity>('/api/activity')).rows.flatMap(({ turn }) => turn?.status ?? []);
  await expect.poll(outcomes).toEqual(scripts.flatMap(() => ['failed', 'failed']));

  model.script = ends('a_new_reason', 'It was');
  await new Gateway(app).hear('Hi');
  await expectTraces(app, [['Hi', 'It was']]);
  expect((await app.turn({}, '')).state.vars.turns, 'a bot may finish with no words').toBe(2);
});
