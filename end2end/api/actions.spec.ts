// What each action does, and how a run is judged.
import { about, draft } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { add, atOnce, contents, count, FAILS, inject, inTurn, raise, say, statuses } from '../support/shorthand.js';
import { everythingStored } from '../support/stored.js';
import type { Fields } from '../support/wire.js';

test('injections are ordered by priority; a key replaces, and empty text removes', async ({ app }) => {
  const first = [inject('plain'), inject('old', { key: 'tone' }), inject('gone', { key: 'aside' }), inject('also')];
  await app.hook({ id: 'h', actions: first });
  await app.hook({ actions: [inject('new', { key: 'tone', priority: 5 }), inject('', { key: 'aside' })] });
  expect((await app.emit()).effects.prompt).toMatchObject([
    { key: 'tone', content: 'new', priority: 5 },
    { key: expect.stringMatching(/^h\W?0$/), content: 'plain', priority: 55, scope: 'turn' },
    { key: expect.stringMatching(/^h\W?3$/), content: 'also' },
  ]);
});

test('deltas take either form, and are clamped', async ({ app }) => {
  const state = (payload: Fields) => ({ type: 'state_delta', payload });
  const cases: [Fields[], Fields][] = [
    [[add('energy', -0.5), add('mood_intensity', 0.1)], { energy: 69.5, mood_intensity: 0.6 }],
    [[state({ mood: '害羞', energy: 999, mood_intensity: -3 })], { mood: '害羞', energy: 100, mood_intensity: 0 }],
    [[{ type: 'state_delta', field: 'mood', delta: 'happy' }], { mood: 'happy' }],
    [[add('mood_intensity', 9), add('jealousy', -1), add('trust', 1e308)], { mood_intensity: 1, jealousy: 0, trust: 100 }],
    [[add('affection', 80), add('affection', -10)], { affection: 90 }],
    [
      [{ type: 'relationship_delta', payload: { familiarity: 1, dependency: '2', security: -3 } }],
      { familiarity: 31, dependency: 32, security: 47 },
    ],
  ];
  for (const [index, [actions, expected]] of cases.entries()) {
    const who = { character_id: `character ${index}` };
    await app.hook({ actions, conditions: who });
    expect.soft((await app.emit('ping', who)).state).toMatchObject(expected);
    expect.soft(await app.state(who)).toMatchObject(expected);
  }
});

test('memories are written under either spelling', async ({ app }) => {
  const full = { content: 'Likes plums', title: 'Fruit', category: 'taste', summary: 'Plums', importance: 0.9 };
  const written = [full, { content: '怕黑', mem_type: 'short' }, { content: 'Met', memory_type: 'first meeting' }];
  await app.hook({ actions: written.map((memory) => ({ type: 'memory_write', ...memory })) });
  await app.emit();
  expect((await app.get(about('/api/memories'))).memories).toMatchObject([
    { content: 'Met', memory_type: 'first meeting', importance: 0.6 },
    { content: '怕黑', memory_type: 'short' },
    { ...full, memory_type: 'long' },
  ]);
  expect(await app.memories({ user_id: 'bo' })).toEqual([]);
});

test("messages go to the bot, and a log line to the server's log", async ({ app }) => {
  const log = (message: string) => ({ type: 'log', level: 'warning', message });
  await app.hook({ actions: [log(''), say('One'), log('The kettle boiled'), say('二')] });
  await app.hook({ name: 'Silent', actions: [add('trust', 1)] });
  const { effects, logs } = await app.emit();
  expect(effects).toMatchObject({ messages: ['One', '二'], blocked: null });
  expect(logs.map((row) => row.display_message)).toEqual(['One', 'Silent']);
  await expect.poll(() => app.outputs[0].stderr).toContain('The kettle boiled');
  expect((await app.get('/api/outbox')).messages).toEqual([]);
});

test('a workflow is found by id or name, counts as one action, and is read afresh', async ({ app }) => {
  await app.create('workflows', { id: 'w', name: '晚间', steps: [add('trust', 1), say('Night')] });
  const byId = { type: 'workflow', workflow_id: 'w' };
  await app.hook({ actions: [byId, { type: 'workflow', workflow: '晚间' }] });
  expect(await app.emit()).toMatchObject({
    logs: [{ status: 'success', actions_executed: 2 }],
    effects: { messages: ['Night', 'Night'] },
    state: { trust: 52 },
  });
  await app.put('/api/workflows/w', { steps: [add('trust', -6)] });
  expect((await app.emit()).state.trust).toBe(40);
  await app.delete('/api/workflows/w');
  expect(statuses(await app.emit())).toEqual(['failed']);
});

test('a workflow that calls itself ends, and says why', async ({ app }) => {
  const again = { type: 'workflow', workflow_id: 'w' };
  await app.create('workflows', { id: 'w', name: 'Loop', steps: Array<Fields>(60).fill(again) });
  await app.hook({ actions: [again] });
  await app.hook();
  expect((await app.emit()).logs).toMatchObject([{ error: expect.stringMatching(/\w/) }, { status: 'success' }]);
});

test("world_book_add makes its book, gives it to the event's character and repeats no entry", async ({ app }) => {
  await app.create('characters', { id: 'mira', name: 'Mira' });
  const entry = { type: 'world_book_add', book_id: 'bay', content: 'The ferry sank.', keywords: '渡船、ferry' };
  await app.hook({ actions: [entry, { ...entry, content: 'Fog.', always_on: true, priority: 9, tags: ['weather'] }] });
  await inTurn(2, () => app.emit());
  await app.emit('ping', { character_id: 'unregistered' });
  expect((await app.get('/api/world-books/bay')).world_book.entries).toMatchObject([
    { content: 'The ferry sank.', keywords: ['渡船', 'ferry'], entry_type: 'event', priority: 50, always_on: false },
    { content: 'Fog.', always_on: true, priority: 9, tags: ['weather'] },
  ]);
  expect((await app.get('/api/characters/mira')).character.world_book_ids).toEqual(['bay']);
  expect((await app.begin({ message: 'Where is the ferry?' })).prompt_text).toContain('The ferry sank.');

  await app.hook({ event: 'tale', actions: [{ ...entry, book_id: 'cove' }] });
  await app.emit('tale', { character_id: 'stranger' });
  expect((await app.begin({ character_id: 'stranger', message: '渡船呢' })).prompt_text).toContain('The ferry sank.');
});

test('actions go on after a failure, and a retry repeats nothing that worked', async ({ app }) => {
  await app.create('workflows', { id: 'w', name: 'Half', steps: [add('energy', -1), FAILS] });
  await app.hook({ max_retries: 4, actions: [add('trust', 2), FAILS, say('Still here')] });
  await app.hook({ max_retries: 4, actions: [{ type: 'workflow', workflow_id: 'w' }] });
  await app.hook({ actions: [FAILS, FAILS] });
  await app.hook({ actions: [] });
  expect(await app.emit()).toMatchObject({
    logs: [
      { status: 'partial', actions_executed: 2, error: expect.stringContaining('missing') },
      { actions_executed: 0 },
      { status: 'failed', actions_executed: 0 },
      { status: 'success', actions_executed: 0, error: '' },
    ],
    effects: { messages: ['Still here'] },
    state: { trust: 52, energy: 69 },
  });
});

test('a hook that outlasts its timeout keeps the actions it finished', async ({ app }) => {
  const slow = say('{{ message | replace("a", "b") | upper | length }}');
  await app.hook({ timeout_ms: 1, actions: [add('trust', 1), ...Array<Fields>(63).fill(slow)] });
  await app.hook();
  const answer = await app.emit('ping', { payload: { message: 'a '.repeat(30_000) } });
  expect([statuses(answer), answer.state.trust]).toEqual([['timeout', 'success'], 51]);
});

test('variables are set, added to and removed, for one character and user', async ({ app }) => {
  const set = (name: string, value: unknown) => ({ type: 'var_set', name, value });
  await app.hook({ actions: [count('礼物'), set('last', '{{ message }}'), set('bag', { keys: [1] })] });
  await app.hook({ event: 'forget', actions: [set('last', null)] });
  await app.emit();
  await app.emit('ping', { conversation_id: 'attic', payload: { message: 'A shell' } });
  expect((await app.state()).vars).toEqual({ 礼物: 2, last: 'A shell', bag: { keys: [1] } });
  expect((await app.emit('forget')).state.vars).toEqual({ 礼物: 2, bag: { keys: [1] } });
  expect((await app.state({ user_id: 'bo' })).vars).toEqual({});
});

test("templates render the event, and never a user's words", async ({ app }) => {
  const event = { state: { vars: { coins: 3 } }, payload: { message: '{{ 6 * 7 }} <&>', item: { price: 2.5 } } };
  for (const [template, rendered] of Object.entries({
    '{{ character_id }} and {{ user_id }}': 'mira and lin',
    '{{ state.trust }} {{ state.mood_intensity }} {{ state.mood }}': '50 0.5 calm',
    '{{ vars.coins }}, {{ payload.item.price * 2 }}': '3, 5',
    '{% if state.trust > 40 %}warm{% else %}cold{% endif %}': 'warm',
    '[{{ vars.never_set }}]': '[]',
    'You said {{ message }}': 'You said {{ 6 * 7 }} <&>',
    'Smile {{ :) {%': 'Smile {{ :) {%',
  })) {
    const hooks = [draft({ actions: [say(template), inject(template)] })];
    const { effects } = await app.dryRun('ping', { hooks, ...event });
    expect.soft([...effects.messages, ...contents(effects.prompt)]).toEqual([rendered, rendered]);
  }
});

test("a user's words stay text through a variable and a raised event", async ({ app }) => {
  const keep = { type: 'var_set', name: 'said', value: '{{ message }}' };
  await app.hook({ actions: [keep, { ...raise('echo'), payload: { text: '{{ message }}' } }] });
  await app.hook({ event: 'echo', actions: [say('{{ vars.said }}|{{ payload.text }}')] });
  const { effects } = await app.emit('ping', { payload: { message: '"{{ 6 * 7 }}' } });
  expect(effects.messages).toEqual(['"{{ 6 * 7 }}|"{{ 6 * 7 }}']);
});

test('a runaway template fails with a log row, and the next hook still runs', async ({ app }) => {
  const runaways = [
    '{% for row in range(5000) %}{% for column in range(5000) %}{% endfor %}{% endfor %}',
    '{{ "x" * 10000000000 }}',
    '{% set ns = namespace(s="xx") %}{% for i in range(60) %}{% set ns.s = ns.s ~ ns.s %}{% endfor %}{{ ns.s }}',
  ];
  for (const template of runaways) {
    const hooks = [draft({ actions: [say(template)] }), draft()];
    const [runaway, next] = (await app.dryRun('ping', { hooks })).logs;
    // An engine that lacks a construct takes the text literally, which ends just as safely.
    const ended = runaway.error !== '' || runaway.display_message === template;
    expect.soft([ended, next.status], template).toEqual([true, 'success']);
  }
});

test('block and reply_replace work on a raw event', async ({ app }) => {
  await app.hook({ actions: [{ type: 'reply_replace', pattern: '(\\d+) dollars', with: '$1 shells' }] });
  await app.hook({ event: 'rude', actions: [{ type: 'block', reply: 'No, {{ user_id }}.' }] });
  const { effects } = await app.emit('ping', { payload: { reply: '3 dollars or 5 dollars' } });
  expect(effects.reply).toBe('3 shells or 5 shells');
  expect((await app.emit('rude')).effects.blocked).toEqual({ reply: 'No, lin.' });
});

test('a template that cannot run fails its own action, and no write beside it', async ({ app }) => {
  await app.hook({ event: 'broken', actions: [say('{% for n in [1] %}{{ loop.cycle() }}{% endfor %}'), count('after')] });
  await app.hook({ actions: [count('good')] });
  const answers = await atOnce(60, (n) => app.emit(n % 6 ? 'ping' : 'broken'));
  expect(answers.map(statuses).flat()).toEqual(answers.map((_, n) => (n % 6 ? 'success' : 'partial')));
  expect((await app.state()).vars).toEqual({ good: 50, after: 10 });
});

test('world_book_add stores its entry, and writes none of the others again', async ({ app }) => {
  await app.create('world-books', { id: 'bay', name: 'Bay', entries: [{ content: 'An old tale.', always_on: true }] });
  await app.hook({ actions: [{ type: 'world_book_add', book_id: 'bay', content: 'Tale {{ message }}', always_on: true }] });
  const oldRows = async () => (await everythingStored(app)).match(/.*An old tale.*/g);
  const before = await oldRows();
  await atOnce(10, (n) => app.emit('ping', { user_id: `user ${n}`, payload: { message: n } }));
  await app.restart();
  expect([(await app.get('/api/world-books/bay')).world_book.entries.length, await oldRows()]).toEqual([11, before]);
});
