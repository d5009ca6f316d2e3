//! Cuecard's benchmarks. Every part checks its answers, so that a fast wrong one stops the run.

mod client;
mod games;
mod latency;
mod load;
mod lore;
mod matching;
mod model;
#[cfg(feature = "peers")]
mod peers;
mod platforms;
mod recall;
mod report;
mod rules;
mod server;
mod turns;
mod world;

use report::Report;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut report = Report::default();
    // Cargo adds `--bench`.
    for part in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        eprintln!("Measuring: {part}");
        match part.as_str() {
            // ZEN needs a runtime of its own, which cannot start inside this one.
            "matching" => std::thread::scope(|scope| _ = scope.spawn(|| matching::measure(&mut report))),
            "commands" => games::commands(&mut report),
            "backtest" => games::backtest(&mut report).await,
            "world" => world::measure(&mut report),
            "http" => load::throughput(&mut report).await,
            "memory" => load::memory(&mut report).await,
            "turn" => latency::turn(&mut report).await,
            "lore" => lore::measure(&mut report).await,
            "recall" => recall::measure(&mut report).await,
            "sqlite" => turns::on_sqlite(&mut report).await,
            "postgres" => turns::on_postgres(&mut report).await,
            "gateway" => latency::gateway(&mut report).await,
            "platforms" => platforms::measure(&mut report).await,
            _ => panic!("there is no part named {part}"),
        }
    }
    report.print();
}
