//! A valid file of each format, with as many of its optional parts as its reader looks at.

use png::text_metadata::TEXtChunk;
use serde_json::{Value, json};

pub fn card() -> Value {
    let entry = json!({
        "keys": ["潮", "/tide[s]?/i"], "secondary_keys": ["月"], "selective": true, "use_regex": true, "enabled": true,
        "content": "@@depth 4\n@@activate_only_after 2\n{{char}}知道{{random::早::晚}}潮。", "constant": false,
        "insertion_order": 7, "position": "before_char", "case_sensitive": true,
        "extensions": {"position": 4, "depth": 2, "selectiveLogic": 2, "probability": 25, "useProbability": true,
            "scan_depth": 5, "sticky": 2, "cooldown": 3, "delay": 1, "group": "海", "group_weight": 50},
    });
    json!({"spec": "chara_card_v3", "spec_version": "3.0", "data": {
        "name": "米拉", "nickname": "Mira", "description": "{{char}}是领航员。{{roll:2d6}}", "personality": "沉稳",
        "scenario": "<% fog() %>起雾了", "first_mes": "早，{{user}}。", "mes_example": "<START>\n{{user}}: 早",
        "system_prompt": "{{original}}", "post_history_instructions": "简短", "alternate_greetings": ["晚上好"],
        "creator": "lin", "character_version": "1.2",
        "assets": [{"type": "icon", "name": "main", "uri": "embeded://assets/main.png"}],
        "extensions": {"world": "港口", "depth_prompt": {"prompt": "记住", "depth": 4, "role": "system"}},
        "character_book": {"name": "港口", "scan_depth": 3, "token_budget": 500, "recursive_scanning": true,
            "entries": [entry, {"constant": true, "content": "港口在东边。"}]},
    }})
}

pub fn old_card() -> Value {
    json!({
        "char_name": "Bo", "char_persona": "A cook.", "world_scenario": "厨房", "char_greeting": "<USER>, eat.",
        "example_dialogue": "You: Hi", "avatar": "data:image/gif;base64,R0lGODlh",
    })
}

pub fn backyard_card() -> Value {
    json!({"character": {
        "aiName": "Cleo", "aiDisplayName": "勇敢的 Cleo", "aiPersona": "{character} rows.", "firstMessage": "Yo",
        "customDialogue": "#{user}: Hi", "loreItems": [{"key": "oar, 船", "value": "{character}'s"}],
    }})
}

pub fn world_info() -> Value {
    json!({"entries": {"0": {
        "uid": 0, "key": ["茶", "/(绿|红)茶/"], "keysecondary": ["杯"], "selective": true, "selectiveLogic": 1,
        "comment": "茶", "content": "{{getvar::hp}}很烫。", "constant": false, "disable": false, "order": 100,
        "position": 4, "depth": 4, "probability": 100, "useProbability": true, "scanDepth": 2, "sticky": 1,
        "cooldown": 1, "delay": 1, "group": "饮品", "groupWeight": 100, "delayUntilRecursion": 1,
    }}})
}

/// A picture of one pixel, with this text where a card would be.
pub fn png(card_in_base64: &str) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, 1, 1).write_header().unwrap();
    writer.write_text_chunk(&TEXtChunk::new("chara", card_in_base64)).unwrap();
    writer.write_image_data(&[0]).unwrap();
    writer.finish().unwrap();
    file
}

pub fn card_with_pack(pack: Value, version: &str) -> Value {
    json!({"spec": "chara_card_v3", "data": {
        "name": "米拉", "description": "领航员", "creator": "lin", "character_version": version,
        "extensions": {"cuecard": pack},
    }})
}

pub fn pack() -> Value {
    let branch = json!({
        "type": "if", "conditions": {"character_id": "mira"},
        "then": [{"type": "workflow", "workflow_id": "thanks"}],
        "else": [{"type": "prompt_inject", "key": "k", "content": "{{ user_name }}来了", "scope": "global"}],
    });
    json!({
        "version": 1, "character_id": "mira", "aliases": ["小米"], "initial_state": {"trust": 40},
        "initiative": {"quiet_hours": ["23:00", "08:00"], "max_unanswered": 2},
        "variables": {"coins": {"label": "金币", "initial": 0, "min": 0, "max": 99}},
        "tiers": {"affection": [{"from": 0, "name": "生疏", "prompt": "冷淡"}, {"from": 60, "name": "朋友"}]},
        "hooks": [
            {"id": "gift", "name": "礼物", "event": "conversation.before_receive", "cooldown_s": 60, "daily_limit": 3,
                "conditions": {"message_contains": ["送你"], "character_id": "mira"},
                "actions": [branch, {"type": "world_book_add", "book_id": "diary", "content": "收到礼物", "keywords": ["礼物"]}]},
            {"id": "tell", "name": "通知", "event": "reply.after_send",
                "actions": [{"type": "webhook", "url": "https://example.invalid/hook"}]},
        ],
        "workflows": [{"id": "thanks", "name": "道谢", "steps": [{"type": "relationship_delta", "field": "trust", "delta": 1}]}],
        "books": [{"id": "diary", "name": "日记", "entries": [{"id": "e1", "keywords": ["港口"], "content": "起雾了。"}]}],
    })
}

/// Each file's JSON, by its path.
pub fn nekobot_folder() -> Value {
    let at = "2026-05-01T20:00:00";
    let entry = json!({
        "id": "a", "keywords": ["信.?箱", "雨"], "content": "漏水", "use_regex": true, "match_mode": "all", "priority": 3,
        "weight": 4, "probability": 40, "cooldown_turns": 2, "max_injections_per_session": 3,
        "trigger_sources": ["history"], "depth": 4,
    });
    let group = json!({
        "name": "邮局", "character_ids": ["p1", "青禾"], "narrator_id": "", "active_speaker": "p1", "turn_count": 4,
        "config": {"speaker_strategy": "round_robin", "narrate_interval": 3, "other": 1},
        "relations": {"r": {"char_a": "p1", "char_b": "青禾", "affection": 60, "trust": 50, "familiarity": 5, "rivalry": 1}},
    });
    json!({
        "resources/prompts/personality.json": {
            "name": "青禾", "basicInfo": "邮差", "systemPrompt": "你是角色 \"青禾\"。", "rules": ["不迟到"],
            "responseFormat": "短句", "exampleDialogues": "<user>早</user>\n<assistant>：有信</assistant>",
            "state": {"好感度": "35", "心情": "开心"}, "portrait": "/static/uploads/portraits/a.png",
        },
        "data/web/custom_personality_presets.json": [{"id": "p1", "name": "阿芜", "basicInfo": "茶师"}],
        "data/world_books.json": {"world_books": {"b": {"id": "b", "name": "小镇", "character_ids": ["p1"], "entries": {"a": entry}}}},
        "data/character/relationships.json": {"青禾::7": {"affection": 70, "trust": "55", "updated_at": at}},
        "data/character/states.json": {"青禾::qq:group:3:user:7": {"mood": "开心", "energy": 80, "last_active_at": "2026-05-01T20:00:00+08:00"}},
        "data/memories.json": [{"character_name": "青禾", "target_id": "7", "content": "怕狗", "type": "short", "created_at": at}],
        "data/web/memory_fs.json": {"characters/青禾/users/7/user_persona.md": {"content": "# 画像\n\n爱喝茶", "importance": 0.8, "updated_at": at}},
        "data/web/workflows.json": [{"id": "w", "name": "送信"}],
        "data/web/groups.json": {"groups": {"g": group}},
        "data/web/hooks.json": [{"id": "h", "name": "问候", "event": "character.*", "conditions": {"affection_gte": 60},
            "actions": [{"type": "relationship_delta", "field": "trust", "delta": 1}]}],
        "data/web/hooks_logs.json": [{"id": "l", "hook_id": "h", "status": "success", "duration_ms": 2,
            "created_at": "2026-05-01T12:00:00+00:00"}],
        "data/web/hooks_trigger_state.json": {"h": ["qq:user:7"]},
    })
}

/// The lists that the fixture of format 2 has no item in.
pub fn rare_lists(transcript_id: Value) -> Value {
    let at = "2026-01-02T03:04:05Z";
    json!({
        "models": [{"id": "big", "url": "https://big.example/v1", "timeout_s": 30, "price_in": 2}],
        "connectors": [{"id": "qq", "kind": "onebot", "url": "ws://localhost:1/?access_token=t", "character_id": "mira",
            "allow": ["7"], "owner_chat": "7"}],
        "secrets": [{"reference": "sec_1", "secret": "hush"}],
        "pictures": [{"character_id": "mira", "media_type": "image/gif", "data": "R0lGODlh"}],
        "history_starts": [{"transcript_id": transcript_id, "character_id": "mira", "position": 1, "summary": "从前"}],
        "open_turns": [{"id": "turn_1", "root": "r", "character_id": "mira", "user_id": "lin", "conversation_id": "c",
            "request": "", "number": 2, "awaits_tools": false, "expires_at": at, "message": "在吗",
            "plan": {"take_back": ["turn_0"], "after_position": 1}, "progress": {"used": ["h"]}, "quotes": ""}],
        "usage": [{"model_id": "big", "character_id": "mira", "user_id": "lin", "turn_id": "", "prompt_tokens": 9,
            "completion_tokens": 3, "cached_tokens": 0, "cost_billionths": 12, "estimated": false, "at": at}],
        "turn_budgets": [{"key": "k", "used": {"runs": 2}, "expires_at": at}],
        "paused_receivers": [{"url": "https://gone.example", "paused_at": at}],
        "knocks": [{"connector_id": "qq", "conversation_id": "qq:group:3", "is_group": true, "title": "群", "user_id": "8",
            "user_name": "芜", "knocked_at": at}],
        "platform_messages": [{"key": "k", "connector_id": "qq", "conversation_id": "qq:private:7", "user_id": "7",
            "status": "answered", "model_replies": 1, "at": at, "body": ""}],
    })
}
