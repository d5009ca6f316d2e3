// Settings: time and retention.
import { auditLooks, button, expect, open, pick, prefer, test, toasts } from './support.js';

test('the time zone is found by its Chinese name, and saved with the retention', async ({ app, page }) => {
  await prefer(page, { lang: 'zh' });
  await open(page, '/settings');
  await pick(page, '时区', '北京');
  await page.getByLabel('记录保留天数').fill('7');
  await page.getByLabel('聊天保留天数').fill('90');
  await button(page, '保存').click();
  await expect(toasts(page)).toHaveText('已保存');
  expect((await app.get('/api/settings')).settings).toMatchObject({ timezone: 'Asia/Shanghai', retention_days: 7, transcript_days: 90 });
  await auditLooks(page);
});
