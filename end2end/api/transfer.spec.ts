// Moving in and out: import, export and check.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { about, draft } from '../support/client.js';
import { expect, test } from '../support/fixtures.js';
import { assistant, Gateway, user } from '../support/gateway.js';
import { numbered } from '../support/model.js';
import { expectPopulated, populate } from '../support/populate.js';
import type { Server } from '../support/server.js';
import { add, FAILS, fired, fixture, ids, inDays, OVER, remember, say } from '../support/shorthand.js';
import type { Fields } from '../support/wire.js';

const NEKOBOT_FILES = ['hooks.json', 'hooks_logs.json', 'hooks_trigger_state.json'];
const GREETER = 'hk_51c438421885';

/** NekoBot's `data/web`, dated today so that retention keeps its logs. */
function nekobotFolder(app: Server): string {
  mkdirSync(join(app.folder, 'web'));
  for (const name of NEKOBOT_FILES) app.file(`web/${name}`, fixture(`nekobot/${name}`).replace(/\d{4}-\d\d-\d\d/g, inDays(-1).slice(0, 10)));
  return 'web';
}

async function expectNekobot(app: Server): Promise<void> {
  await expect.poll(async () => (await app.get('/api/hooks')).total).toBe(15);
  expect((await app.get('/api/hooks/logs?limit=500')).total).toBe(43);
  const greeted = async (conversation_id: string) => fired(await app.emit('conversation.before_receive', { conversation_id }));
  expect([await greeted('conv_灯塔'), await greeted('fresh')]).toEqual([[], [GREETER]]);
}

test("NekoBot's folder goes into a running server, twice over, and comes out again", async ({ app, install }) => {
  const folder = nekobotFolder(app);
  expect(await app.cli('import', folder, '--dry-run')).toMatchObject({ code: 0, stdout: expect.stringContaining('15') });
  expect((await app.cli('export')).stdout).not.toContain(GREETER);
  for (const time of ['first', 'second']) expect(await app.cli('import', folder), time).toMatchObject({ code: 0 });
  expect(await app.cli('export', '--nekobot', 'out')).toMatchObject({ code: 0 });
  await expectNekobot(app);

  const read = (from: string): unknown[] => NEKOBOT_FILES.map((name): unknown => JSON.parse(readFileSync(join(app.folder, from, name), 'utf8')));
  const [[hooks, logs, marks], [given]] = [read('out'), read('web')] as Fields[][][];
  const sorted = (list: Fields[]) => list.map(({ id, event, conditions }) => JSON.stringify([id, event, conditions])).sort();
  expect([sorted(hooks), logs.length, marks]).toEqual([sorted(given), 43, read('web')[2]]);
  const other = await install();
  await other.cli('import', join(app.folder, 'out'));
  await expectNekobot(await other.start());
});

test('hooks that NekoBot could not run are exported switched off', async ({ app }) => {
  await app.hook({ id: 'plain', actions: [add('trust', 1)] });
  const beyond = [{ conditions: { any: [{}] } }, { cooldown_s: 5 }, { actions: [{ type: 'block' }] }, { actions: [say('{{ message }}')] }];
  for (const fields of beyond) await app.hook(fields);
  await app.cli('export', '--nekobot', 'out');
  const hooks = JSON.parse(readFileSync(join(app.folder, 'out/hooks.json'), 'utf8')) as Fields[];
  expect(hooks.map((hook) => hook.enabled)).toEqual([true, false, false, false, false]);
});

test('an export is read back whole, on SQLite or PostgreSQL, and twice changes nothing', async ({ install }) => {
  const source = await (await install({ CUECARD_DATABASE_URL: undefined })).start();
  const bot = await populate(source);
  expect(await source.cli('export', 'all.json')).toMatchObject({ code: 0 });
  const target = await install();
  for (const time of ['first', 'second']) {
    expect(await target.cli('import', join(source.folder, 'all.json')), time).toMatchObject({ code: 0 });
  }
  await target.start();
  for (const path of ['hooks', 'hooks/logs', 'hooks/events?limit=500', 'characters', 'world-books', 'groups', 'deliveries', 'keys']) {
    const [got, had] = await Promise.all([target, source].map((app) => app.get(`/api/${path}`)));
    expect.soft(got, path).toEqual(had);
  }
  await expectPopulated(target, bot.token);
});

test('after a move through the API and JavaScript, state still follows the chat', async ({ install, app, model }) => {
  await app.put('/api/settings', { timezone: 'Asia/Tokyo' });
  await app.hook({ event: OVER, actions: [add('trust', 1), remember('{{ message }}')] });
  model.script = numbered();
  const [first, gateway] = [user('A first message, which is long enough to be stored only once.'), new Gateway(app)];
  await gateway.ask([first]);
  await gateway.ask([first, assistant('Reply 1.'), user('More.')]);
  const moved = await (await install()).start();
  const { warnings } = await moved.post('/api/import', await app.get('/api/export'));
  expect(warnings).toMatchObject([{ code: 'left_out' }]);
  expect((await moved.get('/api/settings')).settings).toMatchObject({ timezone: 'Asia/Tokyo', llm_url: '' });

  const { messages } = await app.get(about('/api/messages'));
  for (const path of [about('/api/messages'), `/api/turns/${String(messages[0].turn_id)}`, '/api/hooks/events?limit=500', '/api/usage', '/api/chats']) {
    expect.soft(await moved.get(path), path).toEqual(await app.get(path));
  }
  const edited = await moved.turn({ history: [first, assistant('Reply 1.')], message: 'Something else.' });
  expect([edited.state.trust, await moved.memories()]).toEqual([52, ['Something else.', first.content]]);
});

test('a turn that is open during an export can be finished after the import', async ({ install, app }) => {
  await app.hook({ event: 'model.before_call', trigger_mode: 'once_per_user', actions: [add('trust', 3)] });
  const turn = await app.begin();
  const moved = await (await install()).start();
  await moved.post('/api/import', await app.get('/api/export'));
  expect((await moved.finish(turn)).state.trust).toBe(53);
  expect((await moved.turn()).state.trust).toBe(53);
});

test('the time zone of the environment travels, and only the command line moves keys', async ({ install }) => {
  const source = await (await install({ CUECARD_TIMEZONE: 'Asia/Shanghai' })).start();
  await source.create('models', { id: 'big', url: 'https://big.example/v1', key: 'the-big-key' });
  await source.hook({ actions: [{ type: 'webhook', url: 'https://hooks.example', secret: 'the-hook-secret' }] });
  expect(JSON.stringify(await source.get('/api/export'))).not.toMatch(/the-big-key|the-hook-secret/);
  await source.cli('export', 'all.json');
  const target = await install();
  expect(await target.cli('import', join(source.folder, 'all.json'))).toMatchObject({ code: 0 });
  expect((await target.cli('export')).stdout).toMatch(/Asia\/Shanghai.*the-hook-secret.*the-big-key/s);
});

test('files go in as people save them', async ({ app }) => {
  const hook = draft({ id: 'h', name: '早安', priority: '5' });
  const text = JSON.stringify([hook], null, 2);
  const utf16 = Buffer.from(`\uFEFF${text}`, 'utf16le');
  const files = [`\uFEFF${text}`, text.replaceAll('\n', '\r\n'), utf16, Buffer.from(utf16).swap16(), hook, { hook }, { hooks: [hook], total: 1 }];
  for (const [index, file] of files.entries()) {
    expect.soft((await app.post('/api/import', file)).imported.hooks, `file ${index}`).toBe(1);
    expect.soft((await app.get('/api/hooks')).hooks).toMatchObject([{ id: 'h', name: '早安', priority: 5 }]);
    await app.delete('/api/hooks/h');
  }
  for (const outcome of ['created', 'unchanged']) {
    expect((await app.post('/api/import', [draft()])).items, 'a hook with no id').toMatchObject([{ outcome }]);
  }
});

test('a report names what is refused, missing or different here, and the rest goes in', async ({ app }) => {
  const hooks = [
    draft({ id: 'calls', actions: [FAILS] }),
    draft({ id: 'bad', scope: 'galaxy' }),
    draft({ id: 'wild', event: 'character.*', actions: [add('trust', 1)] }),
  ];
  const preview = await app.post('/api/import?dry_run=true', hooks);
  expect((await app.get('/api/hooks')).total).toBe(0);
  expect(await app.post('/api/import', hooks)).toEqual({ ...preview, dry_run: false });
  expect(preview.items.map((item) => item.outcome)).toEqual(['created', 'refused', 'created']);
  for (const cause of [/missing/, /galaxy/, /every/]) expect.soft(preview.warnings.map(({ message }) => message).join()).toMatch(cause);
  expect(ids((await app.get('/api/hooks')).hooks)).toEqual(['calls', 'wild']);
});

test('a broken file is refused with its line, and stored data stays as it was', async ({ app }) => {
  const folder = nekobotFolder(app);
  const cut = fixture('nekobot/hooks_logs.json').split('\n').slice(0, 30).join('\n');
  app.file('web/hooks_logs.json', cut);
  expect(await app.cli('import', folder)).toMatchObject({ code: 1, stderr: expect.stringMatching(/hooks_logs\.json.*line 30/s) });
  expect((await app.post('/api/import', cut, 400)).error).toContain('line 30');
  expect((await app.post('/api/import', { format: 'cuecard', version: 99, hooks: [draft()] }, 400)).error).toContain('99');
  expect(await app.cli('import', 'nowhere.json')).toMatchObject({ code: 1, stderr: expect.stringContaining('nowhere.json') });
  expect((await app.cli('export')).stdout).not.toContain(GREETER);
});

test('a slip in hand-written JSON is named, at the column that an editor shows', async ({ app }) => {
  const slips = { '```json\n[]\n```': /Markdown/, '// Mine\n[]': /comments/, '[{"name": "早安"，}]': /column 15.*ASCII/, '[NaN]': /NaN/ };
  for (const [file, cause] of Object.entries(slips)) expect.soft((await app.post('/api/import', file, 400)).error).toMatch(cause);
});

test('export and backup refuse a folder that holds no database', async ({ install }) => {
  const app = await install({ CUECARD_DATABASE_URL: undefined });
  for (const command of [['export'], ['export', '--nekobot'], ['backup', 'copy.db']]) {
    expect.soft(await app.cli(...command)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(app.data) });
  }
});

test('check fails on a fault or a warning, names its place, and needs no database', async ({ install }) => {
  const app = await install();
  const check = async (hooks: unknown) => {
    const { code, stdout, stderr } = await app.cli('check', app.file('hooks.json', JSON.stringify(hooks)));
    return [code, stdout + stderr];
  };
  expect(await check([draft()])).toEqual([0, expect.any(String)]);
  expect(await check([draft(), draft({ scope: 'galaxy' })])).toEqual([1, expect.stringContaining('/1/scope')]);
  expect(await check([draft({ conditions: { trsut_gte: 1 } })])).toEqual([1, expect.stringContaining('trust_gte')]);
  expect(() => readFileSync(app.data)).toThrow('ENOENT');
});

test('GBK is read, and another code page is refused rather than garbled', async ({ app }) => {
  const named = (hex: string) => Buffer.concat([Buffer.from('{"id": "h", "event": "ping",\n"name": "'), Buffer.from(hex, 'hex'), Buffer.from('"}')]);
  for (const [name, hex] of Object.entries({ 早安: 'd4e7b0b2', 晚安問候: 'cdedb0b28696baf2' })) {
    expect.soft((await app.post('/api/import', named(hex))).items).toMatchObject([{ name }]);
  }
  const others = { big5: 'b1dfa677b0ddadd4', cp1251: 'c4eee1f0eee520f3f2f0ee', shiftJis: '82a882cd82e682a482b282b482a282dc82b7' };
  for (const hex of Object.values(others)) expect.soft((await app.post('/api/import', named(hex), 400)).error).toMatch(/line 2.*UTF-8/);
});

test('a thing that is written as the API takes it keeps its id and fields', async ({ app }) => {
  const things = {
    characters: { id: 'mochi', name: '麻薯', personality: 'Shy', self_report: true },
    'world-books': { id: 'tides', name: 'Tides', entries: [{ content: 'Low at noon.', keywords: ['tide'], priority: 3 }] },
    workflows: { id: 'greet', name: 'Greet', steps: [say('Hi')] },
  };
  for (const [plural, thing] of Object.entries(things)) {
    expect.soft((await app.post('/api/import', thing)).warnings).toEqual([]);
    expect.soft(Object.values(await app.get(`/api/${plural}/${thing.id}`))[0]).toMatchObject(thing);
  }
  expect((await app.post('/api/import', { hooks: { a: draft() }, workflows: [] })).warnings).toMatchObject([{ path: '/hooks' }]);
});

test('NekoBot gets values in the forms that it reads', async ({ app }) => {
  const conditions = { user_id: 10001, time_range: ['8：00', '9:30'], mood_is: null };
  await app.hook({ conditions, actions: [{ type: 'relationship_delta', field: 'trust', value: '5' }] });
  await app.cli('export', '--nekobot', app.data);
  const [hook] = JSON.parse(readFileSync(join(app.data, 'hooks.json'), 'utf8')) as Fields[];
  expect(hook.conditions).toEqual({ user_id: '10001', time_range: ['08:00', '09:30'] });
  expect(hook).toMatchObject({ enabled: true, actions: [{ delta: 5 }] });
});

test('check looks for a workflow in the file and in the database', async ({ app }) => {
  const file = app.file('hooks.json', JSON.stringify([draft({ actions: [FAILS] })]));
  expect(await app.cli('check', file)).toMatchObject({ code: 1, stdout: expect.stringContaining('no workflow') });
  await app.create('workflows', { id: FAILS.workflow_id });
  expect(await app.cli('check', file)).toMatchObject({ code: 0 });
});
