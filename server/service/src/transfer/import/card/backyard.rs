//! Backyard AI's characters, as the V1 cards that say the same.

use serde_json::{Value, json};

/// Backyard's name for a field, and a card's.
const TEXTS: [(&str, &str); 5] = [
    ("aiPersona", "description"),
    ("scenario", "scenario"),
    ("firstMessage", "first_mes"),
    ("customDialogue", "mes_example"),
    ("basePrompt", "system_prompt"),
];

/// Renames Backyard's fields to a card's. The others, such as the model's settings, stay as they are and are later
/// reported as unused.
pub fn as_card(character: &Value) -> Value {
    let mut card = character.as_object().cloned().unwrap_or_default();
    let mut take = |key: &str| card.shift_remove(key).filter(|value| value != "").unwrap_or_default();
    let (short_name, shown_name) = (trimmed(take("aiName")), trimmed(take("aiDisplayName")));
    let texts = TEXTS.map(|(theirs, ours)| (ours.to_owned(), with_macros(take(theirs))));
    let items = take("loreItems");
    let entry = |item: &Value| json!({"keys": item["key"], "content": with_macros(item["value"].clone())});
    let entries: Vec<Value> = items.as_array().into_iter().flatten().map(entry).collect();

    card.extend(texts);
    card.insert("character_book".into(), json!({"entries": entries}));
    if shown_name.is_null() || shown_name == short_name {
        card.insert("name".into(), short_name);
    } else {
        card.extend([("name".into(), shown_name), ("nickname".into(), short_name)]);
    }
    card.into()
}

fn trimmed(name: Value) -> Value {
    name.as_str().map(|name| name.trim().into()).unwrap_or(name)
}

/// Backyard writes `{character}` and `{user}`, and `#{user}:` in front of a line of dialogue.
fn with_macros(value: Value) -> Value {
    let Value::String(mut text) = value else { return value };
    for (theirs, ours) in [("{character}", "{{char}}"), ("{user}", "{{user}}")] {
        text = text.replace(ours, theirs).replace(&format!("#{theirs}:"), &format!("{theirs}:")).replace(theirs, ours);
    }
    text.into()
}

#[test]
fn names_lore_and_macros_carry_over() {
    let card = as_card(&json!({"aiName": "Cleo", "aiDisplayName": "Cleo the Bold", "temperature": 1.2,
        "customDialogue": "#{user}: Hi\n#{character}: Yo, {{user}}", "loreItems": [{"key": "oar, boat", "value": "{character}'s"}]}));
    assert_eq!([&card["name"], &card["nickname"]], ["Cleo the Bold", "Cleo"]);
    assert_eq!(card["mes_example"], "{{user}}: Hi\n{{char}}: Yo, {{user}}");
    assert_eq!(card["character_book"]["entries"], json!([{"keys": "oar, boat", "content": "{{char}}'s"}]));
    assert_eq!(card["temperature"], 1.2);
}
