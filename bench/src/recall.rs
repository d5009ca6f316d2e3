//! What recall among 10,000 memories of one user adds to a turn, without embeddings.

use crate::client::Client;
use crate::report::{Report, median};
use crate::server::{Server, Setup, ids};
use crate::turns::FIRING;
use serde_json::json;
use std::time::Instant;

const MEMORIES: usize = 10_000;
const TURNS: usize = 500;
const DEEDS: [&str; 7] = ["mended", "painted", "lost", "borrowed", "found", "sold", "dreamed of"];
const THINGS: [&str; 9] = ["boat", "lantern", "map", "kettle", "violin", "coat", "ladder", "letter", "compass"];

fn memory(number: usize) -> String {
    let (deed, thing) = (DEEDS[number % DEEDS.len()], THINGS[number % THINGS.len()]);
    format!("The visitor {deed} a {thing} at pier {number}, and talked about it for the rest of the evening.")
}

async fn remember(client: &mut Client, number: usize) {
    let path = "/api/memories?character_id=char-0&user_id=user-0";
    client.json(path, Some(&json!({"content": memory(number)}))).await;
}

/// Both calls of a turn that asks about one memory. Answers its milliseconds, and whether that one was recalled.
async fn ask(client: &mut Client, user: usize, number: usize) -> (f64, bool) {
    let mut turn = ids(user);
    turn["message"] = format!("Do you remember what I did at pier {number}? We talked about it that evening.").into();
    let began = Instant::now();
    let start = client.json("/api/turns", Some(&turn)).await;
    let path = format!("/api/turns/{}/finish", start["turn_id"].as_str().unwrap());
    client.json(&path, Some(&json!({"reply": "Of course I do."}))).await;
    (began.elapsed().as_secs_f64() * 1e3, start["prompt_text"].as_str().unwrap().contains(&memory(number)))
}

pub async fn measure(report: &mut Report) {
    let server = Server::start(Setup::firing_on(FIRING)).await;
    let mut client = Client::connect(server.port).await;
    for number in 0..MEMORIES {
        remember(&mut client, number).await;
    }
    let (first, _) = ask(&mut client, 0, 0).await;

    let (mut with_memories, mut without) = (Vec::new(), Vec::new());
    for turn in 0..TURNS {
        // A new memory before each turn, so that no turn finds them all as it left them.
        remember(&mut client, MEMORIES + turn).await;
        let number = turn * (MEMORIES / TURNS);
        let (time, was_recalled) = ask(&mut client, 0, number).await;
        assert!(was_recalled, "memory {number} was not recalled");
        with_memories.push(time);
        without.push(ask(&mut client, 1, number).await.0);
    }
    let added = median(with_memories) - median(without);
    report.judge("Recall among 10,000 memories adds to a turn", format!("{added:.2} ms"), "under 5 ms", added < 5.0);
    report.note("The turn that first reads those memories", format!("{first:.0} ms"));
}
