// Every row of a server's database as text, to search for what must or must not be stored.
import { sql } from './postgres.js';
import type { Server } from './server.js';
import { dump } from './sqlite.js';

/** One row a line, each with its table's name. */
export async function everythingStored(app: Server): Promise<string> {
  const url = app.env.CUECARD_DATABASE_URL;
  if (!url) return dump(app);
  const tables = (await sql(url, 'SELECT tablename FROM pg_tables WHERE schemaname = current_schema()')) as { tablename: string }[];
  const selects = tables.map(({ tablename }) => `SELECT '${tablename} ' || to_json(t) AS line FROM "${tablename}" t`);
  return ((await sql(url, selects.join(' UNION ALL '))) as { line: string }[]).map(({ line }) => line).join('\n');
}
