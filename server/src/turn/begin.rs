//! The first half of a turn: from the user's message to the prompt.

use super::play::{Latest, Play, done_key, key};
use super::{OPEN_LIFE, Turn, parts, queue::Queue, render};
use crate::{http::door::Caller, json, prelude::*, runtime::Attempt, token};
use cuecard::engine::prompt::stack;

/// A checked request for a turn.
pub struct Opening {
    pub turn_id: String,
    pub request: TurnRequest,
    /// Whether Cuecard supplies the card. If not, the client has it, and its lore too.
    pub with_card: bool,
    /// What a repeat of this turn would have in common with it. Empty if nothing can tell.
    fingerprint: String,
}

impl Opening {
    pub fn new(mut request: TurnRequest, caller: &Caller, with_card: bool) -> Result<Self> {
        let TurnRequest { character_id, user_id, conversation_id, channel, group_id, .. } = &mut request;
        if let Some(key) = &caller.key {
            let defaults = [&key.character_id, &key.user_id, &key.conversation_id, &key.channel];
            let given = [&mut *character_id, user_id, conversation_id, channel];
            given
                .into_iter()
                .zip(defaults)
                .filter(|(given, _)| given.is_empty())
                .for_each(|(given, default)| given.clone_from(default));
        }
        validate::ids(&[
            ("/character_id", character_id),
            ("/user_id", user_id),
            ("/conversation_id", conversation_id),
            ("/group_id", group_id),
            ("/channel", channel),
        ])?;
        let fingerprint = match &request.history {
            _ if !request.message_id.is_empty() => token::digest(&[&request.message_id]),
            Some(history) => {
                token::digest(&[&json::text(history), &request.message, &json::text(&request.attachments)])
            }
            None => String::new(),
        };
        Ok(Self { turn_id: clock::new_id("turn"), request, with_card, fingerprint })
    }

    fn event(&self, tx: &Tx) -> Event {
        let TurnRequest { character_id, user_id, user_name, conversation_id, group_id, channel, message, .. } =
            &self.request;
        let mut payload = json::object(json!({"channel": channel, "message": message}));
        payload.extend((!user_name.is_empty()).then(|| ("user_name".into(), clip(user_name, 200).into())));
        make!(Event {
            character_id: tx.library().character(character_id).map_or(character_id, |found| &found.id).clone(),
            user_id: user_id.clone(),
            conversation_id: conversation_id.clone(),
            group_id: group_id.clone(),
            turn_id: self.turn_id.clone(),
            payload,
        })
    }

    /// The root of the latest turn or an open one, if this repeats it. Otherwise a new one, which a retry of this request would also get.
    fn root(&self, tx: &Tx, event: &Event, latest: &Latest) -> Result<String> {
        let is_repeat = matches!(self.request.generation_type.as_str(), "swipe" | "regenerate") && !latest.is_passed
            || !self.fingerprint.is_empty() && self.fingerprint == latest.fingerprint;
        if is_repeat && tx.record::<serde::de::IgnoredAny>(&done_key(&latest.root))?.is_some() {
            return Ok(latest.root.clone());
        }
        if let Some(root) = Queue::of(tx, event)?.open_root(event, &self.fingerprint) {
            return Ok(root);
        }
        let own = if self.fingerprint.is_empty() { &self.turn_id } else { &self.fingerprint };
        Ok(token::digest(&[&key("root", event, own), &latest.root]))
    }

    /// The open turn that waits for this request's tool results.
    pub fn waiting(&self, tx: &Tx) -> Result<Option<Turn>> {
        let id: Option<String> = tx.record(&key("waiting", &self.event(tx), &self.fingerprint))?;
        Ok(id.and_then(|id| tx.turn(&id).ok()).filter(Turn::is_open))
    }
}

impl Turn {
    /// Notes a request's tool exchange, and says whether it is news.
    pub fn hears(&mut self, tools: &[ToolStep]) -> bool {
        let digest = token::digest(&[&json::text(&tools)]);
        let is_news = !self.heard.contains(&digest);
        self.heard.push(digest);
        is_news
    }

    pub fn wait_for_tools(&self, tx: &Tx) -> Result<()> {
        tx.set_record(&key("waiting", &self.event, &self.fingerprint), &self.event.user_id, OPEN_LIFE, &self.id())
    }
}

/// Runs the checkpoints up to the model's call, and then any tool steps that have already happened.
pub fn begin(tx: &Tx, attempt: &mut Attempt, opening: &Opening, tools: &[ToolStep]) -> Result<Turn> {
    let event = opening.event(tx);
    let latest = Latest::of(tx, &event)?;
    let (root, fingerprint) = (opening.root(tx, &event, &latest)?, opening.fingerprint.clone());
    let mut turn =
        Turn { event, root, after: latest.root, fingerprint, expires: tx.now + OPEN_LIFE, ..Turn::default() };
    turn.hears(tools);
    turn.advance(tx, attempt, |play| {
        play.turn.state_before = play.run.standing.state.clone();
        prepare(play, opening)?;
        play.use_tools(tools)
    })
}

fn prepare(play: &mut Play, opening: &Opening) -> Result<()> {
    let mut parts = parts::Parts::new(opening, play.run.setup.character, play.run.setup.seed);
    play.pass(&["conversation.before_receive", "pipeline.before_attachments"])?;
    play.raise("pipeline.after_attachments", json!({"attachments": parts.attachments()}))?;
    play.pass(&["pipeline.before_knowledge"])?;
    play.raise("pipeline.after_knowledge", json!({"knowledge_count": parts.knowledge()}))?;
    play.pass(&["character.before_turn.started"])?;
    play.raise("character.after_profile_load", json!({"character_name": parts.profile()}))?;
    let recalled = parts.memories(play.tx, &crate::runtime::who(&play.turn.event), &play.turn.root)?;
    play.raise("character.after_memory_retrieve", json!({"memory_count": recalled}))?;
    let entries = parts.lore(&play.tx.library(), &play.replaced.lore);
    play.raise("character.after_world_book_match", json!({"entries": entries}))?;
    let plan = parts.plan(&play.run.standing.state);
    play.raise("character.after_reaction_plan", json!({"plan": plan}))?;
    play.pass(&["character.before_turn.finished", "prompt.before_render"])?;
    let length = render(&prompt(play, &parts.all)).chars().count();
    play.raise("prompt.after_render", json!({"prompt_length": length}))?;
    play.pass(&["model.before_call"])?;

    play.turn.prompt = prompt(play, &parts.all);
    play.run.work.prompt_sent = true;
    // A blocked turn sends no prompt, so what waited for one goes on waiting.
    let waited = play
        .run
        .standing
        .scene
        .prompts
        .iter()
        .filter(|kept| kept.scope == PromptScope::Turn && play.run.work.blocked.is_none());
    play.turn.used = waited.map(|kept| kept.key.clone()).collect();
    Ok(())
}

/// The whole stack, with the hooks' messages at its end.
fn prompt(play: &Play, own: &[Injection]) -> Vec<Injection> {
    let (work, kept) = (&play.run.work, play.run.standing.kept(play.run.setup.rules, true));
    let messages =
        make!(Injection { key: "cuecard.messages".into(), content: work.messages.join("\n"), priority: 100 });
    let mut prompt = stack(own.iter().chain(kept).chain(&work.injections));
    prompt.extend(stack([&messages]));
    prompt
}
