//! What each macro stands for. What a macro gives is never parsed again, so a name or a message stays text.

use super::parse::{MAX_NESTING, Macro, Node, parse, split};
use super::{Context, Filled, dates, dice};
use crate::model::Character;
use crate::text::{language_of, stable_hash};
use crate::{Lang, lenient};

/// The most that macros copy from the card and the message in one turn.
const MAX_QUOTED_BYTES: usize = 1 << 20;

/// Other programs' macros that take no arguments and have no value here. Unlike a placeholder, they are left out.
const FOREIGN: &[&str] = &[
    "else",
    "idle_duration",
    "idleduration",
    "lastcharmessage",
    "lastmessageid",
    "lastgenerationtype",
    "model",
    "maxprompt",
    "charversion",
    "char_version",
    "creatornotes",
    "charcreatornotes",
    "getvar",
    "setvar",
    "addvar",
    "incvar",
    "decvar",
    "getglobalvar",
    "setglobalvar",
];

#[derive(Clone, Copy)]
struct Expander<'a> {
    context: &'a Context<'a>,
    lang: Lang,
    /// A hash of the text, so that macros at the same position in two texts get different random numbers.
    salt: u64,
    depth: usize,
    /// Whether `random` and `roll` give the same result throughout the chat, as `pick` does.
    is_said_once: bool,
    /// Whether this text is a field that a macro quotes, and so may quote no other.
    is_quoted: bool,
}

pub fn text(text: &str, context: &Context) -> Filled {
    match parse(text).as_slice() {
        [Node::Text(plain)] => Filled::stable(*plain),
        nodes => Expander::new(text, context).all(nodes),
    }
}

pub fn greeting(text: &str, context: &Context) -> Filled {
    Expander { is_said_once: true, ..Expander::new(text, context) }.all(&parse(text))
}

/// Each node with the nodes inside its block, if it opens one.
fn blocks<'n, 'a>(mut nodes: &'n [Node<'a>]) -> impl Iterator<Item = (&'n Node<'a>, Option<&'n [Node<'a>]>)> {
    std::iter::from_fn(move || {
        let (node, rest) = nodes.split_first()?;
        nodes = rest;
        let Node::Macro(Macro { span: Some(span), .. }) = node else { return Some((node, None)) };
        let (inside, after) = rest.split_at((*span).min(rest.len()));
        nodes = after.get(1..).unwrap_or_default();
        Some((node, Some(inside)))
    })
}

impl<'a> Expander<'a> {
    fn new(text: &str, context: &'a Context<'a>) -> Self {
        let (lang, salt) = (language_of(text), stable_hash(&[text]));
        Self { context, lang, salt, depth: 0, is_said_once: false, is_quoted: false }
    }

    fn all(self, nodes: &[Node]) -> Filled {
        if self.depth > MAX_NESTING {
            return Filled::code();
        }
        let inner = Self { depth: self.depth + 1, ..self };
        let is_line_end = |c| c == '\n' || c == '\r';
        let (mut filled, mut follows_trim) = (Filled::default(), false);
        for (node, block) in blocks(nodes) {
            let is_trim = matches!(node, Node::Macro(call) if call.name == "trim" && block.is_none());
            match (node, block) {
                _ if is_trim => filled.trim_end(is_line_end),
                (Node::Text(text), _) if follows_trim => filled.push(text.trim_start_matches(is_line_end)),
                (Node::Text(text), _) => filled.push(text),
                (Node::Code, _) => filled.has_code = true,
                (Node::Macro(call), Some(inside)) => filled.append(inner.block(call, inside)),
                (Node::Macro(call), None) => filled.append(inner.call(call).unwrap_or_else(|| inner.unknown(call))),
            }
            follows_trim = is_trim;
        }
        filled
    }

    fn block(self, call: &Macro, inside: &[Node]) -> Filled {
        match call.block_name() {
            "//" | "comment" => Filled::default(),
            "if" | "when" | "unless" => self.conditional(call, &call.argument(), inside),
            "trim" => self.all(inside).trimmed(),
            "reverse" => reversed(self.all(inside)),
            _ => Filled::code(),
        }
    }

    /// What a macro that opens no block stands for. `None` if its name is not known.
    fn call(self, call: &Macro) -> Option<Filled> {
        let Context { character, user_name, message, .. } = *self.context;
        let argument = call.argument();
        let field = |pick: fn(&Character) -> &String| self.field(character.map_or("", |it| pick(it)));
        Some(match call.name.as_str() {
            "char" | "bot" | "charifnotgroup" | "group" => Filled::stable(character.map_or("", super::name)),
            "user" if user_name.trim().is_empty() => Filled::stable(self.lang.pick("User", "用户")),
            "user" => Filled::stable(user_name),
            "description" | "chardescription" => field(|character| &character.description),
            "personality" | "charpersonality" => field(|character| &character.personality),
            "scenario" | "charscenario" => field(|character| &character.scenario),
            "mesexamples" | "mesexamplesraw" => field(|character| &character.example_dialogue),
            "charprompt" => field(|character| &character.system_prompt),
            "lastmessage" | "lastusermessage" | "input" => Filled::stable(self.quote(message)).changing_if(true),
            "newline" | "br" => Filled::stable("\n"),
            "space" => Filled::stable(" "),
            // Cuecard has no system prompt for `original` to stand for, and no description of the user.
            "original" | "persona" | "//" | "comment" | "noop" | "banned" => Filled::default(),
            "hidden_key" => {
                let mut hidden = Filled::default();
                hidden.hidden_keys = self.all(&argument).text() + "\n";
                hidden
            }
            "reverse" => reversed(self.all(&argument)),
            "random" | "pick" => self.choice(call, &argument),
            "roll" | "dice" => {
                let formula = self.all(&argument);
                let sum = dice::roll(&formula.text(), |die| self.draw(call, die)).filter(|_| !formula.has_code);
                sum.map_or(Filled::code(), |sum| Filled::stable(sum.to_string()).changing_if(!self.is_said_once))
            }
            "if" => match split(&argument, "::").as_slice() {
                [condition, content] => self.conditional(call, condition, content),
                _ => Filled::code(),
            },
            _ => return self.date(call, &argument),
        })
    }

    /// A placeholder such as `{{mood}}` stays, since cards use those to show the model a format.
    fn unknown(self, call: &Macro) -> Filled {
        let has_arguments = literal(&call.rest).contains("::");
        let has_sign = call.name.starts_with(['#', '/', ':', '?', '$'])
            || call.name.strip_prefix('.').is_some_and(|name| name.starts_with(char::is_alphabetic));
        if has_arguments || has_sign || FOREIGN.contains(&call.name.as_str()) {
            return Filled::code();
        }
        let mut kept = Filled::stable(["{{", call.written].concat());
        kept.append(self.all(&call.rest));
        kept.push("}}");
        kept
    }

    fn quote(self, text: &str) -> &str {
        let quoted = self.context.quoted.get().saturating_add(text.len());
        self.context.quoted.set(quoted);
        if quoted <= MAX_QUOTED_BYTES { text } else { "" }
    }

    fn field(self, text: &str) -> Filled {
        if self.is_quoted { Filled::default() } else { Self { is_quoted: true, ..self }.all(&parse(self.quote(text))) }
    }

    fn date(self, call: &Macro, argument: &[Node]) -> Option<Filled> {
        let local = self.context.now.with_timezone(&self.context.zone).fixed_offset();
        let (name, offset) = call.name.split_once('_').unwrap_or((&call.name, ""));
        let usual_format = if name == "datetimeformat" { "LL LT" } else { dates::format_of(name)? };
        let given = literal(argument);
        let has_format = name == "datetimeformat" || literal(&call.rest).starts_with("::");
        let written = match dates::offset(offset).or(dates::offset(&given)) {
            Some(offset) => dates::write(local.with_timezone(&offset), usual_format, self.lang),
            None if offset.is_empty() && given.is_empty() => dates::write(local, usual_format, self.lang),
            None if offset.is_empty() && has_format => dates::write(local, &given, self.lang),
            // A placeholder such as `{{time of day}}`.
            None => return None,
        };
        Some(Filled::stable(written).changing_if(true))
    }

    fn draw(self, call: &Macro, number: u64) -> u64 {
        let Context { chat_seed, turn_seed, .. } = self.context;
        let seed = if self.is_said_once || call.name == "pick" { chat_seed } else { turn_seed };
        stable_hash(&[&format!("{seed} {} {} {number}", self.salt, call.place)])
    }

    /// One of `a::b`, or else of `a,b`.
    fn choice(self, call: &Macro, argument: &[Node]) -> Filled {
        let mut options = split(argument, "::");
        if options.len() == 1 {
            options = split(argument, ",");
        }
        let chosen = &options[(self.draw(call, 0) % options.len() as u64) as usize];
        self.all(chosen).trimmed().changing_if(call.name == "random" && !self.is_said_once)
    }

    /// The branch that the condition selects, or none if it cannot be decided.
    fn conditional(self, call: &Macro, condition: &[Node], inside: &[Node]) -> Filled {
        let Some(Decided { holds, changes }) = self.decide(call, condition) else { return Filled::code() };
        let (mut then, mut otherwise, mut at) = (inside, None, 0);
        for (node, block) in blocks(inside) {
            if let Node::Macro(divider) = node
                && matches!(divider.name.as_str(), "else" | ":else")
            {
                then = inside.get(..at).unwrap_or_default();
                otherwise = Some((divider, inside.get(at + 1..).unwrap_or_default()));
                break;
            }
            at += block.map_or(1, |block| block.len() + 2);
        }
        let branch = match otherwise {
            _ if holds != (call.block_name() == "unless") => self.all(then),
            None => Filled::default(),
            Some((divider, rest)) if literal(&divider.rest).is_empty() => self.all(rest),
            // `{{else if …}}` belongs to a template language.
            Some(_) => Filled::code(),
        };
        branch.trimmed().changing_if(changes)
    }

    /// Decides a truth value, a number, or one macro with or without its braces. A comparison is code.
    fn decide(self, call: &Macro, condition: &[Node]) -> Option<Decided> {
        let literal = literal(condition).to_lowercase();
        let word = literal.trim_start_matches('!').trim();
        let macros: Vec<&Node> = condition.iter().filter(|node| !matches!(node, Node::Text(_))).collect();
        let is_value = ["", "true", "false", "on", "off"].contains(&word) || lenient::number(&word.into()).is_some();
        let value = match macros.as_slice() {
            [] if is_value => Filled::stable(word),
            [] => self.call(&Macro { name: word.into(), place: call.place, ..Macro::default() })?,
            [Node::Macro(inner)] if word.is_empty() => self.call(inner)?,
            _ => return None,
        };
        let is_true = !["", "false", "off", "0"].contains(&value.text().trim().to_lowercase().as_str());
        (!value.has_code).then(|| Decided { holds: is_true != literal.starts_with('!'), changes: value.changes() })
    }
}

struct Decided {
    holds: bool,
    /// Whether it may come out differently next turn.
    changes: bool,
}

/// The text between the macros, trimmed.
fn literal(nodes: &[Node]) -> String {
    let texts = nodes.iter().filter_map(|node| if let Node::Text(text) = node { Some(*text) } else { None });
    texts.collect::<String>().trim().into()
}

fn reversed(filled: Filled) -> Filled {
    let mut reversed = Filled::stable(filled.text().chars().rev().collect::<String>()).changing_if(filled.changes());
    reversed.has_code = filled.has_code;
    reversed
}
