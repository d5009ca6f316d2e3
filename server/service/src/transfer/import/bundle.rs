//! What a file holds, once each thing in it has been checked.

use super::export_file::{ExportFile, Setup};
use super::nekobot;
use super::refusal::refusal;
use super::source::{Rest, Source, content_id};
use crate::editing::{Stored, check};
use crate::error::Result;
use crate::library::Library;
use cuecard::api::{ImportItem, ImportOutcome, ImportReport, Namesake};
use cuecard::model::{Action, Character, Group, Hook, TriggerMode, Workflow, WorldBook};
use cuecard::{Problem, Registry, lenient, make, say, text::clip, validate::MAX_HOOKS};
use serde_json::Value;
use std::collections::{HashMap, HashSet};

/// Each refusal takes more memory than its cause can take bytes, and an export has no limit on those.
const MAX_REFUSED: usize = 100_000;

pub struct Bundle {
    pub(super) hooks: Vec<Item<Hook>>,
    pub(super) characters: Vec<Item<Character>>,
    pub(super) books: Vec<Item<WorldBook>>,
    pub(super) workflows: Vec<Item<Workflow>>,
    pub(super) groups: Vec<Item<Group>>,
    pub(super) setup: Setup,
    pub(super) rest: Rest,
    pub report: ImportReport,
    /// What to do with a card that may be another version of a stored character.
    pub namesake: Namesake,
}

#[derive(Clone)]
pub struct Item<T> {
    pub path: String,
    pub thing: T,
    /// Its row in the report.
    pub place: usize,
}

impl Source {
    /// Validates each thing. A workflow that a hook calls must be in the file or in the library.
    pub fn check(self, registry: &Registry, library: Option<&Library>) -> Result<Bundle> {
        let Self { things, mut rest, mut report } = self;
        let setup =
            rest.export.as_mut().map(|export| export.check(&mut report.warnings)).transpose()?.unwrap_or_default();
        let mut things = Things { listed: things, export: rest.export.as_mut() };
        let brought = things.workflow_keys()?;
        let has_workflow =
            |key: &str| brought.contains(key) || library.is_some_and(|library| library.workflow(key).is_some());
        let mut checker = Checker { things, registry, has_workflow: &has_workflow };
        let hooks = checker.all::<Hook>(&mut report)?;
        let (characters, books) = (checker.all(&mut report)?, checker.all(&mut report)?);
        let (workflows, groups) = (checker.all(&mut report)?, checker.all(&mut report)?);
        // A Cuecard export's wildcards were written for Cuecard.
        if rest.export.is_none() {
            report.warnings.extend(hooks.iter().filter_map(wildcard_notice));
            report.warnings.extend(hooks.iter().filter_map(chat_name_notice));
        }
        Ok(Bundle { hooks, characters, books, workflows, groups, setup, rest, report, namesake: Namesake::Auto })
    }
}

/// The things that users write, wherever a source holds them.
struct Things<'a> {
    listed: Vec<(&'static str, String, Value)>,
    export: Option<&'a mut ExportFile>,
}

impl Things<'_> {
    /// Each with its place in the file.
    fn take(&mut self, kind: &'static str) -> Result<impl Iterator<Item = Result<(String, Value)>>> {
        let listed =
            self.listed.extract_if(.., move |(found, ..)| *found == kind).map(|(_, path, json)| Ok((path, json)));
        let exported = self.export.as_mut().map(|export| export.items(&format!("{kind}s"))).transpose()?;
        Ok(listed.chain(exported.into_iter().flatten()))
    }

    fn workflow_keys(&mut self) -> Result<HashSet<String>> {
        let keys_of = |json: &Value| ["id", "name"].map(|key| lenient::text(&json[key])).into_iter().flatten();
        let listed = self.listed.iter().filter(|(kind, ..)| *kind == Workflow::KIND);
        let mut keys: HashSet<String> = listed.flat_map(|(.., json)| keys_of(json)).collect();
        if let Some(export) = &mut self.export {
            for item in export.items("workflows")? {
                keys.extend(keys_of(&item?.1));
            }
        }
        Ok(keys)
    }
}

struct Checker<'a> {
    things: Things<'a>,
    registry: &'a Registry,
    has_workflow: &'a dyn Fn(&str) -> bool,
}

impl Checker<'_> {
    fn all<T: Stored>(&mut self, report: &mut ImportReport) -> Result<Vec<Item<T>>> {
        let (mut items, mut places) = (Vec::new(), HashMap::new());
        for (index, thing) in self.things.take(T::KIND)?.enumerate() {
            let (path, json) = &thing?;
            let mut checked = check(self.registry, self.has_workflow, T::read, json);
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
                    places.insert(id.clone(), path.clone());
                    row.outcome = ImportOutcome::Created;
                    items.push(Item { path: path.clone(), thing, place: report.items.len() });
                }
            }
            let label = clip(if row.name.is_empty() { &row.id } else { &row.name }, 60);
            report.warnings.extend(checked.problems.into_iter().map(|problem| refusal(&label, problem.under(path))));
            // A card's reader has said its own, with the card's paths.
            let is_said = |warning: &Problem| {
                path.is_empty() && ["bad_pattern", "never_matches"].contains(&warning.code.as_str())
            };
            let own = checked.warnings.into_iter().filter(|warning| !is_said(warning));
            report.warnings.extend(own.map(|Problem { path: inner, code, message, message_zh, .. }| {
                Problem::new(
                    &format!("{path}{inner}"),
                    &code,
                    say!("\"{label}\": {message}", "“{label}”：{message_zh}"),
                )
            }));
            report.items.push(row);
            within_limits(T::KIND, items.len(), index + 1 - items.len())?;
        }
        Ok(items)
    }
}

fn within_limits(kind: &str, taken: usize, refused: usize) -> Result<(), Problem> {
    if kind == Hook::KIND && taken > MAX_HOOKS {
        return Err(Problem::new(
            "",
            "too_many_hooks",
            say!("the limit is {MAX_HOOKS} hooks", "钩子最多 {MAX_HOOKS} 个"),
        ));
    }
    if refused > MAX_REFUSED {
        let message = say!(
            "the file is over the limit of {MAX_REFUSED} items that cannot be imported",
            "文件中无法导入的项目超过了 {MAX_REFUSED} 个的上限"
        );
        return Err(Problem::new(&format!("/{kind}s"), "too_many_refused", message));
    }
    Ok(())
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

fn chat_name_notice(Item { path, thing: hook, .. }: &Item<Hook>) -> Option<Problem> {
    let (name, theirs, ours) = (&hook.name, &hook.conversation_id, nekobot::conversation_id(&hook.conversation_id));
    let message = say!(
        "\"{name}\" is for the conversation {theirs}, whose state is kept under {ours} here; change it if your bot sends that id",
        "“{name}”限定在会话 {theirs}，而这个会话的状态在这里保存在 {ours} 下；如果机器人发送的是后者，请修改钩子"
    );
    (theirs.starts_with("qq") && *theirs != ours)
        .then(|| Problem::new(&format!("{path}/conversation_id"), "renamed_chat", message))
}
