//! Importing files: first a report of what would change, then the import itself.

use crate::{
    i18n::count,
    prelude::*,
    rule::{Names, sentence},
};
use cuecard::api::{ImportCounts, ImportItem, ImportOutcome, ImportReport};
use leptos::{ev, task::spawn_local};
use send_wrapper::SendWrapper;

/// A report names this many things, the refused ones first.
const MOST_ITEMS: usize = 50;

#[derive(Clone)]
struct Upload {
    file: SendWrapper<web_sys::File>,
    report: Result<ImportReport, Failure>,
    /// What to do if a character of the same name exists: `update`, `add`, or empty until the user chooses.
    namesake: String,
}

#[derive(Clone, Copy)]
struct Import {
    open: RwSignal<bool>,
    busy: RwSignal<bool>,
    /// Whether a file is being dragged over the page.
    hovering: RwSignal<bool>,
    uploads: RwSignal<Vec<Upload>>,
}

/// A button that opens the import dialog. Dropping a file on any page opens it too.
pub fn button(label: &'static str) -> AnyView {
    view! { <Button icon=icons::UPLOAD label on_click=|| tab().importing.set(true) /> }.into_any()
}

/// The tab's one import dialog.
pub fn dialog() -> AnyView {
    let flag = || RwSignal::new(false);
    let import = Import { open: tab().importing, busy: flag(), hovering: flag(), uploads: RwSignal::default() };
    Effect::new(move || import.accept_drops());
    Effect::new(move || _ = (!import.open.get()).then(|| import.uploads.set(Vec::new())));
    view! {
        {when(move || import.hovering.get(), || note("drop-veil", tr("Drop to see what it holds", "松开即可查看文件内容")))}
        <Dialog title=tr("Import", "导入") open=import.open class="import">{import.content()}</Dialog>
    }
    .into_any()
}

async fn send(file: &web_sys::File, dry_run: &str, namesake: &str) -> Result<ImportReport, Failure> {
    let path = api::url("/api/import", &[("dry_run", dry_run), ("name", &file.name()), ("namesake", namesake)]);
    Ok(api::read(&api::upload(&path, file).await?))
}

impl Import {
    fn accept_drops(self) {
        let holds_files =
            |event: &ev::DragEvent| event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0));
        let listeners = [
            window_event_listener(ev::dragover, move |event| {
                if holds_files(&event) {
                    event.prevent_default();
                    self.hovering.set(true);
                }
            }),
            window_event_listener(ev::dragleave, move |event| {
                _ = event.related_target().is_none().then(|| self.hovering.set(false))
            }),
            window_event_listener(ev::drop, move |event| {
                if holds_files(&event) {
                    event.prevent_default();
                    self.hovering.set(false);
                    self.examine(event.data_transfer().and_then(|data| data.files()));
                }
            }),
        ];
        on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
    }

    fn examine(self, files: Option<web_sys::FileList>) {
        let files: Vec<_> = files.iter().flat_map(|files| (0..files.length()).filter_map(|at| files.get(at))).collect();
        if files.is_empty() || self.busy.get() {
            return;
        }
        self.uploads.set(Vec::new());
        self.open.set(true);
        self.busy.set(true);
        spawn_local(async move {
            for file in files {
                let report = send(&file, "true", "").await;
                self.uploads.write().push(Upload { file: SendWrapper::new(file), report, namesake: String::new() });
            }
            self.busy.set(false);
        });
    }

    /// Repeats a file's dry run with the user's choice about the character of the same name.
    fn answer(self, index: usize, namesake: &'static str) {
        let Some(Upload { file, .. }) = self.uploads.read().get(index).cloned() else { return };
        self.busy.set(true);
        spawn_local(async move {
            let report = send(&file, "true", namesake).await;
            if let Some(upload) = self.uploads.write().get_mut(index) {
                *upload = Upload { file, report, namesake: namesake.into() };
            }
            self.busy.set(false);
            focus(".import footer .primary");
        });
    }

    fn question(self, index: usize, upload: &Upload) -> AnyView {
        let is_open = upload.report.iter().flat_map(|report| &report.items).any(|item| !item.could_update.is_empty());
        if !is_open && upload.namesake.is_empty() {
            return ().into_any();
        }
        let choice = |namesake: &'static str, label: &'static str| {
            view! {
                <button type="button" class="button small" aria-pressed=(upload.namesake == namesake).to_string()
                    disabled=self.busy on:click=move |_| self.answer(index, namesake)>{label}</button>
            }
        };
        view! {
            <div class="row">
                {choice("update", tr("Update the character here", "更新现有的角色"))}
                {choice("add", tr("Keep both", "两个都保留"))}
            </div>
        }
        .into_any()
    }

    fn save(self) {
        self.busy.set(true);
        spawn_local(async move {
            let (mut failed, mut saved) = (Vec::new(), Vec::new());
            for Upload { file, namesake, .. } in self.uploads.get().into_iter().filter(|upload| upload.report.is_ok()) {
                match send(&file, "", &namesake).await {
                    Ok(report) => saved.push(outcome(&report)),
                    report => failed.push(Upload { file, report, namesake }),
                }
            }
            self.open.set(!failed.is_empty());
            self.uploads.set(failed);
            self.busy.set(false);
            if !saved.is_empty() {
                notify(saved.join(tr("; ", "；")));
                reload_all();
            }
        });
    }

    fn content(self) -> AnyView {
        let names = Names::load();
        let choose = move |event: ev::Event| {
            let input = event_target::<web_sys::HtmlInputElement>(&event);
            self.examine(input.files());
            // Clear the input, so that choosing the same file again fires another change event.
            input.set_value("");
        };
        let usable = move || self.uploads.read().iter().any(|upload| upload.report.is_ok());
        let state = move || match (self.busy.get(), usable()) {
            (true, _) => tr("Working…", "处理中…"),
            (_, true) => tr("Nothing is saved yet.", "还没有保存任何内容。"),
            _ => "",
        };
        let formats = tr(
            "Character cards, lorebooks, NekoBot's files or a zip of its folder, or a Cuecard export",
            "角色卡、世界书、NekoBot 的文件或整个目录的 zip，或 Cuecard 导出的文件",
        );
        view! {
            <label class="drop-zone">
                <input type="file" multiple class="unseen" on:change=choose />
                {icon(icons::UPLOAD)}
                <strong>{tr("Drop files here, or choose them", "把文件拖到这里，或点击选择")}</strong>
                <span class="help">{formats}</span>
            </label>
            {dynamic(move || {
                let section = |(index, file)| upload(file, self.question(index, file), names);
                self.uploads.read().iter().enumerate().map(section).collect_view().into_any()
            })}
            <footer>
                <span class="help grow" role="status">{state}</span>
                <Button label=tr("Cancel", "取消") on_click=move || self.open.set(false) />
                <Button class="primary" label=tr("Import", "导入") disabled=Signal::derive(move || self.busy.get() || !usable())
                    on_click=move || self.save() />
            </footer>
        }
        .into_any()
    }
}

/// "Imported 3 hooks", without counting what was already here.
fn outcome(report: &ImportReport) -> String {
    let mut new = report.imported.clone();
    let is_kept = |item: &&ImportItem| item.outcome == ImportOutcome::Unchanged;
    let kept = |kind: &str| report.items.iter().filter(is_kept).filter(|item| item.kind == kind).count() as u64;
    for (count, kind) in [
        (&mut new.hooks, "hook"),
        (&mut new.characters, "character"),
        (&mut new.world_books, "world_book"),
        (&mut new.workflows, "workflow"),
        (&mut new.groups, "group"),
    ] {
        *count = count.saturating_sub(kept(kind));
    }
    if kept("world_book") > 0 {
        // The report does not say which book an entry is in.
        new.entries = 0;
    }
    match summary(&new) {
        _ if new == ImportCounts::default() && report.items.iter().any(|item| is_kept(&item)) => {
            tr("Nothing changed: it was all here already", "没有变化：这些内容都已经在这里了").into()
        }
        new => trf!("Imported {new}", "已导入 {new}"),
    }
}

/// "3 hooks, 1 character".
fn summary(counts: &ImportCounts) -> String {
    let kinds = [
        (counts.hooks, "hook", "hooks", "个钩子"),
        (counts.characters, "character", "characters", "个角色"),
        (counts.world_books, "world book", "world books", "本世界书"),
        (counts.entries, "entry", "entries", "个条目"),
        (counts.workflows, "workflow", "workflows", "个工作流"),
        (counts.groups, "group", "groups", "个群聊"),
        (counts.logs, "past run", "past runs", "条运行记录"),
        (counts.marks, "once-mark", "once-marks", "个一次性标记"),
        (counts.states, "state", "states", "份状态"),
        (counts.memories, "memory", "memories", "条记忆"),
    ];
    let parts: Vec<_> =
        kinds.iter().filter(|kind| kind.0 > 0).map(|&(n, one, many, zh)| count(n, one, many, zh)).collect();
    if parts.is_empty() { tr("nothing", "0 项").into() } else { parts.join(tr(", ", "、")) }
}

fn item(item: &ImportItem) -> AnyView {
    let (tone, outcome) = match item.outcome {
        ImportOutcome::Created => ("good", tr("New", "新增")),
        ImportOutcome::Updated if !item.changes.is_empty() => ("warn", tr("Updates", "更新")),
        ImportOutcome::Updated => ("warn", tr("Replaces", "覆盖")),
        ImportOutcome::Refused => ("bad", tr("Refused", "无法导入")),
        _ => ("", tr("Unchanged", "无变化")),
    };
    let name = if item.name.is_empty() { &item.id } else { &item.name };
    let changes = item.changes.iter().map(|field| part_name(field)).collect::<Vec<_>>().join(tr(", ", "、"));
    let changes = (!changes.is_empty()).then(|| note("help", trf!("Differs in: {changes}", "不同之处：{changes}")));
    view! { <li><div class="grow">{note("clip", name)}{changes}</div>{badge(tone, outcome)}</li> }.into_any()
}

/// One of a card's hooks or workflows, as a sentence. `all` are those of the card.
fn rule(item: &ImportItem, all: &[&ImportItem], names: Names) -> AnyView {
    // The workflows are not stored yet, so the sentence is given their names in place of their ids.
    let workflows = all.iter().filter(|other| other.kind == "workflow");
    let named = |text: String, workflow: &&ImportItem| {
        text.replace(&json!(workflow.id).to_string(), &json!(workflow.name).to_string())
    };
    let mut rule: Value = workflows.fold(json!(item.rule).to_string(), named).parse().unwrap_or_default();
    rule["scope"].take();
    let words = if item.kind == "hook" { sentence::hook(&rule, names) } else { sentence::workflow(&rule, names) };
    view! {
        <li>
            <div class="row">
                <strong class="grow clip">{item.name.clone()}</strong>
                {(rule["enabled"] == false).then(|| badge("warn", tr("Switched off", "已关闭")))}
            </div>
            <p class="sentence">{sentence::show(&words)}</p>
        </li>
    }
    .into_any()
}

fn part_name(field: &str) -> &str {
    cuecard::catalog::label(cuecard::catalog::CARD_PARTS, field, lang())
}

fn upload(upload: &Upload, question: AnyView, names: Names) -> AnyView {
    let body = match &upload.report {
        Err(failure) if failure.error.problems.is_empty() => note("problem bad", failure.text()),
        Err(failure) => placed_problems("bad", &failure.error.problems),
        Ok(report) => {
            // A card's rules are all shown, since this is where the owner agrees to them.
            let (rules, others): (Vec<_>, Vec<_>) = report.items.iter().partition(|item| item.rule.is_some());
            let more = others.len().saturating_sub(MOST_ITEMS);
            let (refused, rest): (Vec<_>, Vec<_>) =
                others.into_iter().partition(|item| item.outcome == ImportOutcome::Refused);
            let (errors, warnings): (Vec<_>, Vec<_>) =
                report.warnings.iter().cloned().partition(|problem| problem.code == "refused");
            view! {
                {note("muted", capital(&summary(&report.imported)))}
                {placed_problems("bad", &errors)}
                {placed_problems("warn", &warnings)}
                <ul class="items">{refused.into_iter().chain(rest).take(MOST_ITEMS).map(item).collect_view()}</ul>
                {(more > 0).then(|| note("help", trf!("and {more} more", "还有 {more} 项")))}
                {(!rules.is_empty()).then(|| view! {
                    <h4>{tr("Its rules, which apply to this character alone", "它的规则（只对这个角色生效）")}</h4>
                    <ul class="rules">{rules.iter().map(|item| rule(item, &rules, names)).collect_view()}</ul>
                })}
            }
            .into_any()
        }
    };
    view! { <section class="report"><h3>{upload.file.name()}</h3>{body}{question}</section> }.into_any()
}
