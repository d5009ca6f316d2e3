// A platform that takes its time.
import { says } from '../support/model.js';
import { connect, expect, test, withMira } from '../support/platforms.js';

test('a message that got no answer in time is not sent again', async ({ app, model, telegram }) => {
  await withMira(app);
  await connect(app, telegram);
  telegram.faults.push(() => undefined);
  telegram.say(101, 'one');
  await expect.poll(async () => (await app.get('/api/outgoing')).messages, { timeout: 40_000 }).toMatchObject([{ has_failed: true }]);
  model.script = says('Next.');
  telegram.say(101, 'two');
  await expect.poll(() => telegram.texts(101)).toEqual(['Next.']);
  expect(telegram.calls('sendMessage')).toHaveLength(2);
});
