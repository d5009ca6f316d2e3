// Real SillyTavern in Chromium, set up by the manual's recipe: state follows the chat on its page.
import { join } from 'node:path';
import { type Exchange, expectTraces, traceTurns } from '../support/chat.js';
import { expect, test as base } from '../support/fixtures.js';
import { says } from '../support/model.js';
import { add, OVER } from '../support/shorthand.js';
import { serve, Tavern } from '../support/sillytavern.js';

/** A name with quotes in it breaks a recipe that puts it between quotes. */
const WHO = { character_id: 'Seraphina', user_id: '小林 "Lin"' };

const test = base.extend<{ tavern: Tavern }>({
  tavern: async ({ app, model, page, receiver }, use) => {
    const outward: string[] = [];
    await page.route(({ hostname }) => hostname !== '127.0.0.1', (route) => {
      outward.push(route.request().url());
      return route.abort();
    });
    const connection = { url: `${app.url}/v1`, key: (await app.key()).token, persona: WHO.user_id };
    const server = await serve(join(app.folder, 'sillytavern'), connection, receiver.url);
    try {
      const tavern = new Tavern(page);
      await tavern.open(server.url, WHO.character_id);
      expect(model.sent).toEqual([]);
      await use(tavern);
    } finally {
      await server.stop();
    }
    expect([outward, receiver.requests], 'requests for other machines').toEqual([[], []]);
  },
});

test('send, swipe, swipe back, edit, delete and continue', async ({ app, model, tavern }) => {
  await traceTurns(app);
  await app.hook({ event: OVER, conditions: { reply_contains: 'gladly' }, actions: [add('affection', 2)] });
  await app.hook({ event: OVER, conditions: { reply_contains: 'never' }, actions: [add('affection', -3)] });

  /** Does something on the page while the model gives this reply. The page and the state must then agree. */
  const step = (name: string, reply: string, act: () => Promise<void>, visible: Exchange[], affection: number) =>
    test.step(name, async () => {
      model.script = says(reply);
      await act();
      expect(await tavern.lines()).toEqual(visible.flat());
      await expectTraces(app, visible, WHO);
      expect((await app.state(WHO)).affection).toBe(affection);
    });

  const hello: Exchange = ['Hello.\nWhere am I?', 'In my glade.'];
  const kind: Exchange = ['May I stay?', 'Gladly.'];
  const thanks: Exchange = ['Thank you.', 'Rest now.'];
  await step('send', hello[1], () => tavern.send(hello[0]), [hello], 50);
  await step('send again', kind[1], () => tavern.send(kind[0]), [hello, kind], 52);
  await step('swipe', 'Never.', () => tavern.swipe('right'), [hello, [kind[0], 'Never.']], 47);

  const swipeBack = () => tavern.swipe('left').then(() => tavern.send(thanks[0]));
  await step('swipe back, and send', thanks[1], swipeBack, [hello, kind, thanks], 52);

  const edited: Exchange = ['May I leave?', 'Never again.'];
  const edit = () => tavern.edit(edited[0]).then(() => tavern.generate('regenerate'));
  await step('edit, and regenerate', edited[1], edit, [hello, kind, edited], 49);

  const story: Exchange = ['Tell me a story.', 'Once there was'];
  const deleteTwo = () => tavern.command('/del 4').then(() => tavern.send(story[0]));
  await step('delete two turns, and send', story[1], deleteTwo, [hello, story], 50);

  const [{ conversation_id }] = (await app.get('/api/chats')).chats as { conversation_id: string }[];
  const longer = [...hello, story[0], 'Once there was a fox who never slept.'];
  await test.step('continue', async () => {
    model.script = says(' a fox who never slept.');
    await tavern.generate('continue');
    // SillyTavern puts a space of its own before what it continues.
    const shown = (await tavern.lines()).map((line) => line.replace('  ', ' '));
    expect([shown, await app.transcript({ ...WHO, conversation_id })]).toEqual([longer, longer]);
    await expectTraces(app, [hello, story], WHO);
    expect((await app.state(WHO)).affection, 'no hook runs again').toBe(50);
  });

  await test.step('the continued reply is recognised', async () => {
    model.script = says('Gladly!');
    await tavern.send('Another?');
    await tavern.command('/del 2');
    model.script = says('Sleep well.');
    await tavern.send('Good night.');
    await expectTraces(app, [hello, story, ['Good night.', 'Sleep well.']], WHO);
  });

  await test.step('a new chat has its own id, and leaves the first', async () => {
    await tavern.command('/newchat');
    model.script = says('Welcome.');
    await tavern.send('Good morning.');
    await expectTraces(app, [hello, story, ['Good night.', 'Sleep well.'], ['Good morning.', 'Welcome.']], WHO);
    expect((await app.get('/api/chats')).total).toBe(2);
  });
});
