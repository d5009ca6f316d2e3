//! Finding the hooks that match an event, in process, beside two other engines.

use crate::report::{Report, count, micros};
use crate::rules::{self, GLOBAL_HOOKS};
use cuecard::engine::{Record, Rule, Rules};

/// Microseconds an event.
#[derive(Clone, Copy)]
pub struct Times {
    pub parsed: f64,
    pub from_json: f64,
}

pub fn measure(report: &mut Report) {
    let [small, _, large, _] = [100, 1_000, 10_000, 100_000]
        .map(|hooks| compare(report, &format!("{} hooks", count(hooks)), hooks, GLOBAL_HOOKS));
    report.judge("Matching among 10,000 hooks", format!("{large:.2} µs"), "under 2 µs", large < 2.0);
    let growth = large / small;
    report.judge("Matching, 10,000 hooks against 100", format!("{growth:.1}× the time"), "at most 2×", growth <= 2.0);
    // The index's bad case: nothing but the event, and now and then a mood or a channel, tells these hooks apart.
    compare(report, "1,000 hooks, all global", 1_000, 1_000);
}

fn compare(report: &mut Report, label: &str, hooks: usize, global: usize) -> f64 {
    let (specs, events) = (rules::specs(hooks, global), rules::events(hooks));
    let mut rules = Rules::default();
    for (index, spec) in specs.iter().enumerate() {
        rules.insert(Rule::new(serde_json::from_value(spec.hook(index)).unwrap(), index as i64));
    }
    let texts: Vec<String> = events.iter().map(ToString::to_string).collect();
    let parse = |text: &String| serde_json::from_str::<Record>(text).unwrap();
    let records: Vec<Record> = texts.iter().map(parse).collect();
    let found: Vec<Vec<usize>> =
        records.iter().map(|record| rules.matching(record).iter().map(|rule| rule.order as usize).collect()).collect();
    let matches = found.iter().map(Vec::len).sum::<usize>() as f64 / found.len() as f64;
    assert!(matches > 0.5, "too few hooks match for the comparison to mean anything");

    let ours = Times {
        parsed: micros(&records, |record| rules.matching(record).len()),
        from_json: micros(&texts, |text| rules.matching(&parse(text)).len()),
    };
    let label = format!("{label} ({matches:.1} match)");
    #[cfg(not(feature = "peers"))]
    report.note(label, format!("{:.2} µs parsed, {:.2} µs from JSON", ours.parsed, ours.from_json));
    #[cfg(feature = "peers")]
    {
        let (quamina, zen) = (crate::peers::quamina(&specs, &texts, &found), crate::peers::zen(&specs, &texts, &found));
        let mut row = |input: &str, time: fn(Times) -> f64| {
            let (ours, quamina, zen) = (time(ours), quamina.map(time), time(zen));
            let shown = quamina.map_or("panics".into(), |time| format!("{time:.1}"));
            let result = format!("{ours:.2} µs; quamina {shown}, zen-engine {zen:.0}");
            report.judge(format!("{label}, {input}"), result, "the fastest", ours < quamina.unwrap_or(zen).min(zen));
        };
        row("event parsed", |times| times.parsed);
        row("from JSON", |times| times.from_json);
    }
    ours.parsed
}
