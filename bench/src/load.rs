//! Events over HTTP from 64 connections: the rate, and what a million of them do to memory and disk.

use crate::client::{Client, request};
use crate::report::{Report, count, median};
use crate::rules::EVENTS;
use crate::server::{Server, Setup, USERS, ids};
use serde_json::json;
use std::{sync::Arc, time::Instant};

pub const CONNECTIONS: usize = 64;
const FIRING: &str = "shop.gift";

/// Requests, each with a piece of text that its answer must hold.
type Script = Arc<Vec<(String, &'static str)>>;

/// One event for each user, in as many rounds as it takes to give all of them every kind.
fn events(fires: impl Fn(usize) -> bool) -> Script {
    let event = |index: usize| {
        let (mut event, fires) = (ids(index), fires(index));
        event["type"] = if fires { FIRING } else { EVENTS[(index + index / USERS) % EVENTS.len()] }.into();
        event["payload"] = json!({"channel": "qq", "message": "How was your day?"});
        (request("/api/events", Some(&event)), if fires { r#""hooks_triggered":3"# } else { r#""hooks_triggered":0"# })
    };
    Arc::new((0..USERS * 10).map(event).collect())
}

/// Sends this many requests, and answers their rate a second.
async fn send(server: &Server, script: &Script, total: usize) -> f64 {
    let (began, mut connections) = (Instant::now(), tokio::task::JoinSet::new());
    for first in 0..CONNECTIONS {
        let (script, port) = (script.clone(), server.port);
        connections.spawn(async move {
            let mut client = Client::connect(port).await;
            for index in (first..total).step_by(CONNECTIONS) {
                let (request, expected) = &script[index % script.len()];
                let answer = client.send(request).await;
                assert!(answer.contains(expected), "{answer} lacks {expected}");
            }
        });
    }
    connections.join_all().await;
    total as f64 / began.elapsed().as_secs_f64()
}

pub async fn throughput(report: &mut Report) {
    const ROUNDS: usize = 5;
    const FIRINGS: usize = 20_000;
    let server = Server::start(Setup::firing_on(FIRING)).await;
    let (health, quiet, firing) =
        (Arc::new(vec![(request("/healthz", None), "")]), events(|_| false), events(|_| true));
    // The three take turns, so that a slow spell of the machine falls on all of them.
    let mut rates = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        for (rates, (script, total)) in rates.iter_mut().zip([(&health, 200_000), (&quiet, 60_000), (&firing, FIRINGS)])
        {
            rates.push(send(&server, script, total).await);
        }
    }
    server.assert_committed(ROUNDS * FIRINGS).await;

    let [health, quiet, firing] = rates.map(median);
    report.note("`/healthz`", format!("{} a second", count(health as usize)));
    for (label, rate, target) in
        [("Events that fire nothing", quiet, 35.0), ("Events that fire three hooks", firing, 12.0)]
    {
        let share = 100.0 * rate / health;
        let result = format!("{} a second, {share:.1}% of `/healthz`", count(rate as usize));
        report.judge(label, result, &format!("at least {target}%"), share >= target);
    }
}

pub async fn memory(report: &mut Report) {
    let server = Server::start(Setup::firing_on(FIRING)).await;
    report.note("Resident memory with 10,000 hooks, at the start", format!("{:.0} MB", server.resident_mb()));
    let script = events(|index| (index + index / USERS).is_multiple_of(10));
    let (mut resident, mut database) = (Vec::new(), Vec::new());
    for _ in 0..20 {
        send(&server, &script, 50_000).await;
        resident.push(server.resident_mb());
        database.push(server.database_mb());
    }
    server.assert_committed(100_000).await;
    eprintln!("  after each 50,000 events, resident MB: {resident:.0?}\n  database MB: {database:.0?}");

    let most = |samples: &[f64]| samples.iter().copied().fold(0.0, f64::max);
    let peak = most(&resident);
    report.judge("Resident memory, most over a million events", format!("{peak:.0} MB"), "under 100 MB", peak < 100.0);
    for (label, samples) in [("Resident memory", resident), ("Database", database)] {
        let (early, late) = (most(&samples[..10]), most(&samples[10..]));
        let label = format!("{label}, first half-million events and second");
        report.judge(label, format!("{early:.0} MB, then {late:.0} MB"), "within 10%", late <= early * 1.1);
    }
}
