//! Prints docs/reference.md from the catalog: `cargo run --example reference > docs/reference.md`.

use cuecard::catalog::{self, Choice, Param, Thing, ValueKind};

fn main() {
    println!("# Reference\n");
    println!("Every hook field, event, condition and action. [Hooks](hooks.md) explains how they work together.\n");
    println!("<!-- Generated from src/catalog: cargo run --example reference > docs/reference.md -->");

    section("## Hook fields", "A hook also has an `id`, its `conditions` and its `actions`.");
    params(catalog::HOOK_FIELDS);
    println!("\nIts `permissions` object holds:");
    params(catalog::PERMISSION_FIELDS);

    section("## Events", "The checkpoints of a turn in their order, then the rest. Any other name is allowed too.");
    let events = catalog::EVENTS.iter().map(|event| {
        let notes = format!("{}{}", event.help.en, prefixed(" Also ", code(event.aliases.iter().copied())));
        [code([event.name]), event.label.en.into(), event.label.zh.into(), notes]
    });
    table(["Event", "When", "中文", "Notes"], events);

    section(
        "## Conditions",
        "An object of these keys, which may also hold `all: [...]`, `any: [...]` and `not: {...}`.",
    );
    let conditions = catalog::CONDITIONS.iter().map(|it| {
        let (en, zh) = (format!("{} {} …", it.subject.en, it.verb.en), format!("{}{}…", it.subject.zh, it.verb.zh));
        [code([it.key]), en, zh, describe(it.kind), it.help.en.into()]
    });
    table(["Condition", "Holds when", "中文", "Value", "Notes"], conditions);

    section("## Actions", "An action is an object with a `type` and that type's parameters.");
    for action in catalog::ACTIONS {
        section(
            &format!("### `{}`", action.key),
            &format!("{} ({}). {}", action.label.en, action.label.zh, action.help.en),
        );
        params(action.params);
    }

    section("## Names in templates", "Action text can use these inside `{{ … }}`, and `expr` uses them bare.");
    table(["Name", "Value"], catalog::TEMPLATE_NAMES.iter().map(|(name, help)| [code([*name]), help.en.into()]));
}

fn section(heading: &str, text: &str) {
    println!("\n{heading}\n\n{text}");
}

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) {
    println!("\n| {} |\n|{}", head.join(" | "), "---|".repeat(N));
    for row in rows {
        println!("| {} |", row.map(|cell| cell.replace('|', "\\|").replace('*', "\\*")).join(" | "));
    }
}

fn params(params: &[Param]) {
    if params.is_empty() {
        return;
    }
    let rows = params.iter().map(|param| {
        let default = if param.required { "required".into() } else { code([param.default]) };
        let label = format!("{} ({})", param.label.en, param.label.zh);
        let value = describe(param.kind)
            + if param.computable && param.kind != ValueKind::Json {
                "; or a template that gives a number"
            } else {
                ""
            };
        [code(param.spellings()), label, value, default, param.help.en.into()]
    });
    table(["Key", "In the builder", "Value", "Default", "Notes"], rows);
}

fn code<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().filter(|word| !word.is_empty()).map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

fn prefixed(prefix: &str, text: String) -> String {
    if text.is_empty() { text } else { format!("{prefix}{text}") }
}

fn describe(kind: ValueKind) -> String {
    let values = |choices: &[Choice]| code(choices.iter().map(|choice| choice.value));
    let range = |min: f64, max: f64| if max > 1e9 { String::new() } else { format!(", {min} to {max}") };
    match kind {
        ValueKind::Line => "text".into(),
        ValueKind::Template => "template".into(),
        ValueKind::Number { min, max } => format!("number{}", range(min, max)),
        ValueKind::Integer { min, max } => format!("whole number{}", range(min, max)),
        ValueKind::Chance => format!("number{}", range(0.0, 1.0)),
        ValueKind::Slider { max } => format!("number{}", range(0.0, max)),
        ValueKind::Duration => "seconds, up to a year".into(),
        ValueKind::Toggle => "true or false".into(),
        ValueKind::Choice(choices) => format!("one of {}", values(choices)),
        ValueKind::Suggest(choices) => format!("text, such as {}", values(choices)),
        ValueKind::Tags(choices) => format!("list of text{}", prefixed(", such as ", values(choices))),
        ValueKind::Reference(Thing::Workflow) => "id or name".into(),
        ValueKind::Reference(_) => "id".into(),
        ValueKind::TimeRange => r#"`["HH:MM", "HH:MM"]`"#.into(),
        ValueKind::Weekdays => format!("list out of {}", values(catalog::WEEKDAYS)),
        ValueKind::Levels => r#"levels by value, as in `{"affection": 80}` or `{"vars.gifts": 3}`"#.into(),
        ValueKind::Amount => "number; for `mood`, the new mood".into(),
        ValueKind::Amounts(_) => "object from `field` to `delta`".into(),
        ValueKind::Event => "event name".into(),
        ValueKind::Regex => "regular expression".into(),
        ValueKind::Expression => "expression".into(),
        ValueKind::Cron => "cron line".into(),
        ValueKind::Zone => "time zone".into(),
        ValueKind::Url => "URL".into(),
        ValueKind::Secret => "secret".into(),
        ValueKind::Scalar => "text, number, true or false".into(),
        ValueKind::Question => "question".into(),
        ValueKind::VariableLevels => r#"numbers by variable, as in `{"coins": 10}`"#.into(),
        ValueKind::VariableValues => r#"values by variable, as in `{"route": "sea"}`"#.into(),
        ValueKind::TierNames => r#"names by value, as in `{"affection": "Friend"}` or `{"vars.coins": "Rich"}`"#.into(),
        ValueKind::Ranked => "a relationship value, or `vars.NAME`".into(),
        ValueKind::Moment => "local time or date; or a template that gives one".into(),
        ValueKind::Conditions => "object of conditions".into(),
        ValueKind::Actions => "list of actions".into(),
        ValueKind::Json => "any JSON; its strings are templates".into(),
    }
}
