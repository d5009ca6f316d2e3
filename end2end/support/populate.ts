// Some of everything that a server stores, and the check that it is all there. Exports, backups and old databases share it.
import { expect } from '@playwright/test';
import { about, type Client } from './client.js';
import { add, contents, count, fired, inject, OVER, remember, say, wait } from './shorthand.js';

const TURN = { message: 'Where is the ferry?', message_id: 'last' };

/** Answers a bot's client. */
export async function populate(app: Client): Promise<Client> {
  await app.put('/api/settings', { timezone: 'Asia/Shanghai', retention_days: 3650 });
  await app.create('world-books', { id: 'bay', name: '海湾', entries: [{ content: 'It sank.', keywords: ['ferry'] }] });
  await app.create('characters', { id: 'mira', name: '米拉', world_book_ids: ['bay'] });
  await app.create('workflows', { id: 'later', name: 'Later', steps: [wait(86_400), say('A day has passed.')] });
  await app.create('groups', { id: 'crew', name: 'Crew', character_ids: ['mira', 'otto'] });
  await app.post('/api/groups/crew/messages', { message: 'Ahoy.', speaker_id: 'otto' });

  const actions = [remember('怕打雷'), inject('Whisper.', { scope: 'session' }), { type: 'workflow', workflow_id: 'later' }];
  await app.hook({ id: 'once', name: 'First draft', trigger_mode: 'once_per_user', actions });
  await app.put('/api/hooks/once', { name: 'Once' });
  await app.hook({ id: 'each', event: OVER, actions: [add('trust', 2.5), add('energy', -5), count('turns')] });
  await app.with({ 'Idempotency-Key': 'first' }).emit();
  await app.turn(TURN);
  return app.key({ name: 'QQ' });
}

/** Checks what `populate` stored, and that it still takes effect. */
export async function expectPopulated(app: Client, botToken: string): Promise<void> {
  const state = { trust: 52.5, energy: 65, vars: { turns: 1 } };
  expect(await app.as(botToken).state()).toMatchObject(state);
  expect(await app.memories()).toEqual(['怕打雷']);
  expect((await app.get(about('/api/ledger'))).total).toBe(3);
  expect((await app.get('/api/settings')).settings.timezone).toBe('Asia/Shanghai');
  expect((await app.get('/api/hooks/once/revisions')).revisions).toMatchObject([{ name: 'Once' }, { name: 'First draft' }]);
  expect((await app.get('/api/hooks/logs')).logs).toMatchObject([{ hook_id: 'each' }, { hook_id: 'once' }]);
  expect((await app.get('/api/groups/crew')).group).toMatchObject({ turn_count: 1, last_speaker: 'otto' });
  expect(contents((await app.get('/api/groups/crew/messages')).messages)).toEqual(['Ahoy.']);

  expect([fired(await app.emit()), fired(await app.emit('ping', { user_id: 'bo' }))]).toEqual([[], ['once']]);
  expect(await app.turn(TURN), 'a regenerate').toMatchObject({ prompt_text: expect.stringMatching(/Whisper.*It sank/s), state });
}
