//! What a file holds, once each thing in it has been checked.

use super::source::{Rest, Source, content_id, refusal};
use crate::{app, export, prelude::*, store::Library, stored::Stored};
use cuecard::Registry;
use std::collections::{HashMap, HashSet};

pub struct Bundle {
    pub(super) hooks: Vec<Item<Hook>>,
    pub(super) characters: Vec<Item<Character>>,
    pub(super) books: Vec<Item<WorldBook>>,
    pub(super) workflows: Vec<Item<Workflow>>,
    pub(super) groups: Vec<Item<Group>>,
    pub(super) rest: Rest,
    pub report: ImportReport,
}

pub struct Item<T> {
    pub path: String,
    pub thing: T,
    /// Its row in the report.
    pub place: usize,
}

impl Source {
    /// Validates each thing. A workflow that a hook calls must be in the file or in the library.
    pub fn check(self, registry: &Registry, library: Option<&Library>) -> Result<Bundle> {
        let Self { things, rest, mut report } = self;
        let brought = things.iter().filter(|(kind, ..)| *kind == Workflow::KIND);
        let brought: HashSet<String> =
            brought.flat_map(|(.., json)| [&json["id"], &json["name"]]).filter_map(lenient::text).collect();
        let has_workflow =
            |key: &str| brought.contains(key) || library.is_some_and(|library| library.workflow(key).is_some());
        let checker = Checker { things: &things, registry, has_workflow: &has_workflow };
        let (hooks, characters, books) =
            (checker.all::<Hook>(&mut report), checker.all(&mut report), checker.all(&mut report));
        let (workflows, groups) = (checker.all(&mut report), checker.all(&mut report));
        if hooks.len() > validate::MAX_HOOKS {
            let most = validate::MAX_HOOKS;
            return Err(
                Problem::new("", "too_many_hooks", say!("the limit is {most} hooks", "钩子最多 {most} 个")).into()
            );
        }
        // A Cuecard export's wildcards were written for Cuecard.
        if !report.formats.iter().any(|format| format == export::FORMAT) {
            report.warnings.extend(hooks.iter().filter_map(wildcard_notice));
        }
        Ok(Bundle { hooks, characters, books, workflows, groups, rest, report })
    }
}

struct Checker<'a> {
    things: &'a [(&'static str, String, Value)],
    registry: &'a Registry,
    has_workflow: &'a dyn Fn(&str) -> bool,
}

impl Checker<'_> {
    fn all<T: Stored>(&self, report: &mut ImportReport) -> Vec<Item<T>> {
        let (mut items, mut places) = (Vec::new(), HashMap::new());
        for (_, path, json) in self.things.iter().filter(|(kind, ..)| *kind == T::KIND) {
            let mut checked = app::check(self.registry, self.has_workflow, T::read, json);
            let [id, name] = ["id", "name"].map(|key| lenient::text(&json[key]).unwrap_or_default());
            let mut row = make!(ImportItem { kind: T::KIND.into(), id, name, outcome: ImportOutcome::Refused });
            if let Some(mut thing) = checked.value {
                let (id, _) = thing.id_and_name();
                if id.is_empty() {
                    *id = content_id(T::PREFIX, json);
                }
                row.id.clone_from(id);
                if let Some(first) = places.get(id.as_str()) {
                    checked.problems.push(Problem::new(
                        "/id",
                        "id_taken",
                        say!("{first} has the same id", "ID 与 {first} 重复"),
                    ));
                } else {
                    places.insert(id.clone(), path);
                    row.outcome = ImportOutcome::Created;
                    items.push(Item { path: path.clone(), thing, place: report.items.len() });
                }
            }
            let label = clip(if row.name.is_empty() { &row.id } else { &row.name }, 60);
            report.warnings.extend(checked.problems.into_iter().map(|problem| refusal(&label, problem.under(path))));
            // A card's reader has said its own, with the card's paths.
            let own = checked.warnings.into_iter().filter(|warning| !path.is_empty() || warning.code != "bad_pattern");
            report.warnings.extend(own.map(|Problem { path: inner, code, message, message_zh, .. }| {
                Problem::new(
                    &format!("{path}{inner}"),
                    &code,
                    say!("\"{label}\": {message}", "“{label}”：{message_zh}"),
                )
            }));
            report.items.push(row);
        }
        items
    }
}

fn wildcard_notice(Item { path, thing: hook, .. }: &Item<Hook>) -> Option<Problem> {
    let (name, event) = (&hook.name, &hook.event);
    let changes_state = hook
        .actions
        .iter()
        .any(|action| matches!(action, Action::Delta { .. } | Action::MemoryWrite(_) | Action::Workflow { .. }));
    let message = say!(
        "\"{name}\" changes state on every event that matches the wildcard {event}, where NekoBot ran it once a turn; for that, set its trigger mode to once_per_turn",
        "“{name}”会在每个匹配通配符 {event} 的事件上改变状态，而 NekoBot 每轮只运行一次；如需保持，请把触发方式设为“每轮一次”"
    );
    (changes_state && event.ends_with('*') && hook.trigger_mode == TriggerMode::Always)
        .then(|| Problem::new(&format!("{path}/event"), "wildcard_changes_state", message))
}
