//! Reads the actions and conditions that games are made of, and a character's variables and tiers.

use super::formulas::with_amount;
use super::{Report, hint, number_field, params::Params};
use crate::catalog::{MAX_VARIABLE_STEP, MAX_VARIABLES};
use crate::model::{Action, Branch, Character, Clause, Condition, Decay, NamedTier, Object, Stat, Variable, Written};
use crate::{Problem, lenient, problem::pointer};
use serde_json::Value;
use std::collections::BTreeMap;

/// How many `if`s may stand inside each other.
pub const MAX_BRANCH_DEPTH: usize = 8;
const MAX_TIERS: usize = 100;

impl Report<'_> {
    pub(super) fn branch(&mut self, path: &str, object: &Object) -> Option<Action> {
        if self.branch_depth >= MAX_BRANCH_DEPTH {
            let message = say!("\"if\" nests up to {MAX_BRANCH_DEPTH} levels", "“如果”最多嵌套 {MAX_BRANCH_DEPTH} 层");
            self.refuse(path, "too_deep", message);
            return None;
        }
        let (place, written) = (pointer(path, "conditions"), object.get("conditions")?);
        let outer_root = std::mem::replace(&mut self.conditions_root, place.clone());
        let clauses = self.clauses(&place, written, 0);
        self.ranges(&clauses);
        self.conditions_root = outer_root;
        // A hook with an unknown condition never fires, but an `if` would run its `else`.
        if let Some(unknown) = Clause::find(&clauses, &|condition| matches!(condition, Condition::Unknown)) {
            let place = format!("{place}{}", unknown.path);
            let key = place.rsplit('/').next().unwrap_or_default();
            let crate::Message { en, zh } = hint(key, crate::catalog::CONDITIONS.iter().map(|info| info.key));
            self.warnings.retain(|warning| warning.path != place);
            self.refuse(&place, "unknown_condition", say!("unknown condition \"{key}\"{en}", "未知条件“{key}”{zh}"));
        }
        self.branch_depth += 1;
        let then = self.actions(&pointer(path, "then"), object.get("then"));
        let otherwise = self.actions(&pointer(path, "else"), object.get("else"));
        self.branch_depth -= 1;
        Some(Action::If(Box::new(Branch { conditions: Written::new(written, clauses), then, otherwise })))
    }

    pub(super) fn delay(&mut self, path: &str, mut params: Params) -> Action {
        let (seconds, until): (Value, String) = (params.get("seconds"), params.get("until"));
        match (seconds.is_null(), until.trim().is_empty()) {
            (true, false) => return Action::DelayUntil { until },
            (true, true) => {
                let message = say!("give the seconds to wait, or a time to wait until", "请填写“时长”或“直到”");
                self.refuse(&pointer(path, "seconds"), "required", message);
            }
            // `until` could be stored beside `seconds` before it meant anything.
            (false, false) => {
                let message =
                    say!("\"Until\" is not used, since a length of time is given", "已填写“时长”，“直到”不起作用");
                self.warn(&pointer(path, "until"), "unused", message);
            }
            (false, true) => {}
        }
        with_amount(&seconds, |seconds| Action::Delay { seconds })
    }
}

/// Reads each entry of an object that must not be empty. A problem is placed at its entry.
fn entries<T>(
    value: Value,
    example: &str,
    read: impl Fn(&str, Value) -> Result<(String, T), Problem>,
) -> Result<Vec<(String, T)>, Problem> {
    let object: Object = lenient::read(value)?;
    if object.is_empty() {
        return Err(lenient::mismatch(
            &object.into(),
            &format!("an object such as {example}"),
            &format!("对象，如 {example}"),
        ));
    }
    object
        .into_iter()
        .map(|(key, value)| read(&key, value).map_err(|problem| problem.under(&pointer("", &key))))
        .collect()
}

fn variable_name(written: &str) -> Result<String, Problem> {
    match written.trim().trim_start_matches("vars.") {
        "" => Err(Problem::new("", "required", say!("name the variable", "请填写变量名"))),
        name => Ok(name.into()),
    }
}

pub(super) fn variable_levels(value: Value) -> Result<Vec<(String, f64)>, Problem> {
    entries(value, r#"{"coins": 10}"#, |name, level| Ok((variable_name(name)?, lenient::read(level)?)))
}

pub(super) fn variable_values(value: Value) -> Result<Vec<(String, Value)>, Problem> {
    entries(value, r#"{"route": "sea"}"#, |name, value| Ok((variable_name(name)?, value)))
}

pub(super) fn tier_names(value: Value) -> Result<Vec<(String, String)>, Problem> {
    let read = |field: &str, name| Ok((number_field(field)?, lenient::read::<String>(name)?.trim().to_owned()));
    entries(value, r#"{"affection": "Friend"}"#, read)
}

/// Checks a character's variables and tiers, and gives their keys the one spelling. `json` is the character as written.
pub fn numbers(character: &mut Character, json: &Value) -> Result<(), Problem> {
    if character.variables.len() > MAX_VARIABLES {
        let message = say!("the limit is {MAX_VARIABLES} variables", "最多 {MAX_VARIABLES} 个变量");
        return Err(Problem::new("/variables", "too_many", message));
    }
    for (written, variable) in std::mem::take(&mut character.variables) {
        let here = |problem: Problem| problem.under(&pointer("/variables", &written));
        check_variable(&variable, &json["variables"][&written]).map_err(here)?;
        if character.variables.insert(variable_name(&written).map_err(here)?, variable).is_some() {
            return Err(here(twice()));
        }
    }
    let mut all = BTreeMap::new();
    for (written, tiers) in character.tiers.iter().filter(|(_, tiers)| !tiers.is_empty()) {
        let here = |problem: Problem| problem.under(&pointer("/tiers", written));
        let field = match Stat::from_key(written) {
            None if character.variables.contains_key(written) => format!("vars.{written}"),
            _ => number_field(written).map_err(here)?,
        };
        let tiers = checked_tiers(tiers, &field, &json["tiers"][written]).map_err(here)?;
        if all.insert(field, tiers).is_some() {
            return Err(here(twice()));
        }
    }
    character.tiers = all.into();
    Ok(())
}

fn twice() -> Problem {
    Problem::new("", "duplicate", say!("this is given twice", "这一项重复了"))
}

fn within(path: &str, value: f64, min: f64, max: f64) -> Result<(), Problem> {
    super::params::within(value, min, max).map(drop).map_err(|problem| problem.under(path))
}

fn check_variable(variable: &Variable, json: &Value) -> Result<(), Problem> {
    let (min, max) = (variable.min.unwrap_or(-MAX_VARIABLE_STEP), variable.max.unwrap_or(MAX_VARIABLE_STEP));
    within("/min", min, -MAX_VARIABLE_STEP, MAX_VARIABLE_STEP)?;
    if max < min {
        return Err(Problem::new("/max", "out_of_range", say!("must not be below {min}", "不能小于 {min}")));
    }
    within("/max", max, min, MAX_VARIABLE_STEP)?;
    variable.initial.map_or(Ok(()), |initial| within("/initial", initial, min, max))?;
    variable.daily_gain_cap.map_or(Ok(()), |cap| within("/daily_gain_cap", cap, 0.0, MAX_VARIABLE_STEP))?;
    let Some(Decay { baseline, per_day }) = variable.decay else { return Ok(()) };
    if let Some(key) = ["baseline", "per_day"].into_iter().find(|key| json["decay"][key].is_null()) {
        return Err(Problem::new(
            &format!("/decay/{key}"),
            "required",
            say!("a drift needs both its speed and its goal", "“每天回归”和“回归到”要一起填写"),
        ));
    }
    within("/decay/baseline", baseline, min, max)?;
    within("/decay/per_day", per_day, 0.0, MAX_VARIABLE_STEP)
}

fn checked_tiers(tiers: &[NamedTier], field: &str, json: &Value) -> Result<Vec<NamedTier>, Problem> {
    if tiers.len() > MAX_TIERS {
        return Err(Problem::new("", "too_many", say!("the limit is {MAX_TIERS} tiers", "最多 {MAX_TIERS} 个等级")));
    }
    let mut checked: Vec<NamedTier> = Vec::new();
    for (index, tier) in tiers.iter().enumerate() {
        let tier = NamedTier { name: tier.name.trim().into(), ..tier.clone() };
        let at = |key: &str| format!("/{index}/{key}");
        if tier.name.is_empty() {
            return Err(Problem::new(&at("name"), "required", say!("a tier needs a name", "请填写等级的名称")));
        } else if json[index]["from"].is_null() {
            return Err(Problem::new(&at("from"), "required", say!("say where the tier starts", "请填写等级的起点")));
        } else if checked.iter().any(|earlier| earlier.from == tier.from) {
            return Err(twice().under(&at("from")));
        } else if checked.iter().any(|earlier| earlier.name == tier.name) {
            return Err(twice().under(&at("name")));
        }
        Stat::from_key(field).map_or(Ok(()), |stat| within(&at("from"), tier.from, 0.0, stat.max()))?;
        checked.push(tier);
    }
    Ok(checked)
}
