//! Whole turns from 64 connections: their rate on SQLite, on PostgreSQL and on two nodes, and the room that they take.

use crate::client::Client;
use crate::load::CONNECTIONS;
use crate::report::{Report, count, median};
use crate::server::{Server, Setup, USERS, ids};
use serde_json::json;
use std::time::Instant;

/// The checkpoint at which the three hooks of a turn fire.
pub const FIRING: &str = "character.before_turn.finished";
const ROUNDS: usize = 3;
const TURNS_A_ROUND: usize = 4_000;

const MESSAGE: &str = "I walked along the cliffs this morning and thought of your lamp. How was your day out there?";
const REPLY: &str = "It was a quiet day, and the sea was kind. Two trawlers passed before noon, and one of them \
    sounded its horn for me. I polished the lens, mended the rail by the steps and read until the light went. \
    Come and see me again tomorrow, and tell me what you found on the cliffs.";

/// Both calls of a turn. `index` picks the user, and makes the message a new one.
pub async fn play(client: &mut Client, index: usize) {
    let mut turn = ids(index);
    turn["message"] = MESSAGE.into();
    turn["message_id"] = index.to_string().into();
    let start = client.json("/api/turns", Some(&turn)).await;
    assert!(start["prompt_text"].as_str().unwrap().contains("Thank user-"), "{start} lacks the hook's text");
    let path = format!("/api/turns/{}/finish", start["turn_id"].as_str().unwrap());
    client.json(&path, Some(&json!({"reply": REPLY}))).await;
}

/// The turns so far on one database.
#[derive(Default)]
struct Traffic {
    played: usize,
}

impl Traffic {
    /// Plays this many more turns, spread over the nodes, and answers their rate a second.
    async fn play(&mut self, nodes: &[&Server], turns: usize) -> f64 {
        let indices = self.played..self.played + turns;
        self.played = indices.end;
        let began = Instant::now();
        let mut connections = tokio::task::JoinSet::new();
        for connection in 0..CONNECTIONS {
            let port = nodes[connection % nodes.len()].port;
            let own_turns = indices.clone().skip(connection).step_by(CONNECTIONS);
            connections.spawn(async move {
                let mut client = Client::connect(port).await;
                for index in own_turns {
                    play(&mut client, index).await;
                }
            });
        }
        connections.join_all().await;
        turns as f64 / began.elapsed().as_secs_f64()
    }

    async fn median_rate(&mut self, nodes: &[&Server]) -> f64 {
        let mut rates = Vec::new();
        for _ in 0..ROUNDS {
            rates.push(self.play(nodes, TURNS_A_ROUND).await);
        }
        nodes[0].assert_committed(self.played).await;
        median(rates)
    }
}

fn a_second(rate: f64) -> String {
    format!("{} a second", count(rate as usize))
}

pub async fn on_sqlite(report: &mut Report) {
    let server = Server::start(Setup::firing_on(FIRING)).await;
    let mut traffic = Traffic::default();
    // A user's first turn also makes the rows that stay, such as their state.
    traffic.play(&[&server], USERS).await;
    let before = server.backup_bytes();
    let rate = traffic.median_rate(&[&server]).await;
    report.note("Turns at 64 connections, on SQLite", a_second(rate));

    let resident = server.resident_mb();
    report.judge("Resident memory after those turns", format!("{resident:.0} MB"), "under 100 MB", resident < 100.0);
    let bytes = (server.backup_bytes() - before) / (ROUNDS * TURNS_A_ROUND);
    let words = MESSAGE.len() + REPLY.len();
    report.note("Database bytes a turn, on SQLite", format!("{}, of which {words} are its words", count(bytes)));
}

pub async fn on_postgres(report: &mut Report) {
    let url = std::env::var("CUECARD_TEST_POSTGRES").expect("scripts/with-postgres names the database");
    let first = Server::start(Setup::firing_on(FIRING).with("CUECARD_DATABASE_URL", url)).await;
    let mut traffic = Traffic::default();
    traffic.play(&[&first], USERS).await;
    let alone = traffic.median_rate(&[&first]).await;
    report.note("Turns at 64 connections, on PostgreSQL", a_second(alone));

    let second = first.another_node().await;
    let together = traffic.median_rate(&[&first, &second]).await;
    let result = format!("{}, {:.2}× one node", a_second(together), together / alone);
    report.note("Turns at 64 connections, on two nodes", result);
}
