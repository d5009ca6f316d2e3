//! What editing a hook and editing a workflow share: checking, the JSON view, and saving without losing anything.

use super::{Draft, Kind, Names, sentence, text, textual};
use crate::{prelude::*, things};
use cuecard::{
    Problem,
    api::{ThingKind, Validation},
    say,
};

#[derive(Clone)]
enum SaveError {
    Failed(String),
    /// Someone else saved this in the meantime.
    Changed(Value),
    Deleted,
}

#[derive(Clone, Copy)]
pub struct Editor {
    kind: &'static Kind,
    pub draft: Draft,
    pub names: Names,
    /// As the server last gave it; null until the first save.
    pub stored: RwSignal<Value>,
    /// The draft once the server has checked it, or its first problem.
    pub checked: RwSignal<Option<Result<Value, String>>>,
    pub unsaved: Signal<bool>,
    /// The draft as it was loaded or last saved. Any difference from it is unsaved.
    base: RwSignal<Value>,
    /// The text of the JSON view, while that is open.
    source: RwSignal<Option<String>>,
    /// Blanks are not pointed out until a save has been tried.
    tried: RwSignal<bool>,
    /// What only the server can find: bad regexes, templates, cron lines and references.
    remote: RwSignal<Validation>,
    saving: RwSignal<bool>,
    /// The draft as it was last sent, if that save got no answer.
    unanswered: StoredValue<Option<Value>>,
    save_error: RwSignal<Option<SaveError>>,
    /// Counts the times that the whole draft was replaced.
    replaced: RwSignal<u32>,
}

/// A stored thing without what the server keeps for itself.
pub fn editable(stored: &Value) -> Value {
    let mut json = stored.clone();
    _ = json
        .as_object_mut()
        .map(|json| json.retain(|key, _| !["revision", "created_at", "updated_at"].contains(&key.as_str())));
    json
}

pub(super) fn parse(source: &str) -> Result<Value, String> {
    match source.parse::<Value>() {
        Ok(json) if json.is_object() => Ok(json),
        Ok(_) => Err(tr("This must be one object, in { }.", "必须是一个对象，用 { } 括起来。").into()),
        Err(error) => {
            let (line, column) = (error.line(), error.column());
            Err(trf!("This is not valid JSON: {error}.", "JSON 有误：第 {line} 行，第 {column} 列。"))
        }
    }
}

impl Editor {
    /// `answer` is the response to the GET. It is null for a new hook or workflow, which starts as `blank`.
    fn new(kind: &'static Kind, answer: &Value, blank: Value) -> Self {
        let stored = answer[kind.key].clone();
        let json = if stored.is_null() { blank } else { editable(&stored) };
        let (draft, base, source) = (Draft::new(json.clone()), RwSignal::new(json), RwSignal::new(None::<String>));
        let broken = move || source.read().as_deref().is_some_and(|source| parse(source).is_err());
        let editor = Self {
            kind,
            draft,
            names: Names::load(),
            tried: RwSignal::new(!stored.is_null()),
            stored: RwSignal::new(stored),
            checked: RwSignal::new(None),
            unsaved: Memo::new(move |_| *draft.json.read() != *base.read() || broken()).into(),
            base,
            source,
            remote: RwSignal::default(),
            saving: RwSignal::new(false),
            unanswered: StoredValue::new(None),
            save_error: RwSignal::new(None),
            replaced: RwSignal::new(0),
        };
        editor.keep_server_findings(&draft.json.read_untracked(), api::read(answer));
        provide_context(editor.names);
        router::guard(editor.unsaved);
        Effect::new(move || draft.found.set(editor.findings()));
        Effect::new(move || {
            tab().changes.track();
            spawn(editor.ask_server(draft.json.get()));
        });
        // A check may have failed only because the connection was lost.
        let failed = move || matches!(*editor.checked.read_untracked(), Some(Err(_)));
        let check = move || spawn(editor.ask_server(draft.json.get_untracked()));
        Effect::watch(move || tab().refreshes.get(), move |_, _, _| failed().then(check), false);
        on_save_key(move || editor.save());
        editor
    }

    /// The stored thing's path in the API, once there is one. Reactive.
    pub fn path(self) -> Option<String> {
        self.stored.with(|stored| (!stored.is_null()).then(|| format!("/api{}", self.kind.page(stored))))
    }

    /// A draft can be checked and tried before it has a name.
    fn named(self, json: &Value) -> Value {
        let mut named = json.clone();
        if text(&named["name"]).trim().is_empty() {
            named["name"] = (self.kind.unnamed)().into();
        }
        named
    }

    fn check_locally(self, json: &Value) -> Validation {
        (self.kind.check)(&self.named(json))
    }

    /// Keeps those of the server's findings that the browser does not make too.
    fn keep_server_findings(self, json: &Value, mut there: Validation) {
        let here = self.check_locally(json);
        there.problems.retain(|problem| !here.problems.contains(problem));
        there.warnings.retain(|warning| !here.warnings.contains(warning));
        self.remote.set(there);
    }

    fn findings(self) -> Validation {
        let (mut found, remote) = (self.check_locally(&self.draft.json.read()), self.remote.get());
        found.problems.extend(remote.problems);
        found.warnings.extend(remote.warnings);
        if self.draft.text("/name").trim().is_empty() {
            found.problems.insert(0, Problem::new("/name", "required", say!("give it a name", "请起个名字")));
        }
        for list in [&mut found.problems, &mut found.warnings] {
            list.retain(|problem| self.tried.get() || !["required", "empty"].contains(&problem.code.as_str()));
        }
        found
    }

    async fn ask_server(self, json: Value) {
        let current = || self.draft.json.try_with_untracked(|now| *now == json) == Some(true);
        time::sleep(150).await;
        if !current() {
            return;
        }
        let named = self.named(&json);
        let answer = api::post(&format!("/api{}/validate", self.kind.list), &named).await;
        if current() {
            let there: Validation = answer.as_ref().map(api::read).unwrap_or_default();
            let problem = there.problems.first().map(|problem| capital(problem.text(lang())));
            self.checked.set(Some(answer.err().map(|failure| failure.text()).or(problem).map_or(Ok(named), Err)));
            self.keep_server_findings(&json, there);
        }
    }

    /// Takes what the server has as the starting point and, if `replace`, as the draft too.
    fn adopt(self, stored: Value, replace: bool) {
        let json = editable(&stored);
        if replace {
            self.source.update(|source| *source = source.as_ref().map(|_| format!("{json:#}")));
            self.draft.json.set(json.clone());
        }
        router::rename(&self.kind.page(&stored));
        self.base.set(json);
        self.stored.set(stored);
        self.save_error.set(None);
    }

    /// Drops the draft for this stored version.
    pub fn reset(self, stored: Value) {
        self.adopt(stored, true);
        self.replaced.update(|count| *count += 1);
    }

    fn save(self) {
        self.tried.set(true);
        let broken = self.source.read().as_deref().is_some_and(|source| parse(source).is_err());
        if broken || !self.findings().problems.is_empty() {
            let text = tr("Not saved: fix what is marked in red.", "尚未保存：请先修改标红的地方。");
            Notice { tone: "bad", title: text.into(), ..Notice::default() }.show();
            focus(":is(.param, .condition, .title):has(.problem.bad) :is(input, textarea, button.input)");
        } else if !self.saving.get() {
            self.saving.set(true);
            spawn(async move {
                let outcome = self.send().await;
                self.save_error.set(outcome.err());
                self.saving.set(false);
            });
        }
    }

    async fn send(self) -> Result<(), SaveError> {
        let (json, stored) = (self.draft.json.get(), self.stored.get());
        let save_error = |failure: Failure| {
            if failure.status == 404 { SaveError::Deleted } else { SaveError::Failed(failure.text()) }
        };
        let answer = match self.path() {
            None => api::create(&format!("/api{}", self.kind.list), &json).await,
            Some(path) => {
                // Workflows have no revisions, and a hook's can move without its content, so compare the content.
                let theirs = api::get(&path).await.map_err(save_error)?[self.kind.key].take();
                if editable(&theirs) != editable(&stored) && !self.is_own_save(&theirs) {
                    return Err(SaveError::Changed(theirs));
                }
                let path = api::url(&path, &[("replace", "true"), ("revision", &text(&theirs["revision"]))]);
                let answer = api::put(&path, &json).await;
                self.unanswered.set_value(answer.as_ref().is_err_and(Failure::is_unanswered).then(|| json.clone()));
                answer
            }
        };
        // Whatever was typed while the answer was on its way stays.
        let untouched = self.draft.json.with(|now| *now == json);
        self.adopt(answer.map_err(save_error)?[self.kind.key].take(), untouched);
        tab().notices.update(|notices| notices.retain(|notice| notice.tone != "bad"));
        Ok(())
    }

    /// Whether what is stored came from a save of this editor whose answer was lost.
    fn is_own_save(self, stored: &Value) -> bool {
        let sent = self.unanswered.get_value();
        sent.as_ref()
            .and_then(Value::as_object)
            .is_some_and(|sent| sent.iter().all(|(key, value)| stored[key] == *value))
    }

    /// The name, the buttons, the sentence, and whatever stopped a save.
    pub fn head(self, buttons: AnyView) -> AnyView {
        let (kind, draft) = (self.kind, self.draft);
        let title =
            move || Some(draft.text("/name")).filter(|name| !name.is_empty()).unwrap_or((kind.unnamed)().into());
        set_title(&untrack(title));
        Effect::new(move || set_title(&title()));
        let show = move |view: String| match (view.as_str(), self.source.get()) {
            ("json", None) => self.source.set(Some(format!("{:#}", *draft.json.read()))),
            ("visual", Some(source)) if parse(&source).is_ok() => self.source.set(None),
            _ => focus(".source textarea"),
        };
        let view = Bind::new(move || if self.source.read().is_some() { "json" } else { "visual" }.into(), show);
        let state = move || match (self.saving.get(), self.unsaved.get()) {
            (true, _) => tr("Saving…", "保存中…"),
            (_, unsaved) if unsaved || self.stored.read().is_null() => tr("Unsaved", "未保存"),
            _ => tr("Saved", "已保存"),
        };
        let words = Memo::new(move |_| (kind.sentence)(&draft.json.read(), self.names));
        view! {
            <header class="page-header editor-header">
                <div class="grow title">
                    <a class="back" href=kind.list>{icon(icons::LEFT)}{(kind.list_label)()}</a>
                    <h1 class="unseen">{title}</h1>
                    <TextInput label=tr("Name", "名称") value=textual(draft.bind("/name")) placeholder=tr("Give it a name", "起个名字") bare=true />
                    {draft.problems("/name", |_| true)}
                </div>
                <div class="row">
                    {buttons}
                    <Segmented label=tr("View", "视图") value=view options=options(&[("visual", tr("Visual", "可视化")), ("json", "JSON")]) />
                    <span class="help state" role="status">{state}</span>
                    <Button class="primary" label=tr("Save", "保存") on_click=move || self.save() />
                </div>
            </header>
            {dynamic(move || self.save_error.get().map(|save_error| untrack(|| self.explain(save_error))).into_any())}
            <p class="sentence lead">{dynamic(move || sentence::show(&words.get()))}</p>
            {(kind.thing == ThingKind::Workflow).then(|| things::used_by(kind.thing, Signal::derive(move || text(&self.stored.read()["id"]))))}
        }
        .into_any()
    }

    fn explain(self, save_error: SaveError) -> AnyView {
        let save_over = move |label: &'static str, stored: Value| {
            let save = move || {
                self.stored.set(stored.clone());
                self.save();
            };
            view! { <Button label on_click=save /> }.into_any()
        };
        let (title, detail, buttons) = match save_error {
            SaveError::Failed(cause) => {
                let title = tr("Not saved. Your edits are still here.", "保存失败，你的修改还在。");
                (
                    title,
                    cause,
                    view! { <Button label=tr("Try again", "重试") on_click=move || self.save() /> }.into_any(),
                )
            }
            SaveError::Deleted => {
                let title = tr("This was deleted while you were editing.", "在你编辑期间，它被删除了。");
                (title, String::new(), save_over(tr("Save it again", "重新保存"), Value::Null))
            }
            SaveError::Changed(theirs) => {
                let (name, words) = (text(&theirs["name"]), (self.kind.sentence)(&theirs, self.names));
                let mine = save_over(tr("Save mine over it", "用我的覆盖"), theirs.clone());
                let take = view! { <Button label=tr("Drop mine and load it", "放弃我的，载入新版") on_click=move || self.reset(theirs.clone()) /> };
                let title = tr("A newer version was saved while you were editing.", "在你编辑期间，别处保存了新版本。");
                (title, trf!("{name}: {words}", "{name}：{words}"), [take.into_any(), mine].into_any())
            }
        };
        view! {
            <div class="callout warn" role="alert">
                <div class="grow"><strong>{title}</strong><p>{sentence::show(&detail)}</p></div>
                {buttons}
            </div>
        }
        .into_any()
    }

    /// Draws `visual`, or the JSON view while that is open.
    pub fn body(self, visual: impl Fn(Editor) -> AnyView + Send + Sync + 'static) -> AnyView {
        let shown = Memo::new(move |_| (self.source.read().is_some(), self.replaced.get()));
        dynamic(move || if shown.get().0 { untrack(|| self.json_view()) } else { untrack(|| visual(self)) })
    }

    fn json_view(self) -> AnyView {
        let write = move |source: String| {
            _ = parse(&source).map(|json| self.draft.json.set(json));
            self.source.set(Some(source));
        };
        let findings = move || match self.source.read().as_deref().map(parse) {
            Some(Err(cause)) => note("problem bad", cause),
            _ => {
                let found = self.draft.found.get();
                [placed_problems("bad", &found.problems), placed_problems("warn", &found.warnings)].into_any()
            }
        };
        view! {
            <div class="source stack">
                <TextArea label="JSON" value=Bind::new(move || self.source.get().unwrap_or_default(), write) class="mono" bare=true />
                <div role="status">{dynamic(findings)}</div>
            </div>
        }
        .into_any()
    }
}

impl Kind {
    /// The page that edits the thing with this id or, if the id is `new`, a blank one.
    pub fn edit(&'static self, id: &str, blank: fn() -> Value, draw: fn(Editor) -> AnyView) -> AnyView {
        if id == "new" {
            return draw(Editor::new(self, &Value::Null, blank()));
        }
        let path = format!("/api{}/{}", self.list, api::encode(id));
        let answer = load::<Value>(move || path.clone());
        // Once there is an editor it stays, with its draft, whatever a later answer says.
        let first = Memo::new(move |first: Option<&Option<_>>| first.cloned().flatten().or_else(|| answer.get()));
        let missing = move || first.read().is_none() && answer.failure().is_some_and(|failure| failure.status == 404);
        let gone = move || {
            view! {
                <Header title=tr("Not found", "找不到") back=((self.list_label)(), self.list) />
                <Empty icon=icons::SEARCH title=tr("It has been deleted, or never was", "它已被删除，或从未存在") />
            }
            .into_any()
        };
        let editor =
            move || first.get().map(|answer| untrack(|| draw(Editor::new(self, &answer, Value::Null)))).into_any();
        let waiting = move || first.read().is_none() && !missing();
        [when(missing, gone), when(waiting, move || answer.placeholder()), dynamic(editor)].into_any()
    }
}
