//! Writes the narrator's and a speaker's part, as a prompt and as messages for a model.

use super::snapshot::ChatSnapshot;
use cuecard::api::{ChatMessage, Step, StepKind, TurnRequest};
use cuecard::engine::clock;
use cuecard::model::{GroupLine, Injection, PromptScope};
use cuecard::prompt::{card_text, render};
use cuecard::text::{clip, language_of};
use cuecard::turn::wording;
use cuecard::world::Decision;
use cuecard::{Lang, make, say};
use serde_json::json;

const LINES_SHOWN: usize = 24;
/// The lines before the latest in which a speaker's turn looks for lore keywords.
const LINES_SCANNED: usize = 4;

pub struct Script<'a> {
    snapshot: &'a ChatSnapshot<'a>,
}

/// Who plays a part: a member, or the narrator for some trigger.
#[derive(Clone, Copy)]
pub enum Performer<'a> {
    Speaker(&'a str),
    Narrator { trigger: &'a str },
}

/// The parts that a decision calls for, in order.
pub fn performers(decision: &Decision) -> Vec<Performer<'_>> {
    let before = decision.should_narrate_before.then_some(Performer::Narrator { trigger: "scene_change" });
    let speaker = (!decision.speaker_id.is_empty()).then_some(Performer::Speaker(&decision.speaker_id));
    // A change of scene is described once.
    let trigger =
        if before.is_some() && decision.narrate_trigger == "scene_change" { "" } else { &decision.narrate_trigger };
    let after = decision.should_narrate_after.then_some(Performer::Narrator { trigger });
    [before, speaker, after].into_iter().flatten().collect()
}

/// A part that is ready to be played.
pub struct WrittenPart {
    pub kind: StepKind,
    pub speaker_id: String,
    pub name: String,
    /// The whole prompt, for a bot that calls its own model.
    prompt: String,
    pub messages: Vec<ChatMessage>,
}

impl<'a> Script<'a> {
    pub fn new(snapshot: &'a ChatSnapshot<'a>) -> Self {
        Self { snapshot }
    }

    /// Returns the language of the character who has the part or, for a narrator without a profile, that of the first
    /// member who has one.
    fn lang(&self, id: &str) -> Lang {
        let ChatSnapshot { group, library, .. } = self.snapshot;
        let latest = clip(self.snapshot.cue().map_or("", |line| &line.content), 500);
        let mut ids = [id].into_iter().chain(group.character_ids.iter().map(String::as_str));
        ids.find_map(|id| library.character(id)).map_or_else(|| language_of(&latest), |found| found.lang(&latest))
    }

    fn setting(&self, lang: Lang) -> String {
        let (group, name) = (&self.snapshot.group, &self.snapshot.group.name);
        let cast = group.character_ids.iter().map(|id| self.snapshot.profile(id).name).collect::<Vec<_>>().join(", ");
        let mut setting =
            say!("This is the group chat \"{name}\". Present: {cast}.", "这是群聊“{name}”。在场的有：{cast}。")
                .pick(lang);
        if let Some(plot) =
            group.active_plot_node.as_ref().filter(|plot| !(plot.title.is_empty() && plot.summary.is_empty()))
        {
            let (title, summary) = (&plot.title, &plot.summary);
            setting += &say!("\nThe plot now: {title}. {summary}", "\n当前剧情：{title}。{summary}").pick(lang);
        }
        setting
    }

    fn transcript(&self, lang: Lang) -> String {
        let snapshot = self.snapshot;
        let said = |line: &GroupLine| {
            let who = match line {
                GroupLine { narrator: true, .. } => lang.pick("Narrator", "旁白").into(),
                GroupLine { speaker_id, .. } if !speaker_id.is_empty() => snapshot.profile(speaker_id).name,
                GroupLine { user_name, .. } if !user_name.is_empty() => user_name.clone(),
                GroupLine { user_id, .. } if !user_id.is_empty() => user_id.clone(),
                _ => lang.pick("User", "用户").into(),
            };
            format!("{who}: {}\n", clip(wording::unsigned(&line.content, &who), 4000))
        };
        snapshot.lines.iter().skip(snapshot.lines.len().saturating_sub(LINES_SHOWN)).map(said).collect()
    }

    /// Writes the prompt of a part. `directions` are what hooks have added to it.
    pub fn write(&self, performer: Performer, directions: &[Injection]) -> WrittenPart {
        let (kind, id) = match performer {
            Performer::Speaker(id) => (StepKind::Speaker, id),
            Performer::Narrator { .. } => (StepKind::Narrator, self.snapshot.group.narrator_id.as_str()),
        };
        let lang = self.lang(id);
        let (setting, transcript) = (self.setting(lang), self.transcript(lang));
        let name = if id.is_empty() { lang.pick("Narrator", "旁白").into() } else { self.snapshot.profile(id).name };
        let (task, is_turn) = (Self::task(performer, &name, lang), kind == StepKind::Speaker);
        let ChatSnapshot { library, chat, .. } = self.snapshot;
        let character = library.character(id).map(AsRef::as_ref);
        let macros = card_text::Context::of_chat(character, self.snapshot.user_name(), chat.conversation_id());
        let profile = macros.at(clock::now(), library.zone).profile().whole();
        let prompt = paragraphs(&[&profile, &setting, &transcript, &render(directions), &task]);

        // A turn supplies the profile and the lasting injections itself.
        let system = paragraphs(&[if is_turn { "" } else { &profile }, &setting]);
        let passing = render(directions.iter().filter(|part| !is_turn || part.scope == PromptScope::Turn));
        let user = paragraphs(&[&transcript, &passing, &task]);
        let messages = [("system", system), ("user", user)]
            .map(|(role, content)| make!(ChatMessage { role: role.into(), content }));
        WrittenPart { kind, speaker_id: id.into(), name, prompt, messages: messages.into() }
    }

    fn task(performer: Performer, name: &str, lang: Lang) -> String {
        let occasion = match performer {
            Performer::Speaker(_) => {
                let task = say!(
                    "Write what {name} says next, in a few sentences. Speak for nobody else, and do not start with the name.",
                    "写出{name}接下来说的话，几句即可。不要替别人说话，开头不要带名字。"
                );
                return task.pick(lang);
            }
            Performer::Narrator { trigger: "scene_change" } => {
                lang.pick("The scene is changing: describe the new place.", "场景正在转换：描写新的地点。")
            }
            Performer::Narrator { trigger: "turning_point" } => {
                lang.pick("The plot has reached a turning point: heighten it.", "剧情到了转折点：渲染这一刻。")
            }
            Performer::Narrator { trigger: "ending" } => {
                lang.pick("The story is ending: bring it to a close.", "故事即将结束：为它收尾。")
            }
            Performer::Narrator { .. } => {
                lang.pick("Describe the surroundings and the mood.", "描写此刻的环境与气氛。")
            }
        };
        let task = say!(
            "You are the narrator. {occasion} Write two or three sentences in the third person, without dialogue.",
            "你是旁白。{occasion}用第三人称写两三句，不要写对白。"
        );
        task.pick(lang)
    }

    /// The turn in which a member answers a line. Its `message_id` makes playing it again a regenerate.
    pub fn turn(&self, speaker_id: &str, cue: Option<&GroupLine>) -> TurnRequest {
        let ChatSnapshot { chat, lines, .. } = self.snapshot;
        let earlier = lines.iter().rev().skip(1).take(LINES_SCANNED).rev();
        let history =
            earlier.map(|line| make!(ChatMessage { role: "user".into(), content: clip(&line.content, 4000) }));
        make!(TurnRequest {
            character_id: speaker_id.into(),
            user_id: chat.user_id.clone(),
            user_name: self.snapshot.user_name().into(),
            conversation_id: chat.conversation_id().into(),
            group_id: chat.group.id.clone(),
            channel: chat.channel.clone(),
            message: cue.map(|line| line.content.clone()).unwrap_or_default(),
            message_id: lines.last().map_or_else(|| clock::new_id("line"), |line| line.id.clone()),
            history: Some(history.collect()),
            keep_history: Some(false),
        })
    }

    /// Returns the part with a request that the bot can send to the gateway. The bot will post the reply to the group's
    /// route, so the request's turn records no line.
    pub fn step(&self, WrittenPart { kind, speaker_id, name, prompt, messages }: WrittenPart) -> Step {
        let turn = if kind == StepKind::Speaker {
            let mut turn = self.turn(&speaker_id, self.snapshot.cue());
            turn.transcript = Some(false);
            json!(turn)
        } else {
            json!({"generation_type": "quiet"})
        };
        let model = self.snapshot.library.character(&speaker_id).map_or("", |character| &character.id);
        make!(Step {
            kind,
            request: json!({"model": model, "messages": messages, "cuecard": turn}),
            speaker_id,
            name,
            prompt
        })
    }
}

fn paragraphs(texts: &[&str]) -> String {
    texts.iter().map(|text| text.trim()).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}
