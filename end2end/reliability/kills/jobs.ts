// Work that an event leaves for later: delayed actions, speaking first, and webhooks.
import { deepEqual, equal, ok } from 'node:assert/strict';
import type { Client } from '../../support/client.js';
import { speak } from '../../support/helper.js';
import { answers, Peer } from '../../support/peer.js';
import { contents, count, inTurn, range, say, sleep, wait } from '../../support/shorthand.js';
import type { Note } from '../../support/wire.js';
import { createCharacter, hookOf, userOf, type Who } from './characters.js';
import { keyed, until, type Workload } from './workload.js';

const EVENTS = 4;

/** Posts numbered events a little apart, so that their jobs are at different stages when a kill comes. */
async function postEvents(client: Client, who: Who, random: () => number): Promise<void> {
  await inTurn(EVENTS, async (step) => {
    await keyed(client, `${who.user_id} ${step}`).emit('ping', { ...who, payload: { step } });
    await sleep(random() * 60);
  });
}

/** A bot that fetches one character's messages from the outbox. */
class OutboxReader {
  private readonly acknowledged: Note[] = [];

  constructor(
    private readonly client: Client,
    private readonly characterId: string,
  ) {}

  async fetch(): Promise<void> {
    for (const message of (await this.client.get(`/api/outbox?character_id=${this.characterId}&lease=20`)).messages) {
      await this.client.post(`/api/outbox/${message.id}/ack`);
      this.acknowledged.push(message);
    }
  }

  texts(who: Who): string[] {
    return contents(this.acknowledged.filter((message) => message.conversation_id === who.conversation_id));
  }

  awaitTexts(who: Who, total: number): Promise<void> {
    return until(`${total} messages in the outbox`, () => this.fetch().then(() => this.texts(who).length >= total));
  }
}

export const delayedActions: Workload = async ({ client }) => {
  const actions = [count('before'), wait(0.05), count('after'), say('Step {{ payload.step }}')];
  await hookOf(client, 'dee', { actions });
  const outbox = new OutboxReader(client, 'dee');
  return async (id, random) => {
    const who = userOf('dee', id);
    await postEvents(client, who, random);
    await outbox.awaitTexts(who, EVENTS);
    return async () => {
      await outbox.fetch();
      deepEqual(outbox.texts(who).sort(), range(EVENTS).map((step) => `Step ${step}`));
      deepEqual((await client.state(who)).vars, { before: EVENTS, after: EVENTS });
    };
  };
};

export const speakingFirst: Workload = async ({ client }) => {
  await createCharacter(client, 'sam');
  await hookOf(client, 'sam', { actions: [speak('Say hello.')] });
  const outbox = new OutboxReader(client, 'sam');
  return async (id) => {
    const who = userOf('sam', id);
    await keyed(client, `${id}`).emit('ping', who);
    await outbox.awaitTexts(who, 1);
    return async () => {
      await outbox.fetch();
      equal(outbox.texts(who).length, 1);
      deepEqual(await client.transcript(who), outbox.texts(who));
      deepEqual((await client.state(who)).vars, { turns: 1 });
    };
  };
};

/** A webhook that is under way at a kill goes again under the same id. One that shows as delivered never does. */
export const webhooks: Workload = async (context) => {
  const { client } = context;
  const receiver = await new Peer().start();
  context.atEnd(() => receiver.stop());
  receiver.script = (response, request) => sleep(30).then(() => answers(200)(response, request));
  await hookOf(client, 'wes', { actions: [{ type: 'webhook', url: receiver.url, body: { from: '{{ user_id }}', step: '{{ payload.step }}' } }] });

  return async (id, random) => {
    const [who, killsBefore] = [userOf('wes', id), context.kills];
    const arrivals = () => receiver.requests.filter(({ body }) => body.includes(`"${who.user_id}"`));
    await postEvents(client, who, random);
    await until('the webhooks to be delivered', async () => {
      const { deliveries } = await client.get(`/api/deliveries?limit=${EVENTS}`);
      return deliveries.every(({ status }) => status === 'delivered');
    });
    const [arrivedWhenDelivered, kills] = [arrivals().length, context.kills - killsBefore];

    return () => {
      const idsOf = (step: number) =>
        arrivals()
          .filter(({ body }) => Number((JSON.parse(body) as { step: unknown }).step) === step)
          .map(({ headers }) => headers['webhook-id']);
      for (const ids of range(EVENTS).map(idsOf)) {
        equal(new Set(ids).size, 1, `one event's webhooks had the ids [${ids.join()}]`);
        ok(ids.length <= 1 + kills, `a webhook came ${ids.length} times in ${kills} kills`);
      }
      equal(arrivals().length, arrivedWhenDelivered, 'a webhook came again after it was delivered');
      return Promise.resolve();
    };
  };
};
