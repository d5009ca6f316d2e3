//! Rows of past runs and events, and the links that open them on the Activity page.

use super::labels::{cause, event_label, status};
use crate::{prelude::*, rule::Names};
use cuecard::{catalog::Thing, model::ExecutionLog};

/// Where an event opens. Reactive.
pub fn event_href(id: &str) -> String {
    drawer_href(&[("event", id), ("turn", "")])
}

/// Where a turn opens. Reactive.
pub fn turn_href(id: &str) -> String {
    drawer_href(&[("turn", id), ("event", "")])
}

/// On the Activity page, the filters stay as they are.
fn drawer_href(query: &[(&str, &str)]) -> String {
    if router::path() == "/activity" { router::with_query(query) } else { api::url("/activity", query) }
}

/// What a row of history opens, by its id.
pub enum Opens {
    Event(String),
    Turn(String),
}

/// One row of history.
pub struct HistoryRow {
    pub opens: Opens,
    pub title: String,
    pub detail: String,
    pub character_id: String,
    /// Their name, or else their id.
    pub user: String,
    pub test: bool,
    pub time: cuecard::model::Time,
}

impl HistoryRow {
    pub fn view(self, outcome: AnyView, names: Names) -> AnyView {
        let Self { opens, character_id, user, .. } = self;
        let href = move || match &opens {
            Opens::Event(id) => event_href(id),
            Opens::Turn(id) => turn_href(id),
        };
        let who = move || {
            let ids = [names.of(Thing::Character, &character_id), user.clone()];
            ids.into_iter().filter(|id| !id.is_empty()).collect::<Vec<_>>().join(" · ")
        };
        view! {
            <a class="happening" href=href>
                <div class="grow"><p class="clip"><strong>{self.title}</strong></p>{note("help clip", self.detail)}</div>
                <span class="who clip">{who}</span>
                <span class="outcome">{self.test.then(|| badge("accent", tr("Test", "测试")))}{outcome}</span>
                {time::ago(self.time)}
            </a>
        }
        .into_any()
    }
}

pub fn log_rows(logs: &[ExecutionLog], names: Names) -> Vec<Row> {
    let row = |log: &ExecutionLog| {
        let log = log.clone();
        Row::new(format!("{} {}", log.id, log.taken_back), move || {
            let ExecutionLog { event_id, hook_name, display_message, character_id, test, .. } = log.clone();
            let error = cause(&log.error, &log.error_zh);
            let outcome =
                if log.taken_back { badge("warn", tr("Taken back", "已撤回")) } else { status(log.status) };
            let said = [error, display_message].into_iter().find(|text| !text.is_empty() && *text != hook_name);
            let detail = said.unwrap_or_else(|| event_label(&log.event_type));
            HistoryRow {
                opens: Opens::Event(event_id),
                title: hook_name,
                detail,
                character_id,
                user: if log.user_name.is_empty() { &log.user_id } else { &log.user_name }.clone(),
                test,
                time: log.created_at,
            }
            .view(outcome, names)
        })
    };
    logs.iter().map(row).collect()
}
