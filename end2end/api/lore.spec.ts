// Card text and lore in whole turns: where they stand in a prompt, and what a conversation remembers of them.
import type { Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { assistant, Gateway, user } from '../support/gateway.js';
import type { Fields } from '../support/wire.js';

const AS_MIRA = { model: 'mira', cuecard: { user_name: 'Lin' } };

async function mira(app: Client, entries: Fields[], fields: Fields = {}): Promise<void> {
  await app.create('world-books', { id: 'bay', scan_depth: 1, entries });
  await app.create('characters', { id: 'mira', name: 'Mira', description: 'She rows.', world_book_ids: ['bay'], ...fields });
}

test('what is the same in every turn comes first, and the rest stands where its author put it', async ({ app, model }) => {
  const entries = [
    { always_on: true, position: 'before_profile', content: 'BEFORE' },
    { always_on: true, content: 'AFTER\n\nThe die shows {{roll:1000000}}.' },
    { keywords: ['reef'], position: 'before_profile', content: 'KEYED' },
    { keywords: ['reef'], position: 'at_depth', depth: 2, content: 'DEEP' },
  ];
  await mira(app, entries, { scenario: 'It is {{isodate}}.', first_message: 'Aboard, <USER>?', depth_prompt: 'NOTE', depth_prompt_depth: 0 });
  const [gateway, contents] = [new Gateway(app), () => model.last.messages.map(({ content }) => String(content))];
  await gateway.ask('你好', AS_MIRA);
  const [start] = contents();
  expect(start).toMatch(/^About this world:\n- BEFORE\n\nYou are Mira.*She rows.*AFTER.*Aboard, Lin\?$/s);

  await gateway.ask([user('你好'), assistant('Hi.'), user('Mind the reef.')], AS_MIRA);
  expect(contents()).toEqual([
    start,
    expect.stringMatching(/^你好.*DEEP/s),
    'Hi.',
    expect.stringMatching(/^Mind the reef.*KEYED.*It is \d{4}-.*The die shows \d+.*NOTE/s),
  ]);
});

test('a greeting is told once, and the chosen one is remembered', async ({ app }) => {
  const greetings = { nickname: 'Mi', first_message: 'Aboard?', alternate_greetings: ['{{char}} waves at {{User}}.'] };
  await mira(app, [{ always_on: true, greeting: 1, content: 'WAVED' }], greetings);
  const prompt = async (fields: Fields) => (await app.turn({ user_name: 'Lin', ...fields })).prompt_text;
  expect(await prompt({ conversation_id: 'other' })).toMatch(/^(?!.*WAVED).*Aboard\?/s);
  expect(await prompt({ conversation_id: 'other', message: 'Well?' })).not.toContain('Aboard?');
  expect(await prompt({ conversation_id: 'shown', history: [assistant('Mi waves at Lin.')] })).toMatch(/^(?!.*waves).*WAVED/s);

  await prompt({ keep_history: true, greeting: 1 });
  expect(await prompt({ keep_history: true })).toMatch(/Mi waves at Lin\..*WAVED|WAVED.*Mi waves at Lin\./s);
  const path = '/api/characters/Mira/greetings?user_name=Lin&user_id=lin&conversation_id=porch';
  expect(await (await app.key()).get(path)).toEqual({ greetings: ['Aboard?', 'Mi waves at Lin.'], chosen: 1 });
});

test('the greeting calls up lore, though the history lacks it', async ({ app }) => {
  await mira(app, [{ keywords: ['lighthouse'], scan_depth: 2, content: 'IT LEANS' }], { first_message: 'Welcome to the lighthouse.' });
  expect((await app.turn({ message: 'Hi' })).prompt_text).toContain('IT LEANS');
});

test('a timer belongs to its conversation, and goes and comes back with its turn', async ({ app }) => {
  await mira(app, [{ keywords: ['storm'], content: 'STORM', sticky: 20 }]);
  const start = [user('Hello.'), assistant('Hi.')];
  const stormy = async (message: string, history: unknown[], more: Fields = {}) =>
    (await app.turn({ message, history, ...more }, `Re: ${message}`)).prompt_text.includes('STORM');
  await app.turn({ history: [] });
  expect(await stormy('A storm!', start)).toBe(true);
  expect(await stormy('Tea?', [], { conversation_id: 'other' })).toBe(false);
  expect(await stormy('A calm.', start)).toBe(false);
  expect(await stormy('Tea?', [...start, user('A storm!'), assistant('Re: A storm!')])).toBe(true);
});

test('a failed turn starts no timer, and a regenerate meets no cooldown of its own', async ({ app }) => {
  await mira(app, [{ keywords: ['gull'], content: 'GULL', cooldown: 20 }]);
  await app.delete(`/api/turns/${(await app.begin({ message: 'A gull.' })).turn_id}`);
  for (const [message_id, isTold] of [['a', true], ['a', true], ['b', false]] as const) {
    expect((await app.turn({ message: 'The gull.', message_id })).prompt_text.includes('GULL')).toBe(isTold);
  }
});

test('a timeline and a trial say what matched and why some is left out', async ({ app }) => {
  await mira(app, [
    { name: 'Reef', keywords: ['/re{1,3}f/'], content: 'Sharp.' },
    { name: 'Wreck', keywords: 'reef, /wre{1,2}ck/i', content: 'Hers.', conditions: { trust_gte: 80 } },
  ]);
  const matches = [
    { name: 'Reef', keyword: '/re{1,3}f/', cause: 'keyword', left_out: null },
    { name: 'Wreck', keyword: '/wre{1,2}ck/i', left_out: 'conditions' },
  ];
  const message = 'A ref, and a WRECK.';
  const { events } = await app.get(`/api/turns/${(await app.turn({ message })).turn_id}`);
  const search = events.find(({ type }) => type === 'character.after_world_book_match');
  const sorted = { matches: expect.arrayContaining(matches.map((match) => expect.objectContaining(match))) };
  expect(search?.payload).toMatchObject({ entries: ['Reef'], ...sorted });
  expect(await app.post('/api/world-books/bay/test', { message })).toMatchObject({ ...sorted, spent: 6, budget: 6000 });
  expect(await app.post('/api/world-books/bay/test', { message, state: { trust: 80 } })).toMatchObject({ spent: 11 });
});

test('conditions that cannot be read are refused with their place', async ({ app }) => {
  const entries = [{ content: 'x', always_on: true, conditions: { time_range: 'dusk' } }];
  const { problems } = await app.post('/api/world-books', { id: 'bay', entries }, 400);
  expect(problems[0].path).toMatch(/^\/entries\/0\/conditions\/time_range/);
});

test("the first release's cards gain their kept settings", async ({ app }) => {
  const kept = { extensions: { position: 0, sticky: 4, depth: 4 } };
  const entries = [{ keywords: ['quay'], content: 'The guild owns it.', kept }, { keywords: ['guild'], content: 'RICH', kept }];
  const characters = [{ id: 'mira', name: 'Mira', world_book_ids: ['bay'], kept: { alternate_greetings: ['Yo.'] } }];
  await app.post('/api/import', { format: 'cuecard', version: 1, characters, world_books: [{ id: 'bay', entries }] });
  expect((await app.get('/api/characters')).characters).toMatchObject([{ alternate_greetings: ['Yo.'] }]);
  await app.turn({ message: 'To the quay.' });
  expect((await app.turn({ message: 'Tea?' })).prompt_text).toMatch(/RICH.*You are Mira/s);
});
