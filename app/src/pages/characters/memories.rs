//! What a character remembers about one user.

use super::{cursor_pager, person::Pair};
use crate::{
    form::{Form, words},
    prelude::*,
};
use cuecard::{api::MemoryList, model::Memory};

pub fn card(pair: Pair) -> AnyView {
    let (cursor, form) = (RwSignal::new(String::new()), Form::new(|| json!({ "content": "" })));
    let list =
        load::<MemoryList>(move || api::url(&pair.url("/api/memories?limit=20"), &[("cursor", &cursor.get())])).live();
    let held = Signal::derive(move || form.busy.get() || words(&form.get("/content")).trim().is_empty());
    let add = move || {
        let (path, memory) = (pair.url("/api/memories"), form.whole());
        form.busy.set(true);
        spawn(async move {
            if form.settle(api::post(&path, &memory).await).is_some() {
                form.discard();
                cursor.set(String::new());
                list.reload();
            }
        });
    };
    let forget = Callback::new(move |memory: Memory| {
        let path = pair.url(&format!("/api/memories/{}", api::encode(&memory.id)));
        spawn(async move {
            let text = cuecard::text::clip(&memory.content, 200);
            if confirm(tr("Forget this?", "忘掉这条记忆？"), &text, tr("Forget", "忘掉")).await {
                report(api::delete(&path).await);
                list.reload();
            }
        });
    });
    let rows = move |list: &MemoryList| {
        let none = list.memories.is_empty().then(|| note("muted", tr("Nothing is remembered yet.", "还没有记忆。")));
        let rows = list.memories.iter().map(|memory| row(memory, forget)).collect_view();
        view! { {none}<ul class="memories">{rows}</ul>{cursor_pager(cursor, list.next_cursor)} }.into_any()
    };
    let label = tr("Something to remember", "想让角色记住的事");
    view! {
        <Card title=tr("Memories", "记忆")>
            <div class="row">
                <div class="grow">
                    <TextInput label placeholder=label bare=true value=form.text("/content")
                        on_enter=Callback::new(move |()| if !held.get() { add() }) />
                </div>
                <Button label=tr("Remember", "记住") disabled=held on_click=add />
            </div>
            {form.problems()}
            {list.view(rows)}
        </Card>
    }
    .into_any()
}

fn row(memory: &Memory, forget: Callback<Memory>) -> AnyView {
    let kind = match memory.memory_type.as_str() {
        "long" => tr("Long-term", "长期"),
        "short" => tr("Short-term", "短期"),
        "relationship" => tr("Relationship", "关系"),
        other => other,
    };
    let titled = !memory.content.starts_with(memory.title.trim_end_matches('…'));
    let forgotten = memory.clone();
    view! {
        <li>
            <div class="grow">
                {titled.then(|| view! { <strong>{memory.title.clone()}</strong> })}
                {note("", &memory.content)}
                <div class="row help">{kind.to_owned()}{time::ago(memory.created_at)}</div>
            </div>
            <Button class="ghost square small danger" icon=icons::TRASH label=tr("Forget", "忘掉") on_click=move || forget.run(forgotten.clone()) />
        </li>
    }
    .into_any()
}
