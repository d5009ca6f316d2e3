// The gateway as the official openai client sees it.
import OpenAI from 'openai';
import { type Client, type HeaderFields, WHO } from './client.js';
import type { Fields } from './wire.js';

export type Message = OpenAI.ChatCompletionMessageParam;

export const IDENTITY = {
  'X-Cuecard-Character': WHO.character_id,
  'X-Cuecard-User': WHO.user_id,
  'X-Cuecard-Conversation': WHO.conversation_id,
};

export const user = (content: string): Message => ({ role: 'user', content });
export const assistant = (content: string): Message => ({ role: 'assistant', content });
export const system = (content: string): Message => ({ role: 'system', content });

export class Gateway {
  readonly openai: OpenAI;

  constructor(client: Client, defaultHeaders: HeaderFields = IDENTITY) {
    this.openai = new OpenAI({ baseURL: `${client.url}/v1`, apiKey: client.token, maxRetries: 0, defaultHeaders });
  }

  complete(input: string | Message[], more: Fields = {}) {
    return this.openai.chat.completions.create({ ...request(input), ...more });
  }

  open(input: string | Message[], more: Fields = {}) {
    return this.openai.chat.completions.create({ ...request(input), ...more, stream: true });
  }

  async chunks(input: string | Message[], more: Fields = {}): Promise<OpenAI.ChatCompletionChunk[]> {
    const chunks = [];
    for await (const chunk of await this.open(input, more)) chunks.push(chunk);
    return chunks;
  }

  /** The reply's text. */
  async ask(input: string | Message[], more: Fields = {}): Promise<string | null> {
    return (await this.complete(input, more)).choices[0].message.content;
  }

  /** The reply's text, streamed. */
  async hear(input: string | Message[], more: Fields = {}): Promise<string> {
    return (await this.chunks(input, more)).map((chunk) => chunk.choices[0]?.delta.content ?? '').join('');
  }
}

function request(input: string | Message[]): { model: string; messages: Message[] } {
  return { model: 'scripted', messages: typeof input === 'string' ? [user(input)] : input };
}
