// The real binary, as a server and as a command, in a folder of its own.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { Client } from './client.js';
import { clockAt, removeClockFiles } from './clock.js';

export const ROOT = resolve(import.meta.dirname, '../..');
export const ADMIN_TOKEN = 'an-admin-token-for-tests-only';
const BINARY = resolve(ROOT, process.env.CUECARD_BIN ?? 'target/release/cuecard');

/** Environment variables; `undefined` unsets one. */
export type Env = Record<string, string | undefined>;
export type Outcome = { code: number | null; stdout: string; stderr: string };

/** Runs a program to its end. */
export async function run(program: string, args: string[], env: Env = {}, input = ''): Promise<Outcome> {
  const child = spawn(program, args, { env: { ...process.env, ...env }, timeout: 50_000 });
  child.stdin.on('error', () => undefined).end(input);
  return collect(child).ended;
}

function collect(child: ChildProcess): { output: Outcome; ended: Promise<Outcome> } {
  const output: Outcome = { code: null, stdout: '', stderr: '' };
  child.stdout?.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr?.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  return { output, ended: once(child, 'close').then(() => Object.assign(output, { code: child.exitCode })) };
}

export class Server extends Client {
  readonly data: string;
  readonly env: Env;
  /** What each start of this server has printed, the latest last. */
  readonly outputs: Outcome[] = [];
  signInLink = '';
  /** A command that the server is started through. It must `exec` its arguments. */
  launcher: string[] = [];
  private running?: { child: ChildProcess; ended: Promise<Outcome> };

  constructor(
    readonly folder: string,
    env: Env,
  ) {
    super('', ADMIN_TOKEN);
    this.data = join(folder, 'data');
    this.env = {
      PATH: process.env.PATH,
      TZ: 'UTC',
      CUECARD_ADDR: '127.0.0.1:0',
      CUECARD_DATA: this.data,
      CUECARD_ADMIN_TOKEN: ADMIN_TOKEN,
      CUECARD_WEBHOOK_ALLOW: '127.0.0.1/32',
      ...env,
    };
  }

  get pid(): number | undefined {
    return this.running?.child.pid;
  }

  /** Starts serving, with these variables from now on. A later start takes the same port, so clients can reconnect. */
  async start(env: Env = {}, args = ['serve']): Promise<this> {
    Object.assign(this.env, env);
    const [program, ...rest] = [...this.launcher, BINARY, ...args];
    const child = spawn(program, rest, { env: this.env, cwd: this.folder });
    child.once('exit', () => child.pid && removeClockFiles(child.pid));
    const { output, ended } = collect(child);
    this.running = { child, ended };
    this.outputs.push(output);
    await new Promise<void>((listening, failed) => {
      child.stdout.on('data', () => /Sign in: \S+\s/.test(output.stdout) && listening());
      ended.then(() => failed(new Error(`cuecard exited with ${output.code}: ${output.stderr}`)), failed);
    });
    this.url = /listening on (\S+)/.exec(output.stdout)?.[1] ?? '';
    this.signInLink = /Sign in: (\S+)/.exec(output.stdout)?.[1] ?? '';
    this.env.CUECARD_ADDR = new URL(this.url).host;
    return this;
  }

  /** Ends the server, by default as a crash would. */
  async kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<Outcome | undefined> {
    this.running?.child.kill(signal);
    return this.ended();
  }

  async ended(): Promise<Outcome | undefined> {
    return this.running?.ended.catch(() => undefined);
  }

  async restart(env: Env = {}): Promise<this> {
    await this.kill();
    return this.start(env);
  }

  /** Starts again with the server's clock set to this moment, and checks that it is. */
  async restartAt(moment: string): Promise<this> {
    const began = Date.now();
    await this.restart(clockAt(moment));
    const date = (await fetch(`${this.url}/healthz`, { method: 'HEAD' })).headers.get('date') ?? '';
    // The offset and the header are both in whole seconds.
    const slack = Date.now() - began + 2000;
    expect(Math.abs(Date.parse(date) - Date.parse(moment)), `the server's clock says ${date}, not ${moment}`).toBeLessThan(slack);
    return this;
  }

  /** Runs a subcommand on this server's data, in its folder. */
  cli(...args: string[]): Promise<Outcome> {
    return collect(spawn(BINARY, args, { env: this.env, cwd: this.folder, timeout: 50_000 })).ended;
  }

  /** Writes a file into this server's folder and answers its path. */
  file(name: string, content: string | Uint8Array): string {
    const path = join(this.folder, name);
    writeFileSync(path, content);
    return path;
  }

  /** Gives the page's browser context the admin's cookie. */
  async signIn(page: Page): Promise<void> {
    await page.request.post(`${this.url}/api/login`, { data: { password: this.token }, failOnStatusCode: true });
  }
}
