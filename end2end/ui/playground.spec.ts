// The playground: who speaks and why, with the lines typed or a model speaking them.
import type { Page } from '@playwright/test';
import { says } from '../support/model.js';
import { answers } from '../support/peer.js';
import { inTurn } from '../support/shorthand.js';
import { bubbles, chat, composer, holdReply, say } from './chat.js';
import { auditLooks, button, expect, loadDemo, MARKUP, open, pick, prefer, ready, test, toggle, unfold } from './support.js';

const why = (page: Page) => page.locator('.why');
const part = (page: Page, name: string) => page.getByRole('group', { name, exact: true });

/** Says a line, checks who is picked by which tier, and types their answer. */
async function play(page: Page, line: string, speaker: string, tier: string, sure: number): Promise<void> {
  await say(composer(page), line);
  await expect(why(page).locator('[aria-current] strong')).toHaveText(tier);
  await expect(page.locator('.verdict')).toHaveText(`${speaker}${sure}% sure`);
  await say(page.getByLabel(`Type ${speaker}'s line`), `Picked by ${tier}.`);
  await expect(bubbles(page).last()).toHaveText(`Picked by ${tier}.`);
}

test("it opens on the demo in the user's language, and stores nothing until it is used", async ({ app, page }) => {
  await prefer(page, { lang: 'zh' });
  await open(page, '/playground');
  await expect(page.locator('.cast-pane')).toContainText(/小满.*老欧.*青鸢/);
  await auditLooks(page);
  expect((await app.get('/api/groups')).groups).toEqual([]);
  await button(page, '@老欧 你怎么看？').click();
  await say(page.getByLabel('输入老欧的台词'), '要下雨。');
  await expect(bubbles(page)).toHaveText(['@老欧 你怎么看？', '要下雨。']);
  await expect(why(page)).toContainText('消息 @ 了老欧');
  expect((await app.get('/api/groups')).groups).toMatchObject([{ name: '灯笼茶馆的一夜' }]);
  expect((await app.get('/api/hooks')).hooks).toEqual([]);
});

test('with no model, a scene is played through every tier and a narration', async ({ page }) => {
  await open(page, '/playground');
  await unfold(page, 'Narration');
  await page.getByLabel('Turns between narrations').fill('0');
  await play(page, '@Otto how is the wind?', 'Otto', 'Mention', 95);
  await play(page, 'Good evening.', 'Iris', 'Plot', 85);
  await expect(why(page).locator('.passed')).toHaveText(/nobody is mentioned/i);

  await unfold(page, 'Plot');
  await toggle(page, 'A plot node is active');
  await play(page, 'And then?', 'Wren', 'Relations', 70);

  await unfold(page, 'Relations');
  for (const other of ['Otto', 'Iris']) await button(page, `Remove the relation of Wren and ${other}`).click();
  await play(page, 'I met the Mapmaker.', 'Iris', 'Keyword', 75);
  await play(page, 'Anyone?', 'Wren', 'Rotation', 50);
  await expect(part(page, 'Share of the turns')).toContainText(/Wren2 · 40%Otto1 · 20%Iris2 · 40%/);

  await say(composer(page), "Let's go to the lighthouse.");
  await expect(why(page)).toContainText('Narration first: the scene changes.');
  await say(page.getByLabel('Type the narration'), 'The rain thins.');
  await expect(page.getByLabel("Type Otto's line")).toBeFocused();
  await expect(page.locator('.from-narrator .bubble')).toHaveText('The rain thins.');
  await auditLooks(page);

  await button(page, 'Why?').first().click();
  await expect(why(page).locator('[aria-current] strong')).toHaveText('Mention');
  await page.reload();
  await ready(page);
  await expect(bubbles(page)).toHaveCount(12);
  await button(page, 'Why?').nth(1).click();
  await expect(why(page).locator('[aria-current] strong')).toHaveText('Plot');
  await button(chat(page), 'Reset').click();
  await button(page.getByRole('dialog'), 'Reset').click();
  await expect(chat(page)).toContainText('The scene is set');
});

test('the model speaks for the narrator and the characters, streamed, and their hooks run', async ({ app, page, model }) => {
  await loadDemo(app);
  await open(page, '/playground');
  const end = holdReply(model, 'The door ');
  await say(composer(page), "@Otto let's go, a storm is coming.");
  await expect(page.locator('.from-narrator .bubble')).toHaveText('The door');
  expect(model.prompt).toContain('You are the narrator');
  model.script = says('Mind the ', 'steps.');
  end('bangs open.');
  await expect(bubbles(page)).toHaveText([/storm/, 'The door bangs open.', 'Mind the steps.']);
  expect(model.prompt).toMatch(/piloted the harbour ferry.*Narrator: The door bangs open.*Write what Otto says/);
  await expect(part(page, 'Hooks that fired')).toContainText(/Otto frets about storms.*Talking takes energy/);
  await button(page, 'See the whole turn').click();
  await button(page.getByRole('dialog'), 'Prompt').click();
  await expect(page.getByRole('dialog')).toContainText('Write what Otto says next');
  await auditLooks(page);
});

test('a message that a hook blocks gets no speaker, and the page says so', async ({ app, page }) => {
  await app.hook({ name: 'Quiet hours', event: 'group.message.received', actions: [{ type: 'block', reply: 'Not now.' }] });
  await open(page, '/playground');
  await say(composer(page), 'Hello?');
  await expect(chat(page).getByRole('alert')).toHaveText('A hook blocked this message. Not now.');
  await expect(part(page, 'Hooks that fired')).toContainText('Quiet hours');
  await expect(page.locator('.from-character')).toHaveCount(0);
});

test('hooks on the pick of a speaker run only for picks that are played', async ({ app, page, model }) => {
  await loadDemo(app);
  const hook_id = await app.hook({ event: 'group.speaker.selected' });
  await open(page, '/playground');
  await say(composer(page), 'Hello?');
  await expect(bubbles(page)).toHaveText(['Hello?', 'Hello there.']);
  await button(page, 'Step').click();
  await expect(button(page, 'Why?')).toHaveCount(2);
  expect([(await app.get(`/api/hooks/logs?hook_id=${hook_id}`)).logs.length, model.sent.length]).toEqual([2, 2]);
});

test('a long scene can be read back to its first line', async ({ app, page }) => {
  await loadDemo(app);
  await inTurn(210, (n) => app.post('/api/groups/demo-scene/play', { message: `Line ${n}.`, max_replies: 0 }));
  await open(page, '/playground');
  for (const first of ['Line 10.', 'Line 0.']) {
    await button(page, 'Earlier lines').click();
    await expect(bubbles(page).first()).toHaveText(first);
  }
});

test('auto-play goes on until it is paused', async ({ page, model }) => {
  await open(page, '/playground');
  await button(page, 'Auto-play').click();
  await expect(page.locator('.from-character .byline strong').nth(2)).toHaveText('Wren');
  await button(page, 'Pause').click();
  await expect(button(page, 'Step')).toBeEnabled();
  await expect(bubbles(page)).toHaveCount(model.sent.length);
});

test('a model that fails invents no line, and the step can be tried again', async ({ page, model, tolerated }) => {
  tolerated.push(/500/);
  model.script = answers(500, { error: { message: 'out of memory' } });
  await open(page, '/playground');
  await say(composer(page), 'Hello?');
  await expect(chat(page).getByRole('alert')).toContainText('out of memory');
  await expect(bubbles(page)).toHaveText(['Hello?']);
  model.script = says('Here.');
  await button(page, 'Try again').click();
  await expect(bubbles(page)).toHaveText(['Hello?', 'Here.']);
});

test('the model picks the speaker, and the page says when the rules had to', async ({ page, model }) => {
  await open(page, '/playground');
  await pick(page, 'Who speaks next', 'Ask the model');
  model.script = says('otto');
  await say(composer(page), 'Hello?');
  await expect(why(page)).toContainText(/the model chose Otto/i);
  await expect(button(page, 'Step')).toBeEnabled();
  model.script = says('The postman.');
  await say(composer(page), 'And now?');
  await expect(why(page)).toContainText('The model did not decide');
  await expect(why(page).locator('[aria-current] strong')).toHaveText('Plot');
});

test('natural shows its scores and what the others would pick, and @ completes a name', async ({ page }) => {
  await open(page, '/playground');
  await pick(page, 'Who speaks next', 'Natural');
  await composer(page).pressSequentially('@o');
  await expect(page.getByRole('listbox').getByRole('option')).toHaveText(['Otto']);
  await composer(page).press('Enter');
  await expect(composer(page)).toHaveValue('@Otto ');
  await composer(page).dispatchEvent('keydown', { key: 'Enter', isComposing: true });
  await say(composer(page), 'Otto, is it raining?');
  await expect(bubbles(page)).toHaveText(['Otto, is it raining?']);
  await expect(part(page, 'Scores')).toContainText(/Otto[\d.]+Addressed/);
  await expect(part(page, 'Other strategies would pick')).toContainText('Five tiersWren');
});

test('a new scene gets its cast, whose names stay text, and a muted member is passed over', async ({ app, page }) => {
  await open(page, '/playground');
  await button(page, 'New scene').click();
  await expect(chat(page)).toContainText('The stage is empty');
  for (const name of ['Otto', MARKUP]) {
    await pick(page, 'Add a character', name);
    await expect(page.locator('.fold > summary').getByText(name, { exact: true })).toBeVisible();
  }
  await unfold(page, 'Otto');
  await toggle(page, 'Muted');
  await say(composer(page), `Otto, ${MARKUP}`);
  await say(page.getByLabel(`Type ${MARKUP}'s line`), MARKUP);
  await expect(bubbles(page)).toHaveCount(2);
  await page.reload();
  await ready(page);
  await expect(bubbles(page)).toHaveText([`Otto, ${MARKUP}`, MARKUP]);
  await expect(page.locator('.from-character .byline strong')).toHaveText(MARKUP);
  await auditLooks(page);

  await unfold(page, 'Scene');
  await button(page, 'Delete the scene').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect(page).toHaveURL('/playground');
  expect((await app.get('/api/groups')).groups).toMatchObject([{ id: 'demo-scene' }]);
});

test('edits and a typed line outlast a server that is away', async ({ app, page, tolerated }) => {
  tolerated.push(/ERR_CONNECTION|WebSocket/);
  await loadDemo(app);
  await open(page, '/playground');
  await app.kill();
  await unfold(page, 'Otto');
  await page.getByLabel('Name in this scene').filter({ visible: true }).fill('Skipper');
  await expect(page.getByText('The scene is not saved')).toBeVisible();
  await say(composer(page), '@Skipper ahoy');
  await expect(chat(page).getByRole('alert')).toHaveText('Cannot reach the server.');
  await app.start();
  await composer(page).press('Enter');
  await expect(page.getByLabel("Type Skipper's line")).toBeVisible();
  await expect(bubbles(page)).toHaveText(['@Skipper ahoy']);
  await expect(page.getByText('The scene is not saved')).toBeHidden();
});
