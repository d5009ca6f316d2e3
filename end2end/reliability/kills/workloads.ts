// The kinds of work that run side by side while the server is killed.
import { castOnTelegram, chatOnQq, chatOnTelegram } from './connectors.js';
import { postedLines, plays } from './groups.js';
import { delayedActions, speakingFirst, webhooks } from './jobs.js';
import { takeBacks } from './take-backs.js';
import { events, keptHistory, turnsInSteps } from './turns.js';
import type { Workload } from './workload.js';

export const WORKLOADS: Record<string, Workload> = {
  events,
  turnsInSteps,
  keptHistory,
  takeBacks,
  postedLines,
  plays,
  delayedActions,
  speakingFirst,
  webhooks,
  chatOnTelegram,
  castOnTelegram,
  chatOnQq,
};
