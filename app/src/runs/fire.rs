//! Sends an event from the admin and reports how its runs went.

use super::labels::cause;
use crate::prelude::*;
use cuecard::{api::EventAnswer, model::Status};

/// Posts an event or a test. A successful run shows its own toast. Anything else gets a notice with a link to why.
pub async fn fire(path: &str, body: &Value) {
    let Some(answer) = report(api::post(path, body).await) else { return };
    refresh();
    let answer: EventAnswer = api::read(&answer);
    let href = |event_id: &str| Some(api::url("/activity", &[("event", event_id)]));
    for log in answer.logs.iter().filter(|log| log.status != Status::Success) {
        let (name, text) = (&log.hook_name, cause(&log.error, &log.error_zh));
        let title = trf!("“{name}” did not succeed", "“{name}”没有运行成功");
        Notice { tone: "bad", title, text, href: href(&log.event_id), ..Notice::default() }.show();
    }
    if answer.logs.is_empty() {
        let (title, text) =
            (tr("No hook fired", "没有钩子触发").into(), tr("See why in Activity", "到活动页查看原因").into());
        Notice { tone: "quiet", title, text, href: href(&answer.event.id), ..Notice::default() }.show();
    }
}
