//! QQ, through an implementation of OneBot 11 on one WebSocket, which either side may have dialled.

mod dialling;
mod events;
mod link;
mod segments;
mod settings;

pub use dialling::{admit_dial, is_welcome};

use super::download;
use super::inbox::Inbox;
use super::incoming::{Incoming, Piece};
use super::platform::{Description, Disconnect, Platform, SendError};
use crate::service::Service;
use cuecard::api::Connector;
use cuecard::{Problem, lenient, say};
use events::Chat;
use futures::FutureExt;
use futures::future::BoxFuture;
use link::{Failure, Link};
use serde_json::{Value, json};
use std::time::Duration;
use url::Url;

/// QQ publishes no limit, and is reported to refuse more than 4,500 characters.
const LENGTH_LIMIT: usize = 3000;
const SEND_TIMEOUT: Duration = Duration::from_secs(20);
/// How long to wait when looking up a name or a quoted message. The turn can do without either.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);
const MOST_NAMES_LOOKED_UP: usize = 10;

pub const DESCRIPTION: Description = Description {
    token_field: "access_token",
    token: |connector| &connector.access_token,
    // An implementation that Cuecard dials may be set up to ask for no token.
    is_token_optional: |connector| !connector.url.is_empty(),
    address: |connector| &connector.url,
    user_prefix: "",
    private_chat_prefix: events::PRIVATE,
    id_examples: "12345, qq:group:12345",
    is_conversation_id: |id| Chat::read(id).is_some(),
    check: settings::check,
    open: |service, connector| Box::new(OneBot::new(service, connector)),
};

struct OneBot {
    service: Service,
    connector: Connector,
    link: Link,
}

impl OneBot {
    fn new(service: &Service, connector: &Connector) -> Self {
        Self { service: service.clone(), connector: connector.clone(), link: Link::default() }
    }

    async fn connect(&self, inbox: &Inbox) -> Disconnect {
        let Self { service, connector: Connector { id, url, access_token, .. }, link } = self;
        if !url.is_empty() {
            return match dialling::dial(service, url, access_token).await {
                Ok(socket) => link.converse(socket, inbox, std::future::pending()).await.into_disconnect(),
                Err(disconnect) => disconnect,
            };
        } else if access_token.is_empty() {
            let message = say!(
                "there is no access token; set one here and in NapCat",
                "还没有访问令牌，请在这里和 NapCat 里各填一次"
            );
            return Disconnect::Refused(Problem::new("", "no_token", message), Duration::from_secs(30));
        }
        // An implementation that dials again has given up its older socket, which may not have closed here yet.
        let mut socket = service.dials.take(id, access_token).await;
        loop {
            match link.converse(socket, inbox, service.dials.take(id, access_token)).await {
                link::Ending::Replaced(newer) => socket = newer,
                ending => return ending.into_disconnect(),
            }
        }
    }

    async fn send_message(&self, conversation_id: &str, text: &str, reply_to: &str) -> Result<String, SendError> {
        // A list of segments needs no escaping. In a string, a model's words could be read as codes.
        let quote = (!reply_to.is_empty()).then(|| json!({"type": "reply", "data": {"id": reply_to}}));
        let message: Vec<Value> = quote.into_iter().chain([json!({"type": "text", "data": {"text": text}})]).collect();
        let (action, parameters) = match Chat::read(conversation_id) {
            Some(Chat::Private(number)) => ("send_private_msg", json!({"user_id": number, "message": message})),
            Some(Chat::Group(number)) => ("send_group_msg", json!({"group_id": number, "message": message})),
            None => {
                return Err(SendError::Refused(Problem::new(
                    "",
                    "bad_chat",
                    say!("this is no QQ chat", "这不是 QQ 的聊天"),
                )));
            }
        };
        match self.link.call(action, parameters, SEND_TIMEOUT).await {
            Ok(sent) => Ok(lenient::text(&sent["message_id"]).unwrap_or_default()),
            Err(Failure::TimedOut) => Err(SendError::TimedOut),
            Err(Failure::Offline) => {
                let problem = Problem::new("", "offline", say!("QQ is not connected", "QQ 未连接"));
                Err(SendError::Later(problem, Duration::ZERO))
            }
            // NapCat also fails a message that timed out and did arrive, so none is tried again.
            Err(Failure::Refused { code, cause }) => {
                let message =
                    say!("QQ refused it with code {code}: {cause}", "QQ 拒绝了这条消息，代码 {code}：{cause}");
                Err(SendError::Refused(Problem::new("", "refused", message)))
            }
        }
    }

    /// Looks up what an event leaves out: who wrote the quoted message, and the names of those who are mentioned.
    async fn look_up(&self, message: &mut Incoming) {
        let Some(Chat::Group(group_id)) = Chat::read(&message.conversation_id) else { return };
        if let Some(message_id) = message.reply_to.parse::<i64>().ok().filter(|_| !message.calls_bot())
            && let Ok(quoted) = self.link.call("get_msg", json!({"message_id": message_id}), LOOKUP_TIMEOUT).await
        {
            message.is_for_bot = events::number(&quoted["sender"]["user_id"]).is_some_and(|it| self.link.is_self(it));
        }
        let mut lookups = Vec::new();
        for piece in &mut message.pieces {
            if let Piece::Mention { user_id, name } = piece
                && let Some(user_id) =
                    user_id.parse().ok().filter(|_| name.is_empty() && lookups.len() < MOST_NAMES_LOOKED_UP)
            {
                lookups.push(self.look_up_name(group_id, user_id, name));
            }
        }
        futures::future::join_all(lookups).await;
    }

    async fn look_up_name(&self, group_id: i64, user_id: i64, name: &mut String) {
        let member = json!({"group_id": group_id, "user_id": user_id});
        if let Ok(member) = self.link.call("get_group_member_info", member, LOOKUP_TIMEOUT).await {
            *name = events::name(&member);
        }
    }

    /// Downloads a picture, since QQ's addresses expire and many providers cannot reach them. If the download fails, or
    /// the address is private, returns the address for the model's provider to try.
    async fn download(&self, address: &str) -> Option<String> {
        let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let client =
            self.service.clients.for_webhooks().ok().filter(|_| self.service.clients.guard.check_url(&url).is_ok());
        let fetched = match client {
            Some(client) => download::picture(client.get(url)).await,
            None => None,
        };
        Some(fetched.unwrap_or_else(|| address.into()))
    }
}

impl Platform for OneBot {
    fn channel(&self) -> &'static str {
        "qq"
    }

    fn length_limit(&self) -> usize {
        LENGTH_LIMIT
    }

    fn listen<'a>(&'a self, inbox: &'a Inbox) -> BoxFuture<'a, Disconnect> {
        self.connect(inbox).boxed()
    }

    fn send<'a>(&'a self, chat: &'a str, text: &'a str, reply_to: &'a str) -> BoxFuture<'a, Result<String, SendError>> {
        self.send_message(chat, text, reply_to).boxed()
    }

    fn picture<'a>(&'a self, reference: &'a str) -> BoxFuture<'a, Option<String>> {
        self.download(reference).boxed()
    }

    fn fill_in_details<'a>(&'a self, message: &'a mut Incoming) -> BoxFuture<'a, ()> {
        self.look_up(message).boxed()
    }
}
