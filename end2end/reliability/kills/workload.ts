// What the kill test asks of a kind of work, and what it lends to it.
import type { Client } from '../../support/client.js';
import { sleep } from '../../support/shorthand.js';

export interface Context {
  /** The admin's client, which retries while the server is away. */
  readonly client: Client;
  /** How often the server has been killed so far. */
  readonly kills: number;
  /** The server's time, in seconds since 1970. */
  readonly now: number;
  /** Stops a stand-in when the run is over. */
  atEnd(stop: () => void): void;
}

/** Checks what an episode left. It runs at once, and again after the last kill. */
export type Audit = () => Promise<void>;

/** A few steps by a user of their own. `id` is unique in the run, and `random` is seeded. */
export type Episode = (id: number, random: () => number) => Promise<Audit>;

/** Stores what its episodes need, before the first kill. */
export type Workload = (context: Context) => Promise<Episode>;

export const keyed = (client: Client, key: string): Client => client.with({ 'Idempotency-Key': key });

export async function until(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + 30_000; !(await holds()); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`waited in vain for ${what}`);
  }
}
