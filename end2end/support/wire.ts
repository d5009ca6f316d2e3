// The parts of the API's answers that tests read. The full types are in src/api and src/model.

export type Fields = Record<string, unknown>;

/** A stored thing: a hook, character, world book, workflow, group or key. */
export type Stored = Fields & { id: string; name: string };

export type Problem = { path: string; code: string; message: string; message_zh: string };

export type State = Record<'mood_intensity' | 'energy' | Relationship, number> & { mood: string; vars: Fields };
type Relationship = 'affection' | 'trust' | 'familiarity' | 'dependency' | 'security' | 'jealousy';

export type Event = Record<'id' | 'type' | 'source' | 'turn_id' | 'conversation_id', string> &
  Fields & { payload: Fields; state: State };

export type Log = Record<'id' | 'hook_id' | 'event_id' | 'event_type' | 'status' | 'error', string> &
  Fields & { actions_executed: number; display_message: string };

export type Trace = Record<'hook_id' | 'hook_name' | 'event_type' | 'gate' | 'reason', string> & {
  fired: boolean;
  conditions: { key: string; expected: unknown; actual: unknown; passed: boolean }[];
};

export type Injection = { key: string; content: string; priority: number; scope: string; hook_id: string };
export type Change = { field: string; old: unknown; new: unknown; hook_id: string; source: string; turn_id: string };
export type Effects = Record<'messages' | 'said', string[]> & {
  prompt: Injection[];
  changes: Change[];
  blocked: { reply: string } | null;
  reply?: string;
};
export type Note = Fields & { id: string; content: string };
export type WorldBook = Stored & { entries: Note[] };
export type Delivery = Record<'id' | 'url' | 'status' | 'error' | 'next_attempt_at', string> & { attempts: number };

export type TurnSummary = Record<'turn_id' | 'parent_id' | 'status' | 'error' | 'error_zh', string> & Fields;
export type Activity = { rows: { events: Event[]; turn: TurnSummary | null }[]; next_cursor: number | null };
export type Usage = { key: string } & Record<'calls' | 'prompt_tokens' | 'completion_tokens' | 'cost', number>;

export type Connector = Record<'id' | 'status' | 'error' | 'error_zh' | 'account', string> &
  Record<'allow' | 'notices' | 'knocks', unknown[]> & { has_token: boolean };

export type Decision = Record<'speaker_id' | 'reason' | 'narrate_trigger' | 'cause', string> & {
  confidence: number;
  should_narrate_before: boolean;
  should_narrate_after: boolean;
  candidates: Fields[];
  fallback: string | null;
};

/** Every envelope in one, since a key means the same thing on whichever route it appears. */
export type Answer = Record<'hook' | 'character' | 'workflow' | 'group' | 'key' | 'model', Stored> &
  Record<'hooks' | 'characters' | 'workflows' | 'groups' | 'keys' | 'models' | 'revisions', Stored[]> &
  Record<'error' | 'token' | 'turn_id' | 'prompt_text' | 'reply' | 'status', string> &
  Record<'total' | 'hooks_triggered' | 'removed' | 'turn_count', number> &
  Record<'problems' | 'warnings', Problem[]> &
  Record<'memories' | 'messages' | 'lines' | 'history', Note[]> &
  Record<'imported' | 'settings', Fields> &
  Record<'items' | 'conversations' | 'chats' | 'waiting', Fields[]> & {
    next_cursor: number | null;
    event: Event;
    events: Event[];
    logs: Log[];
    trace: Trace[];
    state: State;
    effects: Effects;
    changes: Change[];
    prompt: Injection[];
    memory: Note;
    world_book: WorldBook;
    world_books: WorldBook[];
    deliveries: Delivery[];
    rows: Usage[];
    connector: Connector;
    decision: Decision;
    steps: { kind: string; speaker_id: string; prompt: string; request: Fields }[];
  };
