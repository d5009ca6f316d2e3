//! Looks ahead at what the hooks of a turn could still do.

use super::Turn;
use crate::catalog;
use crate::engine::{Host, Rules};
use crate::model::{Action, Event, Hook};
use std::collections::HashSet;

const BEFORE_THE_REPLY: [&str; 4] =
    ["model.on_stream_chunk", "model.after_call", "reply.before_send", "tool.before_call"];

/// Whether a hook could yet rewrite or block the reply, which must then be held until it is whole.
pub fn may_alter_reply(turn: &Turn, rules: &Rules, host: &dyn Host) -> bool {
    let mut search = Search { event: &turn.event, rules, host, events: HashSet::new(), workflows: HashSet::new() };
    !turn.is_continuation
        && (!turn.work.rewrites.is_empty() || BEFORE_THE_REPLY.iter().any(|kind| search.reaches(kind)))
}

struct Search<'a> {
    event: &'a Event,
    rules: &'a Rules,
    host: &'a dyn Host,
    /// The events and the workflows that have already been searched.
    events: HashSet<String>,
    workflows: HashSet<String>,
}

impl Search<'_> {
    /// Whether this event, or one that its hooks raise, has a hook that alters the reply.
    fn reaches(&mut self, kind: &str) -> bool {
        let mut waiting = vec![kind.to_owned()];
        while let Some(kind) = waiting.pop() {
            if !self.events.insert(kind.clone()) {
                continue;
            }
            for rule in self.rules.covering(&kind, self.event, self.host) {
                if rule.hook.permissions.allow(&self.event.channel()) && self.alters(&rule.hook, &mut waiting) {
                    return true;
                }
            }
        }
        false
    }

    /// Looks through the hook's actions and their workflows, and adds the events that they raise to `raised`.
    fn alters(&mut self, hook: &Hook, raised: &mut Vec<String>) -> bool {
        let mut called = Vec::new();
        let mut alters = self.scan(hook.all_actions(), raised, &mut called);
        while let Some(key) = called.pop().filter(|_| !alters) {
            alters = self
                .host
                .workflow(&key)
                .is_some_and(|workflow| self.scan(Action::flatten(&workflow.steps), raised, &mut called));
        }
        alters
    }

    fn scan<'a>(
        &mut self,
        actions: impl Iterator<Item = &'a Action>,
        raised: &mut Vec<String>,
        called: &mut Vec<String>,
    ) -> bool {
        for action in actions {
            match action {
                Action::Block { .. } | Action::ReplyReplace { .. } => return true,
                Action::EmitEvent { event, .. } => raised.push(catalog::canonical_event(event).into()),
                Action::Workflow { workflow } if self.workflows.insert(workflow.clone()) => {
                    called.push(workflow.clone())
                }
                _ => {}
            }
        }
        false
    }
}
