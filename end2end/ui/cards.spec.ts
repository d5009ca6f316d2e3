// Cards in the admin: lore with conditions and its trial, greetings, pictures, and new versions.
import type { Page } from '@playwright/test';
import { png, textChunk } from '../support/containers.js';
import type { Fields } from '../support/wire.js';
import { bubbles, composer, say } from './chat.js';
import { auditLooks, button, expect, open, pick, ready, test } from './support.js';

const box = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });

function card(data: Fields = {}): Buffer {
  const greetings = { first_mes: '{{char}} nods at <USER>.', alternate_greetings: ['{{char}} waves at {{User}}.'] };
  const character_book = { entries: [{ comment: 'The bell', keys: ['bell'], content: 'It sank.' }] };
  const fields = { name: 'Mirabel', nickname: 'Mira', description: 'She rows.', creator: 'tern', character_version: '1' };
  return png([textChunk('tEXt', 'chara', { spec: 'chara_card_v2', data: { ...fields, ...greetings, character_book, ...data } })]);
}

test('an entry takes a pattern and a condition, is warned about, and is tried', async ({ app, page }) => {
  const entries = [{ name: 'Orphan', content: 'Lost.' }, { name: 'Tide', keywords: ['moon'], content: 'It pulls.' }];
  await app.create('world-books', { id: 'bay', entries });
  await open(page, '/characters/world-books/bay');
  await expect(page.locator('.entry-warnings')).toContainText('"Orphan" is never used: it has no keyword');
  await button(page, 'New entry').click();
  await box(page, 'Title').fill('Secret');
  await box(page, 'Keywords').pressSequentially('/mo{1,3}n/i\nsun,/(/\n');
  await box(page, 'Lore').fill('She fears it.');
  await button(page, 'Conditions').click();
  await pick(page, 'Add a condition', 'trust is at least');
  await page.locator('.condition').getByRole('spinbutton').fill('80');
  await button(page, 'Place and timing').click();
  await page.getByRole('spinbutton', { name: 'Stays for' }).fill('4');
  await auditLooks(page);
  await button(page, 'Save the entry').click();
  await expect(page.locator('.entry-warnings').first()).toContainText('/(/ cannot be used');
  expect((await app.get('/api/world-books/bay')).world_book.entries[0]).toMatchObject({
    ...{ keywords: ['/mo{1,3}n/i', 'sun', '/(/'], conditions: { trust_gte: 80 }, sticky: 4, whole_words: true },
  });

  await box(page, 'Message').fill('What a moon!');
  await expect(page.locator('.lore-matches li')).toHaveText([/Tide“moon” in the chatUsed/, /Secret.*conditions do not holdLeft out/]);
  await auditLooks(page);
});

test('each entry opens with its own conditions in view', async ({ app, page }) => {
  const secret = (name: string, trust_gte: number) => ({ name, always_on: true, content: 'Hush.', conditions: { trust_gte } });
  await app.create('world-books', { id: 'bay', entries: [secret('First', 60), secret('Second', 90)] });
  await open(page, '/characters/world-books/bay');
  for (const [name, level] of [['First', '60'], ['Second', '90']]) {
    await page.locator('button.entry', { hasText: name }).click();
    await expect(page.locator('.condition').getByRole('spinbutton')).toHaveValue(level);
    await expect(button(page, 'Save the entry')).toBeDisabled();
  }
});

test('a chat opens with the chosen greeting, under the picture, and explains its lore', async ({ app, page, model }) => {
  const id = String((await app.post('/api/import', card())).items[0].id);
  await open(page, `/characters/${id}?tab=chat`);
  await expect(bubbles(page)).toHaveText(['Mira nods at guest.']);
  await expect(page.locator('.line .avatar img')).toHaveJSProperty('naturalWidth', 1);
  await button(page, 'Next greeting').click();
  await say(composer(page), 'And the bell?');
  await button(page, 'Lore: 1 of 1 used').click();
  await expect(page.locator('.lore-matches')).toContainText('The bell“bell” in the chat');
  expect(model.prompt.match(/Mira \w+ at guest/g)).toEqual(['Mira waves at guest']);
  await auditLooks(page);
  await page.reload();
  await ready(page);
  await expect(bubbles(page).first()).toHaveText('Mira waves at guest.');
  await expect(button(page, 'Next greeting')).toHaveCount(0);
});

test('a picture and a greeting are added on the profile', async ({ app, page }) => {
  await app.create('characters', { id: 'bo', name: 'Bo' });
  await open(page, '/characters/bo');
  await page.getByLabel('Choose a picture').setInputFiles({ name: 'bo.png', mimeType: 'image/png', buffer: png([]) });
  await expect(page.locator('.portrait img')).toHaveJSProperty('naturalWidth', 1);
  await button(page, 'Add a greeting').click();
  await box(page, 'Alternate greeting 1').pressSequentially('Yo, you.');
  await auditLooks(page);
  await button(page, 'Save').click();
  await expect.poll(async () => (await app.get('/api/characters')).characters).toMatchObject([{ alternate_greetings: ['Yo, you.'] }]);
});

test('the preview of a new version says what differs, and asks before an edit is lost', async ({ app, page }) => {
  const id = String((await app.post('/api/import', card())).items[0].id);
  await app.put(`/api/characters/${id}`, { description: 'Mine.' });
  await open(page, '/characters');
  await button(page, 'Import').click();
  const buffer = card({ character_version: '2', description: 'She sails.', scenario: 'Fog.' });
  await page.locator('input[type=file]').setInputFiles({ name: 'new.png', mimeType: 'image/png', buffer });
  await expect(page.locator('.report')).toContainText(/edited here \(description\).*Differs in: description, scenarioUnchanged/);
  await auditLooks(page);
  await button(page, 'Update the character here').click();
  await expect(page.locator('.report')).toContainText('Updates');
  await button(page.getByRole('dialog'), 'Import').click();
  await expect(page.locator('.tile')).toHaveText([/She sails/]);
});

test("an entry's save keeps what another tab added, and a refusal names the field", async ({ app, page, tolerated }) => {
  tolerated.push(/400/);
  const entry = { id: 'tide', name: 'Tide', content: 'It pulls.' };
  await app.create('world-books', { id: 'bay', entries: [{ ...entry, keywords: ['moon'] }] });
  await open(page, '/characters/world-books/bay');
  await page.locator('button.entry').click();
  await box(page, 'Keywords').pressSequentially('mine\n');
  await app.put('/api/world-books/bay', { entries: [{ ...entry, keywords: ['moon', 'theirs'] }] });
  await button(page, 'Place and timing').click();
  await page.getByRole('spinbutton', { name: 'Stays for' }).fill('-1');
  await button(page, 'Save the entry').click();
  await expect(page.getByRole('alert')).toContainText('Stays for');
  await page.getByRole('spinbutton', { name: 'Stays for' }).fill('1');
  await button(page, 'Save the entry').click();
  const keywords = async () => (await app.get('/api/world-books/bay')).world_book.entries[0].keywords;
  await expect.poll(keywords).toEqual(expect.arrayContaining(['moon', 'mine', 'theirs']));
});
