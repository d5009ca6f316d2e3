// The Activity page: turns, why a hook did or did not fire, long histories, and webhook deliveries.
import { draft } from '../support/client.js';
import { Gateway } from '../support/gateway.js';
import { answers } from '../support/peer.js';
import { FAILS, inDays, inTurn, OVER, range, READY } from '../support/shorthand.js';
import { auditLooks, button, expect, link, open, pick, test } from './support.js';

test('an event opens to every hook that listened, each with its reason', async ({ app, page }) => {
  const reasons: [string, object, RegExp][] = [
    ['Plain', {}, /Fired.*It ran\./],
    ['Broken', { actions: [FAILS] }, /Failed.*missing/],
    ['Shy', { conditions: { any: [{ trust_gte: 90 }, { mood_is: 'sad' }] } }, /Did not fire.*Any of.*at least 90\s*was 50.*sad\s*was calm/],
    ['Spent', { trigger_mode: 'once_per_user' }, /already fired once for this user/],
    ['Resting', { cooldown_s: 3600 }, /cooldown/],
    ['Elsewhere', { permissions: { channels: ['qq'] } }, /Denied.*"web"/],
  ];
  for (const [name, fields] of reasons) await app.hook({ name, ...fields });
  await open(page, '/activity');
  await expect(page.getByText('No events yet')).toBeVisible();
  for (const message of ['First', 'Second']) await app.emit('ping', { payload: { message, channel: 'web' } });
  await page.getByRole('link', { name: 'Second' }).click();
  for (const [name, , reason] of reasons) await expect(page.getByRole('article', { name })).toContainText(reason);
  await auditLooks(page);

  await page.reload();
  await expect(page.getByRole('dialog')).toContainText('6 hooks listened');
  await page.keyboard.press('Escape');
  await expect(page).toHaveURL('/activity');
});

test('an event that no hook listened for appears by itself, and offers to make one', async ({ app, page }) => {
  await open(page, '/activity');
  await app.emit('shop.purchase');
  await page.getByRole('link', { name: 'shop.purchase' }).click();
  await link(page, 'Make one').click();
  await expect(page.locator('.sentence.lead')).toContainText('When “shop.purchase” happens');
});

test('a turn is one row, which opens to its checkpoints and on to each of them', async ({ app, page }) => {
  await app.hook({ name: 'Wind up', event: OVER });
  await app.turn({ message: 'Where is the ferry?' }, 'It sank.');
  await open(page, '/activity');
  await expect(page.locator('.happening')).toHaveText([/A turn“Where is the ferry\?”.*1 hook ran/]);
  await page.locator('.happening').click();
  const drawer = page.getByRole('dialog');
  await expect(drawer).toContainText(/Where is the ferry\?.*It sank\..*Finished/);
  await auditLooks(page);
  await drawer.getByRole('link', { name: 'Wind up' }).click();
  await expect(drawer.getByRole('article', { name: 'Wind up' })).toContainText('Fired');
  await link(drawer, 'See the whole turn').click();
  await expect(drawer).toContainText('Finished');
});

test('a failed turn is listed with its cause, and its events open', async ({ app, page, model }) => {
  await app.hook({ name: 'Get ready', event: READY });
  model.script = answers(500, { error: { message: 'out of memory' } });
  await expect(new Gateway(app).ask('Hello?')).rejects.toThrow();
  await open(page, '/activity');
  await page.getByRole('link', { name: /^A turn.*out of memory.*Failed/ }).click();
  const drawer = page.getByRole('dialog');
  await expect(drawer.getByRole('alert')).toContainText('out of memory');
  await drawer.getByRole('link', { name: 'Get ready' }).click();
  await expect(drawer).toContainText('Its turn failed, so nothing here took effect');
});

test('a once-hook that an open turn holds does not claim to have fired', async ({ app, page }) => {
  await app.hook({ name: 'Greet', event: READY, trigger_mode: 'once_per_user' });
  await app.begin();
  await open(page, `/activity?event=${(await app.emit(READY, { conversation_id: 'deck' })).event.id}`);
  const trace = page.getByRole('article', { name: 'Greet' });
  await expect(trace).toContainText(/Did not fire.*turn/);
  await expect(trace).not.toContainText('already fired');
});

test('events are paged and filtered', async ({ app, page }) => {
  await app.hook({ conditions: { user_id: 'u3' } });
  await inTurn(60, (n) => app.emit('ping', { user_id: `u${n}` }));
  await open(page, '/activity');
  const rows = page.locator('.happening');
  await expect(rows.first()).toContainText('u59');
  await button(page, 'Older').click();
  await expect(rows).toHaveCount(10);
  await page.getByLabel('Outcome').selectOption('Ran a hook');
  await expect(rows).toHaveText([/u3.*1 hook ran/]);
  await pick(page, 'User', 'u4');
  await link(page, 'Clear the filters').click();
  await expect(rows).toHaveCount(50);
});

test('10,000 runs are paged and filtered', async ({ app, page }) => {
  await app.hook({ id: 'busy' });
  const log = (n: number) => ({
    id: `log${n}`, hook_id: 'busy', hook_name: `Run ${n}.`, event_id: `event${n}`, event_type: 'ping',
    status: n === 17 ? 'failed' : 'success', created_at: inDays(-1 + n / 20_000),
  });
  await app.post('/api/import', range(10_000).map(log));
  await open(page, '/activity?view=runs');
  const rows = page.locator('.happening');
  await expect(rows).toHaveCount(50);
  for (const [turn, first] of [['Older', 9949], ['Older', 9899], ['Newer', 9949]] as const) {
    await button(page, turn).click();
    await expect(rows.first()).toContainText(`Run ${first}.`);
  }
  await page.getByLabel('Status').selectOption('Failed');
  await expect(rows).toHaveText([/Run 17\./]);
});

test('among many listeners, one is found by name', async ({ app, page }) => {
  await app.post('/api/import', range(80).map((n) => draft({ id: `h${n}`, name: `Hook ${n}.`, conditions: { trust_gte: n + 50 } })));
  await open(page, `/activity?event=${(await app.emit()).event.id}`);
  await expect(page.getByRole('article')).toHaveCount(30);
  await page.getByRole('searchbox', { name: 'Find a hook' }).fill('hook 44');
  await expect(page.getByRole('article')).toHaveText([/at least 94\s*was 50/]);
});

test('a failed delivery shows its cause, and is sent again', async ({ app, page, receiver }) => {
  // The header keeps a retry from coming before the button is pressed.
  const refuse = answers(404, {}, { 'retry-after': '3600' });
  const held = new Promise<() => void>((resolve) => (receiver.script = (response, request) => resolve(() => void refuse(response, request))));
  await app.hook({ actions: [{ type: 'webhook', url: receiver.url }] });
  await app.emit();
  await open(page, '/activity?view=webhooks');
  await expect(page.getByRole('article')).toContainText('1 attempt');
  (await held)();
  await expect(page.getByRole('article')).toContainText('answered 404');
  await auditLooks(page);
  receiver.script = answers(200);
  await button(page, 'Resend').click();
  await expect(page.getByRole('article').first()).toContainText('Delivered');
  expect(receiver.requests).toHaveLength(2);
});

test('a receiver that answers 410 is shown as paused, and gets what waited once it is resumed', async ({ app, page, receiver }) => {
  receiver.script = answers(410);
  await app.hook({ actions: [{ type: 'webhook', url: receiver.url }] });
  await app.emit();
  await open(page, '/activity?view=webhooks');
  const paused = page.getByRole('group', { name: 'Paused receiver' });
  await expect(paused).toContainText(receiver.url);
  await app.emit();
  await expect(page.getByRole('article').first()).toContainText(/0 attempts.*Paused/);
  await auditLooks(page);
  receiver.script = answers(200);
  await button(paused, 'Resume').click();
  await expect(page.getByRole('article').first()).toContainText('Delivered');
  await expect(paused).toBeHidden();
});
