//! The narrator's and the next speaker's parts, each as a prompt and as a request for the gateway.

use super::Moment;
use crate::prelude::*;
use crate::turn::{card_text, render};
use cuecard::world::{Decision, Scene};
use cuecard::{Lang, engine::prompt::stack, text::language_of};

pub const RECEIVED: &str = "group.message.received";
pub const SELECTED: &str = "group.speaker.selected";
pub const NARRATION: &str = "group.narration.requested";

const LINES_SHOWN: usize = 24;
/// The lines before the latest in which a speaker's turn looks for lore keywords.
const LINES_SCANNED: usize = 4;

struct Script<'a> {
    moment: &'a Moment,
    lang: Lang,
    setting: String,
    transcript: String,
    /// What the hooks of each event added to the prompt.
    directions: &'a [(String, Vec<Injection>)],
}

pub(super) fn write(
    moment: &Moment,
    scene: &Scene,
    decision: &Decision,
    directions: &[(String, Vec<Injection>)],
) -> Vec<Step> {
    let cast = scene.character_ids.iter().map(|id| moment.profile(id).name).collect::<Vec<_>>().join(", ");
    let (lang, name) = (language_of(&(clip(&scene.message, 500) + &cast)), &moment.group.name);
    let mut setting =
        say!("This is the group chat \"{name}\". Present: {cast}.", "这是群聊“{name}”。在场的有：{cast}。").pick(lang);
    if let Some(plot) =
        scene.active_plot_node.as_ref().filter(|plot| !(plot.title.is_empty() && plot.summary.is_empty()))
    {
        let (title, summary) = (&plot.title, &plot.summary);
        setting += &say!("\nThe plot now: {title}. {summary}", "\n当前剧情：{title}。{summary}").pick(lang);
    }
    let said = |line: &GroupLine| {
        let who = match line {
            GroupLine { narrator: true, .. } => lang.pick("Narrator", "旁白").into(),
            GroupLine { speaker_id, .. } if !speaker_id.is_empty() => moment.profile(speaker_id).name,
            GroupLine { user_id, .. } if !user_id.is_empty() => user_id.clone(),
            _ => lang.pick("User", "用户").into(),
        };
        format!("{who}: {}\n", clip(&line.content, 4000))
    };
    let transcript = moment.lines.iter().skip(moment.lines.len().saturating_sub(LINES_SHOWN)).map(said).collect();
    let script = Script { moment, lang, setting, transcript, directions };
    let before = decision.should_narrate_before.then(|| script.narrator("scene_change"));
    let speaker = (!decision.speaker_id.is_empty()).then(|| script.speaker(&decision.speaker_id));
    let after = decision.should_narrate_after.then(|| {
        script.narrator(if before.is_some() && decision.narrate_trigger == "scene_change" {
            ""
        } else {
            &decision.narrate_trigger
        })
    });
    [before, speaker, after].into_iter().flatten().collect()
}

impl Script<'_> {
    fn speaker(&self, id: &str) -> Step {
        let Moment { group, message, lines, .. } = self.moment;
        let name = self.moment.profile(id).name;
        let task = say!(
            "Write what {name} says next, in a few sentences. Speak for nobody else, and do not start with the name.",
            "写出{name}接下来说的话，几句即可。不要替别人说话，开头不要带名字。"
        );
        let earlier = lines.iter().rev().skip(1).take(LINES_SCANNED).rev();
        let turn = json!({
            "character_id": id,
            "user_id": message.user_id,
            "conversation_id": group.id,
            "group_id": group.id,
            "channel": message.channel,
            "message": self.moment.cue().map_or("", |line| &line.content),
            // Playing the same step again regenerates it.
            "message_id": lines.last().map_or_else(|| clock::new_id("line"), |line| line.id.clone()),
            "history": earlier.map(|line| json!({"role": "user", "content": clip(&line.content, 4000)})).collect::<Vec<_>>(),
        });
        self.step(StepKind::Speaker, id, name, task.pick(self.lang), turn)
    }

    fn narrator(&self, trigger: &str) -> Step {
        let (id, lang) = (&self.moment.group.narrator_id, self.lang);
        let occasion = match trigger {
            "scene_change" => {
                lang.pick("The scene is changing: describe the new place.", "场景正在转换：描写新的地点。")
            }
            "turning_point" => {
                lang.pick("The plot has reached a turning point: heighten it.", "剧情到了转折点：渲染这一刻。")
            }
            "ending" => lang.pick("The story is ending: bring it to a close.", "故事即将结束：为它收尾。"),
            _ => lang.pick("Describe the surroundings and the mood.", "描写此刻的环境与气氛。"),
        };
        let task = say!(
            "You are the narrator. {occasion} Write two or three sentences in the third person, without dialogue.",
            "你是旁白。{occasion}用第三人称写两三句，不要写对白。"
        );
        let name = if id.is_empty() { lang.pick("Narrator", "旁白").into() } else { self.moment.profile(id).name };
        self.step(StepKind::Narrator, id, name, task.pick(lang), json!({"generation_type": "quiet"}))
    }

    fn step(&self, kind: StepKind, id: &str, name: String, task: String, turn: Value) -> Step {
        let (character, is_turn) = (self.moment.library.characters.get(id), kind == StepKind::Speaker);
        let heard = [RECEIVED, if is_turn { SELECTED } else { NARRATION }];
        let added = stack(
            self.directions.iter().filter(|(event, _)| heard.contains(&event.as_str())).flat_map(|(_, added)| added),
        );
        let profile = character.map(|character| card_text::profile(character, "")).unwrap_or_default();
        let paragraphs = |texts: &[&str]| {
            texts.iter().map(|text| text.trim()).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
        };
        let prompt = paragraphs(&[&profile, &self.setting, &self.transcript, &render(&added), &task]);
        // A turn supplies the profile and the lasting injections itself.
        let system = paragraphs(&[if is_turn { "" } else { &profile }, &self.setting]);
        let user = paragraphs(&[
            &self.transcript,
            &render(added.iter().filter(|part| !is_turn || part.scope == PromptScope::Turn)),
            &task,
        ]);
        let messages = json!([{"role": "system", "content": system}, {"role": "user", "content": user}]);
        let request =
            json!({"model": character.map_or("", |character| &character.id), "messages": messages, "cuecard": turn});
        make!(Step { kind, speaker_id: id.into(), name, prompt, request })
    }
}
