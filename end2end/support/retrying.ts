// Requests that are sent again while the server is away, as a careful bot's are.
import { APIConnectionError, APIError } from 'openai';
import { Client, type HeaderFields } from './client.js';
import { sleep } from './shorthand.js';
import type { Answer } from './wire.js';

function isPassing(error: unknown): boolean {
  // `fetch` throws a TypeError when the connection fails.
  if (error instanceof TypeError || error instanceof APIConnectionError) return true;
  return error instanceof APIError ? error.status === 503 : /Received.*503/.test(String(error));
}

/** Sends again after a broken connection or a 503. */
export async function retry<T>(send: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + 40_000; ; await sleep(25)) {
    try {
      return await send();
    } catch (error) {
      if (!isPassing(error) || Date.now() > deadline) throw error;
    }
  }
}

export class RetryingClient extends Client {
  override as(token: string, headers: HeaderFields = {}): Client {
    return new RetryingClient(this.url, token, headers);
  }

  override call<T = Answer>(method: string, path: string, body?: unknown, status = 200): Promise<T> {
    return retry(() => super.call<T>(method, path, body, status));
  }
}
