// A stand-in for an implementation of OneBot 11, with one QQ account. It can be dialled, and it can dial.
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { WebSocket, WebSocketServer } from 'ws';
import type { Fields } from './wire.js';

export type Segment = { type: string; data: Fields };
type Call = { action: string; params: { message: Segment[] } & Fields; echo: unknown };

export const at = (qq: number): Segment => ({ type: 'at', data: { qq: String(qq) } });
export const quote = (id: number | undefined): Segment => ({ type: 'reply', data: { id: String(id) } });

export class OneBot {
  readonly me = 3_100_000_001;
  readonly token = 'an-access-token-for-the-stand-in';
  url = '';
  /** The messages that were accepted. `chat` is `private:N` or `group:N`. */
  readonly sent: { chat: string; segments: Segment[]; message_id: number }[] = [];
  /** Each is the retcode for one coming message. */
  readonly faults: number[] = [];
  /** The messages that `get_msg` knows besides, each with its author. */
  readonly authors = new Map<number, number>();
  readonly sockets = new Set<WebSocket>();
  private server?: WebSocketServer;
  private ids = 0;

  async start(): Promise<this> {
    this.server = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket, request) => {
      if (request.headers.authorization === `Bearer ${this.token}`) return this.serve(socket);
      // As NapCat does, it refuses only after the handshake.
      socket.send(JSON.stringify({ status: 'failed', retcode: 1403, echo: null }));
      socket.close();
    });
    await once(this.server, 'listening');
    this.url = `ws://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  stop(): void {
    this.drop();
    this.server?.close();
  }

  /** Answers the status of the handshake, which is 101 if it was let in. */
  dial(url: string, headers: Record<string, string> = { authorization: `Bearer ${this.token}` }): Promise<number> {
    const socket = new WebSocket(url.replace('http', 'ws'), { headers: { 'x-client-role': 'Universal', ...headers } });
    return new Promise((resolve, reject) => {
      socket.on('error', reject).on('unexpected-response', (_, response) => resolve(response.resume().statusCode ?? 0));
      socket.on('open', () => {
        this.serve(socket);
        resolve(101);
      });
    });
  }

  /** Cuts every socket, with no closing frame. */
  drop(): void {
    for (const socket of this.sockets) socket.terminate();
    this.sockets.clear();
  }

  /** A user writes, in private unless `fields` has a `group_id`. A text on its own goes as a string with codes. */
  say(user: number, message: string | (string | Segment)[], fields: Fields = {}): Fields {
    const segment = (part: string | Segment) => (typeof part === 'string' ? { type: 'text', data: { text: part } } : part);
    return this.push({
      post_type: 'message',
      message_type: fields.group_id ? 'group' : 'private',
      message_id: -++this.ids,
      user_id: user,
      sender: { user_id: user, nickname: `User ${user}`, card: '' },
      message: typeof message === 'string' ? message : message.map(segment),
      ...fields,
    });
  }

  heartbeat(online: boolean): void {
    this.push({ post_type: 'meta_event', meta_event_type: 'heartbeat', status: { online, good: true } });
  }

  push(fields: Fields): Fields {
    const event = { time: Math.floor(Date.now() / 1000), self_id: this.me, ...fields };
    for (const socket of this.sockets) socket.send(JSON.stringify(event));
    return event;
  }

  texts(chat: string): string[] {
    const text = (segments: Segment[]) => segments.map(({ data }) => (data.text as string | undefined) ?? '').join('');
    return this.sent.filter((message) => message.chat === chat).map(({ segments }) => text(segments));
  }

  private serve(socket: WebSocket): void {
    this.sockets.add(socket.on('close', () => this.sockets.delete(socket)).on('error', () => undefined));
    socket.on('message', (frame: Buffer) => {
      const call = JSON.parse(frame.toString()) as Call;
      socket.send(JSON.stringify({ retcode: 0, ...this.answer(call), echo: call.echo }));
    });
    socket.send(JSON.stringify({ post_type: 'meta_event', meta_event_type: 'lifecycle', self_id: this.me }));
  }

  private answer({ action, params }: Call): Fields {
    if (action === 'get_login_info') return { data: { user_id: this.me, nickname: 'Porch' } };
    if (action === 'get_group_member_info') return { data: { nickname: 'Nick', card: `Mira's fan` } };
    if (action === 'get_msg') return { data: { sender: { user_id: this.authors.get(Number(params.message_id)) } } };
    const retcode = this.faults.shift();
    if (retcode) return { retcode, message: 'the message was blocked' };
    const chat = action === 'send_group_msg' ? `group:${Number(params.group_id)}` : `private:${Number(params.user_id)}`;
    this.sent.push({ chat, segments: params.message, message_id: -++this.ids });
    return { data: { message_id: -this.ids } };
  }
}
