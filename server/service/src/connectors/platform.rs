//! What a platform has to provide. It translates, and knows nothing of characters, turns or the database.

use super::inbox::Inbox;
use super::incoming::Incoming;
use crate::service::Service;
use cuecard::Problem;
use cuecard::api::Connector;
use futures::FutureExt;
use futures::future::BoxFuture;
use std::time::Duration;

/// What is known of a platform without a connection: where its settings are, and how its ids are written.
pub struct Description {
    /// The field of a [`Connector`] that holds the token.
    pub token_field: &'static str,
    pub token: fn(&Connector) -> &str,
    pub is_token_optional: fn(&Connector) -> bool,
    /// Where the token is sent. Empty for a connector that waits to be dialled.
    pub address: fn(&Connector) -> &str,
    /// What goes in front of a user's bare number to make their user id.
    pub user_prefix: &'static str,
    /// What goes in front of a user's bare number to make the conversation id of their private chat.
    pub private_chat_prefix: &'static str,
    /// A user's id and a group's, to show in a warning.
    pub id_examples: &'static str,
    pub is_conversation_id: fn(&str) -> bool,
    /// Checks and tidies the settings that are particular to the platform.
    pub check: fn(&mut Connector) -> Result<(), Problem>,
    /// Makes the platform's side of a connector. It connects once it is told to listen.
    pub open: fn(&Service, &Connector) -> Box<dyn Platform>,
}

/// One connector's connection to its platform.
pub trait Platform: Send + Sync {
    /// The channel of its turns.
    fn channel(&self) -> &'static str;

    /// The most UTF-16 units in one message.
    fn length_limit(&self) -> usize;

    /// Connects, and hands what it hears to the inbox until the connection is lost. It is then called again.
    fn listen<'a>(&'a self, inbox: &'a Inbox) -> BoxFuture<'a, Disconnect>;

    /// Sends plain text, quoting the message `reply_to` unless that is empty. Returns the new message's id.
    fn send<'a>(
        &'a self,
        conversation_id: &'a str,
        text: &'a str,
        reply_to: &'a str,
    ) -> BoxFuture<'a, Result<String, SendError>>;

    /// Returns a URL from which a model can get the picture, such as a `data:` URL. It must hold no secret.
    fn picture<'a>(&'a self, reference: &'a str) -> BoxFuture<'a, Option<String>>;

    /// Shows for a few seconds that the bot is typing.
    fn show_typing<'a>(&'a self, _conversation_id: &'a str) -> BoxFuture<'a, ()> {
        async {}.boxed()
    }

    /// Fills in what takes more calls to learn, such as the names of those who are mentioned.
    fn fill_in_details<'a>(&'a self, _message: &'a mut Incoming) -> BoxFuture<'a, ()> {
        async {}.boxed()
    }
}

/// Why a platform has stopped listening.
pub enum Disconnect {
    /// A connection that had worked has ended.
    Dropped,
    /// It may well work in a moment.
    Unreachable(Problem),
    /// It will not work until the owner does something, so it is tried again only after this long.
    Refused(Problem, Duration),
}

/// Why a message may not have arrived.
pub enum SendError {
    /// It is worth another try, no sooner than this.
    Later(Problem, Duration),
    /// The platform will never take it.
    Refused(Problem),
    /// No answer came in time. It may have arrived, so it is not sent again.
    TimedOut,
    /// The chat goes on under this conversation id.
    Moved(String),
}
