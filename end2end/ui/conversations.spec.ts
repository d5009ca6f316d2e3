// The Conversations page: the live list, a transcript with what was taken back, the side panel, clearing and erasing.
import type { Page } from '@playwright/test';
import { about, WHO } from '../support/client.js';
import { assistant, Gateway, user } from '../support/gateway.js';
import { says } from '../support/model.js';
import { add, inTurn, OVER, remember } from '../support/shorthand.js';
import { bubbles, chat } from './chat.js';
import { audit, auditLooks, button, expect, link, MARKUP, open, PHONE, pick, ready, test } from './support.js';

const LIN = about('/conversations');

const chats = (page: Page) => page.locator('.chat-rows .list > a');
const person = (page: Page) => page.getByRole('region', { name: 'Person' });
const stat = (page: Page, name: string) => person(page).locator('.standing > div', { hasText: name }).locator('dd');

test('chats appear as they happen, latest first, and an open one gets its new lines', async ({ app, page }) => {
  await open(page, '/conversations');
  await expect(page.getByText('No conversations yet')).toBeVisible();
  await app.turn({ user_name: MARKUP, message: 'First.' }, MARKUP);
  await app.turn({ user_id: 'bo', message: 'Second.' }, 'Hello, Bo.');
  await expect(chats(page)).toContainText(['Hello, Bo.', MARKUP]);

  await chats(page).last().click();
  await expect(bubbles(page)).toHaveText(['First.', MARKUP]);
  await app.turn({ user_name: MARKUP, message: 'Third.' }, 'Welcome back.');
  await expect(bubbles(page)).toHaveText(['First.', MARKUP, 'Third.', 'Welcome back.']);
  await expect(chats(page).first()).toHaveAttribute('aria-current', 'true');
  await page.reload();
  await ready(page);
  await expect(person(page).getByRole('heading', { level: 2 })).toHaveText(MARKUP);
  await auditLooks(page);
});

test('chats are found by a name, by an old line and by channel, and are paged', async ({ app, page }) => {
  await app.turn({ user_name: '林薇', channel: 'qq', message: 'My exam is 100% today.' });
  await app.turn({ user_name: '林薇', channel: 'qq', message: 'Good night.' });
  await inTurn(52, (n) => app.turn({ user_id: `u${n}`, channel: 'web' }));
  await open(page, '/conversations');
  await expect(chats(page)).toHaveCount(50);
  await button(page, 'Older').click();
  await expect(chats(page)).toContainText(['u1', 'u0', '林薇']);
  for (const text of ['薇', 'EXAM', '%']) {
    await page.getByRole('searchbox').fill('nobody said this');
    await expect(page.getByText('Nothing matches')).toBeVisible();
    await page.getByRole('searchbox').fill(text);
    await expect(chats(page)).toHaveText([/林薇/]);
  }
  await page.getByRole('searchbox').fill('');
  await expect(chats(page)).toHaveCount(50);
  await pick(page, 'Channel', 'qq');
  await expect(chats(page)).toHaveText([/林薇/]);
});

test('a reply shows what it changed and opens to why, beside the state, memories and cost', async ({ app, page, model }) => {
  await app.hook({ name: 'Fond of students', event: OVER, actions: [add('affection', 2), remember('An exam on 3 May.')] });
  model.script = says('Good luck!');
  await new Gateway(app).ask('My exam is today.');
  await open(page, LIN);
  await expect(chat(page).locator('.consequences .badge')).toHaveText(['affection 50 → 52', 'remembered “An exam on 3 May.”']);
  await chat(page).getByRole('button', { name: /^Why: 1 hook · ≈\d+ tokens$/ }).press('Enter');
  await expect(chat(page).locator('.hook-run')).toContainText('Fond of students');
  await expect(stat(page, 'Affection')).toHaveText('52');
  await expect(person(page)).toContainText(/An exam on 3 May\..*1 model call/);
  await auditLooks(page);
});

test('swipes are alternates, and turns that an edit took back are folded away', async ({ app, page, model }) => {
  await app.hook({ event: OVER, actions: [add('trust', 1)] });
  const gateway = new Gateway(await app.key());
  const exchange = async (messages: Parameters<Gateway['ask']>[0], reply: string, generation_type = 'normal') => {
    model.script = says(reply);
    await gateway.ask(messages, { cuecard: { generation_type } });
  };
  await exchange([user('One?')], 'First try.');
  await exchange([user('One?')], 'Second try.', 'swipe');
  await open(page, LIN);
  await expect(bubbles(page)).toHaveText(['One?', 'Second try.']);
  await expect(chat(page).locator('.alternates')).toHaveText('2/2');
  await button(page, 'Previous version').click();
  await expect(chat(page).locator('.taken-back')).toContainText(/Taken back.*First try\./);

  const swipedBack = [user('One?'), assistant('First try.')];
  await exchange([...swipedBack, user('Two?')], 'Two.');
  await exchange([...swipedBack, user('Two?'), assistant('Two.'), user('Three?')], 'Three.');
  await expect(stat(page, 'Trust')).toHaveText('53');
  await expect(chat(page).locator('.taken-back')).toHaveCount(0);
  await expect(chat(page).locator('.alternates')).toHaveText('1/2');

  await exchange([...swipedBack, user('Two, reworded?')], 'Two again.');
  await expect(bubbles(page)).toHaveText(['One?', 'First try.', 'Two, reworded?', 'Two again.']);
  await expect(stat(page, 'Trust')).toHaveText('52');
  await chat(page).getByRole('button', { name: /taken back by an edit or a delete/ }).click();
  await expect(chat(page).locator('.folded .bubble').last()).toHaveText('Three.');
  await auditLooks(page);
});

test('a long chat can be read back to its first line', async ({ app, page }) => {
  await inTurn(60, (n) => app.turn({ message: `Line ${n}.` }));
  await open(page, LIN);
  await expect(bubbles(page).first()).toHaveText('Line 10.');
  await button(page, 'Earlier lines').click();
  await expect(bubbles(page).first()).toHaveText('Line 0.');
  await expect(button(page, 'Earlier lines')).toBeHidden();
});

test("a group's chat names everyone, and the side panel shows the chosen participant", async ({ app, page }) => {
  await app.create('groups', { id: 'crew', name: 'The crew', character_ids: ['mira'] });
  await app.setState({ trust: 12 }, { user_id: 'bo', conversation_id: 'deck' });
  for (const [user_id, user_name] of [['lin', 'Lin'], ['bo', 'Bo']]) {
    await app.turn({ group_id: 'crew', conversation_id: 'deck', user_id, user_name, message: `I am ${user_name}.` });
  }
  await open(page, '/conversations');
  await expect(chats(page)).toHaveText([/The crew/]);
  await chats(page).click();
  await expect(chat(page).locator('.byline strong')).toHaveText(['Lin', 'mira', 'Bo', 'mira']);
  await page.getByLabel('Participant').selectOption('Bo');
  await expect(stat(page, 'Trust')).toHaveText('12');
});

test('clearing a chat keeps the state', async ({ app, page }) => {
  await app.hook({ event: OVER, actions: [add('trust', 5)] });
  await app.turn();
  await open(page, LIN);
  await button(page, 'Clear chat').click();
  await button(page.getByRole('dialog'), 'Clear').click();
  await expect(page.getByText('No conversations yet')).toBeVisible();
  expect([(await app.get(about('/api/messages'))).total, (await app.state()).trust]).toEqual([0, 55]);
});

for (const [known, who] of [['an id', WHO], ['a conversation alone', { ...WHO, user_id: '' }]] as const) {
  test(`erasing someone known by ${known} removes their chat, state and lore, and nobody else's`, async ({ app, page }) => {
    const lore = { type: 'world_book_add', book_id: 'bay', content: '{{ message }}', keywords: ['secret'] };
    await app.hook({ event: 'conversation.before_receive', actions: [add('trust', 5), lore] });
    await app.turn({ ...who, message: 'My secret.' });
    await app.turn({ user_id: 'bo', conversation_id: 'deck', message: "Bo's secret." });
    await open(page, about('/conversations', who));
    await button(page, 'Erase user').click();
    await button(page.getByRole('dialog'), 'Erase').click();
    await expect(chats(page)).toHaveText([/^bo/]);
    expect((await app.state(who)).trust).toBe(50);
    expect((await app.get('/api/world-books/bay')).world_book.entries).toMatchObject([{ content: "Bo's secret." }]);
  });
}

test('a phone shows the list or the chat, and leads back', async ({ app, page }) => {
  await app.turn();
  await page.setViewportSize(PHONE);
  await open(page, '/conversations');
  await audit(page);
  await chats(page).click();
  await expect(bubbles(page)).toHaveText(['Hello.', 'Hi.']);
  await expect(chats(page)).toBeHidden();
  await link(page, 'All conversations').click();
  await expect(chats(page)).toBeVisible();
});
