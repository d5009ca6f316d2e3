// Chatting with a character, with each turn's timeline beside the reply.
import type { Page } from '@playwright/test';
import { says } from '../support/model.js';
import { answers } from '../support/peer.js';
import { bubbles, chat, composer, holdReply, say } from './chat.js';
import { auditLooks, button, expect, link, loadDemo, MARKUP, open, ready, test } from './support.js';

const GUEST = { character_id: 'wren', user_id: 'guest', conversation_id: 'admin-guest' };

const timeline = (page: Page) => page.locator('.timeline');

test.beforeEach(({ app }) => loadDemo(app));

test('a streamed reply has its checkpoints, hooks, exact prompt and state beside it', async ({ page, model }) => {
  await open(page, '/characters/wren?tab=chat');
  const end = holdReply(model, 'You are ');
  await say(composer(page), 'Thank you for the tea!');
  await expect(bubbles(page)).toHaveText([/you are soaked/, 'Thank you for the tea!', 'You are']);
  end('welcome. <cue trust="+1"/>');
  await expect(timeline(page)).toContainText('Finished');
  await expect(bubbles(page).last()).toHaveText('You are welcome.');
  const checkpoints = timeline(page).getByRole('listitem');
  await expect(checkpoints.first()).toContainText('A thank-you goes a long wayWren beams.');
  await expect(checkpoints.filter({ has: page.getByTitle('character.after_turn.finished') })).toContainText('Talking takes energy');
  await timeline(page).getByText('checkpoints with no hook fired').first().click();
  await expect(timeline(page).getByTitle('model.before_call')).toBeVisible();
  await auditLooks(page);

  await button(timeline(page), 'Prompt').click();
  await expect(timeline(page).locator('pre')).toHaveText(model.last.messages.map(({ content }) => String(content)));
  expect(model.prompt).toMatch(/runs the Lantern.*smoked black tea/);
  await button(timeline(page), 'State').click();
  await expect(timeline(page).getByRole('row', { name: 'affection' }).getByRole('cell')).toHaveText(['55', '57']);
  await expect(timeline(page).getByRole('row', { name: 'trust' }).getByRole('cell')).toHaveText(['50', '51']);
  await auditLooks(page);
});

test('regenerating applies nothing twice, and the chat outlasts a reload', async ({ app, page, model }) => {
  await open(page, '/characters/wren?tab=chat');
  await say(composer(page), `Thanks ${MARKUP}`);
  await expect(timeline(page)).toContainText('Finished');
  model.script = says(MARKUP);
  await button(page, 'Regenerate').click();
  await expect(timeline(page)).toContainText('Regenerated');
  expect((await app.state(GUEST)).affection).toBe(57);
  await page.reload();
  await ready(page);
  await expect(bubbles(page)).toHaveText([/soaked/, `Thanks ${MARKUP}`, MARKUP]);
  await expect(chat(page).locator('.alternates')).toHaveText('2/2');
  await link(chat(page), 'State').click();
  await expect(page.getByRole('spinbutton', { name: 'affection' })).toHaveValue('57');
});

test('each user has a chat of their own, which is all that the model is sent', async ({ app, page, model }) => {
  const chatAs = page.getByRole('textbox', { name: 'Chat as' });
  await open(page, '/characters/wren?tab=chat');
  await chatAs.fill('alice');
  await say(composer(page), 'Thanks, says Alice.');
  await expect(button(page, 'Regenerate')).toBeVisible();

  await chatAs.fill('bob');
  await expect(bubbles(page)).toHaveText([/soaked/]);
  await expect(button(page, 'Regenerate')).toBeHidden();
  await say(composer(page), 'Evening.');
  await expect(button(page, 'Regenerate')).toBeVisible();
  expect(model.prompt).not.toContain('Alice');
  expect((await app.state({ ...GUEST, user_id: 'bob' })).affection).toBe(55);

  await chatAs.fill('alice');
  await expect(bubbles(page)).toHaveText([/soaked/, 'Thanks, says Alice.', 'Hello there.']);
  await say(composer(page), 'Me again.');
  await expect(bubbles(page)).toHaveText([/soaked/, /Alice/, 'Hello there.', 'Me again.', 'Hello there.']);
  expect(model.prompt).toMatch(/you are soaked.*Thanks, says Alice.*Hello there.*Me again/);
  expect(await page.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
});

test("an erased user's chat is gone, and is not sent to the model again", async ({ page, model }) => {
  await open(page, '/characters/wren?tab=chat');
  await say(composer(page), 'My secret.');
  await expect(button(page, 'Regenerate')).toBeVisible();
  await link(chat(page), 'State').click();
  await button(page, 'Erase this user').click();
  await button(page.getByRole('dialog'), 'Erase').click();
  await link(page, 'Chat').click();
  await say(composer(page), 'Who am I?');
  await expect(bubbles(page)).toHaveText([/soaked/, 'Who am I?', 'Hello there.']);
  expect(model.prompt).not.toContain('My secret');
});

test('a reply that fails or is stopped changes nothing, and the message can be tried again', async ({ app, page, model, tolerated }) => {
  tolerated.push(/429/);
  model.script = answers(429, { error: { message: 'slow down' } });
  await open(page, '/characters/wren?tab=chat');
  await say(composer(page), 'Thanks!');
  await expect(chat(page).getByRole('alert')).toContainText('slow down');
  holdReply(model, 'Well');
  await button(page, 'Try again').click();
  await expect(bubbles(page).last()).toHaveText('Well');
  await button(page, 'Stop').click();
  await expect(chat(page).getByRole('alert')).toHaveText('You stopped the reply.');
  expect((await app.state(GUEST)).affection).toBe(55);
  model.script = says('Any time.');
  await button(page, 'Try again').click();
  await expect(timeline(page)).toContainText('affection 55 → 57');
  await expect(bubbles(page)).toHaveText([/soaked/, 'Thanks!', 'Any time.']);
});

test('with no model the user types the reply, which outlasts a restart, and the hooks run all the same', async ({ app, page, tolerated }) => {
  tolerated.push(/ERR_CONNECTION|WebSocket/);
  await app.setState({ mood: 'sad' }, GUEST);
  await open(page, '/characters/wren?tab=chat');
  await say(composer(page), 'Are you all right?');
  await expect(timeline(page)).toContainText('Waiting for the reply');
  await button(timeline(page), 'Prompt').click();
  await expect(timeline(page).locator('.prompt-part', { hasText: 'Comfort when sad' })).toContainText('Speak softly');
  await app.kill();
  await say(page.getByLabel("Type Wren's reply"), 'Not really.');
  await expect(chat(page).getByRole('alert')).toHaveText('Cannot reach the server.');
  await app.start();
  await button(page, 'Finish the turn').click();
  await expect(bubbles(page).last()).toHaveText('Not really.');
  await expect(timeline(page)).toContainText('Finished');
  expect((await app.state(GUEST)).energy).toBeCloseTo(63, 0);
});

test('leaving the chat asks first while a line is typed but not sent', async ({ page, model }) => {
  await open(page, '/characters/wren?tab=chat');
  await composer(page).fill('Half a thought');
  await link(page, 'Models').click();
  await button(page.getByRole('dialog', { name: 'Leave without saving?' }), 'Cancel').click();
  await expect(composer(page)).toHaveValue('Half a thought');
  expect(model.requests).toEqual([]);
});
