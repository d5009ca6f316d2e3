//! The lists of characters and of world books, and making a new one of either.

use super::{
    book_href, href,
    lists::{matches, nothing_found, pager, search_box},
    name_of,
};
use crate::pages::filters::page_start;
use crate::{
    chat::avatar,
    form::{Form, items, once_loaded, words},
    i18n::count,
    prelude::*,
};
use cuecard::api::ConversationList;

const PAGE: usize = 48;

pub fn page() -> AnyView {
    let section = router::query("tab");
    let books = Memo::new(move |_| section.get() == "books");
    let characters = load::<Value>(|| "/api/characters".into());
    let world_books = load::<Value>(move || if books.get() { "/api/world-books" } else { "" }.into());
    let naming = RwSignal::new(false);
    let body = move || {
        let books = books.get();
        untrack(|| if books { book_grid(world_books) } else { character_grid(characters) })
    };
    let new_button = move || {
        view! { <Button class="primary" icon=icons::PLUS label=new_label(books.get()) on_click=move || naming.set(true) /> }.into_any()
    };
    view! {
        <Header title=tr("Characters", "角色")>
            {crate::import::button(tr("Import", "导入"))}
            {dynamic(new_button)}
        </Header>
        {tabs("tab", &[("", tr("Characters", "角色")), ("books", tr("World books", "世界书"))])}
        {dynamic(body)}
        {naming_dialog(naming, books)}
    }
    .into_any()
}

fn new_label(book: bool) -> &'static str {
    if book { tr("New world book", "新建世界书") } else { tr("New character", "新建角色") }
}

fn naming_dialog(open: RwSignal<bool>, book: Memo<bool>) -> AnyView {
    let form = Form::new(|| json!({ "name": "", "id": "" }));
    let is_disabled = Signal::derive(move || form.busy.get() || words(&form.get("/name")).trim().is_empty());
    let create = move || {
        let (path, key, page): (_, _, fn(&str) -> String) = if book.get() {
            ("/api/world-books", "world_book", book_href)
        } else {
            ("/api/characters", "character", href)
        };
        if !is_disabled.get() {
            form.set("/time_aware", (!book.get()).then_some(true).into());
            spawn(async move {
                if let Some(answer) = form.create(path, key).await {
                    router::go(&page(&words(&answer[key]["id"])));
                }
            });
        }
    };
    let on_enter = Callback::new(move |()| create());
    let help =
        tr("What bots and hooks call it. Leave it empty to have one made.", "机器人和钩子用它来指代。留空则自动生成。");
    let shown = Bind::new(move || open.get(), move |shown| _ = (open.set(shown), form.discard()));
    view! {
        <Dialog title=Signal::derive(move || new_label(book.get()).to_owned()) open=shown>
            <TextInput label=form.label("/name", tr("Name", "名称")) value=form.text("/name") on_enter />
            <TextInput label=form.label("/id", "ID") help value=form.text("/id") on_enter />
            {form.problems()}
            <footer><Button class="primary" label=tr("Create", "创建") disabled=is_disabled on_click=create /></footer>
        </Dialog>
    }
    .into_any()
}

/// A searchable, paged grid of tiles.
fn grid(things: Memo<Vec<Value>>, tile: fn(&Value) -> AnyView, empty: fn() -> AnyView) -> AnyView {
    let (typed, offset) = (RwSignal::new(String::new()), RwSignal::new(0));
    let tiles = move || {
        let (things, typed) = (things.read(), typed.get());
        let found: Vec<&Value> =
            things.iter().filter(|thing| matches(thing, &["name", "id", "aliases"], &typed)).collect();
        match (things.is_empty(), found.is_empty()) {
            (true, _) => view! { <div class="card">{empty()}</div> }.into_any(),
            (_, true) => nothing_found(),
            _ => view! {
                <div class="tiles">{found.iter().skip(page_start(offset.get(), PAGE, found.len())).take(PAGE).map(|thing| tile(thing)).collect_view()}</div>
                {pager(offset, PAGE, found.len())}
            }
            .into_any(),
        }
    };
    let search =
        when(move || things.with(|things| things.len() > 6), move || search_box(tr("Search", "搜索"), typed, offset));
    (search, dynamic(tiles)).into_any()
}

fn tile(href: String, face: AnyView, thing: &Value, badges: Vec<AnyView>) -> AnyView {
    let name = name_of(thing, &words(&thing["id"]));
    let about = cuecard::text::clip(&words(&thing["description"]), 200).replace("{{char}}", &name);
    view! {
        <a class="card tile" href=href>
            <div class="tile-head">{face}<h2 class="clip">{name}</h2></div>
            {note("muted", about)}
            <div class="row">{badges}</div>
        </a>
    }
    .into_any()
}

fn character_grid(stored: Load<Value>) -> AnyView {
    // Events may name a character that has no profile.
    let seen = load::<ConversationList>(|| "/api/conversations?limit=1".into());
    let all = Memo::new(move |_| {
        let mut all = stored.get().map(|list| items(&list["characters"]).to_vec()).unwrap_or_default();
        let known: std::collections::BTreeSet<String> = all.iter().map(|character| words(&character["id"])).collect();
        let seen = seen.get().unwrap_or_default();
        let unknown = seen.character_ids.iter().filter(|id| !id.is_empty() && !known.contains(*id));
        all.extend(unknown.map(|id| json!({ "id": id })));
        all
    });
    let draw = |character: &Value| {
        let id = words(&character["id"]);
        let (books, bare) = (items(&character["world_book_ids"]).len() as u64, character["name"].is_null());
        let badges = [
            bare.then(|| badge("warn", tr("No profile", "没有人设"))),
            (books > 0).then(|| badge("", count(books, "world book", "world books", "本世界书"))),
            (character["self_report"] == true).then(|| badge("", tr("Reports its feelings", "自报心情"))),
        ];
        let link = href(&id) + if bare { "?tab=users" } else { "" };
        tile(link, avatar(&id, &name_of(character, &id)), character, badges.into_iter().flatten().collect())
    };
    let empty = || {
        let text = tr(
            "Write one, or import a character card (PNG, JSON or charx). Characters that your bot's events name appear here by themselves.",
            "新建一个，或者导入角色卡（PNG、JSON、charx）。机器人事件里提到的角色也会自动出现在这里。",
        );
        view! { <Empty icon=icons::PEOPLE title=tr("No characters yet", "还没有角色") text /> }.into_any()
    };
    once_loaded(stored, move || grid(all, draw, empty))
}

fn book_grid(stored: Load<Value>) -> AnyView {
    let all = Memo::new(move |_| stored.get().map(|list| items(&list["world_books"]).to_vec()).unwrap_or_default());
    let draw = |book: &Value| {
        let entries = badge("", count(items(&book["entries"]).len() as u64, "entry", "entries", "个条目"));
        tile(book_href(&words(&book["id"])), icon(icons::BOOK), book, vec![entries])
    };
    let empty = || {
        let text = tr(
            "A world book holds lore that joins the prompt when its keywords come up. Write one, or import a SillyTavern lorebook.",
            "世界书里的设定会在关键词出现时加入提示词。新建一本，或者导入 SillyTavern 世界书。",
        );
        view! { <Empty icon=icons::BOOK title=tr("No world books yet", "还没有世界书") text /> }.into_any()
    };
    once_loaded(stored, move || grid(all, draw, empty))
}
