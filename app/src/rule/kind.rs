//! The two things that are edited as rules: hooks and workflows.

use super::{Names, sentence, text};
use crate::{prelude::*, things};
use cuecard::api::{ThingKind, Validation};
use cuecard::{make, validate};

pub struct Kind {
    pub thing: ThingKind,
    /// Its key in the API's answers.
    pub key: &'static str,
    /// The page that lists them, which is also their path below `/api`.
    pub list: &'static str,
    pub list_label: fn() -> &'static str,
    pub unnamed: fn() -> &'static str,
    pub sentence: fn(&Value, Names) -> String,
    /// What the browser can find wrong by itself.
    pub check: fn(&Value) -> Validation,
}

pub static HOOK: Kind = Kind {
    thing: ThingKind::Hook,
    key: "hook",
    list: "/hooks",
    list_label: || tr("Hooks", "钩子"),
    unnamed: || tr("New hook", "新钩子"),
    sentence: sentence::hook,
    check: |json| check(validate::hook, json),
};

pub static WORKFLOW: Kind = Kind {
    thing: ThingKind::Workflow,
    key: "workflow",
    list: "/workflows",
    list_label: || tr("Workflows", "工作流"),
    unnamed: || tr("New workflow", "新工作流"),
    sentence: sentence::workflow,
    check: |json| check(validate::workflow, json),
};

fn check<T>(read: validate::Reader<T>, json: &Value) -> Validation {
    let checked = read(json, &validate::Context { thorough: true, ..validate::Context::STORED });
    make!(Validation { problems: checked.problems, warnings: checked.warnings })
}

impl Kind {
    /// Deletes one from its list.
    pub fn delete(&'static self, listed: &Value) {
        let (id, name) = (text(&listed["id"]), text(&listed["name"]));
        spawn(async move {
            if things::delete(self.thing, &id, &name, "").await {
                reload_all();
                focus("#main");
            }
        });
    }

    /// The path of a stored thing's page.
    pub fn page(&self, stored: &Value) -> String {
        format!("{}/{}", self.list, api::encode(&text(&stored["id"])))
    }
}
