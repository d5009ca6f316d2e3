// `Idempotency-Key` on the POSTs of a bot. Events have their own tests.
import type { Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway, IDENTITY } from '../support/gateway.js';
import { gather, LINES, PLAY } from '../support/groups.js';
import { numbered } from '../support/model.js';
import { answers } from '../support/peer.js';
import { atOnce, contents, count, inTurn, READY } from '../support/shorthand.js';

const keyed = (app: Client, key = 'k') => app.with({ 'Idempotency-Key': key });

test('a group line is recorded once, however it is retried', async ({ app }) => {
  await gather(app);
  const post = () => keyed(app).post(LINES, { message: 'Tea?', user_id: 'lin' });
  const [first, ...repeats] = await atOnce(4, post);
  await app.restart();
  for (const repeat of [...repeats, await post()]) expect(repeat).toEqual(first);
  await keyed(await app.key()).post(LINES, { message: 'From another bot', user_id: 'bo' });
  expect(contents((await app.get(LINES)).messages)).toEqual(['Tea?', 'From another bot']);
});

test('a play that is retried after a failure records its line once, and after success calls no model', async ({ app, model }) => {
  await gather(app, { config: { auto_narrate: false } });
  const body = { message: 'Tea?', user_id: 'lin' };
  model.script = answers(500);
  expect(await keyed(app).status('POST', PLAY, body)).toBeGreaterThanOrEqual(500);
  model.script = numbered();
  const [played, repeat] = await inTurn(2, () => keyed(app).post(PLAY, body));
  expect([repeat, model.sent.length]).toEqual([played, 2]);
  expect(contents((await app.get(LINES)).messages)).toEqual(['Tea?', 'Reply 1.']);
});

test('each step of a turn happens once', async ({ app }) => {
  await app.hook({ event: READY, actions: [count('turns')] });
  await app.hook({ event: 'tool.before_call', actions: [count('tools')] });
  const [turn, again] = await atOnce(2, () => keyed(app, 'begin').begin());
  expect(again).toEqual(turn);
  await inTurn(2, () => keyed(app, 'tool').post(`/api/turns/${turn.turn_id}/tools`, { tool_name: 'tide', tool_args: {} }));
  await inTurn(2, () => keyed(app, 'finish').finish(turn));
  expect([(await keyed(app, 'begin').begin()).turn_id, (await app.state()).vars]).toEqual([turn.turn_id, { turns: 1, tools: 1 }]);
});

test('a retried completion gets the first reply, streamed or not', async ({ app, model }) => {
  model.script = numbered();
  const kept = { cuecard: { keep_history: true } };
  const gateway = (key: string) => new Gateway(app, { ...IDENTITY, 'Idempotency-Key': key });
  expect(await inTurn(2, () => gateway('whole').ask('One', kept))).toEqual(['Reply 1.', 'Reply 1.']);
  expect(await inTurn(2, () => gateway('streamed').hear('Two', kept))).toEqual(['Reply 2.', 'Reply 2.']);
  expect(await app.transcript()).toEqual(['One', 'Reply 1.', 'Two', 'Reply 2.']);
});
