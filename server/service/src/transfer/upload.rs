//! A file that arrives in pieces, and is imported once it is whole.

use super::import::{Source, import};
use super::terms::{Access, temporary_file_failed};
use crate::error::{Error, Result};
use crate::service::Service;
use bytes::Bytes;
use cuecard::api::{ImportQuery, ImportReport};
use std::io::Write;
use tempfile::SpooledTempFile;
use tokio::sync::{Mutex, MutexGuard};
use tokio::task::spawn_blocking;

/// An upload that is smaller than this needs no temporary file.
const IN_MEMORY: usize = 8 << 20;

/// A process takes one import at a time, which bounds the memory and the disk space of all of them together.
static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());

pub struct Upload {
    file: SpooledTempFile,
    size: u64,
    turn: MutexGuard<'static, ()>,
}

impl Upload {
    /// Waits until no other import is under way.
    pub async fn begin() -> Self {
        Self { turn: ONE_AT_A_TIME.lock().await, file: SpooledTempFile::new(IN_MEMORY), size: 0 }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub async fn append(mut self, piece: Bytes) -> Result<Self> {
        self.size += piece.len() as u64;
        let write = move || self.file.write_all(&piece).map(|()| self).map_err(temporary_file_failed);
        spawn_blocking(write).await.map_err(Error::internal)?
    }

    /// The import goes on to its end even if the caller leaves, as when a proxy gives up waiting.
    pub async fn import(self, service: &Service, query: ImportQuery) -> Result<ImportReport> {
        let Self { file, turn, .. } = self;
        let (reader, writer) = (service.clone(), service.clone());
        let read = move || {
            let mut source = Source::default();
            source.add_file(file, &query.name)?;
            source.check(&reader.registry, Some(&reader.library()))
        };
        let work = async move {
            let _turn = turn;
            let mut bundle = spawn_blocking(read).await.map_err(Error::internal)??;
            bundle.namesake = query.namesake;
            import(&writer, bundle, Access::Public, query.dry_run).await
        };
        service.tasks.spawn(work).await.map_err(Error::internal)?
    }
}

/// Whether these first bytes could be those of a JSON object, in UTF-8 or UTF-16.
pub fn may_start_an_export(head: &[u8]) -> bool {
    let is_filler = |byte: &&u8| byte.is_ascii_whitespace() || b"\0\xEF\xBB\xBF\xFE\xFF".contains(byte);
    head.iter().find(|byte| !is_filler(byte)).is_none_or(|byte| *byte == b'{')
}
