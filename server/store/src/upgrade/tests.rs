use super::{Upgrade, lines};
use crate::migrate;
use crate::sqlite::DIALECT;
use crate::tables::conversations::TranscriptId;
use crate::tables::turns::{EndedTurn, Ending};
use crate::tables::{documents, idempotency_keys, messages, open_turns, states, turns};
use crate::{Location, Store};
use cuecard::api::Who;
use cuecard::engine::{Owners, Write};
use cuecard::make;
use cuecard::model::{Author, Time, WorldBook};
use cuecard::turn::follow::{Fate, Marks};
use rusqlite::Connection;
use std::path::PathBuf;
use tempfile::TempDir;

const RELEASED: &str = include_str!("../../../../end2end/fixtures/formats/1/database.sql");
const TURN: &str = "turn_1a150633eca8";
const ROOT: &str = "to3vOmVJ9sWgXcCe6OnjTyboknn5xdzrSX_0NucUMJM";

struct Old(TempDir);

impl Old {
    /// The first release's database, after some more SQL.
    fn with(more: &str) -> Self {
        let old = Self(TempDir::new().unwrap());
        old.connect().execute_batch(&[RELEASED, more].concat()).unwrap();
        old
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("cuecard.db")
    }

    fn connect(&self) -> Connection {
        Connection::open(self.path()).unwrap()
    }

    async fn open(&self) -> Store {
        Store::open(Location::File(self.path())).await.unwrap()
    }

    fn texts(&self, query: &str) -> Vec<String> {
        self.connect().prepare(query).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}

fn lin() -> Who {
    make!(Who { character_id: "mira".into(), user_id: "lin".into(), conversation_id: "porch".into() })
}

/// SQL that stores the released turn again under another id, a second later, with some fields changed.
fn another_turn(id: &str, changes: &str) -> String {
    format!(
        "INSERT INTO records SELECT 'turn:{id}', user_id, expires + 1000000, json_set(body, '$.event.turn_id', '{id}', {changes})
        FROM records WHERE key = 'turn:{TURN}';"
    )
}

fn many_lines(count: u32) -> String {
    format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
        INSERT INTO lines (group_id, user_id, body)
        SELECT 'hall', 'lin', json_object('id', 'line_' || n, 'user_id', 'lin', 'content', '' || n) FROM numbers;"
    )
}

async fn said(store: &Store, transcript: &TranscriptId) -> Vec<String> {
    store.read(messages::latest(transcript, 10_000)).await.unwrap().into_iter().map(|line| line.content).collect()
}

async fn turn(store: &Store, id: &str) -> EndedTurn {
    store.read(turns::get(id)).await.unwrap().unwrap()
}

#[tokio::test]
async fn the_released_database_is_converted_and_a_copy_is_kept() {
    let old = Old::with("");
    let store = old.open().await;
    assert_eq!(said(&store, &TranscriptId::of_group("crew", "")).await, ["Ahoy."]);
    assert_eq!(said(&store, &TranscriptId::of(&lin(), "")).await, ["Where is the ferry?", "Hi."]);

    let turn = turn(&store, TURN).await;
    assert_eq!((turn.root.as_str(), turn.effects.number, turn.effects.undo.len()), (ROOT, 1, 3));
    assert_eq!(turn.marks.request, "-cRHx2AWONDXyYXxE03aK_qsdbHdFu8TONOvCqVQOqw");
    let answered = idempotency_keys::get("SjhbmpZhxUh8086hD96r5MWVETyj1McM7zvWhcz49FQ", Time::UNIX_EPOCH);
    assert!(store.read(answered).await.unwrap().unwrap().answer.starts_with(r#"{"event":{"id":"evt_1a150633eca4""#));
    assert_eq!(old.texts("SELECT conversation_id FROM jobs"), ["porch"]);
    assert_eq!(old.texts("SELECT substr(key, 1, 5) FROM records"), ["link:"]);
    assert_eq!(old.texts("SELECT body -> 'transcript_days' FROM documents WHERE kind = 'settings'"), ["3650"]);

    let copy = Connection::open(old.0.path().join("cuecard.format-1.db")).unwrap();
    assert_eq!(copy.query_row("SELECT COUNT(*) FROM lines", [], |row| row.get(0)), Ok(1));
}

#[tokio::test]
async fn a_new_database_keeps_the_usual_settings() {
    let store = Old(TempDir::new().unwrap());
    assert_eq!(store.open().await.read(documents::latest_version()).await.unwrap(), 0);
}

#[tokio::test]
async fn only_the_last_attempt_at_a_turn_stands_and_owns_what_the_turn_made() {
    let old = Old::with(&format!(
        r#"{} UPDATE memories SET holder = '{ROOT}'; UPDATE claims SET holder = '{ROOT}'; UPDATE jobs SET holder = '{ROOT}';
        UPDATE records SET body = json_set(body, '$.lore', json('[["bay", "e1"]]')) WHERE key LIKE 'done:%';"#,
        another_turn("turn_again", "'$.regenerated', json('true'), '$.end.reply', 'Gone.'")
    ));
    let store = old.open().await;
    assert_eq!(said(&store, &TranscriptId::of(&lin(), "")).await, ["Where is the ferry?", "Gone."]);
    let (first, again) = (turn(&store, TURN).await, turn(&store, "turn_again").await);
    assert_eq!((first.taken_back, first.marks.replies.len(), first.position), (true, 0, again.position));
    assert_eq!((again.taken_back, again.effects.claims.len()), (false, 1));
    assert_eq!(again.effects.memories, ["怕打雷"]);
    assert!(matches!(&again.effects.writes[..], [Write::Delay { seconds: 86_400.0, .. }, Write::Lore { .. }]));
    assert_eq!(old.texts("SELECT turn_id FROM memories"), ["turn_again"]);
}

#[tokio::test]
async fn a_latest_turn_whose_record_has_expired_keeps_its_effects() {
    let old = Old::with(
        "DELETE FROM records WHERE key LIKE 'turn:%';
        UPDATE records SET body = json_set(body, '$.is_passed', json('true')) WHERE key LIKE 'latest:%';",
    );
    let store = old.open().await;
    let latest = turn(&store, TURN).await;
    assert_eq!((latest.root.as_str(), latest.effects.undo.len(), latest.marks.message), (ROOT, 3, Marks::UNKNOWN));
    let nodes = store.read(turns::tree(&lin(), 10)).await.unwrap().nodes;
    assert_eq!(nodes.iter().map(|node| node.fate).collect::<Vec<_>>(), [Fate::Stands, Fate::Failed]);
}

#[tokio::test]
async fn open_failed_and_damaged_turns_each_go_their_way() {
    let open = "'$.status', 'open', '$.expires', '2999-01-01T00:00:00Z'";
    let old = Old::with(
        &[
            another_turn("turn_open", open),
            another_turn("turn_late", "'$.status', 'open', '$.expires', '2001-01-01T00:00:00Z'"),
            another_turn("turn_failed", "'$.status', 'failed', '$.error', 'no model'"),
            another_turn("turn_damaged", "'$.number', 'one'"),
        ]
        .concat(),
    );
    let store = old.open().await;
    let open = store.read(open_turns::get("turn_open")).await.unwrap().unwrap();
    assert_eq!(open.turn.event.text("message"), "Where is the ferry?");
    assert_eq!(open.head.plan.take_back, [TURN]);
    assert_eq!(turn(&store, "turn_late").await.ending, Ending::Expired);
    assert_eq!(turn(&store, "turn_failed").await.error.unwrap().en, "no model");
    assert!(store.read(turns::get("turn_damaged")).await.unwrap().is_none());
}

#[tokio::test]
async fn a_webhook_gets_its_target_and_a_nudge_its_silence() {
    let old = Old::with(
        r#"UPDATE documents SET body = json_set(body, '$.event', 'conversation.idle') WHERE id = 'each';
        INSERT INTO jobs VALUES
            (2, 'w', 'webhook', 'pending', 'once', '', 'mira', 'lin', '', 0, 0, '', 0, '{"url": "https://a.example", "body": "hi"}'),
            (3, 'm', 'message', 'pending', 'once', '', 'mira', 'lin', '', 0, 0, '', 0, '{"conversation_id": "porch"}'),
            (4, 'n', 'message', 'pending', 'each', '', 'mira', 'lin', '', 0, 0, '', 0, '{"conversation_id": "porch"}');"#,
    );
    old.open().await;
    let silence = crate::tables::jobs::silence(&crate::digest(&["porch"]));
    assert_eq!(
        old.texts("SELECT target || holder FROM jobs WHERE seq > 1 ORDER BY seq"),
        ["https://a.example", "", &silence]
    );
}

#[tokio::test]
async fn what_hooks_wrote_gets_its_author_where_the_logs_tell() {
    let old = Old::with(
        r#"UPDATE documents SET body = json_set(body, '$.entries',
            json('[{"id":"e1"}, {"id":"ent_1a150633eca5"}, {"id":"ent_1a150633eca1"}]')) WHERE id = 'bay';"#,
    );
    let store = old.open().await;
    let lin = Some(Author::of("lin", ""));
    let book: WorldBook = serde_json::from_str(&old.texts("SELECT body FROM documents WHERE id = 'bay'")[0]).unwrap();
    assert_eq!(book.entries.into_iter().map(|entry| entry.author).collect::<Vec<_>>(), [None, lin.clone(), None]);
    let [scene, ..] = store.read(states::load("mira", &Owners::of("lin", "porch"))).await.unwrap();
    assert_eq!(scene.unwrap().prompts[0].author, lin);
}

#[tokio::test]
async fn cards_and_books_gain_the_settings_that_were_kept() {
    let old = Old::with(
        r#"UPDATE documents SET body = json_set(body, '$.entries[0].kept', json('{"uid": 0, "sticky": 4}')) WHERE id = 'bay';
        UPDATE documents SET body = json_set(body, '$.kept', json('{"alternate_greetings": ["Yo."]}')) WHERE id = 'mira';"#,
    );
    old.open().await;
    let field = |id: &str, path: &str| old.texts(&format!("SELECT body -> '{path}' FROM documents WHERE id = '{id}'"));
    assert_eq!([field("bay", "$.entries[0].sticky"), field("bay", "$.recursive")], [["4"], ["true"]]);
    assert_eq!(field("mira", "$.alternate_greetings"), [r#"["Yo."]"#]);
}

#[tokio::test]
async fn an_upgrade_that_fails_halfway_goes_on_at_the_next_start() {
    let old = Old::with(&many_lines(700));
    // The first attempt gets no further than the history of migrations, and the second no further than line 450.
    migrate::runners(Some(1), &DIALECT).unwrap()[0].run(&mut old.connect()).unwrap();
    let fault =
        "CREATE TRIGGER fault BEFORE DELETE ON lines WHEN old.seq = 450 BEGIN SELECT RAISE(ABORT, 'killed'); END";
    old.connect().execute_batch(fault).unwrap();
    assert!(Store::open(Location::File(old.path())).await.is_err());
    assert_eq!(old.texts("SELECT '' || COUNT(*) FROM messages"), ["400"]);

    old.connect().execute_batch("DROP TRIGGER fault").unwrap();
    let expected: Vec<String> = (1..=700).map(|number| number.to_string()).collect();
    assert_eq!(said(&old.open().await, &TranscriptId::of_group("hall", "")).await, expected);
}

#[tokio::test]
async fn nodes_that_start_together_convert_everything_once() {
    let old = Old::with(&many_lines(1500));
    let (store, ..) = tokio::join!(old.open(), old.open(), old.open());
    assert_eq!(said(&store, &TranscriptId::of_group("hall", "")).await.len(), 1500);
    assert_eq!(old.texts("SELECT id FROM turns"), [TURN]);

    old.connect().execute_batch("CREATE TABLE lines AS SELECT 1 AS seq, 'hall' AS group_id, '{}' AS body").unwrap();
    let late = lines::convert(&mut Upgrade { store: &store, batch: 1 }).await;
    assert!(matches!(late, Err(crate::Error::Conflict)));
}

#[tokio::test]
async fn a_hook_whose_unknown_condition_has_become_real_is_switched_off() {
    let old = Old::with(
        r#"INSERT INTO documents VALUES
        ('hook', 'awake', 900, 900, '{"id":"awake","enabled":true,"conditions":{"any":[{"not":{"judge":"x"}}]}}'),
        ('hook', 'plain', 901, 901, '{"id":"plain","enabled":true,"conditions":{"mood_is":"judge"}}');"#,
    );
    old.open().await;
    let flagged = "SELECT id || (body ->> 'enabled') FROM documents WHERE body LIKE '%new_condition%'";
    assert_eq!(old.texts(flagged), ["awake0"]);
}

#[tokio::test]
async fn an_old_memory_is_known_by_its_fact_and_stays_shared() {
    let store = Old::with("").open().await;
    let known = crate::tables::memories::named(&lin(), &[], &[cuecard::prompt::facts::key("怕打雷。")]);
    let visibilities: Vec<_> = store.read(known).await.unwrap().iter().map(|known| known.memory.visibility).collect();
    assert_eq!(visibilities, [cuecard::model::Visibility::Shared]);
}
