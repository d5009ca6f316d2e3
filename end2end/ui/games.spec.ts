// Building a game in the admin, playing it in the test chat, and trying or reverting a hook in hindsight.
import { add, inTurn } from '../support/shorthand.js';
import { bubbles, composer, say } from './chat.js';
import { auditLooks, button, expect, open, pick, prefer, save, test, toasts } from './support.js';

test('a check-in is built with no JSON or template typed', async ({ app, page }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', variables: { coins: { label: 'Coins', min: 0 } } });
  await open(page, '/hooks/new?on=conversation.before_receive');
  await page.getByRole('textbox', { name: 'Name', exact: true }).fill('Check-in');
  await pick(page, 'Add a condition', 'is the command');
  await page.locator('.condition input').fill('checkin');
  await page.locator('.condition input').press('Enter');

  const [then, card] = [page.locator('.step.then'), page.locator('.step.then .action').last()];
  await pick(then, 'Add an action', 'Name a value');
  await card.getByLabel('Highest roll').fill('9');
  await pick(then, 'Add an action', 'Add to a variable');
  await card.getByLabel('Variable', { exact: true }).fill('coins');
  await card.getByLabel('Kind of amount').selectOption('formula');
  await pick(then, 'Add an action', 'If … otherwise');
  const branch = then.locator('.action').nth(2);
  await pick(branch.getByRole('group', { name: 'If', exact: true }), 'Add a condition', 'A variable is at least');
  await branch.getByRole('spinbutton').fill('100');
  await pick(branch.getByRole('group', { name: 'Otherwise' }), 'Add an action', 'Block and answer');
  await expect(card.locator('textarea')).toBeFocused();
  await pick(card, 'Insert a value', 'prize');

  await page.getByLabel('Runs a day').fill('1');
  const spent = page.getByRole('group', { name: 'When used up' });
  await pick(spent, 'Add an action', 'Block and answer');
  await spent.locator('textarea').fill('Tomorrow.');
  await expect(page.locator('.sentence.lead')).toHaveText(
    'When a message arrives, if the message is the command “checkin”, let “prize” be a roll of 5 to 9, change “Coins” by ‹prize› and ' +
      '(if Coins is at least 100, do nothing; otherwise block the turn and answer “‹prize›”) (at most 1 a day). ' +
      'When that is used up, block the turn and answer “Tomorrow.”.',
  );
  await expect(page.locator('.preview .result')).toContainText('“If” did not hold');
  await expect(branch.getByRole('img', { name: 'Not met' })).toBeVisible();
  await save(page);
  await auditLooks(page);
  const turns = await inTurn(2, () => app.begin({ message: '/checkin' }));
  expect(turns.map((turn) => turn.effects.blocked?.reply)).toEqual([String((await app.state()).vars.coins), 'Tomorrow.']);
});

test('variables and tiers are edited on the character\'s page, and shown for each user', async ({ app, page }) => {
  await app.create('characters', { id: 'mira', name: 'Mira' });
  await open(page, '/characters/mira?tab=game');
  await page.getByLabel('Name of a new variable').fill('coins');
  await button(page, 'Add a variable').click();
  await page.getByLabel('Shown as').fill('Coins');
  await page.getByLabel('At most').fill('200');
  await pick(page, 'Add tiers to a number', 'Coins');
  await page.getByLabel('Name of the tier').fill('Poor');
  await button(page, 'Add a tier').click();
  await page.getByLabel('Name of the tier').last().fill('Rich');
  await page.getByRole('slider', { name: 'Move the start of “Rich”' }).press('ArrowRight');
  await expect(page.getByLabel('From', { exact: true }).last()).toHaveValue('101');
  await page.getByLabel('At most').fill('400');
  await expect(page.getByRole('slider', { name: 'Move the start of “Rich”' })).toHaveAttribute('max', '400');
  await auditLooks(page);
  await page.keyboard.press('Control+s');
  await expect(toasts(page)).toContainText('Saved');

  await app.setState({ vars: { coins: 150 } });
  await open(page, '/characters/mira?tab=game');
  await pick(page, 'Rank by', 'Coins');
  await expect(page.locator('.leaders li')).toHaveText(['1lin150']);
  await page.locator('.leaders a').click();
  await expect(page.locator('.standing.game')).toHaveText('CoinsRich150');
  await page.getByPlaceholder('Variable').fill('Coins');
  await page.getByPlaceholder('Value').fill('7');
  await button(page, 'Set').click();
  await expect.poll(async () => (await app.state()).vars).toEqual({ coins: 7 });
});

test('the bundled game is added in one click, and played in the test chat in Chinese', async ({ app, page, model }) => {
  await app.create('characters', { id: 'mira', name: '米拉' });
  await prefer(page, { lang: 'zh' });
  await open(page, '/characters/mira?tab=game');
  await button(page, '添加游戏').click();
  await expect(page.locator('.number-line span')).toHaveText(['冷淡', '相识', '朋友', '知己', '挚爱']);
  await auditLooks(page);
  await app.setState({ vars: { coins: 60 } }, { user_id: 'guest' });

  await open(page, '/characters/mira?tab=chat');
  for (const [line, reply] of [
    ['签到', /连续第 1 天/],
    ['签到', /明天再来/],
    ['送礼 玫瑰', /新的等级：朋友/],
    ['送礼 玫瑰', /你只有/],
    ['好感度', /好感度 66（朋友）/],
    ['排行榜', /1\. guest 66/],
    ['白痴', /Hello there/],
    ['闭嘴', /Hello there/],
    ['蠢货', /十分钟/],
    ['对不起', /不想理你/],
  ] as const) {
    await say(composer(page), line);
    await expect(bubbles(page).last()).toHaveText(reply);
  }
  expect(model.sent).toHaveLength(2);
  await open(page, '/characters/mira/state?user=guest');
  await button(page, '立即解除').click();
  await expect(button(page, '立即解除')).toBeHidden();
});

test('a hook is tried on last week, and reverted after a preview', async ({ app, page }) => {
  const id = await app.hook({ conditions: { message_contains: 'tea' }, actions: [add('trust', 10)] });
  for (const message of ['More tea?', 'No.', 'Green tea.']) await app.emit('ping', { payload: { message } });
  await open(page, `/hooks/${id}`);
  await button(page, 'Try on last week').click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText('Would have fired on 2 of 3 events, for 1 user');
  await expect(dialog.locator('.trace').first()).toContainText('Green tea.Trust60 → 70');
  await auditLooks(page);
  await button(dialog, 'Close').click();

  await button(page, 'Revert').click();
  await expect(dialog).toContainText('This undoes 2 changes for 1 user.');
  expect((await app.state()).trust).toBe(70);
  await button(dialog, 'Revert').click();
  await expect(toasts(page).last()).toContainText('Reverted 2 changes for 1 user');
  expect((await app.state()).trust).toBe(50);
});

test('a shared card is downloaded, and its import shows the rules as sentences first', async ({ app, page }) => {
  await app.create('characters', { id: 'mira', name: 'Mira', description: 'A keeper.' });
  await app.create('workflows', { id: 'w', name: 'Greet', steps: [{ type: 'speak', instruction: 'Say hello.' }] });
  const id = await app.hook({ name: 'Morning', scope: 'character', character_id: 'mira', actions: [{ type: 'workflow', workflow_id: 'w' }] });
  await open(page, '/characters/mira');
  await button(page, 'Share').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Creator').fill('Ada');
  await button(dialog, 'Save').click();
  const [download] = await Promise.all([page.waitForEvent('download'), dialog.getByText('Download the PNG').click()]);
  expect(download.suggestedFilename()).toBe('Mira.png');
  await auditLooks(page);
  await app.delete('/api/characters/mira');
  await app.delete(`/api/hooks/${id}`);

  await open(page, '/characters');
  await page.getByRole('button', { name: /^Import/ }).first().click();
  await dialog.locator('input[type=file]').setInputFiles(await download.path());
  await expect(dialog.locator('.rules li').last()).toHaveText('MorningSwitched offWhen “ping” happens, run the workflow “Mira: Greet”.');
  expect((await app.get('/api/hooks')).hooks).toEqual([]);
  await auditLooks(page);
  await button(dialog, 'Import').click();
  await expect(toasts(page)).toContainText('Imported 1 hook, 1 character, 1 workflow');
  expect((await app.get('/api/characters')).characters).toMatchObject([{ kept: { creator: 'Ada' } }]);
});
