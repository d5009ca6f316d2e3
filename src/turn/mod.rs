//! The checkpoints of a turn: what was loaded goes in, and what is to be committed comes out.
//!
//! A turn takes two steps or more, with the model's calls between them. Each step starts from the state as it is
//! stored at that moment, rewinds the chat to where the turn belongs, and applies the turn's work so far as deltas.
//! Nothing changes until the last step commits.
//!
//! This module serves the server. It is not part of the crate's stable interface.

mod checkpoints;
pub mod follow;
mod lookahead;
mod numbering;
pub mod wording;

pub use lookahead::may_alter_reply;

use crate::api::{ToolStep, TurnEnd};
use crate::engine::custom::{Answers, Call};
use crate::engine::injections::Displaced;
use crate::engine::{Claim, Mode, Outcome, Record, Run, SPEAKS_FIRST, Setup, Undo, Work, Write};
use crate::model::{Author, Change, Event, Injection, State};
use crate::prompt::lore::timers;
use crate::prompt::parts::Sources;
use crate::text::stable_hash;
use checkpoints::Checkpoints;

/// A turn as far as it has come.
#[derive(Clone, Default)]
pub struct Turn {
    /// What its checkpoints share: the ids, and in the payload the channel and the message.
    pub event: Event,
    /// The same for a turn and all its regenerates, so that they roll the same dice and send nothing twice.
    pub root: String,
    /// Its number in the conversation, for `every_n_turns`. 0 until the first step has found one.
    pub number: u64,
    /// Whether it only extends an earlier turn's reply, and so raises no event.
    pub is_continuation: bool,
    pub work: Work,
    pub answers: Answers,
    /// The events raised so far.
    pub records: Vec<Record>,
    pub prompt: Vec<Injection>,
    /// The keys of the stored injections that waited for this turn.
    pub used: Vec<String>,
    /// Whether `model.on_stream_chunk` has been raised.
    pub streamed: bool,
    /// The users whose words are in its prompt, through lore or stored injections. Erasing one of them must find this
    /// turn.
    pub quoted: Vec<Author>,
}

impl Turn {
    /// Whether the character speaks unasked, so that there is no message to receive.
    pub fn speaks_first(&self) -> bool {
        self.event.metadata.contains_key(SPEAKS_FIRST)
    }
}

/// What a committed turn did, which is all that it takes to take the turn back and to put it back again.
#[derive(Clone, Default)]
pub struct TurnEffects {
    pub number: u64,
    pub undo: Vec<Undo>,
    pub displaced: Vec<Displaced>,
    pub lore_timers: Vec<timers::Started>,
    pub claims: Vec<Claim>,
    /// Its lore entries and delayed steps.
    pub writes: Vec<Write>,
    pub answers: Answers,
}

/// The effects to take back, newest first, and those to put back, oldest first, before a turn's own apply.
#[derive(Default)]
pub struct Rewind<'a> {
    pub take_back: Vec<&'a TurnEffects>,
    pub put_back: Vec<&'a TurnEffects>,
}

pub enum Step<'a> {
    /// From the user's message to the prompt, and through any tool steps that have already happened.
    Begin { sources: &'a Sources<'a>, open_numbers: &'a [u64], tools: &'a [ToolStep] },
    /// `chunk` is the first piece of a streamed answer.
    Tools { chunk: Option<&'a str>, steps: &'a [ToolStep] },
    /// `raw` is the reply as the model wrote it.
    Finish { chunk: Option<&'a str>, raw: &'a str },
}

pub struct Advanced {
    pub turn: Turn,
    /// The state after the rewind, and before the turn's own changes.
    pub state_before: State,
    /// The reply, the effects and the state so far.
    pub end: TurnEnd,
    /// Set if the step sent the reply, or a hook blocked the turn.
    pub finished: Option<Finished>,
}

pub struct Finished {
    /// What to commit. Its changes start with those of the rewind, and its records are those of all the turn's steps.
    pub outcome: Outcome,
    pub effects: TurnEffects,
    /// The effects that the turns which were put back have from now on, in the order of [`Rewind::put_back`].
    pub put_back: Vec<TurnEffects>,
}

pub fn advance(mut turn: Turn, setup: Setup, rewind: &Rewind, step: Step) -> Result<Advanced, Box<Call>> {
    let mut answers = setup.answers.clone();
    answers.inherit(&turn.answers);
    let mut run = Run::new(Setup { answers: &answers, seed: stable_hash(&[&turn.root]), ..setup }, Mode::Turn);
    let (rewound, put_back) = apply_rewind(&mut run, rewind);
    if let (0, Step::Begin { open_numbers, .. }) = (turn.number, &step) {
        turn.number = numbering::lowest_free(&run.loaded.scene, open_numbers);
    }
    run.turn_count = turn.number;
    let state_before = run.loaded.state.clone();
    run.resume(std::mem::take(&mut turn.work));

    let reasoning = Checkpoints { run: &mut run, turn: &mut turn }.take(step)?;
    let reply = run.work.reply.as_deref().unwrap_or_default();
    let reply = if run.work.blocked.is_some() { reply.into() } else { reasoning + reply };
    let end = TurnEnd { reply, effects: run.effects(), state: run.loaded.state.clone() };
    turn.answers.inherit(&answers);
    turn.records.append(&mut run.records);
    turn.quoted.append(&mut run.work.ranked);
    if !run.work.reply_sent {
        turn.work = run.work;
        return Ok(Advanced { turn, state_before, end, finished: None });
    }

    if !turn.is_continuation {
        numbering::count(&mut run.loaded.scene, turn.number);
    }
    let lore_timers = timers::start(&mut run.loaded.scene.lore_timers, &run.work.lore_timers, turn.number);
    run.loaded.scene.greeting = run.work.greeting.or(run.loaded.scene.greeting);
    let mut outcome = run.conclude(&Author::of(&turn.event.user_id, &turn.event.conversation_id), &turn.used);
    outcome.changes.splice(..0, rewound);
    outcome.records = std::mem::take(&mut turn.records);
    let can_be_put_back = |write: &&Write| matches!(write, Write::Lore { .. } | Write::Delay { .. });
    let effects = TurnEffects {
        number: turn.number,
        undo: std::mem::take(&mut outcome.undo),
        displaced: std::mem::take(&mut outcome.displaced),
        lore_timers,
        claims: outcome.work.claims.clone(),
        writes: outcome.work.writes.iter().filter(can_be_put_back).cloned().collect(),
        answers: turn.answers.clone(),
    };
    Ok(Advanced { turn, state_before, end, finished: Some(Finished { outcome, effects, put_back }) })
}

/// Takes turns back and puts others back. Returns the new rows for the ledger, and the effects that the turns which
/// were put back have now.
fn apply_rewind(run: &mut Run, rewind: &Rewind) -> (Vec<Change>, Vec<TurnEffects>) {
    let (mut rows, mut put_back) = (Vec::new(), Vec::new());
    for effects in &rewind.take_back {
        rows.extend(run.take_back(&effects.undo));
        run.loaded.take_back_prompts(&effects.displaced, &run.setup);
        timers::take_back(&mut run.loaded.scene.lore_timers, &effects.lore_timers, effects.number);
        numbering::uncount(&mut run.loaded.scene, effects.number);
    }
    for &effects in &rewind.put_back {
        let undo = run.put_back(&effects.undo);
        rows.extend(undo.iter().flat_map(Undo::shown).map(|row| Change { created_at: run.setup.now, ..row }));
        let displaced = run.loaded.put_back_prompts(&effects.displaced, &run.setup);
        numbering::count(&mut run.loaded.scene, effects.number);
        let keys = effects.lore_timers.iter().map(|started| &started.key);
        let lore_timers = timers::start(&mut run.loaded.scene.lore_timers, keys, effects.number);
        put_back.push(TurnEffects { undo, displaced, lore_timers, ..effects.clone() });
    }
    (rows, put_back)
}
