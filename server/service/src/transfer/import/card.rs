//! Reads character cards (V1, V2, V3, Pygmalion and Backyard AI), and tells them from lorebooks and from other tools'
//! files.

mod backyard;
pub(super) mod picture;
pub(super) mod yaml;

use super::lorebook::fields::{Fields, id_for};
use super::{container::foreign, lorebook};
use cuecard::catalog::CARD_PARTS;
use cuecard::imported::{self, Dialect, is_spelling};
use cuecard::model::{Character, Object, WorldBook};
use cuecard::prompt::card_text;
use cuecard::{Lang, Problem, lenient, make, say, text::clip};
use serde_json::{Value, json};

/// What a card or a lorebook holds.
#[derive(Debug)]
pub struct Found {
    pub format: &'static str,
    pub characters: Vec<Character>,
    pub books: Vec<WorldBook>,
    pub warnings: Vec<Problem>,
}

/// A JSON pointer that only this format has, the text it must hold if any, and the format's name.
const FOREIGN: &[(&str, Option<&str>, &str)] = &[
    ("/lorebookVersion", None, "NovelAI lorebook"),
    ("/scenarioVersion", None, "NovelAI scenario"),
    ("/kind", Some("memory"), "Agnai memory book"),
    ("/kind", Some("character"), "Agnai character"),
    ("/type", Some("risu"), "RisuAI lorebook"),
    ("/type", Some("risuModule"), "RisuAI module"),
    ("/character/participant__name", None, "Character.AI export"),
    ("/prompt_order", None, "SillyTavern preset"),
    ("/findRegex", None, "SillyTavern regex script"),
];

/// A card without a `spec` has one of these. A name and a description alone could be anything.
const CARD_KEYS: &[&str] = &[
    "first_mes",
    "mes_example",
    "personality",
    "scenario",
    "first_message",
    "char_persona",
    "char_greeting",
    "greeting",
];

/// Reads a card or a lorebook, and refuses a known foreign format by its name. Returns `None` for any other JSON.
pub fn read(value: &Value, file_name: &str) -> Option<Result<Found, Problem>> {
    let object = value.as_object()?;
    let has = |key: &str| object.contains_key(key);
    let marked = |(pointer, text, _): &&(&str, Option<&str>, &str)| {
        value.pointer(pointer).is_some_and(|found| text.is_none_or(|text| found == text))
    };
    if let Some((.., name)) = FOREIGN.iter().find(marked).filter(|_| !has("spec") && !has("event")) {
        return Some(Err(foreign(name)));
    }
    let is_card = |object: &Object| object.keys().any(|key| CARD_KEYS.iter().any(|name| is_spelling(key, name)));
    let book = |format, path, value: &Value| {
        let mut warnings = Vec::new();
        let mut book = lorebook::read(path, value.clone(), stem(file_name), &mut warnings)?;
        warnings.extend(lorebook::adopt(path, &mut book, Dialect::Unknown));
        let books = vec![book];
        Ok(Found { format, characters: Vec::new(), books, warnings })
    };
    Some(match value["spec"].as_str().map(str::trim) {
        Some("chara_card_v2") => card("card_v2", value),
        Some(spec) if spec.starts_with("chara_card_v") => card("card_v3", value),
        Some("lorebook_v3") => book("lorebook_v3", "/data", &value["data"]),
        // This is a hook. Hooks may have unknown keys, so it could otherwise match one of the tests below.
        _ if has("event") => return None,
        _ if value["data"].as_object().is_some_and(is_card) => card("card_v2", value),
        _ if is_card(object) && has("char_name") && !has("name") => card("pygmalion", value),
        _ if is_card(object) || has("name") && value["context"].is_string() => card("card_v1", value),
        Some(spec) => Err(foreign(&format!("\"{}\"", clip(spec, 60)))),
        None if ["aiName", "aiDisplayName"].iter().any(|key| value["character"].get(key).is_some()) => {
            card("backyard", &backyard::as_card(&value["character"]))
        }
        None if value["entries"].is_object() => book("world_info", "", value),
        None if value["entries"].is_array() => book("character_book", "", value),
        None => return None,
    })
}

fn stem(file_name: &str) -> &str {
    let name = file_name.rsplit(['/', '\\']).next().unwrap_or_default();
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).trim()
}

fn card(format: &'static str, value: &Value) -> Result<Found, Problem> {
    let mut warnings = Vec::from_iter(newer_version(value));
    let mut fields = card_fields(value)?;
    let mut character = make!(Character {
        name: fields.text(&["name", "char_name"])?.trim().into(),
        nickname: fields.text(&["nickname"])?.trim().into(),
        description: fields.text(&["description", "char_persona", "context"])?,
        personality: fields.text(&["personality"])?,
        scenario: fields.text(&["scenario", "world_scenario"])?,
        first_message: fields.text(&["first_mes", "char_greeting", "first_message", "greeting"])?,
        example_dialogue: fields.text(&["mes_example", "example_dialogue", "example_messages"])?,
        system_prompt: fields.text(&["system_prompt"])?,
        post_history_instructions: fields.text(&["post_history_instructions"])?,
    });
    let path = fields.path.clone();
    if character.name.is_empty() {
        return Err(Problem::new(&format!("{path}/name"), "required", say!("the card has no name", "角色卡没有名字")));
    }
    if !character.nickname.is_empty() && character.nickname != character.name {
        character.aliases.push(character.nickname.clone());
    }

    let book = fields.take::<Value>(&["character_book"])?;
    let book = book.map(|book| lorebook::read(&format!("{path}/character_book"), book, &character.name, &mut warnings));
    let mut book = book.transpose()?.filter(|book| !book.entries.is_empty());
    let texts = [
        &character.description,
        &character.personality,
        &character.scenario,
        &character.first_message,
        &character.example_dialogue,
        &character.system_prompt,
        &character.post_history_instructions,
    ]
    .map(String::as_str);
    if book.is_none() && texts.iter().all(|text| text.is_empty()) {
        warnings.push(Problem::new(&path, "empty", say!("the card has nothing but a name", "角色卡里只有名字")));
    }
    let identity = [character.name.as_str(), book.as_ref().map_or("", |book| &book.id)];
    character.id = id_for(&character.name, &[&identity[..], &texts].concat());
    if let Some(book) = &mut book {
        book.id = format!("{}-lore", character.id);
        book.entries.iter_mut().for_each(|entry| entry.from_card = true);
        character.world_book_ids.push(book.id.clone());
    }

    let extensions = fields.child("extensions")?;
    if let Some(world) =
        extensions.rest.get("world").and_then(Value::as_str).filter(|world| book.is_none() && !world.is_empty())
    {
        let message = say!(
            "the card names the world book \"{world}\" but does not hold it: import that book and attach it",
            "角色卡引用了世界书“{world}”，但没有包含它：请另行导入并关联"
        );
        warnings.push(Problem::new(&format!("{path}/extensions/world"), "missing_book", message));
    }
    character.kept = fields.kept(extensions, &mut warnings);
    if let Some(book) = &mut book {
        warnings.extend(lorebook::adopt(&format!("{path}/character_book"), book, Dialect::of_card(&character.kept)));
    }
    warnings.extend(unused(&path, imported::adopt_character(&mut character)));
    warnings.extend(template_code(&path, &character));
    Ok(Found { format, characters: vec![character], books: Vec::from_iter(book), warnings })
}

/// The fields under `data`, and those beside it that `data` lacks.
fn card_fields(value: &Value) -> Result<Fields, Problem> {
    let mut outer = Fields::new("", value.clone())?;
    outer.rest.retain(|key, _| key != "spec" && key != "spec_version");
    let mut data = outer.child("data")?;
    if data.rest.is_empty() {
        return Ok(outer);
    }
    data.rest.retain(|_, value| !value.is_null());
    outer.rest.into_iter().for_each(|(key, value)| _ = data.rest.entry(key).or_insert(value));
    Ok(data)
}

fn newer_version(value: &Value) -> Option<Problem> {
    let labelled = value["spec"].as_str().and_then(|spec| spec.strip_prefix("chara_card_v")?.parse().ok());
    let version = labelled.into_iter().chain(lenient::number(&value["spec_version"])).find(|version| *version > 3.0)?;
    let message = say!(
        "the card's version, {version}, is newer than 3.0; it was read as 3.0",
        "角色卡的版本（{version}）高于 3.0，已按 3.0 读取"
    );
    Some(Problem::new("/spec_version", "newer_version", message))
}

/// Warns of the parts that are kept but not used here, and that would do something in another client.
pub(super) fn unused(path: &str, mut names: Vec<String>) -> Option<Problem> {
    names.sort_unstable();
    names.dedup();
    let names = clip(&names.join(", "), 1000);
    let message = say!("kept but not used, and never run: {names}", "已保留，但不会使用或运行：{names}");
    (!names.is_empty()).then(|| Problem::new(path, "unused", message))
}

/// Names the fields in which template code, or a condition that cannot be decided, is left out of prompts.
pub(super) fn template_code(path: &str, character: &Character) -> Option<Problem> {
    let fields = json!(character);
    let has_code = |text: &Value| text.as_str().is_some_and(card_text::has_code);
    let holds_code = |field: &Value| has_code(field) || field.as_array().is_some_and(|all| all.iter().any(has_code));
    let parts: Vec<_> = CARD_PARTS.iter().filter(|part| holds_code(&fields[part.value])).collect();
    let names = |lang| parts.iter().map(|part| part.label.get(lang)).collect::<Vec<_>>();
    let (en, zh) = (names(Lang::En).join(", "), names(Lang::Zh).join("、"));
    let message = say!(
        "template code is kept, never run, and left out of prompts with all its branches, in: {en}",
        "这些地方的模板代码已保留，但不会运行，它的各个分支也不会发给模型：{zh}"
    );
    (!parts.is_empty()).then(|| Problem::new(path, "template_code", message))
}

#[cfg(test)]
mod tests;
