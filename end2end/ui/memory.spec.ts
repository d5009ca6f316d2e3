// Hooks that use the model in the builder, a character's habits, and memories by hand.
import { about } from '../support/client.js';
import { useHelper } from '../support/helper.js';
import { says } from '../support/model.js';
import { auditLooks, button, expect, link, MARKUP, open, pick, save, test, toasts } from './support.js';

test('the builder says what a judge costs, and asks the model only at a click', async ({ app, page, spare }) => {
  await useHelper(app, spare, says('Yes, 2.'));
  const id = await app.hook({ event: 'conversation.before_receive', conditions: { judge: 'Is the user kind?' }, actions: [] });
  await open(page, `/hooks/${id}`);
  await expect(page.locator('.cost')).toContainText('Costs 1 call to the helper model in each turn');
  const card = page.locator('.action').last();
  await pick(page, 'Add an action', 'Ask the model');
  await card.getByRole('textbox', { name: 'Question' }).fill('How kind?');
  await card.getByLabel('Kind of answer').selectOption('a number');
  await pick(page, 'Add an action', 'Change the relationship');
  // The preview follows the draft after a pause, and ends with a forced run to show what the hook would do.
  const forcedRun = () => page.waitForResponse((response) => /\{\{ answer \}\}.*"force":true/.test(response.request().postData() ?? ''));
  const previewed = forcedRun();
  await card.getByLabel('Kind of amount').selectOption('A formula');
  await previewed;
  await save(page);
  await expect(page.locator('.ruling')).toHaveText('Up to the model');
  expect(spare.requests).toEqual([]);
  await button(page, 'Try with the model').click();
  await expect(page.locator('.ruling')).toHaveText('Would fire');
  await expect(page.locator('.effects')).toContainText('52');

  const refreshed = forcedRun();
  await app.hook({ actions: [{ type: 'log', message: 'Elsewhere.' }] });
  await app.emit();
  await refreshed;
  await auditLooks(page);
  await expect(page.locator('.effects'), "a run elsewhere leaves the model's answer").toContainText('52');
  expect((await app.get(`/api/hooks/${id}`)).hook.actions).toMatchObject([{ answer: 'number' }, { delta: '{{ answer }}' }]);
});

test('a new character knows the time, and its habits are set without typing', async ({ app, page }) => {
  await open(page, '/characters');
  await button(page, 'New character').click();
  await page.getByRole('textbox', { name: 'Name', exact: true }).fill('Mira');
  await page.getByRole('textbox', { name: 'ID', exact: true }).fill('mira');
  await button(page, 'Create').click();
  for (const name of ['Keep quiet hours', 'Keep memories up to date']) await page.getByRole('switch', { name }).click();
  await page.getByLabel("Language of Cuecard's instructions").selectOption('中文');
  await auditLooks(page);
  await button(page, 'Save').click();
  await expect(toasts(page)).toHaveText('Saved');
  const habits = { time_aware: true, language: 'zh', auto_memory_turns: 5, initiative: { quiet_hours: ['23:00', '08:00'] } };
  expect((await app.get('/api/characters/mira')).character).toMatchObject(habits);
  await expect(link(page, 'Users')).toBeVisible();
});

test('memories are searched, edited and pinned', async ({ app, page }) => {
  for (const content of ['Gran kept bees.', MARKUP]) await app.post(about('/api/memories'), { content }, 201);
  await app.turn({ user_name: 'Lin Wei' });
  await open(page, '/characters/mira/state?user=lin&conversation=porch');
  await expect(page.getByRole('heading', { level: 1 })).toContainText('Lin Wei');
  const first = page.locator('.memories li').first();
  await page.getByRole('searchbox', { name: 'Search memories' }).fill('a bee');
  await expect(first).toContainText(/Gran kept bees.*Score/);
  await button(first, 'Pin, so that it is always recalled').click();
  await expect(first).toContainText('Pinned');
  await button(first, 'Edit the memory').click();
  await page.getByRole('textbox', { name: 'What is remembered' }).fill('Gran keeps bees.');
  await page.keyboard.press('Escape');
  await button(first, 'Edit the memory').click();
  await auditLooks(page);
  await button(page.getByRole('dialog'), 'Save').click();
  await expect(first).toContainText('Gran keeps bees.');
  expect((await app.get(about('/api/memories'))).memories[1]).toMatchObject({ content: 'Gran keeps bees.', pinned: true });
});
