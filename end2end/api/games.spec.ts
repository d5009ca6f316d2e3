// Games through the real server: exactness under concurrency, taking back, timers, leaderboards and the bundled game.
import { about, type Client, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';
import { add, atOnce, contents, count, inDays, inTurn, range } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

test.use({ env: { TZ: 'UTC' } });

const ARRIVES = 'conversation.before_receive';

const coins = (delta: number | string): Fields => ({ type: 'var_add', name: 'coins', delta });
const tell = (content: string): Fields => ({ type: 'say', content });
const clockIn = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString().slice(11, 19);

async function leaders(app: Client, query: string): Promise<unknown[]> {
  const { rows } = await app.get<{ rows: Fields[] }>(`/api/leaderboard?character_id=mira&${query}`);
  return rows.map((row) => [row.rank, row.user, row.value]);
}

test('open turns cannot overdraw a shop, and one that fails gives its coins back', async ({ app }) => {
  await app.create('characters', { id: 'mira', variables: { coins: { initial: 35, min: 0 } } });
  const buy = { type: 'if', conditions: { var_gte: { coins: 10 } }, then: [coins(-10), add('trust', 1), tell('Sold.')], else: [tell('No.')] };
  await app.hook({ event: ARRIVES, conditions: { command: 'buy' }, actions: [buy] });
  const open = await atOnce(8, (at) => app.begin({ message: 'buy', conversation_id: `chat ${at}` }));
  const sold = open.filter((turn) => turn.effects.said[0] === 'Sold.');
  expect(sold).toHaveLength(3);
  await app.delete(`/api/turns/${sold[0].turn_id}`);
  await Promise.all(open.filter((turn) => turn !== sold[0]).map((turn) => app.finish(turn)));
  expect(await app.state()).toMatchObject({ trust: 52, vars: { coins: 15 } });
  const later = await inTurn(2, () => app.turn({ message: 'buy' }));
  expect(later.map((turn) => turn.effects.said)).toEqual([['Sold.'], ['No.']]);
});

test('open turns pass a guard once, spend a relationship once, and obey a mute at once', async ({ app }) => {
  const guarded = (conditions: Fields, ...then: Fields[]) => ({ type: 'if', conditions, then });
  const once = guarded({ expr: 'vars.last != now.date' }, { type: 'var_set', name: 'last', value: '{{ now.date }}' }, coins(10));
  await app.hook({ event: ARRIVES, actions: [once, guarded({ affection_gte: 40 }, add('affection', -40), add('trust', 1))] });
  for (const turn of await atOnce(3, (at) => app.begin({ conversation_id: `chat ${at}` }))) await app.finish(turn);
  expect(await app.state()).toMatchObject({ affection: 10, trust: 51, vars: { coins: 10 } });

  await app.hook({ event: ARRIVES, actions: [{ type: 'mute', seconds: 60, reply: 'Hmph.' }] });
  const [muting, next] = await inTurn(2, (at) => app.begin({ message: `line ${at}` }));
  expect([muting.effects.blocked, next.effects.blocked]).toEqual([null, { reply: 'Hmph.' }]);
});

test('a regenerate rolls the same prize, and pays it once', async ({ app }) => {
  const actions = [{ type: 'let', name: 'prize', value: '{{ random(1, 1000000) }}' }, coins('{{ prize }}'), tell('{{ prize }}')];
  await app.hook({ event: ARRIVES, daily_limit: 1, actions, when_spent: [tell('Tomorrow.')] });
  const [first, again] = await inTurn(2, () => app.turn({ message_id: 'm1' }));
  expect([again.effects.said, String(again.state.vars.coins)]).toEqual([first.effects.said, first.effects.said[0]]);
  expect((await app.turn({ message_id: 'm2' })).effects.said).toEqual(['Tomorrow.']);
});

test('a mute goes with its own turn only, ends in time, and can be lifted', async ({ app }) => {
  await app.hook({ event: ARRIVES, conditions: { command: 'mute' }, actions: [{ type: 'mute', seconds: '{{ args[0] }}', reply: 'Hmph.' }] });
  const blocked = async (fields: Fields = {}) => (await app.begin(fields)).effects.blocked?.reply;
  await app.turn({ message: 'mute 600', message_id: 'm1' });
  await app.turn({ message: 'Sorry, a typo.', message_id: 'm1' });
  expect(await blocked()).toBeUndefined();

  await app.turn({ message: 'mute 600', message_id: 'm2' });
  await app.restart();
  expect(await inTurn(2, () => blocked({ message_id: 'm3' }))).toEqual(['Hmph.', 'Hmph.']);
  expect([await blocked({ conversation_id: 'elsewhere' }), await blocked({ user_id: 'bo' })]).toEqual(['Hmph.', undefined]);
  expect(await app.get(about('/api/state'))).toHaveProperty('muted_until');
  await app.delete(about('/api/mute'));
  await app.turn({ message: 'mute 1' });
  await expect.poll(blocked).toBeUndefined();
});

test('a declared variable drifts, and a tier takes the place of the built-in direction', async ({ app }) => {
  const tiers = { affection: [{ from: 80, name: 'Dear', prompt: 'Call {{user}} darling.' }] };
  await app.create('characters', { id: 'mira', tiers, variables: { anger: { decay: { baseline: 0, per_day: 864_000 } } } });
  await app.setState({ affection: 75, vars: { anger: 5 } });
  expect((await app.turn()).prompt_text).toContain('You are fond of them');
  await app.setState({ affection: 80 });
  const { prompt_text } = await app.turn({ user_name: 'Lin' });
  expect([prompt_text.includes('Call Lin darling.'), prompt_text.includes('You are fond of them')]).toEqual([true, false]);
  expect(await app.get(about('/api/state'))).toMatchObject({ tiers: { affection: 'Dear' } });
  await expect.poll(async () => (await app.state()).vars.anger).toBe(0);
});

test('a block inside a branch holds a stream back, and a secret inside one is put away', async ({ app, model }) => {
  const alert = { type: 'webhook', url: 'https://example.com/in', secret: 'hush-hush' };
  const censor = { type: 'if', conditions: { reply_contains: 'there' }, then: [{ type: 'block', reply: 'Hush.' }], else: [alert] };
  await app.hook({ event: 'reply.before_send', actions: [censor], when_spent: [alert] });
  expect([await new Gateway(app).hear('Hi.'), model.sent.length]).toEqual(['Hush.', 1]);
  expect(JSON.stringify(await app.get('/api/hooks'))).not.toContain('hush-hush');
});

test('a delay in a branch holds back what follows the branch too', async ({ app }) => {
  const wait = { type: 'if', conditions: {}, then: [{ type: 'delay', until: '{{ args[0] }}' }, tell('First: {{ args[1] }}')] };
  await app.hook({ conditions: { command: 'at' }, actions: [count('before'), wait, tell('Second')] });
  expect((await app.emit('ping', { payload: { message: `at ${clockIn(2)} tea` } })).effects.said).toEqual([]);
  expect(contents((await app.get('/api/outbox?wait=20')).messages)).toEqual(['First: tea', 'Second']);
  const { logs } = await app.emit('ping', { payload: { message: 'at teatime' } });
  expect(logs).toMatchObject([{ status: 'partial', error: expect.stringContaining('"teatime" is no time') }]);
});

test('cron_per user fires once for each user, in their latest conversation', async ({ app }) => {
  for (const [user_id, conversation_id] of [['lin', 'old'], ['lin', 'club'], ['bo', 'club'], ['bo', 'new']]) {
    await app.emit('hello', { user_id, conversation_id });
  }
  await app.emit('hello', { user_id: 'cy', conversation_id: 'club' });
  const [hour, minute, second] = clockIn(2).split(':');
  await app.hook({ event: 'timer.cron', cron: `${second} ${minute} ${hour} * * *`, cron_per: 'user', actions: [tell('{{ user }} in {{ conversation_id }}')] });
  const heard: string[] = [];
  const listen = async () => heard.push(...contents((await app.get('/api/outbox?wait=2')).messages));
  await expect.poll(listen, { timeout: 15_000 }).toBe(3);
  await listen();
  expect(heard.sort()).toEqual(['bo in new', 'cy in club', 'lin in club']);
});

test('a leaderboard has names, shares ranks, and keeps to a group', async ({ app }) => {
  await app.hook({ actions: [coins('{{ payload.coins }}')] });
  await app.emit('ping', { user_id: 'ada', payload: { coins: 9, user_name: 'Ada' } });
  await app.emit('ping', { user_id: 'bo', conversation_id: 'club', group_id: 'g', payload: { coins: 5, user_name: 'Bo' } });
  await app.emit('ping', { user_id: 'cy', conversation_id: 'club', group_id: 'g', payload: { coins: 5 } });
  await app.setState({ trust: 1 }, { user_id: 'penniless' });
  expect(await leaders(app, 'field=vars.coins')).toEqual([[1, 'Ada', 9], [2, 'Bo', 5], [2, 'cy', 5]]);
  expect(await leaders(app, 'field=vars.coins&group_id=g&conversation_id=club&limit=1')).toEqual([[1, 'Bo', 5]]);
  expect(await app.status('GET', '/api/leaderboard?character_id=mira&field=energy')).toBe(400);
  expect(await (await app.key()).status('GET', '/api/leaderboard?character_id=mira')).toBe(403);
});

test('the bundled game can be played through, and adding it again changes nothing', async ({ app, model }) => {
  await app.create('characters', { id: 'mira', name: 'Mira' });
  expect(await inTurn(2, () => app.post('/api/characters/mira/game', {}))).toEqual([{ added: 14 }, { added: 0 }]);
  let sent = 0;
  const play = (text: string, more: Fields = {}) =>
    new Gateway(app).ask(text, { cuecard: { message_id: `m${++sent}`, user_name: 'Lin', ...more } });

  await app.setState({ vars: { streak: 3, checked_in: inDays(-1).slice(0, 10) } });
  const prize = Number(/Day 4 in a row brings (\d+) coins/.exec((await play('/checkin')) ?? '')?.[1]);
  expect(range(16).map((roll) => roll + 5 + 3)).toContain(prize);
  expect(await play('签到')).toContain('Come back tomorrow');
  expect(await play('gift rose')).toBe(`That costs 60 coins, and you have ${prize}.`);
  expect(await play('gift yacht')).toContain('gift cake: 30 coins');

  await app.setState({ vars: { coins: 125 } });
  expect(await play('gift rose')).toMatch(/65 coins left\)\n\n.*new level: Friend$/);
  await app.setState({ affection: 50 });
  expect(await play('gift rose')).toMatch(/\(5 coins left\)$/);
  expect(await play('affection')).toBe('Lin: affection 65 (Friend), 5 coins.');
  expect(await play('ranking')).toBe('Closest to Mira\n1. Lin 65');
  expect(model.sent).toEqual([]);
  await play('How was your day?');
  expect(model.prompt).toContain('Lin is your friend');

  expect(await play('remind 9:30 pm tea')).toContain('at 9:30 pm.');
  expect(await play('提醒 8点喝水')).toContain('at 8点.');
  expect(await play(`remind ${clockIn(2)} water the plants`)).toContain("I'll remind you");
  expect(contents((await app.get('/api/outbox?wait=20')).messages)).toEqual(["Lin, it's time: water the plants"]);
  const anniversary = async (days: number) => {
    await app.setState({ vars: { met: inDays(-days).slice(0, 10) } });
    return (await app.dryRun('timer.cron')).effects.said.length;
  };
  expect([await anniversary(98), await anniversary(99)]).toEqual([0, 1]);

  const replies = await inTurn(4, (at) => play(at < 3 ? 'You idiot.' : 'Sorry.'));
  expect(replies).toEqual(['Hello there.', 'Hello there.', expect.stringContaining('ten minutes'), '(Mira is not speaking to you.)']);
  const chatty = new Gateway(app, { 'X-Cuecard-Character': WHO.character_id, 'X-Cuecard-User': 'bo' });
  const chat = await inTurn(51, (at) => chatty.ask(`Line ${at}`));
  expect(chat.slice(-2)).toEqual(['Hello there.', expect.stringContaining('See you tomorrow')]);
  expect(await chatty.ask('menu')).toContain('checkin: coins');
});
