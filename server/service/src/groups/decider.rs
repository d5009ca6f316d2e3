//! The `llm` strategy, which asks the helper model who speaks next.

use crate::models;
use crate::service::Service;
use cuecard::api::Who;
use cuecard::world::{Decider, Judgement, Scene};
use cuecard::{lenient, make, prompt::reasoning, text::clip};
use serde_json::{Value, json};
use std::time::Duration;

/// A group should not wait longer than this for the model to pick, however patient the gateway is.
const DEADLINE: Duration = Duration::from_secs(20);
const LINES_SHOWN: usize = 12;

pub struct ModelDecider<'a> {
    pub service: &'a Service,
    /// Whom the call's usage is counted for.
    pub about: Who,
}

impl Decider for ModelDecider<'_> {
    async fn judge(&self, scene: &Scene) -> Result<Judgement, String> {
        let library = self.service.library();
        let model_id = models::helper_id(&library);
        let deadline = models::timeout(&library, model_id).map_err(|error| error.to_string())?.min(DEADLINE);
        let asked =
            tokio::time::timeout(deadline, models::ask(self.service, model_id, &question(scene), &self.about)).await;
        let reply = asked.map_err(|_| format!("the model timed out after {} s", deadline.as_secs_f64()))?;
        Ok(judgement(&reply.map_err(|error| error.to_string())?))
    }
}

fn question(scene: &Scene) -> String {
    let member = |id: &String| {
        let profile = scene.characters.get(id).cloned().flatten().unwrap_or_default();
        (!profile.muted).then(|| json!({"id": id, "name": profile.name, "about": clip(&profile.description, 200)}))
    };
    let recent = scene.recent_messages.iter().skip(scene.recent_messages.len().saturating_sub(LINES_SHOWN));
    let latest = (if scene.from_user { "" } else { &scene.last_speaker }, &scene.message);
    let lines = recent.map(|line| (line.speaker_id.as_str(), &line.content)).chain([latest]);
    let facts = json!({
        "cast": scene.character_ids.iter().filter_map(member).collect::<Vec<_>>(),
        "plot": scene.active_plot_node,
        "chat": lines.map(|(who, text)| json!({"speaker": if who.is_empty() { "(user)" } else { who }, "text": clip(text, 1000)})).collect::<Vec<_>>(),
    });
    format!(
        "You direct a group role-play.\n\n{facts}\n\nWho of the cast should speak next? And should a narrator step in, because the \
        scene changes or the plot turns? Answer with JSON alone: {{\"speaker\": \"<id>\", \"narrate\": <true or false>}}"
    )
}

/// The first JSON object after any reasoning or, failing that, the reply as a bare name.
fn judgement(reply: &str) -> Judgement {
    let (_, reply) = reasoning::split(reply);
    let from_brace = reply.trim_start_matches(|c| c != '{');
    let object = serde_json::Deserializer::from_str(from_brace).into_iter::<Value>().next().and_then(Result::ok);
    let bare = || {
        make!(Judgement { speaker: reply.trim_matches(|c: char| c.is_whitespace() || "\"'`*@.。".contains(c)).into() })
    };
    object.and_then(|object| lenient::read(object).ok()).unwrap_or_else(bare)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::generators::{check_parser, damaged, spliced};

    #[test]
    fn the_speaker_is_read_from_json_or_from_a_bare_name() {
        for reply in ["<think>{}</think>Sure: {\"speaker\": \"米拉\"} Done.", " **@米拉**。"] {
            assert_eq!(judgement(reply).speaker, "米拉", "{reply}");
        }
    }

    #[test]
    fn any_reply_gives_a_judgement() {
        const AROUND: &[&str] = &["<think>", "</think>", "```json\n", "{", "}", "\"", "好的。", "@"];
        let answer = json!({"speaker": "米拉", "narrate": true, "reason": "她被点名了"});
        let replies = (spliced(AROUND, 2), damaged(answer), spliced(AROUND, 2));
        check_parser(500, replies, |(before, json, after)| {
            let reply = format!("{before}{json}{after}");
            let speaker = judgement(&reply).speaker;
            // If the JSON cannot be read, all of the reply is taken for a name, with its braces.
            !speaker.is_empty() && !speaker.contains('{')
        });
    }
}
