//! The socket of a OneBot connector, which carries events, calls and their answers in any order.

use super::{dialling, events};
use crate::connectors::inbox::Inbox;
use crate::connectors::incoming::Update;
use crate::connectors::platform::Disconnect;
use crate::connectors::status::Status;
use crate::sockets::{Frame, Socket};
use cuecard::{Problem, lenient, say, text::clip};
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{interval, timeout};

/// Heartbeats can be switched off, so the socket is pinged, and given up after a long silence.
const PING: Duration = Duration::from_secs(15);
const SILENCE: Duration = Duration::from_secs(45);
/// How many messages wait in memory while the database is busy, and how many are stored together.
const BACKLOG: usize = 4096;
const STORED_AT_ONCE: usize = 100;
/// The `echo` of the call that asks whose account it is.
const LOGIN: &str = "login";
const WRONG_TOKEN: f64 = 1403.0;

pub enum Failure {
    /// There is no socket, it broke before the answer came, or QQ is logged out.
    Offline,
    TimedOut,
    Refused {
        code: String,
        cause: String,
    },
}

pub enum Ending {
    /// The socket has closed after it had worked.
    Closed,
    /// The socket closed before any OneBot frame came.
    NeverSpoke,
    WrongToken,
    Replaced(Socket),
}

impl Ending {
    pub fn into_disconnect(self) -> Disconnect {
        match self {
            Self::Closed | Self::Replaced(_) => Disconnect::Dropped,
            Self::NeverSpoke => dialling::unreachable("it hung up"),
            Self::WrongToken => dialling::wrong_token(),
        }
    }
}

#[derive(Default)]
pub struct Link(Mutex<State>);

#[derive(Default)]
struct State {
    /// Takes the frames to write, while there is a socket.
    outbound: Option<mpsc::UnboundedSender<Frame>>,
    /// The calls that wait for their answers, by `echo`.
    calls: HashMap<String, oneshot::Sender<Value>>,
    calls_made: u64,
    /// The account's own number, as the implementation gives it.
    self_id: Option<i64>,
    is_logged_out: bool,
}

impl Link {
    pub fn is_self(&self, number: i64) -> bool {
        self.state().self_id == Some(number)
    }

    /// Calls an action of the implementation, and returns the `data` of its response.
    pub async fn call(&self, action: &str, parameters: Value, patience: Duration) -> Result<Value, Failure> {
        let (echo, answer) = self.begin_call(action, parameters).ok_or(Failure::Offline)?;
        let answer = timeout(patience, answer).await;
        self.state().calls.remove(&echo);
        let answer = answer.map_err(|_| Failure::TimedOut)?.map_err(|_| Failure::Offline)?;
        match lenient::text(&answer["retcode"]).unwrap_or_default() {
            // 1 means that it has been queued.
            code if code == "0" || code == "1" => Ok(answer["data"].clone()),
            code => {
                let cause = ["wording", "message", "msg"].into_iter().find_map(|field| answer[field].as_str());
                Err(Failure::Refused { code: clip(&code, 20), cause: clip(cause.unwrap_or_default(), 300) })
            }
        }
    }

    fn begin_call(&self, action: &str, parameters: Value) -> Option<(String, oneshot::Receiver<Value>)> {
        let mut state = self.state();
        state.calls_made += 1;
        let (echo, (sender, answer)) = (state.calls_made.to_string(), oneshot::channel());
        state.outbound.as_ref().filter(|_| !state.is_logged_out)?.send(call_frame(action, parameters, &echo)).ok()?;
        state.calls.insert(echo.clone(), sender);
        Some((echo, answer))
    }

    /// Reads and writes the socket until it closes, or until `newer` gives one to replace it. Returns only once every
    /// message received has been stored.
    pub async fn converse(&self, socket: Socket, inbox: &Inbox, newer: impl Future<Output = Socket>) -> Ending {
        let (heard, mut backlog) = mpsc::channel(BACKLOG);
        let storing = async {
            let mut updates = Vec::new();
            while backlog.recv_many(&mut updates, STORED_AT_ONCE).await > 0 {
                inbox.receive(&std::mem::take(&mut updates)).await;
            }
        };
        let talking = async {
            let ending = self.talk(socket, &inbox.status, heard, newer).await;
            let mut state = self.state();
            state.outbound = None;
            state.calls.clear();
            ending
        };
        tokio::join!(talking, storing).0
    }

    async fn talk(
        &self,
        Socket { mut sink, mut frames }: Socket,
        status: &Status,
        heard: mpsc::Sender<Update>,
        newer: impl Future<Output = Socket>,
    ) -> Ending {
        let (outbound, mut to_write) = mpsc::unbounded_channel();
        _ = outbound.send(call_frame("get_login_info", json!({}), LOGIN));
        self.open(outbound);
        let writing = async {
            let mut pings = interval(PING);
            loop {
                let frame = tokio::select! {
                    Some(frame) = to_write.recv() => frame,
                    _ = pings.tick() => Frame::Ping,
                };
                // A failed write is ignored. The reader notices the broken socket too, once it has read what arrived
                // before.
                _ = sink.send(frame).await;
            }
        };
        let reading = async {
            let mut ending = Ending::NeverSpoke;
            while let Ok(Some(frame)) = timeout(SILENCE, frames.next()).await {
                let Frame::Text(text) = frame else { continue };
                let Ok(json) = serde_json::from_str::<Value>(&text) else { continue };
                if json.get("post_type").is_some() {
                    self.note_event(&json, status);
                    if let Some(update) = events::read(&json) {
                        _ = heard.send(update).await;
                    }
                } else if json["echo"].is_null() && lenient::number(&json["retcode"]) == Some(WRONG_TOKEN) {
                    // NapCat and LLOneBot refuse a token only after the handshake.
                    return Ending::WrongToken;
                } else {
                    self.note_answer(json, status);
                }
                ending = Ending::Closed;
            }
            ending
        };
        tokio::select! {
            biased;
            ending = reading => ending,
            socket = newer => Ending::Replaced(socket),
            ending = writing => ending,
        }
    }

    fn open(&self, outbound: mpsc::UnboundedSender<Frame>) {
        let mut state = self.state();
        (state.outbound, state.is_logged_out) = (Some(outbound), false);
    }

    fn note_event(&self, event: &Value, status: &Status) {
        let mut state = self.state();
        state.self_id = events::number(&event["self_id"]).or(state.self_id);
        state.is_logged_out = events::is_online(event).map_or(state.is_logged_out, |is_online| !is_online);
        state.report(status);
    }

    fn note_answer(&self, answer: Value, status: &Status) {
        let (echo, mut state) = (lenient::text(&answer["echo"]).unwrap_or_default(), self.state());
        if echo == LOGIN {
            if let Some(number) = events::number(&answer["data"]["user_id"]) {
                state.self_id = Some(number);
                status.set_account(format!("{} ({number})", clip(&events::name(&answer["data"]), 100)));
            }
            state.report(status);
        } else if let Some(call) = state.calls.remove(&echo) {
            _ = call.send(answer);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn report(&self, status: &Status) {
        if !self.is_logged_out {
            return status.connected();
        }
        let message = say!(
            "QQ is logged out; open NapCat and sign in again by scanning its code",
            "QQ 已掉线；请打开 NapCat，扫码重新登录"
        );
        status.failing(Problem::new("", "logged_out", message));
    }
}

fn call_frame(action: &str, parameters: Value, echo: &str) -> Frame {
    Frame::Text(json!({"action": action, "params": parameters, "echo": echo}).to_string())
}
