//! NekoBot's character cards.

use super::super::card::{self, picture};
use super::super::lorebook::fields::Fields;
use super::folder::{self, Folder};
use super::{Converted, text};
use crate::pictures;
use cuecard::model::{Character, Object, Stat, StatePatch};
use cuecard::{Problem, imported, lenient, make, say, validate};
use serde_json::Value;

/// How a `systemPrompt` starts that NekoBot generated from the other fields.
const GENERATED: [&str; 2] = ["你是角色 \"", "你是角色\""];

/// The names under which a card may give its starting values, beside the English ones.
const STATE_NAMES: [(&str, &[&str]); 9] = [
    ("affection", &["好感", "好感度"]),
    ("trust", &["信任", "信任度"]),
    ("familiarity", &["熟悉", "熟悉度"]),
    ("dependency", &["dependence", "依赖", "依赖度"]),
    ("security", &["安全感"]),
    ("jealousy", &["嫉妒", "嫉妒心"]),
    ("energy", &["精力"]),
    ("mood_intensity", &["emotion_intensity", "情绪强度"]),
    ("mood", &["心情", "当前心情"]),
];

pub fn is_card(value: &Value) -> bool {
    let has = |key: &&str| value.get(*key).is_some();
    // Other programs write `exampleDialogues` too, and their `description` is the persona and no caption.
    let is_nekobots = ["basicInfo", "responseFormat"].iter().any(has)
        || ["name", "rules", "state"].iter().all(has)
        || has(&"exampleDialogues") && text(&value["description"]).is_empty();
    is_nekobots && !["spec", "event"].iter().any(has)
}

impl Converted {
    pub(super) fn add_card(&mut self, path: &str, value: &Value, folder: &Folder) {
        let mut warnings = Vec::new();
        let Some(character) = (!value.is_null()).then(|| read(path, value, &mut warnings)) else { return };
        let Some(character) = self.or_refuse(&text(&value["name"]), character) else { return };
        self.names.extend(Some((text(&value["id"]), character.id.clone())).filter(|(id, _)| !id.is_empty()));
        if !self.pictures.contains_key(&character.id)
            && let Some(read) = portrait(path, &text(&value["portrait"]), folder)
        {
            let found = read.map_err(|problem| self.warnings.push(picture::left_out(&problem).under(path)));
            self.pictures.extend(found.ok().map(|picture| (character.id.clone(), picture)));
        }
        let Some(first) = self.characters.iter().find(|first| first.id == character.id) else {
            self.warnings.extend(warnings);
            return self.characters.push(character);
        };
        let persona = |card: &Character| {
            [&card.description, &card.personality, &card.scenario, &card.system_prompt].map(String::clone)
        };
        let (name, differs) = (&character.name, persona(first) != persona(&character));
        let message = say!(
            "a second card named \"{name}\", which differs from the first",
            "另一张同名但内容不同的角色卡“{name}”"
        );
        self.warn_left_behind(differs.into(), path, message);
    }
}

fn read(path: &str, value: &Value, warnings: &mut Vec<Problem>) -> Result<Character, Problem> {
    let mut fields = Fields::new(path, value.clone())?;
    let name: String = fields.text(&["name"])?.trim().into();
    if name.is_empty() {
        return Err(Problem::new(&format!("{path}/name"), "required", say!("the card has no name", "角色卡没有名字")));
    }
    validate::stored_id(&name).map_err(|problem| problem.under(path))?;
    let mut character = make!(Character {
        id: name.clone(),
        name,
        description: fields.text(&["basicInfo"])?,
        personality: fields.text(&["personality"])?,
        scenario: fields.text(&["scenario"])?,
        first_message: fields.text(&["firstMessage", "greeting"])?,
        example_dialogue: with_speakers(&fields.text(&["exampleDialogues"])?),
    });
    character.system_prompt = instructions(&mut fields, &character)?;
    let mut state = fields.take::<Object>(&["state", "initial_state"])?.unwrap_or_default();
    character.initial_state = initial_state(&mut state);
    fields.rest.extend((!state.is_empty()).then(|| ("state".into(), state.into())));
    fields.rest.shift_remove("portrait");
    let extensions = fields.child("extensions")?;
    character.kept = fields.kept(extensions, warnings);

    // NekoBot shows its `description` as a caption, and sends it to no model.
    let mut unused = imported::adopt_character(&mut character);
    unused.retain(|name| name != "description");
    warnings.extend(card::unused(path, unused).into_iter().chain(card::template_code(path, &character)));
    Ok(character)
}

fn with_speakers(dialogue: &str) -> String {
    let without_end_tags = dialogue.replace("</user>", "").replace("</assistant>", "");
    [("<user>", "{{user}}: "), ("<assistant>", "{{char}}: ")].into_iter().fold(
        without_end_tags,
        |text, (tag, speaker)| {
            let mut parts = text.split(tag);
            let first = parts.next().unwrap_or_default().to_owned();
            parts.fold(first, |text, line| text + speaker + line.trim_start_matches([':', '：', ' ']))
        },
    )
}

/// Joins the card's system prompt, response format and rules. A system prompt that NekoBot generated is left out, since
/// it repeats the other fields.
fn instructions(fields: &mut Fields, character: &Character) -> Result<String, Problem> {
    let (written, format) = (fields.text(&["systemPrompt"])?, fields.text(&["responseFormat"])?);
    let rules = match fields.take::<Value>(&["rules"])? {
        Some(Value::Array(rules)) => rules.iter().map(text).collect(),
        other => text(&other.unwrap_or_default()).lines().map(String::from).collect::<Vec<_>>(),
    };
    let has_sources =
        [&character.description, &character.personality, &character.scenario].iter().any(|text| !text.is_empty());
    let is_generated = GENERATED.iter().any(|start| written.trim_start().starts_with(start));
    let written = if has_sources && is_generated { "" } else { written.trim() };
    let is_new = |text: &str| !written.contains(text.trim());
    let rules: String = rules.iter().filter(|rule| is_new(rule)).map(|rule| format!("\n- {rule}")).collect();
    let parts = [
        Some(written.to_owned()).filter(|written| !written.is_empty()),
        is_new(&format).then(|| format!("回复格式：{}", format.trim())),
        (!rules.is_empty()).then(|| format!("行为规则：{rules}")),
    ];
    Ok(parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
}

/// Takes the values that it understands out of the object.
fn initial_state(written: &mut Object) -> StatePatch {
    let mut state = StatePatch::default();
    written.retain(|key, value| {
        let field = STATE_NAMES.iter().find(|(field, others)| field == key || others.contains(&key.as_str()));
        match (field.map(|(field, _)| Stat::from_key(field)), lenient::number(value)) {
            (Some(Some(stat)), Some(number)) => state.set(stat, Some(number.clamp(0.0, stat.max()))),
            (Some(None), _) => state.mood = Some(text(value)).filter(|mood| !mood.is_empty()),
            _ => return true,
        }
        false
    });
    state
}

/// Finds the card's portrait: the file beside an exported card, the upload that the card names, or a `data:` URL.
fn portrait(card_path: &str, address: &str, folder: &Folder) -> Option<Result<pictures::Picture, Problem>> {
    let (parent, name) = folder::split(card_path);
    let beside = format!("{parent}portrait.");
    let exported = folder.files.iter().find(|(path, _)| name == folder::EXPORTED_CARD && path.starts_with(&beside));
    let uploaded = || folder.files.get(&format!("{}{}", folder::PORTRAITS, folder::split(address).1));
    if let Some(bytes) = exported.map(|(_, bytes)| bytes).or_else(uploaded) {
        return Some(pictures::read(bytes));
    }
    if let Some(bytes) = picture::from_data_address(address) {
        return Some(pictures::read(&bytes));
    }
    let address = cuecard::text::clip(address, 80);
    let message = say!("the portrait {address} is not among these files", "这些文件里没有立绘 {address}");
    (!address.is_empty()).then(|| Err(Problem::new("", "left_out", message)))
}
