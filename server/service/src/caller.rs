//! Who is asking, and what their key is limited to.

use crate::error::{Error, Result};
use cuecard::api::{Key, Role};
use cuecard::{Problem, say, text::clip};
use std::sync::Arc;

#[derive(Clone)]
pub struct Caller {
    pub role: Role,
    /// The caller's access key. `None` for the admin's token and for a session.
    pub key: Option<Arc<Key>>,
}

impl Caller {
    pub fn admin() -> Self {
        Self { role: Role::Admin, key: None }
    }

    pub fn is_admin(&self) -> bool {
        self.role == Role::Admin
    }

    pub fn check_role(&self, role: Role) -> Result<()> {
        if self.role == role || self.is_admin() {
            return Ok(());
        }
        let message = say!("this key's role may not do that", "该密钥的角色无权执行此操作");
        Err(Error::Forbidden(Problem::new("", "forbidden", message)))
    }

    /// Whether its key is limited to some characters or channels.
    pub fn is_limited(&self) -> bool {
        self.has_channels() || self.key.as_ref().is_some_and(|key| !key.character_ids.is_empty())
    }

    /// Whether its key is limited to some channels.
    pub fn has_channels(&self) -> bool {
        self.key.as_ref().is_some_and(|key| !key.channels.is_empty())
    }

    pub fn allows(&self, character_id: &str, channel: &str) -> bool {
        self.check(character_id, channel).is_ok()
    }

    pub fn check(&self, character_id: &str, channel: &str) -> Result<()> {
        self.check_character(character_id).and_then(|()| self.check_channel(channel))
    }

    pub fn check_character(&self, id: &str) -> Result<()> {
        if self.key.as_ref().is_none_or(|key| takes_in(&key.character_ids, id)) {
            return Ok(());
        }
        let id = clip(id, 60);
        let message = say!("this key may not use the character \"{id}\"", "该密钥不能使用角色“{id}”");
        Err(Error::Forbidden(Problem::new("/character_id", "forbidden", message)))
    }

    pub fn check_channel(&self, channel: &str) -> Result<()> {
        if self.key.as_ref().is_none_or(|key| takes_in(&key.channels, channel)) {
            return Ok(());
        }
        let channel = clip(channel, 60);
        let message = say!("this key may not use the channel \"{channel}\"", "该密钥不能使用渠道“{channel}”");
        Err(Error::Forbidden(Problem::new("/channel", "forbidden", message)))
    }

    pub fn check_transcripts(&self) -> Result<()> {
        if self.is_admin() || self.key.as_ref().is_some_and(|key| key.transcripts) {
            return Ok(());
        }
        let message = say!(
            "this key may not read transcripts or keep history; switch on \"transcripts\" for it",
            "该密钥不能读取聊天记录或使用保留的历史；请为它开启“聊天记录”（transcripts）"
        );
        Err(Error::Forbidden(Problem::new("", "forbidden", message)))
    }
}

/// Whether a key's list of limits allows this id. An empty list allows all.
fn takes_in(allowed: &[String], id: &str) -> bool {
    allowed.is_empty() || allowed.iter().any(|one| one == id)
}
