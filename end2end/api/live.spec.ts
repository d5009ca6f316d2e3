// Notifications over Socket.IO.
import { draft } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { add, FAILS, inTurn, READY, say } from '../support/shorthand.js';
import { listen } from '../support/socket.js';

for (const transports of [['polling'], ['websocket'], ['polling', 'websocket']]) {
  test(`each successful run is announced, in order, over ${transports.join(' then ')}`, async ({ app }) => {
    await app.hook({ id: 'h', name: '问好', actions: [add('trust', 1), say('<i>{{ message }}</i>')] });
    const { heard } = await listen(await app.key(), { transports });
    await inTurn(5, (n) => app.emit('ping', { payload: { message: n } }));
    const common = { hook_id: 'h', hook_name: '问好', event_type: 'ping', conversation_id: 'porch', status: 'success' };
    const expected = [0, 1, 2, 3, 4].map((n) => ({ ...common, display_message: `<i>${n}</i>`, test: false }));
    await expect.poll(() => heard).toMatchObject(expected);
  });
}

test('failures, drafts, repeats and abandoned turns are silent, and a dry run is marked', async ({ app }) => {
  await app.hook({ event: 'bad', actions: [FAILS, say('Half')] });
  await app.hook({ event: 'bad', permissions: { channels: ['qq'] } });
  await app.hook({ id: 'turn', event: READY });
  await app.hook({ id: 'ping' });
  const { heard } = await listen(app);
  await app.emit('bad');
  await app.dryRun('ping', { hooks: [draft()] });
  await app.delete(`/api/turns/${(await app.begin()).turn_id}`);
  await inTurn(2, () => app.with({ 'Idempotency-Key': 'k' }).emit());
  await app.turn();
  await app.dryRun();
  await expect
    .poll(() => heard.map((note) => [note.hook_id, note.test]))
    .toEqual([['ping', false], ['turn', false], ['ping', true]]);
});

test('the token may come in auth, a header or the cookie; anything else is a connect error', async ({ app, receiver }) => {
  const cookie = `cuecard_session=${(await app.post('/api/login', { password: app.token })).token}`;
  const allowed: Record<string, string>[] = [
    { authorization: `Bearer ${app.token}` },
    { 'x-auth-token': app.token },
    { cookie, origin: app.url },
  ];
  for (const extraHeaders of allowed) await listen(app, { auth: {}, extraHeaders, transports: ['websocket'] });

  for (const client of [app.as(''), app.as('wrong'), await app.key({ role: 'metrics' })]) {
    await expect(listen(client)).rejects.toThrow();
  }
  const fromAnotherSite = { auth: {}, extraHeaders: { cookie, origin: receiver.url }, transports: ['websocket'] };
  await expect(listen(app, fromAnotherSite)).rejects.toThrow();
});

test('a revoked key hears no more', async ({ app }) => {
  await app.hook();
  const { key, token } = await app.create('keys', { name: 'Bot', role: 'bot' });
  const { socket } = await listen(app.as(token));
  await app.delete(`/api/keys/${key.id}`);
  await app.emit();
  await expect.poll(() => socket.connected).toBe(false);
});
