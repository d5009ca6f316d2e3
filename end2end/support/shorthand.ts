// Short ways to write actions, to read answers and to load fixtures.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Answer, Fields } from './wire.js';

export { setTimeout as sleep } from 'node:timers/promises';

/** The checkpoints at which hooks usually add to the prompt, and wind a turn up. */
export const READY = 'character.before_turn.finished';
export const OVER = 'character.after_turn.finished';

export const add = (field: string, delta: number): Fields => ({
  type: ['energy', 'mood_intensity'].includes(field) ? 'state_delta' : 'relationship_delta',
  field,
  delta,
});
export const count = (name: string): Fields => ({ type: 'var_add', name, delta: 1 });
export const inject = (content: string, more: Fields = {}): Fields => ({ type: 'prompt_inject', content, ...more });
export const say = (content: string): Fields => ({ type: 'message', content });
export const remember = (content: string): Fields => ({ type: 'memory_write', content });
export const raise = (event: string): Fields => ({ type: 'emit_event', event });
export const wait = (seconds: number): Fields => ({ type: 'delay', seconds });
export const FAILS = { type: 'workflow', workflow_id: 'missing' };

/** The ids of the hooks that ran well, in order. */
export const fired = ({ logs }: Answer): string[] =>
  logs.filter((log) => log.status === 'success').map((log) => log.hook_id);
export const statuses = ({ logs }: Answer): string[] => logs.map((log) => log.status);
export const ids = (things: { id: string }[]): string[] => things.map((thing) => thing.id);
export const contents = (things: { content: string }[]): string[] => things.map((thing) => thing.content);

export const range = (length: number): number[] => [...Array(length).keys()];

export const atOnce = <T>(times: number, work: (index: number) => Promise<T>): Promise<T[]> =>
  Promise.all(range(times).map(work));

export async function inTurn<T>(times: number, work: (index: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (const index of range(times)) results.push(await work(index));
  return results;
}

/** The moment that many days from now. */
export const inDays = (days: number): string => new Date(Date.now() + days * 86_400_000).toISOString();
export const inMinutes = (minutes: number): string => inDays(minutes / 1440);

export const fixture = (name: string): string => readFileSync(resolve(import.meta.dirname, '../fixtures', name), 'utf8');

export const jsonLines = <T>(text: string): T[] =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as T);
