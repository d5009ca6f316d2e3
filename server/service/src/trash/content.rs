//! What each kind of thing takes with it into the trash, and how it is put back.

use crate::editing::{Edit, Stored};
use crate::error::{Error, Result};
use crate::library::Library;
use crate::models;
use cuecard::api::{Model, ThingKind};
use cuecard::model::{Character, Group, Hook, Workflow, WorldBook};
use cuecard_store::tables::conversations;
use cuecard_store::tables::pictures::{self, Picture};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Hook(Box<Hook>),
    Workflow(Workflow),
    Character {
        character: Box<Character>,
        picture: Option<Picture>,
        /// As they were before it left them.
        groups: Vec<Group>,
    },
    WorldBook {
        book: WorldBook,
        /// The id of each character that it was attached to, and its place among that character's books.
        readers: Vec<(String, usize)>,
    },
    Group(Box<Group>),
    Model(Model),
}

impl Content {
    /// Removes the thing from the library, and from the things that list it.
    pub async fn take_out(edit: &mut Edit<'_>, kind: ThingKind, id: &str) -> Result<Self> {
        let library = edit.library.clone();
        Ok(match kind {
            ThingKind::Hook => {
                let hook = Hook::find(&library, id)?;
                edit.remove_hook(id);
                Self::Hook(hook.into())
            }
            ThingKind::Workflow => {
                let workflow = Workflow::find(&library, id)?;
                edit.trash_workflow(id);
                Self::Workflow(workflow)
            }
            ThingKind::Character => {
                let character = Character::find(&library, id)?.into();
                let picture = edit.store().read(pictures::get(id)).await?;
                edit.also(pictures::delete(id));
                edit.remove::<Character>(id);
                Self::Character { character, picture, groups: leave_groups(edit, id) }
            }
            ThingKind::WorldBook => {
                let book = WorldBook::find(&library, id)?;
                edit.remove::<WorldBook>(id);
                Self::WorldBook { book, readers: detach(edit, id) }
            }
            ThingKind::Group => {
                let group = Group::find(&library, id)?;
                edit.also(conversations::hide_group(id));
                edit.remove::<Group>(id);
                Self::Group(group.into())
            }
            ThingKind::Model => Self::Model(models::editing::take_out(edit, id)?),
            _ => return Err(Error::internal("this kind of thing is not kept when it is deleted")),
        })
    }

    /// Fails if something else has the id by now.
    pub async fn put_back(self, edit: &mut Edit<'_>) -> Result<()> {
        match self {
            Self::Hook(mut hook) => {
                require_free::<Hook>(&edit.library, &hook.id)?;
                hook.updated_at = edit.now;
                edit.save_hook(*hook).await?;
            }
            Self::Workflow(workflow) => {
                require_free::<Workflow>(&edit.library, &workflow.id)?;
                edit.put(&workflow);
            }
            Self::Character { character, picture, groups } => {
                require_free::<Character>(&edit.library, &character.id)?;
                edit.put(&*character);
                if let Some(picture) = picture {
                    edit.also(pictures::save(&character.id, &picture));
                }
                groups.iter().for_each(|group| rejoin(edit, &character.id, group));
            }
            Self::WorldBook { book, readers } => {
                require_free::<WorldBook>(&edit.library, &book.id)?;
                edit.put(&book);
                for (character_id, place) in readers {
                    if let Some(mut character) = Character::held(&edit.library, &character_id) {
                        insert_once(&mut character.world_book_ids, place, &book.id);
                        edit.put(&character);
                    }
                }
            }
            Self::Group(group) => {
                require_free::<Group>(&edit.library, &group.id)?;
                edit.put(&*group);
                edit.also(conversations::show_group(&group.id));
            }
            Self::Model(model) => models::editing::put_back(edit, model)?,
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Hook(hook) => &hook.name,
            Self::Workflow(workflow) => &workflow.name,
            Self::Character { character, .. } => &character.name,
            Self::WorldBook { book, .. } => &book.name,
            Self::Group(group) => &group.name,
            Self::Model(model) => &model.id,
        }
    }

    pub fn book(&mut self) -> Option<&mut WorldBook> {
        match self {
            Self::WorldBook { book, .. } => Some(book),
            _ => None,
        }
    }
}

fn require_free<T: Stored>(library: &Library, id: &str) -> Result<()> {
    if T::held(library, id).is_some() { Err(Error::taken(id)) } else { Ok(()) }
}

fn insert_once(ids: &mut Vec<String>, place: usize, id: &str) {
    if ids.iter().all(|held| held != id) {
        ids.insert(place.min(ids.len()), id.into());
    }
}

/// Answers the characters that had the book, each with the place that it had among their books.
fn detach(edit: &mut Edit, book_id: &str) -> Vec<(String, usize)> {
    let (library, mut readers) = (edit.library.clone(), Vec::new());
    for held in library.characters.iter() {
        let Some(place) = held.world_book_ids.iter().position(|id| id == book_id) else { continue };
        let mut character = held.clone();
        character.world_book_ids.retain(|id| id != book_id);
        edit.put(&character);
        readers.push((character.id, place));
    }
    readers
}

/// Answers the groups that the character was in, as they were.
fn leave_groups(edit: &mut Edit, id: &str) -> Vec<Group> {
    let mut groups = edit.library.groups.all();
    groups.retain(|group| group.character_ids.iter().chain([&group.narrator_id]).any(|member| member == id));
    for mut group in groups.iter().cloned() {
        group.remove_member(id);
        edit.put(&group);
    }
    groups
}

/// Gives the character the part that it had in `before`, and leaves what else has changed in the group since.
fn rejoin(edit: &mut Edit, id: &str, before: &Group) {
    let Some(mut group) = Group::held(&edit.library, &before.id) else { return };
    let place_in = |ids: &[String]| ids.iter().position(|member| member == id);
    if place_in(&group.character_ids).is_some() {
        return;
    }
    if let Some(place) = place_in(&before.character_ids) {
        insert_once(&mut group.character_ids, place, id);
    }
    group.members.extend(before.members.get(id).map(|member| (id.to_owned(), member.clone())));
    for (place, pair) in before.relations.iter().enumerate() {
        let ends = [&pair.char_a, &pair.char_b];
        if ends.iter().any(|end| *end == id) && ends.iter().all(|end| group.character_ids.contains(end)) {
            group.relations.insert(place.min(group.relations.len()), pair.clone());
        }
    }
    let was = before.active_plot_node.as_ref().or(before.inactive_plot_node.as_ref());
    let plot = group.active_plot_node.as_mut().or(group.inactive_plot_node.as_mut());
    if let Some((plot, place)) = plot.zip(was.and_then(|plot| place_in(&plot.participants))) {
        insert_once(&mut plot.participants, place, id);
    }
    if before.narrator_id == id && group.narrator_id.is_empty() {
        group.narrator_id = id.into();
    }
    edit.put(&group);
}
