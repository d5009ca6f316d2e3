//! A turn of a character whose book has 5,000 entries.

use crate::client::Client;
use crate::report::{Report, median};
use crate::server::{Server, Setup, ids};
use crate::turns::FIRING;
use serde_json::{Value, json};
use std::time::Instant;

const ENTRIES: usize = 5_000;
const TURNS: usize = 1_000;

fn place(number: usize) -> String {
    format!("isle{}", number % ENTRIES)
}

/// Every second entry names the next, so that it calls it up. A few are patterns, sticky, grouped or conditional.
fn entry(number: usize) -> Value {
    let neighbour = if number.is_multiple_of(2) { place(number + 1) } else { "the open sea".into() };
    let content = format!("Fact {number}: it lies near {neighbour}. {}", "Its people mend nets all winter. ".repeat(6));
    let keywords = [place(number), format!("{number}号岛"), format!("harbour of {}", place(number))];
    let mut entry = json!({"keywords": keywords, "content": content});
    match number % 100 {
        0 => entry["keywords"][1] = format!("/reefs? no\\. {number}\\b/i").into(),
        10 => entry["sticky"] = 4.into(),
        20 => entry["group"] = format!("group {number}").into(),
        30 => entry["conditions"] = json!({"trust_gte": 10}),
        _ => {}
    }
    entry
}

pub async fn measure(report: &mut Report) {
    let server = Server::start(Setup::firing_on(FIRING)).await;
    let mut client = Client::connect(server.port).await;
    let entries: Value = (0..ENTRIES).map(entry).collect();
    let book = json!({"id": "isles", "recursive": true, "entries": entries});
    let character = json!({"id": "pilot", "description": "A pilot.", "world_book_ids": ["isles"]});
    client.json("/api/import", Some(&json!({"world_books": [book], "characters": [character]}))).await;

    let reply = "The wind had turned by noon, and we rowed on past the old lighthouse. ".repeat(8);
    let mut times = Vec::new();
    for index in 0..TURNS {
        let (mut turn, named) = (ids(index), index * 10 % ENTRIES);
        turn["character_id"] = "pilot".into();
        turn["message"] = format!("What do you know of {}? 我还想去{}号岛。", place(named), named + 4).into();
        turn["history"] = json!([{"role": "user", "content": "Row on."}, {"role": "assistant", "content": reply}]);
        let began = Instant::now();
        let start = client.json("/api/turns", Some(&turn)).await;
        let finish = format!("/api/turns/{}/finish", start["turn_id"].as_str().unwrap());
        client.json(&finish, Some(&json!({"reply": "It is far."}))).await;
        times.push(began.elapsed().as_secs_f64() * 1e3);
        let prompt = start["prompt_text"].as_str().unwrap();
        for number in [named, named + 1, named + 4, named + 5] {
            assert!(prompt.contains(&format!("Fact {number}:")), "{prompt} lacks entry {number}");
        }
        assert!(!prompt.contains(&format!("Fact {}:", named + 2)), "{prompt} holds an entry that nothing named");
    }
    let time = median(times);
    report.judge("A turn with 5,000 lore entries, both calls", format!("{time:.2} ms"), "under 5 ms", time < 5.0);
}
