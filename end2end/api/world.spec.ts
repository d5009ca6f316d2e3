// The WorldEngine: who speaks next, and when the narrator steps in.
import type { Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { says } from '../support/model.js';
import { answers, type Script } from '../support/peer.js';
import { fixture, inTurn, jsonLines, range } from '../support/shorthand.js';
import type { Decision, Fields } from '../support/wire.js';

const CAST = ['Wren', 'Otto', 'Iris', 'Pell'];

const decide = (app: Client, message: string, more: Fields = {}): Promise<Decision> =>
  app.post('/api/world/decide', { message, character_ids: CAST, ...more });

/** Lets the cast talk among themselves, and answers who spoke. */
async function converse(app: Client, turns: number, more: Fields): Promise<string[]> {
  const spoken = [CAST[0]];
  await inTurn(turns, async () => {
    const recent_messages = spoken.slice(0, -1).map((speaker_id) => ({ speaker_id, content: 'Well.' }));
    spoken.push((await decide(app, 'Well.', { last_speaker: spoken.at(-1), recent_messages, ...more })).speaker_id);
  });
  return spoken.slice(1);
}

test('it decides as NekoBot decided', async ({ app }) => {
  for (const { request, ...decision } of jsonLines<Fields>(fixture('nekobot-decisions.jsonl'))) {
    expect.soft(await app.post('/api/world/decide', request), JSON.stringify(request)).toMatchObject(decision);
  }
});

test('the five tiers answer in order, each with its confidence and reasons', async ({ app }) => {
  const relations = [
    { character_id: 'Wren', affection: 100 },
    { character_id: 'Otto', affection: 40, familiarity: 40 },
    { character_id: 'Iris', trust: 80 },
  ];
  const [plot, summary] = [{ participants: ['a stranger', 'Otto'] }, { summary: 'Otto finds the chart.' }];
  const cases: [string, Fields, string, string, number][] = [
    ['@Pell?', { active_plot_node: plot, relations }, 'Pell', 'mention', 0.95],
    ['Pell?', { active_plot_node: plot, relations }, 'Otto', 'plot', 0.85],
    ['Pell?', { active_plot_node: summary }, 'Otto', 'plot', 0.85],
    ['Pell?', { relations }, 'Iris', 'relation', 0.7],
    ['Pell?', { relations: [] }, 'Pell', 'keyword', 0.75],
    ['Anyone?', {}, 'Otto', 'rotation', 0.5],
  ];
  for (const [message, more, speaker_id, cause, confidence] of cases) {
    const decision = await decide(app, message, { last_speaker: 'Wren', ...more });
    const reasons = { reason: expect.stringMatching(/\w/), reason_zh: expect.stringMatching(/\p{Script=Han}/u) };
    expect.soft(decision, cause).toMatchObject({ speaker_id, cause, confidence, ...reasons });
    expect.soft(decision.candidates.map((candidate) => candidate.character_id).sort()).toEqual(CAST.toSorted());
  }
});

test('names are found as people write them', async ({ app }) => {
  const names = ['Nobody', 'Jo', 'Joan', 'Otto Marsh', '小红', '小明', '小明哥', 'さくら', 'Вера'];
  const characters = Object.fromEntries(names.map((name, n) => [`id${n}`, { name, aliases: n === 3 ? ['Captain'] : [] }]));
  const cases: [string, string, string][] = [
    ['@Joan, tea?', 'Joan', 'mention'],
    ['@小红 你觉得小明怎样', '小红', 'mention'],
    ['在吗＠小明哥', '小明哥', 'mention'],
    ['@小明 和 @小红 都来', '小明', 'mention'],
    ['@ＪＯ hi', 'Jo', 'mention'],
    ['@captain', 'Otto Marsh', 'mention'],
    ['@id7', 'さくら', 'mention'],
    ['Morning, otto.', 'Otto Marsh', 'keyword'],
    ['我觉得Jo不错', 'Jo', 'keyword'],
    ['さくらはどう？', 'さくら', 'keyword'],
    ['Привет, ВЕРА', 'Вера', 'keyword'],
    ['A joke on the веранда, a веранда joke', 'Nobody', 'rotation'],
  ];
  const cast = { character_ids: Object.keys(characters), characters };
  for (const [message, name, cause] of cases) {
    const decision = await decide(app, message, cast);
    expect.soft([characters[decision.speaker_id].name, decision.cause], message).toEqual([name, cause]);
  }
  expect((await decide(app, 'Mail post@Joan.example', cast)).cause).not.toBe('mention');
});

test('rotation is a ring, a plot rotates among its participants, and nobody waits long', async ({ app }) => {
  expect(await converse(app, 5, {})).toEqual(['Otto', 'Iris', 'Pell', 'Wren', 'Otto']);
  const active_plot_node = { participants: ['Otto', 'Iris', 'Pell'] };
  expect(await converse(app, 4, { active_plot_node })).toEqual(['Otto', 'Iris', 'Pell', 'Otto']);
  const spoken = await converse(app, 60, { strategy: 'natural', relations: [{ character_id: 'Otto', affection: 100 }] });
  expect(range(45).filter((start) => new Set(spoken.slice(start, start + 16)).size < CAST.length)).toEqual([]);
});

test('each strategy keeps its own rule', async ({ app }) => {
  const scene = {
    ...{ last_speaker: 'Otto', narrator_id: 'Pell', relations: [{ character_id: 'Pell', affection: 9 }] },
    recent_messages: ['Wren', 'Otto', 'Wren'].map((speaker_id) => ({ speaker_id, content: 'Well.' })),
  };
  const cases = [
    ['mention', '@Iris', 'Iris'],
    ['mention', 'Anyone?', 'Wren'],
    ['round_robin', '@Wren', 'Iris'],
    ['relevance', 'Ask Iris.', 'Iris'],
    ['relevance', 'Anyone?', 'Pell'],
    ['narrator_driven', '@Iris', 'Pell'],
    ['natural', 'Iris, what do you make of it?', 'Iris'],
    ['natural', 'And then?', 'Wren'],
  ];
  for (const [strategy, message, speaker_id] of cases) {
    expect.soft(await decide(app, message, { ...scene, strategy }), message).toMatchObject({ speaker_id, strategy });
  }
  const draw = (more: (n: number) => Fields) =>
    inTurn(60, async (n) => (await decide(app, '', { strategy: 'random', ...more(n) })).speaker_id);
  expect(new Set(await draw(() => ({})))).toEqual(new Set(CAST));
  expect(await draw((seed) => ({ seed }))).toEqual(await draw((seed) => ({ seed })));
});

test('narration has its triggers, in order, before or after the speaker', async ({ app }) => {
  const level = (name: string) => ({ active_plot_node: { level: name } });
  const moves = ['咱们换个地方聊', '去码头看看吧', '她離開了茶館', '终于到达山顶', '我们走！', "Let's go to the pier"];
  const stays = ['别离开', '去年很冷，对吧', "Don't leave me", 'The leaves are falling'];
  type Case = [string, Fields, string, string];
  const cases: Case[] = [
    ...moves.map((message): Case => [message, {}, 'scene_change', 'before']),
    ...stays.map((message): Case => [message, {}, '', '']),
    ['Hm.', { turn_count: 5 }, 'interval', 'after'],
    ['Hm.', { turn_count: 0 }, '', ''],
    ['Hm.', { turn_count: 5, narrate_interval: 3 }, '', ''],
    ['Hm.', { turn_count: 5, narrate_interval: 0 }, '', ''],
    ['Hm.', level('important'), '', ''],
    ['Hm.', { turn_count: 5, ...level('turning_point') }, 'turning_point', 'after'],
    [moves[0], { turn_count: 5 }, 'scene_change', 'before after'],
    [moves[0], level('ending'), 'ending', 'before after'],
  ];
  for (const [message, more, trigger, when] of cases) {
    const narration = await app.post('/api/world/narrate', { message, ...more });
    expect.soft(narration, message).toMatchObject({ should_narrate: trigger !== '', trigger });
    expect.soft(await decide(app, message, more), message).toMatchObject({
      narrate_trigger: trigger,
      should_narrate_before: when.includes('before'),
      should_narrate_after: when.includes('after'),
    });
  }
});

test('an odd scene gets a member of the cast, and an empty cast a 400', async ({ app }) => {
  const scenes: Fields[] = [
    { message: null, characters: null, relations: null, recent_messages: null, active_plot_node: null, last_speaker: null },
    { last_speaker: 'gone', relations: [{ character_id: 'gone', trust: 99 }], characters: { gone: { name: 'Hi' } } },
    { characters: { Wren: { name: '' }, Otto: null, Iris: { name: 'Hi' }, Pell: { name: 'Hi' } } },
    { character_ids: ['Wren', 'Wren'], last_speaker: 'Wren' },
    { message: '@去'.repeat(100_000) },
  ];
  for (const strategy of ['world_engine', 'natural', 'round_robin', 'relevance', 'narrator_driven']) {
    for (const scene of scenes) expect.soft(CAST).toContain((await decide(app, 'Hi', { ...scene, strategy })).speaker_id);
  }
  expect((await app.post('/api/world/decide', { message: 'Hi' }, 400)).problems[0].path).toBe('/character_ids');
});

test.describe('the llm strategy', () => {
  const llm = { strategy: 'llm' };

  test("takes the model's speaker and its word on narration", async ({ app, model }) => {
    model.script = says('Here you are:\n```json\n{"speaker": "Iris", "narrate": true}\n```');
    const decision = await decide(app, '@Otto the kettle', llm);
    expect(decision).toMatchObject({ speaker_id: 'Iris', strategy: 'llm', fallback: null, narrate_trigger: 'model' });
    for (const word of [...CAST, 'the kettle']) expect(model.prompt).toContain(word);
    expect(await app.post('/api/world/narrate', { message: 'Hm.', ...llm })).toMatchObject({ should_narrate: true });
  });

  test('falls back to the rules, and says so', async ({ app, model }) => {
    const byRules = { speaker_id: 'Otto', confidence: 0.95, fallback: expect.stringMatching(/\w/) };
    await app.put('/api/settings', { llm_timeout_s: 1 });
    const faults: Script[] = [says('{"speaker": "Zed"}'), says('Bananas.'), answers(500), answers(200), () => undefined];
    for (model.script of faults) expect.soft(await decide(app, '@Otto', llm)).toMatchObject(byRules);
    model.script = says('{"speaker": "Iris"}');
    expect(await decide(app, '@Otto', { ...llm, characters: { Iris: { muted: true } } })).toMatchObject(byRules);

    await app.put('/api/settings', { llm_url: null });
    expect(await decide(app, '@Otto', llm)).toMatchObject(byRules);
    const narration = await app.post('/api/world/narrate', { message: '我们走', ...llm });
    expect(narration).toMatchObject({ trigger: 'scene_change', fallback: byRules.fallback });
  });
});
