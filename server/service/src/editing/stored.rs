//! The five things that users write. The routes and the import read, check and save each of them the same way.

use super::edit::Edit;
use super::{calls, renames, secrets};
use crate::error::{Error, Result};
use crate::library::Library;
use cuecard::api::ThingKind;
use cuecard::model::{Action, Character, Group, Hook, Workflow, WorldBook};
use cuecard::prompt::{lore, upkeep};
use cuecard::validate::{self, Checked, Context};
use cuecard::{Problem, Registry, lenient, say};
use serde::Serialize;
use serde_json::Value;
use std::sync::Arc;

pub trait Stored: Clone + PartialEq + Serialize + Send + Sync + 'static {
    const KIND: &str;
    /// What generated ids start with.
    const PREFIX: &str;
    /// In English and in Chinese.
    const NOUN: [&'static str; 2];

    fn read(json: &Value, context: &Context) -> Checked<Self>;
    fn id_and_name(&mut self) -> (&mut String, &mut String);
    fn held(library: &Library, id: &str) -> Option<Self>;
    fn save(self, edit: &mut Edit<'_>) -> impl Future<Output = Result<Self>> + Send;

    /// Takes from the stored one what no edit changes, and puts secrets away.
    fn settle(self, _: &mut Edit, _old: Option<&Self>) -> Result<Self> {
        Ok(self)
    }

    /// Warns of what only the library can tell.
    fn review(&self, _: &Library) -> Vec<Problem> {
        Vec::new()
    }

    /// Whether another of its kind has its name, so that lists show two that look alike.
    fn has_namesake(&self, _: &Library) -> bool {
        false
    }

    fn find(library: &Library, id: &str) -> Result<Self> {
        Self::held(library, id).ok_or(Error::NotFound(Self::NOUN[0], Self::NOUN[1]))
    }
}

/// Validates something against a program's custom actions and some workflows.
pub fn check<T>(
    registry: &Registry,
    has_workflow: &dyn Fn(&str) -> bool,
    read: validate::Reader<T>,
    json: &Value,
) -> Checked<T> {
    let is_custom_action = &|name: &str| registry.names().any(|known| known == name);
    read(json, &Context { is_custom_action, has_workflow, thorough: true })
}

macro_rules! named {
    ($kind:literal, $prefix:literal, $noun:expr) => {
        const KIND: &str = $kind;
        const PREFIX: &str = $prefix;
        const NOUN: [&'static str; 2] = $noun;

        fn id_and_name(&mut self) -> (&mut String, &mut String) {
            (&mut self.id, &mut self.name)
        }
    };
}

/// Reads a thing whose types say nearly all; `check` does the rest. The id stands in for a missing name.
fn plain<T: Stored + Default + serde::de::DeserializeOwned>(
    json: &Value,
    check: impl FnOnce(&mut T, &mut Vec<Problem>) -> Result<(), Problem>,
) -> Checked<T> {
    let mut warnings = crate::json::unknown_keys(json, &T::default());
    let read = lenient::read::<T>(json.clone()).and_then(|mut thing| {
        let (id, name) = thing.id_and_name();
        *id = id.trim().into();
        validate::stored_id(id)?;
        if name.trim().is_empty() {
            name.clone_from(id);
        }
        if name.is_empty() {
            return Err(Problem::new("/name", "required", say!("name is required", "请填写名称")));
        }
        check(&mut thing, &mut warnings).map(|()| thing)
    });
    Checked { problems: read.as_ref().err().cloned().into_iter().collect(), value: read.ok(), warnings }
}

fn within(path: &str, value: f64, most: f64) -> Result<(), Problem> {
    let message =
        say!("{value} is out of range: it must be from 0 to {most}", "{value} 超出范围：应在 0 到 {most} 之间");
    if (0.0..=most).contains(&value) { Ok(()) } else { Err(Problem::new(path, "out_of_range", message)) }
}

fn quiet_hours(hours: &[String]) -> Result<(), Problem> {
    const PATH: &str = "/initiative/quiet_hours";
    if ![0, 2].contains(&hours.len()) {
        let message = say!(
            "give a start and an end, such as [\"23:00\", \"08:00\"]",
            "请填写开始和结束时间，如 [\"23:00\", \"08:00\"]"
        );
        return Err(Problem::new(PATH, "bad_range", message));
    }
    for (index, time) in hours.iter().enumerate() {
        validate::minute_of_day(time).map_err(|problem| problem.under(&format!("{PATH}/{index}")))?;
    }
    Ok(())
}

fn has_webhook(hook: &Hook) -> bool {
    hook.all_actions().any(|action| matches!(action, Action::Webhook { .. }))
}

impl Stored for Hook {
    named!("hook", "hk", ["Hook", "钩子"]);

    fn read(json: &Value, context: &Context) -> Checked<Self> {
        let mut checked = validate::hook(json, context);
        if let Some(cause) = json[crate::library::UNREADABLE]["cause"].as_str() {
            let message = say!(
                "this version cannot read the stored hook, which is switched off and kept under \"unreadable\": {cause}",
                "当前版本无法读取保存的钩子，已将其停用并保留在“unreadable”中：{cause}"
            );
            checked.warnings.insert(0, Problem::new("/unreadable", "unreadable", message));
        }
        if let Some(key) = json[cuecard::validate::NEW_CONDITION].as_str().filter(|_| json["enabled"] == false) {
            let message = say!(
                "the upgrade switched this hook off: it never fired, and \"{key}\" has since become a real condition",
                "升级时停用了这个钩子：它从未触发过，而“{key}”现在已是有效的条件"
            );
            checked.warnings.insert(0, Problem::new("/conditions", "new_condition", message));
        }
        checked
    }

    fn held(library: &Library, id: &str) -> Option<Self> {
        library.hook(id).ok().cloned()
    }

    fn settle(self, edit: &mut Edit, old: Option<&Self>) -> Result<Self> {
        let mut hook = if has_webhook(&self) { secrets::seal(edit, self)? } else { self };
        if let Some(old) = old {
            (hook.revision, hook.created_at, hook.updated_at) = (old.revision, old.created_at, old.updated_at);
        }
        Ok(hook)
    }

    fn review(&self, library: &Library) -> Vec<Problem> {
        let mut warnings = if has_webhook(self) { secrets::missing(self, library) } else { Vec::new() };
        let name = &self.character_id;
        let is_shared = |named: &&Arc<Character>| named.id != *name && library.id_for_name(name).is_none();
        if let Some(Character { id, .. }) = library.character(name).filter(is_shared).map(AsRef::as_ref) {
            let message = say!(
                "several characters are named \"{name}\", so the hook needs an id, such as {id}",
                "有多个角色叫“{name}”，请改用 ID，比如 {id}"
            );
            warnings.push(Problem::new("/character_id", "name_for_id", message));
        }
        warnings
    }

    async fn save(self, edit: &mut Edit<'_>) -> Result<Self> {
        edit.save_hook(self).await
    }
}

impl Stored for Workflow {
    named!("workflow", "wf", ["Workflow", "工作流"]);

    fn held(library: &Library, id: &str) -> Option<Self> {
        library.workflows.get(id).map(|held| Self::clone(held))
    }

    async fn save(self, edit: &mut Edit<'_>) -> Result<Self> {
        if let Some(old) = Self::held(&edit.library, &self.id).filter(|old| old.name != self.name) {
            renames::workflow(edit, &old).await?;
        }
        edit.discard_from_trash(ThingKind::Workflow, &self.id);
        edit.put(&self);
        Ok(self)
    }

    fn read(json: &Value, context: &Context) -> Checked<Self> {
        let mut checked = validate::workflow(json, context);
        checked.warnings.extend(crate::json::unknown_keys(json, &Self::default()));
        checked
    }

    fn settle(self, edit: &mut Edit, _: Option<&Self>) -> Result<Self> {
        secrets::seal(edit, self)
    }

    fn review(&self, library: &Library) -> Vec<Problem> {
        [secrets::missing(self, library), calls::loops(self, library)].concat()
    }

    fn has_namesake(&self, library: &Library) -> bool {
        library.workflows.iter().any(|other| other.name == self.name && other.id != self.id)
    }
}

impl Stored for Character {
    named!("character", "chr", ["Character", "角色"]);

    fn held(library: &Library, id: &str) -> Option<Self> {
        library.characters.get(id).map(|held| Self::clone(held))
    }

    async fn save(self, edit: &mut Edit<'_>) -> Result<Self> {
        if let Some(old) = Self::held(&edit.library, &self.id) {
            renames::tiers(edit, &old, &self).await?;
            if old.name != self.name {
                renames::character(edit, &old).await?;
            }
        }
        edit.put(&self);
        Ok(self)
    }

    fn read(json: &Value, _: &Context) -> Checked<Self> {
        plain(json, |character: &mut Self, _| {
            validate::numbers(character, json)?;
            for (&stat, decay) in &character.decay {
                if let Some(key) = ["baseline", "per_day"].iter().find(|key| json["decay"][stat.key()][key].is_null()) {
                    let message = say!("a drift needs both its speed and its goal", "“每天回归”和“回归到”要一起填写");
                    return Err(Problem::new(&format!("/decay/{}/{key}", stat.key()), "required", message));
                }
                within(&format!("/decay/{}/baseline", stat.key()), decay.baseline, stat.max())?;
                within(&format!("/decay/{}/per_day", stat.key()), decay.per_day, 1e9)?;
            }
            for (stat, cap) in &character.daily_gain_cap {
                within(&format!("/daily_gain_cap/{}", stat.key()), *cap, 1e9)?;
            }
            within("/auto_memory_turns", character.auto_memory_turns.into(), upkeep::MOST_TURNS.into())?;
            character.initiative.iter().try_for_each(|initiative| quiet_hours(&initiative.quiet_hours))?;
            within("/self_report_cap", character.self_report_cap, 100.0)
        })
    }

    fn review(&self, library: &Library) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for (index, id) in self.world_book_ids.iter().enumerate().filter(|(_, id)| library.books.get(id).is_none()) {
            let message = say!("the world book \"{id}\" is missing", "找不到世界书“{id}”");
            warnings.push(Problem::new(&format!("/world_book_ids/{index}"), "missing_book", message));
        }
        if let Some(other) = library.character(&self.name).filter(|other| other.id != self.id) {
            let (name, theirs) = (&self.name, &other.id);
            let message = say!(
                "a bot that asks for \"{name}\" gets the character {theirs}, and hooks that use the name fire for neither; rename or delete one of the two",
                "机器人按名字“{name}”找到的是另一个角色 {theirs}，用这个名字的钩子对两者都不生效；请给其中一个改名，或删掉它"
            );
            warnings.push(Problem::new("/name", "name_taken", message));
        }
        if !["", "default"].contains(&self.model_id.as_str()) && library.models.get(&self.model_id).is_none() {
            let id = &self.model_id;
            let message = say!("the model \"{id}\" is missing", "找不到模型“{id}”");
            warnings.push(Problem::new("/model_id", "missing_model", message));
        }
        warnings
    }
}

impl Stored for WorldBook {
    named!("world_book", "wb", ["World book", "世界书"]);

    fn held(library: &Library, id: &str) -> Option<Self> {
        library.books.get(id).map(|held| held.to_world_book())
    }

    async fn save(self, edit: &mut Edit<'_>) -> Result<Self> {
        edit.put(&self);
        Ok(self)
    }

    fn has_namesake(&self, library: &Library) -> bool {
        library.books.iter().any(|other| other.name() == self.name && other.id() != self.id)
    }

    fn read(json: &Value, context: &Context) -> Checked<Self> {
        plain(json, |book: &mut Self, warnings| {
            let mut taken = std::collections::HashSet::new();
            for (index, entry) in book.entries.iter_mut().enumerate() {
                within(&format!("/entries/{index}/probability"), entry.probability, 1.0)?;
                let mut spare = (index + 1..).map(|number| format!("e{number}"));
                while entry.id.is_empty() || !taken.insert(entry.id.clone()) {
                    entry.id = spare.next().unwrap_or_default();
                }
            }
            warnings.extend(lore::check_conditions(book, context)?);
            warnings.extend(lore::review(book));
            Ok(())
        })
    }

    /// A client that knows nothing of authors must not make an entry outlive its author's erasure.
    fn settle(mut self, _: &mut Edit, old: Option<&Self>) -> Result<Self> {
        let authored = old.iter().flat_map(|old| &old.entries).filter(|entry| entry.author.is_some());
        let authors: std::collections::HashMap<_, _> = authored.map(|entry| (&entry.id, &entry.author)).collect();
        for entry in self.entries.iter_mut().filter(|entry| entry.author.is_none()) {
            entry.author = authors.get(&entry.id).and_then(|author| Option::clone(author));
        }
        Ok(self)
    }
}

impl Stored for Group {
    named!("group", "grp", ["Group", "群聊"]);

    fn held(library: &Library, id: &str) -> Option<Self> {
        library.groups.get(id).map(|held| Self::clone(held))
    }

    async fn save(self, edit: &mut Edit<'_>) -> Result<Self> {
        edit.discard_from_trash(ThingKind::Group, &self.id);
        edit.put(&self);
        Ok(self)
    }

    fn has_namesake(&self, library: &Library) -> bool {
        library.groups.iter().any(|other| other.name == self.name && other.id != self.id)
    }

    fn read(json: &Value, _: &Context) -> Checked<Self> {
        plain(json, |group: &mut Self, _| {
            for (index, id) in group.character_ids.iter().enumerate() {
                validate::id(&format!("/character_ids/{index}"), id)?;
            }
            validate::id("/narrator_id", &group.narrator_id)
        })
    }

    fn settle(mut self, _: &mut Edit, old: Option<&Self>) -> Result<Self> {
        if let Some(old) = old {
            (self.turn_count, self.last_speaker) = (old.turn_count, old.last_speaker.clone());
        }
        Ok(self)
    }
}
