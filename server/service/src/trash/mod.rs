//! Deleting what users have set up, in a way that can be undone for some days.

mod content;

use crate::editing::{Edit, retry};
use crate::error::{Error, Result};
use crate::library::{Deleted, Document, Library, document_kind};
use crate::service::Service;
use chrono::TimeDelta;
use content::Content;
use cuecard::api::{DeletedList, DeletedThing, ThingKind, ThingQuery};
use cuecard::model::WorldBook;
use cuecard::{engine::clock, make};
use cuecard_store::Store;
use cuecard_store::tables::documents;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// Beyond this many, the oldest go early.
const MOST_KEPT: usize = 1000;

/// The whole document, of which the library reads only the [`Deleted`] part.
#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    deleted: Deleted,
    content: Content,
}

impl Document for Entry {
    const KIND: &str = Deleted::KIND;

    fn id(&self) -> &str {
        &self.deleted.key
    }
}

fn not_in_trash() -> Error {
    Error::NotFound("Deleted item", "这项已删除的内容")
}

async fn read(store: &Store, key: &str) -> Result<Option<Entry>> {
    let stored = store.read(documents::get(Deleted::KIND, key)).await?;
    stored.map(|stored| serde_json::from_str(&stored.body).map_err(Error::internal)).transpose()
}

pub async fn delete(service: &Service, kind: ThingKind, id: &str) -> Result<()> {
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        let content = Content::take_out(&mut edit, kind, id).await?;
        let stored = service.store.read(documents::get(document_kind(kind), id)).await?;
        let thing = make!(DeletedThing { kind, id: id.into(), name: content.name().into(), deleted_at: edit.now });
        let place = stored.map_or(0, |stored| stored.place);
        edit.put(&Entry { deleted: Deleted { key: Deleted::key_of(kind, id), thing, place }, content });
        edit.commit().await
    })
    .await
}

pub fn list(library: &Library) -> DeletedList {
    let mut deleted: Vec<DeletedThing> = library.deleted.iter().map(|deleted| deleted.thing.clone()).collect();
    deleted.sort_by_key(|thing| Reverse(thing.deleted_at));
    make!(DeletedList { total: deleted.len() as u64, deleted })
}

pub async fn restore(service: &Service, thing: &ThingQuery) -> Result<()> {
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        let entry = read(&service.store, &Deleted::key_of(thing.kind, &thing.id)).await?.ok_or_else(not_in_trash)?;
        edit.take_from_trash(thing.kind, &thing.id);
        entry.content.put_back(&mut edit).await?;
        edit.commit().await
    })
    .await
}

/// Makes a deletion final.
pub async fn discard(service: &Service, thing: &ThingQuery) -> Result<()> {
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        edit.library.deleted.get(&Deleted::key_of(thing.kind, &thing.id)).ok_or_else(not_in_trash)?;
        edit.discard_from_trash(thing.kind, &thing.id);
        edit.commit().await
    })
    .await
}

fn expired(library: &Library) -> Vec<DeletedThing> {
    let limit = clock::now() - TimeDelta::days(DeletedThing::DAYS_KEPT);
    let mut all = list(library).deleted;
    let kept = all.partition_point(|thing| thing.deleted_at > limit).min(MOST_KEPT);
    all.split_off(kept)
}

pub(crate) async fn expire(service: &Service) -> Result<()> {
    if expired(&service.library()).is_empty() {
        return Ok(());
    }
    let mut edit = Edit::begin(service).await?;
    for thing in expired(&edit.library) {
        edit.discard_from_trash(thing.kind, &thing.id);
    }
    edit.commit().await
}

async fn entries_with_books(store: &Store, library: &Library) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for deleted in library.deleted.all().iter().filter(|deleted| deleted.thing.kind == ThingKind::WorldBook) {
        entries.extend(read(store, &deleted.key).await?);
    }
    Ok(entries)
}

/// The deleted world books, which may hold users' words.
pub(crate) async fn books(store: &Store, library: &Library) -> Result<Vec<WorldBook>> {
    let entries = entries_with_books(store, library).await?;
    Ok(entries.into_iter().filter_map(|mut entry| entry.content.book().map(std::mem::take)).collect())
}

/// Passes each deleted world book to `change`, and stores it again if that answers true.
pub(crate) async fn change_books(edit: &mut Edit<'_>, mut change: impl FnMut(&mut WorldBook) -> bool) -> Result<()> {
    for mut entry in entries_with_books(edit.store(), &edit.library).await? {
        if entry.content.book().is_some_and(&mut change) {
            edit.put(&entry);
        }
    }
    Ok(())
}
