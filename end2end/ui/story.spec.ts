// A new user's first hook, with no JSON: built, previewed, saved, fired, and explained where it did not fire.
import { READY } from '../support/shorthand.js';
import { button, expect, link, open, pick, prefer, save, test, toasts } from './support.js';

const LANGUAGES = {
  en: {
    begin: 'Make a hook', name: 'Name', title: 'Comfort when sad', softly: 'Speak softly.', text: 'Text',
    condition: 'Add a condition', moodIs: 'Mood is', sad: 'sad', trustIs: 'Trust is at least',
    action: 'Add an action', prompt: 'Add to the prompt', energy: 'Change mood or energy',
    sentence: 'When the character is about to reply, if mood is sad and trust is at least 40, add “Speak softly.” to the prompt and lower energy by 5.',
    mood: 'Mood', trust: 'Trust', fires: 'Would fire', stays: 'Would not fire', was: 'was 32',
    fire: 'Fire for real', activity: 'Activity', unfired: 'Did not fire',
  },
  zh: {
    begin: '新建钩子', name: '名称', title: '伤心时安慰', softly: '轻声说话。', text: '内容',
    condition: '添加条件', moodIs: '心情是', sad: '伤心', trustIs: '信任度不低于',
    action: '添加动作', prompt: '添加提示词', energy: '改变心情或精力',
    sentence: '当角色即将回复时，如果心情是伤心，且信任度不低于 40，就添加提示词“轻声说话。”，并把精力减少 5。',
    mood: '心情', trust: '信任度', fires: '会触发', stays: '不会触发', was: '实际为 32',
    fire: '真实触发', activity: '活动', unfired: '未触发',
  },
};

for (const lang of ['en', 'zh'] as const) {
  test(`"when she is sad and trust is at least 40, speak softly and lose 5 energy", in ${lang}`, async ({ app, page }) => {
    const words = LANGUAGES[lang];
    const [form, preview] = [page.locator('.steps'), page.locator('.preview')];
    await prefer(page, { lang });
    await open(page, '/');
    await page.getByRole('link', { name: words.begin }).click();

    await page.getByLabel(words.name, { exact: true }).fill(words.title);
    await pick(form, words.condition, words.moodIs);
    await pick(form, words.moodIs, words.sad);
    await pick(form, words.condition, words.trustIs);
    await form.getByRole('spinbutton', { name: words.trustIs }).fill('40');
    await pick(form, words.action, words.prompt);
    await form.getByLabel(words.text, { exact: true }).fill(words.softly);
    await pick(form, words.action, words.energy);
    await expect(page.locator('.sentence.lead')).toHaveText(words.sentence);

    await pick(preview, words.mood, words.sad);
    await preview.getByRole('slider', { name: words.trust }).fill('32');
    await expect(preview).toContainText(words.was);
    await expect(preview.getByRole('status')).toHaveText(words.stays);
    await expect(form.locator('.mark')).toHaveClass(['mark good', 'mark bad']);
    await preview.getByRole('slider', { name: words.trust }).fill('40');
    await expect(preview.getByRole('status')).toHaveText(words.fires);
    await expect(preview.locator('.effects')).toContainText(new RegExp(`70 → 65.*${words.softly}`));
    expect((await app.get('/api/hooks/events')).events, 'a preview leaves no record').toEqual([]);

    await save(page);
    await button(preview, words.fire).click();
    await expect(toasts(page)).toContainText(words.title);
    expect((await app.state({ character_id: 'character', conversation_id: 'try-guest' })).energy).toBe(65);

    await app.setState({ mood: 'sad', trust: 32 }, { user_id: 'stranger' });
    await app.emit(READY, { user_id: 'stranger' });
    await link(page, words.activity).click();
    await page.getByRole('link', { name: 'stranger' }).click();
    const trace = page.getByRole('article', { name: words.title });
    await expect(trace).toContainText(words.unfired);
    await expect(trace.locator('li:has(.mark.bad)')).toHaveText(`${words.trustIs} 40${words.was}`);

    // The hook opens with that event in its preview.
    await link(trace, words.title).click();
    await expect(preview).toContainText(words.was);
    await expect(preview.getByRole('slider', { name: words.trust })).toHaveValue('32');
  });
}
