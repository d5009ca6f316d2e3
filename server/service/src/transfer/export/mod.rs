//! Export: everything, as one JSON object of lists, with an item on each line. It is written as it is read.

pub mod nekobot;

use super::portable::pack;
use super::terms::{Access, FORMAT, VERSION};
use crate::error::{Error, Result};
use crate::json;
use crate::library::{Library, Overrides};
use crate::service::Service;
use bytes::Bytes;
use cuecard::model::Object;
use cuecard_store::Snapshot;
use cuecard_store::transfer::{Cursor, LISTS};
use futures::Stream;
use serde::Serialize;
use std::{sync::Arc, time::Duration};
use tokio::sync::mpsc;

const PIECE_BYTES: usize = 64 << 10;
/// How long a reader may stall. An open snapshot keeps the database from reclaiming space.
const MAX_STALL: Duration = Duration::from_secs(600);

/// Streams an export of the data as it is now. The stream ends with an error if the export is not whole.
pub async fn export(service: &Service, access: Access) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
    let snapshot = service.store.snapshot().await?;
    let library = service.refresh().await?;
    let (sender, receiver) = mpsc::channel(1);
    let writing =
        tokio::spawn(write(Writer { sender, piece: Vec::new(), is_list_empty: true }, library, snapshot, access));
    Ok(futures::stream::try_unfold((receiver, writing), |(mut receiver, writing)| async move {
        match receiver.recv().await {
            Some(piece) => Ok(Some((piece, (receiver, writing)))),
            None => writing.await.map_err(Error::internal)?.map(|()| None),
        }
    }))
}

async fn write(mut out: Writer, library: Arc<Library>, snapshot: Snapshot, access: Access) -> Result<()> {
    let settings = json::text(&settings(&library, access));
    out.text(&format!("{{\"format\": \"{FORMAT}\", \"version\": {VERSION},\n\"settings\": {settings}"));

    let mut rules = library.rules.select(|_| true);
    rules.sort_unstable_by_key(|rule| rule.order);
    let hooks: Vec<_> = rules.iter().map(|rule| &rule.hook).collect();
    out.list("hooks", hooks).await?;
    out.list("characters", library.characters.all()).await?;
    out.list("world_books", library.books.all()).await?;
    out.list("workflows", library.workflows.all()).await?;
    out.list("groups", library.groups.all()).await?;
    let (mut models, mut connectors) = (library.models.all(), library.connectors.all());
    if access == Access::Full {
        out.list("secrets", library.secrets.all()).await?;
        out.list("keys", library.keys.all()).await?;
    } else {
        models.iter_mut().for_each(|model| model.key.clear());
        connectors.iter_mut().for_each(crate::connectors::hide_token);
    }
    out.list("models", models).await?;
    out.list("connectors", connectors).await?;

    for list in LISTS {
        out.begin_list(list.name);
        let mut cursor = Cursor::default();
        while let Some(items) = list.page(&snapshot, &mut cursor).await? {
            out.items(items).await?;
        }
        out.text("]");
    }
    out.text("}\n");
    out.flush().await
}

/// The stored settings, and the time zone wherever it was set, since every local time in the hooks goes by it.
fn settings(library: &Library, access: Access) -> Object {
    let mut settings = library.overrides.all().pop().unwrap_or_default().0;
    settings.insert("timezone".into(), library.zone.name().into());
    let has_key = access == Access::Full && !library.settings.llm_key.is_empty();
    settings.retain(|key, _| key != Overrides::KEY_URL && (has_key || key != "llm_key"));
    settings
}

struct Writer {
    sender: mpsc::Sender<Bytes>,
    piece: Vec<u8>,
    is_list_empty: bool,
}

impl Writer {
    fn text(&mut self, text: &str) {
        self.piece.extend_from_slice(text.as_bytes());
    }

    fn begin_list(&mut self, name: &str) {
        self.text(&format!(",\n\"{name}\": ["));
        self.is_list_empty = true;
    }

    async fn items(&mut self, items: Vec<impl Serialize>) -> Result<()> {
        for item in items {
            let is_first = std::mem::take(&mut self.is_list_empty);
            self.text(if is_first { "\n" } else { ",\n" });
            serde_json::to_writer(&mut self.piece, &pack(&item)).map_err(Error::internal)?;
            if self.piece.len() >= PIECE_BYTES {
                self.flush().await?;
            }
        }
        Ok(())
    }

    async fn list(&mut self, name: &str, items: Vec<impl Serialize>) -> Result<()> {
        self.begin_list(name);
        self.items(items).await?;
        self.text("]");
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        let sent = self.sender.send_timeout(std::mem::take(&mut self.piece).into(), MAX_STALL).await;
        sent.map_err(|_| Error::Internal("the export was no longer being read".into()))
    }
}
