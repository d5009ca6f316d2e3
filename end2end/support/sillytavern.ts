// The real SillyTavern, as `scripts/setup test` installs it: its server, and its page in Chromium.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { freePort } from './peer.js';
import { ROOT } from './server.js';
import type { Fields } from './wire.js';

const INSTALLED = join(process.env.CUECARD_TOOLS ?? join(homedir(), '.cache/cuecard'), 'sillytavern');
const PROGRAM = join(INSTALLED, 'node_modules/sillytavern');

export type Line = { mes: string; is_user: boolean };

/** The part of `SillyTavern.getContext()` that is used here. A context is a snapshot, so each use takes a new one. */
type Context = {
  chat: Line[];
  characters: { name: string }[];
  onlineStatus: string;
  eventSource: { once: (event: string, listener: () => void) => void };
  eventTypes: { APP_READY: string };
  selectCharacterById: (index: number) => Promise<void>;
  generate: (type: string) => Promise<unknown>;
  swipe: Record<'left' | 'right', () => Promise<void>>;
  executeSlashCommandsWithOptions: (command: string) => Promise<unknown>;
};
declare const SillyTavern: { getContext: () => Context };

/** The body parameters that the manual tells people to paste. */
function recipe(): string {
  const manual = readFileSync(join(ROOT, 'docs/connecting.md'), 'utf8');
  const found = /### SillyTavern.*?```yaml\n(.*?)```/s.exec(manual);
  if (!found) throw new Error('docs/connecting.md has no YAML under "SillyTavern"');
  return found[1];
}

export type Connection = { url: string; key: string; persona: string };

function settings({ url, key, persona }: Connection): Fields {
  const defaults = JSON.parse(readFileSync(join(PROGRAM, 'default/content/settings.json'), 'utf8')) as { oai_settings: Fields };
  const custom = {
    chat_completion_source: 'custom',
    custom_url: url,
    custom_model: 'scripted',
    custom_include_body: recipe(),
    custom_include_headers: `Authorization: Bearer ${key}`,
  };
  // Its default API is a public service.
  return { ...defaults, firstRun: false, username: persona, main_api: 'openai', oai_settings: { ...defaults.oai_settings, ...custom } };
}

/** Starts its server on data in `folder`. Any request for another machine goes to `proxy` instead. */
export async function serve(folder: string, connection: Connection, proxy: string): Promise<{ url: string; stop: () => Promise<unknown> }> {
  // It bundles its page at the first start, which takes a minute, so the bundle is kept.
  const bundle = join(INSTALLED, 'bundle');
  for (const path of [bundle, join(folder, 'default-user')]) mkdirSync(path, { recursive: true });
  symlinkSync(bundle, join(folder, '_webpack'));
  writeFileSync(join(folder, 'default-user/settings.json'), JSON.stringify(settings(connection)));

  const port = await freePort();
  const options = {
    ...{ port, dataRoot: folder, configPath: join(folder, 'config.yaml'), browserLaunchEnabled: false },
    ...{ requestProxyEnabled: true, requestProxyUrl: proxy, requestProxyBypass: '127.0.0.1' },
  };
  const downloads = ['EXTENSIONS_AUTOUPDATE', 'EXTENSIONS_MODELS_AUTODOWNLOAD', 'ENABLEDOWNLOADABLETOKENIZERS'];
  const env = { PATH: process.env.PATH, ...Object.fromEntries(downloads.map((name) => [`SILLYTAVERN_${name}`, 'false'])) };
  const flags = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  const child = spawn(process.execPath, ['server.js', ...flags], { cwd: PROGRAM, env, timeout: 600_000 });
  const ended = once(child, 'close');
  let output = '';
  await new Promise<void>((listening, failed) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => (output += text).includes('is listening on') && listening());
    }
    ended.then(() => failed(new Error(`SillyTavern exited: ${output.slice(-2000)}`)), failed);
  });
  const stop = () => {
    child.kill('SIGKILL');
    return ended;
  };
  return { url: `http://127.0.0.1:${port}`, stop };
}

/** What a user does on its page. Each action ends when its reply has. */
export class Tavern {
  constructor(private readonly page: Page) {}

  async open(url: string, character: string): Promise<void> {
    await this.page.goto(url);
    await this.page.waitForFunction(() => 'SillyTavern' in globalThis);
    await this.page.evaluate(() => {
      const { eventSource, eventTypes } = SillyTavern.getContext();
      return new Promise<void>((ready) => eventSource.once(eventTypes.APP_READY, () => ready()));
    });
    await this.page.locator('#api_button_openai').dispatchEvent('click');
    await this.page.waitForFunction(() => SillyTavern.getContext().onlineStatus !== 'no_connection');
    await this.page.evaluate((name) => {
      const context = SillyTavern.getContext();
      return context.selectCharacterById(context.characters.findIndex((candidate) => candidate.name === name));
    }, character);
  }

  /** The lines after the greeting. */
  lines(): Promise<string[]> {
    return this.page.evaluate(() => SillyTavern.getContext().chat.slice(1).map((line) => line.mes));
  }

  async send(message: string): Promise<void> {
    await this.page.locator('#send_textarea').fill(message);
    await this.generate('normal');
  }

  async generate(type: 'normal' | 'regenerate' | 'continue'): Promise<void> {
    await this.page.evaluate((type) => SillyTavern.getContext().generate(type).then(() => undefined), type);
  }

  swipe(direction: 'left' | 'right'): Promise<void> {
    return this.page.evaluate((direction) => SillyTavern.getContext().swipe[direction](), direction);
  }

  /** Rewrites the user's latest line with the page's own editor. */
  async edit(message: string): Promise<void> {
    const line = this.page.locator('#chat .mes[is_user=true]').last();
    await line.locator('.mes_edit').click();
    await line.locator('.edit_textarea').fill(message);
    await line.locator('.mes_edit_done').click();
    await line.locator('.edit_textarea').waitFor({ state: 'detached' });
  }

  async command(text: string): Promise<void> {
    await this.page.evaluate((text) => SillyTavern.getContext().executeSlashCommandsWithOptions(text).then(() => undefined), text);
  }
}
