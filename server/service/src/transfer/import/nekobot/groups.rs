//! NekoBot's groups, and the names of its workflows.

use super::folder::{GROUPS, WORKFLOWS};
use super::{Converted, items, text};
use cuecard::imported::is_blank;
use cuecard::model::{Group, Workflow};
use cuecard::text::clip;
use cuecard::world::Strategy;
use cuecard::{Problem, lenient, make, say};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const SETTINGS: [&str; 3] = ["speaker_strategy", "auto_narrate", "narrate_interval"];

impl Converted {
    pub(super) fn add_workflows(&mut self, file: &Value) {
        for (_, written) in items(file) {
            let [id, name, description] = ["id", "name", "description"].map(|key| text(&written[key]));
            self.workflows.push(make!(Workflow { id, name, description }));
        }
        let names =
            clip(&self.workflows.iter().map(|workflow| workflow.name.as_str()).collect::<Vec<_>>().join(", "), 1000);
        let message = say!(
            "what workflows do, and when. These are here without steps, so give them some: {names}",
            "工作流的执行内容和定时。这些工作流已创建但还没有步骤，请补上：{names}"
        );
        self.warn_left_behind(self.workflows.len(), WORKFLOWS, message);
    }

    pub(super) fn add_groups(&mut self, file: &Value) {
        let mut unused =
            BTreeSet::from_iter((!is_blank(&file["channel_bindings"])).then(|| "channel_bindings".to_owned()));
        for (key, written) in items(&file["groups"]) {
            let group = self
                .group(&key, written, &mut unused)
                .map_err(|problem| problem.under(&format!("{GROUPS}/groups/{key}")));
            let group = self.or_refuse(&text(&written["name"]), group);
            self.groups.extend(group);
        }
        let names = clip(&Vec::from_iter(unused.iter().map(String::as_str)).join(", "), 1000);
        self.warn_left_behind(
            unused.len(),
            GROUPS,
            say!("these settings of groups: {names}", "群聊的这些设置：{names}"),
        );
    }

    /// Adds the names of the settings that have no place here to `unused`.
    fn group(&self, key: &str, written: &Value, unused: &mut BTreeSet<String>) -> Result<Group, Problem> {
        let mut config = json!({"speaker_strategy": "mention", "narrate_interval": 3});
        for (name, value) in items(&written["config"]) {
            let is_unknown_strategy = name == "speaker_strategy" && lenient::read::<Strategy>(value.clone()).is_err();
            if SETTINGS.contains(&name.as_str()) && !is_unknown_strategy {
                config[name] = value.clone();
            } else {
                unused.insert(name);
            }
        }
        let mut relations = Vec::new();
        for (_, pair) in items(&written["relations"]) {
            unused.extend(lenient::number(&pair["rivalry"]).filter(|level| *level != 0.0).map(|_| "rivalry".into()));
            relations.push(json!({
                "char_a": self.character_id(&pair["char_a"]),
                "char_b": self.character_id(&pair["char_b"]),
                "affection": pair["affection"],
                "trust": pair["trust"],
                "familiarity": pair["familiarity"],
            }));
        }
        lenient::read(json!({
            "id": lenient::text(&written["group_id"]).unwrap_or_else(|| key.into()),
            "name": written["name"],
            "character_ids": items(&written["character_ids"]).map(|(_, id)| self.character_id(id)).collect::<Vec<_>>(),
            "narrator_id": self.character_id(&written["narrator_id"]),
            "last_speaker": self.character_id(&written["active_speaker"]),
            "turn_count": written["turn_count"],
            "config": config,
            "relations": relations,
        }))
    }
}
