// A connector among several nodes.
import { numbered } from '../support/model.js';
import { becomes, connect, expect, PATIENTLY, settings, test, turnsOf, withMira } from '../support/platforms.js';

test('one node polls, and the other takes over when it dies in mid-turn', async ({ app, model, telegram, install }) => {
  await withMira(app);
  await connect(app, telegram);
  const other = await (await install({ CUECARD_DATABASE_URL: app.env.CUECARD_DATABASE_URL })).start();
  await becomes(other, 'tg', { status: 'connected' });
  model.script = () => undefined;
  telegram.say(101, 'one');
  await expect.poll(() => [model.sent.length, telegram.isAllConfirmed]).toEqual([1, true]);

  await app.kill();
  model.script = numbered();
  telegram.say(101, 'two');
  await expect.poll(() => telegram.texts(101), PATIENTLY).toEqual(['Reply 1.', 'Reply 2.']);
  expect([await turnsOf(other, 'telegram:101'), telegram.conflicts, telegram.calls('getMe').length]).toEqual([2, 0, 2]);
});

test('a connector that is dialled goes to the node that has the socket', async ({ app, model, qq, install }) => {
  await withMira(app);
  await app.create('connectors', settings(qq, { url: '' }));
  await qq.dial(`${app.url}/onebot/qq`);
  await becomes(app, 'qq', { status: 'connected' });
  const other = await (await install({ CUECARD_DATABASE_URL: app.env.CUECARD_DATABASE_URL })).start();

  model.script = numbered();
  await qq.dial(`${other.url}/onebot/qq`);
  await expect.poll(() => qq.sockets.size, 'the first node hangs up').toBe(1);
  qq.say(201, 'Hi');
  await expect.poll(() => qq.texts('private:201')).toEqual(['Reply 1.']);
  await becomes(app, 'qq', { status: 'connected' });
});
