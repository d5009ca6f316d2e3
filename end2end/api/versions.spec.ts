// A card meets the characters that are here: new versions, namesakes and pictures.
import type { Client } from '../support/client.js';
import { png, textChunk, zip } from '../support/containers.js';
import { expect, test } from '../support/fixtures.js';
import type { Fields } from '../support/wire.js';

function card(character_version: string, data: Fields = {}, lore = 'OLD LORE'): Fields {
  const character_book = { entries: [{ constant: true, content: lore }] };
  const fields = { name: 'Mira', creator: 'tern', description: 'OLD SELF', personality: 'Dry', character_book };
  return { spec: 'chara_card_v2', data: { ...fields, character_version, ...data } };
}

const NEWER = card('1.10', { description: 'NEW SELF' }, 'NEW LORE');
const inPng = (file: Fields): Buffer => png([textChunk('tEXt', 'chara', file)]);

async function importFirst(app: Client): Promise<string> {
  return String((await app.post('/api/import', card('1.9'))).items[0].id);
}

async function picture(app: Client, id: string): Promise<Buffer> {
  return Buffer.from(await (await app.fetch('GET', `/api/characters/${id}/avatar`)).arrayBuffer());
}

test('a newer version changes what its author changed, and nothing that was done here', async ({ app }) => {
  const id = await importFirst(app);
  await app.put(`/api/characters/${id}`, { personality: 'Warm', self_report: true });
  await app.hook({ actions: [{ type: 'world_book_add', book_id: `${id}-lore`, content: 'LEARNED', always_on: true }] });
  await app.emit();
  const items = [{ id, outcome: 'updated', changes: ['description', 'avatar', 'lore'] }, { id: `${id}-lore`, outcome: 'updated' }];
  expect(await app.post('/api/import?dry_run=true', inPng(NEWER))).toMatchObject({ items, warnings: [] });
  expect((await app.begin({ character_id: id })).prompt_text).toContain('OLD SELF');

  expect(await app.post('/api/import', inPng(NEWER))).toMatchObject({ items });
  expect((await app.begin({ character_id: id })).prompt_text).toMatch(/^(?!.*OLD)(?=.*LEARNED).*NEW SELF.*Warm.*NEW LORE.*<cue/s);
  for (const again of [NEWER, card('1.9')]) {
    expect((await app.post('/api/import', again)).items).toMatchObject([{ id, outcome: 'unchanged' }, { outcome: 'unchanged' }]);
  }
  expect([(await app.get('/api/characters')).total, (await app.get('/api/world-books')).total]).toEqual([1, 1]);
});

test('an edit that a newer version would replace is asked about', async ({ app }) => {
  const id = await importFirst(app);
  await app.put(`/api/characters/${id}`, { description: 'MINE' });
  expect(await app.post('/api/import', NEWER)).toMatchObject({
    items: [{ outcome: 'unchanged', could_update: id }, { outcome: 'unchanged' }],
    warnings: [{ code: 'namesake', message: expect.stringContaining('(description)') }],
  });
  expect((await app.post('/api/import?namesake=add&dry_run=true', NEWER)).items).toMatchObject([{ outcome: 'created' }, { outcome: 'created' }]);
  expect((await app.get('/api/characters')).characters).toMatchObject([{ description: 'MINE' }]);
  await app.post('/api/import?namesake=update', NEWER);
  expect((await app.get('/api/characters')).characters).toMatchObject([{ id, description: 'NEW SELF' }]);
});

test('a namesake stays apart, and an update is offered only where it could be one', async ({ app }) => {
  const id = await importFirst(app);
  const [foreign] = (await app.post('/api/import', card('2', { creator: 'gull', description: 'A cook' }))).items;
  expect([foreign.outcome, foreign.could_update]).toEqual(['created', undefined]);
  const unclear = card('', { description: 'A smith' });
  expect((await app.post('/api/import', unclear)).items[0]).toMatchObject({ outcome: 'created', could_update: id });
  expect((await app.post('/api/import', unclear)).items[0]).toMatchObject({ outcome: 'unchanged' });
  for (const outcome of ['created', 'unchanged']) {
    expect((await app.post('/api/import', card('1.9', { creator: 'crow' }))).items[0], 'a copy by another').toMatchObject({ outcome });
  }
  expect((await app.get('/api/characters')).total).toBe(4);
});

test('a picture is kept without its card, travels in an export, and goes with its character', async ({ app, install }) => {
  const id = await importFirst(app);
  await app.get(`/api/characters/${id}/avatar`, 404);
  await app.post('/api/import', inPng(card('1.9')));
  expect(await picture(await app.key(), 'Mira')).toEqual(png([]));
  await (await app.key({ character_ids: ['other'] })).get(`/api/characters/${id}/avatar`, 403);

  const other = await (await install()).start();
  await other.post('/api/import', await app.get('/api/export'));
  expect(await picture(other, id)).toEqual(png([]));
  expect(await other.get('/api/avatars')).toEqual(await app.get('/api/avatars'));
  await app.delete(`/api/characters/${id}`);
  expect(await app.get('/api/avatars')).toEqual({ avatars: {} });
});

test('a picture that the owner chose stays, and only pictures within the limit are taken', async ({ app }) => {
  const [id, gif] = [await importFirst(app), Buffer.from('GIF89a, more or less')];
  await app.put(`/api/characters/${id}/avatar`, gif);
  await app.post('/api/import', inPng(NEWER));
  expect(await picture(app, id)).toEqual(gif);
  expect((await app.put(`/api/characters/${id}/avatar`, '<svg onload="alert(1)"/>', 400)).error).toContain('PNG, JPEG');

  const assets = [{ type: 'icon', name: 'main', uri: 'embeded://assets/a.gif' }];
  const charx = (name: string, icon: Buffer) => zip({ 'card.json': JSON.stringify(card('1', { name, assets })), 'assets/a.gif': icon });
  expect((await app.post('/api/import', charx('Bo', gif))).warnings).toEqual([]);
  expect(await picture(app, 'Bo')).toEqual(gif);
  const { warnings, imported } = await app.post('/api/import', charx('Cy', Buffer.concat([gif, Buffer.alloc(9 << 20)])));
  expect([imported.characters, warnings]).toMatchObject([1, [{ code: 'left_out', message: expect.stringContaining('8 MiB') }]]);
});
