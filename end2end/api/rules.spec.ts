// Milestones, cooldowns, quotas, turn counts, decay and the daily cap.
import { expect, test } from '../support/fixtures.js';
import { add, atOnce, count, fired, inDays, inTurn, OVER, READY, say } from '../support/shorthand.js';

test('a milestone fires when its level is reached, and only then', async ({ app }) => {
  await app.hook({ id: 'up', event: 'relationship.changed', conditions: { crosses_above: { affection: 70 } } });
  await app.hook({ id: 'down', event: '*', conditions: { crosses_below: { energy: 60 } } });
  await app.setState({ affection: 68 });
  const steps: [string, number, string[]][] = [
    ['affection', 1, []],
    ['affection', 2, ['up']],
    ['affection', 1, []],
    ['trust', 30, []],
    ['affection', -3, []],
    ['affection', 1, ['up']],
    ['energy', -10, ['down']],
    ['energy', -10, []],
  ];
  for (const [index, [field, delta, reached]] of steps.entries()) {
    await app.hook({ event: `step.${index}`, actions: [add(field, delta)] });
    expect.soft(fired(await app.emit(`step.${index}`)).slice(1), `step ${index}`).toEqual(reached);
  }
});

test('fifty thanks at +2, three a day, give +6, and the trace names the limit', async ({ app }) => {
  await app.restartAt('2031-03-01T12:00:00+08:00');
  const limit = { daily_limit: 3, timezone: 'Asia/Shanghai' };
  await app.hook({ conditions: { message_contains: '谢谢' }, actions: [add('affection', 2)], ...limit });
  const thanks = { payload: { message: '谢谢' } };
  await atOnce(50, (conversation_id) => app.emit('ping', { ...thanks, conversation_id }));
  await app.restartAt('2031-03-01T23:50:00+08:00');
  expect(await app.dryRun('ping', thanks)).toMatchObject({
    state: { affection: 56 },
    trace: [{ gate: 'daily_limit', reason: expect.stringContaining('3') }],
  });
  for (const other of [{ user_id: 'bo' }, { character_id: 'otto' }]) {
    expect((await app.emit('ping', { ...thanks, ...other })).state.affection).toBe(52);
  }
  await app.restartAt('2031-03-02T00:01:00+08:00');
  expect((await app.emit('ping', thanks)).state.affection).toBe(58);
});

test('a cooldown holds for one character and user, outlives a crash, and ends', async ({ app }) => {
  await app.hook({ id: 'long', cooldown_s: 3600, actions: [count('long')] });
  await atOnce(12, (conversation_id) => app.emit('ping', { conversation_id }));
  await app.restart();
  expect((await app.dryRun()).trace).toMatchObject([{ gate: 'cooldown' }]);
  expect(fired(await app.emit('ping', { user_id: 'bo' }))).toEqual(['long']);
  await app.hook({ cooldown_s: 1, actions: [count('short')] });
  await expect.poll(async () => (await app.emit()).state.vars).toEqual({ long: 1, short: 2 });
  await app.delete('/api/marks?user_id=lin');
  expect(fired(await app.emit())).toContain('long');
});

test('every third turn is counted for each conversation, and not by abandoned turns', async ({ app }) => {
  for (const event of [READY, OVER]) await app.hook({ event, conditions: { every_n_turns: 3 }, actions: [say('!')] });
  const heard = await inTurn(6, async (n) => {
    await app.turn({ conversation_id: `elsewhere ${n}` });
    await app.delete(`/api/turns/${(await app.begin()).turn_id}`);
    return (await app.turn()).effects.messages.join('');
  });
  expect(heard).toEqual(['', '', '!!', '', '', '!!']);
});

test('a value drifts to its baseline over days and restarts, and no further', async ({ app }) => {
  const decay = { affection: { baseline: 50, per_day: 2 }, energy: { baseline: 100, per_day: 240 } };
  await app.create('characters', { id: 'mira', name: 'Mira', decay });
  await app.setState({ affection: 90, energy: 10, trust: 90 });
  await app.restartAt(inDays(10));
  expect(await app.state()).toMatchObject({ affection: expect.closeTo(70, 1), energy: 100, trust: 90 });
  expect((await app.dryRun('ping', { now: inDays(99) })).state.affection).toBe(50);

  await app.put('/api/characters/mira', { decay: { trust: { baseline: 20, per_day: 86_400 * 100 } } });
  await expect.poll(async () => (await app.state()).trust).toBe(20);
  await app.hook({ conditions: { trust_lte: 20 }, actions: [add('trust', 5)] });
  expect((await app.emit()).effects.changes).toMatchObject([{ field: 'trust', old: 20, new: 25 }]);
});

test("the daily cap holds over hooks, turns and the model's reports, and losses do not refill it", async ({ app }) => {
  await app.restartAt('2031-03-01T12:00:00Z');
  await app.create('characters', { id: 'mira', name: 'Mira', self_report: true, daily_gain_cap: { affection: 10 } });
  await app.hook({ actions: [add('affection', 4)] });
  await app.hook({ event: 'snub', actions: [add('affection', -5)] });
  await app.emit();
  await atOnce(5, (message_id) => app.turn({ message_id }, '<cue affection="+3"/>'));
  expect((await app.state()).affection).toBe(60);
  await app.emit('snub');
  await app.restart();
  expect((await app.emit()).state.affection).toBe(55);
  expect((await app.emit('ping', { user_id: 'bo' })).state.affection).toBe(54);
  await app.restartAt('2031-03-02T00:01:00Z');
  expect((await app.emit()).state.affection).toBe(59);
});

test('turns that overlap each have a number, and one that fails gives its number back', async ({ app }) => {
  await app.hook({ event: READY, conditions: { every_n_turns: 5 }, actions: [count('fifths')] });
  const [failing, ...others] = await inTurn(11, () => app.begin());
  await app.delete(`/api/turns/${failing.turn_id}`);
  for (const turn of others.reverse()) await app.finish(turn);
  expect((await app.state()).vars).toEqual({ fifths: 2 });
  const later = await inTurn(5, () => app.turn());
  expect(later.map(({ state }) => state.vars.fifths)).toEqual([2, 2, 2, 2, 3]);
});
