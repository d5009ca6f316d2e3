//! Takes in the rules that a card brings, so that they can neither touch another character nor spend or leak unasked.

mod approval;
mod binding;

use super::refusal::refusal;
use crate::editing::{Edit, Stored, check};
use crate::error::Result;
use crate::json;
use crate::library::Library;
use crate::transfer::pack::{NUMBERS, Pack, SETTINGS, VERSION, bound_id, own_id};
use binding::Binder;
use cuecard::api::{ImportItem, ImportOutcome, ImportReport};
use cuecard::model::{Character, Hook, Workflow, WorldBook};
use cuecard::validate::Checked;
use cuecard::{Problem, Registry, lenient, make, say, text::clip};
use cuecard_store::digest;
use serde_json::{Value, json};
use std::collections::HashSet;

/// The key, among a character's `card_digests`, of its card's rules.
pub const RULES: &str = "rules";
/// The key of those rules as they were stored, by which a newer card tells whether they have been edited here.
const RULES_AS_STORED: &str = "rules_as_stored";
const PATH: &str = "/data/extensions/cuecard";
/// Of hooks, of workflows and of books. An owner has to be able to read through what they import.
const MAX_THINGS: usize = 2000;

/// Takes the rules out of a card. Its `character_book` goes too, if that is only a copy of the rules' books.
pub fn take(card: &mut Value, warnings: &mut Vec<Problem>) -> Option<Pack> {
    let written = card.pointer_mut("/data/extensions")?.as_object_mut()?.shift_remove("cuecard")?;
    let mut pack = read(written).map_err(|problem| warnings.push(refusal("rules", problem.under(PATH)))).ok()?;
    let contents = |books: &[Value]| {
        let entries = books.iter().filter_map(|book| book["entries"].as_array()).flatten();
        let mut all: Vec<String> = entries.map(|entry| entry["content"].to_string()).collect();
        all.sort_unstable();
        all
    };
    match card["data"].get_mut("character_book") {
        // It was edited in another program, which knew nothing of the other copy.
        Some(book) if contents(std::slice::from_ref(book)) != contents(&pack.books) => pack.books.clear(),
        Some(book) => _ = book.take(),
        None => {}
    }
    Some(pack)
}

fn read(written: Value) -> Result<Pack, Problem> {
    let pack: Pack = lenient::read(written)?;
    if pack.version > VERSION {
        return Err(Problem::new(
            "/version",
            "newer_format",
            say!("they are from a newer Cuecard", "它们来自更新版本的 Cuecard"),
        ));
    }
    if [&pack.hooks, &pack.workflows, &pack.books].iter().any(|list| list.len() > MAX_THINGS) {
        let message = say!(
            "a card is limited to {MAX_THINGS} hooks, workflows and books each",
            "一张角色卡的钩子、工作流和世界书各不能超过 {MAX_THINGS} 个"
        );
        return Err(Problem::new("", "too_many", message));
    }
    Ok(pack)
}

/// Stands for a card's rules. Empty for a card that has none.
pub fn digest_of(pack: Option<&Pack>) -> String {
    pack.map(|pack| digest(&[&json::text(pack)])).unwrap_or_default()
}

/// [`digest_of`] the card that a stored character's rules came from, unless they have been edited here.
pub fn digest_here(library: &Library, character: &Character) -> String {
    match character.card_digests.get(RULES).filter(|rules| !rules.is_empty()) {
        Some(rules) if character.card_digests.get(RULES_AS_STORED) == Some(&as_stored(library, character)) => {
            rules.clone()
        }
        Some(_) => "edited".into(),
        None => String::new(),
    }
}

/// What came with a character's card, oldest first.
fn hooks_of<'a>(library: &'a Library, character_id: &str) -> Vec<&'a Hook> {
    let mut rules = library.rules.select(|rule| own_id(character_id, &rule.hook.id).is_some());
    rules.sort_by_key(|rule| rule.order);
    rules.into_iter().map(|rule| &rule.hook).collect()
}

fn workflows_of(library: &Library, character_id: &str) -> Vec<Workflow> {
    library.workflows.all().into_iter().filter(|workflow| own_id(character_id, &workflow.id).is_some()).collect()
}

/// A hook without what says nothing of its meaning: whether it is switched on, and when it was saved.
fn meaning(hook: &Hook) -> Value {
    let mut fields = json::object(json!(hook));
    fields.retain(|key, _| !["enabled", "revision", "created_at", "updated_at"].contains(&key.as_str()));
    fields.into()
}

fn as_stored(library: &Library, character: &Character) -> String {
    let hooks: Vec<Value> = hooks_of(library, &character.id).into_iter().map(meaning).collect();
    let books = character.world_book_ids.iter().filter(|id| own_id(&character.id, id).is_some());
    let entries =
        books.filter_map(|id| library.books.get(id)).flat_map(|book| book.entries()).filter(|entry| entry.from_card);
    let lore: Vec<_> = entries.map(|entry| (&entry.content, &entry.keywords)).collect();
    digest(&[&json::text(&(hooks, workflows_of(library, &character.id), lore, &character.variables, &character.tiers))])
}

/// Saves a card's rules for its character, which the edit already holds, in place of an earlier version's. Does nothing
/// unless that character has just been made from the card, or updated by it. `before` is the library without the card.
pub async fn save(
    edit: &mut Edit<'_>,
    before: &Library,
    registry: &Registry,
    character_id: &str,
    pack: Option<&Pack>,
    report: &mut ImportReport,
) -> Result<()> {
    let rules_in = |library: &Library| library.characters.get(character_id)?.card_digests.get(RULES).cloned();
    let (earlier, wanted) = (rules_in(before), digest_of(pack));
    let mut character = Character::find(&edit.library, character_id)?;
    if rules_in(&edit.library).as_ref() != Some(&wanted) || earlier.clone().unwrap_or_default() == wanted {
        // An update replaces the digests with the card's, which lack this one.
        let kept = before.characters.get(character_id).and_then(|held| held.card_digests.get(RULES_AS_STORED));
        if let Some(kept) = kept.filter(|_| !character.card_digests.contains_key(RULES_AS_STORED)) {
            character.card_digests.insert(RULES_AS_STORED.into(), kept.clone());
            edit.put(&character);
        }
        return Ok(());
    }
    let pack = pack.cloned().unwrap_or_default();
    let mut saving =
        Saving { edit, before, registry, binder: Binder::new(&character, &pack), saved: HashSet::new(), report };
    character = saving.with_fields(character, &pack, before.characters.get(character_id).is_none());
    saving.books(&mut character, &pack.books);
    saving.workflows(&pack.workflows);
    saving.hooks(&pack.hooks).await?;
    saving.drop_what_is_gone(&mut character);
    character.card_digests.insert(RULES_AS_STORED.into(), as_stored(&edit.library, &character));
    edit.put(&character);
    Ok(())
}

struct Saving<'a, 'e> {
    edit: &'a mut Edit<'e>,
    before: &'a Library,
    registry: &'a Registry,
    binder: Binder,
    /// The kind and id of each thing of this version.
    saved: HashSet<(&'static str, String)>,
    report: &'a mut ImportReport,
}

impl Saving<'_, '_> {
    /// The owner's own variables and tiers stay beside the card's. Settings are taken only by a new character.
    fn with_fields(&mut self, character: Character, pack: &Pack, is_new: bool) -> Character {
        let mut json = json!(character);
        for (key, value) in pack.fields.iter().filter(|(_, value)| !value.is_null()) {
            match (json[key.as_str()].as_object().cloned(), value.as_object()) {
                (Some(mut held), Some(new)) if NUMBERS.contains(&key.as_str()) => {
                    held.extend(new.clone());
                    json[key.as_str()] = held.into();
                }
                _ if NUMBERS.contains(&key.as_str()) || is_new && SETTINGS.contains(&key.as_str()) => {
                    json[key.as_str()] = value.clone()
                }
                _ => {}
            }
        }
        let Checked { value, problems, .. } = check(self.registry, &|_| false, Character::read, &json);
        self.report
            .warnings
            .extend(problems.into_iter().map(|problem| refusal("variables, tiers and settings", problem.under(PATH))));
        value.unwrap_or(character)
    }

    /// Reads a thing under its id here. One that cannot be taken is reported, with `None`.
    fn read<T: Stored>(&mut self, list: &str, index: usize, written: &Value) -> Option<T> {
        let (path, name) = (format!("{PATH}/{list}/{index}"), lenient::text(&written["name"]).unwrap_or_default());
        let own =
            lenient::text(&written["id"]).filter(|id| !id.is_empty()).unwrap_or_else(|| format!("{list}-{index}"));
        let (id, label) = (bound_id(&self.binder.character_id, &own), clip(&name, 60));
        let (mut warnings, mut read) =
            (Vec::new(), Err(Problem::new("/id", "id_taken", say!("its id is given twice", "ID 重复"))));
        if !self.saved.contains(&(T::KIND, id.clone())) {
            read = self.binder.bind(written, &id, self.registry, &mut warnings);
        }
        let named = |Problem { path: inner, code, message, message_zh, .. }| {
            Problem::new(&format!("{path}{inner}"), &code, say!("\"{label}\": {message}", "“{label}”：{message_zh}"))
        };
        self.report.warnings.extend(warnings.into_iter().map(named));
        if let Err(problem) = &read {
            self.report.warnings.push(refusal(&label, problem.clone().under(&path)));
            self.report.items.push(make!(ImportItem {
                kind: T::KIND.into(),
                id,
                name,
                outcome: ImportOutcome::Refused
            }));
        } else {
            self.saved.insert((T::KIND, id));
        }
        read.ok()
    }

    /// Adds a thing's row to the report, and says whether the thing has to be saved.
    fn list<T: Stored>(&mut self, thing: &T, is_same: impl FnOnce(&T) -> bool) -> bool {
        let (mut copy, rule) = (thing.clone(), (T::KIND != WorldBook::KIND).then(|| json!(thing)));
        let (id, name) = copy.id_and_name();
        let outcome = match T::held(self.before, id) {
            None => ImportOutcome::Created,
            Some(old) if is_same(&old) => ImportOutcome::Unchanged,
            Some(_) => ImportOutcome::Updated,
        };
        self.report.items.push(make!(ImportItem {
            kind: T::KIND.into(),
            id: id.clone(),
            name: name.clone(),
            outcome,
            rule
        }));
        outcome != ImportOutcome::Unchanged
    }

    /// What hooks and the owner have added to a book stays.
    fn books(&mut self, character: &mut Character, books: &[Value]) {
        for (index, written) in books.iter().enumerate() {
            let Some(mut book) = self.read::<WorldBook>("books", index, written) else { continue };
            book.entries.iter_mut().for_each(|entry| (entry.from_card, entry.author) = (true, None));
            self.report.imported.world_books += 1;
            self.report.imported.entries += book.entries.len() as u64;
            let old = WorldBook::held(self.before, &book.id);
            if (old.is_none() || self.before.characters.get(&character.id).is_none())
                && !character.world_book_ids.contains(&book.id)
            {
                character.world_book_ids.push(book.id.clone());
            }
            let book = super::versions::with_new_lore(old, Some(book)).unwrap_or_default();
            if self.list(&book, |old| *old == book) {
                self.edit.put(&book);
            }
        }
    }

    fn workflows(&mut self, workflows: &[Value]) {
        for (index, written) in workflows.iter().enumerate() {
            let Some(workflow) = self.read::<Workflow>("workflows", index, written) else { continue };
            self.report.imported.workflows += 1;
            if self.list(&workflow, |old| *old == workflow) {
                self.edit.put(&workflow);
            }
        }
    }

    /// A hook keeps its id, and so its marks. What the owner has switched off stays off, and what they have approved
    /// stays on for as long as it and its workflows are the same.
    async fn hooks(&mut self, hooks: &[Value]) -> Result<()> {
        for (index, written) in hooks.iter().enumerate() {
            let Some(mut hook) = self.read::<Hook>("hooks", index, written) else { continue };
            let (old, library) = (self.before.hook(&hook.id).ok(), self.edit.library.clone());
            let is_same = old.is_some_and(|old| {
                meaning(old) == meaning(&hook)
                    && self.before.workflows_reached(old.all_actions()) == library.workflows_reached(hook.all_actions())
            });
            let reach = approval::needed(&hook, &library, self.registry).filter(|_| !is_same);
            if let Some(reach) = &reach {
                self.report.warnings.push(approval::notice(&hook, reach).under(&format!("{PATH}/hooks/{index}")));
            }
            hook.enabled = old.map_or(hook.enabled, |old| old.enabled && (is_same || hook.enabled)) && reach.is_none();
            self.report.imported.hooks += 1;
            if self.list(&hook, |_| is_same) {
                self.edit.save_hook(hook).await?;
            }
        }
        Ok(())
    }

    /// Drops what the earlier version had and this one has not. Of a book, that is the card's entries.
    fn drop_what_is_gone(&mut self, character: &mut Character) {
        let is_gone = |kind, id: &String| !self.saved.contains(&(kind, id.clone()));
        for hook in hooks_of(self.before, &character.id).into_iter().filter(|hook| is_gone(Hook::KIND, &hook.id)) {
            self.edit.delete_hook(&hook.id);
        }
        for workflow in workflows_of(self.before, &character.id).iter().filter(|it| is_gone(Workflow::KIND, &it.id)) {
            self.edit.remove::<Workflow>(&workflow.id);
        }
        for id in character
            .world_book_ids
            .clone()
            .iter()
            .filter(|id| own_id(&character.id, id).is_some() && is_gone(WorldBook::KIND, id))
        {
            match super::versions::with_new_lore(WorldBook::held(self.before, id), None)
                .filter(|book| !book.entries.is_empty())
            {
                Some(rest) => self.edit.put(&rest),
                None => {
                    self.edit.remove::<WorldBook>(id);
                    character.world_book_ids.retain(|attached| attached != id);
                }
            }
        }
    }
}
