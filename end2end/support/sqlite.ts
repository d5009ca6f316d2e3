// Reaches into a server's SQLite file, with the sqlite3 module that Python ships.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { run, type Server } from './server.js';

const OPEN = 'import json, sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=20)';

export const databaseFile = (app: Server): string => join(app.data, 'cuecard.db');

async function python(app: Server, code: string, input: string): Promise<string> {
  mkdirSync(app.data, { recursive: true });
  const { stdout, stderr } = await run('python3', ['-Xutf8', '-c', `${OPEN}; ${code}`, databaseFile(app)], {}, input);
  if (stderr) throw new Error(stderr);
  return stdout;
}

export const script = (app: Server, sql: string) => python(app, 'db.executescript(sys.stdin.read())', sql);

export const dump = (app: Server) => python(app, 'print(*db.iterdump(), sep="\\n")', '');

export const rows = async (app: Server, sql: string) =>
  JSON.parse(await python(app, 'print(json.dumps(db.execute(sys.stdin.read()).fetchall()))', sql)) as unknown[][];

/** Takes the write lock, as a stalled disk would, and answers the function that lets it go. */
export async function lock(app: Server): Promise<() => void> {
  const code = `${OPEN}; db.execute("BEGIN IMMEDIATE"); print(flush=True); sys.stdin.read()`;
  const holder = spawn('python3', ['-c', code, databaseFile(app)], { timeout: 50_000 });
  await once(holder.stdout, 'data');
  return () => holder.stdin.end();
}
