// Characters: profiles, each user's state, ledger and memories, world books and cards.
import type { Page } from '@playwright/test';
import { png, textChunk } from '../support/containers.js';
import { add, atOnce, remember } from '../support/shorthand.js';
import { auditLooks, button, expect, link, loadDemo, MARKUP, open, pick, prefer, ready, test, toasts } from './support.js';

const LIN = '/characters/mira/state?user=lin&conversation=porch';

const box = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });
const gauge = (page: Page, name: string) => page.getByRole('spinbutton', { name, exact: true });
const heading = (page: Page) => page.getByRole('heading', { level: 1 });
const agree = (page: Page, action: string) => button(page.getByRole('dialog'), action).click();

test('a character is made, written, saved and deleted', async ({ app, page }) => {
  await app.create('world-books', { id: 'bay', name: 'The bay' });
  await open(page, '/characters');
  await expect(page.getByText('No characters yet')).toBeVisible();
  await button(page, 'New character').click();
  await box(page, 'Name').fill(MARKUP);
  await box(page, 'ID').fill('mira');
  await button(page, 'Create').click();
  await box(page, 'Personality').fill(MARKUP);
  await gauge(page, 'trust').fill('12');
  await gauge(page, 'Affection: Daily limit').fill('10');
  await gauge(page, 'Energy: Drift a day').fill('120');
  await gauge(page, 'Energy: Toward').fill('90');
  await pick(page, 'Attach a book', 'bay');
  await link(page, 'Users').click();
  await link(page, 'Profile').click();
  await auditLooks(page);
  await button(page, 'Save').click();
  await expect(toasts(page)).toHaveText('Saved');
  expect((await app.get('/api/characters/mira')).character).toMatchObject({
    name: MARKUP,
    initial_state: { trust: 12 },
    daily_gain_cap: { affection: 10 },
    decay: { energy: { baseline: 90, per_day: 120 } },
    world_book_ids: ['bay'],
  });
  await page.reload();
  await ready(page);
  await expect(heading(page)).toHaveText(MARKUP);
  await expect(box(page, 'Personality')).toHaveValue(MARKUP);
  await button(page, 'Delete this character').click();
  await agree(page, 'Delete');
  await expect(page.getByText('No characters yet')).toBeVisible();
});

test("a profile's edits outlast a failed save, and another tab's edits to other fields stay", async ({ app, page, tolerated }) => {
  tolerated.push(/ERR_CONNECTION|WebSocket/);
  await app.create('characters', { id: 'mira', name: 'Mira' });
  await open(page, '/characters/mira');
  await box(page, 'Scenario').fill('A ferry at dusk.');
  await app.put('/api/characters/mira', { personality: 'Dry' });
  await app.kill();
  await button(page, 'Save').click();
  await expect(page.locator('.save-bar')).toContainText('Cannot reach the server.');
  await link(page, 'Hooks').click();
  await agree(page, 'Cancel');
  await app.start();
  await button(page, 'Save').click();
  await expect(box(page, 'Personality')).toHaveValue('Dry');
  expect((await app.get('/api/characters/mira')).character).toMatchObject({ scenario: 'A ferry at dusk.' });
});

test('a character that only events name leads to its users, whose state is edited', async ({ app, page }) => {
  await app.hook({ name: 'Tires', actions: [add('energy', -5)] });
  await app.emit();
  await open(page, '/characters');
  await page.getByRole('link', { name: 'mira No profile' }).click();
  await expect(page.getByRole('link', { name: /^lin/ })).toBeVisible();
  await auditLooks(page);
  await page.getByRole('link', { name: /^lin/ }).click();
  await expect(heading(page)).toHaveText('mira and lin');
  await gauge(page, 'trust').fill('80');
  await pick(page, 'mood', 'sad');
  // A hook that runs meanwhile shows at once, and neither undoes the other.
  await app.emit();
  await expect(gauge(page, 'energy')).toHaveValue('60');
  await button(page, 'Save').click();
  await expect(page.locator('.ledger')).toContainText('Set by handtrust 50 → 80');
  await box(page, 'Variable').fill('gifts');
  await box(page, 'Value').fill('3');
  await button(page, 'Set').click();
  await expect(page.locator('.variables li')).toHaveText('gifts3');
  expect(await app.state()).toMatchObject({ trust: 80, mood: 'sad', energy: 60, vars: { gifts: 3 } });
  await button(page, 'Remove gifts').click();
  await expect(page.locator('.variables li')).toHaveCount(0);
});

test("the ledger's chart and list name the hook behind each change", async ({ app, page }) => {
  await app.hook({ name: MARKUP, actions: [add('affection', 5), add('trust', -2)] });
  await atOnce(2, () => app.emit());
  await open(page, LIN);
  const chart = page.locator('.chart');
  await chart.getByLabel('The course of').press('ArrowLeft');
  await expect(chart).toContainText(`${MARKUP} · affection 55 → 60`);
  await page.getByRole('combobox', { name: 'Value to chart' }).selectOption({ label: 'Trust' });
  await chart.getByLabel('The course of').hover();
  await expect(chart).toContainText(`${MARKUP} · trust 50 → 48`);
  await auditLooks(page);
  await page.locator('.ledger a').first().click();
  await expect(page.getByRole('dialog').getByRole('article', { name: MARKUP })).toContainText('Fired');
});

test('memories are added and forgotten, once-marks reset and a user erased', async ({ app, page }) => {
  await app.hook({ trigger_mode: 'once_per_user', actions: [remember(MARKUP), add('trust', 5)] });
  await app.emit();
  await open(page, LIN);
  await box(page, 'Something to remember').fill('Lin hates celery.');
  await page.keyboard.press('Enter');
  await expect(page.locator('.memories li')).toContainText(['Lin hates celery.', MARKUP]);
  await button(page, 'Forget').last().click();
  await agree(page, 'Forget');
  await expect.poll(() => app.memories()).toEqual(['Lin hates celery.']);

  await button(page, 'Reset once-marks').click();
  await agree(page, 'Reset');
  await expect(toasts(page)).toHaveText('Marks reset: 1');
  expect((await app.emit()).state.trust).toBe(60);
  await button(page, 'Erase this user').click();
  await agree(page, 'Erase');
  await expect(page.getByText('Nobody has talked with mira yet')).toBeVisible();
  expect([(await app.state()).trust, await app.memories()]).toEqual([50, []]);
});

test("a world book's entries are written, found and deleted, and one that a hook adds meanwhile stays", async ({ app, page, tolerated }) => {
  tolerated.push(/ERR_CONNECTION|WebSocket/);
  await app.hook({ actions: [{ type: 'world_book_add', book_id: 'bay', name: 'Fog', content: 'It is foggy.', keywords: ['fog'] }] });
  await open(page, '/characters?tab=books');
  await button(page, 'New world book').click();
  await box(page, 'Name').fill(MARKUP);
  await box(page, 'ID').fill('bay');
  await page.keyboard.press('Enter');
  await button(page, 'New entry').click();
  await box(page, 'Title').fill(MARKUP);
  await box(page, 'Keywords').fill('bell，钟');
  await box(page, 'Lore').fill('The bell sank.');
  await auditLooks(page);
  await app.emit();
  await app.kill();
  await button(page, 'Save the entry').click();
  await expect(page.getByRole('group', { name: 'Entry' })).toContainText('Cannot reach the server.');
  await app.start();
  await button(page, 'Save the entry').click();
  await expect(page.locator('.entry strong')).toHaveText([MARKUP, 'Fog']);
  await app.create('characters', { id: 'mira', name: 'Mira', world_book_ids: ['bay'] });
  expect((await app.turn({ message: '钟呢？' })).prompt_text).toContain('The bell sank.');

  await page.getByRole('searchbox').fill('foggy');
  await page.locator('.entry').click();
  await button(page, 'Delete the entry').click();
  await agree(page, 'Delete');
  await expect(page.getByText('Nothing matches your search')).toBeVisible();
  expect((await app.get('/api/world-books/bay')).world_book.entries).toMatchObject([{ keywords: ['bell', '钟'] }]);
});

test('a card is reported on before it is imported, and a picture that is no card is refused', async ({ app, page, tolerated }) => {
  tolerated.push(/400/);
  const character_book = { entries: [{ keys: ['bell'], content: 'The bell sank.' }] };
  const card = { spec: 'chara_card_v2', data: { name: '阿汐', description: '{{char}} rows the ferry.', character_book } };
  const choose = (buffer: Buffer) => page.locator('input[type=file]').setInputFiles({ name: 'card.png', mimeType: 'image/png', buffer });
  await open(page, '/characters');
  await button(page, 'Import').click();
  await choose(png([]));
  await expect(page.locator('.report .problem')).toContainText('PNG');
  await choose(png([textChunk('tEXt', 'chara', card)]));
  await expect(page.locator('.report')).toContainText('1 character, 1 world book, 1 entry');
  expect((await app.get('/api/characters')).characters).toEqual([]);
  await agree(page, 'Import');
  await expect(page.locator('.tile')).toHaveText('阿汐阿汐 rows the ferry.1 world book');
  await link(page, 'World books').click();
  await expect(page.locator('.tile')).toContainText('1 entry');
});

test('the pages hold up in Chinese', async ({ app, page }) => {
  await loadDemo(app, 'zh');
  await prefer(page, { lang: 'zh' });
  const titles = { '': '角色', '/wren': '小满', '/wren/state?user=alex': '小满 与 alex', '/world-books/gull-harbour': '鸥港' };
  for (const [path, title] of Object.entries(titles)) {
    await open(page, `/characters${path}`);
    await expect(heading(page)).toHaveText(title);
    await auditLooks(page);
  }
});
