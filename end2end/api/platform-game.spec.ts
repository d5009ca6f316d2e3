// The bundled game in Chinese, played in a QQ group as its members would.
import { at } from '../support/onebot.js';
import { connect, expect, PATIENTLY, test, withMira } from '../support/platforms.js';
import { inTurn } from '../support/shorthand.js';

test.use({ env: { TZ: 'UTC' } });

test('the game is played in a QQ group, where commands need no mention', async ({ app, model, qq }) => {
  await withMira(app, { language: 'zh' });
  await app.post('/api/characters/mira/game', {});
  await connect(app, qq);
  const heard = () => qq.texts('group:900');
  /** What the group hears next after a member has written. */
  const play = async (user: number, message: Parameters<typeof qq.say>[1], replies = 1) => {
    const before = heard().length;
    qq.say(user, message, { group_id: 900 });
    await expect.poll(() => heard().length, PATIENTLY).toBe(before + replies);
    return heard().slice(before).join('\n');
  };

  qq.say(202, '你们签到了吗', { group_id: 900 });
  expect(await play(201, '签到')).toMatch(/连续第 1 天，获得 \d+ 金币/);
  expect(await play(201, '/签到')).toContain('今天已经签到过啦');
  expect(await play(202, '送礼 玫瑰')).toContain('玫瑰要 60 金币，你只有 0 金币');

  await app.setState({ vars: { coins: 60 } }, { user_id: '202' });
  expect(await play(202, '送礼 玫瑰', 2)).toMatch(/还剩 0 金币[^]*新的等级/);
  expect(await play(202, '好感度')).toContain('User 202：好感度 65');
  expect(await play(201, '排行榜')).toContain('1. User 202 65\n2. User 201 51');

  const soon = new Date(Date.now() + 3000).toISOString().slice(11, 19);
  expect(await play(201, `提醒 ${soon} 给花浇水`, 2)).toMatch(/提醒你[^]*User 201，到时间啦：给花浇水/);
  expect(model.sent).toEqual([]);

  const insults = await inTurn(3, () => play(201, [at(qq.me), ' 闭嘴']));
  expect(insults[2]).toContain('十分钟之内别跟我说话');
  expect(await play(201, [at(qq.me), ' 对不起'])).toContain('不想理你');
  expect(await play(202, [at(qq.me), ' 你好'])).toContain('Hello there.');
});
