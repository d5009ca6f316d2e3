//! Picking the next speaker out of ten, by the rules.

use crate::report::{Report, micros};
use cuecard::world::{self, Scene};
use serde_json::{Value, json};

const CAST: [&str; 10] = ["Mira", "Bo", "Anna Reed", "Captain Hale", "Sora", "小红", "小明", "林夕", "Дарья", "さくら"];

/// Messages, each with the member that it calls on.
const LINES: [(&str, Option<&str>); 4] = [
    ("@Sora what do you make of the light over the harbour?", Some("c4")),
    ("@小红 你觉得小明刚才说的那件事怎么样？", Some("c5")),
    ("I have no idea what we should do next, but standing here in the rain will not help anyone.", None),
    ("雨越下越大了，我们去码头那边的仓库躲一躲吧。", None),
];

pub fn measure(report: &mut Report) {
    let ids: Vec<String> = (0..CAST.len()).map(|index| format!("c{index}")).collect();
    let characters: Value = ids.iter().zip(CAST).map(|(id, name)| (id.clone(), json!({"name": name}))).collect();
    let relations: Value =
        ids.iter().zip(40..).map(|(id, level)| json!({"character_id": id, "affection": level})).collect();
    let history: Value =
        ids.iter().map(|id| json!({"speaker_id": id, "content": "That is one way to see it."})).collect();
    for strategy in ["world_engine", "natural"] {
        let scenes = LINES.map(|(message, called)| {
            let scene = json!({
                "strategy": strategy, "message": message, "character_ids": ids, "characters": characters,
                "relations": relations, "recent_messages": history, "last_speaker": "c9", "turn_count": 11,
            });
            let scene: Scene = serde_json::from_value(scene).unwrap();
            let speaker = world::decide(&scene).unwrap().speaker_id;
            assert!(
                called.map_or(ids.contains(&speaker), |id| id == speaker),
                "{strategy} chose {speaker} for {message}"
            );
            scene
        });
        let time = micros(&scenes, world::decide);
        report.judge(format!("Next speaker of ten, `{strategy}`"), format!("{time:.1} µs"), "under 20 µs", time < 20.0);
    }
}
