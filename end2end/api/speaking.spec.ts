// A character that speaks first: in its own words, within its limits, and knowing afterwards what it said.
import type { Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { assistant, user } from '../support/gateway.js';
import { held, sayAloud, speak } from '../support/helper.js';
import { says } from '../support/model.js';
import { answers } from '../support/peer.js';
import { contents, count, inMinutes, OVER, remember, say, sleep, wait } from '../support/shorthand.js';

const IDLE = { event: 'conversation.idle', idle_s: 1 };

/** Fetches and acknowledges what waits, or comes within that many seconds. */
async function receive(app: Client, seconds = 10): Promise<string[]> {
  const { messages } = await app.get(`/api/outbox?wait=${seconds}`);
  for (const { id } of messages) await app.post(`/api/outbox/${id}/ack`);
  return contents(messages);
}

test('speak is a turn with the profile, memories and transcript, which ends no silence', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', description: 'A lighthouse keeper.' });
  await app.hook({ event: 'conversation.before_receive', actions: [count('received'), remember('Lin rows.')] });
  await app.hook({ event: OVER, actions: [count('turns')] });
  await app.hook({ ...IDLE, actions: [speak('Ask {{ user }} how it went.')] });
  await app.turn({ message: 'My race is today.', user_name: 'Lin Wei', message_id: 'm' }, 'Good luck!');
  expect(await receive(app)).toEqual(['Hello there.']);
  for (const text of ['lighthouse', 'Lin rows.', 'My race is today.', 'Ask Lin Wei how it went.']) expect(model.prompt).toContain(text);
  expect(model.last.messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'user']);
  expect(await receive(app, 2)).toEqual([]);
  expect(await app.transcript()).toEqual(['My race is today.', 'Good luck!', 'Hello there.']);
  expect((await app.turn({ message: 'My race is today.', message_id: 'm' })).state.vars).toEqual({ received: 1, turns: 2 });
});

test('speak from a turn goes out once, and cannot make the character speak again', async ({ app, model }) => {
  await app.hook({ event: OVER, actions: [speak('Add an afterthought.')] });
  await app.turn({ message_id: 'm' });
  expect(await receive(app)).toEqual(['Hello there.']);
  await app.turn({ message_id: 'm' });
  expect([await receive(app, 2), model.sent.length]).toEqual([[], 1]);
});

test('a nudge that is being written when the user speaks is dropped, with its effects', async ({ app, model }) => {
  const { script, release } = held(says('Too late.'));
  model.script = script;
  const nudge = await app.hook({ ...IDLE, actions: [speak('Nudge.')] });
  await app.hook({ event: OVER, actions: [count('turns')] });
  await app.turn();
  await expect.poll(() => model.requests).toHaveLength(1);
  await app.post(`/api/hooks/${nudge}/toggle`);
  await app.turn({ message: 'Back.' });
  release();
  expect([await receive(app, 2), (await app.state()).vars]).toEqual([[], { turns: 2 }]);
  expect(await app.transcript()).not.toContain('Too late.');
});

test('a nudge that no bot has fetched leaves the transcript and the history', async ({ app }) => {
  await app.hook({ ...IDLE, trigger_mode: 'once_per_user', actions: [say('Psst.')] });
  await app.turn();
  await expect.poll(() => app.transcript()).toContain('Psst.');
  const { history } = await app.turn({ message: 'Back.', keep_history: true });
  expect([contents(history), await app.transcript()]).toEqual([['Hello.', 'Hi.'], ['Hello.', 'Hi.', 'Back.', 'Hi.']]);
});

test('the next prompt shows what it said first, unless the history does', async ({ app }) => {
  await app.hook({ ...IDLE, trigger_mode: 'once_per_user', actions: [sayAloud('Lanterns on Friday?')] });
  await app.turn();
  expect(await receive(app)).toEqual(['Lanterns on Friday?']);
  const history = [user('Hello.'), assistant('Hi.')];
  const prompt = async (fields = {}) => (await app.turn({ message: 'Yes!', message_id: 'm', history, ...fields })).prompt_text;
  expect(await prompt()).toContain('Lanterns');
  expect(await prompt(), 'in a regenerate').toContain('Lanterns');
  expect(await prompt({ history: [...history, assistant('Lanterns on Friday?')] })).not.toContain('Lanterns');
  expect(await prompt({ message: 'And then?', message_id: 'n', history: [] })).not.toContain('Lanterns');
});

test('quiet hours postpone all three kinds of words, and leave a reminder alone', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', initiative: { quiet_hours: ['23:00', '08:00'] } });
  await app.hook({ ...IDLE, actions: [say('One'), sayAloud('Two'), speak('Three'), wait(0.1), say('Reminder')] });
  await app.restartAt('2031-03-01T23:30:00Z');
  await app.turn();
  expect([await receive(app), await receive(app, 1), model.sent]).toEqual([['Reminder'], [], []]);
  await app.restartAt('2031-03-02T08:00:01Z');
  await expect.poll(() => app.transcript()).toEqual(['Hello.', 'Hi.', 'Reminder', 'One', 'Two', 'Hello there.']);
  expect(await receive(app)).toEqual(['One', 'Two', 'Hello there.']);
});

test('the cap counts queued messages, calls no model, and starts afresh with an answer', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', initiative: { max_unanswered: 2 } });
  await app.turn();
  await app.hook({ event: 'timer.cron', cron: '* * * * * *', actions: [speak('Wave.'), count('ticks')] });
  await expect.poll(async () => (await app.state()).vars.ticks).toBeGreaterThan(3);
  expect([(await receive(app)).length, model.sent.length]).toEqual([2, 2]);
  await app.turn({ message: 'Here.' });
  await expect.poll(() => model.sent).toHaveLength(4);
});

test('speak is tried again after an outage, which ends no silence', async ({ app, model }) => {
  model.script = answers(503);
  await app.hook({ ...IDLE, actions: [speak('Nudge.')] });
  await app.hook({ event: 'model.failed', actions: [count('outages')] });
  await app.turn();
  await expect.poll(async () => (await app.state()).vars).toEqual({ outages: 1 });
  await sleep(2000);
  expect(model.sent).toHaveLength(1);
  model.script = says('Still there?');
  await app.restartAt(inMinutes(1));
  expect(await receive(app)).toEqual(['Still there?']);
});

test('a time-aware character knows the hour and the absence, in its own language', async ({ app }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', description: 'She runs a 茶 house.', time_aware: true });
  await app.restartAt('2031-03-01T09:00:00Z');
  await app.turn();
  await app.restartAt('2031-03-04T09:30:10Z');
  const prompt = async () => (await app.turn({ message: '我回来了', message_id: 'm' })).prompt_text;
  expect(await prompt()).toMatch(/Tuesday, 2031-03-04, 09:30.*3 days ago/);
  await app.put('/api/characters/mira', { language: 'zh' });
  expect(await prompt()).toContain('3 天前');
});

test('limits that make no sense are refused with their place', async ({ app }) => {
  const place = async (fields: object) => (await app.post('/api/characters', { name: 'Mira', ...fields }, 400)).problems[0].path;
  expect(await place({ initiative: { quiet_hours: ['23:00'] } })).toBe('/initiative/quiet_hours');
  expect(await place({ initiative: { quiet_hours: ['23:00', 'dawn'] } })).toBe('/initiative/quiet_hours/1');
  expect(await place({ auto_memory_turns: 101 })).toBe('/auto_memory_turns');
});
