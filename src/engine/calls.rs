//! The calls that the engine hands back to its host, and the answers with which it is run again.

use super::questions::Question;
use crate::Message;
use crate::api::{LeaderboardQuery, LeaderboardRow};
use crate::llm::helper;
use crate::model::{Event, Object, State};
use crate::text::clip;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::Duration;

/// How many characters of the helper model's answer are kept.
const MAX_ANSWER: usize = 4000;

/// What the host must do before the engine can go on.
#[derive(Debug)]
pub enum Call {
    Action(Box<ActionCall>),
    Question(Question),
    Leaderboard(LeaderboardQuery),
}

/// A custom action to run.
#[derive(Debug)]
pub struct ActionCall {
    pub(super) key: String,
    pub(super) name: String,
    pub(super) params: Object,
    pub(super) context: ActionContext,
    pub time_left: Duration,
}

/// What a custom action is told about the run that it is part of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ActionContext {
    pub hook_id: String,
    /// A posted event has its final `id` here. Any other gets a new one when the work is committed.
    pub event: Event,
    /// The state as the actions before this one left it.
    pub state: State,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum CallOutcome {
    Worked,
    Failed(String),
    TimedOut,
    /// The helper model's words.
    Answered(String),
    /// Why the helper model gave none.
    Unanswered {
        en: String,
        zh: String,
    },
}

/// The results of the calls that the host has made so far: by the call's key, one for each attempt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Answers(
    BTreeMap<String, Vec<(CallOutcome, Duration)>>,
    /// Leaderboards are not stored with a turn, since they name other users and soon grow old.
    #[serde(skip)]
    Vec<(LeaderboardQuery, Vec<LeaderboardRow>)>,
);

impl Answers {
    pub(super) fn get(&self, key: &str, attempt: usize) -> Option<&(CallOutcome, Duration)> {
        self.0.get(key)?.get(attempt)
    }

    pub(super) fn note_attempt(&mut self, key: String, outcome: CallOutcome, took: Duration) {
        self.0.entry(key).or_default().push((outcome, took));
    }

    /// The model's answer or the cause of its failure. `None` if the question has not been asked yet.
    pub(super) fn to_question(&self, key: &str) -> Option<Result<&str, Message>> {
        match &self.get(key, 0)?.0 {
            CallOutcome::Answered(words) => Some(Ok(words)),
            CallOutcome::Unanswered { en, zh } => Some(Err(Message { en: en.clone(), zh: zh.clone() })),
            CallOutcome::Worked | CallOutcome::Failed(_) | CallOutcome::TimedOut => None,
        }
    }

    pub fn note(&mut self, question: Question, answer: Result<String, Message>) {
        let outcome = match answer {
            Ok(raw) => CallOutcome::Answered(clip(&helper::answer(&raw), MAX_ANSWER)),
            Err(Message { en, zh }) => CallOutcome::Unanswered { en, zh },
        };
        self.0.insert(question.key, vec![(outcome, Duration::ZERO)]);
    }

    pub(super) fn to_leaderboard(&self, query: &LeaderboardQuery) -> Option<&[LeaderboardRow]> {
        self.1.iter().find(|(asked, _)| asked == query).map(|(_, rows)| rows.as_slice())
    }

    pub fn note_leaderboard(&mut self, query: LeaderboardQuery, rows: Vec<LeaderboardRow>) {
        self.1.push((query, rows));
    }

    /// Takes in the calls that worked in `earlier`, so that a regenerated turn does not make them again.
    pub fn inherit(&mut self, earlier: &Answers) {
        let has_worked =
            |(outcome, _): &&(CallOutcome, Duration)| matches!(outcome, CallOutcome::Worked | CallOutcome::Answered(_));
        for (key, attempts) in &earlier.0 {
            if let Some((outcome, _)) = attempts.iter().find(has_worked) {
                self.0.entry(key.clone()).or_insert_with(|| vec![(outcome.clone(), Duration::ZERO)]);
            }
        }
    }
}
