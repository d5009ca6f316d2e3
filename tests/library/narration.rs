//! When the narrator steps in.

use crate::support::*;
use cuecard::world::{self, Scene};

fn scene(fields: Value) -> Scene {
    serde_json::from_value(with(json!({"character_ids": ["Bo"]}), fields)).unwrap()
}

#[test]
fn scene_words_count_unless_negated_or_part_of_something_else() {
    let changes = |message: &str| world::should_narrate(&scene(json!({"message": message}))).should_narrate;
    for message in [
        "换个地方",
        "去海边吧",
        "他們離開了小鎮",
        "终于到达山顶",
        "来到门前",
        "我们走！",
        "不早了，我们走",
        "不如去喝茶吧",
        "Let’s go to the tavern",
        "Why don't we leave?",
        "No. We leave at dawn.",
        "我们去火车站吧",
        "我们去“月光酒馆”吧",
        "去酒吧",
        "莫妮卡来到了酒馆",
        "队伍到达人民广场",
        "离开学校",
        "没事我们走吧",
        "别说了我们走",
        "She left the tavern",
        "Let's go over to the bar",
        "It is not safe so we leave now",
    ] {
        assert!(changes(message), "{message}");
    }
    for message in [
        "不要离开我",
        "别去那里吧",
        "去年的事你还记得吧",
        "过去的就算了吧",
        "我去，太厉害了吧",
        "距离开学还有三天",
        "我们走着瞧",
        "Please don't leave",
        "Leave me alone",
        "a cleaver",
        "wet from head to toe",
        "看起来到处都是花",
        "找到达成目标的方法",
        "远离开发区",
        "离开学还有三天",
        "看上去不错吧",
        "我昨天去酒吧了",
        "你去过北京吧",
        "我们走不了",
        "我不会就这样丢下你一个人离开",
        "I don't think that we should leave",
        "Leave the door open",
        "He set off the alarm",
    ] {
        assert!(!changes(message), "{message}");
    }
}

#[test]
fn the_weightiest_trigger_is_named_and_each_has_its_side_of_the_speaker() {
    for (message, level, turn, interval, expected) in [
        ("我们走", "ending", 10, 5, ("ending", true, true)),
        ("嗯", "turning_point", 1, 5, ("turning_point", false, true)),
        ("我们走", "important", 10, 5, ("scene_change", true, true)),
        ("我们走", "normal", 1, 5, ("scene_change", true, false)),
        ("嗯", "normal", 10, 5, ("interval", false, true)),
        ("嗯", "normal", 0, 5, ("", false, false)),
        ("嗯", "normal", 10, 0, ("", false, false)),
    ] {
        let scene = scene(
            json!({"message": message, "active_plot_node": {"level": level}, "turn_count": turn, "narrate_interval": interval}),
        );
        let got = world::decide(&scene).unwrap();
        assert_eq!((got.narrate_trigger.as_str(), got.should_narrate_before, got.should_narrate_after), expected);
        assert_eq!(world::should_narrate(&scene).trigger, expected.0);
    }
}
