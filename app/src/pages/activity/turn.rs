//! One turn, with its message, its reply and its timeline.

use crate::{chat, prelude::*, runs};
use cuecard::api::Timeline;

/// Open while the query names a turn.
pub fn drawer() -> AnyView {
    let id = router::query("turn");
    let open = Bind::new(move || !id.read().is_empty(), |_: bool| router::set_query(&[("turn", "")]));
    let turn = chat::load_turn(id.into()).live();
    view! {
        <Dialog title=tr("A turn", "一轮对话") open class="drawer">
            {dynamic(move || turn.get().map(|turn| said(&turn)).into_any())}
            {chat::timeline(turn)}
        </Dialog>
    }
    .into_any()
}

fn said(turn: &Timeline) -> AnyView {
    let mut messages = turn.events.iter().map(|past| past.event.text("message"));
    let message = messages.find(|message| !message.is_empty());
    let reply = (!turn.reply.is_empty()).then(|| runs::passage(tr("Reply", "回复"), &turn.reply));
    (message.map(|message| runs::passage(tr("Message", "消息"), &message)), reply).into_any()
}
