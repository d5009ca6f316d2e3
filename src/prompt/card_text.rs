//! A card's text as the model gets it: macros filled in, and template code left out.

use crate::model::Character;
use crate::text::{language_of, regex, stable_hash};
use regex::Regex;
use std::sync::LazyLock;

/// Unicode noncharacters stand for the two names until the end, so that nothing in a name is ever read as a macro.
const CHARACTER: char = '\u{FDD0}';
const USER: char = '\u{FDD1}';
const MAX_NESTING: usize = 16;

static CODE: LazyLock<[Regex; 3]> =
    LazyLock::new(|| [r"(?s)<%.*?%>", r"(?s)\{%.*?%\}", r"(?is)<script(?-u:\b).*?</script>"].map(regex));
static TOKENS: LazyLock<Regex> = LazyLock::new(|| regex(r"\{\{+|\}\}|(?i-u:<(?:bot|char|user)>)"));
static DICE: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:([0-9]{1,2})?[dD])?([1-9][0-9]{0,8})([+-][0-9]{1,9})?$"));

/// Fills in the names, `random`, `pick` and `roll`, and drops comments and code. `pick` ignores the seed.
pub fn fill(text: &str, character_name: &str, user_name: &str, seed: u64) -> String {
    let user_name = if user_name.trim().is_empty() { language_of(text).pick("User", "用户") } else { user_name };
    let expanded = expand(text, seed).0;
    let parts: Vec<String> = expanded.split(USER).map(|part| part.replace(CHARACTER, character_name)).collect();
    parts.join(user_name)
}

/// Whether [`fill`] would leave code out of this text.
pub fn has_code(text: &str) -> bool {
    expand(text, 0).1
}

/// What `{{char}}` stands for.
pub fn name(character: &Character) -> &str {
    [&character.nickname, &character.name].into_iter().find(|name| !name.is_empty()).unwrap_or(&character.id)
}

/// The character for a system prompt. It is the same in every turn, so that a provider's cache holds.
/// The first message and the post-history instructions belong elsewhere in a prompt, and are not part of it.
pub fn profile(character: &Character, user_name: &str) -> String {
    let Character { system_prompt, description, personality, scenario, example_dialogue, .. } = character;
    let lang = language_of(&[name(character), description, personality, system_prompt].concat());
    let examples = example_dialogue.replace("<START>", "").replace("<start>", "");
    let parts = [
        ("", lang.pick("You are {{char}}. Stay in character.", "你是{{char}}。请始终以这个角色的身份说话。")),
        ("", system_prompt),
        ("", description),
        (lang.pick("Personality: ", "性格："), personality),
        (lang.pick("Scenario: ", "场景："), scenario),
        (lang.pick("Example dialogue:\n", "对话示例：\n"), &examples),
    ];
    let filled = parts.map(|(label, text)| (label, fill(text, name(character), user_name, 0)));
    let said = filled.iter().filter(|(_, text)| !text.trim().is_empty());
    said.map(|(label, text)| format!("{label}{}", text.trim())).collect::<Vec<_>>().join("\n\n")
}

/// The text with its macros expanded from the inside out, and whether it held code.
fn expand(text: &str, seed: u64) -> (String, bool) {
    let clean = text.replace([CHARACTER, USER], "");
    let size = clean.len();
    let text = CODE.iter().fold(clean, |text, code| code.replace_all(&text, "").into_owned());
    let mut had_code = text.len() < size;
    let (mut out, mut open, mut end) = (String::new(), Vec::new(), 0);
    for token in TOKENS.find_iter(&text) {
        out.push_str(text.get(end..token.start()).unwrap_or_default());
        end = token.end();
        match token.as_str() {
            "}}" if !open.is_empty() => {
                let written = out.split_off(open.pop().unwrap_or_default());
                match call(written.get(2..).unwrap_or_default().trim(), seed, end) {
                    Macro::Text(text) => out.push_str(&text),
                    Macro::Code => had_code = true,
                    Macro::Unknown => out.extend([written.as_str(), "}}"]),
                }
            }
            tag if tag.starts_with('<') => out.push(if tag.eq_ignore_ascii_case("<user>") { USER } else { CHARACTER }),
            braces => {
                out.push_str(braces);
                open.extend((braces != "}}").then(|| out.len() - 2));
                open.drain(..open.len().saturating_sub(MAX_NESTING));
            }
        }
    }
    out.push_str(text.get(end..).unwrap_or_default());
    (out, had_code)
}

enum Macro {
    Text(String),
    Code,
    /// A placeholder such as `{{mood}}`, which cards use to show the model a format.
    Unknown,
}

fn call(body: &str, seed: u64, place: usize) -> Macro {
    let (name, arguments) = body.split_once([':', ' ']).unwrap_or((body, ""));
    let draw = |seed: u64, number: u64| stable_hash(&[&format!("{seed} {place} {number}"), body]);
    Macro::Text(match name.to_ascii_lowercase().as_str() {
        "char" | "bot" => CHARACTER.into(),
        "user" => USER.into(),
        "newline" => "\n".into(),
        // Cuecard has no system prompt of its own for `original` to stand for.
        "original" | "comment" | "hidden_key" | "trim" | "noop" => String::new(),
        _ if body.starts_with("//") => String::new(),
        "random" => choose(arguments, draw(seed, 0)),
        "pick" => choose(arguments, draw(0, 0)),
        "roll" => dice(arguments.trim_start_matches(':').trim(), |die| draw(seed, die))
            .map(|sum| sum.to_string())
            .unwrap_or_default(),
        "if" | "else" => return Macro::Code,
        _ if body.contains("::") || body.starts_with(['#', '/', ':', '?', '$']) => return Macro::Code,
        _ => return Macro::Unknown,
    })
}

/// One of `a,b` (where `\,` is a comma) or of `:a::b`.
fn choose(arguments: &str, draw: u64) -> String {
    let options: Vec<String> = match arguments.trim_start().strip_prefix(':') {
        Some(list) => list.trim_start_matches(':').split("::").map(Into::into).collect(),
        None => arguments.replace("\\,", "\0").split(',').map(|option| option.replace('\0', ",")).collect(),
    };
    options[(draw % options.len() as u64) as usize].trim().into()
}

/// The sum for `20`, `d20` or `2d6+1`.
fn dice(formula: &str, draw: impl Fn(u64) -> u64) -> Option<i64> {
    let parts = DICE.captures(formula)?;
    let number = |group: usize| parts.get(group).and_then(|digits| digits.as_str().parse::<i64>().ok());
    let (count, sides) = (number(1).unwrap_or(1) as u64, number(2)? as u64);
    Some((0..count).map(|die| (draw(die) % sides) as i64 + 1).sum::<i64>() + number(3).unwrap_or(0))
}

#[cfg(test)]
mod tests;
