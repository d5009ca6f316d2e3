-- Conversations. What SQL cannot convert is left in `lines` and `records` for `upgrade`, which then drops `lines`.
-- `quotes` marks a row that holds words of people other than its own user, so that their erasure finds it.

-- `upgrade_batch` numbers the next batch that `upgrade` commits, and is 0 once it has finished.
INSERT INTO meta SELECT 'upgraded_from', value FROM meta WHERE key = 'schema_version';
INSERT INTO meta VALUES ('upgrade_batch', 1);
UPDATE meta SET value = 2 WHERE key = 'schema_version';
INSERT INTO meta SELECT 'library_version', COALESCE(MAX(version), 0) FROM documents;

-- One row for each piece of state that has been changed, by a hash of its name. A commit that finds another version
-- than it loaded is refused. `holder` keeps other nodes off the state while a custom action runs.
CREATE TABLE versions (key ROWKEY, version BIGINT NOT NULL, holder BIGINT NOT NULL, held_until BIGINT NOT NULL);

-- Who has talked with whom. `unanswered` counts what idle and cron timers have said since.
ALTER TABLE conversations RENAME TO participants;
ALTER TABLE participants ADD COLUMN user_name TEXT NOT NULL DEFAULT '';
ALTER TABLE participants ADD COLUMN unanswered BIGINT NOT NULL DEFAULT 0;
CREATE INDEX participants_by_conversation ON participants (conversation_id, character_id, user_id);

-- One row for each transcript. A group's has no character or user, and counts its cast's lines.
CREATE TABLE conversations (
    key TEXT PRIMARY KEY, character_id TEXT NOT NULL, user_id TEXT NOT NULL, conversation_id TEXT NOT NULL,
    group_id TEXT NOT NULL, channel TEXT NOT NULL, user_name TEXT NOT NULL, active_at BIGINT NOT NULL,
    last_position BIGINT NOT NULL, turn_count BIGINT NOT NULL, last_speaker TEXT NOT NULL, waiting TEXT NOT NULL
);

-- Where a character's kept history starts. `summary`, a JSON string, is of the lines before `summed_until`.
CREATE TABLE history_windows (
    conversation_key TEXT NOT NULL, character_id TEXT NOT NULL, from_position BIGINT NOT NULL,
    summary TEXT NOT NULL DEFAULT '""', summed_until BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (conversation_key, character_id)
);

-- The one place that holds what was said. A turn's message is at its position, and its reply at the next. A line that
-- is not `listed` is there for the turn's history alone. `content` is a JSON string, since PostgreSQL refuses NUL.
-- What a character said first has the `outbox_id` of the job that delivers it.
CREATE TABLE messages (
    seq SERIAL, id TEXT NOT NULL, conversation_key TEXT NOT NULL, position BIGINT NOT NULL, role TEXT NOT NULL,
    turn_id TEXT NOT NULL, character_id TEXT NOT NULL, user_id TEXT NOT NULL, user_name TEXT NOT NULL,
    listed BIGINT NOT NULL, taken_back BIGINT NOT NULL, never_expires BIGINT NOT NULL, at BIGINT NOT NULL,
    content TEXT NOT NULL, why TEXT NOT NULL, outbox_id TEXT NOT NULL DEFAULT ''
);
CREATE INDEX messages_by_conversation ON messages (conversation_key, position);
CREATE INDEX messages_by_outbox ON messages (outbox_id) WHERE outbox_id <> '';

-- Turns that have ended, as a tree. The columns from `request` to `replies` are what a turn is recognised by.
-- `upkeep` names the run of memory upkeep that has read it.
CREATE TABLE turns (
    seq SERIAL, id TEXT NOT NULL UNIQUE, parent_id TEXT NOT NULL, root TEXT NOT NULL,
    character_id TEXT NOT NULL, user_id TEXT NOT NULL, conversation_id TEXT NOT NULL, channel TEXT NOT NULL,
    conversation_key TEXT NOT NULL, position BIGINT NOT NULL, status TEXT NOT NULL, taken_back BIGINT NOT NULL,
    regenerated BIGINT NOT NULL, message_id TEXT NOT NULL,
    request TEXT NOT NULL, history BIGINT NOT NULL, message BIGINT NOT NULL, opening BIGINT NOT NULL,
    replies TEXT NOT NULL, runs BIGINT NOT NULL, quotes TEXT NOT NULL, at BIGINT NOT NULL, error TEXT NOT NULL,
    effects TEXT NOT NULL, upkeep TEXT NOT NULL DEFAULT ''
);
CREATE INDEX turns_by_chat ON turns (character_id, user_id, conversation_id, seq, opening);

-- Turns between their steps, so that any node can take the next.
CREATE TABLE open_turns (
    id TEXT PRIMARY KEY, character_id TEXT NOT NULL, user_id TEXT NOT NULL, conversation_id TEXT NOT NULL,
    scene TEXT NOT NULL, root TEXT NOT NULL, request TEXT NOT NULL, number BIGINT NOT NULL,
    awaits_tools BIGINT NOT NULL, quotes TEXT NOT NULL, expires BIGINT NOT NULL, plan TEXT NOT NULL,
    message TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX open_turns_by_scene ON open_turns (character_id, scene);

-- A turn's prompt, which is kept as long as its events are.
CREATE TABLE timelines (
    turn_id TEXT PRIMARY KEY, quotes TEXT NOT NULL, at BIGINT NOT NULL, body TEXT NOT NULL, sent TEXT NOT NULL
);

-- A row of `events` holds an event in `body`, and in `rest` the others that were committed with it.
ALTER TABLE events ADD COLUMN rest TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN size BIGINT NOT NULL DEFAULT 1;
ALTER TABLE events ADD COLUMN origin TEXT NOT NULL DEFAULT 'event';
ALTER TABLE events ADD COLUMN quotes TEXT NOT NULL DEFAULT '';
CREATE INDEX events_by_turn ON events (turn_id) WHERE turn_id <> '';

-- `channel` says which limited keys may hear of a run. Nobody is told of one that was `imported`.
ALTER TABLE logs ADD COLUMN channel TEXT NOT NULL DEFAULT '';
ALTER TABLE logs ADD COLUMN imported BIGINT NOT NULL DEFAULT 0;

-- A row is a version of a memory, and `turn_id` the turn or the upkeep that wrote it. `fact` is a hash of what it says.
-- `changed` rises among one owner's rows with each write, so that a node reads only what it lacks.
ALTER TABLE memories RENAME COLUMN holder TO turn_id;
ALTER TABLE memories DROP COLUMN folded;
ALTER TABLE memories ADD COLUMN taken_back BIGINT NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN removed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN fact BIGINT NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN changed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN vector_model TEXT NOT NULL DEFAULT '';
ALTER TABLE memories ADD COLUMN vector TEXT NOT NULL DEFAULT '';
CREATE INDEX memories_by_change ON memories (character_id, owner, changed, seq);
CREATE INDEX memories_by_fact ON memories (fact, owner);
CREATE INDEX memories_by_id ON memories (id);
CREATE INDEX memories_by_vector_model ON memories (vector_model);

DROP INDEX claims_by_slot;
DROP INDEX claims_by_holder;
CREATE INDEX claims_by_slot ON claims (slot, hook_id);

-- `target` is a webhook's URL. `lease` is 0 unless the job waits for a model, and then the time until which a node holds it.
ALTER TABLE jobs ADD COLUMN lease BIGINT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN conversation_id TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN target TEXT NOT NULL DEFAULT '';
CREATE INDEX jobs_by_holder ON jobs (holder) WHERE holder <> '';
CREATE INDEX jobs_by_target ON jobs (target, due) WHERE status = 'pending' AND target <> '';

-- Webhook URLs that have answered 410.
CREATE TABLE paused_receivers (url TEXT PRIMARY KEY, at BIGINT NOT NULL);

CREATE TABLE idempotency_keys (
    key TEXT PRIMARY KEY, request TEXT NOT NULL, quotes TEXT NOT NULL, conversation_key TEXT NOT NULL,
    expires BIGINT NOT NULL, answer TEXT NOT NULL
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires);

-- `cost` is in billionths of the unit of the prices.
CREATE TABLE model_calls (
    seq SERIAL, model_id TEXT NOT NULL, character_id TEXT NOT NULL, user_id TEXT NOT NULL, turn_id TEXT NOT NULL,
    prompt_tokens BIGINT NOT NULL, completion_tokens BIGINT NOT NULL, cached_tokens BIGINT NOT NULL,
    cost BIGINT NOT NULL, estimated BIGINT NOT NULL, at BIGINT NOT NULL
);
CREATE INDEX model_calls_by_time ON model_calls (at);
CREATE INDEX model_calls_by_turn ON model_calls (turn_id);

-- A character's picture. `data` is the file in base64.
CREATE TABLE pictures (character_id TEXT PRIMARY KEY, digest TEXT NOT NULL, media_type TEXT NOT NULL, data TEXT NOT NULL);

-- The connector that carries a chat, and that sends a message. `progress` is how many bytes of it have gone out.
ALTER TABLE participants ADD COLUMN connector_id TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN connector_id TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN progress BIGINT NOT NULL DEFAULT 0;
CREATE INDEX jobs_by_connector ON jobs (connector_id, conversation_id, seq) WHERE status = 'pending' AND connector_id <> '';

-- Which node runs a connector, and how that is going.
CREATE TABLE connector_leases (
    connector_id TEXT PRIMARY KEY, holder BIGINT NOT NULL, held_until BIGINT NOT NULL, health TEXT NOT NULL
);

-- The platforms' messages. A row loses its `body` once it is dealt with, and stays so that a repeat is recognised.
CREATE TABLE inbox (
    seq SERIAL, key TEXT NOT NULL UNIQUE, connector_id TEXT NOT NULL, conversation_id TEXT NOT NULL,
    user_id TEXT NOT NULL, status TEXT NOT NULL, model_replies BIGINT NOT NULL, at BIGINT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX inbox_waiting ON inbox (connector_id, conversation_id, seq) WHERE status = 'waiting';
CREATE INDEX inbox_answered ON inbox (connector_id, conversation_id, at) WHERE status = 'answered';
CREATE INDEX inbox_by_user ON inbox (connector_id, user_id, at) WHERE model_replies > 0;

-- Chats that have written to a connector without being allowed to.
CREATE TABLE knocks (
    connector_id TEXT NOT NULL, conversation_id TEXT NOT NULL, is_group BIGINT NOT NULL, title TEXT NOT NULL,
    user_id TEXT NOT NULL, user_name TEXT NOT NULL, at BIGINT NOT NULL,
    PRIMARY KEY (connector_id, conversation_id)
);
