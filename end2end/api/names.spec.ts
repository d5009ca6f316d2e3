// A character's name in place of its id.
import { about } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { add, contents } from '../support/shorthand.js';

const BY_NAME = { character_id: 'Mira' };
const MIRA = { id: 'mira', name: 'Mira', description: 'She rows.' };

test('a name that one character has serves as its id, until another takes it', async ({ app }) => {
  await app.create('characters', MIRA);
  const actions = [add('trust', 1)];
  await app.hook({ event: 'model.before_call', scope: 'character', ...BY_NAME, actions });
  await app.hook({ conditions: BY_NAME, actions });
  await app.turn();
  expect((await app.dryRun('ping', BY_NAME)).state.trust).toBe(52);
  await app.emit('ping', BY_NAME);
  await app.setState({ affection: 70 }, BY_NAME);
  await app.post(about('/api/memories', BY_NAME), { content: 'Likes tea.' }, 201);
  for (const who of [BY_NAME, {}]) {
    expect([await app.state(who), await app.memories(who)]).toMatchObject([{ trust: 52, affection: 70 }, ['Likes tea.']]);
  }
  expect((await app.get('/api/hooks/logs?character_id=Mira')).logs).toHaveLength(3);

  await app.create('characters', { id: 'twin', name: 'Mira' });
  expect([(await app.turn({ character_id: 'twin' })).state.trust, (await app.turn()).state.trust]).toEqual([50, 52]);
  const { warnings } = await app.create('hooks', { name: 'Whose?', event: 'ping', scope: 'character', ...BY_NAME, actions });
  expect(warnings).toMatchObject([{ code: 'name_for_id' }]);
  await app.put('/api/characters/twin', { name: 'Myra' });
  expect((await app.turn()).state.trust).toBe(53);
});

test('state that is stored under a name stays there', async ({ app }) => {
  await app.setState({ trust: 60 }, BY_NAME);
  await app.create('characters', MIRA);
  await app.hook({ scope: 'character', ...BY_NAME, actions: [add('trust', 1)] });
  expect((await app.emit('ping', BY_NAME)).state.trust).toBe(61);
  expect([(await app.state(BY_NAME)).trust, (await app.state()).trust]).toEqual([61, 50]);
});

test('a key and a cast may have the name', async ({ app, model }) => {
  await app.create('characters', MIRA);
  await app.create('groups', { id: 'crew', character_ids: ['Mira'] });
  const bot = await app.key({ character_ids: ['Mira'] });
  await bot.turn();
  await bot.post('/api/events', { type: 'ping', character_id: 'bo' }, 403);
  expect((await bot.post('/api/groups/crew/play', { message: 'Ahoy.' })).lines).toMatchObject([{ speaker_id: '' }, { speaker_id: 'Mira' }]);
  expect(model.prompt).toContain('She rows.');
});

test('a hook that has the name holds a stream, and sets its timers', async ({ app, model }) => {
  await app.create('characters', MIRA);
  const scope = { scope: 'character', ...BY_NAME };
  await app.hook({ ...scope, event: 'reply.before_send', actions: [{ type: 'reply_replace', pattern: '.+', with: 'Hush.' }] });
  await app.hook({ ...scope, event: 'conversation.idle', idle_s: 1, actions: [{ type: 'message', content: 'Still there?' }] });
  const answer = await new Gateway(app).hear('Hello.', { model: 'mira' });
  expect([answer, model.prompt]).toEqual(['Hush.', expect.stringContaining('She rows.')]);
  expect(contents((await app.get('/api/outbox?wait=10&character_id=Mira')).messages)).toEqual(['Still there?']);
});
