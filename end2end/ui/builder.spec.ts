// The builder's controls, its JSON view and its history.
import type { Page } from '@playwright/test';
import { Gateway } from '../support/gateway.js';
import { answers } from '../support/peer.js';
import { add, inject, say } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';
import { audit, auditLooks, button, expect, MARKUP, open, pick, prefer, save, test, toasts } from './support.js';

const source = (page: Page) => page.getByRole('textbox', { name: 'JSON' });

test('every action on offer has its controls, and what is typed in them is saved', async ({ app, page }) => {
  await app.create('workflows', { id: 'tea', name: 'Make tea', steps: [say('Tea.')] });
  await open(page, `/hooks/${await app.hook({ actions: [] })}`);
  const card = page.locator('.action').last();
  const typed: [string, Record<string, string>, Fields][] = [
    ['Add to the prompt', { Text: 'Whisper.' }, inject('Whisper.')],
    ['Change mood or energy', { By: '7' }, add('energy', -7)],
    ['Change the relationship', { By: '2.5' }, add('affection', 2.5)],
    ['Write a memory', { Text: 'Rain.' }, { type: 'memory_write', content: 'Rain.' }],
    ['Add a message', { Text: 'Hi.' }, say('Hi.')],
    ['Write to the log', { Text: 'Ran.' }, { type: 'log', message: 'Ran.' }],
    ['Add to a world book', { Text: 'It sank.', Keywords: 'ferry，渡轮' }, { content: 'It sank.', keywords: ['ferry', '渡轮'] }],
    ['Set a variable', { Variable: 'pet', Value: 'cat' }, { type: 'var_set', name: 'pet', value: 'cat' }],
    ['Add to a variable', { Variable: 'gifts', By: '2' }, { type: 'var_add', name: 'gifts', delta: 2 }],
    ['Call a webhook', { URL: 'http://127.0.0.1/in' }, { type: 'webhook', url: 'http://127.0.0.1/in' }],
    ['Rewrite the reply', { Find: 'a+', 'Replace with': 'b' }, { type: 'reply_replace', pattern: 'a+', with: 'b' }],
    ['Block and answer', { Reply: 'No.' }, { type: 'block', reply: 'No.' }],
  ];
  for (const [action, fields] of typed) {
    await pick(page, 'Add an action', action);
    await expect(card).toHaveAttribute('aria-label', action);
    await expect(card.locator(':focus')).toBeVisible();
    for (const [label, text] of Object.entries(fields)) await card.getByLabel(label, { exact: true }).and(page.locator('input, textarea')).fill(text);
  }
  await pick(page, 'Add an action', 'Run a workflow');
  await pick(card, 'Workflow', 'Make tea');
  await pick(page, 'Add an action', 'Raise an event');
  await pick(card, 'Event', 'shop.purchase');
  await save(page);
  const picked = [{ type: 'workflow', workflow_id: 'tea' }, { type: 'emit_event', event: 'shop.purchase' }];
  expect((await app.get('/api/hooks')).hooks).toMatchObject([{ actions: [...typed.map(([, , saved]) => saved), ...picked] }]);
  await auditLooks(page);
});

test('every condition on offer has its control and its line in the preview', async ({ app, page }) => {
  test.slow();
  await open(page, `/hooks/${await app.hook()}`);
  await button(page, 'Add a condition').click();
  await audit(page);
  const count = await page.locator('.popup').getByRole('option').count();
  await page.keyboard.press('Escape');
  expect(count).toBeGreaterThan(30);
  for (let index = 0; index < count; index++) {
    await button(page, 'Add a condition').click();
    await page.locator('.popup').getByRole('option').nth(index).click();
    await expect(page.locator('.condition').nth(index).locator('.value :focus')).toBeVisible();
  }
  await page.getByRole('textbox', { name: 'The model says yes to' }).fill('Is it late?');
  await expect(page.locator('.checks li')).toHaveCount(count);
  await auditLooks(page);
});

test('groups nest, and the engine runs them as they read', async ({ app, page }) => {
  const id = await app.hook({ conditions: { trust_gte: 10 } });
  await open(page, `/hooks/${id}`);
  await button(page, 'Add a group').click();
  const group = page.locator('.group.nested');
  for (const mood of ['sad', 'angry']) {
    await pick(group, 'Add a condition', 'Mood is');
    await pick(group.locator('.condition').last(), 'Mood is', mood);
  }
  await expect(page.locator('.sentence.lead')).toContainText('if trust is at least 10 and (mood is sad or mood is angry)');
  await expect(page.locator('.ruling')).toHaveText('Would not fire');
  await group.getByLabel('How the conditions combine').selectOption('None of these holds');
  await expect(page.locator('.ruling')).toHaveText('Would fire');
  await save(page);
  const runs = async (mood: string) => (await app.emit('ping', { context: { mood } })).hooks_triggered;
  expect([await runs('calm'), await runs('angry')]).toEqual([1, 0]);
});

test('the trigger, the scope and the limits have controls', async ({ app, page }) => {
  await app.create('characters', { id: 'mira', name: 'Mira' });
  const id = await app.hook();
  await open(page, `/hooks/${id}`);
  const form = page.locator('.steps');
  await pick(form, 'When', 'tool.*');
  await expect(form.locator('.covered .badge')).toHaveText(['The model asks for a tool', 'A tool has answered']);
  await pick(form, 'When', 'timer.cron');
  await form.getByLabel('Time', { exact: true }).fill('07:30');
  await button(form, 'Sunday').click();
  await form.getByLabel('For', { exact: true }).selectOption('character');
  await pick(form, 'Character', 'Mira');
  await form.getByLabel('Repeats').selectOption('once_per_user');
  await form.getByRole('spinbutton', { name: 'Cooldown' }).fill('2');
  await form.getByLabel('Cooldown: unit').selectOption('hours');
  await form.getByRole('button', { name: 'Channels, priority' }).click();
  await button(form, '+ QQ').first().click();
  await form.getByLabel('Priority').fill('5');
  await pick(form, 'Time zone', 'Shanghai');
  await page.getByRole('switch', { name: 'Enabled' }).click();
  await save(page);
  expect((await app.get(`/api/hooks/${id}`)).hook).toMatchObject({
    event: 'timer.cron', cron: '30 7 * * 1,2,3,4,5,6', scope: 'character', character_id: 'mira', trigger_mode: 'once_per_user',
    cooldown_s: 7200, permissions: { channels: ['qq'] }, priority: 5, timezone: 'Asia/Shanghai', enabled: false,
  });
});

test('actions are reordered by keyboard and by dragging', async ({ app, page }) => {
  const id = await app.hook({ actions: ['a', 'b', 'c'].map(say) });
  await open(page, `/hooks/${id}`);
  await page.locator('.grip').first().press('ArrowDown');
  await expect(page.locator('.grip').nth(1)).toBeFocused();
  await page.locator('.grip').last().dragTo(page.locator('.action > header').nth(1));
  await page.keyboard.press('Control+s');
  await expect.poll(async () => (await app.get(`/api/hooks/${id}`)).hook.actions).toMatchObject(['b', 'c', 'a'].map(say));
});

test('the JSON view and the visual one show each other’s edits, and keep what they do not know', async ({ app, page }) => {
  await open(page, '/hooks/new');
  await button(page, 'JSON').click();
  await source(page).fill('{\n  "name": oops');
  await expect(page.locator('.source')).toContainText('line 2');
  await button(page, 'Visual').click();
  await expect(source(page)).toHaveValue(/oops/);

  const hook = { name: 'Odd', event: 'ping', mine: { a: [1] }, conditions: { trust_gte: 1, moon_is: 'full' }, actions: [inject('Hi.', { own: true })] };
  await source(page).fill(JSON.stringify(hook));
  await button(page, 'Visual').click();
  await expect(page.getByRole('group', { name: 'moon_is' })).toContainText('mood_is');
  await page.getByRole('spinbutton', { name: 'Trust is at least' }).fill('60');
  await button(page, 'JSON').click();
  hook.conditions.trust_gte = 60;
  expect(JSON.parse(await source(page).inputValue())).toEqual(hook);
  await audit(page);
  await save(page);
  expect((await app.get('/api/hooks')).hooks).toMatchObject([hook]);
});

test('a problem shows beside its field, in the page’s language, and stops the save', async ({ app, page }) => {
  const id = await app.hook({ conditions: { message_matches: 'a' } });
  await prefer(page, { lang: 'zh' });
  await open(page, `/hooks/${id}`);
  await page.getByRole('textbox', { name: '消息匹配正则' }).fill('(a');
  await expect(page.locator('.condition .problem.bad')).toContainText('正则');
  await page.getByLabel('名称', { exact: true }).fill('');
  await button(page, '保存').click();
  await expect(toasts(page)).toContainText('尚未保存');
  await expect(page.locator('.title .problem')).toHaveText('请起个名字');
  await expect(page.getByLabel('名称', { exact: true })).toBeFocused();
  expect((await app.get(`/api/hooks/${id}`)).hook.revision).toBe(1);
});

test('Enter that ends a composition adds no keyword', async ({ app, page }) => {
  await open(page, `/hooks/${await app.hook({ conditions: { message_contains: ['rain'] } })}`);
  const box = page.getByRole('textbox', { name: 'The message contains' });
  await box.fill('xiayu');
  await box.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
  await box.fill('下雨');
  await box.press('Enter');
  await expect(page.locator('.tag')).toHaveText(['rain', '下雨']);
});

test('a hook on a failed model is previewed with a sample cause, and hears a real one', async ({ app, page, model }) => {
  await open(page, '/hooks/new');
  await page.getByLabel('Name', { exact: true }).fill('Alarm');
  await pick(page.locator('.step.when'), 'When', 'fallbacks have failed');
  await pick(page, 'Add an action', 'Write to the log');
  await page.getByLabel('Text', { exact: true }).fill('Down: {{ payload.error }}');
  await expect(page.locator('.preview')).toContainText('Down: the model did not answer');
  await save(page);
  model.script = answers(500, { error: { message: 'out of memory' } });
  await expect(new Gateway(app).ask('Hello?')).rejects.toThrow();
  await expect(toasts(page).filter({ hasText: 'Alarm' })).toContainText(/Down: .*out of memory/);
});

test('history shows each save, and restores one', async ({ app, page }) => {
  const id = await app.hook({ actions: [say('First.')] });
  await open(page, `/hooks/${id}`);
  await page.getByLabel('Text', { exact: true }).fill('Second.');
  await save(page);
  await button(page, 'History').click();
  await expect(page.getByRole('article')).toHaveText([/Revision 2.*Current.*Changed: Actions.*Second/, /Revision 1.*First/]);
  await auditLooks(page);
  await button(page, 'Restore').click();
  await expect(page.getByLabel('Text', { exact: true })).toHaveValue('First.');
  expect((await app.get(`/api/hooks/${id}`)).hook).toMatchObject({ revision: 3, actions: [say('First.')] });
});

test('markup in a hook and in an event stays text on every page', async ({ app, page }) => {
  const id = await app.hook({ name: MARKUP, conditions: { user_id: MARKUP }, actions: [inject(MARKUP), say(MARKUP)] });
  const { event } = await app.emit('ping', { user_id: MARKUP, payload: { message: MARKUP } });
  for (const path of ['/', '/hooks', '/hooks?view=pipeline', '/activity?view=runs', `/activity?event=${event.id}`, `/hooks/${id}`]) {
    await open(page, path);
    await expect(page.locator('main')).toContainText(MARKUP);
    await expect(page.locator('img[src=x]')).toHaveCount(0);
  }
  await expect(page).toHaveTitle(`${MARKUP} · Cuecard`);
  await expect(page.getByLabel('Text', { exact: true }).first()).toHaveValue(MARKUP);
  await expect(page.locator('.passage').first()).toContainText(MARKUP);
});
