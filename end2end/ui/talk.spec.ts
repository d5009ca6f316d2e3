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
  await link(chat(page), 'State').click();
  await expect(page.getByRole('spinbutton', { name: 'affection' })).toHaveValue('57');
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
