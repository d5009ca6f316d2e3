//! What a turn costs one caller: through `/api/turns`, and through the gateway beside LiteLLM's proxy.

use crate::client::{Client, request};
use crate::model::{self, LiteLlm};
use crate::report::{Report, median};
use crate::server::{Server, Setup, ids};
use crate::turns::{self, FIRING};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

const ROUNDS: usize = 5;
const CALLS_A_ROUND: usize = 100;

fn millis(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

pub async fn turn(report: &mut Report) {
    const TURNS: usize = 3_000;
    let server = Server::start(Setup::firing_on(FIRING)).await;
    let (mut client, mut times) = (Client::connect(server.port).await, Vec::new());
    for index in 0..TURNS {
        let began = Instant::now();
        turns::play(&mut client, index).await;
        times.push(millis(began));
    }
    server.assert_committed(TURNS).await;
    let time = median(times);
    report.judge("A turn through `/api/turns`, both calls", format!("{time:.2} ms"), "under 2 ms", time < 2.0);
}

/// A kind of call to the gateway.
struct Case {
    label: &'static str,
    stream: bool,
    /// With a history, all calls are one user's long chat. Without, the users take turns.
    history_lines: usize,
}

const CASES: [Case; 3] = [
    Case { label: "a whole reply", stream: false, history_lines: 0 },
    Case { label: "a stream, to its end", stream: true, history_lines: 0 },
    Case { label: "a whole reply after 200 messages", stream: false, history_lines: 200 },
];

impl Case {
    /// The body of the call with this number. Its history is the calls before it, as a client would send them back.
    fn body(&self, number: usize, is_for_cuecard: bool) -> Value {
        let question = |number: usize| {
            let content = format!("How was day {number}? {}", "I watched your lamp from the cliffs. ".repeat(8));
            json!({"role": "user", "content": content})
        };
        let mut messages = vec![json!({"role": "system", "content": "You are a lighthouse keeper."})];
        for earlier in number.saturating_sub(self.history_lines / 2)..number {
            messages.extend([question(earlier), json!({"role": "assistant", "content": model::REPLY})]);
        }
        messages.push(question(number));
        let mut body = json!({"model": model::NAME, "messages": messages, "stream": self.stream});
        if is_for_cuecard {
            body["cuecard"] = ids(if self.history_lines > 0 { 0 } else { number });
        }
        body
    }
}

/// The model, or something in front of it.
struct Target {
    port: u16,
    is_cuecard: bool,
    calls: usize,
}

impl Target {
    fn new(port: u16, is_cuecard: bool) -> Self {
        Self { port, is_cuecard, calls: 0 }
    }

    /// The milliseconds of each call.
    async fn round(&mut self, case: &Case) -> Vec<f64> {
        let (mut client, mut times) = (Client::connect(self.port).await, Vec::new());
        for _ in 0..CALLS_A_ROUND {
            let request = request("/v1/chat/completions", Some(&case.body(self.calls, self.is_cuecard)));
            self.calls += 1;
            let began = Instant::now();
            let answer = client.send(&request).await;
            times.push(millis(began));
            assert!(answer.contains(model::LAST_WORD), "the reply is cut short: {answer}");
        }
        // LiteLLM does its accounting after it has answered.
        tokio::time::sleep(Duration::from_millis(300)).await;
        times
    }
}

/// The median time of each target. They take turns, so that a slow spell of the machine falls on all of them.
async fn medians(targets: &mut [Target], case: &Case) -> Vec<f64> {
    // A round that is not timed, which also fills the long chat.
    for target in targets.iter_mut() {
        target.round(case).await;
    }
    let mut times = vec![Vec::new(); targets.len()];
    for _ in 0..ROUNDS {
        for (times, target) in times.iter_mut().zip(targets.iter_mut()) {
            times.extend(target.round(case).await);
        }
    }
    times.into_iter().map(median).collect()
}

pub async fn gateway(report: &mut Report) {
    let direct = model::start();
    let setup = Setup::firing_on(FIRING)
        .with("CUECARD_LLM_URL", model::url(direct))
        .with("CUECARD_LLM_MODEL", model::NAME.into());
    let mut servers = vec![Server::start(setup.clone()).await];
    if let Ok(binary) = std::env::var("CUECARD_BASELINE") {
        servers.push(Server::start(Setup { binary, ..setup }).await);
    }
    let litellm = LiteLlm::start(direct);
    let mut targets = vec![Target::new(direct, false), Target::new(litellm.port, false)];
    targets.extend(servers.iter().map(|server| Target::new(server.port, true)));

    for case in &CASES {
        let times = medians(&mut targets, case).await;
        let added: Vec<f64> = times[1..].iter().map(|time| time - times[0]).collect();
        let (theirs, ours, baseline) = (added[0], added[1], added.get(2));
        let measure = format!("The gateway adds to {}", case.label);
        let result = format!("{ours:.2} ms; LiteLLM {theirs:.2} ms ({:.0}%)", 100.0 * ours / theirs);
        if case.history_lines == 0 {
            report.judge(&measure, result, "under 2 ms, and at most 20%", ours < 2.0 && ours <= theirs / 5.0);
        } else {
            report.note(&measure, result);
        }
        if let Some(&baseline) = baseline {
            let result = format!("{ours:.2} ms against {baseline:.2} ms");
            report.judge(format!("{measure}, beside the baseline"), result, "no more", ours <= baseline);
        }
    }
    for server in &servers {
        server.assert_committed(targets[0].calls).await;
    }
}
