-- SERIAL stands for each database's ever-rising key. Times are microseconds since 1970. `body` is JSON; the columns
-- beside it are there to search by.

CREATE TABLE meta (key TEXT PRIMARY KEY, value BIGINT NOT NULL);
INSERT INTO meta VALUES ('schema_version', 0);

-- What every node holds in memory. `version` counts all saves; a deleted document stays with an empty body, so that
-- other nodes learn of it.
CREATE TABLE documents (
    kind TEXT NOT NULL, id TEXT NOT NULL, place BIGINT NOT NULL, version BIGINT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (kind, id)
);
CREATE INDEX documents_by_version ON documents (version);

-- Each hook as it stood from `at` to `ended`.
CREATE TABLE revisions (
    hook_id TEXT NOT NULL, revision BIGINT NOT NULL, at BIGINT NOT NULL, ended BIGINT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (hook_id, revision)
);

CREATE TABLE states (character_id TEXT NOT NULL, owner TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (character_id, owner));

CREATE TABLE conversations (
    character_id TEXT NOT NULL, user_id TEXT NOT NULL, conversation_id TEXT NOT NULL,
    group_id TEXT NOT NULL, channel TEXT NOT NULL, at BIGINT NOT NULL,
    PRIMARY KEY (character_id, user_id, conversation_id)
);

-- Once-marks, cooldowns and daily counts. `holder` is the turn that made one, the same across regenerates;
-- `reserved_by` names the attempt while that is open.
CREATE TABLE claims (
    hook_id TEXT NOT NULL, slot TEXT NOT NULL, holder TEXT NOT NULL, reserved_by TEXT NOT NULL,
    character_id TEXT NOT NULL, user_id TEXT NOT NULL, conversation_id TEXT NOT NULL,
    at BIGINT NOT NULL, expires BIGINT NOT NULL
);
CREATE INDEX claims_by_slot ON claims (hook_id, slot);
CREATE INDEX claims_by_holder ON claims (holder);

CREATE TABLE memories (
    seq SERIAL, id TEXT NOT NULL, character_id TEXT NOT NULL, owner TEXT NOT NULL, user_id TEXT NOT NULL,
    holder TEXT NOT NULL, expires BIGINT NOT NULL, folded TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX memories_by_owner ON memories (character_id, owner, seq);

CREATE TABLE ledger (
    seq SERIAL, character_id TEXT NOT NULL, owner TEXT NOT NULL, user_id TEXT NOT NULL, at BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX ledger_by_owner ON ledger (character_id, owner, seq);

-- Events and logs take no index but their key: retention bounds a scan, and every index would slow every event.
CREATE TABLE events (
    seq SERIAL, id TEXT NOT NULL, event_type TEXT NOT NULL, character_id TEXT NOT NULL, user_id TEXT NOT NULL,
    conversation_id TEXT NOT NULL, turn_id TEXT NOT NULL, fired BIGINT NOT NULL, test BIGINT NOT NULL,
    at BIGINT NOT NULL, body TEXT NOT NULL
);

CREATE TABLE logs (
    seq SERIAL, id TEXT NOT NULL, hook_id TEXT NOT NULL, event_id TEXT NOT NULL, event_type TEXT NOT NULL,
    status TEXT NOT NULL, character_id TEXT NOT NULL, user_id TEXT NOT NULL, conversation_id TEXT NOT NULL,
    test BIGINT NOT NULL, at BIGINT NOT NULL, body TEXT NOT NULL
);

CREATE TABLE lines (seq SERIAL, group_id TEXT NOT NULL, user_id TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX lines_by_group ON lines (group_id, seq);

-- Webhooks, outbox messages, delayed steps and timers.
CREATE TABLE jobs (
    seq SERIAL, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, status TEXT NOT NULL, hook_id TEXT NOT NULL,
    holder TEXT NOT NULL, character_id TEXT NOT NULL, user_id TEXT NOT NULL, channel TEXT NOT NULL,
    due BIGINT NOT NULL, attempts BIGINT NOT NULL, error TEXT NOT NULL, at BIGINT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX jobs_by_due ON jobs (kind, status, due);

-- Things that expire: turns, idempotency keys, turn budgets, leases and sign-in links.
CREATE TABLE records (key TEXT PRIMARY KEY, user_id TEXT NOT NULL, expires BIGINT NOT NULL, body TEXT NOT NULL);
CREATE INDEX records_by_expiry ON records (expires);
