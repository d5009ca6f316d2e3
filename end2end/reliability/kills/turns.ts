// Events and turns, each request of which is retried under its `Idempotency-Key`.
import { deepEqual } from 'node:assert/strict';
import type { Exchange } from '../../support/chat.js';
import { Gateway } from '../../support/gateway.js';
import { retry } from '../../support/retrying.js';
import { count, fired, inTurn } from '../../support/shorthand.js';
import { auditChat, createCharacter, hookOf, userOf } from './characters.js';
import { keyed, type Workload } from './workload.js';

const STEPS = 4;

export const events: Workload = async ({ client }) => {
  await hookOf(client, 'eve', { id: 'each', actions: [count('events')] });
  await hookOf(client, 'eve', { id: 'once', actions: [count('firsts')], trigger_mode: 'once_per_conversation' });
  return async (id) => {
    const who = userOf('eve', id);
    await inTurn(STEPS, async (step) => {
      const answer = await keyed(client, `${id} ${step}`).emit('ping', who);
      deepEqual([answer.state.vars.events, fired(answer)], [step + 1, step ? ['each'] : ['each', 'once']]);
    });
    return async () => deepEqual((await client.state(who)).vars, { events: STEPS, firsts: 1 });
  };
};

/** A bot that calls its own model. A turn that one process began is finished by the next. */
export const turnsInSteps: Workload = async ({ client }) => {
  await createCharacter(client, 'tom');
  await hookOf(client, 'tom', { event: 'tool.before_call', actions: [count('tools')] });
  return async (id) => {
    const who = userOf('tom', id);
    const exchanges = await inTurn(STEPS, async (step): Promise<Exchange> => {
      const message = `Message ${step}`;
      const turn = await keyed(client, `${id} ${step} begin`).begin({ ...who, message });
      await keyed(client, `${id} ${step} tool`).post(`/api/turns/${turn.turn_id}/tools`, { tool_name: 'tide', tool_args: {} });
      return [message, (await keyed(client, `${id} ${step} finish`).finish(turn, `Answer ${step}`)).reply];
    });
    return () => auditChat(client, who, exchanges, { tools: STEPS });
  };
};

/** With kept history the same words twice are two turns, so only the key tells a retry from a new message. */
export const keptHistory: Workload = async ({ client }) => {
  await createCharacter(client, 'kit');
  return async (id, random) => {
    const who = userOf('kit', id);
    const exchanges = await inTurn(STEPS, async (step): Promise<Exchange> => {
      const gateway = new Gateway(client, { 'Idempotency-Key': `${id} ${step}` });
      const [message, fields] = [`Message ${step}`, { cuecard: { ...who, keep_history: true } }];
      const isStreamed = random() < 0.5;
      return [message, (await retry(() => (isStreamed ? gateway.hear(message, fields) : gateway.ask(message, fields)))) ?? ''];
    });
    return () => auditChat(client, who, exchanges);
  };
};
