//! The table of results, and the timing of short calls.

use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Report {
    rows: Vec<[String; 4]>,
}

const MISSED: &str = "**missed**";

impl Report {
    pub fn note(&mut self, measure: impl Into<String>, result: String) {
        self.add([measure.into(), result, String::new(), String::new()]);
    }

    pub fn judge(&mut self, measure: impl Into<String>, result: String, target: &str, met: bool) {
        self.add([measure.into(), result, target.into(), if met { "met" } else { MISSED }.into()]);
    }

    fn add(&mut self, row: [String; 4]) {
        eprintln!("  {}: {}", row[0], row[1]);
        self.rows.push(row);
    }

    /// In Markdown, as docs/benchmarks.md holds it.
    pub fn print(&self) {
        println!("\n| Measure | Result | Target | |\n|---|---|---|---|");
        self.rows.iter().for_each(|row| println!("| {} |", row.join(" | ")));
        let missed: Vec<_> = self.rows.iter().filter(|row| row[3] == MISSED).collect();
        println!("\nTargets missed: {}", missed.len());
        missed.iter().for_each(|[measure, result, target, _]| println!("- {measure}: {result}, not {target}"));
    }
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Microseconds a call: the median over as many passes through the inputs as fit in a second, and at least three.
pub fn micros<T, R>(inputs: &[T], mut call: impl FnMut(&T) -> R) -> f64 {
    let (began, mut passes) = (Instant::now(), Vec::new());
    while passes.len() < 3 || began.elapsed() < Duration::from_secs(1) {
        let pass = Instant::now();
        inputs.iter().for_each(|input| _ = std::hint::black_box(call(std::hint::black_box(input))));
        passes.push(pass.elapsed().as_secs_f64() * 1e6 / inputs.len() as f64);
    }
    median(passes)
}

/// With a comma between thousands.
pub fn count(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}
