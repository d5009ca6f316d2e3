//! The second half of a turn: tools, the reply, and what the model reported.

use super::{Turn, cue, play::Play};
use crate::{prelude::*, runtime::Attempt, store::Library};
use cuecard::engine::{Edit, Operation, Write};

impl Turn {
    /// `chunk` is the first piece of a streamed answer.
    pub fn use_tools(self, tx: &Tx, attempt: &mut Attempt, chunk: Option<&str>, steps: &[ToolStep]) -> Result<Self> {
        self.advance(tx, attempt, |play| play.streams(chunk).and_then(|()| play.use_tools(steps)))
    }

    pub fn finish(self, tx: &Tx, attempt: &mut Attempt, chunk: Option<&str>, raw: &str) -> Result<TurnEnd> {
        if self.status == TurnStatus::Finished {
            return Ok(self.end);
        }
        let (reply, report) = cue::read(raw, &self.event.text("message"));
        let finished = self.advance(tx, attempt, |play| {
            play.streams(chunk)?;
            play.run.work.set_reply(reply);
            play.pass(&["model.after_call", "reply.before_send"])?;
            play.send();
            play.pass(&["reply.after_send", "character.after_turn.started"])?;
            // A report about a reply that nobody saw does not count.
            let reporter =
                play.run.setup.character.filter(|character| character.self_report && play.run.work.blocked.is_none());
            let (cap, report) = reporter.map(|character| (character.self_report_cap, report)).unwrap_or_default();
            play.apply(&report, cap);
            play.pass(&["character.after_state_update", "character.after_turn.finished"])?;
            if !report.memory.is_empty() {
                let memory =
                    make!(Memory { id: clock::new_id("mem"), content: report.memory.clone(), created_at: tx.now });
                play.run.work.writes.push(Write::Memory(memory.into()));
            }
            play.raise("memory.after_extract", json!({"memory": report.memory}))
        });
        Ok(finished?.end)
    }

    /// Whether a hook could yet rewrite or block the reply, which must then be held until it is whole.
    pub fn may_alter_reply(&self, library: &Library) -> bool {
        let Event { character_id, user_id, conversation_id, .. } = &self.event;
        let mut waiting = vec!["model.on_stream_chunk", "model.after_call", "reply.before_send", "tool.before_call"];
        let (mut seen, mut lists) = (std::collections::HashSet::new(), Vec::<&[Action]>::new());
        while let Some(event) = waiting.pop() {
            let hooks = library.rules.listening(event).map(|rule| &rule.hook);
            let in_scope = hooks.filter(|hook| {
                hook.covers(character_id, user_id, conversation_id) && hook.permissions.allow(&self.event.channel())
            });
            lists.extend(in_scope.map(|hook| hook.actions.as_slice()));
            while let Some(actions) = lists.pop() {
                for action in actions {
                    match action {
                        Action::Block { .. } | Action::ReplyReplace { .. } => return true,
                        Action::EmitEvent { event, .. } if seen.insert((true, event)) => {
                            waiting.push(cuecard::catalog::canonical_event(event))
                        }
                        Action::Workflow { workflow, .. } if seen.insert((false, workflow)) => {
                            lists.extend(library.workflow(workflow).map(|workflow| workflow.steps.as_slice()));
                        }
                        _ => {}
                    }
                }
            }
        }
        !self.work.rewrites.is_empty()
    }
}

impl Play<'_, '_> {
    fn streams(&mut self, chunk: Option<&str>) -> Result<()> {
        match chunk {
            Some(chunk) if !std::mem::replace(&mut self.turn.streamed, true) => {
                self.raise("model.on_stream_chunk", json!({"chunk": chunk}))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn use_tools(&mut self, steps: &[ToolStep]) -> Result<()> {
        steps.iter().try_for_each(|ToolStep { tool_name, tool_args, tool_result, .. }| match tool_result {
            Some(result) => self.raise(
                "tool.after_call",
                json!({"tool_name": tool_name, "tool_args": tool_args, "tool_result": result}),
            ),
            None => self.raise("tool.before_call", json!({"tool_name": tool_name, "tool_args": tool_args})),
        })
    }

    fn apply(&mut self, report: &cue::Report, cap: f64) {
        let cause =
            make!(Change { source: ChangeSource::Model, turn_id: self.turn.id().into(), created_at: self.tx.now });
        let mood =
            (!report.mood.is_empty()).then(|| Edit::new("mood", Operation::Set(report.mood.as_str().into()), &cause));
        let deltas = report
            .deltas
            .iter()
            .map(|(stat, delta)| Edit::new(stat.key(), Operation::Add(delta.min(cap).max(-cap)), &cause));
        // Only variables can be refused, and a report holds none.
        mood.into_iter().chain(deltas).for_each(|edit| _ = self.run.edit(edit));
    }
}
