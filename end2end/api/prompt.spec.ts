// What goes into a turn's prompt: the profile, memories, lore, the reaction plan and injections.
import { about, type Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { atOnce, inDays, inject, OVER, range, READY, say } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

const prompt = async (app: Client, fields: Fields = {}): Promise<string> => (await app.begin(fields)).prompt_text;

/** The `[marked]` words of a prompt, in order. */
const marks = async (app: Client, fields: Fields = {}): Promise<string[]> =>
  [...(await prompt(app, fields)).matchAll(/\[#(\w+)\]/g)].map((match) => match[1]);

async function shelve(app: Client, entries: Record<string, Fields>, book: Fields = {}): Promise<void> {
  const marked = Object.entries(entries).map(([name, entry]) => ({ content: `[#${name}]`, ...entry }));
  await app.create('world-books', { id: 'bay', name: 'Bay', entries: marked, ...book });
  await app.create('characters', { id: 'mira', name: 'Mira', world_book_ids: ['bay', 'deleted'], description: '[#profile]' });
}

test('the stack is in order of priority, with messages last', async ({ app }) => {
  await shelve(app, { constant: { always_on: true }, lore: { keywords: ['hello'] } });
  await app.post(about('/api/memories'), { content: 'Hello [#memory]' }, 201);
  await app.hook({ event: 'conversation.before_receive', actions: [say('[#message]'), inject('[#hook]')] });
  await app.hook({ event: 'model.before_call', actions: [inject('[#safety]', { priority: 10 })] });
  const order = ['safety', 'profile', 'constant', 'hook', 'memory', 'lore', 'knowledge', 'message'];
  expect(await marks(app, { knowledge: ['[#knowledge]'] })).toEqual(order);
});

test("a profile's macros are filled in, and a character is found by name", async ({ app }) => {
  const description = '{{char}}, {{Char}} and <bot> greet {{USER}} and <USER>.';
  await app.create('characters', { id: 'mira', name: '米拉', description, initial_state: { trust: 1 } });
  const turn = await app.turn({ character_id: '米拉', user_name: '$1 {{char}}' });
  expect(turn.prompt_text).toContain('米拉, 米拉 and 米拉 greet $1 {{char}} and $1 {{char}}.');
  expect((await app.get(`/api/turns/${turn.turn_id}`)).events[0].character_id).toBe('mira');
});

test('the reaction plan follows the state', async ({ app }) => {
  const plans = new Set<unknown>();
  for (const values of [{}, { energy: 5 }, { affection: 95 }, { mood: 'angry' }]) {
    await app.setState(values);
    const { events } = await app.get(`/api/turns/${(await app.turn()).turn_id}`);
    plans.add(JSON.stringify(events.find(({ type }) => type === 'character.after_reaction_plan')?.payload.plan));
  }
  expect(plans.size).toBe(4);
});

test('memories are recalled by relevance, in Chinese too, and for their own user', async ({ app }) => {
  const keep = (content: string) => app.post(about('/api/memories'), { content }, 201);
  await Promise.all(['小林对花生过敏 [#peanuts]', 'Lin keeps bees on the roof [#bees]'].map(keep));
  await atOnce(60, (n) => keep(`Errand number ${n}`));
  expect(await marks(app, { message: '这个蛋糕里有花生吗' })).toEqual(['peanuts']);
  expect(await marks(app, { message: 'How are my BEES?' })).toEqual(['bees']);
  expect(await marks(app, { message: 'How are my bees?', user_id: 'bo' })).toEqual([]);
});

test('a short memory is gone after seven days', async ({ app }) => {
  for (const kind of ['short', 'long']) await app.post(about('/api/memories'), { content: `[#${kind}]`, memory_type: kind }, 201);
  await app.restartAt(inDays(6));
  expect(await app.memories()).toHaveLength(2);
  await app.restartAt(inDays(8));
  expect([await app.memories(), await marks(app, { message: 'short or long?' })]).toEqual([['[#long]'], ['long']]);
});

test('lore answers to keywords, secondary keywords, patterns, chance and depth', async ({ app }) => {
  const second = (secondary_logic: string) => ({ keywords: ['ship'], secondary_keywords: ['red', 'old'], secondary_logic });
  await shelve(app, {
    words: { keywords: ['发票', 'AI', 'C++'] },
    pattern: { keywords: ['/gulls?\\b/i'] },
    deep: { keywords: ['storm'], scan_depth: 4 },
    empty: { keywords: [''] },
    unlucky: { always_on: true, probability: 0 },
    off: { always_on: true, enabled: false },
    ...Object.fromEntries(['and_any', 'and_all', 'not_any', 'not_all'].map((logic) => [logic, second(logic)])),
  });
  const cases: [string[], string[]][] = [
    [['我需要开发票'], ['words']],
    [['这个AI很好'], ['words']],
    [['Maine, C and a seagull_'], []],
    [['Two GULLS'], ['pattern']],
    [['A ship'], ['not_all', 'not_any']],
    [['A red ship'], ['and_any', 'not_all']],
    [['An old red ship'], ['and_all', 'and_any']],
    [['C++', 'Hm.'], ['words']],
    [['C++ in a storm', 'Hm.', 'Hm.'], ['deep']],
  ];
  for (const [lines, matched] of cases) {
    const history = lines.slice(0, -1).map((content) => ({ role: 'user', content }));
    expect.soft((await marks(app, { message: lines.at(-1), history })).slice(1).sort(), lines[0]).toEqual(matched);
  }
});

test('under a budget, constants and then high priorities are kept, and the higher stand later', async ({ app }) => {
  const entry = (priority: number) => ({ keywords: ['hello'], priority });
  await shelve(app, { d: entry(9), b: entry(2), c: entry(5), a: { always_on: true, priority: 1 } }, { budget: 14 });
  expect(await marks(app)).toEqual(['profile', 'a', 'c', 'd']);
});

test('an injection lasts for its scope, while its hook is on', async ({ app }) => {
  const actions = ['turn', 'session', 'global'].map((scope) => inject(`[#${scope}]`, { scope, key: scope }));
  await app.hook({ id: 'h', event: READY, conditions: { message_contains: 'begin' }, actions });
  await app.hook({ event: 'clear', actions: [inject('', { key: 'session', scope: 'session' })] });
  await app.turn({ message: 'Begin.' });
  await app.restart();
  const lasting = async (fields?: Fields) => (await marks(app, fields)).sort();
  expect(await lasting()).toEqual(['global', 'session']);
  expect([await lasting({ conversation_id: 'attic' }), await lasting({ character_id: 'otto' })]).toEqual([['global'], []]);
  await app.emit('clear');
  expect(await lasting()).toEqual(['global']);
  await app.post('/api/hooks/h/toggle');
  expect(await lasting()).toEqual([]);
  await app.post('/api/hooks/h/toggle');
  expect(await lasting()).toEqual([]);
});

test('a lasting injection is replaced from a wider scope, and goes with its hook', async ({ app }) => {
  const hooks = ['session', 'global'].map((id) => ({ id, event: id, actions: [inject(`[#${id}]`, { scope: id, key: 'k' })] }));
  for (const hook of hooks) await app.emit(await app.hook(hook));
  expect(await marks(app)).toEqual(['global']);
  await app.delete('/api/hooks/global');
  await app.hook({ id: 'global' });
  expect(await marks(app)).toEqual([]);
});

test('knowledge given as one text is one passage', async ({ app }) => {
  expect(await prompt(app, { knowledge: 'Tea is 3,000 yuan' })).toContain('Tea is 3,000 yuan');
});

test('an injection that comes after the model call waits for the next turn, and no longer', async ({ app }) => {
  await app.hook({ event: OVER, conditions: { reply_contains: 'sorry' }, actions: [inject('[#late]')] });
  await app.turn({ message_id: 1 }, 'Sorry.');
  const late = async (message_id: number) => (await app.turn({ message_id })).prompt_text.includes('[#late]');
  expect([await late(2), await late(2), await late(3)]).toEqual([true, true, false]);
});

test('a session injection that was edited out of its hook stays out', async ({ app }) => {
  const lasting = (text: string) => inject(`[#${text}]`, { scope: 'session', key: text });
  await app.hook({ id: 'h', actions: [lasting('removed'), lasting('kept')] });
  await app.emit();
  expect(await marks(app)).toEqual(['removed', 'kept']);
  await app.put('/api/hooks/h', { actions: [lasting('kept')] });
  expect(await marks(app)).not.toContain('removed');
  await app.emit();
  await app.restart();
  expect(await marks(app)).toEqual(['kept']);
});

test('each of thousands of regex keys finds its entry', async ({ app }) => {
  const entries = range(2500).map((n) => ({ content: `[#dock${n}]`, keywords: [`/dock ?${n}\\b/i`] }));
  await app.create('world-books', { id: 'docks', name: 'Docks', entries });
  await app.create('characters', { id: 'mira', name: 'Mira', world_book_ids: ['docks'] });
  expect((await marks(app, { message: 'From Dock 7 to dock2499' })).sort()).toEqual(['dock2499', 'dock7']);
});
