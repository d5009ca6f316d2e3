// The Conversations page in each language, after the demo's characters have chatted through the platforms' stand-ins.
import { join } from 'node:path';
import { mergeTests } from '@playwright/test';
import { says } from '../support/model.js';
import { OneBot } from '../support/onebot.js';
import { connect, test as withPlatforms } from '../support/platforms.js';
import { ROOT } from '../support/server.js';
import type { Telegram } from '../support/telegram.js';
import { bubbles } from '../ui/chat.js';
import { expect, loadDemo, open, prefer, test as inBrowser } from '../ui/support.js';
import { SCENES } from './scenes.js';

const test = mergeTests(inBrowser, withPlatforms);

function write(platform: Telegram | OneBot, id: number, name: string, line: string): void {
  if (platform instanceof OneBot) platform.say(id, line, { sender: { user_id: id, nickname: name } });
  else platform.say(id, line, id, { from: { id, first_name: name } });
}

for (const scene of SCENES) {
  test(`the picture in ${scene.lang}`, async ({ app, page, model, telegram, qq }) => {
    await loadDemo(app, scene.lang);
    // Whether this one fires depends on the hour.
    await app.post('/api/hooks/demo-late-night/toggle');
    const platform = { telegram, qq }[scene.platform];

    for (const [index, { character, user, exchanges }] of scene.chats.entries()) {
      // A stand-in has one account, which the characters take in turn.
      await connect(app, platform, { id: 'bot', character_id: character });
      for (const [line, reply] of exchanges) {
        if (reply) model.script = says(reply);
        const sentBefore = platform.sent.length;
        write(platform, 10_001 + index, user, line);
        await expect.poll(() => platform.sent.length).toBeGreaterThan(sentBefore);
      }
      await app.delete('/api/connectors/bot');
    }

    await prefer(page, { lang: scene.lang });
    await open(page, '/conversations');
    await page.evaluate(() => (document.body.style.fontFamily = 'Inter, var(--font)'));
    await page.locator('.chat-rows a').first().click();
    await expect(bubbles(page).last()).toBeVisible();
    await expect(page.locator('.remembered li')).toHaveCount(2);
    await page.screenshot({ path: join(ROOT, `docs/conversations.${scene.lang}.png`), animations: 'disabled' });
  });
}
