//! What a character remembers about one user: a list to search, add to, edit and pin.

use super::{lists::cursor_pager, owner::StateOwner};
use crate::{
    chat::memory_facts,
    form::{Form, words},
    prelude::*,
};
use cuecard::{api::MemoryList, model::Memory};
use gloo_net::http::Method;

#[derive(Clone, Copy)]
struct Memories {
    list: Load<MemoryList>,
    /// The memory that the edit dialog shows.
    edited: RwSignal<Memory>,
    is_editing: RwSignal<bool>,
}

fn path_of(memory: &Memory) -> String {
    format!("/api/memories/{}", api::encode(&memory.id))
}

pub fn card(owner: StateOwner) -> AnyView {
    let (cursor, typed) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let query = time::settled(Signal::derive(move || typed.read().trim().to_owned()), 250);
    let url = move || match query.get() {
        query if query.is_empty() => api::url(&owner.url("/api/memories?limit=20"), &[("cursor", &cursor.get())]),
        query => api::url(&owner.url("/api/memories?limit=20"), &[("q", &query)]),
    };
    let memories = Memories { list: load(url).live(), edited: RwSignal::default(), is_editing: RwSignal::new(false) };
    // Go back to the first page when the last memory of a later page is deleted.
    Effect::new(move || {
        if memories.list.get().is_some_and(|list| list.memories.is_empty()) && !cursor.read_untracked().is_empty() {
            cursor.set(String::new());
        }
    });
    let rows = move |list: &MemoryList| {
        let is_ranked = list.memories.iter().any(|memory| memory.score.is_some());
        let about = match list.memories.is_empty() {
            true => tr("Nothing is remembered yet.", "还没有记忆。"),
            false if is_ranked => tr("Ranked as they would be for this message.", "按用户说这句话时的相关度排序。"),
            false => "",
        };
        let rows = list.memories.iter().map(|memory| memories.row(memory)).collect_view();
        let pager = (!is_ranked).then(|| cursor_pager(cursor, list.next_cursor));
        view! { {note("muted", about)}<ul class="memories">{rows}</ul>{pager} }.into_any()
    };
    let show_newest = move || {
        cursor.set(String::new());
        typed.set(String::new());
        memories.list.reload();
    };
    let search = tr("Search memories", "搜索记忆");
    view! {
        <Card title=tr("Memories", "记忆")>
            {adder(owner, Callback::new(move |()| show_newest()))}
            <TextInput label=search placeholder=search kind="search" bare=true value=typed />
            {memories.list.view(rows)}
            {memories.editor()}
        </Card>
    }
    .into_any()
}

fn adder(owner: StateOwner, added: Callback<()>) -> AnyView {
    let form = Form::new(|| json!({ "content": "" }));
    let is_disabled = Signal::derive(move || form.busy.get() || words(&form.get("/content")).trim().is_empty());
    let add = move || {
        let (path, memory) = (owner.url("/api/memories"), form.whole());
        form.busy.set(true);
        spawn(async move {
            if form.settle(api::post(&path, &memory).await).is_some() {
                form.discard();
                added.try_run(());
            }
        });
    };
    let label = tr("Something to remember", "想让角色记住的事");
    view! {
        <div class="row">
            <div class="grow">
                <TextInput label placeholder=label bare=true value=form.text("/content")
                    on_enter=Callback::new(move |()| if !is_disabled.get() { add() }) />
            </div>
            <Button label=tr("Remember", "记住") disabled=is_disabled on_click=add />
        </div>
        {form.problems()}
    }
    .into_any()
}

impl Memories {
    fn row(self, memory: &Memory) -> AnyView {
        let titled = !memory.content.starts_with(memory.title.trim_end_matches('…'));
        let own = StoredValue::new(memory.clone());
        let edit = move || {
            self.edited.set(own.get_value());
            self.is_editing.set(true);
        };
        let (class, pinning) = match memory.pinned {
            true => ("ghost square small pinned", tr("Unpin", "取消置顶")),
            false => ("ghost square small", tr("Pin, so that it is always recalled", "置顶，每轮都会想起")),
        };
        view! {
            <li>
                <div class="grow">
                    {titled.then(|| view! { <strong>{memory.title.clone()}</strong> })}
                    {note("", &memory.content)}
                    {memory_facts(memory)}
                </div>
                <div class="tools">
                    <Button class icon=icons::PIN label=pinning on_click=move || self.toggle_pin(own.get_value()) />
                    <Button class="ghost square small" icon=icons::EDIT label=tr("Edit the memory", "编辑记忆") on_click=edit />
                    <Button class="ghost square small danger" icon=icons::TRASH label=tr("Forget", "忘掉") on_click=move || self.forget(own.get_value()) />
                </div>
            </li>
        }
        .into_any()
    }

    fn toggle_pin(self, memory: Memory) {
        spawn(async move {
            report(api::put(&path_of(&memory), &json!({ "pinned": !memory.pinned })).await);
            self.list.reload();
        });
    }

    fn forget(self, memory: Memory) {
        spawn(async move {
            let text = cuecard::text::clip(&memory.content, 200);
            if confirm(tr("Forget this?", "忘掉这条记忆？"), &text, tr("Forget", "忘掉")).await {
                report(api::delete(&path_of(&memory)).await);
                self.list.reload();
            }
        });
    }

    fn editor(self) -> AnyView {
        let form = Form::new(move || json!(self.edited.get()));
        // Closing the dialog keeps the edits, until another memory is opened.
        let edited_id = Memo::new(move |_| self.edited.read().id.clone());
        Effect::watch(move || edited_id.get(), move |_, _, _| form.discard(), false);
        let open = Bind::new(move || self.is_editing.get(), move |open| self.is_editing.set(open));
        let save = move || {
            let path = path_of(&self.edited.read_untracked());
            spawn(async move {
                if form.save(Method::PUT, &path, "memory").await.is_some() {
                    open.set(false);
                    self.list.reload();
                }
            });
        };
        let is_disabled = Signal::derive(move || form.busy.get() || !form.unsaved());
        let fields = move || {
            let reach =
                options(&[("private", tr("Only in private", "仅私聊")), ("shared", tr("In groups too", "私聊和群聊"))]);
            [
                form.area("/content", tr("What is remembered", "记住的内容"), ""),
                form.slider("/importance", tr("Importance", "重要度"), 1.0, 0.6),
                form.select("/visibility", tr("Recalled", "使用范围"), "", reach),
            ]
            .into_any()
        };
        view! {
            <Dialog title=tr("Edit the memory", "编辑记忆") open>
                {when(move || self.is_editing.get(), fields)}
                {form.problems()}
                <footer><Button class="primary" label=tr("Save", "保存") disabled=is_disabled on_click=save /></footer>
            </Dialog>
        }
        .into_any()
    }
}
