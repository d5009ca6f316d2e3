//! How often each strategy names who really spoke next.
//!
//!     cargo run --example score_speakers -- dialogues.jsonl
//!
//! Each line is a body for `POST /api/world/decide`, plus `expected`, the id of the real next speaker. Lines that have a
//! `lang` are also scored by language.

use cuecard::world::{self, Scene, Strategy};
use serde::Deserialize;
use std::{collections::BTreeMap, error::Error, process::ExitCode};

const STRATEGIES: [(&str, Strategy); 6] = [
    ("natural", Strategy::Natural),
    ("world_engine", Strategy::WorldEngine),
    ("relevance", Strategy::Relevance),
    ("round_robin", Strategy::RoundRobin),
    ("random", Strategy::Random),
    ("mention", Strategy::Mention),
];

#[derive(Deserialize)]
struct Case {
    #[serde(flatten)]
    scene: Scene,
    expected: String,
    lang: Option<String>,
}

/// Whether each strategy was right.
type Marks = [bool; STRATEGIES.len()];

fn mark(line: &str, seed: u64) -> Result<(Option<String>, Marks), Box<dyn Error>> {
    let Case { mut scene, expected, lang } = serde_json::from_str(line)?;
    scene.seed.get_or_insert(seed);
    let mut marks = Marks::default();
    for (right, (_, strategy)) in marks.iter_mut().zip(STRATEGIES) {
        scene.strategy = strategy;
        *right = world::decide(&scene)?.speaker_id == expected;
    }
    Ok((lang, marks))
}

fn score() -> Result<(), String> {
    let path = std::env::args_os().nth(1).ok_or("usage: score_speakers FILE.jsonl")?;
    let (text, path) = (std::fs::read_to_string(&path), path.display());
    let text = text.map_err(|error| format!("{path}: {error}"))?;
    let mut columns = BTreeMap::<String, Vec<Marks>>::new();
    for (number, line) in
        (1..).zip(text.trim_start_matches('\u{FEFF}').lines()).filter(|(_, line)| !line.trim().is_empty())
    {
        let (lang, marks) = mark(line, number).map_err(|error| format!("{path}:{number}: {error}"))?;
        lang.into_iter().chain(["all".into()]).for_each(|column| columns.entry(column).or_default().push(marks));
    }
    if columns.is_empty() {
        return Err(format!("{path}: there is nothing to score"));
    }

    let row = |label: &str, cell: &dyn Fn(&str, &[Marks]) -> String| {
        print!("{label:<14}");
        columns.iter().for_each(|(name, cases)| print!("{:>8}", cell(name, cases)));
        println!();
    };
    row("", &|name, _| name.into());
    row("cases", &|_, cases| cases.len().to_string());
    for (index, (strategy, _)) in STRATEGIES.iter().enumerate() {
        row(strategy, &|_, cases| {
            format!("{:.1}%", 100.0 * cases.iter().filter(|marks| marks[index]).count() as f64 / cases.len() as f64)
        });
    }
    Ok(())
}

fn main() -> ExitCode {
    score().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
