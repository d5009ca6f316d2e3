// A chat client that regenerates, edits, deletes and swipes back. It has no keys, and retries by sending the same again.
import { Chat } from '../../support/chat.js';
import type { Message } from '../../support/gateway.js';
import { retry } from '../../support/retrying.js';
import { range } from '../../support/shorthand.js';
import type { Fields } from '../../support/wire.js';
import { auditChat, createCharacter, userOf } from './characters.js';
import type { Workload } from './workload.js';

const STEPS = 6;
const ACTIONS = ['send', 'regenerate', 'edit', 'delete', 'swipe back'] as const;

class RetryingChat extends Chat {
  override request(messages: Message[], cuecard?: Fields): Promise<string> {
    return retry(() => super.request(messages, cuecard));
  }
}

export const takeBacks: Workload = async ({ client }) => {
  await createCharacter(client, 'tess');
  return async (id, random) => {
    const chat = new RetryingChat(client, userOf('tess', id));
    const pick = (length: number) => Math.floor(random() * length);
    const audit = () => auditChat(client, chat.who, chat.exchanges);
    await chat.send('First');
    const forks = [chat.exchanges];
    for (const step of range(STEPS)) {
      // The first exchange stays, since a request with no history takes nothing back.
      const action = chat.exchanges.length > 1 ? ACTIONS[pick(ACTIONS.length)] : 'send';
      if (action === 'edit') chat.delete(1);
      if (action === 'delete') chat.delete(1 + pick(chat.exchanges.length - 1));
      if (action === 'swipe back') chat.exchanges = forks[pick(forks.length)];
      await (action === 'regenerate' ? chat.swipe() : chat.send(`Message ${step}`));
      forks.push(chat.exchanges);
      // The next take-back could hide what this one did wrong.
      await audit();
    }
    return audit;
  };
};
