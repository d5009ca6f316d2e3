//! The character and user that the cards of a state page are about.

use crate::prelude::*;

/// Whose state the page shows.
#[derive(Clone, Copy)]
pub struct StateOwner {
    pub character: StoredValue<String>,
    pub user: Memo<String>,
    pub conversation: Memo<String>,
}

impl StateOwner {
    /// Adds the character, user and conversation to the path's query. Reactive.
    pub fn url(self, path: &str) -> String {
        let (character, user, conversation) = (self.character.get_value(), self.user.get(), self.conversation.get());
        api::url(path, &[("character_id", &character), ("user_id", &user), ("conversation_id", &conversation)])
    }
}
