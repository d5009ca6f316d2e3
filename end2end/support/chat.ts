// A chat as a client holds it, and the check that the server's state is what that chat has earned.
import { expect } from '@playwright/test';
import { type Client, WHO } from './client.js';
import { assistant, Gateway, type Message, user } from './gateway.js';
import { count, OVER, remember } from './shorthand.js';
import type { Fields } from './wire.js';

export type Exchange = [message: string, reply: string];

/** Stores the hook by which every turn leaves a count and a memory of itself. */
export async function traceTurns(app: Client): Promise<void> {
  await app.hook({ event: OVER, actions: [count('turns'), remember('{{ message }} / {{ reply }}')] });
}

/** Checks that these exchanges have left their trace, and no others. */
export async function expectTraces(app: Client, exchanges: Exchange[], who: Partial<typeof WHO> = {}): Promise<void> {
  const found = { memories: (await app.memories(who)).sort(), turns: (await app.state(who)).vars.turns ?? 0 };
  expect(found).toEqual({ memories: exchanges.map((exchange) => exchange.join(' / ')).sort(), turns: exchanges.length });
}

/** Editing, deleting and swiping back send nothing, so a test does those by changing `exchanges`. */
export class Chat {
  exchanges: Exchange[] = [];
  /** The lines before the first exchange, such as a greeting. */
  opening: Message[] = [];

  constructor(
    public client: Client,
    readonly who = WHO,
  ) {}

  get history(): Message[] {
    return [...this.opening, ...this.exchanges.flatMap(([message, reply]) => [user(message), assistant(reply)])];
  }

  /** Streams a reply to these messages, and leaves the chat as it is. */
  request(messages: Message[], cuecard: Fields = {}): Promise<string> {
    return new Gateway(this.client, {}).hear(messages, { cuecard: { ...this.who, ...cuecard } });
  }

  async send(message: string, cuecard: Fields = {}): Promise<Exchange> {
    const exchange: Exchange = [message, await this.request([...this.history, user(message)], cuecard)];
    this.exchanges = [...this.exchanges, exchange];
    return exchange;
  }

  async sendAll(...messages: string[]): Promise<void> {
    for (const message of messages) await this.send(message);
  }

  /** Deletes that many exchanges from the end. */
  delete(exchanges: number): void {
    this.exchanges = this.exchanges.slice(0, -exchanges);
  }

  swipe(): Promise<Exchange> {
    const [message] = this.exchanges[this.exchanges.length - 1];
    this.delete(1);
    return this.send(message, { generation_type: 'swipe' });
  }

  /** Checks that the state and the transcript are those of the visible chat. */
  async expectFollowed(admin: Client): Promise<void> {
    await expectTraces(admin, this.exchanges, this.who);
    expect(await admin.transcript({ ...this.who, limit: '1000' })).toEqual(this.exchanges.flat());
  }
}
