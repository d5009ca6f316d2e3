// Good requests with one value swapped for an odd one. Each must be taken or refused with a cause, and break nothing.
import { about, type Client, draft, WHO } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { user } from '../support/gateway.js';
import { seeded } from '../support/load.js';
import { populate } from '../support/populate.js';
import { add, fixture, inject, READY, remember, say, wait } from '../support/shorthand.js';
import type { Answer, Fields } from '../support/wire.js';

const NUMBERS = [0, -1, 0.5, 1e-300, 2 ** 31, 2 ** 32 - 1, 9e15, -9e18, 1e308, '18446744073709551615'];
const TIMES = ['+262142-12-31T23:59:59Z', '0000-01-01T00:00:00+23:59'];
const ODD = [null, true, ...NUMBERS, ...TIMES, '', ' ', '\0', '好{{', '🙂'.repeat(2000), [], [null], {}, { '': [] }];
/** How many odd values each place gets. */
const TRIES = Number(process.env.ODD_TRIES ?? 2);

/** Copies of a value, each with one place swapped. */
function* swaps(value: unknown, random: () => number): Generator<unknown> {
  for (const [key, inner] of typeof value === 'object' && value ? Object.entries(value) : []) {
    const first = Math.floor(random() * ODD.length);
    for (const odd of [...[...ODD, ...ODD].slice(first, first + TRIES), ...swaps(inner, random)]) {
      yield Object.assign(structuredClone(value) as object, { [key]: odd });
    }
  }
}

async function attempt(app: Client, method: string, path: string, body?: unknown): Promise<boolean> {
  const response = await app.fetch(method, path, body);
  const text = await response.text();
  const hasCause = response.status < 500 && (response.ok || (JSON.parse(text) as Answer).error);
  if (!hasCause) expect.soft(`${response.status} ${text}`, `${method} ${path} ${JSON.stringify(body)}`.slice(0, 2000)).toBe('');
  return response.ok;
}

const PLOT = { title: 'Fog', summary: 'Otto is lost.', level: 'ending', participants: ['otto'] };
const LINE = { role: 'user', content: 'Earlier.' };
const TURN = { ...WHO, user_name: 'Lin', channel: 'qq', message: 'The ferry?', message_id: 1, history: [LINE], knowledge: ['Tides.'] };
const EVENT = { type: 'ping', ...WHO, turn_id: 't', payload: { message: 'Hi', channel: 'qq' }, context: { trust: 1, vars: { a: 1 } } };
const CALL = { id: 'c', function: { name: 'tide', arguments: '{}' } };
const CHAT = [user('Hi'), { role: 'assistant', tool_calls: [CALL] }, { role: 'tool', tool_call_id: 'c', content: [{ text: 'Low.' }] }];

const REQUESTS: Record<string, Fields> = {
  'PUT /api/hooks/each': draft({
    ...{ event: READY, priority: 1, timeout_ms: 500, max_retries: 1, cooldown_s: 0.001, daily_limit: 999, timezone: 'UTC' },
    conditions: { any: [{ chance: 1 }, { every_n_turns: 2, time_range: ['8:00', '9:00'], crosses_above: { trust: 1 } }] },
    actions: [add('trust', 1), inject('Hush.', { priority: 5 }), remember('Fog.'), wait(60), say('Hi.')],
  }),
  'PUT /api/hooks/once': { event: '*', idle_s: 600, cron: '0 8 * * *', active_within_days: 7 },
  'PUT /api/characters/mira': {
    ...{ aliases: ['M'], description: '{{roll:d6}}', self_report: true, self_report_cap: 3, initial_state: { trust: 1, vars: {} } },
    ...{ decay: { trust: { baseline: 50, per_day: 2 } }, daily_gain_cap: { trust: 9 } },
  },
  'PUT /api/world-books/bay': { scan_depth: 2, budget: 99, entries: [{ id: 'e', content: 'Fog.', keywords: ['ferry'], priority: 1, scan_depth: 1 }] },
  'PUT /api/groups/crew': {
    ...{ character_ids: ['mira', 'otto'], narrator_id: 'owl', members: { otto: { name: 'O' } }, active_plot_node: PLOT },
    ...{ relations: [{ char_a: 'mira', char_b: 'otto', trust: 5 }], config: { narrate_interval: 2 } },
  },
  'POST /api/groups/crew/messages': { message: '@mira', user_id: 'lin', speaker_id: 'otto', channel: 'qq', compare: true },
  'POST /api/world/decide': {
    ...{ message: 'Hi', character_ids: ['a', 'otto'], characters: { a: { name: 'A', aliases: ['B'] } }, active_plot_node: PLOT },
    ...{ relations: [{ character_id: 'a', trust: 1 }], recent_messages: [{ speaker_id: 'a', content: 'Hm.' }] },
    ...{ strategy: 'natural', last_speaker: 'a', turn_count: 5, narrate_interval: 5, seed: 1 },
  },
  'POST /api/events': EVENT,
  'POST /api/hooks/test': { ...EVENT, now: '2031-03-01T00:00:00Z', time: '8:00', weekday: 'mon', turn_count: 1, seed: 1, state: { trust: 1 } },
  'POST /api/turns': { ...TURN, attachments: [{ type: 'image', url: 'data:,' }] },
  'POST /v1/chat/completions': { model: 'mira', stream: true, user: 'lin', messages: CHAT, cuecard: { message_id: 2 } },
  [`PATCH ${about('/api/state')}`]: { mood: 'sad', energy: 1, vars: { turns: 1 } },
  [`POST ${about('/api/memories')}`]: { content: 'Fog.', title: 'T', memory_type: 'short', importance: 0.5 },
  'POST /api/keys': { name: 'Key', role: 'bot', user_id: 'lin', channel: 'qq' },
  'PUT /api/settings': { timezone: 'UTC', retention_days: 30, retention_rows: 1000 },
};

test.slow();

for (const [request, body] of Object.entries(REQUESTS)) {
  const [method, path] = request.split(' ');
  test(`${method} ${path.split('?')[0]}`, async ({ app, model }) => {
    await populate(app);
    expect(await attempt(app, method, path, body), 'the request as it stands').toBe(true);
    for (const odd of swaps(body, seeded(20_270_301))) {
      if ((await attempt(app, method, path, odd)) && method === 'PUT') {
        await (path.includes('groups') ? attempt(app, 'POST', `${path}/messages`, { message: 'Hi' }) : app.turn({ message: 'The ferry?' }));
      }
    }
    model.stop();
    await app.restart();
    for (const list of ['export', 'hooks/events', 'hooks?details=true', 'overview']) await app.get(`/api/${list}`);
  });
}

test('queries', async ({ app }) => {
  await populate(app);
  const names = 'limit cursor offset hours q event event_type user_id lease'.split(' ');
  for (const route of 'hooks hooks/logs hooks/events overview ledger conversations deliveries outbox groups/crew/messages'.split(' ')) {
    const each = [...NUMBERS, '\0', '%*'].flatMap((odd) => names.map((name) => `${name}=${encodeURIComponent(odd)}`));
    await Promise.all(each.map((query) => attempt(app, 'GET', `/api/${route}?${query}`)));
  }
});

test('an export', async ({ app, install }) => {
  await populate(app);
  const target = await (await install()).start();
  const { tables, ...released } = JSON.parse(fixture('formats/1/export.json')) as { tables: Record<string, { rows: unknown[] }> };
  await target.post('/api/import', released);
  for (const [name, table] of Object.entries(tables)) {
    for (const odd of swaps({ ...table, rows: table.rows.slice(0, 1) }, seeded(7))) {
      await attempt(target, 'POST', '/api/import', { format: 'cuecard', tables: { [name]: odd } });
    }
  }
  const { format, version, ...parts } = await app.get<Fields>('/api/export');
  for (const [name, part] of Object.entries(parts)) {
    for (const odd of swaps(Array.isArray(part) ? part.slice(0, 1) : part, seeded(7))) {
      await attempt(target, 'POST', '/api/import', { format, version, [name]: odd });
    }
  }
  await target.hook({ event: 'conversation.idle', idle_s: 600 });
  await target.turn();
  for (const list of ['export', 'hooks/events', 'hooks?details=true', 'overview', 'conversations']) await target.get(`/api/${list}`);
});
