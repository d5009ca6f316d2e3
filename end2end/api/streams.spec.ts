// Streamed replies through the gateway.
import type { ServerResponse } from 'node:http';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { chunk, completion, DONE, END, says, stream } from '../support/model.js';
import { answers } from '../support/peer.js';
import { add, READY, sleep } from '../support/shorthand.js';

const CHECKPOINTS = Object.entries({
  conversation: 'before_receive',
  pipeline: 'before_attachments after_attachments before_knowledge after_knowledge',
  character: 'before_turn.started after_profile_load after_memory_retrieve after_world_book_match after_reaction_plan',
  'character.before_turn': 'finished',
  prompt: 'before_render after_render',
  model: 'before_call on_stream_chunk after_call',
  reply: 'before_send after_send',
  '': 'character.after_turn.started character.after_state_update character.after_turn.finished memory.after_extract',
}).flatMap(([prefix, names]) => names.split(' ').map((name) => (prefix ? `${prefix}.${name}` : name)));

test('a streamed turn raises every checkpoint in order, and commits before it ends', async ({ app, model }) => {
  await app.hook({ event: 'model.on_stream_chunk', actions: [add('energy', -1), add('trust', 1)] });
  model.script = says('One ', 'two ', 'three.');
  const { data, response } = await new Gateway(app).open('Count.').withResponse();
  const energies = [];
  for await (const { choices } of data) if (choices[0].finish_reason) energies.push((await app.state()).energy);
  expect(energies).toEqual([69]);
  const timeline = await app.get(`/api/turns/${response.headers.get('x-cuecard-turn')}`);
  expect(timeline.events.map(({ type }) => type)).toEqual([...CHECKPOINTS, 'state.changed', 'relationship.changed']);
  expect(timeline).toMatchObject({ sent: model.last.messages, state_before: { energy: 70 }, state_after: { energy: 69 } });
});

test('the first delta arrives before the model ends, and a client that leaves ends the turn', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('energy', -5)], trigger_mode: 'once_per_user' });
  const elsewhere = { scope: 'user', user_id: 'bo', actions: [{ type: 'block', reply: 'No.' }] };
  await app.hook({ event: 'reply.before_send', ...elsewhere });
  let upstream: ServerResponse | undefined;
  model.script = (response) => (upstream = stream(response)).write(chunk({ content: 'Once' }));
  const { data, response } = await new Gateway(app).open('A story?').withResponse();
  expect(response.headers.get('x-accel-buffering')).toBe('no');
  for await (const { choices } of data) if (choices[0].delta.content === 'Once') break;

  await expect.poll(() => upstream?.destroyed).toBe(true);
  await expect.poll(async () => (await app.get(`/api/turns/${response.headers.get('x-cuecard-turn')}`)).status).toBe('failed');
  expect([(await app.state()).energy, (await app.turn()).state.energy]).toEqual([70, 65]);
});

test('the hidden tag is never seen, wherever it is split, and other brackets are', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', self_report: true });
  const gateway = new Gateway(app);
  const [shown, tag] = ['a<b [笑] <cute> <cues> <3', '<cue trust="+1"/>'];
  const splits = [...tag].map((_, at) => [shown + tag.slice(0, at), tag.slice(at)]);
  for (const [index, pieces] of [...splits, [...(shown + tag)]].entries()) {
    model.script = says(...pieces);
    expect.soft(await gateway.hear(`Message ${index}`), pieces.join('|')).toBe(shown);
  }
  expect((await app.state()).trust).toBe(50 + splits.length + 1);
  for (const [sent, heard] of [['So <c', 'So <c'], ['Cut off<cue trust="+', 'Cut off']]) {
    model.script = says(sent);
    expect.soft([await gateway.hear(sent), await gateway.ask(sent)]).toEqual([heard, heard]);
  }
});

test('text that comes a byte at a time, with comments and CRLF, arrives intact', async ({ app, model }) => {
  model.script = async (response) => {
    stream(response).write(': warming up\r\n\r\n');
    for (const byte of Buffer.from(chunk({ content: '你好🙂' }).replaceAll('\n', '\r\n'))) {
      response.write(Buffer.of(byte));
      if (byte > 127) await sleep(5);
    }
    response.end(END);
  };
  expect(await new Gateway(app).hear('Hi')).toBe('你好🙂');
});

test('reasoning, usage and unknown fields pass through, and a tag in reasoning does nothing', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', self_report: true });
  const sent = [
    chunk({ role: 'assistant', content: '', reasoning_content: '<cue trust="+3"/>' }),
    chunk({ content: 'Hi.', reasoning_content: '' }, null, { odd: [1] }),
    chunk({}, 'length'),
    chunk({}, null, { choices: [], usage: { total_tokens: 9 } }),
  ];
  model.script = (response) => stream(response).end(sent.join('') + DONE);
  const heard = await new Gateway(app).chunks('Hi', { stream_options: { include_usage: true } });
  expect(heard).toEqual(sent.map((event): unknown => JSON.parse(event.slice('data: '.length))));
  expect([model.last.stream_options, (await app.state()).trust]).toEqual([{ include_usage: true }, 50]);
});

test('a stream needs a finish reason or [DONE]; any other end is an error that changes nothing', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('energy', -5)] });
  const gateway = new Gateway(app);
  const hear = (message: string, ending: (response: ServerResponse) => unknown) => {
    model.script = (response) => stream(response).write(chunk({ content: 'Once' }), () => ending(response));
    return gateway.hear(message);
  };
  const failures: [(response: ServerResponse) => unknown, RegExp][] = [
    [(response) => response.end(), /model/],
    [(response) => response.destroy(), /model/],
    [(response) => response.end(`data: {"error": {"message": "Out of memory"}}\n\n${DONE}`), /Out of memory/],
    [(response) => response.end(`event: error\ndata: {"message": "Overloaded"}\n\n${DONE}`), /Overloaded/],
    [(response) => response.end(`data: {"object": "error", "message": "Too long"}\n\n${DONE}`), /Too long/],
    [(response) => response.end(chunk({}, 'error') + DONE), /error/],
    [(response) => response.end(`data: {"choices": [{"delta": \n\n${END}`), /not JSON/],
  ];
  for (const [ending, cause] of failures) await expect.soft(hear('Hi', ending)).rejects.toThrow(cause);
  await app.put('/api/settings', { llm_timeout_s: 0.5 });
  await expect.soft(hear('Hi', () => undefined)).rejects.toThrow(/silent/);
  await app.put('/api/settings', { llm_timeout_s: null });
  expect((await app.state()).energy).toBe(70);
  for (const end of [DONE, chunk({}, 'stop')]) expect(await hear(end, (response) => response.end(end))).toBe('Once');
  expect((await app.state()).energy).toBe(60);
});

test('a tag is hidden in content that comes as parts, and in a repeat of the whole reply', async ({ app, model }) => {
  const thought = { type: 'thinking', thinking: 'Hm.' };
  const [tagged, plain] = ['Hi<cue trust="+1"/>', 'Hi'].map((text) => [thought, { type: 'text', text }]);
  const repeat = { choices: [{ index: 0, delta: {}, message: { content: tagged }, finish_reason: 'stop' }] };
  model.script = (response) => stream(response).end(chunk({ content: tagged }) + chunk({}, null, repeat) + DONE);
  const gateway = new Gateway(app);
  expect(await gateway.chunks('Hello')).toMatchObject([{ choices: [{ delta: { content: plain } }] }, { choices: [{ message: { content: plain } }] }]);
  model.script = answers(200, completion({ content: tagged }));
  expect(await gateway.ask('Again')).toEqual(plain);
});

for (const [scope, id] of [['character', 'mira'], ['user', 'lin'], ['conversation', 'porch']]) {
  test(`a hook for one ${scope} holds a stream in order to rewrite it`, async ({ app, model }) => {
    const actions = [{ type: 'reply_replace', pattern: '.+', with: 'Hush.' }];
    await app.hook({ event: 'reply.before_send', scope, [`${scope}_id`]: id, actions });
    expect([await new Gateway(app).hear('Hello.'), model.sent.length]).toEqual(['Hush.', 1]);
  });
}
