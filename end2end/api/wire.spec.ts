// The gateway on the wire: errors under 200, the hidden tag, keep-alives, browsers and the lesser routes.
import { join } from 'node:path';
import { type Client, WHO } from '../support/client.js';
import { movableClock } from '../support/clock.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway, user } from '../support/gateway.js';
import { chunk, END, ends, says, stream } from '../support/model.js';
import { answers } from '../support/peer.js';
import { add, READY } from '../support/shorthand.js';

const COMPLETIONS = '/v1/chat/completions';
const REWRITE = { event: 'reply.before_send', actions: [{ type: 'reply_replace', pattern: 'robot', with: 'gull' }] };

/** The raw text of a streamed reply. `heard` is called with all of it so far, each time that more comes. */
async function rawStream(app: Client, heard: (text: string) => void): Promise<string> {
  const response = await app.fetch('POST', COMPLETIONS, { messages: [user('Hi')], stream: true, cuecard: WHO });
  let text = '';
  await response.body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: (more) => heard((text += more)) }));
  return text;
}

test('an error under status 200 reaches the client with its message', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('trust', 1)] });
  const gateway = new Gateway(app);
  for (const body of [{ error: { message: '余额不足' } }, { error: '余额不足' }, { base_resp: { status_code: 1008, status_msg: '余额不足' } }]) {
    model.script = answers(200, body);
    await expect.soft(gateway.ask('Hi')).rejects.toThrow('余额不足');
    await expect.soft(gateway.hear('Hi')).rejects.toThrow('余额不足');
    model.script = (response) => stream(response).end(`data: ${JSON.stringify(body)}\n\n`);
    await expect.soft(gateway.hear('Hi')).rejects.toThrow('余额不足');
  }
  expect((await app.state()).trust).toBe(50);
});

test('the hidden tag is read and hidden in any quoting, paired, fenced or cut off', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', self_report: true });
  const quoted = ["''", '“”', '‘’', '＂＂'].map(([open, close]) => `<cue trust=${open}+1${close}/>`);
  const tags = [...quoted, '<Cue TRUST="+1">', '<cue trust="+1">\n</cue>', '\n```html\n<cue trust="+1"/>\n```', '<cue trust="+1" mood="hap'];
  const gateway = new Gateway(app);
  for (const [n, tag] of tags.entries()) {
    model.script = ends('length', ...`Aye.${tag}`);
    const replies = [await gateway.ask(`Whole ${n}`), await gateway.hear(`Streamed ${n}`)].map((reply) => reply?.trimEnd());
    expect.soft([...replies, (await app.state()).trust], tag).toEqual(['Aye.', 'Aye.', 52 + 2 * n]);
  }
  const code = 'Try:\n```html\n<b>bold</b>\n```';
  model.script = says(...code);
  expect(await gateway.hear('Some code?')).toBe(code);
});

test("a provider's keep-alive passes through before any text", async ({ app, model }) => {
  let finish = () => {};
  model.script = (response) => {
    stream(response).write(': queued\n\n');
    finish = () => void (response.writableEnded || response.end(chunk({ content: 'Here.' }) + END));
  };
  expect(await rawStream(app, () => finish())).toMatch(/^:.*Here\./s);
});

test('a held reply sends keep-alives of its own, and then names its role once', async ({ app, model }) => {
  await app.hook(REWRITE);
  let finish = () => {};
  model.script = (response) => {
    stream(response).write(chunk({ role: 'assistant', content: '' }) + chunk({ role: 'assistant', content: 'A robot' }));
    finish = () => void (response.writableEnded || response.end(chunk({ content: '.' }) + END));
  };
  const text = await rawStream(app, (text) => /^:/m.test(text) && finish());
  expect([text.match(/"role"/g)?.length, /gull/.test(text), /robot/.test(text)]).toEqual([1, true, false]);
});

test('a reply that takes over ten minutes still commits', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('trust', 1)] });
  const clock = movableClock(join(app.folder, 'clock'));
  await app.restart(clock.env);
  let send: (text: string) => void = () => {};
  model.script = (response) => {
    send = (text) => void (text === END ? response.end(text) : response.write(text));
    stream(response).write(chunk({ content: '0' }));
  };
  for await (const { choices } of await new Gateway(app).open('A saga, please')) {
    if (!choices[0].delta.content) continue;
    const minutes = Number(choices[0].delta.content) + 2;
    clock.setAhead(minutes);
    send(minutes > 24 ? END : chunk({ content: String(minutes) }));
  }
  expect((await app.state()).trust).toBe(51);
});

test('a page of another site may call /v1 with a key, and nothing else', async ({ app, model }) => {
  const origin = 'https://chat.example';
  const preflight = { origin, 'access-control-request-method': 'POST', 'access-control-request-headers': 'authorization,x-cuecard-user' };
  const allowed = async (client: Client, method: string, path: string) => {
    const { status, headers } = await client.fetch(method, path, method === 'POST' ? { messages: [user('Hi')] } : undefined);
    const [site, names, cookies] = ['origin', 'headers', 'credentials'].map((name) => headers.get(`access-control-allow-${name}`));
    return { status, isOpen: site === '*' || site === origin, names, cookies };
  };
  expect(await allowed(app.as('', preflight), 'OPTIONS', COMPLETIONS)).toMatchObject({
    isOpen: true,
    names: expect.stringMatching(/authorization.*x-cuecard-user/i),
    cookies: null,
  });
  expect(await allowed(app.with({ origin }), 'POST', COMPLETIONS)).toMatchObject({ status: 200, isOpen: true });
  expect(await allowed(app.as('', { origin }), 'POST', COMPLETIONS)).toMatchObject({ status: 401, isOpen: true });
  expect(await allowed(app.as('', preflight), 'OPTIONS', '/api/events')).toMatchObject({ isOpen: false });
  expect(await allowed(app.with({ origin }), 'GET', '/api/hooks')).toMatchObject({ isOpen: false });
  expect(model.sent).toHaveLength(1);
});

test('one model can be fetched, embeddings pass through, and the Responses API is told where to go', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: '米拉' });
  const bot = await app.key();
  const { openai } = new Gateway(bot);
  for (const listed of (await openai.models.list()).data) expect.soft(await openai.models.retrieve(listed.id)).toEqual(listed);
  await expect(openai.models.retrieve('nobody')).rejects.toMatchObject({ status: 404 });
  await expect(openai.responses.create({ model: 'mira', input: 'Hi' })).rejects.toThrow(/chat.completions/i);

  const [asked, vectors] = [{ model: 'tiny', input: ['潮', 'tide'] }, { data: [{ embedding: [0.25] }, { embedding: [-1] }] }];
  model.script = answers(200, vectors);
  expect([await bot.post('/v1/embeddings', asked), model.last]).toEqual([vectors, asked]);
  expect(model.requests.at(-1)).toMatchObject({ path: '/v1/embeddings', headers: { authorization: 'Bearer the-model-key' } });
});
