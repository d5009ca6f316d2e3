// Connections: putting a character on a platform, approving chats, and the outbox.
import { mergeTests } from '@playwright/test';
import { connect, GROUP, test as withPlatforms, settings, withMira } from '../support/platforms.js';
import { refusal } from '../support/telegram.js';
import { auditLooks, button, expect, link, MARKUP, open, prefer, test as inBrowser } from './support.js';

const test = mergeTests(inBrowser, withPlatforms);

test('the first steps lead from a new server to a reply on Telegram', async ({ app, page, spare, telegram }) => {
  await open(page, '/');
  const steps = page.getByRole('list', { name: 'First steps' });
  await expect(steps.getByRole('link')).toHaveText([/1Add a model/, /2Add a character/, /3Choose a place/]);
  await app.put('/api/settings', { llm_url: `${spare.url}/v1`, llm_model: 'scripted' });
  await app.create('characters', { id: 'mira', name: 'Mira' });
  await open(page, '/');
  await expect(steps.getByRole('img', { name: 'Done' })).toHaveCount(2);

  await steps.getByRole('link', { name: 'Choose a place to chat' }).click();
  await page.getByRole('button', { name: 'Add Telegram' }).click();
  await button(page, 'More settings').click();
  await page.getByLabel('API address').fill(telegram.url);
  await page.getByLabel('Bot token').fill(telegram.token);
  await auditLooks(page);
  await button(page, 'Connect').click();
  const card = page.getByRole('article', { name: 'telegram' });
  await expect(card).toContainText(/Connected.*@porch_bot · Mira.*Now write to the bot/);

  telegram.say(101, 'Hi', 101, { from: { id: 101, first_name: MARKUP } });
  telegram.say(102, 'Hi', GROUP);
  await button(card.getByRole('group', { name: 'in the group “The porch”' }), 'Deny').click();
  await auditLooks(page);
  await button(card.getByRole('group', { name: `${MARKUP} wrote in private` }), 'Approve').click();
  await expect(card.locator('.knock')).toHaveCount(0);
  telegram.say(101, 'Hi again');
  await expect.poll(() => telegram.texts(101)).toEqual(['Hello there.']);
  await link(page, 'Overview').click();
  await expect(page.locator('.welcome')).toBeVisible();
  await expect(steps).toHaveCount(0);
});

test('QQ gets an address and a token to paste into NapCat, in Chinese too', async ({ app, page, qq, tolerated }) => {
  await withMira(app);
  await prefer(page, { lang: 'zh' });
  await open(page, '/connections');
  await page.getByRole('button', { name: '添加 QQ' }).click();
  const [address, token] = [await page.locator('.new-connector pre').innerText(), await page.getByLabel('访问令牌').inputValue()];
  await auditLooks(page);
  tolerated.push(/400/);
  await page.getByLabel('访问令牌').fill('');
  await button(page, '连接').click();
  await expect(page.getByRole('alert')).toContainText('访问令牌');
  await page.getByLabel('访问令牌').fill(token);
  await button(page, '连接').click();

  const card = page.getByRole('article', { name: 'qq' });
  await expect(card).toContainText('等待 NapCat 连入');
  expect([token.length, await qq.dial(address, { authorization: `Bearer ${token}` })]).toEqual([32, 101]);
  await expect(card).toContainText('已连接');
  qq.heartbeat(false);
  await expect(card.getByRole('alert')).toContainText('扫码重新登录');
});

test('a wrong token is replaced, and a connector is edited, switched off and deleted', async ({ app, page, telegram }) => {
  await withMira(app);
  await app.create('connectors', settings(telegram, { token: '1:wrong' }));
  await open(page, '/connections');
  const card = page.getByRole('article', { name: 'tg' });
  await expect(card.getByRole('alert')).toContainText('BotFather');
  await button(card, 'Edit tg').click();
  await card.getByLabel('Bot token').fill(telegram.token);
  await card.getByLabel('Replies a day for each user').fill('30');
  await button(card, 'Save').click();
  await expect(card).toContainText('Connected');
  expect((await app.get('/api/connectors/tg')).connector).toMatchObject({ daily_reply_limit: 30, allow: ['*'] });

  await card.getByRole('switch', { name: 'tg is on' }).click();
  await expect(card.locator('.badge')).toHaveText('Off');
  await button(card, 'Delete tg').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect(card).toHaveCount(0);
});

test('the outbox shows why a message failed, and sends it again', async ({ app, page, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram);
  telegram.faults.push(refusal(403, 'Forbidden: bot was blocked by the user'));
  await open(page, '/connections?tab=outbox');
  telegram.say(101, 'Hi');
  await expect(page.getByRole('article', { name: 'telegram:101' })).toContainText(/Hello there.*blocked the bot.*Failed/);
  await auditLooks(page);
  await button(page, 'Resend').click();
  await expect(page.getByText('Everything has gone out')).toBeVisible();
  expect([telegram.texts(101), model.sent.length]).toEqual([['Hello there.'], 1]);
});
