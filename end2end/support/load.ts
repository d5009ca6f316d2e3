// Steady traffic that a test can disturb, and the audit of what it left.
import { expect } from '@playwright/test';
import type { Client } from './client.js';
import { retry } from './retrying.js';
import { atOnce, count, fired, OVER, range } from './shorthand.js';
import type { Answer } from './wire.js';

const USERS = 6;

/** A repeatable series of numbers from 0 to 1. */
export function seeded(seed: number): () => number {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/**
 * Posts events and turns to `server()` while `disturb` runs, retrying as a careful bot would. Then checks that each was
 * applied exactly once, and that no once-hook ran twice.
 */
export async function underLoad(server: (attempt: number) => Client, disturb: () => Promise<unknown>): Promise<void> {
  await server(0).hook({ id: 'all', actions: [count('events')] });
  await server(0).hook({ id: 'once', actions: [count('rooms')], trigger_mode: 'once_per_conversation' });
  await server(0).hook({ event: OVER, actions: [count('turns')] });

  let [running, attempts] = [true, 0];
  const insist = (send: (app: Client) => Promise<Answer>) => retry(() => send(server(attempts++)));

  const traffic = atOnce(USERS, async (user) => {
    let rounds = 0;
    for (; running || rounds < 3; rounds++) {
      const who = { user_id: `user ${user}`, conversation_id: `room ${user} ${Math.floor(rounds / 3)}` };
      const answer = await insist((app) => app.with({ 'Idempotency-Key': `${user} ${rounds}` }).emit('ping', who));
      expect([answer.state.vars.events, fired(answer)]).toEqual([rounds + 1, rounds % 3 ? ['all'] : ['all', 'once']]);
      if (rounds % 3 === 0) await insist((app) => app.turn({ ...who, message_id: rounds }));
    }
    return rounds;
  });
  const [rounds] = await Promise.all([traffic, disturb()].map((work) => work.finally(() => (running = false)))) as [number[]];

  for (const user of range(USERS)) {
    const [events, rooms] = [rounds[user], Math.ceil(rounds[user] / 3)];
    expect((await server(user).state({ user_id: `user ${user}` })).vars).toEqual({ events, rooms, turns: rooms });
  }
}
