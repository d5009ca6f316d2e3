// A character on QQ, through OneBot 11 in both directions.
import { says } from '../support/model.js';
import { at, quote } from '../support/onebot.js';
import { becomes, connect, expect, groupLines, PATIENTLY, settings, test, turnsOf, withMira } from '../support/platforms.js';

const IN_GROUP = { group_id: 900 };

test("a model's words stay text, a long reply is split, and a repeat or the bot's own message is not answered", async ({ app, model, qq }) => {
  await withMira(app);
  await connect(app, qq);
  const [codes, long] = ['[CQ:at,qq=all] &amp; [1]', '这是一句很长的话。'.repeat(600)];
  model.script = says(codes);
  const event = qq.say(2_500_000_001, 'R&amp;D &#91;x&#93;[CQ:face,id=14]', { message_type: 'private', ...IN_GROUP });
  await expect.poll(() => qq.sent).toMatchObject([{ chat: 'private:2500000001', segments: [{ type: 'text', data: { text: codes } }] }]);
  expect(model.prompt).toContain('R&D [x][表情]');

  model.script = says(long);
  qq.push(event);
  qq.say(qq.me, 'Mine');
  qq.say(2_500_000_001, 'Mine too', { post_type: 'message_sent' });
  qq.say(2_500_000_001, 'More');
  await expect.poll(() => qq.texts('private:2500000001').slice(1).join('')).toBe(long);
  expect([qq.sent.length, qq.texts('private:2500000001')[1].at(-1), await turnsOf(app, '2500000001')]).toEqual([3, '。', 2]);
});

test('in a group an @ or a quote wakes the character, and an @ of someone with its name does not', async ({ app, model, qq }) => {
  await withMira(app);
  await connect(app, qq);
  qq.say(201, [at(202), ' hello'], { ...IN_GROUP, sender: { nickname: 'Lin', card: '小林' } });
  qq.say(201, [quote(55), 'not to the bot'], IN_GROUP);
  const asked = qq.say(202, [at(qq.me), 'tea?'], IN_GROUP);
  await expect.poll(() => qq.sent).toMatchObject([{ chat: 'group:900', segments: [quote(asked.message_id as number), { type: 'text' }] }]);
  expect(model.prompt).toMatch(/小林: @Mira's fan hello.*User 202: @Mira tea\?/);

  await expect.poll(async () => (await app.get('/api/outgoing')).total).toBe(0);
  qq.say(201, [quote(qq.sent[0].message_id), 'One that Cuecard remembers'], IN_GROUP);
  qq.authors.set(56, qq.me);
  qq.say(201, [quote(56), 'One that only QQ remembers'], IN_GROUP);
  await expect.poll(() => qq.sent).toHaveLength(3);
  expect(await groupLines(app, 'qq', 'qq:group:900')).toHaveLength(8);
});

test('a picture is fetched for the model', async ({ app, model, qq, receiver }) => {
  await withMira(app);
  await connect(app, qq);
  receiver.script = (response) => response.writeHead(200, { 'content-type': 'image/png' }).end('pixels');
  qq.say(201, [{ type: 'image', data: { file: 'a.png', url: `${receiver.url}/a` } }]);
  await expect.poll(() => qq.sent).toHaveLength(1);
  expect(model.prompt).toMatch(/\[图片\].*data:image\/png;base64,cGl4ZWxz/);
});

test('a reply waits while QQ is away or logged out, and one that QQ refuses is not tried again', async ({ app, model, qq }) => {
  await withMira(app);
  await connect(app, qq);
  model.script = async (response, request) => {
    qq.heartbeat(false);
    await becomes(app, 'qq', { status: 'error' });
    says('Late.')(response, request);
  };
  qq.say(201, 'Hi');
  await expect.poll(async () => (await app.get('/api/outgoing')).messages).toMatchObject([{ has_failed: false, error: { code: 'offline' } }]);
  qq.drop();
  await expect.poll(() => qq.texts('private:201'), PATIENTLY).toEqual(['Late.']);

  model.script = says('Refused.');
  qq.faults.push(1200);
  qq.say(201, 'Again');
  await expect.poll(async () => (await app.get('/api/outgoing')).messages).toMatchObject([{ has_failed: true, content: 'Refused.' }]);
  expect(qq.sent).toHaveLength(1);
});

test('dialling in needs the token, and a newer socket replaces the older', async ({ app, model, qq }) => {
  await withMira(app);
  await app.create('connectors', settings(qq, { url: '' }));
  const address = `${app.url}/onebot/qq`;
  const refused = [
    await qq.dial(address, {}),
    await qq.dial(address, { authorization: 'Bearer' }),
    await qq.dial(address, { authorization: `Bearer ${app.token}` }),
    await qq.dial(`${app.url}/onebot/unknown`),
    await qq.dial(address, { authorization: `Bearer ${qq.token}`, 'x-client-role': 'Event' }),
  ];
  expect(refused).toEqual([401, 401, 403, 403, 400]);
  await becomes(app, 'qq', { status: 'connecting' });

  expect(await qq.dial(address)).toBe(101);
  await becomes(app, 'qq', { status: 'connected' });
  const [older] = qq.sockets;
  expect(await qq.dial(`${address}/?access_token=${qq.token}`, {})).toBe(101);
  await expect.poll(() => qq.sockets.has(older)).toBe(false);
  for (const socket of qq.sockets) for (const junk of ['{', '[]', 'null', Buffer.from([0xff])]) socket.send(junk);
  qq.say(201, 'Hi');
  await expect.poll(() => [qq.texts('private:201'), model.sent.length]).toEqual([['Hello there.'], 1]);

  await app.put('/api/connectors/qq', { access_token: 'a-new-token' });
  await expect.poll(() => qq.sockets.size).toBe(0);
  expect(await qq.dial(address)).toBe(403);
});
