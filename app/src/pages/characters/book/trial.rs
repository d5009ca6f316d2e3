//! Tries a message on a stored book, and shows which entries it matches.

use crate::{chat::lore_matches, prelude::*};
use cuecard::api::LoreTestAnswer;

/// `stored` is the book's own load: the message is tried again whenever the book changes.
pub fn card(book_path: String, stored: Load<Value>) -> AnyView {
    let (message, answer) = (RwSignal::new(String::new()), RwSignal::new(None::<Result<LoreTestAnswer, Failure>>));
    let path = StoredValue::new(format!("{book_path}/test"));
    Effect::new(move || {
        let (tried, _) = (message.get(), stored.get());
        if tried.trim().is_empty() {
            return answer.set(None);
        }
        spawn(async move {
            let is_current = || message.with_untracked(|typed| *typed == tried);
            time::sleep(200).await;
            if is_current() {
                let found = api::post(&path.get_value(), &json!({ "message": tried })).await;
                if is_current() {
                    answer.set(Some(found.map(|found| api::read(&found))));
                }
            }
        });
    });
    let result = move || match answer.get() {
        None => ().into_any(),
        Some(Err(failure)) => note("problem bad", failure.text()),
        Some(Ok(found)) if found.matches.is_empty() => note("muted", tr("No entry matches.", "没有命中任何条目。")),
        Some(Ok(LoreTestAnswer { matches, spent, budget, .. })) => {
            let spent = trf!("{spent} of {budget} characters", "已用 {spent} 字，上限 {budget} 字");
            (lore_matches(&matches), note("help", spent)).into_any()
        }
    };
    let help = tr(
        "As the first message of a chat, with the saved entries and the starting state.",
        "按对话的第一条消息试算，使用已保存的条目和初始状态。",
    );
    view! {
        <Card title=tr("Try a message", "试一条消息")>
            <TextArea label=tr("Message", "消息") help value=Bind::new(move || message.get(), move |typed| message.set(typed)) />
            <div class="stack" role="status">{dynamic(result)}</div>
        </Card>
    }
    .into_any()
}
