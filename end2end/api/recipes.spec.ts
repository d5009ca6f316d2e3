// The gallery's recipes and the demo, in both languages: each does what its description says.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/fixtures.js';
import { type Model, says } from '../support/model.js';
import type { Peer } from '../support/peer.js';
import { ROOT, type Server } from '../support/server.js';
import { contents, fired, inTurn, READY } from '../support/shorthand.js';
import type { Answer, Fields } from '../support/wire.js';

type Recipe = { id: string; hook: Fields & { actions: Fields[] } };
type Demo = { samples: { event: Fields }[] };

interface Trial {
  app: Server;
  receiver: Peer;
  /** It is also the helper model. */
  model: Model;
  /** The English or the Chinese text. */
  tr: (en: string, zh: string) => string;
  /** What the recipe adds to the prompt of a whole turn. */
  added: (turn?: Fields) => Promise<string>;
}

const content = <T>(name: string): T => JSON.parse(readFileSync(join(ROOT, `content/${name}.json`), 'utf8')) as T;

const addedTo = (prompt: Answer['prompt']) => contents(prompt.filter((part) => part.hook_id === 'recipe')).join();

const outbox = async (app: Server) => contents((await app.get('/api/outbox?wait=15')).messages);

const CHECKS: Record<string, (trial: Trial) => Promise<void>> = {
  async comfort({ app, tr, added }) {
    await app.setState({ mood: 'sad', trust: 39 });
    expect(await added()).toBe('');
    await app.setState({ trust: 40 });
    expect(await added()).toContain(tr('Speak softly', '说话轻一点'));
    expect((await app.state()).energy).toBe(65);
  },
  async 'late-night'({ app, tr }) {
    const at = async (time: string) => addedTo((await app.dryRun(READY, { now: `2031-03-01T${time}:00Z` })).effects.prompt);
    for (const time of ['23:00', '05:00']) expect(await at(time)).toContain(tr('very late', '夜深了'));
    for (const time of ['22:59', '05:01']) expect(await at(time)).toBe('');
  },
  async tired({ app, tr, added }) {
    expect(await added()).toBe('');
    await app.setState({ energy: 25 });
    expect(await added()).toContain(tr('worn out', '很累'));
  },
  async 'first-meeting'({ app, tr, added }) {
    expect(await added()).toContain(tr('Introduce yourself', '介绍自己'));
    expect(await added({ conversation_id: 'attic' })).toBe('');
    expect(await added({ user_id: 'bo' })).not.toBe('');
    expect((await app.state()).familiarity).toBe(35);
  },
  async jealousy({ app, tr, added }) {
    const message = tr('I have a date tonight.', '我今晚有个约会。');
    expect(await added({ message })).toBe('');
    await app.setState({ affection: 60 });
    expect(await added({ message })).toContain(tr('stung', '有点酸'));
    expect((await app.state()).jealousy).toBe(10);
  },
  async remember({ app, tr }) {
    const message = tr('Remember that I hate celery.', '记住，我不吃芹菜。');
    await app.turn();
    await app.turn({ message });
    expect(await app.memories()).toEqual([tr('lin asked me to remember: ', 'lin 让我记住：') + message]);
  },
  async lore({ app, tr }) {
    const prompt = async () => (await app.turn({ message: tr('What is that key?', '那把钥匙是什么？') })).prompt_text;
    const secret = tr('Mira carries the key', 'Mira随身带着一把旧钥匙');
    await app.create('characters', { id: 'mira', name: 'Mira' });
    await app.turn();
    await app.setState({ trust: 70 });
    expect(await prompt()).not.toContain(secret);
    expect(await prompt()).toContain(secret);
  },
  async 'channel-style'({ added }) {
    expect(await added({ channel: 'web' })).toBe('');
    expect(await added({ channel: 'qq' })).toContain('Markdown');
  },
  async keyword({ app, tr }) {
    expect((await app.turn()).state).toMatchObject({ mood: 'calm', affection: 50 });
    await inTurn(4, () => app.turn({ message: tr('Thank you!', '谢谢你！') }));
    expect(await app.state()).toMatchObject({ mood: 'happy', affection: 56 });
  },
  async cooldown({ app, tr }) {
    const hug = async () => (await app.turn({ message: tr('*hugs you*', '来抱抱') })).state.energy;
    expect([await hug(), await hug()]).toEqual([80, 80]);
    await app.restartAt(new Date(Date.now() + 605_000).toISOString());
    expect(await hug()).toBe(90);
  },
  async 'every-n-turns'({ added }) {
    const turns = await inTurn(10, () => added());
    expect(turns.flatMap((text, index) => (text ? [index + 1] : []))).toEqual([5, 10]);
  },
  async 'follow-up'({ app, tr }) {
    await app.turn();
    await app.restartAt(new Date(Date.now() + 3 * 3_600_000).toISOString());
    expect(await outbox(app)).toEqual([expect.stringContaining(tr('How is your day going?', '今天过得怎么样'))]);
  },
  async milestone({ app, tr }) {
    await app.hook({ actions: [{ type: 'relationship_delta', field: 'affection', delta: 15 }] });
    await app.emit();
    expect(await app.memories()).toEqual([]);
    await app.emit();
    await app.setState({ affection: 70 });
    await app.emit();
    expect(await app.memories()).toEqual([expect.stringContaining(tr('how much lin matters', 'lin 对我来说有多重要'))]);
  },
  async 'random-event'({ app }) {
    // 30 are expected, and each bound is missed less than once in a billion runs.
    const times = (await inTurn(300, () => app.emit(READY))).filter((answer) => addedTo(answer.effects.prompt)).length;
    expect(times).toBeGreaterThan(2);
    expect(times).toBeLessThan(70);
  },
  async webhook({ app, tr, receiver }) {
    const message = tr('Can I talk to a "real person"?', '我要“转人工”');
    await app.turn();
    await app.turn({ message });
    await expect.poll(() => receiver.requests.map(({ body }) => JSON.parse(body) as unknown)).toEqual([{ user: 'lin', text: message }]);
  },
  async 'affection-tiers'({ app, tr, added }) {
    const manners = { 39: tr('reserved', '还不熟'), 40: tr('friends', '是朋友'), 80: tr('very close', '很亲密') };
    for (const [affection, manner] of Object.entries(manners)) {
      await app.setState({ affection });
      const text = await added();
      expect(Object.values(manners).filter((any) => text.includes(any))).toEqual([manner]);
    }
  },
  async 'good-morning'({ app, tr }) {
    await app.restartAt('2031-03-01T12:00:00Z');
    await app.turn();
    await app.restartAt('2031-03-02T07:59:59Z');
    expect(await outbox(app)).toEqual([expect.stringContaining(tr('Good morning!', '早上好'))]);
  },
  async 'overnight-recovery'({ app }) {
    await app.restartAt('2031-03-01T22:00:00Z');
    await app.turn();
    await app.setState({ energy: 10, mood: 'angry' });
    await app.restartAt('2031-03-02T04:59:59Z');
    await expect.poll(() => app.state()).toMatchObject({ energy: 70, mood: 'calm' });
  },
  async 'comfort-upset'({ model, tr, added }) {
    model.script = says(tr('No.', '否'));
    expect(await added()).toBe('');
    model.script = says(tr('Yes.', '是'));
    expect(await added()).toContain(tr('comfort them', '安慰'));
  },
  async kindness({ app, model }) {
    const affection = [];
    for (const answer of ['2', '-9', 'Tea?']) {
      model.script = says(answer);
      affection.push((await app.turn()).state.affection);
    }
    expect(affection).toEqual([52, 50, 50]);
  },
  async 'how-did-it-go'({ app, model }) {
    await app.turn({ message: 'My exam is tomorrow.' });
    await app.restartAt(new Date(Date.now() + 25 * 3_600_000).toISOString());
    expect(await outbox(app)).toEqual(['Hello there.']);
    expect(model.prompt).toContain('My exam is tomorrow.');
  },
  async 'own-good-morning'({ app, model, tr }) {
    await app.restartAt('2031-03-01T12:00:00Z');
    await app.turn();
    await app.restartAt('2031-03-02T07:59:59Z');
    expect(await outbox(app)).toEqual(['Hello there.']);
    expect(model.prompt).toContain(tr('good morning', '早'));
  },
  async 'remember-facts'({ app, model, tr }) {
    for (const answer of [tr('None.', '无'), 'Lin rows.']) {
      model.script = says(answer);
      await inTurn(3, () => app.turn());
    }
    expect([await app.memories(), model.sent.length]).toEqual([['Lin rows.'], 2]);
  },
};

for (const lang of ['en', 'zh']) {
  const tr = (en: string, zh: string) => (lang === 'en' ? en : zh);
  const recipes = content<Recipe[]>(`recipes.${lang}`);

  test(`the ${lang} gallery has the recipes that are checked here`, () => {
    expect(recipes.map(({ id }) => id)).toEqual(Object.keys(CHECKS));
  });

  for (const { id, hook } of recipes) {
    test(`the ${lang} recipe ${id}`, async ({ app, receiver, model }) => {
      const actions = hook.actions.map((action) => ('url' in action ? { ...action, url: receiver.url } : action));
      await app.post('/api/hooks?strict=true', { ...hook, id: 'recipe', actions }, 201);
      await CHECKS[id]({ app, receiver, model, tr, added: async (turn) => addedTo((await app.turn(turn)).prompt) });
    });
  }

  test(`the ${lang} demo imports with no warning, and its samples do what their labels say`, async ({ app }) => {
    const demo = content<Demo>(`demo.${lang}`);
    const imported = { characters: 3, world_books: 1, entries: 4, workflows: 1, hooks: 10, groups: 1 };
    expect(await app.post('/api/import', demo)).toMatchObject({ imported, warnings: [] });
    // Whether this one fires depends on the hour.
    await app.post('/api/hooks/demo-late-night/toggle');
    const [thanks, gift, trusted, stranger] = demo.samples.map(({ event }) => event);
    const runs = [];
    for (const event of [thanks, gift, gift, trusted, stranger]) runs.push(fired(await app.post('/api/events', event)));
    const gifts = [['demo-gift', 'demo-tier'], ['demo-gift', 'demo-milestone', 'demo-tier']];
    expect(runs).toEqual([['demo-thanks'], ...gifts, ['demo-comfort'], []]);
    const storm = { message: tr('@Otto is a storm coming?', '@老欧 风暴要来了吗？'), user_id: 'alex' };
    expect(fired(await app.post('/api/groups/demo-scene/messages', storm))).toEqual(['demo-otto-storm']);
  });

  test(`the ${lang} demo's gifts lead through its tiers to Wren's secret`, async ({ app }) => {
    await app.post('/api/import', content(`demo.${lang}`));
    const knowsSecret = async (character_id: string) => {
      const { prompt } = await app.turn({ character_id, message: tr('And the island?', '那座岛呢？') });
      return contents(prompt).join().includes(tr('rowed out', '划船'));
    };
    const give = async () => (await app.turn({ character_id: 'wren', message: tr('A gift.', '送你礼物。') })).effects.said.join();
    expect(await give()).toContain(tr('on a cup', '杯子'));
    expect(await knowsSecret('wren')).toBe(false);
    expect(await give()).toContain(tr('spare key', '备用钥匙'));
    await app.setState({ affection: 90 }, { character_id: 'otto' });
    expect([await knowsSecret('wren'), await knowsSecret('otto')]).toEqual([true, false]);
  });

  test(`the ${lang} demo's fortune is told three times a day, and a lucky one brings a biscuit`, async ({ app }) => {
    const demo = content<Demo>(`demo.${lang}`);
    await app.post('/api/import', demo);
    const tell = (user_id: string) => app.post('/api/events', { ...demo.samples[4].event, user_id });
    const replies = (await inTurn(4, () => tell('alex'))).map(({ effects }) => effects.blocked?.reply ?? '');
    expect(replies.map((reply) => reply.includes(tr('turns your cup', '茶杯')))).toEqual([true, true, true, false]);
    expect(replies[3]).toContain(tr('enough', '够多'));

    const answers = await inTurn(60, (user) => tell(`user-${user}`));
    const isLucky = ({ effects }: Answer) => effects.blocked?.reply.includes(tr('biscuit', '姜饼'));
    const outcomes = answers.map((answer) => [isLucky(answer), answer.state.vars[tr('biscuits', '姜饼')]].join());
    expect(new Set(outcomes)).toEqual(new Set(['true,1', 'false,0']));
  });
}
