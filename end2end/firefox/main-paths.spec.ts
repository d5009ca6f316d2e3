// The admin's main paths in Firefox. The tests of `ui` cover the details, in Chromium.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ElementHandle } from 'puppeteer-core';
import { says } from '../support/model.js';
import { loadDemo } from '../ui/support.js';
import { expect, named, type Tab, test } from './tab.js';

const BUBBLES = '.chat-pane .bubble';
const COMPOSER = '.chat-pane > .composer textarea';
const PAGES = ['/', '/conversations', '/connections', '/models', '/characters', '/hooks', '/hooks/new', '/activity', '/workflows', '/playground', '/settings'];

const button = (name: string) => named('button', name);

async function pick(tab: Tab, label: string, search: string): Promise<void> {
  await tab.click(button(label));
  await tab.type('.popup input', `${search}\n`);
}

test('every page comes alive, and fits a phone', async ({ app, tab }) => {
  await loadDemo(app, 'zh');
  await tab.page.setViewport({ width: 390, height: 800 });
  for (const path of PAGES) {
    await tab.open(path);
    expect(await tab.page.$eval('html', (root) => root.scrollWidth - root.clientWidth), `overflow on ${path}`).toBe(0);
  }
});

test('a hook is built, previewed, saved and fired', async ({ app, tab }) => {
  await tab.open('/hooks/new');
  await tab.type(named('textbox', 'Name'), 'Gentle');
  await pick(tab, 'Add a condition', 'Trust is at least');
  await tab.type('.steps .condition input[type=number]', '40');
  await pick(tab, 'Add an action', 'Add to the prompt');
  await tab.type('.steps .action textarea', 'Speak softly.');
  await tab.texts('.sentence.lead').toEqual(['When the character is about to reply, if trust is at least 40, add “Speak softly.” to the prompt.']);
  await tab.texts('.preview [role=status]').toEqual(['Would fire']);
  await tab.click('.editor-header .button.primary');
  await tab.texts('.editor-header .state').toEqual(['Saved']);
  await tab.click(button('Fire for real'));
  await tab.texts('[role=log] .notice').toContainEqual(expect.stringContaining('Gentle'));
  expect((await app.get('/api/hooks')).hooks).toMatchObject([{ name: 'Gentle', conditions: { trust_gte: 40 } }]);
});

test('a card is imported from a file', async ({ app, tab }) => {
  const file = join(app.folder, 'mira.json');
  writeFileSync(file, JSON.stringify({ spec: 'chara_card_v2', data: { name: 'Mira', description: 'She rows.' } }));
  await tab.open('/characters');
  await tab.click(button('Import'));
  const input = await tab.page.waitForSelector('input[type=file]');
  await (input as ElementHandle<HTMLInputElement>).uploadFile(file);
  await tab.click('dialog[open] .button.primary');
  await expect.poll(async () => (await app.get('/api/characters')).characters).toMatchObject([{ name: 'Mira' }]);
});

test('a chat streams, is regenerated, and shows among the conversations', async ({ app, model, tab }) => {
  await loadDemo(app);
  const greeting = expect.stringContaining('soaked');
  await tab.open('/characters/wren?tab=chat');
  await tab.type(COMPOSER, 'Thank you! 谢谢！\n');
  await tab.texts(BUBBLES).toEqual([greeting, 'Thank you! 谢谢！', 'Hello there.']);
  model.script = says('Any time.');
  await tab.click(button('Regenerate'));
  await tab.texts('.chat-pane .alternates').toEqual(['2/2']);

  await tab.click(named('link', 'Conversations'));
  await tab.click('.chat-rows .list > a');
  await tab.texts(BUBBLES).toEqual(['Thank you! 谢谢！', 'Any time.']);
  expect((await app.state({ character_id: 'wren', user_id: 'guest', conversation_id: 'admin-guest' })).affection).toBe(57);
});

test('the playground picks who was mentioned, and says why', async ({ model, tab }) => {
  model.script = says('Rising.');
  await tab.open('/playground');
  await tab.type(COMPOSER, 'How is the wind, @Otto ?\n');
  await tab.texts(BUBBLES).toEqual(expect.arrayContaining(['How is the wind, @Otto ?', 'Rising.']));
  await tab.texts('.why [aria-current] strong').toEqual(['Mention']);
});
