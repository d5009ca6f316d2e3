//! The first release's kinds of value. Programs match on them exhaustively, so a new kind goes into [`ValueKind`] alone.

use super::{Choice, Thing, ValueKind};

/// Each means what the [`ValueKind`] of its name does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Control {
    Line,
    Template,
    Number { min: f64, max: f64 },
    Integer { min: f64, max: f64 },
    Slider { max: f64 },
    Duration,
    Toggle,
    Choice(&'static [Choice]),
    Suggest(&'static [Choice]),
    Tags(&'static [Choice]),
    Reference(Thing),
    TimeRange,
    Weekdays,
    Levels,
    Amount,
    Amounts(&'static [Choice]),
    Event,
    Regex,
    Expression,
    Cron,
    Zone,
    Url,
    Secret,
    Json,
}

impl Control {
    /// The control that can hold a value of this kind.
    pub(super) const fn nearest(kind: ValueKind) -> Self {
        match kind {
            ValueKind::Line | ValueKind::Scalar | ValueKind::Question | ValueKind::Ranked => Self::Line,
            ValueKind::Template | ValueKind::Moment => Self::Template,
            ValueKind::Number { min, max } => Self::Number { min, max },
            ValueKind::Integer { min, max } => Self::Integer { min, max },
            ValueKind::Slider { max } => Self::Slider { max },
            ValueKind::Chance => Self::Slider { max: 1.0 },
            ValueKind::Duration => Self::Duration,
            ValueKind::Toggle => Self::Toggle,
            ValueKind::Choice(choices) => Self::Choice(choices),
            ValueKind::Suggest(choices) => Self::Suggest(choices),
            ValueKind::Tags(choices) => Self::Tags(choices),
            ValueKind::Reference(thing) => Self::Reference(thing),
            ValueKind::TimeRange => Self::TimeRange,
            ValueKind::Weekdays => Self::Weekdays,
            ValueKind::Levels => Self::Levels,
            ValueKind::Amount => Self::Amount,
            ValueKind::Amounts(fields) => Self::Amounts(fields),
            ValueKind::Event => Self::Event,
            ValueKind::Regex => Self::Regex,
            ValueKind::Expression => Self::Expression,
            ValueKind::Cron => Self::Cron,
            ValueKind::Zone => Self::Zone,
            ValueKind::Url => Self::Url,
            ValueKind::Secret => Self::Secret,
            ValueKind::Json
            | ValueKind::VariableLevels
            | ValueKind::VariableValues
            | ValueKind::TierNames
            | ValueKind::Conditions
            | ValueKind::Actions => Self::Json,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Control;
    use crate::catalog::condition_info;

    #[test]
    fn a_released_condition_keeps_its_control_and_a_new_one_gets_the_nearest() {
        let control = |key| condition_info(key).unwrap().control;
        assert_eq!(control("time_range"), Control::TimeRange);
        assert_eq!([control("judge"), control("var_gte")], [Control::Line, Control::Json]);
    }
}
