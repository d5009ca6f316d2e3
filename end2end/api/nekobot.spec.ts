// A whole NekoBot folder moves over, from a disk or as a zip.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { about, type Client } from '../support/client.js';
import { png, zip } from '../support/containers.js';
import { expect, test } from '../support/fixtures.js';
import { add } from '../support/shorthand.js';

const UUID = '7f3a2c10-1111-4222-8333-944455566677';
const WHO = { character_id: '青禾', user_id: '2024', conversation_id: 'qq:private:2024' };
const GREETER = { id: 'hk_1', name: '初见', event: 'ping', trigger_mode: 'once_per_conversation', actions: [add('trust', 5)] };
const book = (id: string, content: string, more = {}) => ({ id, name: id, entries: { a: { id: 'a', keywords: ['mail'], content } }, ...more });

const JSON_FILES = {
  'data/web/hooks.json': [GREETER, { id: 'hk_2', name: '晨报', event: 'pong', actions: [{ type: 'workflow', workflow_id: 'w1' }] }],
  'data/web/hooks_trigger_state.json': { hk_1: ['qq:user:2024'] },
  'data/web/workflows.json': [{ id: 'w1', name: '送报', description: '每天读报', trigger: 'cron' }],
  'data/web/sessions.json': {},
  'data/web/custom_personality_presets.json': [
    { id: UUID, name: '青禾', basicInfo: '镇上的邮差', portrait: '/static/uploads/portraits/q.png' },
    { name: '老槐', basicInfo: '守门人' },
  ],
  'data/world_books.json': {
    world_books: {
      hers: book('hers', '邮筒漏雨', { character_ids: [UUID] }),
      all: book('all', '镇子靠河', { character_ids: [] }),
      off: book('off', '已停用', { enabled: false }),
    },
  },
  'data/character/relationships.json': { '青禾::2024': { character_id: '青禾', target_id: 2024, affection: 81, trust: '62' } },
  'data/character/states.json': {
    '青禾::qq:user:2024': { mood: '开心', energy: 33, scene: { place: '邮局' } },
    '青禾::qq:group:9:user:2024': { energy: 10, updated_at: '2026-03-02T08:00:00' },
    '青禾::qq:group:9:user:2025': { energy: 20, updated_at: '2026-03-01T08:00:00' },
  },
  'data/memories.json': [
    { content: '怕狗', target_id: '2024', character_name: '青禾', created_at: '2026-03-01T08:00:00.5' },
    { content: '今天感冒', type: 'short', target_id: '2024', character_name: '青禾', created_at: '2020-01-01 08:00:00' },
  ],
  'data/web/groups.json': {
    groups: { gc_1: { group_id: 'gc_1', name: '邮局', character_ids: [UUID, '老槐'], narrator_id: null, config: { token_budget: 9 } } },
  },
};
const FILES = {
  ...Object.fromEntries(Object.entries(JSON_FILES).map(([path, content]) => [path, JSON.stringify(content)])),
  'nbot/web/static/uploads/portraits/q.png': png([]),
};
const ZIP = zip(Object.fromEntries(Object.entries(FILES).map(([path, content]) => [`nekobot/${path}`, content])));

async function expectMoved(app: Client): Promise<void> {
  expect((await app.emit('ping', WHO)).state).toMatchObject({ affection: 81, trust: 62, mood: '开心', energy: 33 });
  expect((await app.state({ ...WHO, conversation_id: 'qq:group:9' })).energy).toBe(10);
  expect(await app.memories(WHO)).toEqual(['怕狗']);
  const prompt = async (character_id: string) => (await app.begin({ ...WHO, character_id, message: 'Any email?' })).prompt_text;
  expect(await prompt('青禾')).toMatch(/^(?!.*已停用)(?=.*邮筒漏雨)(?=.*镇子靠河).*镇上的邮差/s);
  expect(await prompt('老槐')).toMatch(/^(?!.*邮筒漏雨).*镇子靠河/s);
  expect(await app.get('/api/groups/gc_1')).toMatchObject({ group: { character_ids: ['青禾', '老槐'], config: { speaker_strategy: 'mention' } } });
  expect(await app.status('GET', '/api/characters/青禾/avatar')).toBe(200);
}

test('a zip of the folder moves whole, and the report lists what did not', async ({ app }) => {
  const { imported, warnings } = await app.post('/api/import', ZIP);
  expect(imported).toMatchObject({ hooks: 2, characters: 2, world_books: 3, workflows: 1, groups: 1, states: 3, memories: 1 });
  const left = warnings.filter(({ code }) => code === 'not_moved').map(({ message }) => message);
  expect(left).toEqual([/送报/, /token_budget/, /1 moods/, /scene/, /sessions\.json/, /1 short-term/].map((it) => expect.stringMatching(it)));
  await expectMoved(app);
});

test('the folder moves whole from a disk, also when only data/web is named', async ({ app }) => {
  for (const [path, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(app.folder, 'bot', path)), { recursive: true });
    writeFileSync(join(app.folder, 'bot', path), content);
  }
  expect((await app.cli('import', 'bot/data/web')).stdout).toContain('3 states, 1 memories');
  await expect.poll(async () => (await app.get('/api/characters')).total).toBe(2);
  await expectMoved(app);
});

test('a second import changes nothing, and leaves what has happened since', async ({ app }) => {
  await app.post('/api/import', ZIP);
  const { items } = await app.post('/api/import', ZIP);
  expect(new Set(items.map(({ outcome }) => outcome))).toEqual(new Set(['unchanged']));
  await expectMoved(app);

  await app.setState({ affection: 12 }, WHO);
  await app.put('/api/characters/青禾', { description: '改过了' });
  const [forgotten] = (await app.get(about('/api/memories', WHO))).memories;
  await app.delete(`/api/memories/${forgotten.id}`);
  const [hook] = (await app.get('/api/hooks')).hooks;
  await app.put(`/api/hooks/${hook.id}`, { name: '改过了' });
  const { warnings } = await app.post('/api/import', ZIP);
  expect(warnings.filter(({ code }) => code === 'kept_stored')).toHaveLength(3);
  expect((await app.get(`/api/hooks/${hook.id}`)).hook.name).toBe('改过了');
  expect(await app.memories(WHO)).not.toContain(forgotten.content);
  expect((await app.state(WHO)).affection).toBe(12);
  expect((await app.begin(WHO)).prompt_text).toContain('改过了');
});

test('a damaged file is named, and nothing moves', async ({ app }) => {
  const { error } = await app.post('/api/import', zip({ ...FILES, 'data/world_books.json': '{"world_books": {' }), 400);
  expect([error, (await app.get('/api/hooks')).total]).toEqual([expect.stringContaining('data/world_books.json'), 0]);
});

test('an export of characters brings their portraits, and an exported book finds them', async ({ app }) => {
  const character = JSON.stringify({ name: '青禾', basicInfo: '镇上的邮差' });
  await app.post('/api/import', zip({ 'a_1/character.json': character, 'a_1/portrait.png': png([]) }));
  await app.post('/api/import', book('hers', '邮筒漏雨', { _export_version: 1, character_ids: ['青禾'] }));
  expect((await app.begin({ ...WHO, message: 'mail' })).prompt_text).toMatch(/镇上的邮差.*邮筒漏雨/s);
  expect(await app.status('GET', '/api/characters/青禾/avatar')).toBe(200);
});
