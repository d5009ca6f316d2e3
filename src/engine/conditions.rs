//! Evaluates conditions. Tracing is an option of this one evaluator, and costs nothing when it is off.

use super::Rule;
use crate::Message;
use crate::arithmetic::amount;
use crate::model::{Asked, Attribute, Clause, Condition, ConditionTrace, Logic, State, Written};
use crate::record::Record;
use crate::template::{self, Names};
use crate::text::{Folded, clip, roll};
use crate::{catalog, lenient};
use chrono::{Datelike, Timelike};
use serde_json::{Value, json};

impl Rule {
    /// Whether the event is in the hook's scope and meets its conditions. A `judge` that has not been asked yet counts
    /// in the hook's favour.
    pub fn matches(&self, record: &Record) -> bool {
        self.in_scope(record)
            && self.unknown_condition.is_none()
            && Evaluator::new(self, record).join(&self.hook.conditions, self.wants_any())
    }

    pub(super) fn in_scope(&self, record: &Record) -> bool {
        let covers = |character| self.hook.covers(character, &record.event.user_id, &record.event.conversation_id);
        covers(&record.event.character_id) || record.name_as_id().is_some_and(covers)
    }

    /// Whether the conditions hold, as far as the answers in the record can tell.
    pub(super) fn settle(&self, record: &Record) -> Evaluation<'_> {
        Evaluator::new(self, record).settle(&self.hook.conditions, self.wants_any())
    }

    /// How each condition fared.
    pub(super) fn trace_conditions(&self, record: &Record) -> Vec<ConditionTrace> {
        Evaluator::new(self, record).trace(&self.hook.conditions, self.wants_any())
    }

    fn wants_any(&self) -> bool {
        self.hook.condition_logic == Logic::Or && !self.hook.conditions.is_empty()
    }
}

/// How far conditions can be decided with the answers of the helper model so far.
#[derive(Clone, Copy)]
pub(super) enum Evaluation<'a> {
    Settled(bool),
    /// The first question whose answer can still make a difference.
    NeedsAnswer(&'a str),
}

pub(super) struct Evaluator<'a> {
    rule: &'a Rule,
    record: &'a Record,
    state: &'a State,
    judged: &'a [Asked],
    /// Set for the conditions of an `if`, which can use the values that earlier actions have named.
    run: Option<&'a Names<'a>>,
    /// Whether this is inside an odd number of `not`s.
    negated: bool,
    /// The conditions as written, and the rows so far.
    trace: Option<(Value, Vec<ConditionTrace>)>,
}

impl<'a> Evaluator<'a> {
    fn new(rule: &'a Rule, record: &'a Record) -> Self {
        Self { rule, record, state: &record.state, judged: &record.judged, run: None, negated: false, trace: None }
    }

    pub fn in_run(rule: &'a Rule, names: &'a Names<'a>, judged: &'a [Asked]) -> Self {
        Self { state: names.state, judged, run: Some(names), ..Self::new(rule, names.record) }
    }

    pub fn trace(mut self, clauses: &Written<Vec<Clause>>, any: bool) -> Vec<ConditionTrace> {
        self.trace = Some((clauses.to_json(), Vec::new()));
        self.join(clauses, any);
        self.trace.map(|(_, rows)| rows).unwrap_or_default()
    }

    /// Whether one of the clauses holds (if `any` is set) or all do. With tracing on, the clauses after the deciding
    /// one are evaluated too.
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

    /// Like [`Self::join`], but returns the question of a `judge` on which the outcome still depends.
    pub fn settle<'c>(&mut self, clauses: &'c [Clause], any: bool) -> Evaluation<'c> {
        let mut open = None;
        for clause in clauses {
            let evaluation = match &clause.condition {
                Condition::Judge(question) if judged(self.judged, question).is_none() => {
                    Evaluation::NeedsAnswer(question)
                }
                Condition::All(members) => self.settle(members, false),
                Condition::Any(members) => self.settle(members, true),
                Condition::Not(members) => {
                    self.negated ^= true;
                    let inner = self.settle(members, false);
                    self.negated ^= true;
                    if let Evaluation::Settled(holds) = inner { Evaluation::Settled(!holds) } else { inner }
                }
                _ => Evaluation::Settled(self.test(clause).0),
            };
            match evaluation {
                Evaluation::Settled(holds) if holds == any => return evaluation,
                Evaluation::Settled(_) => {}
                Evaluation::NeedsAnswer(_) => open = open.or(Some(evaluation)),
            }
        }
        open.unwrap_or(Evaluation::Settled(!any))
    }

    fn clause(&mut self, clause: &Clause) -> bool {
        let row = self.trace.as_ref().map_or(0, |(_, rows)| rows.len());
        let (passed, actual) = self.test(clause);
        let Some((written, rows)) = &mut self.trace else { return passed };
        let key = clause.path.rsplit('/').next().unwrap_or_default().replace("~1", "/").replace("~0", "~");
        let expected = match clause.condition {
            // Each object in the list of an `any` or an `all` is parsed as an `All`, which gets no row of its own.
            Condition::All(_) if key != "all" => return passed,
            Condition::All(_) | Condition::Any(_) | Condition::Not(_) => Value::Null,
            Condition::AtLeast(_, level) | Condition::AtMost(_, level) => lenient::json_number(level),
            _ => written.pointer(&clause.path).cloned().unwrap_or_default(),
        };
        let path = format!("/conditions{}", clause.path);
        let mut trace = make!(ConditionTrace { key, path, expected, actual: actual.unwrap_or_default(), passed });
        if let Condition::Judge(question) = &clause.condition {
            match judged(self.judged, question) {
                Some(asked) => (trace.error, trace.error_zh) = (asked.error.clone(), asked.error_zh.clone()),
                None => trace.skipped = true,
            }
        }
        rows.insert(row, trace);
        passed
    }

    /// Whether the condition holds and, when tracing, the value that it looked at.
    fn test(&mut self, clause: &Clause) -> (bool, Option<Value>) {
        let (record, tracing) = (self.record, self.trace.is_some());
        let (event, state) = (&record.event, self.state);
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
                let rolled = roll(record.seed, &format!("{}{}", event.kind, self.place(clause)), &self.rule.hook.id);
                (rolled < *odds, tracing.then(|| ((rolled * 1000.0).floor() / 1000.0).into()))
            }
            Condition::EveryNTurns(n) => (
                record.turn_count > 0 && record.turn_count.is_multiple_of(*n),
                tracing.then(|| record.turn_count.into()),
            ),
            Condition::CrossesAbove(levels) => self.crossing(levels, |old, new, level| old < level && level <= new),
            Condition::CrossesBelow(levels) => self.crossing(levels, |old, new, level| old > level && level >= new),
            Condition::Expr(expression) => match self.evaluate(expression, clause) {
                Ok((holds, value)) => (holds, Some(value)),
                Err(Message { en, zh }) => {
                    if template::is_limit(&en) {
                        _ = record.runaway.set((self.rule.hook.id.clone(), say!("expr: {en}", "表达式：{zh}")));
                    }
                    // An error must never be what fires a hook.
                    (self.negated, Some(en.into()))
                }
            },
            Condition::Judge(question) => match judged(self.judged, question) {
                // A failure must never be what fires a hook.
                Some(asked) => (asked.value.as_bool().unwrap_or(self.negated), tracing.then(|| json!(asked.answer))),
                None => (!self.negated, None),
            },
            Condition::Command(commands) => {
                let matched = record.first_word().and_then(|word| commands.words_matched(word, &event.text("message")));
                (matched.is_some(), quote("message"))
            }
            Condition::VarAtLeast(levels) => {
                self.variables(levels, |held, level| amount(held).is_some_and(|it| it >= *level))
            }
            Condition::VarAtMost(levels) => {
                self.variables(levels, |held, level| amount(held).is_some_and(|it| it <= *level))
            }
            Condition::VarIs(values) => self.variables(values, is_alike),
            Condition::TierIs(wanted) => {
                let name = |field: &str| record.tiers.of(field, state).map(|tier| tier.name.as_str());
                let is_in = |(field, wanted): &(String, String)| {
                    name(field).is_some_and(|name| Folded::new(name) == Folded::new(wanted))
                };
                (
                    wanted.iter().all(is_in),
                    tracing.then(|| wanted.iter().map(|(field, _)| (field.clone(), json!(name(field)))).collect()),
                )
            }
            Condition::Unknown => (false, None),
        }
    }

    /// A path that no other condition of the hook has, so that each gets its own random numbers.
    fn place(&self, clause: &Clause) -> String {
        format!("{}{}", self.run.map_or("", |names| names.path), clause.path)
    }

    fn evaluate(&self, expression: &str, clause: &Clause) -> Result<(bool, Value), Message> {
        let place = self.place(clause);
        let names = match self.run {
            Some(names) => names.at(&place),
            None => Names::new(self.record, self.state).in_hook(&self.rule.hook, self.rule.zone, &place),
        };
        template::evaluate(expression, &names)
    }

    /// Whether `holds` is true of each named variable and the value given for it. A variable that is not set is null.
    fn variables<T>(&self, given: &[(String, T)], holds: fn(&Value, &T) -> bool) -> (bool, Option<Value>) {
        let held = |name: &String| self.state.vars.get(name).unwrap_or(&Value::Null);
        let actual = || given.iter().map(|(name, _)| (name.clone(), held(name).clone())).collect();
        (given.iter().all(|(name, given)| holds(held(name), given)), self.trace.is_some().then(actual))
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

/// Compares a variable with the value in a `var_is`. The admin's forms send text, so `"5"` equals 5 and `"true"` equals
/// true.
fn is_alike(held: &Value, wanted: &Value) -> bool {
    let text = |value: &Value| lenient::text(value).unwrap_or_else(|| value.to_string());
    match (held, lenient::number(held), lenient::number(wanted)) {
        (Value::Null, ..) => ["null", "", "0", "false"].contains(&text(wanted).as_str()),
        // Two texts are compared as text, since long ids can differ in digits that a float would lose.
        (Value::String(held), ..) if wanted.is_string() => wanted == held,
        (_, Some(held), Some(wanted)) => held == wanted,
        _ => text(held) == text(wanted),
    }
}

fn judged<'a>(answers: &'a [Asked], question: &str) -> Option<&'a Asked> {
    answers.iter().find(|asked| asked.question == question)
}
