// Which hooks an event runs: patterns, scopes, conditions, permissions and trigger modes.
import { type Client, draft } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { add, FAILS, fired, fixture, inTurn, jsonLines, statuses } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

/** A hook's conditions, what the event adds, and whether the hook fires. */
type Case = [conditions: Fields, event: Fields, fires: boolean];

async function fires(app: Client, hook: Fields, event: Fields = {}): Promise<boolean> {
  return fired(await app.dryRun('ping', { hooks: [draft(hook)], ...event })).length > 0;
}

async function check(app: Client, cases: Case[], hook: Fields = {}): Promise<void> {
  for (const [conditions, event, expected] of cases) {
    expect.soft(await fires(app, { conditions, ...hook }, event), JSON.stringify([conditions, event])).toBe(expected);
  }
}

const said = (message: string): Fields => ({ payload: { message } });
const at = (time: string): Fields => ({ now: `2027-03-01T${time}Z` });

test('it fires what NekoBot fired, in the same order', async ({ app }) => {
  type Recorded = { hooks: Fields[]; request: Fields; fired: string[] };
  for (const [line, recorded] of jsonLines<Recorded>(fixture('nekobot-matches.jsonl')).entries()) {
    const answer = await app.post('/api/hooks/test', { ...recorded.request, hooks: recorded.hooks });
    expect.soft(fired(answer), `line ${line + 1}`).toEqual(recorded.fired);
  }
});

test('patterns and aliases', async ({ app }) => {
  const cases: [string, string, boolean][] = [
    ['*', 'shop.purchase', true],
    ['shop.*', 'shop.cart.add', true],
    ['shop.*', 'shop', false],
    ['shop.*', 'shopping.cart', false],
    ['shop*', 'shopping', false],
    ['*.add', 'cart.add', false],
    ['Shop.purchase', 'shop.purchase', false],
    ['商店.*', '商店.购买', true],
    ['pipeline.*', 'pipeline.before_model_call', false],
    ['model.*', 'pipeline.before_model_call', true],
    ['pipeline.stream_chunk', 'model.on_stream_chunk', true],
    ['character.turn.after', 'character.after_turn.finished', true],
    ['character.memory.recalled', 'character.before_turn.after_memory_retrieve', true],
    ['state.changed', 'character.state.changed', true],
  ];
  for (const [event, event_type, expected] of cases) {
    expect.soft(await fires(app, { event }, { event_type }), `${event} on ${event_type}`).toBe(expected);
  }
  expect((await app.emit('pipeline.after_reply_send')).event.type).toBe('reply.after_send');
});

test('lower priority runs first, ties go by creation, and an edit keeps its place', async ({ app }) => {
  await app.hook({ id: 'c', event: 'shop.buy' });
  await app.hook({ id: 'b', event: '*' });
  await app.hook({ id: 'a', event: 'shop.*', scope: 'user', user_id: 'lin' });
  await app.hook({ id: 'early', event: 'shop.buy', priority: 99, conditions: { mood_is: 'calm' } });
  await app.put('/api/hooks/c', { name: 'Edited' });
  expect(fired(await app.emit('shop.buy'))).toEqual(['early', 'c', 'b', 'a']);
  await app.restart();
  expect(fired(await app.emit('shop.buy'))).toEqual(['early', 'c', 'b', 'a']);
});

test('a scope compares its own id and no other', async ({ app }) => {
  const mine = { character_id: 'mira', user_id: 'lin', conversation_id: 'porch' };
  for (const scope of ['character', 'user', 'conversation']) {
    for (const key of Object.keys(mine)) {
      expect.soft(await fires(app, { scope, ...mine }, { [key]: 'other' }), key).toBe(key !== `${scope}_id`);
    }
    expect.soft(await fires(app, { scope }), `${scope} with no id`).toBe(true);
  }
  expect(await fires(app, { scope: 'global', user_id: 'other' })).toBe(true);
});

test('identity, mood and thresholds', async ({ app }) => {
  const stats = 'affection trust familiarity dependency security jealousy energy mood_intensity'.split(' ');
  await check(app, [
    [{ character_id: 'mira', user_id: 'lin' }, {}, true],
    [{ character_id: 'mira', user_id: 'Lin' }, {}, false],
    [{ user_id: 10001 }, { user_id: '10001' }, true],
    [{ event_source: 'api_test' }, {}, true],
    [{ channel: 'qq' }, { metadata: { channel: 'qq' } }, true],
    [{ channel: 'qq' }, { payload: { channel: 'web' }, metadata: { channel: 'qq' } }, false],
    [{ mood_is: '平静' }, {}, true],
    [{ mood_is: 'sad' }, { context: { mood: '伤心' } }, true],
    [{ mood_is_not: 'angry' }, { context: { mood: '生气' } }, false],
    [{ mood_is: 'wistful' }, { context: { mood: 'wistful' } }, true],
    [{ trust_gte: 'lots' }, {}, true],
    [{ trust_lte: 'lots' }, {}, false],
    ...stats.flatMap((stat): Case[] => [
      [{ [`${stat}_gte`]: 0.4, [`${stat}_lte`]: 0.4 }, { context: { [stat]: 0.4 } }, true],
      [{ [`${stat}_gte`]: 0.4 }, { context: { [stat]: 0.39 } }, false],
      [{ [`${stat}_lte`]: 0.4 }, { context: { [stat]: 0.41 } }, false],
    ]),
  ]);
});

test('groups of conditions, and an unknown key anywhere in them', async ({ app }) => {
  const [yes, no, typo] = [{ trust_gte: 50 }, { energy_lte: 5 }, { trsut_gte: 50 }];
  await check(app, [
    [{}, {}, true],
    [{ ...yes, ...no }, {}, false],
    [{ all: [yes, { any: [no, { not: no }] }] }, {}, true],
    [{ any: [no, no] }, {}, false],
    [{ not: { ...yes, ...no } }, {}, true],
    [{ not: yes }, {}, false],
    [{ not: typo }, {}, false],
    [{ any: [yes, typo] }, {}, false],
  ]);
  const either: Case[] = [
    [{ ...no, ...yes }, {}, true],
    [{ user_id: 'other', mood_is: 'calm' }, {}, true],
    [no, {}, false],
    [{}, {}, true],
    [{ ...yes, ...typo }, {}, false],
  ];
  await check(app, either, { condition_logic: 'or' });
});

test.describe('a UTC machine with users in Shanghai', () => {
  test.use({ env: { CUECARD_TIMEZONE: 'Asia/Shanghai' } });

  test("times and weekdays are local, inclusive by the minute, and a hook's zone wins", async ({ app }) => {
    const [night, lunch] = [{ time_range: ['22:00', '06:00'] }, { time_range: ['12:00', '12:30'] }];
    await check(app, [
      [night, at('19:50:00'), true],
      [night, at('23:00:00'), false],
      [lunch, at('03:59:59'), false],
      [lunch, at('04:00:00'), true],
      [lunch, at('04:30:59'), true],
      [lunch, at('04:31:00'), false],
      [lunch, { now: '2027-03-01T12:10:00+08:00' }, true],
      [{ weekday_in: ['mon'] }, at('15:59:00'), true],
      [{ weekday_in: ['mon'] }, at('16:00:00'), false],
    ]);
    const summerAndWinter: Case[] = [
      [lunch, { now: '2027-07-01T16:10:00Z' }, true],
      [lunch, { now: '2027-01-01T16:10:00Z' }, false],
    ];
    await check(app, summerAndWinter, { timezone: 'America/New_York' });
  });
});

test("with no zone set, the machine's is used", async ({ install }) => {
  const app = await (await install({ TZ: 'Asia/Tokyo' })).start();
  await check(app, [[{ time_range: ['9:00', '9:00'] }, at('00:00:30'), true]]);
});

test('text, tools and expressions', async ({ app }) => {
  const keys = { message_contains: ['发票', 'AI'] };
  await check(app, [
    [keys, said('我需要开发票'), true],
    [keys, said('这个AI很好'), true],
    [keys, said('ａｉ？'), true],
    [keys, said('Maine'), false],
    [keys, {}, false],
    [{ message_contains: 'кот' }, said('Мой КОТ спит'), true],
    [{ message_contains: 'кот' }, said('который час'), false],
    [{ message_contains: 'C++' }, said('I like C++.'), true],
    [{ message_contains: '' }, said('anything'), false],
    [{ message_contains: ['', ' '] }, said('any thing'), false],
    [{ reply_contains: 'sorry' }, { payload: { reply: 'Sorry!' } }, true],
    [{ reply_contains: 'sorry' }, said('Sorry!'), false],
    [{ message_matches: '^/roll \\d+$' }, said('/roll 20'), true],
    [{ message_matches: '^(a+)+$' }, said(`${'a'.repeat(5000)}!`), false],
    [{ tool_name_in: ['search', 'draw'] }, { payload: { tool_name: 'draw' } }, true],
    [{ tool_name_in: ['search'] }, {}, false],
    [{ expr: 'payload.price * 2 > state.trust and user_id == "lin"' }, { payload: { price: 26 } }, true],
    [{ expr: 'payload.price * 2 > state.trust' }, { payload: { price: 25 } }, false],
    [{ expr: 'vars.never_set > 3' }, {}, false],
    [{ expr: 'message' }, said(''), false],
  ]);
});

test('a chance follows its seed and its odds', async ({ app }) => {
  const rolls = (chance: number) => inTurn(100, (seed) => fires(app, { id: 'h', conditions: { chance } }, { seed }));
  expect(await rolls(0)).not.toContain(true);
  expect(await rolls(1)).not.toContain(false);
  const some = await rolls(0.3);
  expect(Math.abs(some.filter(Boolean).length - 30)).toBeLessThan(20);
  expect(await rolls(0.3)).toEqual(some);

  await app.hook({ conditions: { chance: 0.5 } });
  expect(new Set(await inTurn(40, async () => (await app.emit()).hooks_triggered)).size).toBe(2);
});

test('channel permissions: a denial wins, and is logged only once the conditions hold', async ({ app }) => {
  await app.hook({ permissions: { channels: ['qq', 'web'], deny_channels: ['web'] }, actions: [add('trust', 1)] });
  await app.hook({ permissions: { deny_channels: ['qq'] } });
  await app.hook({ permissions: { channels: ['sms'] }, conditions: { trust_lte: 0 } });
  for (const [channel, expected] of Object.entries({
    qq: ['success', 'denied'],
    web: ['denied', 'success'],
    '': ['denied', 'success'],
  })) {
    expect(statuses(await app.emit('ping', { metadata: { channel } })), channel).toEqual(expected);
  }
  expect((await app.state()).trust).toBe(51);
});

test('each once-mode fires once for its own key, across a restart', async ({ app }) => {
  for (const id of ['turn', 'conversation', 'user']) await app.hook({ id, trigger_mode: `once_per_${id}` });
  expect(fired(await app.emit('ping', { turn_id: 't1' }))).toEqual(['turn', 'conversation', 'user']);
  await app.restart();
  const steps: [Fields, string[]][] = [
    [{ turn_id: 't2' }, ['turn']],
    [{ turn_id: 't2' }, []],
    [{ turn_id: 't2', conversation_id: 'attic' }, ['turn', 'conversation']],
    [{ user_id: 'bo' }, ['turn', 'user']],
    [{ conversation_id: '' }, ['turn', 'conversation']],
    [{ conversation_id: '' }, ['turn', 'conversation']],
  ];
  for (const [event, expected] of steps) {
    const { logs } = await app.emit('ping', event);
    expect(logs.map((log) => log.hook_id), JSON.stringify(event)).toEqual(expected);
  }
  expect((await app.delete('/api/marks?hook_id=conversation&conversation_id=porch')).removed).toBe(1);
  expect(fired(await app.emit())).toEqual(['turn', 'conversation']);
});

test('a once-mark is spent only if something worked', async ({ app }) => {
  const trigger_mode = 'once_per_conversation';
  await app.hook({ trigger_mode, actions: [FAILS] });
  await app.hook({ trigger_mode, actions: [FAILS, add('trust', 1)] });
  await app.hook({ trigger_mode, permissions: { channels: ['qq'] } });
  expect(statuses(await app.emit())).toEqual(['failed', 'partial', 'denied']);
  expect(statuses(await app.emit('ping', { payload: { channel: 'qq' } }))).toEqual(['failed', 'success']);
  expect(statuses(await app.emit()), 'a spent mark comes before permissions').toEqual(['failed']);
});
