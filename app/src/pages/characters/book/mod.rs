//! One world book, with its entries edited in place.

mod entry;
mod trial;

use super::{
    delete_button,
    lists::{matches, nothing_found, pager, search_box},
    name_of,
};
use crate::{
    form::{Form, items, once_loaded, words},
    pages::filters::page_start,
    prelude::*,
    things,
};
use cuecard::{Problem, api::ThingKind, make, model::LoreEntry};
use gloo_net::http::Method;

const PAGE: usize = 30;
const BOOK_LIST: &str = "/characters?tab=books";

#[derive(Clone, Copy)]
struct Book {
    path: StoredValue<String>,
    stored: Load<Value>,
    /// The entry that is being edited, as it was when opened.
    open: RwSignal<Value>,
    entry: Form,
}

pub fn page(id: String) -> AnyView {
    let path = StoredValue::new(format!("/api/world-books/{}", api::encode(&id)));
    let (stored, open) = (load::<Value>(move || path.get_value()), RwSignal::new(Value::Null));
    let book = Book { path, stored, open, entry: Form::new(move || open.get()) };
    let form = Form::of(stored, "world_book");
    let used_by = things::used_by(ThingKind::WorldBook, id.clone().into());
    let header = move || {
        let title = name_of(&stored.get().unwrap_or_default()["world_book"], &id);
        view! { <Header title back=(tr("World books", "世界书"), BOOK_LIST) /> }.into_any()
    };
    let body = move || view! { <div class="book">{book.entries()}{book.about(form)}</div> }.into_any();
    (dynamic(header), things::warnings(stored), used_by, once_loaded(stored, body)).into_any()
}

/// The warnings about the stored entry at this index.
fn warnings(review: &[Problem], place: Option<usize>) -> AnyView {
    let Some(path) = place.map(|place| format!("/entries/{place}/")) else { return ().into_any() };
    let own: Vec<Problem> = review.iter().filter(|warning| warning.path.starts_with(&path)).cloned().collect();
    (!own.is_empty()).then(|| view! { <div class="entry-warnings">{problem_list("warn", &own)}</div> }).into_any()
}

impl Book {
    fn about(self, form: Form) -> AnyView {
        let save = move || {
            spawn(async move {
                if form.save(Method::PUT, &self.path.get_value(), "world_book").await.is_some() {
                    notify(tr("Saved", "已保存"));
                    self.stored.reload();
                }
            });
        };
        let warning = tr("All its entries go with it.", "所有条目会一起删除。");
        view! {
            <div class="stack">
                {trial::card(self.path.get_value(), self.stored)}
                <Card title=tr("The book", "基本信息")>
                    {form.line("/name", tr("Name", "名称"), "")}
                    {form.area("/description", tr("Description", "简介"), "")}
                    {form.amount("/scan_depth", tr("Messages searched for keywords", "在最近几条消息里找关键词"), "")}
                    {form.amount("/budget", tr("Longest lore in a prompt, in characters", "每次最多加入多少字"), "")}
                    {form.switch("/recursive", tr("Entries can call up other entries", "条目可以触发其他条目（递归）"), "")}
                    {form.buttons(tr("Save", "保存"), save.into())}
                </Card>
                <div class="row">{delete_button(ThingKind::WorldBook, form, tr("Delete this book", "删除这本世界书"), warning, BOOK_LIST)}</div>
            </div>
        }
        .into_any()
    }

    /// Opens an entry, or with null closes the open one.
    fn edit(self, entry: Value) {
        spawn(async move {
            let (question, text) = (
                tr("Discard your edits?", "放弃修改？"),
                tr("The open entry is not saved.", "正在编辑的条目还没有保存。"),
            );
            if !untrack(|| self.entry.unsaved()) || confirm(question, text, tr("Discard", "放弃修改")).await {
                self.entry.discard();
                self.open.set(entry);
                focus(".entry-editor input");
            }
        });
    }

    /// Saves or removes the open entry. The book is read afresh, because hooks add entries too.
    async fn write(self, keep: bool) {
        let (path, edited) = (self.path.get_value(), untrack(|| self.entry.whole()));
        self.entry.busy.set(true);
        let written = async {
            let mut entries = items(&api::get(&path).await?["world_book"]["entries"]).to_vec();
            match (entries.iter().position(|entry| entry["id"] == edited["id"]), keep) {
                (Some(at), true) => {
                    self.entry.rebase(entries[at].take());
                    entries[at] = untrack(|| self.entry.whole());
                }
                (Some(at), false) => _ = entries.remove(at),
                (None, true) => entries.insert(0, edited),
                (None, false) => {}
            }
            api::put(&path, &json!({ "entries": entries })).await
        };
        // The form knows its fields by their place in the entry, and not in the book.
        let within_entry = |mut failure: Failure| {
            for problem in &mut failure.error.problems {
                problem.path = problem.path.splitn(4, '/').nth(3).map(|field| format!("/{field}")).unwrap_or_default();
            }
            failure
        };
        if self.entry.settle(written.await.map_err(within_entry)).is_some() {
            self.entry.discard();
            self.open.set(Value::Null);
            self.stored.reload();
            notify(if keep { tr("Saved", "已保存") } else { tr("Deleted", "已删除") });
            focus(".entries .finder");
        }
    }

    fn entries(self) -> AnyView {
        let (typed, offset) = (RwSignal::new(String::new()), RwSignal::new(0));
        let rows = move || {
            let (answer, open, typed) = (self.stored.get().unwrap_or_default(), self.open.get(), typed.get());
            let all = items(&answer["world_book"]["entries"]);
            let found: Vec<&Value> =
                all.iter().filter(|entry| matches(entry, &["name", "keywords", "content"], &typed)).collect();
            let mut shown: Vec<&Value> =
                found.iter().copied().skip(page_start(offset.get(), PAGE, found.len())).take(PAGE).collect();
            // The open entry stays in view whatever the search and the page.
            if !open.is_null() && shown.iter().all(|entry| entry["id"] != open["id"]) {
                shown.insert(0, &open);
            }
            let text = tr(
                "An entry joins the prompt when one of its keywords comes up.",
                "条目的关键词出现时，它的内容就会加入提示词。",
            );
            let review: Vec<Problem> = api::read(&answer["warnings"]);
            let row = |entry: &Value| {
                let found = warnings(&review, all.iter().position(|held| held["id"] == entry["id"]));
                (untrack(|| if entry["id"] == open["id"] { self.editor() } else { self.row(entry) }), found)
            };
            match (shown.is_empty(), all.is_empty()) {
                (true, true) => {
                    view! { <Empty icon=icons::BOOK title=tr("No entries yet", "还没有条目") text /> }.into_any()
                }
                (true, false) => nothing_found(),
                _ => (shown.into_iter().map(row).collect_view(), pager(offset, PAGE, found.len())).into_any(),
            }
        };
        let add = move || self.edit(json!(make!(LoreEntry { id: api::new_id(), entry_type: "lore".into() })));
        view! {
            <section class="card entries" aria-label=tr("Entries", "条目")>
                <header>
                    {search_box(tr("Search the entries", "搜索条目"), typed, offset)}
                    <Button icon=icons::PLUS label=tr("New entry", "新建条目") on_click=add />
                </header>
                {dynamic(rows)}
            </section>
        }
        .into_any()
    }

    fn row(self, entry: &Value) -> AnyView {
        let keywords =
            items(&entry["keywords"]).iter().take(6).map(|word| badge("accent", cuecard::text::clip(&words(word), 24)));
        let opened = entry.clone();
        view! {
            <button type="button" class="entry" on:click=move |_| self.edit(opened.clone())>
                <span class="row">
                    <strong>{name_of(entry, tr("Untitled", "未命名"))}</strong>
                    {(entry["enabled"] == false).then(|| badge("warn", tr("Off", "已停用")))}
                    {(entry["always_on"] == true).then(|| badge("good", tr("Always", "常驻")))}
                    {entry["conditions"].as_object().is_some_and(|all| !all.is_empty()).then(|| badge("", tr("Has conditions", "有条件")))}
                    {keywords.collect_view()}
                </span>
                <span class="muted clip">{cuecard::text::clip(&words(&entry["content"]), 200)}</span>
            </button>
        }
        .into_any()
    }

    fn editor(self) -> AnyView {
        let form = self.entry;
        let remove = move || {
            spawn(async move {
                if confirm(
                    tr("Delete this entry?", "删除这个条目？"),
                    tr("This cannot be undone.", "删除后无法恢复。"),
                    tr("Delete", "删除"),
                )
                .await
                {
                    self.write(false).await;
                }
            });
        };
        let idle = Signal::derive(move || form.busy.get() || !form.unsaved());
        view! {
            <div class="stack entry-editor" role="group" aria-label=tr("Entry", "条目")>
                {entry::fields(form, &self.open.get_untracked())}
                {form.problems()}
                <div class="row">
                    <Button class="primary" label=tr("Save the entry", "保存条目") disabled=idle on_click=move || spawn(self.write(true)) />
                    <Button class="ghost" label=tr("Cancel", "取消") on_click=move || self.edit(Value::Null) />
                    <span class="grow" />
                    <Button class="ghost square danger" icon=icons::TRASH label=tr("Delete the entry", "删除条目") on_click=remove />
                </div>
            </div>
        }
        .into_any()
    }
}
