// Fresh databases on the PostgreSQL that scripts/with-postgres starts.
import { randomUUID } from 'node:crypto';
import pg from 'pg';

export async function sql(url: string, statement: string): Promise<unknown[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(statement)).rows as unknown[];
  } finally {
    await client.end();
  }
}

export async function createDatabase(): Promise<{ url: string; drop: () => Promise<unknown> }> {
  const base = process.env.CUECARD_TEST_POSTGRES;
  if (!base) throw new Error('CUECARD_TEST_POSTGRES is not set: run this project through scripts/with-postgres');
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await sql(base, `CREATE DATABASE ${name}`);
  const url = Object.assign(new URL(base), { pathname: name }).href;
  return { url, drop: () => sql(base, `DROP DATABASE ${name} WITH (FORCE)`) };
}
