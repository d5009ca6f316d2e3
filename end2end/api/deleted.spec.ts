// Deleted things are kept for a week and come back whole, and what depends on a thing can be asked.
import type { Client } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { fired, ids, inDays, inject, say } from '../support/shorthand.js';

const restore = (app: Client, kind: string, id: string, status = 200) => app.post('/api/deleted/restore', { kind, id }, status);
const deleted = async (app: Client) => ids((await app.get<{ deleted: { id: string }[] }>('/api/deleted')).deleted);
const ONCE = { id: 'once', trigger_mode: 'once_per_user', actions: [inject('Met.', { scope: 'global' })] };

test('a hook comes back in its place, with its marks and prompts, by either route', async ({ app }) => {
  await app.hook(ONCE);
  await app.hook({ id: 'later' });
  await app.emit();
  for (const bringBack of [() => restore(app, 'hook', 'once'), () => app.post('/api/hooks/once/revisions/1/restore')]) {
    await app.delete('/api/hooks/once');
    expect((await app.emit()).effects.prompt).toEqual([]);
    await app.restart();
    await bringBack();
    expect(await app.emit()).toMatchObject({ hooks_triggered: 1, effects: { prompt: [{ content: 'Met.' }] } });
    expect(ids((await app.get('/api/hooks')).hooks)).toEqual(['once', 'later']);
    expect(await deleted(app)).toEqual([]);
  }
});

test('a new hook with the id of a deleted one starts afresh', async ({ app }) => {
  await app.hook(ONCE);
  await app.emit();
  await app.delete('/api/hooks/once');
  await app.hook({ ...ONCE, actions: [say('New.')] });
  const answer = await app.emit();
  expect([fired(answer), answer.effects.prompt]).toEqual([['once'], []]);
  await restore(app, 'hook', 'once', 404);
});

test('the prompts that came through a workflow rest while it is deleted, and return only with it', async ({ app }) => {
  const steps = [inject('Met.', { scope: 'global' })];
  const call = { type: 'workflow', workflow: 'meet' };
  const standing = async () => (await app.emit('nothing.listens')).effects.prompt.map(({ content }) => content);
  const fireAndDelete = async () => {
    await app.emit();
    expect(await standing()).toEqual(['Met.']);
    await app.delete('/api/workflows/meet');
    expect(await standing()).toEqual([]);
  };
  await app.create('workflows', { id: 'meet', steps });
  await app.hook({ id: 'host', actions: [call] });

  await fireAndDelete();
  await app.restart();
  await restore(app, 'workflow', 'meet');
  expect(await standing()).toEqual(['Met.']);

  await fireAndDelete();
  await app.create('workflows', { id: 'meet', steps });
  expect(await standing(), 'a new one with its id').toEqual([]);

  await fireAndDelete();
  await app.put('/api/hooks/host', { actions: [say('Hello.')] });
  await restore(app, 'workflow', 'meet');
  expect(await standing(), 'its hook no longer calls it').toEqual([]);
});

test('a character returns to its groups, beside what has changed in them', async ({ app }) => {
  for (const id of ['ann', 'bo']) await app.create('characters', { id });
  const relations = [{ char_a: 'ann', char_b: 'bo', trust: 9 }];
  const fields = { character_ids: ['ann', 'bo'], narrator_id: 'ann', members: { ann: { muted: true } }, relations };
  const { group } = await app.create('groups', { id: 'porch', ...fields, active_plot_node: { participants: ['ann', 'bo'] } });
  await app.delete('/api/characters/ann');
  expect((await app.put('/api/groups/porch', { name: 'Renamed' })).group.character_ids).toEqual(['bo']);
  await restore(app, 'character', 'ann');
  expect((await app.get('/api/groups/porch')).group).toEqual({ ...group, name: 'Renamed' });
});

test("a deleted group's chat is out of the list until the group is back", async ({ app }) => {
  const chats = async () => (await app.get('/api/chats')).total;
  await app.create('groups', { id: 'porch', character_ids: ['ann'] });
  await app.post('/api/groups/porch/play', { message: 'Evening.', by_hand: true });
  await app.delete('/api/groups/porch');
  expect(await chats()).toBe(0);
  await restore(app, 'group', 'porch');
  expect(await chats()).toBe(1);
  await app.delete('/api/groups/porch');
  await app.create('groups', { id: 'porch' });
  expect((await app.get('/api/groups/porch/messages')).messages).toEqual([]);
});

test('a model comes back with its key, unless another has taken its id', async ({ app, model }) => {
  await app.delete('/api/models/default');
  expect(JSON.stringify(await app.get('/api/deleted'))).not.toContain('the-model-key');
  await restore(app, 'model', 'default');
  await new Gateway(app).ask('Hello?');
  expect(model.requests.at(-1)?.headers.authorization).toBe('Bearer the-model-key');

  await app.create('models', { id: 'big', url: model.url });
  await app.delete('/api/models/big');
  await app.create('models', { id: 'big', url: `${model.url}/new` });
  await restore(app, 'model', 'big', 409);
});

test("an erased user's words do not come back with a deleted book", async ({ app }) => {
  await app.create('world-books', { id: 'notes', entries: [{ content: 'The owner wrote this.' }] });
  await app.hook({ actions: [{ type: 'world_book_add', book_id: 'notes', content: '{{ message }}', keywords: ['x'] }] });
  await app.emit('ping', { payload: { message: 'A secret of mine.' } });
  await app.delete('/api/world-books/notes');
  await app.delete('/api/users/lin');
  await restore(app, 'world_book', 'notes');
  expect((await app.get('/api/world-books/notes')).world_book.entries).toMatchObject([{ content: 'The owner wrote this.' }]);
});

test('after a week a deletion is final', async ({ app }) => {
  for (const id of ['old', 'recent']) await app.create('workflows', { id });
  await app.delete('/api/workflows/old');
  await app.restartAt(inDays(2));
  await app.delete('/api/workflows/recent');
  await app.restartAt(inDays(8));
  await expect.poll(() => deleted(app)).toEqual(['recent']);
  await restore(app, 'workflow', 'old', 404);
});

test('a rename gives the id to those that used the name, in branches and other workflows too', async ({ app }) => {
  const call = { type: 'workflow', workflow: 'Tea' };
  await app.create('workflows', { id: 'tea', name: 'Tea', steps: [say('Tea.')] });
  await app.create('workflows', { id: 'meal', steps: [call] });
  await app.hook({ id: 'host', actions: [{ type: 'if', conditions: {}, then: [call] }, { type: 'workflow', workflow_id: 'meal' }] });
  await app.put('/api/workflows/tea', { name: 'Coffee' });
  expect((await app.emit()).effects.messages).toEqual(['Tea.', 'Tea.']);
  expect(await app.get('/api/dependants?kind=workflow&id=tea')).toMatchObject({ total: 2, dependants: [{ id: 'meal' }, { id: 'host' }] });
});

test('a key that is limited to a character by name still reaches it after a rename', async ({ app }) => {
  await app.create('characters', { id: 'mira', name: 'Mira' });
  const bot = await app.key({ character_ids: ['Mira'] });
  await app.put('/api/characters/mira', { name: 'Mirabel' });
  expect((await bot.emit()).event).toMatchObject({ character_id: 'mira' });
});

test('a hook for a name that a bot uses as an id is left alone by a rename', async ({ app }) => {
  await app.hook({ id: 'hers', scope: 'character', character_id: 'Mira' });
  await app.setState({ trust: 1 }, { character_id: 'Mira' });
  await app.create('characters', { id: 'card', name: 'Mira' });
  await app.put('/api/characters/card', { name: 'Mirabel' });
  expect(fired(await app.emit('ping', { character_id: 'Mira' }))).toEqual(['hers']);
});

test("a tier's new name reaches the hooks that ask for it, but for those of other characters", async ({ app }) => {
  const tiers = (name: string) => ({ affection: [{ from: 0, name }] });
  const conditions = { any: [{ tier_is: { affection: 'Friend' } }] };
  for (const id of ['mira', 'bo']) {
    await app.create('characters', { id, tiers: tiers('Friend') });
    await app.hook({ id, scope: 'character', character_id: id, conditions });
  }
  await app.put('/api/characters/mira', { tiers: tiers('Buddy') });
  for (const character_id of ['mira', 'bo']) expect(fired(await app.emit('ping', { character_id }))).toEqual([character_id]);
});
