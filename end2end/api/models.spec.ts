// Named models: whose turn goes where, fallback, and what the calls cost.
import { type Client, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { chunk, completion, END, type Model, says, stream } from '../support/model.js';
import { answers, type Script } from '../support/peer.js';
import { count, inDays, READY } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

const USAGE = { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 400 } };
const metered: Script = answers(200, { ...completion({ content: 'Counted.' }), usage: USAGE });

/** Stores the model `own`, which falls back on `default`, and gives it to the character. */
async function giveOwnModel(app: Client, spare: Model, fields: Fields = {}): Promise<void> {
  await app.create('models', { id: 'own', url: `${spare.url}/v1`, key: 'its-own-key', model: 'large', fallback_id: 'default', ...fields });
  await app.create('characters', { id: 'mira', name: 'Mira', model_id: 'own' });
}

test("a character's model wins over the client's, and each model gets its own key", async ({ app, model, spare }) => {
  await giveOwnModel(app, spare);
  await app.restart();
  await new Gateway(app).ask('Hi', { model: 'the-clients-choice' });
  await new Gateway(app, { 'X-Cuecard-Character': 'otto' }).ask('Hi');
  expect([spare.sent, model.sent]).toMatchObject([[{ model: 'large' }], [{ model: 'scripted' }]]);
  expect([spare, model].map(({ requests }) => requests[0].headers.authorization)).toEqual(['Bearer its-own-key', 'Bearer the-model-key']);
});

test('a key is never shown, survives an edit, and does not move to another host', async ({ app, model, spare }) => {
  await giveOwnModel(app, spare);
  const shown = await app.get('/api/models/own');
  expect(shown.model).toMatchObject({ key: '', has_key: true });
  const everything = [shown, await app.get('/api/models'), await app.get('/api/export'), await app.put('/api/models/own', shown.model)];
  expect(JSON.stringify(everything)).not.toContain('its-own-key');
  await new Gateway(app).ask('One');
  await app.put('/api/models/own', { url: `${model.url}/v1` });
  await new Gateway(app).ask('Two');
  expect([spare, model].map(({ requests }) => requests[0].headers.authorization)).toEqual(['Bearer its-own-key', undefined]);
});

test('the settings are the model `default`, and a mistake in a model is named', async ({ app, model }) => {
  await app.put('/api/models/default', { model: 'renamed' });
  expect((await app.get('/api/settings')).settings).toMatchObject({ llm_model: 'renamed', llm_url: `${model.url}/v1` });
  const valid = { id: 'm', url: `${model.url}/v1`, model: 'small' };
  for (const [field, value] of Object.entries({ url: 'not a url', timeout_s: -1, price_in: -1 })) {
    expect.soft((await app.post('/api/models', { ...valid, [field]: value }, 400)).problems[0].path).toBe(`/${field}`);
  }
  await app.create('models', valid);
  await app.post('/api/models', valid, 409);
  await app.delete('/api/models/m');
  await app.get('/api/models/m', 404);
});

test('the fallback answers after a dropped connection, a timeout, 429 or 5xx, in the same turn', async ({ app, model, spare }) => {
  await giveOwnModel(app, spare);
  await app.hook({ event: READY, actions: [count('turns')] });
  const silent: Script = () => undefined;
  const gateway = new Gateway(app);
  for (const [n, fault] of [answers(429), answers(503), ((response) => response.destroy()) as Script, silent].entries()) {
    spare.script = fault;
    if (fault === silent) await app.put('/api/models/own', { timeout_s: 0.2 });
    expect.soft([await gateway.ask(`Whole ${n}`), await gateway.hear(`Streamed ${n}`)]).toEqual(['Hello there.', 'Hello there.']);
  }
  expect([model.sent.length, model.last.model, (await app.state()).vars]).toEqual([8, 'scripted', { turns: 8 }]);
});

test('there is no fallback after a 400, or once text has reached the client', async ({ app, model, spare }) => {
  await giveOwnModel(app, spare);
  spare.script = answers(400, { error: { message: 'Too long' } });
  await expect(new Gateway(app).ask('Hi')).rejects.toThrow('Too long');
  let drop = () => {};
  spare.script = (response) => {
    stream(response).write(chunk({ content: 'Once' }));
    drop = () => void response.destroy();
  };
  const listen = async () => {
    for await (const { choices } of await new Gateway(app).open('Hi')) if (choices[0].delta.content) drop();
  };
  await expect(listen()).rejects.toThrow(/model/);
  expect(model.sent).toEqual([]);
});

test('when every model fails, the client gets the last error and model.failed is raised once', async ({ app, model, spare }) => {
  await giveOwnModel(app, spare);
  await app.put('/api/models/default', { fallback_id: 'own' });
  await app.hook({ event: 'model.failed', actions: [count('alerts')] });
  const conditions = { expr: 'payload.error is defined' };
  for (const event of ['*', 'model.*']) await app.hook({ event, conditions, actions: [count('wildcards')] });
  [spare.script, model.script] = [answers(500, { error: { message: 'First' } }), answers(503, { error: { message: 'Last' } })];
  await expect(new Gateway(app).ask('Hi')).rejects.toMatchObject({ status: 503, error: { message: 'Last' } });
  await expect.poll(async () => (await app.state()).vars).toEqual({ alerts: 1 });
  expect((await app.get('/api/hooks/events?event_type=model.failed')).events).toMatchObject([WHO]);
  expect([spare.sent.length, model.sent.length]).toEqual([1, 1]);
});

test('past its daily tokens a model counts as failed, until the next day', async ({ app, model, spare }) => {
  await app.restartAt('2031-03-01T12:00:00Z');
  await giveOwnModel(app, spare, { daily_token_limit: 2000 });
  spare.script = metered;
  const gateway = new Gateway(app);
  expect([await gateway.ask('One'), await gateway.ask('Two'), await gateway.ask('Three')]).toEqual(['Counted.', 'Counted.', 'Hello there.']);
  await app.restart();
  await gateway.ask('Four');
  await app.restartAt('2031-03-02T00:01:00Z');
  expect([await gateway.ask('Five'), model.sent.length]).toEqual(['Counted.', 2]);
});

test('usage counts every call, regenerates too, by character, user, model and day', async ({ app, spare }) => {
  await giveOwnModel(app, spare, { price_in: 2, price_out: 10, price_cached: 0.5, fallback_id: '' });
  spare.script = metered;
  await new Gateway(app).ask('Hi');
  spare.script = (response) => stream(response).end(chunk({ content: 'Hi.' }) + END.replace('data: [', `${chunk({}, null, { choices: [], usage: USAGE })}data: [`));
  await new Gateway(app).hear('Hi');
  const tokens = { calls: 2, prompt_tokens: 2000, completion_tokens: 200, cached_tokens: 800, estimated_calls: 0 };
  const cost = expect.closeTo((1200 * 2 + 800 * 0.5 + 200 * 10) / 1e6, 9);
  for (const [by, key] of Object.entries({ character: 'mira', user: 'lin', model: 'own' })) {
    expect.soft((await app.get(`/api/usage?by=${by}`)).rows).toEqual([{ key, ...tokens, cost }]);
  }
  await app.restartAt(inDays(3));
  expect((await app.get('/api/usage?by=day')).rows).toEqual([{ key: expect.stringMatching(/^\d{4}-\d\d-\d\d$/), ...tokens, cost }]);
  expect((await app.get('/api/usage?days=2')).rows).toEqual([]);
  await app.get('/api/usage?by=colour', 400);
});

test('tokens that a provider does not report are estimated, and shown as such', async ({ app, model }) => {
  model.script = says('word '.repeat(100));
  await new Gateway(app).hear('Hi');
  const [row] = (await app.get('/api/usage?by=model')).rows;
  expect(row).toMatchObject({ key: 'default', calls: 1, estimated_calls: 1 });
  expect([row.prompt_tokens > 0, row.completion_tokens > 50, row.completion_tokens < 250]).toEqual([true, true, true]);
});

test("a model's test streams, fails on an empty reply, and takes no fallback", async ({ app, model, spare }) => {
  await giveOwnModel(app, spare);
  expect([await app.post('/api/models/own/test'), spare.last]).toMatchObject([{ success: true, reply: 'Hello there.' }, { stream: true }]);
  for (const script of [says(''), answers(503)]) {
    spare.script = script;
    expect.soft(await app.post('/api/models/own/test')).toMatchObject({ success: false, error: { message: expect.stringMatching(/./) } });
  }
  expect(model.sent).toEqual([]);
});

test('a key that was typed in does not follow a change of the start-up address', async ({ app, model, spare }) => {
  await app.put('/api/settings', { llm_url: null, llm_key: null });
  await app.restart({ CUECARD_LLM_URL: `${model.url}/v1` });
  await app.put('/api/settings', { llm_key: 'typed-in-the-admin' });
  await new Gateway(app).ask('One');
  await app.restart({ CUECARD_LLM_URL: `${spare.url}/v1` });
  await new Gateway(app).ask('Two');
  expect([model, spare].map(({ requests }) => requests[0].headers.authorization)).toEqual(['Bearer typed-in-the-admin', undefined]);
});

test('a refused key is an outage, and is not repeated to anyone', async ({ app, model }) => {
  await app.hook({ event: 'model.failed', actions: [{ type: 'var_set', name: 'cause', value: '{{ payload.error }}' }] });
  model.script = answers(403, { error: { message: 'Bad key: the-model-key' } });
  await expect(new Gateway(app).ask('Hi')).rejects.not.toThrow('the-model-key');
  await expect.poll(async () => (await app.state()).vars.cause).toContain('Bad key: [the key]');
});
