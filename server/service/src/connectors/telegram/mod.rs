//! Telegram's Bot API, by long polling.

mod calls;
mod settings;
mod updates;

use super::download;
use super::inbox::Inbox;
use super::platform::{Description, Disconnect, Platform, SendError};
use crate::service::Service;
use calls::{Api, Failure};
use cuecard::api::Connector;
use cuecard::{Problem, lenient, say};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::{Value, json};
use std::convert::Infallible;
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use updates::{Bot, Chat};

const LENGTH_LIMIT: usize = 4096;
/// How long Telegram holds a poll open when there is nothing new.
const POLL_SECONDS: u64 = 25;
/// A server that holds no poll open is asked no more often than this.
const SHORTEST_POLL: Duration = Duration::from_millis(250);
/// How long a call may take, beyond the time for which it asks to be held open.
const TIMEOUT: Duration = Duration::from_secs(20);
/// How many messages, and how many typing indicators, are being sent at a time.
const SENDS_AT_ONCE: usize = 32;
const INDICATORS_AT_ONCE: usize = 8;
const PRIVACY_MODE: &str = "privacy_mode";

pub const DESCRIPTION: Description = Description {
    token_field: "token",
    token: |connector| &connector.token,
    is_token_optional: |_| false,
    address: settings::api_url,
    user_prefix: updates::PREFIX,
    private_chat_prefix: updates::PREFIX,
    id_examples: "telegram:12345, telegram:-10012345",
    is_conversation_id: |id| Chat::read(id).is_some(),
    check: settings::check,
    open: |service, connector| Box::new(Telegram::new(service, connector)),
};

struct Telegram {
    api: Api,
    sends: Semaphore,
    indicators: Semaphore,
}

impl Telegram {
    fn new(service: &Service, connector: &Connector) -> Self {
        let api = Api::new(service, settings::api_url(connector), &connector.token);
        Self { api, sends: Semaphore::new(SENDS_AT_ONCE), indicators: Semaphore::new(INDICATORS_AT_ONCE) }
    }

    /// Polls until a call fails. No offset is stored: updates that were not confirmed come again after a restart, and
    /// the inbox drops those that it already has.
    async fn poll(&self, inbox: &Inbox) -> Result<Infallible, Failure> {
        let me = self.api.call("getMe", json!({}), TIMEOUT).await?;
        let bot = Bot::read(&me);
        inbox.status.set_account(format!("@{}", bot.username));
        match me["can_read_all_group_messages"].as_bool() {
            Some(false) => inbox.status.show_notice(privacy_notice()),
            _ => inbox.status.hide_notice(PRIVACY_MODE),
        }

        // The first poll returns at once, and shows whether polling works.
        let (mut offset, mut seconds) = (None, 0);
        loop {
            let began = Instant::now();
            let mut parameters = json!({"timeout": seconds, "allowed_updates": ["message", "edited_message"]});
            offset.into_iter().for_each(|offset: i64| parameters["offset"] = offset.into());
            let answer = self.api.call("getUpdates", parameters, TIMEOUT + Duration::from_secs(seconds)).await?;
            inbox.status.connected();
            let all = answer.as_array().map_or(&[][..], Vec::as_slice);
            let updates: Vec<_> = all.iter().filter_map(|update| updates::read(update, &bot)).collect();
            inbox.receive(&updates).await;
            // The offset is sent only in the next poll. After a week without updates Telegram may start again from a
            // lower id, which an old offset would hide.
            let next =
                all.iter().filter_map(|update| update["update_id"].as_i64()).max().map(|id| id.saturating_add(1));
            if seconds > 0 && (next.is_none() || next == offset) {
                sleep_until(began + SHORTEST_POLL).await;
            }
            (offset, seconds) = (next, POLL_SECONDS);
        }
    }

    async fn send_message(&self, conversation_id: &str, text: &str, reply_to: &str) -> Result<String, SendError> {
        let mut message = addressed_to(conversation_id).ok_or_else(|| {
            SendError::Refused(Problem::new("", "bad_chat", say!("this is no Telegram chat", "这不是 Telegram 的聊天")))
        })?;
        // With no `parse_mode`, the text is shown as it is.
        message["text"] = text.into();
        if let Ok(message_id) = reply_to.parse::<i64>() {
            message["reply_parameters"] = json!({"message_id": message_id, "allow_sending_without_reply": true});
        }
        let _place = self.sends.acquire().await;
        match self.api.call("sendMessage", message, TIMEOUT).await {
            Ok(sent) => Ok(lenient::text(&sent["message_id"]).unwrap_or_default()),
            Err(failure) => Err(failure.into_send_error(conversation_id)),
        }
    }

    async fn download(&self, file_id: &str) -> Option<String> {
        let file = self.api.call("getFile", json!({"file_id": file_id}), TIMEOUT).await.ok()?;
        download::picture(self.api.file(file["file_path"].as_str()?)?).await
    }
}

/// The fields that name a chat, and its topic.
fn addressed_to(conversation_id: &str) -> Option<Value> {
    let Chat { id, topic } = Chat::read(conversation_id)?;
    let mut fields = json!({"chat_id": id});
    topic.into_iter().for_each(|topic| fields["message_thread_id"] = topic.into());
    Some(fields)
}

fn privacy_notice() -> Problem {
    let message = say!(
        "privacy mode is on, so in groups the bot hears only commands and replies to it. Make it an admin there, or send \
        /setprivacy to BotFather, choose Disable, and add the bot to the group again",
        "隐私模式已开启，机器人在群里只能收到命令和对它的回复。请把它设为群管理员；或向 BotFather 发送 /setprivacy，\
        选择 Disable，再把机器人重新拉进群"
    );
    Problem::new("", PRIVACY_MODE, message)
}

impl Platform for Telegram {
    fn channel(&self) -> &'static str {
        "telegram"
    }

    fn length_limit(&self) -> usize {
        LENGTH_LIMIT
    }

    fn listen<'a>(&'a self, inbox: &'a Inbox) -> BoxFuture<'a, Disconnect> {
        self.poll(inbox).map(|Err(failure)| failure.into_disconnect()).boxed()
    }

    fn send<'a>(&'a self, chat: &'a str, text: &'a str, reply_to: &'a str) -> BoxFuture<'a, Result<String, SendError>> {
        self.send_message(chat, text, reply_to).boxed()
    }

    fn picture<'a>(&'a self, reference: &'a str) -> BoxFuture<'a, Option<String>> {
        self.download(reference).boxed()
    }

    fn show_typing<'a>(&'a self, conversation_id: &'a str) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let (Ok(_place), Some(mut action)) = (self.indicators.try_acquire(), addressed_to(conversation_id)) else {
                return;
            };
            action["action"] = "typing".into();
            _ = self.api.call("sendChatAction", action, TIMEOUT).await;
        })
    }
}
