// Errors name a field by its label, in its unit and in the page's language.
import { FAILS, wait } from '../support/shorthand.js';
import { button, expect, open, prefer, save, test } from './support.js';

test('the builder speaks of fields by their labels, and of a length of time in no other unit', async ({ app, page }) => {
  await open(page, `/hooks/${await app.hook({ event: 'conversation.idle', scope: 'user', actions: [wait(60)] })}`);
  await expect(page.locator('.problem.warn')).toHaveText([
    '"After silence of" is empty, so this timer never goes off',
    '"User" is empty, so this hook applies to everyone',
  ]);
  await page.getByRole('spinbutton', { name: 'For' }).fill('-1');
  await expect(page.locator('.steps .problem.bad')).toHaveText('A length of time cannot be negative');
});

test('a form names the box at fault', async ({ app, page, tolerated }) => {
  tolerated.push(/400/);
  await app.create('characters', { id: 'mira', name: 'Mira' });
  await open(page, '/characters/mira');
  await page.getByLabel('Affection: Drift a day').fill('2');
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toHaveText('Affection: Toward: a drift needs both its speed and its goal');
  await button(page, 'Discard').click();
  await page.getByLabel('Longest history, in characters').fill('99999999999');
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toHaveText('Longest history, in characters: the number is too large');
});

test('a failed run is explained in Chinese', async ({ app, page }) => {
  const id = await app.hook({ actions: [FAILS, { type: 'memory_write', content: '{{ nothing }}' }] });
  const { event } = await app.emit();
  await prefer(page, { lang: 'zh' });
  for (const path of ['/activity?view=runs', `/activity?event=${event.id}`, `/hooks/${id}`]) {
    await open(page, path);
    await expect(page.locator('main')).toContainText('第 1 个动作：没有名为“missing”的工作流；第 2 个动作：内容是空的');
  }
});

test('a chance is typed as the percentage that its sentence shows', async ({ app, page }) => {
  const id = await app.hook({ conditions: { chance: 0.07 } });
  await open(page, `/hooks/${id}`);
  const box = page.locator('.condition').getByRole('spinbutton');
  await expect(box).toHaveValue('7');
  await box.fill('12.5');
  await expect(page.locator('.sentence.lead')).toContainText('12.5%');
  await save(page);
  expect((await app.get(`/api/hooks/${id}`)).hook.conditions).toEqual({ chance: 0.125 });
});
