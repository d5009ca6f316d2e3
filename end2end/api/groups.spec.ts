// Stored group chats.
import type { Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { gather, LINES } from '../support/groups.js';
import { says } from '../support/model.js';
import { add, atOnce, contents, inTurn, READY, say } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

const IN_A_RING = { speaker_strategy: 'round_robin' };

const next = async (app: Client, message: string, from: Fields = { user_id: 'lin' }): Promise<string> =>
  (await app.post(LINES, { message, ...from })).decision.speaker_id;

test('a group keeps its history, turn count and last speaker through a crash and an edit', async ({ app }) => {
  await gather(app, { config: IN_A_RING });
  expect(await next(await app.key(), 'Morning.', { speaker_id: 'otto' })).toBe('iris');
  await app.restart();
  await app.put('/api/groups/g', { name: 'Renamed', turn_count: 0, last_speaker: '' });
  expect(await next(app, 'Tea?')).toBe('iris');
  await app.post(LINES, { message: 'Rain falls.', narrator: true });
  expect(await next(app, '')).toBe('iris');
  expect((await app.get('/api/groups/g')).group).toMatchObject({ turn_count: 2, last_speaker: 'otto' });
  expect(contents((await app.get(LINES)).messages)).toEqual(['Morning.', 'Tea?', 'Rain falls.']);

  await app.delete(LINES);
  expect((await app.get(LINES)).messages).toEqual([]);
  expect((await app.get('/api/groups/g')).group).toMatchObject({ turn_count: 0, last_speaker: '' });
});

test('lines sent at once are all counted, and go when their group does', async ({ app }) => {
  const group = await gather(app);
  const answers = await atOnce(20, (n) => app.post(LINES, { message: `Line ${n}`, user_id: 'lin' }));
  expect(new Set(answers.map((answer) => answer.turn_count)).size).toBe(20);
  await app.delete('/api/groups/g');
  await app.post(LINES, { message: 'Anyone?' }, 404);
  await app.create('groups', group);
  expect((await app.get(LINES)).messages).toEqual([]);
});

test('a muted member never speaks, and a mention-only one when named', async ({ app }) => {
  const group = await gather(app, { members: { wren: { muted: true }, otto: { mention_only: true, aliases: ['船长'] } } });
  expect(group.config).toMatchObject({ speaker_strategy: 'natural' });
  for (const speaker_strategy of ['natural', 'world_engine', 'mention', 'round_robin', 'random', 'relevance']) {
    await app.put('/api/groups/g', { config: { speaker_strategy } });
    expect.soft(await inTurn(3, () => next(app, '@Wren hello')), speaker_strategy).toEqual(['iris', 'iris', 'iris']);
  }
  expect(await next(app, '@船长 你好')).toBe('otto');
  await app.put('/api/groups/g', { character_ids: ['wren'], config: { auto_narrate: false } });
  expect(await app.post(LINES, { message: 'Anyone?' })).toMatchObject({ decision: { speaker_id: '' }, steps: [] });
  expect((await app.post(LINES, { message: 'Boo.', speaker_id: 'ghost' }, 400)).problems[0].path).toBe('/speaker_id');
});

test("the relation that counts is each member's with the last speaker, and a plot comes first", async ({ app }) => {
  const pair = (char_a: string, char_b: string, affection: number) => ({ char_a, char_b, affection });
  const relations = [pair('iris', 'wren', 60), pair('wren', 'otto', 10), pair('otto', 'iris', 90)];
  await gather(app, { relations, config: { speaker_strategy: 'world_engine' } });
  expect(await next(app, 'Well.', { speaker_id: 'wren' })).toBe('iris');
  expect(await next(app, 'Well.', { speaker_id: 'iris' })).toBe('otto');
  await app.put('/api/groups/g', { active_plot_node: { participants: ['wren'] } });
  expect(await app.post(LINES, { message: 'Well.', compare: true })).toMatchObject({
    decision: { speaker_id: 'wren' },
    alternatives: expect.arrayContaining([{ strategy: 'relevance', speaker_id: 'otto' }]),
  });
});

test('the steps put the narrator around the speaker, and the events run hooks', async ({ app }) => {
  await gather(app, { config: { ...IN_A_RING, narrate_interval: 2 } });
  await app.hook({ event: 'group.*', conditions: { channel: 'qq' }, actions: [say('{{ message }}')] });
  await app.hook({ event: 'group.speaker.selected', actions: [add('trust', 1)] });
  const post = (message: string) => app.post(LINES, { message, user_id: 'lin', channel: 'qq' });
  const kinds = async (message: string) => (await post(message)).steps.map((step) => step.kind);

  const { steps, logs, effects } = await post('我们走');
  expect(steps).toMatchObject([
    { kind: 'narrator', prompt: expect.stringContaining('我们走') },
    { kind: 'speaker', speaker_id: 'wren', prompt: expect.stringContaining('Wren hums.') },
  ]);
  const raised = ['group.message.received', 'group.speaker.selected', 'group.narration.requested'];
  expect([[...new Set(logs.map((log) => log.event_type))], effects.messages[0]]).toEqual([raised, '我们走']);
  expect((await app.state({ character_id: 'wren' })).trust).toBe(51);
  expect([await kinds('Hm.'), await kinds('Hm.')]).toEqual([['speaker', 'narrator'], ['speaker']]);
  await app.put('/api/groups/g', { config: { auto_narrate: false } });
  expect(await kinds('我们走')).toEqual(['speaker']);
});

test("a speaker's step plays through the gateway as a turn, and the narrator's as none", async ({ app, model }) => {
  await gather(app, { config: { speaker_strategy: 'llm' } });
  await app.hook({ event: READY, actions: [add('trust', 1)] });
  model.script = says('{"speaker": "iris", "narrate": true}');
  const { steps } = await app.post(LINES, { message: 'Who has the chart?', user_id: 'lin' });
  expect(steps.map((step) => step.kind).sort()).toEqual(['narrator', 'speaker']);
  for (const { kind, request } of steps) {
    await app.post('/v1/chat/completions', { ...request, stream: false });
    expect(model.prompt).toContain('Who has the chart?');
    if (kind === 'speaker') expect(model.prompt.split('Iris hums.')).toHaveLength(2);
  }
  expect((await app.get('/api/hooks/logs')).logs).toMatchObject([{ character_id: 'iris', user_id: 'lin' }]);
});

test("a line under the narrator's id takes no turn, and picks nobody a second time", async ({ app }) => {
  await gather(app, { narrator_id: 'voice' });
  await app.hook({ event: 'group.speaker.selected' });
  await next(app, "Let's go to the pier.");
  const answer = await app.post(LINES, { message: 'They arrive.', speaker_id: 'voice' });
  expect(answer).toMatchObject({ turn_count: 1, logs: [], steps: [{ kind: 'speaker' }] });
});

test("one cast plays in many chats, and a step's turn records no line of its own", async ({ app, model }) => {
  await gather(app, { config: { ...IN_A_RING, auto_narrate: false } });
  await app.post(LINES, { message: 'Up here.', user_id: 'bo', conversation_id: 'attic' });
  const [step] = (await app.post(LINES, { message: 'Down here.', user_id: 'lin' })).steps;
  await app.post('/v1/chat/completions', { ...step.request, stream: false });
  await app.post(LINES, { message: 'Hello there.', speaker_id: step.speaker_id });
  expect(model.prompt).not.toContain('Up here.');
  expect(contents((await app.get(LINES)).messages)).toEqual(['Down here.', 'Hello there.']);
  expect(contents((await app.get(`${LINES}?conversation_id=attic`)).messages)).toEqual(['Up here.']);
  expect(await app.transcript({ group_id: 'g', conversation_id: 'g' })).toEqual(['Down here.', 'Hello there.']);
});
