//! Reads a hook's conditions.

use super::{MAX_NESTING, Report, games, hint, not_a_choice};
use crate::catalog::{self, CONDITIONS, GROUP_KEYS, NEWER_CONDITIONS, STATS, ValueKind, WEEKDAYS};
use crate::lenient::minute_of_day;
use crate::model::{Attribute, Clause, Commands, Condition, Keywords, Object, Pattern, Stat};
use crate::{Lang, Message, Problem, lenient, problem::pointer, text::Folded};
use serde_json::Value;

impl Report<'_> {
    /// The clauses of one condition object. `path` starts at the hook.
    pub(super) fn clauses(&mut self, path: &str, value: &Value, depth: usize) -> Vec<Clause> {
        if depth > MAX_NESTING {
            let message = say!("condition nesting is limited to {MAX_NESTING} levels", "条件最多嵌套 {MAX_NESTING} 层");
            self.refuse(path, "too_deep", message);
            return Vec::new();
        }
        let Some(object) = value.as_object() else {
            self.add(lenient::mismatch(value, "an object of conditions", "条件对象").under(path));
            return Vec::new();
        };
        let read = |(key, value): (&String, &Value)| {
            let path = pointer(path, key);
            self.condition(&path, key, value, depth).map(|condition| self.clause(&path, condition))
        };
        let mut clauses: Vec<_> = object.iter().filter_map(read).collect();
        clauses.shrink_to_fit();
        clauses
    }

    fn condition(&mut self, path: &str, key: &str, value: &Value, depth: usize) -> Option<Condition> {
        let info = catalog::condition_info(key);
        if info.is_none() && !GROUP_KEYS.contains(&key) {
            if self.context.thorough && self.warnings.len() < Self::MOST {
                let Message { en, zh } =
                    hint(key, CONDITIONS.iter().map(|info| info.key).chain(GROUP_KEYS.iter().copied()));
                let message = say!(
                    "unknown condition \"{key}\", so this hook never fires{en}",
                    "未知条件“{key}”，这个钩子永远不会触发{zh}"
                );
                self.warn(path, "unknown_condition", message);
            }
            return Some(Condition::Unknown);
        }
        if let Some((stat, bound)) = key.rsplit_once('_').and_then(|(stat, bound)| Some((Stat::from_key(stat)?, bound)))
        {
            return Some(self.threshold(path, stat, bound == "gte", value));
        }
        if value.is_null() {
            self.warn(path, "empty", say!("this condition has no value and is ignored", "这个条件没有值，已被忽略"));
            return None;
        }
        match info {
            // Before such a key was a condition, any value could be stored under it, and must go on loading.
            Some(info) if !self.context.thorough && NEWER_CONDITIONS.contains(&key) => {
                let plain = Report::new(self.context).value(path, value, info.kind);
                Some(plain.and_then(|plain| leaf(key, plain).ok()).unwrap_or(Condition::Unknown))
            }
            Some(info) => {
                let plain = self.value(path, value, info.kind)?;
                if plain.as_array().is_some_and(Vec::is_empty) && info.kind != ValueKind::TimeRange {
                    self.warn(
                        path,
                        "empty",
                        say!("the list is empty, so this never holds", "列表是空的，条件永远不成立"),
                    );
                }
                self.take(path, leaf(key, plain))
            }
            None => Some(self.group(path, key, value, depth + 1)),
        }
    }

    fn group(&mut self, path: &str, key: &str, value: &Value, depth: usize) -> Condition {
        let members: Vec<Clause> = match value {
            Value::Array(items) if key != "not" => {
                let member = |(index, item): (usize, &Value)| {
                    let path = format!("{path}/{index}");
                    let clauses = self.clauses(&path, item, depth);
                    self.ranges(&clauses);
                    self.clause(&path, Condition::All(clauses))
                };
                items.iter().enumerate().map(member).collect()
            }
            _ => self.clauses(path, value, depth),
        };
        if members.is_empty() && key != "all" {
            self.warn(path, "empty", say!("the group is empty, so it never holds", "条件组是空的，永远不成立"));
        }
        match key {
            "all" => Condition::All(members),
            "any" => Condition::Any(members),
            _ => Condition::Not(members),
        }
    }

    fn threshold(&mut self, path: &str, stat: Stat, at_least: bool, value: &Value) -> Condition {
        let level = lenient::number(value).unwrap_or_else(|| {
            let found = crate::text::clip(&value.to_string(), 60);
            self.warn(
                path,
                "not_a_number",
                say!("{found} is no number and counts as 0", "{found} 不是数字，按 0 处理"),
            );
            0.0
        });
        let max = stat.max();
        if (at_least && level > max) || (!at_least && level < 0.0) {
            let (en, zh) = (stat.key(), catalog::label(STATS, stat.key(), Lang::Zh));
            let message =
                say!("{en} runs from 0 to {max}, so this never holds", "{zh}的范围是 0 到 {max}，条件永远不成立");
            self.warn(path, "impossible_range", message);
        }
        if at_least { Condition::AtLeast(stat, level) } else { Condition::AtMost(stat, level) }
    }

    fn clause(&self, path: &str, condition: Condition) -> Clause {
        Clause { path: path.strip_prefix(&self.conditions_root).unwrap_or(path).into(), condition }
    }

    /// Warns where clauses that must all hold leave a value no room.
    pub(super) fn ranges(&mut self, clauses: &[Clause]) {
        fn flatten<'a>(clauses: &'a [Clause], into: &mut Vec<&'a Clause>) {
            for clause in clauses {
                match &clause.condition {
                    Condition::All(members) => flatten(members, into),
                    _ => into.push(clause),
                }
            }
        }
        let mut all = Vec::new();
        flatten(clauses, &mut all);
        for &stat in Stat::ALL {
            let floors = all.iter().filter_map(|clause| match clause.condition {
                Condition::AtLeast(of, level) if of == stat => Some(level),
                _ => None,
            });
            let low = floors.fold(f64::MIN, f64::max);
            for clause in &all {
                if let Condition::AtMost(of, high) = clause.condition
                    && of == stat
                    && high < low
                    && let path = format!("{}{}", self.conditions_root, clause.path)
                    && !self.warnings.iter().any(|warning| warning.path == path)
                {
                    let (en, zh) = (stat.key(), catalog::label(STATS, stat.key(), Lang::Zh));
                    let message = say!(
                        "{en} cannot be at least {low} and at most {high}",
                        "{zh}不可能既不低于 {low} 又不高于 {high}"
                    );
                    self.warn(&path, "impossible_range", message);
                }
            }
        }
    }
}

fn leaf(key: &str, value: Value) -> Result<Condition, Problem> {
    let text = || lenient::read::<String>(value.clone());
    let words = || lenient::read::<Vec<String>>(value.clone());
    let keywords = || Ok::<_, Problem>(Keywords(words()?.iter().map(|word| Folded::new(word)).collect()));
    let mood = || text().map(|mood| catalog::canonical_mood(mood.trim()).to_owned());
    Ok(match key {
        "character_id" => Condition::Is(Attribute::Character, text()?),
        "user_id" => Condition::Is(Attribute::User, text()?),
        "channel" => Condition::Is(Attribute::Channel, text()?),
        "event_source" => Condition::Is(Attribute::Source, text()?),
        "mood_is" => Condition::Is(Attribute::Mood, mood()?),
        "mood_is_not" => Condition::MoodIsNot(mood()?),
        "time_range" => time_range(&value)?,
        "weekday_in" => Condition::WeekdayIn(words()?.iter().map(|day| weekday(day)).collect::<Result<_, _>>()?),
        "message_contains" => Condition::MessageContains(keywords()?),
        "reply_contains" => Condition::ReplyContains(keywords()?),
        "message_matches" => Condition::MessageMatches(Pattern::new(text()?)),
        "tool_name_in" => Condition::ToolNameIn(words()?),
        "chance" => Condition::Chance(lenient::read(value)?),
        "every_n_turns" => Condition::EveryNTurns(lenient::read(value)?),
        "crosses_above" => Condition::CrossesAbove(levels(lenient::read(value)?)?),
        "crosses_below" => Condition::CrossesBelow(levels(lenient::read(value)?)?),
        "expr" => Condition::Expr(text()?),
        "judge" => Condition::Judge(text()?),
        "command" => Condition::Command(Commands::new(words()?).map_err(|word| not_a_command(&word))?),
        "var_gte" => Condition::VarAtLeast(games::variable_levels(value)?),
        "var_lte" => Condition::VarAtMost(games::variable_levels(value)?),
        "var_is" => Condition::VarIs(games::variable_values(value)?),
        "tier_is" => Condition::TierIs(games::tier_names(value)?),
        _ => Condition::Unknown,
    })
}

fn not_a_command(word: &str) -> Problem {
    lenient::mismatch(&word.into(), "a word such as checkin", "一个词，如“签到”")
}

fn time_range(value: &Value) -> Result<Condition, Problem> {
    let Some([from, to]) = value.as_array().map(Vec::as_slice) else {
        return Err(lenient::mismatch(
            value,
            "two times, as in [\"22:00\", \"06:00\"]",
            "两个时间，如 [\"22:00\", \"06:00\"]",
        ));
    };
    let minute = |value: &Value, path| minute_of_day(value.as_str().unwrap_or_default()).map_err(|p| p.under(path));
    Ok(Condition::TimeRange(minute(from, "/0")?, minute(to, "/1")?))
}

/// A day of the week in English or Chinese, short or in full.
pub fn weekday(text: &str) -> Result<chrono::Weekday, Problem> {
    let word = text.replace("星期", "周").replace("礼拜", "周").replace("周天", "周日");
    let english = WEEKDAYS.iter().find(|day| day.label.zh == word).map_or(text, |day| day.value);
    english.parse().map_err(|_| not_a_choice(text, &WEEKDAYS.iter().map(|day| day.value).collect::<Vec<_>>()))
}

fn levels(object: Object) -> Result<Vec<(String, f64)>, Problem> {
    if object.is_empty() {
        return Err(lenient::mismatch(
            &object.into(),
            "a value and its level, as in {\"affection\": 80}",
            "数值和界线，如 {\"affection\": 80}",
        ));
    }
    let level = |(field, level): (String, Value)| {
        let here = |problem: Problem| problem.under(&pointer("", &field));
        if Stat::from_key(&field).is_none() && !field.starts_with("vars.") {
            return Err(here(not_a_choice(&field, &STATS.iter().map(|stat| stat.value).collect::<Vec<_>>())));
        }
        let level = lenient::read(level).map_err(here)?;
        Ok((field, level))
    };
    object.into_iter().map(level).collect()
}
