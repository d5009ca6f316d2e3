// Groups, played line by line by a bot and as a whole by the server.
import { deepEqual } from 'node:assert/strict';
import type { Client } from '../../support/client.js';
import { count, inTurn } from '../../support/shorthand.js';
import type { Note } from '../../support/wire.js';
import { createCharacter } from './characters.js';
import { keyed, type Workload } from './workload.js';

const STEPS = 2;
const NARRATOR = 'the narrator';

/** A stored group of two, whose members count the lines that they say and the times that they are chosen. */
export class Cast {
  readonly members: string[];
  /** Who says the lines of one round, which `cue` begins. */
  readonly round: string[];

  constructor(
    private readonly client: Client,
    readonly id: string,
  ) {
    this.members = [`${id}-one`, `${id}-two`];
    this.round = ['', NARRATOR, ...this.members];
  }

  async create(): Promise<this> {
    for (const character_id of this.members) {
      await createCharacter(this.client, character_id);
      await this.client.hook({ scope: 'character', character_id, event: 'group.message.received', actions: [count('lines')] });
      await this.client.hook({ scope: 'character', character_id, event: 'group.speaker.selected', actions: [count('chosen')] });
    }
    await this.client.create('groups', { id: this.id, name: this.id, character_ids: this.members, config: { narrate_interval: 0 } });
    return this;
  }

  /** A user's line that both members answer, after the narrator has told of the new scene. */
  cue(step: number): string {
    return `@${this.members[0]} @${this.members[1]} Let's go to pier ${step}.`;
  }

  async lines(conversation_id: string): Promise<Note[]> {
    return (await this.client.get(`/api/groups/${this.id}/messages?${new URLSearchParams({ conversation_id }).toString()}`)).messages;
  }

  async vars(character_id: string, user_id: string) {
    return (await this.client.state({ character_id, user_id })).vars;
  }

  /** Whether hooks have heard each member's line of that many rounds. */
  async hasHeard(user_id: string, rounds: number): Promise<boolean> {
    const all = await Promise.all(this.members.map((member) => this.vars(member, user_id)));
    return all.every((vars) => Number(vars.lines) >= rounds);
  }

  /** Checks that each part of that many rounds was said once and heard by hooks once, and answers the lines. */
  async auditRounds(conversation_id: string, user_id: string, rounds: number): Promise<Note[]> {
    const lines = await this.lines(conversation_id);
    const speakers = lines.map((line) => (line.narrator ? NARRATOR : line.speaker_id));
    deepEqual(speakers, Array<string[]>(rounds).fill(this.round).flat());
    for (const member of this.members) deepEqual(await this.vars(member, user_id), { turns: rounds, lines: rounds, chosen: rounds });
    return lines;
  }
}

const brief = ({ id, content }: Note) => ({ id, content });

export const postedLines: Workload = async ({ client }) => {
  const cast = await new Cast(client, 'posted').create();
  return async (id) => {
    const [user_id, conversation_id] = [`user ${id}`, `chat ${id}`];
    const speakers = ['', ...cast.members, '', ...cast.members];
    const posted = await inTurn(speakers.length, async (step) => {
      const body = { message: `Line ${step}`, speaker_id: speakers[step], user_id, conversation_id };
      return (await keyed(client, `${id} ${step}`).post<{ line: Note }>(`/api/groups/${cast.id}/messages`, body)).line;
    });
    return async () => {
      deepEqual((await cast.lines(conversation_id)).map(brief), posted.map(brief));
      for (const member of cast.members) deepEqual((await cast.vars(member, user_id)).lines, 2);
    };
  };
};

export const plays: Workload = async ({ client }) => {
  const cast = await new Cast(client, 'played').create();
  return async (id) => {
    const [user_id, conversation_id] = [`user ${id}`, `chat ${id}`];
    const answered = await inTurn(STEPS, async (step) => {
      const body = { message: cast.cue(step), user_id, conversation_id };
      return (await keyed(client, `${id} ${step}`).post(`/api/groups/${cast.id}/play`, body)).lines;
    });
    return async () => {
      const lines = await cast.auditRounds(conversation_id, user_id, STEPS);
      deepEqual(answered.flat().map(brief), lines.map(brief));
    };
  };
};
