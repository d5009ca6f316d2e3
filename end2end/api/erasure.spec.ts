// Erasing someone: their lines, and whatever was made from them or quotes them.
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { gather, LINES, PLAY } from '../support/groups.js';
import type { Server } from '../support/server.js';
import { contents, inject, OVER, remember, say, wait } from '../support/shorthand.js';
import { everythingStored } from '../support/stored.js';

const SECRET = 'the key is under the anchor';

async function expectNowhere(app: Server, ...words: string[]): Promise<void> {
  const stored = await everythingStored(app);
  for (const word of words) expect.soft(new RegExp(`.*${word}.*`).exec(stored)?.[0].slice(0, 600), word).toBeUndefined();
}

for (const [how, who, path] of [
  ['a user', { user_id: 'leaving', conversation_id: 'cellar' }, '/api/users/leaving'],
  ['someone known only by a conversation', { user_id: '', conversation_id: 'leaving' }, '/api/users?conversation_id=leaving'],
] as const) {
  test(`nothing remains of ${how}, in the database or in others' prompts`, async ({ app, model, receiver }) => {
    const lore = { type: 'world_book_add', name: '{{ message }}', content: 'Overheard: {{ message }}', always_on: true };
    const webhook = { type: 'webhook', url: receiver.url };
    const actions = [remember('{{ message }}'), lore, inject('Rumour: {{ message }}', { scope: 'global' }), webhook, wait(600), say('{{ message }}')];
    await app.hook({ event: OVER, conditions: { message_contains: 'key is' }, actions });
    const leaving = new Gateway(app, {});
    await leaving.ask(SECRET, { cuecard: { character_id: 'mira', ...who, user_name: 'Ozymandias' } });
    await app.with({ 'Idempotency-Key': 'k' }).emit('unheard', { ...who, payload: { message: SECRET } });
    await app.begin({ ...who, message: `Again, ${SECRET}` });
    await new Gateway(app).ask('Any news?');
    await app.with({ 'Idempotency-Key': 'open' }).begin({ message: 'And now?' });
    expect(model.prompt).toMatch(/Overheard.*Rumour/);
    await expect.poll(() => receiver.requests.length).toBe(1);
    expect(await everythingStored(app)).toContain(SECRET);

    expect((await app.delete(path)).removed).toBeGreaterThan(0);
    await expectNowhere(app, SECRET, 'leaving', 'Ozymandias');
    await new Gateway(app).ask('Any more news?');
    expect(model.prompt).not.toMatch(/Rumour|Overheard/);
    expect(await app.transcript()).toEqual(['Any news?', 'Hello there.', 'Any more news?', 'Hello there.']);
  });
}

test("in a group, the user's lines go from the transcript and from others' stored prompts", async ({ app, model }) => {
  await gather(app, { config: { auto_narrate: false } });
  await app.post(PLAY, { message: SECRET, user_id: 'leaving', user_name: 'Ozymandias' });
  await app.with({ 'Idempotency-Key': 'line' }).post(LINES, { message: 'I heard nothing.', user_id: 'lin' });
  await app.post(PLAY, { message: 'What was that?', user_id: 'lin' });
  expect(model.prompt).toContain(SECRET);

  await app.delete('/api/users/leaving');
  await expectNowhere(app, SECRET, 'leaving', 'Ozymandias');
  expect(contents((await app.get(LINES)).messages)).toEqual(['I heard nothing.', 'What was that?', 'Hello there.']);
});

test('a turn that was open at the erasure cannot bring the user back, and erasing needs a name', async ({ app }) => {
  await app.hook({ event: OVER, actions: [remember('{{ message }}')] });
  const turn = await app.begin({ user_id: 'leaving', message: SECRET });
  await app.turn();
  await app.delete('/api/users/leaving');
  expect([404, 410]).toContain(await app.status('POST', `/api/turns/${turn.turn_id}/finish`, { reply: 'Noted.' }));
  await expectNowhere(app, SECRET, 'leaving');
  await app.delete('/api/users?conversation_id=', 400);
  expect(await app.memories()).toEqual(['Hello.']);
});
