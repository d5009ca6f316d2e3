// A group played on the server.
import type { Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { gather, LINES, PLAY } from '../support/groups.js';
import { numbered } from '../support/model.js';
import { answers } from '../support/peer.js';
import { add, contents, count, READY } from '../support/shorthand.js';
import type { Fields, Note } from '../support/wire.js';

const play = (app: Client, message: string, more: Fields = {}) => app.post(PLAY, { message, user_id: 'lin', user_name: '小林', ...more });
const speakers = (lines: Note[]) => lines.map((line) => (line.narrator ? 'narrator' : line.speaker_id || line.user_id));

test.beforeEach(async ({ app, model }) => {
  model.script = numbered();
  await gather(app, { config: { speaker_strategy: 'round_robin', auto_narrate: false } });
});

test('one member answers, as a turn, and knows who said what', async ({ app, model }) => {
  await app.hook({ event: READY, actions: [add('trust', 1)] });
  const { lines } = await play(await app.key(), 'Tea?');
  expect(lines).toMatchObject([{ user_id: 'lin', content: 'Tea?' }, { speaker_id: 'wren', content: 'Reply 1.' }]);
  await play(app, 'Coffee.', { user_id: 'bo', user_name: 'Bo' });
  expect(model.prompt).toMatch(/Otto hums.*小林\W+Tea\?.*Wren\W+Reply 1\..*Bo\W+Coffee\./);
  expect(await app.transcript({ group_id: 'g', conversation_id: 'g' })).toEqual(['Tea?', 'Reply 1.', 'Coffee.', 'Reply 2.']);
  const trust = async (character_id: string, user_id: string) => (await app.state({ character_id, user_id })).trust;
  expect([await trust('wren', 'lin'), await trust('otto', 'bo'), await trust('otto', 'lin')]).toEqual([51, 51, 50]);
});

test('everyone who is mentioned answers, and max_replies asks for more', async ({ app }) => {
  expect(speakers((await play(app, '@Iris and @Otto, a word')).lines)).toEqual(['lin', 'iris', 'otto']);
  expect(speakers((await play(app, 'All of you', { max_replies: 3, conversation_id: 'attic' })).lines)).toEqual(['lin', 'wren', 'otto', 'iris']);
  expect(speakers((await play(app, 'Nobody', { max_replies: 0 })).lines)).toEqual(['lin']);
  expect((await app.get(LINES)).total).toBe(4);
});

test('the narrator plays too, and each line keeps its reasons', async ({ app }) => {
  await app.put('/api/groups/g', { config: { speaker_strategy: 'round_robin', auto_narrate: true } });
  const { lines } = await play(app, "Let's go to the pier.");
  expect(speakers(lines)).toEqual(['lin', 'narrator', 'wren']);
  await app.restart();
  const { messages } = await app.get(LINES);
  expect(messages).toMatchObject([{}, { why: { decision: { narrate_trigger: 'scene_change' } } }, { why: { decision: { speaker_id: 'wren' } } }]);
});

test('hooks run for the picks that are played, and a block ends the play', async ({ app, model }) => {
  await app.hook({ event: 'group.speaker.selected', actions: [count('picked')] });
  await app.hook({ event: 'group.message.received', conditions: { message_contains: 'spam' }, actions: [{ type: 'block', reply: 'Hush.' }] });
  await play(app, 'Two of you', { max_replies: 2 });
  expect(await play(app, 'spam')).toMatchObject({ lines: [{ content: 'spam' }], blocked: { reply: 'Hush.' } });
  const { logs } = await app.get('/api/hooks/logs?event_type=group.speaker.selected');
  expect([logs.map((log) => log.character_id), model.sent.length]).toEqual([['otto', 'wren'], 2]);
});

test('a streamed play sends each part, its text and its line, and then the whole', async ({ app }) => {
  const response = await app.fetch('POST', PLAY, { message: 'Two of you', user_id: 'lin', max_replies: 2, stream: true });
  type PlayEvent = { text?: string; line?: Note; done?: { lines: Note[] } };
  const events = [...(await response.text()).matchAll(/^data: ?(\{.*)$/gm)].map(([, json]) => JSON.parse(json) as PlayEvent);
  expect(events.map((event) => Object.keys(event)).join(' ')).toMatch(/^line( part( text)+ line){2} done$/);
  expect(events.map((event) => event.text).join('')).toBe('Reply 1.Reply 2.');
  expect(events.at(-1)?.done?.lines).toEqual(events.flatMap((event) => event.line ?? []));
});

test('a part whose model fails stays open, and is played later', async ({ app, model }) => {
  const working = model.script;
  model.script = answers(500, { error: { message: 'Out of memory' } });
  const failed = await app.fetch('POST', PLAY, { message: 'Tea?', user_id: 'lin' });
  expect([failed.ok, await failed.text()]).toEqual([false, expect.stringContaining('Out of memory')]);
  expect(await app.get(LINES)).toMatchObject({ messages: [{ content: 'Tea?' }], waiting: [{ speaker_id: 'wren' }] });
  model.script = working;
  expect(await play(app, '')).toMatchObject({ lines: [{ speaker_id: 'wren' }], waiting: [] });
});

test('parts can be written by hand or skipped, with no model', async ({ app, model }) => {
  const byHand = { by_hand: true };
  expect((await play(app, '@Otto @Iris', byHand)).waiting).toMatchObject([{ speaker_id: 'otto' }, { speaker_id: 'iris' }]);
  expect((await play(app, '', { ...byHand, line: 'Aye.' })).lines).toMatchObject([{ speaker_id: 'otto', content: 'Aye.' }]);
  expect((await play(app, '', { ...byHand, skip: true })).waiting).toEqual([]);
  expect([contents((await app.get(LINES)).messages), model.sent]).toEqual([['@Otto @Iris', 'Aye.'], []]);
});
