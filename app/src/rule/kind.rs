//! The two things that are edited as rules: hooks and workflows.

use super::{Editor, Names, sentence, text};
use crate::prelude::*;

pub struct Kind {
    /// Its key in the API's answers.
    pub key: &'static str,
    /// The page that lists them, which is also their path below `/api`.
    pub list: &'static str,
    pub list_label: fn() -> &'static str,
    pub unnamed: fn() -> &'static str,
    pub sentence: fn(&Value, Names) -> String,
}

pub static HOOK: Kind = Kind {
    key: "hook",
    list: "/hooks",
    list_label: || tr("Hooks", "钩子"),
    unnamed: || tr("New hook", "新钩子"),
    sentence: sentence::hook,
};

pub static WORKFLOW: Kind = Kind {
    key: "workflow",
    list: "/workflows",
    list_label: || tr("Workflows", "工作流"),
    unnamed: || tr("New workflow", "新工作流"),
    sentence: sentence::workflow,
};

impl Kind {
    /// Deletes at once, and offers to undo it.
    pub fn delete(&'static self, listed: &Value) {
        let (path, name) = (format!("/api{}", self.page(listed)), text(&listed["name"]));
        spawn(async move {
            // The list may be behind, and an undo must bring back the latest save.
            let Some(stored) = report(api::get(&path).await).map(|mut answer| answer[self.key].take()) else { return };
            if report(api::delete(&path).await).is_none() {
                return;
            }
            refresh();
            focus("#main");
            let undo = match stored["revision"].as_u64() {
                Some(revision) => (format!("{path}/revisions/{revision}/restore"), json!({})),
                None => (format!("/api{}", self.list), stored),
            };
            notify_with(trf!("Deleted “{name}”", "已删除“{name}”"), tr("Undo", "撤销"), move || {
                let (path, body) = undo.clone();
                spawn(async move { _ = report(api::post(&path, &body).await).map(|_| refresh()) });
            });
        });
    }

    /// The path of a stored thing's page.
    pub fn page(&self, stored: &Value) -> String {
        format!("{}/{}", self.list, api::encode(&text(&stored["id"])))
    }

    /// The page that edits the thing with this id or, if the id is `new`, a blank one.
    pub fn edit(&'static self, id: &str, blank: fn() -> Value, draw: fn(Editor) -> AnyView) -> AnyView {
        if id == "new" {
            return draw(Editor::new(self, Value::Null, blank()));
        }
        let path = format!("/api{}/{}", self.list, api::encode(id));
        let answer = load::<Value>(move || path.clone());
        let missing = move || answer.failure().is_some_and(|failure| failure.status == 404);
        let gone = move || {
            view! {
                <Header title=tr("Not found", "找不到") back=((self.list_label)(), self.list) />
                <Empty icon=icons::SEARCH title=tr("It has been deleted, or never was", "它已被删除，或从未存在") />
            }
            .into_any()
        };
        let found = move || answer.view(move |answer| draw(Editor::new(self, answer[self.key].clone(), Value::Null)));
        [when(missing, gone), when(move || !missing(), found)].into_any()
    }
}
