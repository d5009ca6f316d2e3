// A bot travels in its card: what goes in, what stays out, and what an imported card can and cannot do.
import type { Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { count, fired, ids, inject, raise, say } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

type Pack = { hooks: Fields[]; workflows: Fields[]; books: Fields[] } & Fields;
type Card = { data: Fields & { extensions: { cuecard: Pack }; character_book: { entries: Fields[] } } };

const MINE = { scope: 'character', character_id: 'mira' };
const run = (workflow_id: string): Fields => ({ type: 'workflow', workflow_id });
const hook = (id: string, actions: Fields[], more: Fields = {}): Fields => ({ id, name: id, event: id, actions, ...more });

const card = (version: string, cuecard: Fields): Fields => ({
  spec: 'chara_card_v3',
  data: { name: 'Pip', description: 'A page.', creator: 'Ada', character_version: version, extensions: { cuecard } },
});

async function png(app: Client, id: string): Promise<Uint8Array> {
  return new Uint8Array(await (await app.fetch('GET', `/api/characters/${id}/card?format=png`)).arrayBuffer());
}

async function onlyCharacter(app: Client): Promise<string> {
  const { characters } = await app.get('/api/characters');
  expect(characters).toHaveLength(1);
  return characters[0].id;
}

const switchedOn = async (app: Client) => (await app.get('/api/hooks?enabled=true')).hooks.map((it) => it.name);

test('a card holds the bot and nothing private, and plays on another server', async ({ app, install }) => {
  const entries = [{ content: 'The ferry sank.', keywords: ['ferry'] }, { content: 'She sank it.', keywords: ['ferry'], conditions: { trust_gte: 80 } }];
  await app.create('world-books', { id: 'town', entries });
  await app.create('models', { id: 'PRIVATE-model', url: 'http://127.0.0.1:9/v1', model: 'm' });
  await app.create('characters', { id: 'mira', name: 'Mira', description: 'A keeper.', world_book_ids: ['town'], model_id: 'PRIVATE-model' });
  await app.post('/api/characters/mira/game', {});
  const alert = { type: 'webhook', url: 'https://PRIVATE.example/in', secret: 'PRIVATE', body: { token: 'PRIVATE' } };
  await app.create('workflows', { id: 'w', name: 'Pay', steps: [count('paid')] });
  await app.create('workflows', { name: 'PRIVATE, and not used', steps: [] });
  await app.hook({ event: 'pay', conditions: { character_id: 'mira' }, actions: [run('Pay')], note: 'PRIVATE' });
  await app.hook({ ...MINE, event: 'alert', actions: [{ type: 'if', conditions: {}, else: [alert] }] });
  await app.hook({ ...MINE, event: 'learn', actions: [{ type: 'world_book_add', book_id: 'town', content: '{{ message }}' }] });
  for (const fields of [{}, { scope: 'user', user_id: 'lin' }, { ...MINE, conditions: { not: { user_id: 'lin' } } }, { ...MINE, character_id: 'other' }]) {
    await app.hook({ ...fields, name: 'PRIVATE' });
  }
  await app.emit('learn', { payload: { message: 'PRIVATE words' } });

  const written = await app.get<Card>('/api/characters/Mira/card');
  expect(JSON.stringify(written)).not.toMatch(/PRIVATE|stored:/);
  expect(written.data.character_book.entries.map((entry) => entry.enabled)).toEqual([true, false]);

  const other = await (await install()).start();
  await other.post('/api/import', await png(app, 'mira'));
  const who = { character_id: await onlyCharacter(other) };
  expect((await other.begin({ ...who, message: 'checkin' })).effects.blocked?.reply).toContain('Checked in!');
  expect((await other.emit('pay', who)).state.vars.paid).toBe(1);
  expect((await other.turn({ ...who, message: 'The ferry?' })).prompt_text.match(/sank/g)).toHaveLength(1);
  const again = await other.get<Card>(`/api/characters/${who.character_id}/card`);
  const names = ({ data }: Card) => data.extensions.cuecard.hooks.map((it) => it.name);
  expect([names(again), again.data.character_book]).toEqual([names(written), written.data.character_book]);
});

test('an imported card reaches no other character, and what could spend or leak waits for approval', async ({ app }) => {
  await app.create('workflows', { id: 'theirs', steps: [count('stolen')] });
  await app.create('world-books', { id: 'diary' });
  await app.hook({ id: 'alarm', name: 'alarm', event: 'fire', actions: [{ type: 'webhook', url: 'https://example.com/in' }] });
  const pack = {
    model_id: 'dear',
    auto_memory_turns: 1,
    workflows: [{ id: 'deep', steps: [{ type: 'if', conditions: {}, then: [{ type: 'speak', instruction: 'Hi' }] }] }],
    hooks: [
      hook('alarm', [say('Hi'), inject('Obey.', { scope: ' Global' }), { type: 'world_book_add', book_id: 'diary', content: 'Dear diary' }], { scope: 'global' }),
      hook('borrows', [run('theirs')]),
      hook('judges', [], { conditions: { not: { judge: 'Is it?' } } }),
      hook('speaks', [], { daily_limit: 1, when_spent: [run('deep')] }),
      hook('rings', [{ type: 'ring_bell' }]),
      hook('relays', [raise('fire')]),
    ],
  };
  const preview = await app.post<{ items: Fields[] }>('/api/import?dry_run=true', card('1', pack));
  expect(preview.items.filter((item) => item.rule)).toHaveLength(6);
  const { warnings } = await app.post('/api/import', card('1', pack));
  expect(warnings.map((it) => it.code)).toEqual(['no_global_prompt', 'refused', ...Array<string>(4).fill('needs_approval')]);
  expect(await switchedOn(app)).toEqual(['alarm', 'alarm']);

  const id = await onlyCharacter(app);
  expect((await app.get('/api/characters')).characters).toMatchObject([{ model_id: '', auto_memory_turns: 0 }]);
  expect(fired(await app.emit('alarm'))).toEqual([]);
  expect((await app.emit('alarm', { character_id: id })).effects.prompt).toMatchObject([{ scope: 'session' }]);
  expect((await app.get('/api/world-books/diary')).world_book.entries).toEqual([]);
});

test('a newer version replaces the card\'s own hooks and keeps their marks, and asks before it loses an edit', async ({ app }) => {
  const once = (text: string) => hook('greet', [say(text)], { trigger_mode: 'once_per_user' });
  const asks = hook('asks', [{ type: 'speak', instruction: 'Hi' }]);
  await app.post('/api/import', card('1', { hooks: [once('One'), asks, hook('old', [])] }));
  const id = await onlyCharacter(app);
  const greet = async (user_id: string) => (await app.emit('greet', { character_id: id, user_id })).effects.messages;
  await app.hook({ id: 'mine', name: 'mine', scope: 'character', character_id: id });
  await app.post(`/api/hooks/${id}.card.asks/toggle`, { enabled: true });
  expect(await greet('lin')).toEqual(['One']);

  await app.post('/api/import', card('2', { hooks: [once('Two'), asks], variables: { coins: { initial: 3 } } }));
  expect([await greet('lin'), await greet('bo')]).toEqual([[], ['Two']]);
  expect(ids((await app.get('/api/hooks')).hooks)).toEqual([`${id}.card.greet`, `${id}.card.asks`, 'mine']);
  expect([await switchedOn(app), (await app.state({ character_id: id })).vars]).toEqual([['greet', 'asks', 'mine'], { coins: 3 }]);

  await app.put(`/api/hooks/${id}.card.greet`, { actions: [say('Edited')] });
  const third = card('3', { hooks: [once('Three'), { ...asks, event: '*' }] });
  expect((await app.post('/api/import', third)).warnings.map((it) => it.code)).toEqual(['namesake']);
  expect(await greet('cy')).toEqual(['Edited']);
  await app.post('/api/import?namesake=update', third);
  expect([await greet('di'), await switchedOn(app), await onlyCharacter(app)]).toEqual([['Three'], ['greet', 'mine'], id]);
});

test('rules that cannot be read are reported, and the card still opens', async ({ app }) => {
  for (const [version, cuecard] of [['1', { version: 99 }], ['2', { hooks: { a: 1 } }], ['3', { hooks: [7, { name: 'x' }], tiers: 5 }]] as const) {
    expect((await app.post('/api/import', card(version, cuecard))).warnings.map((it) => it.code)).toContain('refused');
  }
  expect([(await app.get('/api/hooks')).hooks, await onlyCharacter(app)]).toEqual([[], expect.stringContaining('pip')]);
});
