// Chats on Telegram and QQ. A kill may repeat the one message that is under way in a chat, and nothing else.
import { deepEqual, equal, ok } from 'node:assert/strict';
import type { Exchange } from '../../support/chat.js';
import { OneBot } from '../../support/onebot.js';
import { connect } from '../../support/platforms.js';
import { contents, range, sleep } from '../../support/shorthand.js';
import { Telegram } from '../../support/telegram.js';
import { auditChat, createCharacter, type Who } from './characters.js';
import { Cast } from './groups.js';
import { type Context, until, type Workload } from './workload.js';

const MESSAGES = range(3).map((step) => `Message ${step}`);
const ROUNDS = 2;

/** The model never says the same twice, so a text that equals the one before it was sent again. */
const withoutRepeats = (texts: string[]): string[] => texts.filter((text, at) => text !== texts[at - 1]);

/** What a platform's chat receives from now on. */
class Replies {
  private readonly killsBefore: number;
  private whenSettled = { copies: 0, kills: 0 };

  constructor(
    private readonly context: Context,
    private readonly conversationId: string,
    private readonly sent: () => string[],
  ) {
    this.killsBefore = context.kills;
  }

  get texts(): string[] {
    return withoutRepeats(this.sent());
  }

  /** Waits until that many have come and the server has nothing more to send to the chat. */
  async settle(total: number): Promise<void> {
    await until(`${total} replies`, () => this.texts.length >= total);
    await until('the replies to be noted as sent', async () => {
      const { messages } = await this.context.client.get('/api/outgoing');
      return messages.every((message) => message.conversation_id !== this.conversationId);
    });
    this.whenSettled = { copies: this.sent().length, kills: this.context.kills - this.killsBefore };
  }

  auditRepeats(): void {
    const { copies, kills } = this.whenSettled;
    equal(this.sent().length, copies, 'a message came after all were noted as sent');
    ok(copies - this.texts.length <= kills, `more repeats than the ${kills} kills in ${JSON.stringify(this.sent())}`);
  }
}

async function auditPrivateChat({ client }: Context, who: Who, replies: Replies): Promise<void> {
  replies.auditRepeats();
  equal(replies.texts.length, MESSAGES.length);
  await auditChat(client, who, MESSAGES.map((message, at): Exchange => [message, replies.texts[at]]));
}

export const chatOnTelegram: Workload = async (context) => {
  const telegram = await new Telegram().start();
  context.atEnd(() => telegram.stop());
  await createCharacter(context.client, 'tilly');
  await connect(context.client, telegram, { character_id: 'tilly', replies_per_minute: 0 });
  return async (id, random) => {
    const who = { character_id: 'tilly', user_id: `telegram:${id}`, conversation_id: `telegram:${id}` };
    const replies = new Replies(context, who.conversation_id, () => telegram.texts(id));
    for (const message of MESSAGES) {
      telegram.say(id, message, id, { date: context.now });
      await sleep(random() * 40);
    }
    await replies.settle(MESSAGES.length);
    return () => auditPrivateChat(context, who, replies);
  };
};

export const castOnTelegram: Workload = async (context) => {
  const telegram = await new Telegram('4100000002:a-token-for-the-cast').start();
  context.atEnd(() => telegram.stop());
  const cast = await new Cast(context.client, 'carried').create();
  await connect(context.client, telegram, { id: 'cast', character_id: '', group_id: cast.id, replies_per_minute: 0 });
  return async (id) => {
    const [user_id, conversation_id] = [`telegram:${id}`, `telegram:${-id}`];
    const replies = new Replies(context, conversation_id, () => telegram.texts(-id));
    for (const round of range(ROUNDS)) telegram.say(id, cast.cue(round), -id, { date: context.now, entities: [] });
    await replies.settle(ROUNDS * (cast.round.length - 1));
    // A line's event is raised after its commit, and so may come after the line has gone out.
    await until('the last line to be heard', () => cast.hasHeard(user_id, ROUNDS));
    return async () => {
      replies.auditRepeats();
      const lines = await cast.auditRounds(conversation_id, user_id, ROUNDS);
      const withoutNames = replies.texts.map((text) => text.replace(/^.*: /, ''));
      deepEqual(withoutNames, contents(lines.filter((line) => line.speaker_id || line.narrator)));
    };
  };
};

/** OneBot loses an event that a dying server had not stored, so the stand-in gives it again to each new socket. */
export const chatOnQq: Workload = async (context) => {
  const qq = await new OneBot().start();
  context.atEnd(() => qq.stop());
  await createCharacter(context.client, 'quinn');
  await connect(context.client, qq, { character_id: 'quinn', replies_per_minute: 0 });
  return async (id) => {
    const who = { character_id: 'quinn', user_id: `${id}`, conversation_id: `qq:private:${id}` };
    const replies = new Replies(context, who.conversation_id, () => qq.texts(`private:${id}`));
    for (const [at, message] of MESSAGES.entries()) {
      const event = qq.say(id, message, { time: context.now });
      const told = new Set(qq.sockets);
      await until('a reply on QQ', () => {
        if ([...qq.sockets].some((socket) => !told.has(socket))) qq.push(event);
        for (const socket of qq.sockets) told.add(socket);
        return replies.texts.length > at;
      });
    }
    await replies.settle(MESSAGES.length);
    return () => auditPrivateChat(context, who, replies);
  };
};
