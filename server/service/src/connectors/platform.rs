//! What a platform has to provide. It translates, and knows nothing of characters, turns or the database.

use super::inbox::Inbox;
use super::incoming::Incoming;
use cuecard::Problem;
use futures::FutureExt;
use futures::future::BoxFuture;
use std::time::Duration;

pub trait Platform: Send + Sync {
    /// The channel of its turns.
    fn channel(&self) -> &'static str;

    /// The most UTF-16 units in one message.
    fn length_limit(&self) -> usize;

    /// Connects, and hands what it hears to the inbox until the connection is lost. It is then called again.
    fn listen<'a>(&'a self, inbox: &'a Inbox) -> BoxFuture<'a, Lost>;

    /// Sends plain text, quoting the message `reply_to` unless that is empty. Answers the new message's id.
    fn send<'a>(
        &'a self,
        conversation_id: &'a str,
        text: &'a str,
        reply_to: &'a str,
    ) -> BoxFuture<'a, Result<String, Unsent>>;

    /// A URL under which a model can have a picture. It must hold no secret.
    fn picture<'a>(&'a self, reference: &'a str) -> BoxFuture<'a, Option<String>>;

    /// Shows for a few seconds that the bot is typing.
    fn show_typing<'a>(&'a self, _conversation_id: &'a str) -> BoxFuture<'a, ()> {
        async {}.boxed()
    }

    /// Fills in what takes more calls to learn, such as the names of those who are mentioned.
    fn complete<'a>(&'a self, _message: &'a mut Incoming) -> BoxFuture<'a, ()> {
        async {}.boxed()
    }
}

/// Why a platform has stopped listening.
pub enum Lost {
    /// A connection that had worked has ended.
    Dropped,
    /// It may well work in a moment.
    Unreachable(Problem),
    /// It will not work until the owner does something, so it is tried again only after this long.
    Refused(Problem, Duration),
}

/// Why a message may not have arrived.
pub enum Unsent {
    /// It is worth another try, no sooner than this.
    Later(Problem, Duration),
    /// The platform will never take it.
    Refused(Problem),
    /// No answer came in time. It may have arrived, so it is not sent again.
    TimedOut,
    /// The chat goes on under this conversation id.
    Moved(String),
}
