// Requests to one server with one token. Each helper checks the status that its route should answer.
import { expect } from '@playwright/test';
import type { Answer, Fields, State } from './wire.js';

/** Whom a helper's request is about, unless it says otherwise. */
export const WHO = { character_id: 'mira', user_id: 'lin', conversation_id: 'porch' };

export type HeaderFields = Record<string, string>;

export class Client {
  constructor(
    public url: string,
    readonly token: string,
    private readonly headers: HeaderFields = {},
  ) {}

  /** The same server with another token, or with `''` for none, and these headers on every request. */
  as(token: string, headers: HeaderFields = {}): Client {
    return new Client(this.url, token, headers);
  }

  with(headers: HeaderFields): Client {
    return this.as(this.token, headers);
  }

  /** Sends a string or bytes as they are, and anything else as JSON. Redirects are not followed. */
  fetch(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
    const headers = {
      ...(this.token && { authorization: `Bearer ${this.token}` }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...this.headers,
    };
    const raw = body instanceof Uint8Array ? new Uint8Array(body) : typeof body === 'string' ? body : undefined;
    return fetch(this.url + path, { method, headers, body: raw ?? JSON.stringify(body), redirect: 'manual', signal });
  }

  async status(method: string, path: string, body?: unknown): Promise<number> {
    const response = await this.fetch(method, path, body);
    await response.arrayBuffer();
    return response.status;
  }

  async call<T = Answer>(method: string, path: string, body?: unknown, status = 200): Promise<T> {
    const response = await this.fetch(method, path, body);
    const text = await response.text();
    // Only a mismatch goes through `expect`, which is slow enough to matter in a loop.
    if (response.status !== status) expect(response.status, `${method} ${path}: ${text.slice(0, 400)}`).toBe(status);
    return JSON.parse(text) as T;
  }

  get<T = Answer>(path: string, status = 200): Promise<T> {
    return this.call('GET', path, undefined, status);
  }

  post<T = Answer>(path: string, body?: unknown, status = 200): Promise<T> {
    return this.call('POST', path, body, status);
  }

  put<T = Answer>(path: string, body: unknown, status = 200): Promise<T> {
    return this.call('PUT', path, body, status);
  }

  delete<T = Answer>(path: string, status = 200): Promise<T> {
    return this.call('DELETE', path, undefined, status);
  }

  /** Stores a thing under `/api/<plural>`. */
  create(plural: string, body: Fields): Promise<Answer> {
    return this.post(`/api/${plural}`, body, 201);
  }

  /** Stores a hook, by default one that logs on `ping`, and answers its id. */
  async hook(fields: Fields = {}): Promise<string> {
    return (await this.create('hooks', draft(fields))).hook.id;
  }

  emit(type = 'ping', fields: Fields = {}): Promise<Answer> {
    return this.post('/api/events', { type, ...WHO, ...fields });
  }

  dryRun(type = 'ping', fields: Fields = {}): Promise<Answer> {
    return this.post('/api/hooks/test', { event_type: type, ...WHO, ...fields });
  }

  async state(who: Partial<typeof WHO> = {}): Promise<State> {
    return (await this.get(about('/api/state', who))).state;
  }

  async setState(values: Fields, who: Partial<typeof WHO> = {}): Promise<State> {
    return (await this.call('PATCH', about('/api/state', who), values)).state;
  }

  async memories(who: Partial<typeof WHO> = {}): Promise<string[]> {
    return (await this.get(about('/api/memories', who))).memories.map((memory) => memory.content);
  }

  /** The text of the latest lines of a transcript, oldest first. */
  async transcript(who: Record<string, string> = {}): Promise<string[]> {
    return (await this.get(about('/api/messages', who))).messages.map((message) => message.content);
  }

  begin(fields: Fields = {}): Promise<Answer> {
    return this.post('/api/turns', { ...WHO, message: 'Hello.', ...fields });
  }

  finish(turn: { turn_id: string }, reply = 'Hi.', status = 200): Promise<Answer> {
    return this.post(`/api/turns/${turn.turn_id}/finish`, { reply }, status);
  }

  /** A whole turn: the answers of both halves, the later one winning. */
  async turn(fields: Fields = {}, reply?: string): Promise<Answer> {
    const start = await this.begin(fields);
    return { ...start, ...(await this.finish(start, reply)) };
  }

  /** Makes a key, by default a bot's, and answers a client that uses it. */
  async key(fields: Fields = {}): Promise<Client> {
    return this.as((await this.create('keys', { name: 'A key', role: 'bot', ...fields })).token);
  }
}

/** A valid hook with these fields. */
export function draft(fields: Fields = {}): Fields {
  return { name: 'A hook', event: 'ping', actions: [{ type: 'log', message: 'It ran.' }], ...fields };
}

/** The path with a query that names a character, a user and a conversation. */
export function about(path: string, who: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ ...WHO, ...who }).toString()}`;
}
