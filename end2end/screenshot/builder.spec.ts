import { join } from 'node:path';
import { ROOT } from '../support/server.js';
import { expect, loadDemo, open, pick, test } from '../ui/support.js';

test('the builder, with a preview that says why the hook would not fire', async ({ app, page }) => {
  await loadDemo(app);
  await open(page, '/hooks/demo-comfort');
  await page.evaluate(() => (document.body.style.fontFamily = 'Inter, var(--font)'));
  const preview = page.locator('.preview');
  await pick(preview, 'Mood', 'sad');
  await preview.getByRole('slider', { name: 'Trust' }).fill('32');
  await expect(preview).toContainText('was 32');
  await page.locator('.sentence.lead').click();
  await page.screenshot({ path: join(ROOT, 'docs/screenshot.png') });
});
