use super::portable::{canonical, tests::through_javascript};
use super::{Access, Source, export, import};
use crate::client::Guard;
use crate::error::Result;
use crate::service::{Options, Service};
use crate::testing::generators::zipped;
use cuecard::api::{ImportOutcome, ImportReport, Settings};
use cuecard::{Registry, make};
use cuecard_store::{Location, Store};
use futures::TryStreamExt;
use serde_json::{Value, json};
use std::io::Cursor;
use tempfile::TempDir;

const FORMAT_1: &str = include_str!("../../../../end2end/fixtures/formats/1/export.json");

struct Server {
    service: Service,
    _folder: TempDir,
}

impl Server {
    async fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let store = Store::open(Location::File(folder.path().join("cuecard.db"))).await.unwrap();
        let defaults = make!(Settings { timezone: "Europe/Oslo".into() });
        let options = Options {
            defaults,
            registry: Registry::new(),
            admin_token: "t".into(),
            webhook_guard: Guard::default(),
            queue: 10,
        };
        Self { service: Service::start(store, options).await.unwrap(), _folder: folder }
    }

    async fn with(file: &Value) -> Self {
        let server = Self::new().await;
        assert_eq!(server.import(file, Access::Full).await.warnings, []);
        server
    }

    async fn import_bytes(&self, file: &[u8], access: Access, dry_run: bool) -> Result<ImportReport> {
        let mut source = Source::default();
        source.add_file(Cursor::new(file), "")?;
        import(&self.service, source.check(&self.service.registry, Some(&self.service.library()))?, access, dry_run)
            .await
    }

    async fn import(&self, file: &Value, access: Access) -> ImportReport {
        self.import_bytes(file.to_string().as_bytes(), access, false).await.unwrap()
    }

    async fn export(&self, access: Access) -> Value {
        let pieces: Vec<_> = export(&self.service, access).await.unwrap().try_collect().await.unwrap();
        serde_json::from_slice(&pieces.concat()).unwrap()
    }
}

fn format_1() -> Value {
    serde_json::from_str(FORMAT_1).unwrap()
}

/// The first release's export in today's format, with some of what only that can hold.
async fn sample() -> Value {
    let mut file = Server::with(&format_1()).await.export(Access::Full).await;
    let at = "2026-01-02T03:04:05Z";
    file["settings"]["llm_url"] = "https://llm.example/v1".into();
    file["settings"]["llm_key"] = "hush-1".into();
    file["models"] = json!([{"id": "big", "url": "https://big.example/v1", "key": "hush-2"}]);
    file["secrets"] = json!([{"reference": "sec_1", "secret": "hush-3"}]);
    file["paused_receivers"] = json!([{"url": "https://gone.example", "paused_at": at}]);
    file["turn_budgets"] = json!([{"key": "k", "used": {"runs": 2}, "expires_at": at}]);
    file["history_starts"] =
        json!([{"transcript_id": file["transcripts"][0]["id"], "character_id": "mira", "position": 1}]);
    let call = json!({"model_id": "big", "character_id": "mira", "user_id": "lin", "turn_id": "", "prompt_tokens": 9,
        "completion_tokens": 3, "cached_tokens": 0, "cost_billionths": 12, "estimated": false, "at": at});
    file["usage"] = json!([call, call]);
    file["states"][0]["state"]["values"]["vars"] =
        json!({"id": {"$integer": "1234567890123456789"}, "2": 1.0, "1": "a"});
    Server::with(&file).await.export(Access::Full).await
}

#[tokio::test]
async fn an_export_of_format_1_comes_in_whole_also_from_javascript() {
    for file in [format_1(), through_javascript(&format_1())] {
        let got = Server::with(&file).await.export(Access::Full).await;
        let lengths =
            ["hooks", "hook_revisions", "keys", "states", "marks", "memories", "ledger", "events", "logs", "jobs"]
                .map(|list| got[list].as_array().unwrap().len());
        assert_eq!(lengths, [2, 3, 1, 2, 1, 1, 3, 27, 2, 1]);
        let said: Vec<_> = got["messages"].as_array().unwrap().iter().map(|message| &message["content"]).collect();
        assert_eq!(said, ["Ahoy.", "Where is the ferry?", "Hi."]);
        assert_eq!(got["turns"][0]["effects"]["undo"].as_array().unwrap().len(), 3);
        assert_eq!(
            (&got["marks"][0]["expires_at"], &got["settings"]["timezone"]),
            (&Value::Null, &json!("Asia/Shanghai"))
        );
    }
}

#[tokio::test]
async fn an_export_comes_back_the_same_through_javascript_and_twice_changes_nothing() {
    let file = sample().await;
    let server = Server::with(&through_javascript(&file)).await;
    assert_eq!(canonical(&server.export(Access::Full).await), canonical(&file));
    assert!(file.to_string().contains(r#"{"$integer":"1234567890123456789"}"#));

    let version = server.service.library().version;
    let again = server.import(&file, Access::Full).await;
    assert!(again.warnings.is_empty() && again.items.iter().all(|item| item.outcome == ImportOutcome::Unchanged));
    assert_eq!(canonical(&server.export(Access::Full).await), canonical(&file));
    assert_eq!(server.service.library().version, version);
}

#[tokio::test]
async fn a_long_export_is_streamed_in_pages_whatever_its_encoding_and_order() {
    let mut file = sample().await;
    let memory = |number: usize| {
        let mut item = file["memories"][0].clone();
        item["memory"]["id"] = format!("mem_{number}").into();
        item["memory"]["content"] = "雷".repeat(if number < 3 { 200_000 } else { 1 }).into();
        item
    };
    file["memories"] = (0..600).map(memory).collect();
    file.sort_all_objects();
    let utf16: Vec<u8> =
        format!("\u{FEFF}{file:#}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();

    let server = Server::new().await;
    server.import_bytes(&utf16, Access::Full, false).await.unwrap();
    assert!(server.export(Access::Full).await["memories"] == file["memories"]);
}

#[tokio::test]
async fn the_api_neither_shows_nor_takes_what_gives_access() {
    let file = sample().await;
    let server = Server::with(&file).await;
    let shown = server.export(Access::Public).await;
    assert!(!shown.to_string().contains("hush") && shown["keys"].is_null());
    server.import(&shown, Access::Full).await;
    assert_eq!(server.export(Access::Full).await, file, "an export without keys removes none");

    let other = Server::new().await;
    assert_eq!(other.export(Access::Public).await["settings"], json!({"timezone": "Europe/Oslo"}));
    assert_eq!(other.import(&file, Access::Public).await.warnings[0].code, "left_out");
    let got = other.export(Access::Full).await;
    assert_eq!(got["settings"], json!({"timezone": "Asia/Shanghai", "retention_days": 3650}));
    assert_eq!([&got["keys"], &got["models"]], [&json!([]); 2]);

    let shorter = json!({"format": "cuecard", "version": 2, "settings": {"retention_days": 1}});
    assert_eq!(other.import(&shorter, Access::Public).await.warnings[0].path, "/settings/retention_days");
    assert_eq!(other.service.library().settings.retention_days, 3650);
}

#[tokio::test]
async fn what_differs_here_is_kept_and_reported() {
    let mut file = sample().await;
    let server = Server::with(&file).await;
    let stored = file["states"].clone();
    file["states"][0]["state"]["turns"] = 99.into();
    file["later"] = json!([1]);
    let warnings = server.import(&file, Access::Full).await.warnings;
    let found: Vec<_> = warnings.iter().map(|warning| [warning.path.as_str(), &warning.code]).collect();
    assert_eq!(found, [["/later", "unknown_key"], ["/states", "kept_stored"]]);
    assert_eq!(server.export(Access::Full).await["states"], stored);
}

#[tokio::test]
async fn a_dry_run_and_a_damaged_file_store_nothing() {
    let (file, server) = (sample().await, Server::new().await);
    let empty = server.export(Access::Full).await;
    let report = server.import_bytes(file.to_string().as_bytes(), Access::Full, true).await.unwrap();
    assert_eq!((report.imported.hooks, report.imported.logs), (2, 2));
    for (mut file, pointer, place) in [
        (file.clone(), "/jobs/0/work", "/jobs/0"),
        (file.clone(), "/turns/0/recognised_by/message", "/turns/0"),
        (file.clone(), "/settings/timezone", "/settings/timezone"),
        (file, "/models/0/url", "/models/0/url"),
        (format_1(), "/tables/states/rows/1/2", "/tables/states/rows/1"),
    ] {
        *file.pointer_mut(pointer).unwrap() = "neither".into();
        let refusal = server.import_bytes(file.to_string().as_bytes(), Access::Full, false).await.unwrap_err();
        assert_eq!(refusal.problem().path, place);
    }
    assert_eq!(server.export(Access::Full).await, empty);
}

#[test]
fn a_container_is_bounded_by_what_it_unpacks_to() {
    let card = format!(r#"{{"spec": "chara_card_v3", "data": {{"name": "Ada", "x": [{}0]}}}}"#, "[0],".repeat(100_000));
    let refusal = Source::read(&zipped([("card.json", card)]), "").err().unwrap();
    assert_eq!(refusal.problem().code, "too_many_values");
}
