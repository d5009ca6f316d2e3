use super::Texts;
use super::events::{pack, traces_of, unpack};
use super::turn::StoredEffects;
use cuecard::engine::{Record, Slot, Work};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

const MESSAGE: &str = "A \"long\" message, 长到值得只存一次, that ends in a backslash \\";

fn record(kind: &str, payload: Value, more: Value) -> Record {
    let event = json!({"id": format!("evt_{kind}"), "type": kind, "source": "ai_pipeline", "payload": payload});
    let mut fields = json!({"event": event, "seed": u64::MAX, "state": {"vars": {"coins": 1}}});
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    serde_json::from_value(fields).unwrap()
}

#[test]
fn a_commits_events_come_back_whole_and_hold_the_message_nowhere() {
    let records = [
        record("conversation.before_receive", json!({"message": MESSAGE}), json!({"timer_of": "hk"})),
        record("prompt.after_render", json!({"message": MESSAGE, "prompt_length": 3}), json!({"runs": 2})),
        record(
            "prompt.after_render",
            json!({"message": format!("{MESSAGE} (and more)"), "prompt_length": 0}),
            json!({}),
        ),
        record("my.event", json!({"message": 7}), json!({"state": {"trust": 1, "vars": {"gems": [1]}}})),
        record("model.after_call", json!({"quote": MESSAGE}), json!({"verdicts": [["hk", "cooldown"]]})),
        record("model.after_call", json!({}), json!({"character_name": "Mira"})),
    ];
    let texts = Texts { message: MESSAGE.into(), reply: String::new() };
    let packed = pack(&records, &texts);
    assert_eq!(json!(unpack(&packed, &texts).unwrap()), json!(records));
    assert!(!packed.body.contains("long") && !packed.rest.contains("long"));
    assert_eq!(unpack(&packed, &Texts::default()).unwrap()[1].event.text("message"), "");

    let is_traced = |kind| traces_of(kind).iter().any(|trace| packed.rest.contains(trace));
    assert_eq!(["my.event", "prompt.after_render", "reply.after_send"].map(is_traced), [true, true, false]);
}

/// A renamed field would be read as its default, and so written back differently.
fn check<T: Serialize + DeserializeOwned>(stored: Value) {
    assert_eq!(json!(serde_json::from_value::<T>(stored.clone()).unwrap()), stored);
}

#[test]
fn the_engines_types_read_and_write_what_is_stored() {
    let at = "2026-01-02T03:04:05Z";
    let injection = json!({"key": "k", "content": "c", "priority": 1, "scope": "session", "hook_id": "h"});
    let mut kept = injection.clone();
    kept["author"] = json!({"user_id": "lin"});
    let change = json!({"field": "trust", "old": 1, "new": 2, "hook_id": "h", "hook_name": "H", "source": "model",
        "turn_id": "t", "event_id": "e", "created_at": at});
    let claim = json!({"hook_id": "h", "slot": "s", "at": at, "since": at, "expires": at});
    let webhook = json!({"Webhook": {"key": "k", "hook_id": "h", "url": "u", "secret": "s", "body": "b"}});

    check::<Slot>(json!({"values": {"trust": 1.5, "vars": {"a": null}}, "saved_at": at, "decayed_to": {"trust": at},
        "prompts": [kept], "gains": {"trust": [at, 2.5]}, "turns": 3, "turns_ahead": [5], "posted": {"ping": 1}}));
    check::<StoredEffects>(json!({"number": 2, "undo": [{"change": change, "additive": true, "absorbed": 0.5}],
        "displaced": [{"scope": "global", "key": "k", "old": null, "new": kept}], "claims": [claim],
        "writes": [webhook], "answers": {"k": [["Worked", {"secs": 0, "nanos": 1}]]}, "memories": ["m"]}));

    let work = json!({"budget": {"hooks": ["h"], "spent": ["h"], "runs": 1, "emitted": 2}, "claims": [claim],
        "edits": [{"operation": {"Add": 1.5}, "row": change}], "writes": [webhook], "injections": [injection],
        "late_injections": [injection], "prompt_sent": true, "messages": ["m"], "blocked": {"reply": "No."},
        "reply": "r", "rewrites": [["a", "b"]], "reply_sent": true});
    let rewritten = json!(serde_json::from_value::<Work>(work.clone()).unwrap());
    work.as_object().unwrap().iter().for_each(|(field, stored)| assert_eq!(&rewritten[field], stored, "{field}"));
}
