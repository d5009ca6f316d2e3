use super::ids::{scope, user_id};
use super::{Converted, Folder, read_folder, read_json};
use crate::testing::generators;
use serde_json::{Value, json};

fn zipped(files: &[(&str, Value)]) -> Vec<u8> {
    generators::zipped(files.iter().map(|(name, content)| (*name, content.to_string())))
}

fn converted(files: &[(&str, Value)]) -> Converted {
    read_folder(&Folder::from_zip(&zipped(files)).unwrap().unwrap()).unwrap()
}

#[test]
fn every_name_of_a_qq_chat_gives_the_connectors_ids() {
    for (written, conversation, user) in [
        ("qq:user:7", "qq:private:7", "7"),
        ("qq_private_7", "qq:private:7", "7"),
        ("qq:group:3:user:7", "qq:group:3", "7"),
        ("qq:group:3:7", "qq:group:3", "7"),
        ("qq_group_3_7", "qq:group:3", "7"),
        ("qq:group:3", "qq:group:3", ""),
        ("web:a_b", "a_b", "web:a_b"),
        ("feishu:x", "feishu:x", ""),
    ] {
        let found = scope(written);
        assert_eq!((found.conversation_id.as_str(), found.user_id.as_str()), (conversation, user), "{written}");
    }
    assert_eq!(["7", "qq_private_7", "web:a"].map(user_id), ["7", "7", "web:a"]);
}

#[test]
fn the_folder_is_found_however_it_was_packed() {
    let presets = json!([{"name": "青禾", "basicInfo": "邮差"}]);
    for name in [
        "data/web/custom_personality_presets.json",
        "备份/nekobot/data/web/custom_personality_presets.json",
        r"nekobot\data\web\custom_personality_presets.json",
        "web/custom_personality_presets.json",
        "custom_personality_presets.json",
    ] {
        let noise = format!("__MACOSX/{name}");
        assert_eq!(
            converted(&[(&noise, json!("junk")), (name, presets.clone())]).characters[0].description,
            "邮差",
            "{name}"
        );
    }
    assert!(Folder::from_zip(&zipped(&[("readme.json", json!({}))])).unwrap().is_none());
}

#[test]
fn a_persona_is_said_once() {
    let prompt = |system_prompt: &str, basic_info: &str| {
        let card = json!({"name": "青禾", "basicInfo": basic_info, "systemPrompt": system_prompt, "rules": ["不迟到", ""],
            "responseFormat": "短句", "exampleDialogues": "<user>早</user>\n<assistant>：有信</assistant>", "state": {"好感度": "35"}});
        let character = read_json(&card).unwrap().characters.remove(0);
        assert_eq!(character.example_dialogue, "{{user}}: 早\n{{char}}: 有信");
        assert_eq!(character.initial_state.affection, Some(35.0));
        character.system_prompt
    };
    assert_eq!(prompt("你是角色 \"青禾\"。邮差 短句 不迟到", "邮差"), "回复格式：短句\n\n行为规则：\n- 不迟到");
    assert_eq!(prompt("说话用短句。", "邮差"), "说话用短句。\n\n行为规则：\n- 不迟到");
    assert_eq!(prompt("你是角色 \"青禾\"。邮差 短句 不迟到", ""), "你是角色 \"青禾\"。邮差 短句 不迟到");
}

#[test]
fn entries_match_as_they_did() {
    let entry = json!({"id": "a", "keywords": ["信.?箱", "雨"], "content": "漏水", "use_regex": true, "match_mode": "all", "priority": 3,
        "weight": 4, "probability": 40, "cooldown_turns": 2, "trigger_sources": ["history"], "position": "", "depth": 4,
        "state_triggers": {"place": ["home"]}});
    let got = read_json(&json!({"_export_version": 1, "id": "b", "entries": [entry]})).unwrap();
    let entry = &got.books[0].entries[0];
    assert_eq!([&entry.keywords, &entry.secondary_keywords], [&["/信.?箱/i"], &["雨"]]);
    assert_eq!((entry.priority, entry.probability, entry.cooldown, entry.scan_depth), (7, 0.4, 6, Some(6)));
    assert!(!got.books[0].recursive && got.warnings[0].message.ends_with(": state_triggers"));
}

#[test]
fn memories_find_their_owners_once() {
    let memory =
        |target: &str, content: &str| json!({"character_name": "青禾", "target_id": target, "content": content});
    let list = json!([memory("7", "怕狗"), memory("3", "群规"), memory("", "无主"), {"key": "生日", "value": "五月", "target_id": 7}]);
    let got = converted(&[
        ("resources/prompts/personality.json", json!({"name": "青禾"})),
        ("data/character/states.json", json!({"青禾::qq:group:3:user:7": {"mood": "开心"}})),
        ("data/memories.json", list.clone()),
        ("data/web/memories.json", list),
        (
            "data/web/memory_fs.json",
            json!({"characters/青禾/users/7/user_persona.md": {"content": "# 画像\n\n爱喝茶\r\n\r\n住东街"}}),
        ),
    ]);
    let contents: Vec<&str> = got.memories.iter().map(|remembered| remembered.memory.content.as_str()).collect();
    assert_eq!(contents, ["怕狗", "五月", "爱喝茶", "住东街"]);
    assert!(got.memories.iter().all(|it| it.who.character_id == "青禾" && it.who.user_id == "7"));
    assert!(got.warnings.iter().any(|warning| warning.message.contains("2 memories")), "{:?}", got.warnings);
}
