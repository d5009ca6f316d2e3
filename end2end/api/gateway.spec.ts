// The OpenAI-compatible gateway: what it adds, what it leaves alone, tools and failures.
import { expect, test } from '../support/fixtures.js';
import { assistant, Gateway, system, user } from '../support/gateway.js';
import { chunk, completion, DONE, says, stream } from '../support/model.js';
import { answers, type Script } from '../support/peer.js';
import { add, atOnce, count, inject, inTurn, READY } from '../support/shorthand.js';

test('it adds to the last user message, and all else passes through both ways', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [inject('Whisper.')] });
  const reply = { ...completion({ content: 'Hi.', reasoning_content: 'Hm <cue/>' }), usage: { total_tokens: 9 }, odd: [1] };
  model.script = answers(200, reply);
  const cached = { type: 'text', text: 'Look:', cache_control: { type: 'ephemeral' } };
  const picture = { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } };
  const [earlier, later] = [[system('Be Mira.'), user('One'), { ...assistant('Two'), reasoning_content: '' }], system('Note')];
  const more = { top_k: 7, temperature: 0.1, tools: [{ type: 'function', function: { name: 'tide' } }] };
  const messages = [...earlier, { role: 'user', content: [cached, picture] }, later];

  const bot = new Gateway(await app.key());
  const { data, response } = await bot.complete([], { ...more, messages, cuecard: { channel: 'qq' } }).withResponse();
  expect(data).toEqual(reply);
  const added = { type: 'text', text: expect.stringContaining('Whisper.') };
  const forwarded = [...earlier, { role: 'user', content: [cached, picture, added] }, later];
  expect(model.last).toEqual({ model: 'scripted', ...more, messages: forwarded });
  expect(JSON.stringify(model.requests[0].headers)).not.toMatch(/cuecard-|porch/i);

  const timeline = await app.get(`/api/turns/${response.headers.get('x-cuecard-turn')}`);
  expect(timeline).toMatchObject({ status: 'finished', reply: 'Hi.', sent: null });
  expect(timeline.events[2].payload).toMatchObject({ message: 'Look:', attachments: [{ type: 'image' }] });
});

test('a model that names a character gets the card, in a prefix that moods leave alone', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: '米拉', description: 'Keeps the ferry.', self_report: true });
  await app.hook({ event: READY, actions: [inject('Mood: {{ state.mood }}')] });
  const gateway = new Gateway(app, { 'X-Cuecard-User': 'lin', 'X-Cuecard-Conversation': 'porch' });
  const opening = [system('Be brief.'), user('One'), assistant('Two')];
  await gateway.ask([...opening, user('Three')], { model: '米拉' });
  await app.setState({ mood: 'angry', energy: 3 });
  await gateway.ask([...opening, user('Three'), assistant('Four'), user('Five')], { model: 'mira' });

  const [calm, angry] = model.sent;
  expect(angry.messages.slice(0, 3)).toEqual(calm.messages.slice(0, 3));
  expect([angry.model, angry.messages[0].content]).toEqual(['scripted', expect.stringMatching(/(?=.*ferry).*brief/s)]);
  expect(angry.messages.at(-1)?.content).toMatch(/^Five.*Mood: angry/s);
  expect(angry.messages.slice(1).map(({ role }) => role), 'strict templates allow no later one').not.toContain('system');

  await new Gateway(app).ask('Hello.', { model: 'another-model' });
  expect([model.last.model, model.prompt]).toEqual(['another-model', expect.not.stringContaining('ferry')]);
  const { data } = await gateway.openai.models.list();
  expect(data.map(({ id }) => id)).toEqual(expect.arrayContaining(['scripted', expect.stringMatching(/mira|米拉/)]));
});

test('the same history is a regenerate, streamed or not, whatever the system text', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('energy', -5)] });
  const gateway = new Gateway(app);
  await gateway.ask([system('It is 8:00.'), user('Hi')]);
  await gateway.hear([system('It is 8:01.'), user('Hi')]);
  expect([(await app.state()).energy, model.sent[1].messages[1]]).toEqual([65, model.sent[0].messages[1]]);
  await gateway.ask([user('Hi'), assistant('Hello there.'), user('Hi')]);
  await atOnce(10, (n) => gateway.hear(`Message ${n}`));
  expect((await app.state()).energy).toBe(10);
});

for (const streamed of [false, true]) {
  test(`a tool call leaves the turn open, and its result continues it (streamed: ${streamed})`, async ({ app, model }) => {
    await app.hook({ event: READY, actions: [add('energy', -5), inject('Whisper.')] });
    const actions = [count('steps'), { type: 'var_set', name: 'result', value: '{{ payload.tool_result }}' }];
    await app.hook({ event: 'tool.*', conditions: { tool_name_in: ['tide'] }, actions });
    const call = { id: 'call_1', type: 'function', function: { name: 'tide', arguments: '{"port":"Hull"}' } };
    const asks = { role: 'assistant', content: null, tool_calls: [call] };
    const parts = [{ ...call, function: { name: 'tide', arguments: '{"port":' } }, { function: { arguments: '"Hull"}' } }];
    const chunks = parts.map((part) => chunk({ role: 'assistant', tool_calls: [{ index: 0, ...part }] })).join('');
    model.script = streamed
      ? (response) => stream(response).end(chunks + chunk({}, 'tool_calls') + DONE)
      : answers(200, completion(asks, 'tool_calls'));

    const gateway = new Gateway(app);
    const request = { model: 'scripted', messages: [user('Tide?')] };
    const { completions } = gateway.openai.chat;
    const { choices } = await (streamed ? completions.stream(request).finalChatCompletion() : completions.create(request));
    expect([choices[0].message.tool_calls, (await app.state()).energy]).toMatchObject([[call], 70]);

    model.script = says('Low.');
    const messages = [user('Tide?'), asks, { role: 'tool', tool_call_id: 'call_1', content: 'low' }];
    expect(await (streamed ? gateway.hear([], { messages }) : gateway.ask([], { messages }))).toBe('Low.');
    expect(model.last.messages).toEqual([model.sent[0].messages[0], ...messages.slice(1)]);
    expect(await app.state()).toMatchObject({ energy: 65, vars: { steps: 2, result: 'low' } });
    const { events } = await app.get('/api/hooks/events?event_type=tool.before_call');
    expect(events).toMatchObject([{ payload: { tool_args: { port: 'Hull' } } }]);
  });
}

test('a block answers without the model, and a rewrite spans chunks', async ({ app, model }) => {
  const block = { conditions: { message_contains: 'spam' }, actions: [{ type: 'block', reply: 'Not today.' }] };
  await app.hook({ event: 'conversation.before_receive', ...block });
  await app.hook({ event: 'reply.before_send', actions: [{ type: 'reply_replace', pattern: 'a robot', with: 'a gull' }] });
  model.script = says('I am a ro', 'bot.');
  const gateway = new Gateway(app);
  expect([await gateway.ask('spam'), await gateway.hear('spam!'), model.sent]).toEqual(['Not today.', 'Not today.', []]);
  expect([await gateway.ask('Who?'), await gateway.hear('Who?!')]).toEqual(['I am a gull.', 'I am a gull.']);
});

test('a client that asks for a stream gets one, though the model answers whole', async ({ app, model }) => {
  const tool_calls = [{ id: 'call_1', type: 'function', function: { name: 'tide', arguments: '{}' } }];
  model.script = answers(200, { ...completion({ content: 'Wait.<cue/>', tool_calls }, 'tool_calls'), usage: { total_tokens: 9 } });
  const streamed = new Gateway(app).openai.chat.completions.stream({ model: 'scripted', messages: [user('Tide?')] });
  expect(await streamed.finalChatCompletion()).toMatchObject({
    choices: [{ message: { content: 'Wait.', tool_calls }, finish_reason: 'tool_calls' }],
    usage: { total_tokens: 9 },
  });
});

test('a base URL that lacks /v1, or has it twice, is told so', async ({ app }) => {
  for (const client of [app, await app.key()]) {
    for (const base of ['', '/v1/v1']) {
      const both = [await client.post(`${base}/chat/completions`, {}, 404), await client.get(`${base}/models`, 404)];
      for (const answer of both) expect.soft(JSON.stringify(answer)).toContain('end in /v1');
    }
  }
});

test("a failing model gives an error in OpenAI's shape that names the cause, and changes nothing", async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('energy', -5)], trigger_mode: 'once_per_user' });
  const gateway = new Gateway(app);
  const fails = async (status: number, message: RegExp) => {
    const error = { status, error: { message: expect.stringMatching(message) } };
    await expect.soft(gateway.ask('Hi')).rejects.toMatchObject(error);
    await expect.soft(gateway.hear('Hi')).rejects.toMatchObject(error);
  };
  const faults: [Script, number, RegExp][] = [
    [answers(429, { error: { message: 'Slow down' } }), 429, /^Slow down$/],
    [(response) => response.writeHead(500).end('<h1>Oops</h1>'), 500, /Oops/],
    [(response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<html>'), 502, /model/],
    [answers(200, { choices: { 0: { message: { content: 'Hi<cue/>' } } } }), 502, /no reply/],
    [(response) => response.destroy(), 502, /model/],
    [() => undefined, 504, /model/],
  ];
  for (const [script, status, message] of faults) {
    model.script = script;
    await app.put('/api/settings', { llm_timeout_s: status === 504 ? 0.2 : null });
    await fails(status, message);
  }
  expect((await app.state()).energy).toBe(70);
  await app.put('/api/settings', { llm_timeout_s: null });
  model.script = says('Back.');
  expect([await gateway.ask('Hi'), (await app.state()).energy]).toEqual(['Back.', 65]);

  await app.put('/api/settings', { llm_url: null });
  await expect(gateway.ask('Hi')).rejects.toMatchObject({ status: 503, code: 'no_model' });
  for (const body of ['{', {}, { messages: 'Hi' }, { messages: [user('Hi')], cuecard: 7 }]) {
    expect.soft(await app.post('/v1/chat/completions', body, 400)).toMatchObject({ error: { message: expect.any(String) } });
  }
});

test("an upstream's Retry-After passes through, and its key goes to no other address", async ({ app, model, receiver }) => {
  receiver.script = answers(429, { error: { message: 'Later' } }, { 'retry-after': '7' });
  await app.put('/api/settings', { llm_url: `${receiver.url}/v1` });
  const response = await app.fetch('POST', '/v1/chat/completions', { messages: [user('Hi')] });
  expect([response.headers.get('retry-after'), receiver.requests[0].headers.authorization]).toEqual(['7', undefined]);
  expect(model.requests).toEqual([]);
});

test('a tool result that is sent again counts once', async ({ app, model }) => {
  await app.hook({ event: 'tool.*', actions: [add('trust', 1)] });
  const gateway = new Gateway(app);
  const asks = (id: string) => ({ role: 'assistant', tool_calls: [{ id, type: 'function', function: { name: id, arguments: '{}' } }] });
  const messages: object[] = [user('Tide?')];
  for (const [id, times] of [['tide', 1], ['moon', 2]] as const) {
    model.script = answers(200, completion(asks(id), 'tool_calls'));
    await inTurn(times, () => gateway.complete([], { messages }));
    messages.push(asks(id), { role: 'tool', tool_call_id: id, content: 'low' });
  }
  model.script = says('Low.');
  await gateway.ask([], { messages });
  expect((await app.state()).trust).toBe(54);
});

test('two pictures with no words are two turns', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('energy', -5)] });
  for (const name of ['a', 'b']) {
    const content = [{ type: 'image_url', image_url: { url: `data:image/png;base64,${name}` } }];
    await new Gateway(app).ask([], { messages: [{ role: 'user', content }] });
  }
  expect([model.sent.length, (await app.state()).energy]).toEqual([2, 60]);
});
