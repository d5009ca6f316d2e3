// What a save refuses, what it warns of, and what it takes as people write it.
import { about, draft } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { add, FAILS, fired, say } from '../support/shorthand.js';
import type { Answer, Fields } from '../support/wire.js';

const REFUSED: [Fields, string][] = [
  [{ name: ' ' }, '/name'],
  [{ event: null }, '/event'],
  [{ name: ['x'] }, '/name'],
  [{ priority: 'high' }, '/priority'],
  [{ priority: 1e30 }, '/priority'],
  [{ enabled: 'perhaps' }, '/enabled'],
  [{ scope: 'galaxy' }, '/scope'],
  [{ trigger_mode: 'twice' }, '/trigger_mode'],
  [{ condition_logic: 'xor' }, '/condition_logic'],
  [{ cooldown_s: -1 }, '/cooldown_s'],
  [{ permissions: 'qq' }, '/permissions'],
  [{ conditions: 'trust > 3' }, '/conditions'],
  [{ conditions: { time_range: ['08:00'] } }, '/conditions/time_range'],
  [{ conditions: { time_range: ['08:00', '25:00'] } }, '/conditions/time_range/1'],
  [{ conditions: { any: [{}, { message_matches: '[a-' }] } }, '/conditions/any/1/message_matches'],
  [{ conditions: { expr: 'state.trust >' } }, '/conditions/expr'],
  [{ conditions: { chance: 30 } }, '/conditions/chance'],
  [{ conditions: { weekday_in: ['someday'] } }, '/conditions/weekday_in'],
  [{ event: 'timer.cron', cron: '61 * * * *' }, '/cron'],
  [{ timezone: 'Asia/Atlantis' }, '/timezone'],
  [{ actions: { type: 'log' } }, '/actions'],
  [{ actions: [say('Hi'), { type: 'dance' }] }, '/actions/1/type'],
  [{ actions: [{ content: 'Hi' }] }, '/actions/0/type'],
  [{ actions: [add('charm', 1)] }, '/actions/0/field'],
  [{ actions: [{ ...add('trust', 1), delta: 'lots' }] }, '/actions/0/delta'],
  [{ actions: [{ type: 'reply_replace', pattern: '(', with: '' }] }, '/actions/0/pattern'],
  [{ actions: [{ type: 'webhook', url: 'not a URL' }] }, '/actions/0/url'],
  ...['test', 'logs', 'events', 'stats', 'new', 'validate', 'a/b'].map((id): [Fields, string] => [{ id }, '/id']),
];

const WARNED: [Fields, string, string][] = [
  [{ conditions: { not: { trsut_lte: 5 } } }, '/conditions/not/trsut_lte', 'trust_lte'],
  [{ conditions: { energy_gte: 'plenty' } }, '/conditions/energy_gte', '0'],
  [{ conditions: { affection_gte: 90, affection_lte: 60 } }, '/conditions/affection_lte', 'affection'],
  [{ event: 'reply.before_sned' }, '/event', 'reply.before_send'],
  [{ scope: 'character' }, '/character_id', 'character_id'],
  [{ event: 'timer.cron', cron: '0 8 * * * *' }, '/cron', 'seconds'],
  [{ actions: [FAILS] }, '/actions/0/workflow_id', 'missing'],
  [{ actions: [say('{{ oops')] }, '/actions/0/content', 'template'],
  [{ actions: [say('{{ message | shout }}')] }, '/actions/0/content', 'shout'],
  [{ conditions: { expr: 'message.startswith("a")' } }, '/conditions/expr', 'startswith'],
  [{ actions: [{ type: 'emit_event', event: 'shop.{{ payload.x }}' }] }, '/actions/0/event', 'template'],
  [{ event: 'state.changed', conditions: { crosses_above: { trust: 80 } } }, '/conditions/crosses_above', 'relationship.changed'],
  [{ event: 'relationship.changed', conditions: { crosses_above: { trust: 180 } } }, '/conditions/crosses_above', '100'],
];

test('a bad hook is refused with the place of its fault, in both languages', async ({ app }) => {
  for (const [fields, path] of REFUSED) {
    const { problems } = await app.post('/api/hooks', draft(fields), 400);
    const message_zh = expect.stringMatching(/\p{Script=Han}/u);
    expect.soft(problems, JSON.stringify(fields)).toMatchObject([{ path, message_zh }]);
    expect.soft((await app.post('/api/hooks/validate', draft(fields))).problems).toEqual(problems);
  }
  expect((await app.post('/api/hooks', { event: 'ping' }, 400)).error).toBe('name and event are required');
  const { problems } = await app.post('/api/hooks/test', { hooks: [draft({ scope: 'galaxy' })] }, 400);
  expect(problems[0].path).toBe('/hooks/0/scope');
  expect((await app.get('/api/hooks')).total).toBe(0);
});

test('a doubtful hook is saved with a warning, unless the save is strict', async ({ app }) => {
  for (const [fields, path, word] of WARNED) {
    const { hook, warnings } = await app.create('hooks', draft(fields));
    expect.soft(warnings, JSON.stringify(fields)).toMatchObject([{ path, message: expect.stringContaining(word) }]);
    expect.soft((await app.get(`/api/hooks/${hook.id}`)).warnings).toEqual(warnings);
    expect.soft((await app.post('/api/hooks?strict=true', draft(fields), 400)).problems).toEqual(warnings);
    await app.put(`/api/hooks/${hook.id}?strict=true`, { priority: 1 }, 400);
  }
  expect((await app.get('/api/hooks')).total).toBe(WARNED.length);
});

test('numbers, strings and nulls are taken as people write them', async ({ app }) => {
  const written = draft({
    ...{ id: 42, scope: 'user', user_id: 10001, priority: '5', enabled: 'true', description: null, permissions: null },
    conditions: { trust_gte: '50', time_range: ['0：00', '23:59'], message_contains: '猫，狗、bird,fish' },
    actions: [{ ...add('trust', 0), delta: '+2.5' }],
  });
  const { hook } = await app.post('/api/hooks', `\uFEFF${JSON.stringify(written)}`, 201);
  expect(hook).toMatchObject({ id: '42', user_id: '10001', priority: 5, enabled: true, description: '' });

  const event = { user_id: 10001, conversation_id: 7, group_id: null, metadata: null, payload: { message: '小狗' } };
  const answer = await app.emit('ping', { ...event, context: { trust: '60', mood: null } });
  expect(answer).toMatchObject({ event: { user_id: '10001', conversation_id: '7', group_id: '' }, hooks_triggered: 1 });
  expect((await app.state({ user_id: '10001' })).trust).toBe(52.5);

  const asCurlSendsIt = app.with({ 'content-type': 'application/x-www-form-urlencoded' });
  expect(fired(await asCurlSendsIt.emit('ping', event))).toEqual(['42']);
});

test('an id too long for a float keeps every digit', async ({ app }) => {
  const { event } = await app.post('/api/events', '{"type": "ping", "user_id": 9007199254740993}');
  expect(event.user_id).toBe('9007199254740993');
});

test('a body of the wrong kind is a JSON 400 on every route', async ({ app }) => {
  await app.create('groups', { id: 'g', name: 'Crew', character_ids: ['a'] });
  const routes = 'hooks hooks/test events characters world-books workflows groups groups/g/messages keys turns';
  const bodies = ['{"name": ', '[1]', '"text"', '7', Buffer.from([0x7b, 0xff, 0xfe]), '['.repeat(100_000)];
  for (const route of [...routes.split(' '), 'world/decide', 'world/narrate', 'import']) {
    for (const body of bodies) {
      const response = await app.fetch('POST', `/api/${route}`, body);
      const { error, problems } = (await response.json()) as Answer;
      const got = [response.status, typeof error, Array.isArray(problems)];
      expect.soft(got, `${route} ${String(body).slice(0, 10)}`).toEqual([400, 'string', true]);
    }
  }
});

test('a bad field is named on the other routes too', async ({ app }) => {
  const cases: [string, string, Fields | undefined, string][] = [
    ['POST', '/api/events', {}, '/type'],
    ['POST', '/api/events', { type: 'ping', payload: 'text' }, '/payload'],
    ['POST', '/api/events', { type: 'ping', user_id: { id: 1 } }, '/user_id'],
    ['POST', '/api/events', { type: 'ping', user_id: 'x'.repeat(5000) }, '/user_id'],
    ['POST', '/api/events', { type: 'ping', context: { trust: 'NaN' } }, '/context/trust'],
    ['POST', '/api/hooks/test', { now: 'teatime' }, '/now'],
    ['POST', '/api/hooks/test', { now: '+262142-12-31T23:59:59Z' }, '/now'],
    ['PATCH', about('/api/state'), { energy: 'high' }, '/energy'],
    ['PATCH', '/api/state', { user_id: 'lin', trust: 1 }, '/user_id'],
    ['POST', '/api/characters?strict=true', { name: 'Mira', personalty: 'Dry' }, '/personalty'],
    ['POST', '/api/characters', { name: 'Mira', aliases: [{}] }, '/aliases/0'],
    ['POST', '/api/workflows', { name: 'Night', steps: [{ type: 'dance' }] }, '/steps/0/type'],
    ['POST', '/api/world-books', { name: 'Bay', entries: [{ priority: 'top' }] }, '/entries/0/priority'],
    ['POST', '/api/groups', { name: 'Crew', config: { speaker_strategy: 'loudest' } }, '/config/speaker_strategy'],
    ['POST', '/api/keys', { name: 'Key', role: 'king' }, '/role'],
    ['PUT', '/api/settings', { timezone: 'Asia/Atlantis' }, '/timezone'],
    ['GET', '/api/hooks/logs?limit=many', undefined, '/limit'],
    ['GET', '/api/hooks?scope=galaxy', undefined, '/scope'],
  ];
  for (const [method, route, body, path] of cases) {
    expect.soft((await app.call(method, route, body, 400)).problems[0]?.path, route).toBe(path);
  }
});

test('an unknown route or method is a JSON error', async ({ app }) => {
  expect((await app.get('/api/nothing', 404)).error).toBeTruthy();
  expect((await app.delete('/api/events', 405)).error).toBeTruthy();
});

test('awkward text is stored as it came', async ({ app }) => {
  const text = `nul\0 '); -- <b>%_\\ "🙂" \u202e`;
  await app.hook({ id: 'h', name: text, actions: [{ type: 'memory_write', content: '{{ message }}' }, say(text)] });
  const { event } = await app.emit('ping', { payload: { message: text } });
  await app.restart();
  expect(await app.memories()).toEqual([text]);
  expect(await app.get(`/api/hooks/events/${event.id}`)).toMatchObject({
    event: { payload: { message: text } },
    logs: [{ hook_name: text, display_message: text }],
  });
  for (const path of ['hooks/%00', 'hooks/logs?hook_id=%00', 'state?user_id=%00', 'conversations?q=%00', 'turns/%00']) {
    expect.soft(await app.status('GET', `/api/${path}`), path).toBeLessThan(500);
  }
});

test('a misnamed or missing field is not passed over in silence', async ({ app }) => {
  await app.create('characters', { id: 'ada', name: 'Ada' });
  await app.create('groups', { id: 'g', character_ids: ['ada'] });
  const refused: [string, Fields, string][] = [
    [`/api/turns/${(await app.begin()).turn_id}/finish`, { text: 'Hi' }, '/reply'],
    ['/api/groups/g/messages', { content: 'Hi' }, '/message'],
    ['/api/characters', { name: 'Bo', decay: { energy: { per_day: 10 } } }, '/decay/energy/baseline'],
  ];
  for (const [route, body, path] of refused) expect.soft((await app.post(route, body, 400)).problems).toMatchObject([{ path }]);
  const warned: [string, Fields, string][] = [
    ['workflows', { name: 'W', step: [] }, '/step'],
    ['characters', { name: 'Ada' }, '/name'],
    ['hooks', draft({ scope: 'character', character_id: 'Ada' }), '/character_id'],
  ];
  for (const [plural, body, path] of warned) expect.soft((await app.create(plural, body)).warnings).toMatchObject([{ path }]);
});

test('half an emoji becomes a replacement character', async ({ app }) => {
  const body = String.raw`{"type": "ping", "payload": {"message": "\ud83d\ude42 \\ud83d \ud83d"}}`;
  expect((await app.post('/api/events', body)).event.payload).toEqual({ message: '🙂 \\ud83d \uFFFD' });
});
