// A stand-in for Telegram's Bot API, with one bot. A chat whose id is below zero is a supergroup.
import type { ServerResponse } from 'node:http';
import { answers, Peer, type Received, type Script } from './peer.js';
import type { Fields } from './wire.js';

export type TelegramMessage = Fields & { message_id: number; text?: string };
type Update = { update_id: number } & Fields;
type Sent = TelegramMessage & { chat_id: number; text: string };

export const refusal = (error_code: number, description: string, parameters?: Fields): Script =>
  answers(error_code, { ok: false, error_code, description, parameters });

export class Telegram extends Peer {
  readonly me: { id: number; is_bot: true; username: string; can_read_all_group_messages: boolean };
  /** The parameters of each message that was accepted, with the id that it got. */
  readonly sent: Sent[] = [];
  readonly files = new Map<string, Buffer>();
  /** Each answers one coming `sendMessage` in place of accepting it; `undefined` lets it through. */
  readonly faults: (Script | undefined)[] = [];
  /** While it is set, it answers every poll. */
  pollFault?: Script;
  /** How many waiting polls another has ended. */
  conflicts = 0;
  private unconfirmed: Update[] = [];
  private repeats: Update[] = [];
  private waitingPoll?: ServerResponse;
  private ids = 0;

  constructor(readonly token = '4100000001:a-token-for-the-stand-in') {
    super();
    this.me = { id: Number(token.split(':')[0]), is_bot: true, username: 'porch_bot', can_read_all_group_messages: true };
  }

  override script: Script = (response, request) => {
    const file = this.files.get(request.path.replace(`/file/bot${this.token}/`, ''));
    if (file) return response.end(file);
    const [, bot, method] = request.path.split('/');
    if (bot !== `bot${this.token}`) return refusal(401, `Unauthorized: ${request.path}`)(response, request);
    const given = JSON.parse(request.body) as Fields;
    if (method === 'getUpdates') return (this.pollFault ?? this.poll(given))(response, request);
    if (method === 'sendMessage') return (this.faults.shift() ?? this.accept(given as Sent))(response, request);
    return ok({ getMe: this.me, getFile: { file_path: given.file_id } }[method] ?? true)(response, request);
  };

  /** A user writes, in private unless `chat` is given. Mentions and commands get their entities. */
  say(user: number, text: string, chat = user, fields: Fields = {}): TelegramMessage {
    const entities = [...text.matchAll(/@\w+|^\/\w+(@\w+)?/g)].map((found) => ({
      type: found[0].startsWith('@') ? 'mention' : 'bot_command',
      offset: found.index,
      length: found[0].length,
    }));
    const message = {
      message_id: ++this.ids,
      date: Math.floor(Date.now() / 1000),
      from: { id: user, is_bot: false, first_name: `User ${user}` },
      chat: chat < 0 ? { id: chat, type: 'supergroup', title: 'The porch' } : { id: chat, type: 'private' },
      ...(text && { text, entities }),
      ...fields,
    };
    this.push({ message });
    return message;
  }

  edit(message: TelegramMessage, text: string): void {
    this.push({ edited_message: { ...message, text, edit_date: Math.floor(Date.now() / 1000) } });
  }

  push(content: Fields): void {
    this.unconfirmed.push({ update_id: ++this.ids, ...content });
    this.answerPoll();
  }

  /** Gives a message once more, whatever has been confirmed. */
  repeat(message: TelegramMessage): void {
    this.repeats.push({ update_id: message.message_id + 1, message });
    this.answerPoll();
  }

  /** The fields with which a user's message replies to the bot's latest. */
  get quotingBot(): Fields {
    return { reply_to_message: { message_id: this.sent.at(-1)?.message_id, from: this.me } };
  }

  get isAllConfirmed(): boolean {
    return this.unconfirmed.length + this.repeats.length === 0;
  }

  get isPolled(): boolean {
    return this.waitingPoll !== undefined;
  }

  texts(chat: number): string[] {
    return this.sent.filter(({ chat_id }) => chat_id === chat).map(({ text }) => text);
  }

  calls(method: string): Received[] {
    return this.requests.filter(({ path }) => path.endsWith(`/${method}`));
  }

  private poll(given: Fields): Script {
    return (response, request) => {
      if (this.waitingPoll) {
        this.conflicts++;
        refusal(409, 'Conflict: terminated by other getUpdates request')(this.waitingPoll, request);
      }
      this.unconfirmed = this.unconfirmed.filter(({ update_id }) => update_id >= Number(given.offset ?? 0));
      this.waitingPoll = response.once('close', () => this.waitingPoll === response && (this.waitingPoll = undefined));
      if (!given.timeout || !this.isAllConfirmed) this.answerPoll();
    };
  }

  private answerPoll(): void {
    if (!this.waitingPoll) return;
    const result = [...this.repeats.splice(0), ...this.unconfirmed].slice(0, 100);
    this.waitingPoll.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ ok: true, result }));
    this.waitingPoll = undefined;
  }

  private accept(message: Sent): Script {
    if (!message.text.trim() || message.text.length > 4096) return refusal(400, 'Bad Request: wrong length');
    this.sent.push({ ...message, message_id: ++this.ids });
    return ok({ message_id: this.ids });
  }
}

const ok = (result: unknown): Script => answers(200, { ok: true, result });
