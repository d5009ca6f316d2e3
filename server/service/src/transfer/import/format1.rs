//! Turns the `tables` of an export of format 1 into the lists of today's, by way of an upgraded database.

use super::lists::Lists;
use crate::error::{Error, Result};
use crate::transfer::terms::temporary_file_failed;
use cuecard::imported::FirstRelease;
use cuecard::validate::switch_off_if_awakened;
use cuecard::{Problem, lenient, say, text::clip};
use cuecard_store::Error::{Damaged, Refused};
use cuecard_store::Store;
use cuecard_store::tables::documents;
use cuecard_store::transfer::format1::{OldDatabase, TABLES};
use cuecard_store::transfer::{Cursor, LISTS};
use serde_json::{Value, json};
use std::collections::HashMap;

const BOOK: &str = "world_book";
const HOOKS: &str = "/hooks";
const BOOKS: &str = "/world_books";

/// Applies the settings of cards and lorebooks that the first release stored without using them.
pub fn adopt_kept(lists: &mut Lists) -> Result<()> {
    let mut old = FirstRelease::default();
    rewrite(lists, "/characters", |written| old.character(written).map(|character| json!(character)))?;
    rewrite(lists, BOOKS, |written| old.book(written).map(|book| json!(book)))
}

/// Replaces each item of a list with what `change` returns for it. An item for which it returns `None` stays as it is.
fn rewrite(lists: &mut Lists, pointer: &str, mut change: impl FnMut(&Value) -> Option<Value>) -> Result<()> {
    for item in lists.take(pointer).items(pointer.into())? {
        let (_, written) = item?;
        lists.append(pointer, &[change(&written).unwrap_or(written)])?;
    }
    Ok(())
}

/// Does nothing to a file that has no tables.
pub fn convert(lists: &mut Lists) -> Result<()> {
    if !TABLES.iter().any(|table| lists.has(&rows_of(table.name))) {
        return Ok(());
    }
    let folder = tempfile::tempdir().map_err(temporary_file_failed)?;
    let database = OldDatabase::create(folder.path().join("format-1.db"))?;
    fill(&database, lists)?;
    for hook in lists.take(HOOKS).items(HOOKS.into())? {
        let (_, mut hook) = hook?;
        switch_off_if_awakened(&mut hook);
        lists.append(HOOKS, &[hook])?;
    }
    let books = lists.take(BOOKS);
    let work = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(Error::internal)?;
        runtime.block_on(async {
            let store = database.upgrade().await?;
            read_lists(&store, lists).await?;
            read_books(&store, books, lists).await
        })
    };
    // The work needs a runtime, and the caller may already be on one, where no second can be started. So it gets a
    // thread of its own.
    match std::thread::scope(|scope| scope.spawn(work).join()) {
        // The rows came from the file, so this is reported as bad input and not as a failure of the database.
        Ok(Err(Error::Store(Damaged(cause) | Refused(cause)))) => {
            let cause = clip(&cause, 300);
            Err(Problem::new("/tables", "bad_row", say!("a row cannot be read: {cause}", "有一行无法读取：{cause}"))
                .into())
        }
        Ok(outcome) => outcome,
        Err(_) => Err(Error::internal("converting the export failed")),
    }
}

fn rows_of(table: &str) -> String {
    format!("/tables/{table}/rows")
}

fn fill(database: &OldDatabase, lists: &mut Lists) -> Result<()> {
    for table in TABLES {
        let name = table.name;
        let has_our_columns = lists.value(&format!("/tables/{name}/columns")) == table.columns;
        for row in lists.take(&rows_of(name)).items(rows_of(name))? {
            let (path, row) = row?;
            if !has_our_columns || !database.add_row(table, row)? {
                let message = say!("this row does not fit the table {name}", "这一行与 {name} 表不符");
                return Err(Problem::new(&path, "bad_row", message).into());
            }
        }
    }
    for kind in ["hook", BOOK] {
        for item in lists.items(format!("/{kind}s"))? {
            let (_, document) = item?;
            database.add_document(kind, &id_of(&document), &document.to_string())?;
        }
    }
    Ok(())
}

fn id_of(document: &Value) -> String {
    lenient::text(&document["id"]).unwrap_or_default()
}

async fn read_lists(store: &Store, lists: &mut Lists) -> Result<()> {
    let snapshot = store.snapshot().await?;
    for list in LISTS {
        let mut cursor = Cursor::default();
        while let Some(items) = list.page(&snapshot, &mut cursor).await? {
            lists.append(&format!("/{}", list.name), &items)?;
        }
    }
    Ok(())
}

/// Takes the books from the upgraded database, where their entries have gained authors. A book that is not stored there
/// stays as the file has it.
async fn read_books(store: &Store, mut written: Lists, lists: &mut Lists) -> Result<()> {
    let (mut upgraded, mut version) = (HashMap::new(), 0);
    loop {
        let page = store.read(documents::saved_after(version, 100)).await?;
        let Some(last) = page.last() else { break };
        version = last.version;
        upgraded.extend(page.into_iter().filter(|stored| stored.kind == BOOK).map(|stored| (stored.id, stored.body)));
    }
    for item in written.items(BOOKS.into())? {
        let (_, book) = item?;
        let stored = upgraded.remove(&id_of(&book)).and_then(|body| serde_json::from_str(&body).ok());
        lists.append(BOOKS, &[stored.unwrap_or(book)])?;
    }
    Ok(())
}
