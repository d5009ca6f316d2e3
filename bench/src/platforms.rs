//! A thousand Telegram chats on one connector. One stand-in plays both Telegram and a model that answers at once.

use crate::client::Client;
use crate::report::{Report, count, median};
use crate::server::{Server, Setup};
use crate::turns::FIRING;
use axum::extract::{Path, State};
use axum::{Json, Router, routing::post, serve::ListenerExt};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use tokio::sync::Notify;
use tokio::time::{sleep, sleep_until, timeout};

const CHATS: usize = 1_000;
const LINES_A_CHAT: usize = 5;
/// How often each chat writes while the traffic is steady.
const PACE: Duration = Duration::from_secs(5);

#[derive(Default)]
struct StandIn {
    chats: Mutex<Chats>,
    written: Notify,
}

#[derive(Default)]
struct Chats {
    /// The updates that have not been confirmed.
    updates: VecDeque<Value>,
    lines: usize,
    /// By chat: the number of each line that has no reply yet, and when it was written.
    unanswered: Vec<VecDeque<(usize, Instant)>>,
    /// In milliseconds, from each line to its reply.
    delays: Vec<f64>,
}

impl StandIn {
    fn write(&self, chat: usize) {
        let mut chats = self.chats.lock().unwrap();
        chats.lines += 1;
        let (number, date) = (chats.lines, SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs());
        let message = json!({
            "message_id": number, "date": date, "text": format!("Line #{number}#"),
            "from": {"id": chat, "first_name": "Lin"}, "chat": {"id": chat, "type": "private"},
        });
        chats.updates.push_back(json!({"update_id": number, "message": message}));
        chats.unanswered[chat].push_back((number, Instant::now()));
        self.written.notify_waiters();
    }

    async fn poll(&self, wish: &Value) -> Value {
        let written = self.written.notified();
        let offset = wish["offset"].as_u64().unwrap_or(0);
        self.chats.lock().unwrap().updates.retain(|update| update["update_id"].as_u64().unwrap() >= offset);
        if self.chats.lock().unwrap().updates.is_empty() {
            _ = timeout(Duration::from_secs(wish["timeout"].as_u64().unwrap()), written).await;
        }
        self.chats.lock().unwrap().updates.iter().take(100).cloned().collect()
    }

    /// A reply that is repeated or out of order ends the run.
    fn accept(&self, message: &Value) -> Value {
        let mut chats = self.chats.lock().unwrap();
        let (number, written) = chats.unanswered[message["chat_id"].as_u64().unwrap() as usize].pop_front().unwrap();
        assert_eq!(message["text"], format!("Reply to {number}"));
        chats.delays.push(written.elapsed().as_secs_f64() * 1e3);
        json!({"message_id": number})
    }

    /// Waits for a reply to every line, and answers their delays, shortest first.
    async fn delays(&self) -> Vec<f64> {
        let began = Instant::now();
        while self.chats.lock().unwrap().unanswered.iter().any(|lines| !lines.is_empty()) {
            assert!(began.elapsed() < Duration::from_secs(240), "some lines got no reply");
            sleep(Duration::from_millis(10)).await;
        }
        let mut delays = std::mem::take(&mut self.chats.lock().unwrap().delays);
        delays.sort_by(f64::total_cmp);
        delays
    }
}

async fn call(
    State(stand_in): State<Arc<StandIn>>,
    Path(method): Path<String>,
    Json(given): Json<Value>,
) -> Json<Value> {
    let result = match method.as_str() {
        "getMe" => json!({"id": -1, "username": "bench_bot"}),
        "getUpdates" => stand_in.poll(&given).await,
        "sendMessage" => stand_in.accept(&given),
        _ => true.into(),
    };
    Json(json!({"ok": true, "result": result}))
}

async fn complete(Json(request): Json<Value>) -> Json<Value> {
    let asked = request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap();
    let message = json!({"role": "assistant", "content": format!("Reply to {}", asked.split('#').nth(1).unwrap())});
    Json(json!({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}))
}

/// Answers the stand-in's address.
fn serve(stand_in: &Arc<StandIn>) -> String {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    // Every chat may call the model at the same moment.
    let listener = socket.listen(4 * CHATS as u32).unwrap().tap_io(|stream| _ = stream.set_nodelay(true));
    let routes = Router::new().route("/bot1:bench/{method}", post(call)).route("/v1/chat/completions", post(complete));
    tokio::spawn(axum::serve(listener, routes.with_state(stand_in.clone())).into_future());
    url
}

pub async fn measure(report: &mut Report) {
    let stand_in = Arc::new(StandIn::default());
    stand_in.chats.lock().unwrap().unanswered.resize(CHATS, VecDeque::new());
    let url = serve(&stand_in);
    let setup = Setup::firing_on(FIRING).with("CUECARD_LLM_URL", format!("{url}/v1"));
    let server = Server::start(setup.with("CUECARD_LLM_MODEL", "scripted".into())).await;
    let connector = json!({
        "id": "bench", "kind": "telegram", "token": "1:bench", "api_url": url, "character_id": "char-0",
        "allow": ["*"], "merge_ms": 0,
    });
    let mut client = Client::connect(server.port).await;
    client.json("/api/connectors", Some(&connector)).await;
    stand_in.write(0);
    stand_in.delays().await;

    let began = tokio::time::Instant::now();
    for line in 0..CHATS * LINES_A_CHAT {
        sleep_until(began + PACE * line as u32 / CHATS as u32).await;
        stand_in.write(line % CHATS);
    }
    let delays = stand_in.delays().await;
    let slow = delays[delays.len() * 99 / 100];
    let result = format!("{:.0} ms; one in a hundred {slow:.0} ms", median(delays));
    report.note(format!("{} Telegram chats, a line every 5 s in each: the delay added", count(CHATS)), result);

    let began = Instant::now();
    (0..CHATS * LINES_A_CHAT).for_each(|line| stand_in.write(line % CHATS));
    let (replies, seconds) = (stand_in.delays().await.len(), began.elapsed().as_secs_f64());
    let result = format!("{seconds:.1} s, {} replies a second", count((replies as f64 / seconds) as usize));
    report.note(format!("{LINES_A_CHAT} lines in each of those chats at once: all answered, in order"), result);
}
