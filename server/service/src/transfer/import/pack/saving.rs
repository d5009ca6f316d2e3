//! Saves a card's rules for its character, in place of those of an earlier version.

use super::binding::Binder;
use super::digests::{RULES, RULES_AS_STORED, as_stored, behaviour, digest_of, hooks_of, workflows_of};
use super::{PATH, approval};
use crate::editing::{Edit, Stored, check};
use crate::error::Result;
use crate::library::Library;
use crate::transfer::import::lorebook::with_new_lore;
use crate::transfer::import::refusal::refusal;
use crate::transfer::pack::{NUMBERS, Pack, SETTINGS, bound_id, own_id};
use cuecard::api::{ImportItem, ImportOutcome, ImportReport};
use cuecard::model::{Character, Hook, Workflow, WorldBook};
use cuecard::validate::Checked;
use cuecard::{Problem, Registry, lenient, make, say, text::clip};
use serde_json::{Value, json};
use std::collections::HashSet;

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
    /// Returns the character with the pack's fields. The owner's own variables and tiers stay beside the card's, and
    /// settings are taken only by a new character.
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

    /// Reads a hook, a workflow or a book under the id that it gets here. Returns `None`, and reports why, if it cannot
    /// be taken.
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

    /// Adds a thing's row to the report, and returns whether the thing has to be saved.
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

    /// Saves the pack's books. Entries that hooks or the owner have added to one stay.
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
            let book = with_new_lore(old, Some(book)).unwrap_or_default();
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

    /// Saves the pack's hooks. A hook keeps its id, and so its once-marks and cooldowns. One that the owner has
    /// switched off stays off, and one that they have approved stays on while it and its workflows are unchanged.
    async fn hooks(&mut self, hooks: &[Value]) -> Result<()> {
        for (index, written) in hooks.iter().enumerate() {
            let Some(mut hook) = self.read::<Hook>("hooks", index, written) else { continue };
            let (old, library) = (self.before.hook(&hook.id).ok(), self.edit.library.clone());
            let is_same = old.is_some_and(|old| {
                behaviour(old) == behaviour(&hook)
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
            match with_new_lore(WorldBook::held(self.before, id), None).filter(|book| !book.entries.is_empty()) {
                Some(rest) => self.edit.put(&rest),
                None => {
                    self.edit.remove::<WorldBook>(id);
                    character.world_book_ids.retain(|attached| attached != id);
                }
            }
        }
    }
}
