// Delays, idle and cron timers, and the outbox by which a character speaks first.
import { type Client, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { add, atOnce, contents, count, ids, inMinutes, inTurn, say, sleep, wait } from '../support/shorthand.js';

/** A job runs within two seconds of being due, so one that has not run by then never will. */
const GRACE = 2000;

const vars = (app: Client, who = {}) => expect.poll(async () => (await app.state(who)).vars);

test('a reminder survives a restart and is delivered once, with its ids', async ({ app }) => {
  const steps = [count('before'), wait(1.5), say('Drink {{ message }}'), count('after'), wait(0.1), count('last')];
  await app.create('workflows', { id: 'w', name: 'Remind', steps });
  await app.hook({ actions: [{ type: 'workflow', workflow_id: 'w' }] });
  const { state, effects } = await app.emit('ping', { group_id: 'g', payload: { message: 'tea', channel: 'qq' } });
  expect([state.vars, effects.messages]).toEqual([{ before: 1 }, []]);
  await app.restart();

  const bot = await app.key();
  const { messages } = await bot.get('/api/outbox?wait=20&lease=1');
  expect(messages).toMatchObject([{ content: 'Drink tea', ...WHO, group_id: 'g', channel: 'qq' }]);
  await inTurn(2, () => bot.post(`/api/outbox/${messages[0].id}/ack`));
  await vars(app).toEqual({ before: 1, after: 1, last: 1 });
  await app.restart();
  expect((await bot.get('/api/outbox?wait=2')).messages).toEqual([]);
});

test('a message goes to one poller at a time, in order, and comes again unless settled', async ({ app }) => {
  await app.hook({ actions: [wait(0.1), say('One'), say('Two'), count('sent')] });
  await app.emit();
  await vars(app).toEqual({ sent: 1 });
  const handed = (await atOnce(3, () => app.get('/api/outbox?lease=600'))).flatMap(({ messages }) => messages);
  expect(contents(handed)).toEqual(['One', 'Two']);
  await app.post(`/api/outbox/${handed[0].id}/ack`);
  await app.restartAt(inMinutes(11));
  expect(ids((await app.get('/api/outbox')).messages)).toEqual([handed[1].id]);
});

test('delayed steps are dropped with their hook, and a dry run queues none', async ({ app }) => {
  for (const id of ['disabled', 'deleted', 'kept']) await app.hook({ id, actions: [wait(600), count(id)] });
  await app.dryRun();
  await app.emit();
  await app.post('/api/hooks/disabled/toggle');
  await app.delete('/api/hooks/deleted');
  await app.restartAt(inMinutes(11));
  await vars(app).toEqual({ kept: 1 });
});

test('a delayed change raises its event, whose message also waits in the outbox', async ({ app }) => {
  await app.hook({ actions: [wait(0.1), add('trust', 1)] });
  await app.hook({ event: 'relationship.changed', actions: [say('Trust is {{ state.trust }}')] });
  await app.emit();
  expect(contents((await app.get('/api/outbox?wait=10')).messages)).toEqual(['Trust is 51']);
});

test('each idle hook fires once a silence, across a crash, and activity puts it off', async ({ app }) => {
  const idle = (name: string, idle_s: number) => app.hook({ event: 'conversation.idle', idle_s, actions: [count(name)] });
  await Promise.all([idle('soon', 600), idle('later', 1200), idle('never', 86_400)]);
  const at = async (minutes: number, expected: object) => {
    await app.restartAt(inMinutes(minutes));
    await vars(app).toEqual(expected);
  };
  await app.emit('unheard');
  await at(8, {});
  await app.emit('unheard');
  await at(22, { soon: 1 });
  await at(30, { soon: 1, later: 1 });
  await at(90, { soon: 1, later: 1 });
  await sleep(GRACE);
  await app.turn();
  await at(120, { soon: 2, later: 2 });
});

test('an idle hook speaks with the ids and channel of the last activity, under its conditions', async ({ app }) => {
  await app.hook({ event: 'conversation.idle', idle_s: 600, conditions: { channel: 'qq' }, actions: [say('{{ user_id }}?')] });
  await app.emit('ping', { conversation_id: 'attic' });
  await app.turn({ user_id: 'bo', channel: 'qq' });
  await app.emit('ping', { metadata: { channel: 'qq' } });
  await app.restartAt(inMinutes(11));
  expect((await app.get('/api/outbox?wait=20')).messages).toMatchObject([{ content: 'lin?', ...WHO, channel: 'qq' }]);
});

test("a schedule fires once for each active conversation in scope, in its hook's zone", async ({ app }) => {
  const [bo, gone] = [{ user_id: 'bo', conversation_id: 'attic' }, { user_id: 'gone', conversation_id: 'cellar' }];
  await app.restartAt('2031-02-20T12:00:00Z');
  await app.turn(gone);
  await app.restartAt('2031-03-01T12:00:00Z');
  for (const who of [{}, {}, bo, { character_id: 'otto' }]) await app.turn(who);
  const timer = { event: 'timer.cron', cron: '0 8 * * *', scope: 'character', character_id: 'mira' };
  await app.hook({ ...timer, timezone: 'Asia/Shanghai', active_within_days: 7, actions: [count('shanghai'), say('早')] });
  await app.hook({ ...timer, actions: [count('utc')] });

  await app.restartAt('2031-03-02T07:59:58+08:00');
  for (const who of [{}, bo]) await vars(app, who).toEqual({ shanghai: 1 });
  const { messages } = await app.get('/api/outbox');
  expect(messages.map((message) => message.conversation_id).sort()).toEqual(['attic', 'porch']);

  // Shanghai's next morning was eight hours ago, which is too late for it. UTC's was two minutes ago.
  await app.restartAt('2031-03-03T08:02:00Z');
  await vars(app, gone).toEqual({ utc: 1 });
  await app.restart();
  await sleep(GRACE);
  expect([(await app.state()).vars, (await app.state({ character_id: 'otto' })).vars]).toEqual([{ shanghai: 1, utc: 1 }, {}]);
  expect((await app.get('/api/outbox')).messages, 'unsettled for over a day').toEqual([]);
});

test('a schedule follows the time zone that the server is restarted in', async ({ app }) => {
  await app.restartAt('2031-03-01T12:00:00Z');
  await app.turn();
  await app.hook({ event: 'timer.cron', cron: '0 8 * * *', actions: [count('mornings')] });
  await app.restart({ CUECARD_TIMEZONE: 'Asia/Shanghai' });
  await app.restartAt('2031-03-02T08:00:01+08:00');
  await vars(app).toEqual({ mornings: 1 });
});

test("anyone's line ends a silence, also for a hook that is about one user", async ({ app }) => {
  await app.hook({ event: 'conversation.idle', scope: 'user', user_id: WHO.user_id, idle_s: 600, actions: [count('nudges')] });
  await app.emit();
  await app.emit('ping', { user_id: 'bo' });
  await app.restartAt(inMinutes(11));
  await sleep(GRACE);
  expect((await app.state()).vars).toEqual({});
  await app.emit();
  await app.restartAt(inMinutes(22));
  await vars(app).toEqual({ nudges: 1 });
});

test('a nudge that still waits when the user speaks is dropped, and a reminder is not', async ({ app }) => {
  await app.hook({ event: 'conversation.idle', idle_s: 600, actions: [say('Still there, {{ user_id }}?'), count('nudges')] });
  await app.hook({ actions: [wait(60), say('Tea time'), count('reminders')] });
  await app.emit();
  await app.turn({ user_id: 'bo', conversation_id: 'attic' });
  await app.restartAt(inMinutes(11));
  await vars(app).toEqual({ nudges: 1, reminders: 1 });
  await vars(app, { user_id: 'bo' }).toEqual({ nudges: 1 });
  await app.turn();
  expect(contents((await app.get('/api/outbox')).messages).sort()).toEqual(['Still there, bo?', 'Tea time']);
});
