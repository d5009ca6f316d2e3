// Pages claim nothing that is not so.
import { about } from '../support/client.js';
import { add, count, inTurn, OVER, range } from '../support/shorthand.js';
import { button, drop, expect, open, test, toasts } from './support.js';

test('an imported webhook that has no secret here asks for it', async ({ app, page, receiver }) => {
  const webhook = { type: 'webhook', url: receiver.url, secret: 'stored:from-elsewhere' };
  await open(page, `/hooks/${await app.hook({ actions: [webhook] })}`);
  await expect(page.locator('.problem.warn')).toContainText('secret is not stored here');
  await expect(page.getByText('Saved and hidden')).toBeHidden();
  await page.locator('input[type=password]').fill('a new secret');
  await button(page, 'Save').click();
  await expect(page.getByText('Saved and hidden')).toBeVisible();
  await expect(page.locator('.problem.warn')).toBeHidden();
});

test('a card that is already here is not said to be imported', async ({ page }) => {
  const card = JSON.stringify({ spec: 'chara_card_v2', data: { name: 'Mira', description: 'A keeper.' } });
  await open(page, '/characters');
  for (const outcome of ['Imported 1 character', 'Nothing changed']) {
    await drop(page, 'mira.json', card);
    await button(page.getByRole('dialog'), 'Import').click();
    await expect(toasts(page).last()).toContainText(outcome);
  }
});

test('imported runs raise no toast, however recent', async ({ app, page, install }) => {
  await open(page, '/');
  const other = await (await install()).start();
  await other.hook({ name: 'Elsewhere', event: 'there' });
  await other.emit('there');
  await app.post('/api/import', await (await other.fetch('GET', '/api/export')).text());
  await app.hook({ name: 'Here' });
  await app.emit();
  await expect(toasts(page)).toHaveText([/Here/]);
  expect((await app.get('/api/hooks/logs')).total).toBe(2);
});

test("a model's test is put away while the model is edited", async ({ page, model }) => {
  await open(page, '/models');
  await button(page, 'Test').click();
  await expect(page.getByText('It answered')).toBeVisible();
  await button(page, 'Edit default').click();
  await page.getByLabel('Base URL').fill(`${model.url}/v2`);
  await expect(page.getByText('It answered')).toBeHidden();
});

test.describe('far from UTC', () => {
  test.use({ timezoneId: 'Asia/Kathmandu' });

  test("the Overview's chart is on the user's clock from the first load on", async ({ app, page }) => {
    await app.hook();
    await app.restartAt('2030-03-04T19:30:00Z');
    await app.signIn(page);
    for (const load of ['first', 'second']) {
      await open(page, '/');
      await expect(page.locator('.ticks span').last(), load).toHaveText('Mar 5 01:00');
    }
  });
});

test('someone who was set up by hand has not talked yet, and starts with the energy that was set', async ({ app, page }) => {
  await app.create('characters', { id: 'mira', name: 'Mira' });
  await open(page, '/characters/mira/state?user=lin');
  await page.getByRole('spinbutton', { name: 'energy' }).fill('15');
  await button(page, 'Save').click();
  await expect(toasts(page)).toContainText('Saved');
  await open(page, '/characters/mira?tab=users');
  await expect(page.getByRole('link', { name: /lin/ })).toContainText('Has not talked yet');
  expect((await app.turn()).state.energy).toBe(15);
  expect((await app.turn({ user_id: 'bo', conversation_id: 'elsewhere' })).state.energy).not.toBe(15);
});

test('the chart of affection outlasts a flood of other changes', async ({ app, page }) => {
  await app.setState({ affection: 70 });
  await app.hook({ actions: range(60).map((index) => count(`v${index}`)) });
  await inTurn(4, () => app.emit());
  await open(page, '/characters/mira/state?user=lin&conversation=porch');
  await expect(page.getByRole('img', { name: 'The course of affection' })).toBeVisible();
  expect((await app.get(about('/api/ledger', { field: 'affection' }))).total).toBe(1);
});

test('a run whose turn was taken back is marked', async ({ app, page }) => {
  await app.hook({ event: OVER, actions: [add('trust', 1)] });
  await app.turn({ message_id: 'one' });
  await app.turn({ message_id: 'one' });
  await open(page, '/activity?view=runs');
  await expect(page.locator('.happening .outcome')).toHaveText(['Success', 'Taken back']);
});

test('deleting the last row of the last page shows the page before it', async ({ app, page }) => {
  await inTurn(51, (index) => app.hook({ name: `Hook ${index}` }));
  await open(page, '/hooks?page=2');
  await button(page, 'Delete').click();
  await expect(page.getByRole('article')).toHaveCount(50);

  const entries = range(31).map((index) => ({ name: `Entry ${index}`, keywords: ['sea'], content: `Fact ${index}.` }));
  await app.create('world-books', { id: 'sea', entries });
  await open(page, '/characters/world-books/sea');
  await button(page, 'Next').click();
  await page.locator('.entry').click();
  await button(page, 'Delete the entry').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect(page.locator('.entry')).toHaveCount(30);
});
