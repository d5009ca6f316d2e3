// Each workload has characters of its own, so that its hooks hear no other's events.
import { deepEqual } from 'node:assert/strict';
import type { Exchange } from '../../support/chat.js';
import type { Client, WHO } from '../../support/client.js';
import { count, OVER, remember } from '../../support/shorthand.js';
import type { Fields } from '../../support/wire.js';

export type Who = typeof WHO;

export const userOf = (character_id: string, id: number): Who => ({ character_id, user_id: `user ${id}`, conversation_id: `chat ${id}` });

export const hookOf = (client: Client, character_id: string, hook: Fields) => client.hook({ scope: 'character', character_id, ...hook });

/** Stores a character whose every turn leaves a count and a memory of itself. */
export async function createCharacter(client: Client, id: string): Promise<void> {
  await client.create('characters', { id, name: id });
  await hookOf(client, id, { event: OVER, actions: [count('turns'), remember('{{ message }} / {{ reply }}')] });
}

/** Checks that the transcript, the memories and the count are those of these exchanges, and of no others. */
export async function auditChat(client: Client, who: Who, exchanges: Exchange[], otherVars: Fields = {}): Promise<void> {
  deepEqual(await client.transcript(who), exchanges.flat());
  deepEqual((await client.memories(who)).sort(), exchanges.map((exchange) => exchange.join(' / ')).sort());
  deepEqual((await client.state(who)).vars, { turns: exchanges.length, ...otherVars });
}
