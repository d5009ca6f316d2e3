//! What a turn costs one caller: through `/api/turns`, and through the gateway beside LiteLLM's proxy.

use crate::client::{Client, request};
use crate::model::{self, LiteLlm};
use crate::report::{Report, median};
use crate::server::{Server, ids};
use serde_json::json;
use std::time::Instant;

const FIRING: &str = "character.before_turn.finished";

fn millis(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

pub async fn turn(report: &mut Report) {
    const TURNS: usize = 3_000;
    let server = Server::start(FIRING, &[]).await;
    let (mut client, mut times) = (Client::connect(server.port).await, Vec::new());
    for index in 0..TURNS {
        let mut turn = ids(index);
        (turn["message"], turn["message_id"]) = ("How was your day?".into(), index.to_string().into());
        let began = Instant::now();
        let start = client.json("/api/turns", Some(&turn)).await;
        let path = format!("/api/turns/{}/finish", start["turn_id"].as_str().unwrap());
        client.json(&path, Some(&json!({"reply": "It was a quiet day."}))).await;
        times.push(millis(began));
        assert!(start["prompt_text"].as_str().unwrap().contains("Thank user-"), "{start} lacks the hook's text");
    }
    server.assert_committed(TURNS).await;
    let time = median(times);
    report.judge("A turn through `/api/turns`, both calls", format!("{time:.2} ms"), "under 2 ms", time < 2.0);
}

pub async fn gateway(report: &mut Report) {
    const ROUNDS: usize = 5;
    const CALLS: usize = 100;
    let direct = model::start();
    let variables = [("CUECARD_LLM_URL", &*model::url(direct)), ("CUECARD_LLM_MODEL", model::NAME)];
    let (server, litellm) = (Server::start(FIRING, &variables).await, LiteLlm::start(direct));
    let mut turns = 0;
    for (label, stream) in [("a whole reply", false), ("a stream, to its end", true)] {
        let mut times = [const { Vec::new() }; 3];
        for _ in 0..ROUNDS {
            for (times, port) in times.iter_mut().zip([direct, server.port, litellm.port]) {
                let mut client = Client::connect(port).await;
                for _ in 0..CALLS {
                    let messages = json!([
                        {"role": "system", "content": "You are a lighthouse keeper."},
                        {"role": "user", "content": format!("How was day {}?", turns + times.len())},
                    ]);
                    let mut body = json!({"model": model::NAME, "messages": messages, "stream": stream});
                    if port == server.port {
                        body["cuecard"] = ids(turns);
                        turns += 1;
                    }
                    let (request, began) = (request("/v1/chat/completions", Some(&body)), Instant::now());
                    let answer = client.send(&request).await;
                    times.push(millis(began));
                    assert!(answer.contains(model::LAST_WORD), "the reply is cut short: {answer}");
                }
                // LiteLLM does its accounting after it has answered.
                tokio::time::sleep(std::time::Duration::from_millis(300)).await;
            }
        }
        let [direct, ours, theirs] = times.map(median);
        let (ours, theirs) = (ours - direct, theirs - direct);
        let result = format!("{ours:.2} ms; LiteLLM {theirs:.2} ms ({:.0}%)", 100.0 * ours / theirs);
        let met = ours < 2.0 && ours <= theirs / 5.0;
        report.judge(format!("The gateway adds to {label}"), result, "under 2 ms, and at most 20%", met);
    }
    server.assert_committed(turns).await;
}
