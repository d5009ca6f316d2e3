//! Finding a command among many, in process, and a backtest over a full history on the real server.

use crate::client::{Client, request};
use crate::report::{Report, count, median, micros};
use crate::server::{Server, Setup, ids};
use cuecard::engine::{Record, Rule, Rules};
use serde_json::{Value, json};
use std::time::Instant;

const ARRIVES: &str = "conversation.before_receive";
const EVENTS: usize = 100_000;
const CONNECTIONS: usize = 50;

pub fn commands(report: &mut Report) {
    let [few, many] = [10, 1_000].map(command_time);
    let result = format!("{many:.2} µs against {few:.2} µs");
    // The same work is done in both cases, so only the machine's noise and its caches lie between them.
    report.judge("Matching among 1,000 commands, against ten", result, "the same, within 20%", many <= few * 1.2);
}

/// Microseconds for a message. Half of the messages are one of the commands.
fn command_time(commands: usize) -> f64 {
    let mut rules = Rules::default();
    for index in 0..commands {
        let conditions = json!({"command": [format!("buy{index}"), format!("买{index}")]});
        let hook = json!({"id": index, "name": "A command", "event": ARRIVES, "conditions": conditions});
        rules.insert(Rule::new(serde_json::from_value(hook).unwrap(), index as i64));
    }
    let record = |index: usize| {
        let message = if index.is_multiple_of(2) {
            format!("/buy{} tea", index / 2 % commands)
        } else {
            "How was your day?".into()
        };
        json!({"event": {"type": ARRIVES, "payload": {"message": message}}}).to_string()
    };
    // A record keeps its message's first word, so each pass reads it afresh.
    let matching = |text: &String| rules.matching(&serde_json::from_str::<Record>(text).unwrap()).len();
    let texts: Vec<String> = (0..2_000).map(record).collect();
    assert_eq!(texts.iter().map(matching).sum::<usize>(), texts.len() / 2);
    micros(&texts, matching)
}

fn event(index: usize) -> Value {
    let mut event = ids(index);
    let message = if index.is_multiple_of(4) { "Thanks for the tea!" } else { "How was your day?" };
    (event["type"], event["payload"]) = ("shop.visit".into(), json!({"message": message}));
    event
}

pub async fn backtest(report: &mut Report) {
    let server = Server::start(Setup::firing_on("never")).await;
    let (port, mut posting) = (server.port, tokio::task::JoinSet::new());
    for first in 0..CONNECTIONS {
        posting.spawn(async move {
            let mut client = Client::connect(port).await;
            for index in (first..EVENTS).step_by(CONNECTIONS) {
                client.send(&request("/api/events", Some(&event(index)))).await;
            }
        });
    }
    posting.join_all().await;

    let actions = json!([
        {"type": "var_add", "name": "coins", "delta": "{{ random(1, 6) }}"},
        {"type": "say", "content": "You are welcome, {{ user }}."},
    ]);
    let hook = json!({"name": "Thanks", "event": "shop.visit", "conditions": {"message_contains": "thanks"}, "actions": actions});
    let backtest = tokio::spawn(async move {
        let (mut client, began) = (Client::connect(port).await, Instant::now());
        let answer = client.json("/api/backtests", Some(&json!({"hook": hook, "days": 7}))).await;
        assert_eq!([&answer["events"], &answer["fired"]], [EVENTS, EVENTS / 4]);
        began.elapsed().as_secs_f64()
    });
    let (mut client, mut waits) = (Client::connect(port).await, Vec::new());
    while !backtest.is_finished() {
        let began = Instant::now();
        client.send(&request("/api/events", Some(&json!({"type": "meanwhile", "user_id": "bystander"})))).await;
        waits.push(began.elapsed().as_secs_f64() * 1e3);
    }
    let seconds = backtest.await.unwrap();
    report.judge(
        format!("A backtest over {} events", count(EVENTS)),
        format!("{seconds:.2} s"),
        "under 5 s",
        seconds < 5.0,
    );
    let longest = waits.iter().copied().fold(0.0, f64::max);
    report.note("An event posted meanwhile", format!("{:.2} ms; the slowest {longest:.0} ms", median(waits)));
}
