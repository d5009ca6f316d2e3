//! Property tests that a damaged file of any format is imported or refused with a cause, and never panics.

mod samples;

use super::{Access, Source, export, import, share};
use crate::error::Result;
use crate::json;
use crate::service::Service;
use crate::testing::TestService;
use crate::testing::generators::{check_parser, damaged, damaged_bytes, spliced, unless_refused, zipped};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuecard::api::ImportReport;
use cuecard_store::transfer::LISTS;
use futures::TryStreamExt;
use proptest::prelude::*;
use proptest::strategy::Union;
use serde_json::Value;
use std::collections::BTreeSet;
use tokio::runtime::Runtime;

const FORMAT_1: &str = include_str!("../../../../end2end/fixtures/formats/1/export.json");
const FORMAT_2: &str = include_str!("../../../../end2end/fixtures/formats/2/export.json");

async fn import_file(service: &Service, file: &[u8], dry_run: bool) -> Result<ImportReport> {
    let bundle = Source::read(file, "")?.check(&service.registry, Some(&service.library()))?;
    import(service, bundle, Access::Full, dry_run).await
}

/// Imports each file as a dry run, which does all but commit, on one server that has imported `earlier`.
fn check_dry_runs(cases: u32, earlier: Option<Value>, files: impl Strategy<Value = Vec<u8>>) {
    let runtime = Runtime::new().unwrap();
    let service = runtime.block_on(TestService::new());
    if let Some(earlier) = earlier {
        let report = runtime.block_on(import_file(&service, &bytes(earlier), false)).unwrap();
        assert!(report.warnings.iter().all(|warning| warning.code != "refused"), "{:?}", report.warnings);
    }
    check_parser(cases, files, |file| unless_refused(runtime.block_on(import_file(&service, &file, true))).is_some());
}

/// Imports each file into a new server, which must then be able to export all that it holds.
fn check_round_trips(cases: u32, files: impl Strategy<Value = Value>) {
    let runtime = Runtime::new().unwrap();
    check_parser(cases, files, |file| {
        runtime.block_on(async {
            let service = TestService::new().await;
            let is_accepted = unless_refused(import_file(&service, &bytes(file), false).await).is_some();
            let pieces: Vec<_> = export(&service, Access::Full).await.unwrap().try_collect().await.unwrap();
            assert_eq!(serde_json::from_slice::<Value>(&pieces.concat()).unwrap()["version"], 2);
            for character in service.library().characters.all() {
                share::card(&service, &character.id).await.unwrap();
            }
            is_accepted
        })
    });
}

fn bytes(json: Value) -> Vec<u8> {
    json.to_string().into_bytes()
}

fn zipped_folder(files: Value) -> Vec<u8> {
    zipped(json::object(files).iter().map(|(path, content)| (path.as_str(), content.to_string())))
}

/// The rows of format 1 hold their bodies as JSON in strings. Those are damaged as JSON, so that most still parse.
fn damaged_format_1() -> impl Strategy<Value = Value> {
    fn bodies(file: &mut Value) -> impl Iterator<Item = &mut Value> {
        let tables = file.get_mut("tables").and_then(Value::as_object_mut).into_iter().flatten();
        let rows = tables.filter_map(|(_, table)| table.get_mut("rows")?.as_array_mut()).flatten();
        rows.filter_map(|row| row.as_array_mut()?.last_mut())
    }
    let mut file: Value = serde_json::from_str(FORMAT_1).unwrap();
    file["tables"]["events"]["rows"].as_array_mut().unwrap().truncate(1);
    for body in bodies(&mut file) {
        if let Some(text) = body.as_str().filter(|text| text.starts_with(['{', '['])) {
            *body = serde_json::from_str(text).unwrap();
        }
    }
    damaged(file).prop_map(|mut file| {
        for body in bodies(&mut file).filter(|body| body.is_object() || body.is_array()) {
            *body = body.to_string().into();
        }
        file
    })
}

fn format_2() -> Value {
    let mut file: Value = serde_json::from_str(FORMAT_2).unwrap();
    // The events are alike, and would take most of the damage.
    file["events"].as_array_mut().unwrap().truncate(1);
    file["memories"][0]["memory"]["memory_type"] = "short".into();
    let transcript_id = file["transcripts"][0]["id"].clone();
    file.as_object_mut().unwrap().extend(json::object(samples::rare_lists(transcript_id)));
    file
}

#[test]
fn a_damaged_export_of_format_1() {
    check_round_trips(30, damaged_format_1());
}

#[test]
fn a_damaged_export_of_format_2() {
    check_round_trips(30, damaged(format_2()));
    check_dry_runs(
        100,
        None,
        prop_oneof![3 => damaged(format_2()).prop_map(bytes), 1 => damaged_bytes(bytes(format_2()))],
    );
}

/// A whole export has so many values that damage to it seldom meets any one of them.
#[test]
fn a_damaged_item_of_each_list_of_an_export() {
    let file = format_2();
    let items = LISTS.iter().enumerate().map(|(index, list)| {
        assert!(file[list.name][0].is_object(), "the sample has no item in {}", list.name);
        (Just(index), damaged(file[list.name][0].clone()))
    });
    check_parser(3000, Union::new(items), |(index, item)| LISTS[index].read(item).is_ok());
}

#[test]
fn a_damaged_card_or_lorebook() {
    let samples = [samples::card(), samples::old_card(), samples::backyard_card(), samples::world_info()];
    check_dry_runs(400, None, Union::new(samples.map(damaged)).prop_map(bytes));
}

#[test]
fn a_damaged_card_in_yaml() {
    const FRAGMENTS: &[&str] = &[
        "context: 邮差\n",
        "greeting: |\n  早\n",
        "tags: [a, 好]\n",
        "a: &x [1e999, 99999999999999999999999]\n",
        "b: *x\n",
        "<<: *x\n",
        "- ",
        "? ",
        "!!binary ",
        "---\n",
        "\"",
        "{",
        "：",
        "\t",
        "\r\n",
    ];
    let card = |rest: String| format!("name: 青禾\npersonality: 慢\n{rest}").into_bytes();
    check_dry_runs(300, None, spliced(FRAGMENTS, 5).prop_map(card));
}

#[test]
fn a_damaged_card_in_a_png_or_a_charx() {
    let in_png = |card: Value| samples::png(&STANDARD.encode(card.to_string()));
    let in_charx = |card: Value| zipped([("card.json", bytes(card)), ("assets/main.png", samples::png(""))]);
    let files = prop_oneof![
        damaged(samples::card()).prop_map(in_png),
        damaged(samples::card()).prop_map(in_charx),
        damaged_bytes(in_png(samples::old_card())),
        damaged_bytes(in_charx(samples::card())),
    ];
    check_dry_runs(200, None, files);
}

#[test]
fn a_damaged_pack_in_a_new_card() {
    let cards = || damaged(samples::pack()).prop_map(|pack| samples::card_with_pack(pack, "1"));
    check_dry_runs(200, None, cards().prop_map(bytes));
    check_round_trips(10, cards());
}

#[test]
fn a_damaged_pack_in_a_newer_version_of_a_stored_card() {
    let newer = damaged(samples::pack()).prop_map(|pack| bytes(samples::card_with_pack(pack, "2")));
    check_dry_runs(200, Some(samples::card_with_pack(samples::pack(), "1")), newer);
}

#[test]
fn a_damaged_nekobot_folder() {
    let folders = prop_oneof![
        5 => damaged(samples::nekobot_folder()).prop_map(zipped_folder),
        1 => damaged_bytes(zipped_folder(samples::nekobot_folder())),
    ];
    check_dry_runs(400, None, folders);
}

/// The other tests would reach little if a sample were refused, or read only in part, before any damage.
#[tokio::test]
async fn the_samples_are_imported_whole() {
    for (file, expected) in [
        (bytes(format_2()), "character group hook workflow world_book"),
        (bytes(samples::card()), "character world_book"),
        (bytes(samples::old_card()), "character"),
        (bytes(samples::backyard_card()), "character world_book"),
        (bytes(samples::world_info()), "world_book"),
        (bytes(samples::card_with_pack(samples::pack(), "1")), "character hook workflow world_book"),
        (zipped_folder(samples::nekobot_folder()), "character group hook workflow world_book"),
    ] {
        let report = import_file(&*TestService::new().await, &file, false).await.unwrap();
        assert!(report.warnings.iter().all(|warning| warning.code != "refused"), "{:?}", report.warnings);
        let kinds: BTreeSet<_> = report.items.iter().map(|item| item.kind.as_str()).collect();
        assert_eq!(Vec::from_iter(kinds).join(" "), expected);
    }
}
