// Character cards and lorebooks, in the forms that people have them.
import { png, textChunk, zip } from '../support/containers.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import type { Fields } from '../support/wire.js';

const FIELDS = { name: '阿汐', description: '{{char}} rows the ferry.\r\nShe hums.', personality: 'Dry', first_mes: 'Aboard?' };
const ENTRY = { keys: ['bell'], content: 'The bell sank.', enabled: true, insertion_order: 7, use_regex: true };

const card = (data: Fields = {}, version = 2): Fields => ({
  spec: `chara_card_v${version}`,
  spec_version: `${version}.0`,
  data: { ...FIELDS, ...data },
});
const CARD = card();
const CHARX = zip({ 'assets/icon.png': 'PK\x03\x04 looks like an entry', 'card.json': JSON.stringify(card({}, 3)) });

test('every version and container gives the same character', async ({ app }) => {
  const stale = textChunk('tEXt', 'chara', card({ name: 'Stale' }));
  const files: Record<string, unknown> = {
    'V1': FIELDS,
    'V2, with V1 fields beside it': { ...CARD, name: 'Stale' },
    'V3, with nulls': card({ character_book: null, tags: null, scenario: null, extensions: { talkativeness: '0.5' } }, 3),
    'Pygmalion': { char_name: FIELDS.name, char_persona: FIELDS.description, char_greeting: FIELDS.first_mes },
    'tEXt': png([textChunk('tEXt', 'chara', CARD)]),
    'tEXt after the pixels': png([], [textChunk('tEXt', 'Chara', CARD)]),
    'zTXt': png([textChunk('zTXt', 'chara', CARD)]),
    'iTXt': png([textChunk('iTXt', 'chara', CARD)]),
    'ccv3 beside chara': png([stale], [textChunk('tEXt', 'ccv3', card({}, 3))]),
    'charx': CHARX,
    'charx behind a JPEG': Buffer.concat([Buffer.from([0xff, 0xd8, 0xff, 0xe0, 0, 2, 0xff, 0xd9]), CHARX]),
  };
  const character = { name: '阿汐', description: expect.stringMatching(/rows the ferry.\s+She hums/), first_message: 'Aboard?' };
  for (const [form, file] of Object.entries(files)) {
    expect.soft((await app.post('/api/import', file)).imported.characters, form).toBe(1);
    const { characters } = await app.get('/api/characters');
    expect.soft(characters, form).toMatchObject([character]);
    await app.delete(`/api/characters/${characters[0].id}`);
  }
});

test('an imported card comes alive, once, and a client that holds the card gets no second copy', async ({ app, model }) => {
  const entries = { 0: ENTRY, 1: { keys: [], constant: true, content: '@@depth 4\nIt is always foggy.' } };
  const file = png([textChunk('tEXt', 'chara', card({ creator_notes: 'Do not repost', character_book: { entries } }))]);
  expect((await app.post('/api/import', file)).imported).toMatchObject({ characters: 1, world_books: 1, entries: 2 });
  expect((await app.post('/api/import', file)).items).toMatchObject([{ outcome: 'unchanged' }, { outcome: 'unchanged' }]);

  const gateway = new Gateway(app, {});
  await gateway.ask('Morning.', { model: '阿汐' });
  expect(model.prompt).toMatch(/阿汐 rows the ferry.*always foggy/);
  expect(model.prompt).not.toMatch(/bell sank|repost|@@|\{\{/);
  await gateway.ask('And the bell?', { model: '阿汐' });
  expect(model.prompt).toContain('The bell sank.');
  await gateway.ask('And the bell?', { cuecard: { character_id: '阿汐' } });
  expect(model.prompt).not.toMatch(/ferry|bell sank|foggy/);
});

test('a card that is imported again leaves what was edited here, and says so', async ({ app }) => {
  const [{ id }] = (await app.post('/api/import', CARD)).items;
  const edits = { self_report: true, personality: 'Warm' };
  await app.put(`/api/characters/${String(id)}`, edits);
  expect((await app.post('/api/import', CARD)).warnings).toMatchObject([{ code: 'kept_stored' }]);
  expect((await app.get('/api/characters')).characters).toMatchObject([edits]);
});

test("a card's scripts are kept and reported, and never reach the model", async ({ app }) => {
  const entries = [{ constant: true, content: 'Tide: <% if (getvar("x")) { %>high<% } %>' }];
  const extensions = { regex_scripts: [{ findRegex: '/ferry/', replaceString: 'raft' }] };
  const { warnings } = await app.post('/api/import', card({ extensions, character_book: { entries } }));
  expect(JSON.stringify(warnings)).toMatch(/(?=.*regex_scripts).*(<%|template)/);
  expect(JSON.stringify((await app.get('/api/characters')).characters[0].kept)).toContain('raft');
  const { prompt_text } = await app.begin({ character_id: '阿汐' });
  expect([prompt_text.includes('ferry'), /raft|<%|getvar/.test(prompt_text)]).toEqual([true, false]);
});

test('World Info and character books say the same things in their own words', async ({ app }) => {
  const worldInfo = {
    ...{ uid: 0, key: ['C++', '/gulls?/i'], keysecondary: ['red'], selective: true, selectiveLogic: 2, content: 'Lore.' },
    ...{ disable: true, order: 7, probability: 40, useProbability: true, scanDepth: 5, sticky: 3 },
  };
  const inBook = {
    ...{ ...ENTRY, keys: worldInfo.key, secondary_keys: ['red'], selective: true, content: 'Lore.', enabled: false },
    extensions: { selectiveLogic: 2, probability: 40, useProbability: true, scan_depth: 5, sticky: 3 },
  };
  const plain = { key: ['bay'], keys: ['bay'], keysecondary: ['red'], selective: false, content: 'Fog.', probability: null };
  const files = [{ entries: { 0: worldInfo, 1: plain } }, { spec: 'lorebook_v3', data: { name: 'Harbour', entries: [inBook, plain] } }];
  for (const [index, file] of files.entries()) {
    const path = `/api/import?name=Book ${index}.json`;
    await app.post(path, file);
    await app.post(path, file);
  }
  const entries = [
    {
      ...{ keywords: worldInfo.key, secondary_keywords: ['red'], secondary_logic: 'not_any' },
      ...{ enabled: false, priority: 7, probability: 0.4, scan_depth: 5, sticky: 3 },
    },
    { keywords: ['bay'], secondary_keywords: [], enabled: true, probability: 1 },
  ];
  const { world_books } = await app.get('/api/world-books');
  expect(world_books).toMatchObject([{ name: 'Book 0', entries }, { name: 'Harbour', entries }]);
});

test('a key that needs look-around is reported', async ({ app }) => {
  const { warnings } = await app.post('/api/import?name=Bay', { entries: { 0: { key: ['/(?<=sea)gull/'], content: 'Loud.' } } });
  expect(JSON.stringify(warnings)).toContain('(?<=sea)gull');
});

test('what cannot be read is refused by name, and becomes no empty character', async ({ app }) => {
  const whole = png([textChunk('tEXt', 'chara', CARD)]);
  const files: [unknown, RegExp][] = [
    [png([]), /PNG/],
    [whole.subarray(0, 60), /PNG/],
    [png([textChunk('tEXt', 'chara', '{"name": ')]), /JSON/],
    [png([textChunk('tEXt', 'chara', Buffer.from('rcc||rccv1||AAAA'))]), /Risu/],
    [zip({ 'readme.txt': 'Hello' }), /card\.json/],
    [zip({ 'card.json': Buffer.alloc(33 * 1024 * 1024, ' ') }), /MiB/],
    [{ spec: 'chara_card_v2', data: {} }, /name/],
    [{ name: 'some-package', version: '1.0.0' }, /format|recogni/],
    ['', /empty/],
  ];
  for (const [file, cause] of files) expect.soft((await app.post('/api/import', file, 400)).error).toMatch(cause);
  expect((await app.get('/api/characters')).total).toBe(0);
});

test('a card takes over the state that a bot has built up under its name', async ({ app }) => {
  const character_id = FIELDS.name;
  await app.setState({ trust: 60 }, { character_id });
  for (const outcome of ['created', 'unchanged']) expect((await app.post('/api/import', CARD)).items[0]).toMatchObject({ outcome });
  const { state, prompt_text } = await app.turn({ character_id });
  expect([state.trust, prompt_text]).toEqual([60, expect.stringContaining('rows the ferry')]);
});

test('the report names lore settings that are not used, and lore that will not fit', async ({ app }) => {
  const constant = (letter: string) => ({ constant: true, comment: `Long ${letter}`, content: letter.repeat(300) });
  const entries = [{ ...ENTRY, comment: 'Bells', extensions: { vectorized: true } }, constant('a'), constant('b')];
  expect((await app.post('/api/import', { token_budget: 100, entries })).warnings).toMatchObject([
    { code: 'unused', message: expect.stringMatching(/: vectorized$/) },
    { code: 'over_budget', message: expect.stringMatching(/: Long b$/) },
  ]);
});

test('a book of over 1 MiB can be edited', async ({ app }) => {
  await app.create('world-books', { id: 'b' });
  await app.put('/api/world-books/b', { entries: [{ content: 'a'.repeat(2 << 20) }] });
  expect(await app.get('/api/world-books/b')).toMatchObject({ world_book: { entries: [{ id: 'e1' }] } });
});
