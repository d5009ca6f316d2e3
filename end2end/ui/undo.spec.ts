// A deleted thing comes back whole, and nothing changes unasked.
import { inject, READY, say } from '../support/shorthand.js';
import { bubbles } from './chat.js';
import { auditLooks, button, castOfTwo, expect, open, ready, test, toasts, toggle, unfold } from './support.js';

test('Undo brings a hook back with its once-marks and its standing prompts', async ({ app, page }) => {
  await app.hook({ event: READY, trigger_mode: 'once_per_user', actions: [inject('You have met.', { scope: 'session' })] });
  await app.turn();
  await open(page, '/hooks');
  await button(page, 'Delete').click();
  await expect(page.getByText('No hooks yet')).toBeVisible();
  await button(toasts(page), 'Undo').click();
  await expect(page.getByRole('article')).toHaveCount(1);
  const answer = await app.emit(READY);
  expect(answer).toMatchObject({ hooks_triggered: 0, effects: { prompt: [{ content: 'You have met.' }] } });
});

test('Settings lists what was deleted, to restore or to delete for good', async ({ app, page }) => {
  await castOfTwo(app);
  await app.post('/api/groups/porch/play', { message: 'Evening.', by_hand: true });
  await app.delete('/api/groups/porch');
  await app.delete('/api/characters/bo');
  await open(page, '/settings');
  await auditLooks(page);
  await button(page.getByRole('group', { name: 'Porch' }), 'Restore').click();
  await expect(page.getByRole('group', { name: 'Porch' })).toBeHidden();
  await button(page, 'Delete for good').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect(page.getByText('Nothing has been deleted lately.')).toBeVisible();
  await open(page, '/playground/porch');
  await expect(bubbles(page).first()).toHaveText('Evening.');
});

test('restoring a revision leaves a hook switched off', async ({ app, page }) => {
  const id = await app.hook({ actions: [say('First.')] });
  await app.put(`/api/hooks/${id}`, { actions: [say('Second.')], enabled: false });
  await open(page, `/hooks/${id}`);
  await button(page, 'History').click();
  await button(page, 'Restore').click();
  await expect(page.getByLabel('Text', { exact: true })).toHaveValue('First.');
  await expect(page.getByRole('switch', { name: 'Enabled' })).not.toBeChecked();
});

test('a plot that is switched off is still there after a reload', async ({ app, page }) => {
  const plot = { title: 'The storm', summary: 'It breaks.', participants: ['bo'] };
  await castOfTwo(app, { active_plot_node: plot });
  const stored = async () => (await app.get('/api/groups/porch')).group.active_plot_node;
  await open(page, '/playground/porch');
  await unfold(page, 'Plot');
  await toggle(page, 'A plot node is active');
  await expect.poll(stored).toBeNull();
  await page.reload();
  await ready(page);
  await unfold(page, 'Plot');
  await toggle(page, 'A plot node is active');
  await expect.poll(stored).toMatchObject(plot);
});

test('a model that moves to another host says that its key was dropped', async ({ page, model, spare }) => {
  await open(page, '/models');
  await button(page, 'Edit default').click();
  await expect(page.getByLabel('Base URL')).toHaveValue(`${model.url}/v1`);
  await page.getByLabel('Base URL').fill(`${spare.url}/v1`);
  await button(page, 'Save and test').click();
  await expect(page.locator('.problem.warn')).toHaveText('The key was for another host, and has been removed');
});
