//! Evaluates conditions. Tracing is an option of this one evaluator, and costs nothing when it is off.

use super::{Record, Rule, template};
use crate::model::{Asked, Attribute, Clause, Condition, ConditionTrace, Logic};
use crate::text::{Folded, clip, roll};
use crate::{catalog, lenient};
use chrono::{Datelike, Timelike};
use serde_json::{Value, json};

impl Rule {
    /// Whether the scope and the conditions let this hook through, or still could once its judges have been asked.
    pub fn matches(&self, record: &Record) -> bool {
        self.in_scope(record)
            && self.unknown_condition.is_none()
            && Evaluator { rule: self, record, negated: false, trace: None }.hook()
    }

    pub(super) fn in_scope(&self, record: &Record) -> bool {
        let covers = |character| self.hook.covers(character, &record.event.user_id, &record.event.conversation_id);
        covers(&record.event.character_id) || record.name_as_id().is_some_and(covers)
    }

    /// Whether the conditions hold, as far as the answers in the record can tell.
    pub(super) fn outlook(&self, record: &Record) -> Outlook<'_> {
        let any = self.hook.condition_logic == Logic::Or && !self.hook.conditions.is_empty();
        Evaluator { rule: self, record, negated: false, trace: None }.outlook(&self.hook.conditions, any)
    }

    /// How each condition fared.
    pub(super) fn trace_conditions(&self, record: &Record) -> Vec<ConditionTrace> {
        let mut evaluator =
            Evaluator { rule: self, record, negated: false, trace: Some((self.hook.conditions.to_json(), Vec::new())) };
        evaluator.hook();
        evaluator.trace.map(|(_, rows)| rows).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Outlook<'a> {
    Settled(bool),
    /// The first question whose answer can still make a difference.
    Asks(&'a str),
}

struct Evaluator<'a> {
    rule: &'a Rule,
    record: &'a Record,
    /// Whether this is inside an odd number of `not`s.
    negated: bool,
    /// The conditions as written, and the rows so far.
    trace: Option<(Value, Vec<ConditionTrace>)>,
}

impl Evaluator<'_> {
    fn hook(&mut self) -> bool {
        let hook = &self.rule.hook;
        let any = hook.condition_logic == Logic::Or && !hook.conditions.is_empty();
        self.join(&hook.conditions, any)
    }

    /// Whether any, or else all, of the clauses hold. A trace goes on past the clause that settles it.
    fn join(&mut self, clauses: &[Clause], any: bool) -> bool {
        let mut settled = false;
        for clause in clauses {
            settled |= self.clause(clause) == any;
            if settled && self.trace.is_none() {
                break;
            }
        }
        settled == any
    }

    /// [`Self::join`], in which a judge that has not been asked leaves the outcome open.
    fn outlook<'c>(&mut self, clauses: &'c [Clause], any: bool) -> Outlook<'c> {
        let mut open = None;
        for clause in clauses {
            let outlook = match &clause.condition {
                Condition::Judge(question) if judged(self.record, question).is_none() => Outlook::Asks(question),
                Condition::All(members) => self.outlook(members, false),
                Condition::Any(members) => self.outlook(members, true),
                Condition::Not(members) => {
                    self.negated ^= true;
                    let inner = self.outlook(members, false);
                    self.negated ^= true;
                    if let Outlook::Settled(holds) = inner { Outlook::Settled(!holds) } else { inner }
                }
                _ => Outlook::Settled(self.test(clause).0),
            };
            match outlook {
                Outlook::Settled(holds) if holds == any => return outlook,
                Outlook::Settled(_) => {}
                Outlook::Asks(_) => open = open.or(Some(outlook)),
            }
        }
        open.unwrap_or(Outlook::Settled(!any))
    }

    fn clause(&mut self, clause: &Clause) -> bool {
        let row = self.trace.as_ref().map_or(0, |(_, rows)| rows.len());
        let (passed, actual) = self.test(clause);
        let Some((written, rows)) = &mut self.trace else { return passed };
        let key = clause.path.rsplit('/').next().unwrap_or_default().replace("~1", "/").replace("~0", "~");
        let expected = match clause.condition {
            // An item of a group's list is not a condition of its own.
            Condition::All(_) if key != "all" => return passed,
            Condition::All(_) | Condition::Any(_) | Condition::Not(_) => Value::Null,
            Condition::AtLeast(_, level) | Condition::AtMost(_, level) => lenient::json_number(level),
            _ => written.pointer(&clause.path).cloned().unwrap_or_default(),
        };
        let path = format!("/conditions{}", clause.path);
        let mut trace = make!(ConditionTrace { key, path, expected, actual: actual.unwrap_or_default(), passed });
        if let Condition::Judge(question) = &clause.condition {
            match judged(self.record, question) {
                Some(asked) => trace.error.clone_from(&asked.error),
                None => trace.skipped = true,
            }
        }
        rows.insert(row, trace);
        passed
    }

    /// Whether the condition holds and, when tracing, the value that it looked at.
    fn test(&mut self, clause: &Clause) -> (bool, Option<Value>) {
        let (record, tracing) = (self.record, self.trace.is_some());
        let (event, state) = (&record.event, &record.state);
        let zone = self.rule.zone.unwrap_or(record.zone);
        let local = || event.created_at.with_timezone(&zone);
        let pretend = record.pretend.unwrap_or_default();
        let quote = |key: &str| tracing.then(|| clip(&event.text(key), 200).into());
        match &clause.condition {
            Condition::All(members) => (self.join(members, false), None),
            Condition::Any(members) => (self.join(members, true), None),
            Condition::Not(members) => {
                self.negated ^= true;
                let holds = self.join(members, false);
                self.negated ^= true;
                (!holds, None)
            }
            Condition::Is(Attribute::Mood, mood) => {
                (catalog::canonical_mood(&state.mood) == mood, tracing.then(|| json!(state.mood)))
            }
            Condition::MoodIsNot(mood) => {
                (catalog::canonical_mood(&state.mood) != mood, tracing.then(|| json!(state.mood)))
            }
            Condition::Is(attribute, value) => {
                let actual = record.attribute(*attribute);
                let is_name = *attribute == Attribute::Character && record.name_as_id() == Some(value);
                (actual == **value || is_name, tracing.then(|| actual.into()))
            }
            Condition::AtLeast(stat, level) => {
                (state.get(*stat) >= *level, tracing.then(|| lenient::json_number(state.get(*stat))))
            }
            Condition::AtMost(stat, level) => {
                (state.get(*stat) <= *level, tracing.then(|| lenient::json_number(state.get(*stat))))
            }
            &Condition::TimeRange(from, to) => {
                let minute = pretend.minute.unwrap_or_else(|| local().num_seconds_from_midnight() / 60);
                let inside = if from <= to { (from..=to).contains(&minute) } else { minute >= from || minute <= to };
                (inside, tracing.then(|| format!("{:02}:{:02}", minute / 60, minute % 60).into()))
            }
            Condition::WeekdayIn(days) => {
                let day = pretend.weekday.unwrap_or_else(|| local().weekday());
                (days.contains(&day), tracing.then(|| day.to_string().to_lowercase().into()))
            }
            Condition::MessageContains(words) => (
                words.found_in(record.folded_message.get_or_init(|| Folded::new(&event.text("message")))),
                quote("message"),
            ),
            Condition::ReplyContains(words) => (words.found_in(&Folded::new(&event.text("reply"))), quote("reply")),
            Condition::MessageMatches(pattern) => {
                (pattern.regex().is_ok_and(|regex| regex.is_match(&event.text("message"))), quote("message"))
            }
            Condition::ToolNameIn(names) => {
                (names.iter().any(|name| *name == event.text("tool_name")), quote("tool_name"))
            }
            Condition::Chance(odds) => {
                let rolled = roll(record.seed, &format!("{}{}", event.kind, clause.path), &self.rule.hook.id);
                (rolled < *odds, tracing.then(|| ((rolled * 1000.0).floor() / 1000.0).into()))
            }
            Condition::EveryNTurns(n) => (
                record.turn_count > 0 && record.turn_count.is_multiple_of(*n),
                tracing.then(|| record.turn_count.into()),
            ),
            Condition::CrossesAbove(levels) => self.crossing(levels, |old, new, level| old < level && level <= new),
            Condition::CrossesBelow(levels) => self.crossing(levels, |old, new, level| old > level && level >= new),
            Condition::Expr(expression) => match template::evaluate(expression, record.names(state)) {
                Ok((holds, value)) => (holds, Some(value)),
                Err(cause) => {
                    if template::is_limit(&cause) {
                        _ = record.runaway.set((self.rule.hook.id.clone(), format!("expr: {cause}")));
                    }
                    // An error must never be what fires a hook.
                    (self.negated, Some(cause.into()))
                }
            },
            Condition::Judge(question) => match judged(record, question) {
                // A failure must never be what fires a hook.
                Some(asked) => (asked.value.as_bool().unwrap_or(self.negated), tracing.then(|| json!(asked.answer))),
                None => (!self.negated, None),
            },
            Condition::Unknown => (false, None),
        }
    }

    fn crossing(&self, levels: &[(String, f64)], crosses: fn(f64, f64, f64) -> bool) -> (bool, Option<Value>) {
        let payload = &self.record.event.payload;
        let moved = |field: &str| {
            let holder =
                if self.record.event.text("field") == field { payload } else { payload.get(field)?.as_object()? };
            // A variable that did not exist counted as 0.
            Some((holder.get("old").and_then(lenient::number).unwrap_or(0.0), lenient::number(holder.get("new")?)?))
        };
        let passed =
            levels.iter().all(|(field, level)| moved(field).is_some_and(|(old, new)| crosses(old, new, *level)));
        let shown = |(old, new)| json!({"old": lenient::json_number(old), "new": lenient::json_number(new)});
        let actual =
            || levels.iter().map(|(field, _)| (field.clone(), moved(field).map(shown).unwrap_or_default())).collect();
        (passed, self.trace.is_some().then(actual))
    }
}

fn judged<'a>(record: &'a Record, question: &str) -> Option<&'a Asked> {
    record.judged.iter().find(|asked| asked.question == question)
}
