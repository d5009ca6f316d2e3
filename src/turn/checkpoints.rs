//! The events that a turn raises, in order, and what the pipeline does between them.

use super::{Step, Turn};
use crate::api::ToolStep;
use crate::engine::custom::Call;
use crate::engine::injections::stack;
use crate::engine::{Edit, Operation, Record, Run, Write, clock};
use crate::model::{Change, ChangeSource, Injection, Memory, PromptScope, Visibility};
use crate::prompt::parts::{Parts, Sources};
use crate::prompt::{cue, reasoning, render};
use serde_json::{Value, json};

/// The error is a call that the host must make before the step is taken again.
type Raised<T = ()> = Result<T, Box<Call>>;

pub struct Checkpoints<'a, 'r> {
    pub run: &'a mut Run<'r>,
    pub turn: &'a mut Turn,
}

impl Checkpoints<'_, '_> {
    /// Takes one step. Returns the reasoning in front of the reply, which hooks are not shown.
    pub fn take(mut self, step: Step) -> Raised<String> {
        let mut reasoning = String::new();
        match step {
            Step::Begin { sources, tools, .. } => {
                self.before_the_model(sources)?;
                self.tools(tools)?;
            }
            Step::Tools { chunk, steps } => {
                self.first_chunk(chunk)?;
                self.tools(steps)?;
            }
            Step::Finish { chunk, raw } => {
                self.first_chunk(chunk)?;
                reasoning = self.after_the_model(raw)?;
            }
        }
        if self.run.work.reply_sent || self.run.work.blocked.is_some() {
            self.send_reply();
            let mut last = self.run.records.last().map_or(&self.turn.event, |record| &record.event).clone();
            last.payload.extend(self.turn.event.payload.clone());
            self.run.raise_changes(&last)?;
        }
        Ok(reasoning)
    }

    fn before_the_model(&mut self, sources: &Sources) -> Raised {
        let mut parts = Parts::new(sources, self.run);
        let now = self.run.setup.now.with_timezone(&self.run.setup.zone);
        if self.run.setup.rules.may_ask() {
            self.run.work.show_lines(&sources.past.lines);
        }
        // A continuation raises no event, and would otherwise get past a mute.
        if self.turn.is_continuation {
            self.run.block_if_muted();
        }
        if !self.turn.speaks_first() {
            self.raise_each(&["conversation.before_receive", "pipeline.before_attachments"])?;
            self.raise("pipeline.after_attachments", json!({"attachments": parts.attachments()}))?;
            self.raise_each(&["pipeline.before_knowledge"])?;
            self.raise("pipeline.after_knowledge", json!({"knowledge_count": parts.knowledge()}))?;
        }
        self.raise_each(&["character.before_turn.started"])?;
        self.raise("character.after_profile_load", json!({"character_name": parts.profile()}))?;
        self.raise("character.after_memory_retrieve", json!({"memory_count": parts.memories(now)}))?;
        let lore = parts.lore(&self.run.record(self.turn.event.clone()), &self.run.loaded.scene.lore_timers);
        self.raise("character.after_world_book_match", json!({"entries": lore.names, "matches": lore.matches}))?;
        let plan = parts.plan(&self.run.loaded.state);
        self.raise("character.after_reaction_plan", json!({"plan": plan}))?;
        self.raise_each(&["character.before_turn.finished", "prompt.before_render"])?;
        let length = render(&self.prompt(&parts.all)).chars().count();
        self.raise("prompt.after_render", json!({"prompt_length": length}))?;
        self.raise_each(&["model.before_call"])?;

        self.turn.prompt = self.prompt(&parts.all);
        self.turn.quoted.extend(parts.authors.into_iter().chain(self.run.loaded.prompt_authors().cloned()));
        self.run.work.prompt_sent = true;
        // A blocked turn sends no prompt, so the injections that waited for one are kept for the next turn.
        if self.run.work.blocked.is_none() && !self.turn.is_continuation {
            let stored = self.run.loaded.scene.prompts.iter().map(|kept| &kept.injection);
            self.turn.used =
                stored.filter(|kept| kept.scope == PromptScope::Turn).map(|kept| kept.key.clone()).collect();
            self.run.work.lore_timers = lore.timers;
            self.run.work.greeting = sources.request.greeting;
        }
        Ok(())
    }

    /// The whole stack, with the hooks' messages at its end. A continuation goes on under the prompt that it had.
    fn prompt(&self, own: &[Injection]) -> Vec<Injection> {
        if self.turn.is_continuation && !self.turn.prompt.is_empty() {
            return self.turn.prompt.clone();
        }
        let (work, kept) = (&self.run.work, self.run.loaded.kept(self.run.setup.rules, true));
        let messages =
            make!(Injection { key: "cuecard.messages".into(), content: work.messages.join("\n"), priority: 100 });
        let mut prompt = stack(own.iter().chain(kept).chain(&work.injections));
        prompt.extend(stack([&messages]));
        prompt
    }

    fn first_chunk(&mut self, chunk: Option<&str>) -> Raised {
        match chunk {
            Some(chunk) if !std::mem::replace(&mut self.turn.streamed, true) => {
                self.raise("model.on_stream_chunk", json!({"chunk": chunk}))
            }
            _ => Ok(()),
        }
    }

    fn tools(&mut self, steps: &[ToolStep]) -> Raised {
        for ToolStep { tool_name, tool_args, tool_result } in steps {
            match tool_result {
                None => self.raise("tool.before_call", json!({"tool_name": tool_name, "tool_args": tool_args}))?,
                Some(result) => self.raise(
                    "tool.after_call",
                    json!({"tool_name": tool_name, "tool_args": tool_args, "tool_result": result}),
                )?,
            }
        }
        Ok(())
    }

    /// Raises the events from the model's reply to the end of the turn. Returns the reasoning in front of the reply.
    fn after_the_model(&mut self, raw: &str) -> Raised<String> {
        let (shown, report) = cue::read(raw, &self.turn.event.text("message"));
        let (reasoning, reply) = reasoning::split(&shown);
        self.run.work.set_reply(reply);
        self.raise_each(&["model.after_call", "reply.before_send"])?;
        self.send_reply();
        self.raise_each(&["reply.after_send", "character.after_turn.started"])?;
        // A report about a reply that nobody saw does not count, and a turn reports once.
        let counts = self.run.work.blocked.is_none() && !self.turn.is_continuation;
        let reporter = self.run.setup.character.filter(|character| character.self_report && counts);
        let (cap, report) = reporter.map(|character| (character.self_report_cap, report)).unwrap_or_default();
        self.apply_report(&report, cap);
        self.raise_each(&["character.after_state_update", "character.after_turn.finished"])?;
        if !report.memory.is_empty() {
            let (id, created_at) = (clock::new_id("mem"), self.run.setup.now);
            let (visibility, conversation_id) =
                (Visibility::of_chat(&self.turn.event), self.turn.event.conversation_id.clone());
            let memory = make!(Memory { id, content: report.memory.clone(), created_at, visibility, conversation_id });
            self.run.work.writes.push(Write::Memory(memory.into()));
        }
        self.raise("memory.after_extract", json!({"memory": report.memory}))?;
        Ok(reasoning)
    }

    fn apply_report(&mut self, report: &cue::Report, cap: f64) {
        let (turn_id, created_at) = (self.turn.event.turn_id.clone(), self.run.setup.now);
        let cause = make!(Change { source: ChangeSource::Model, turn_id, created_at });
        let mut edits = Vec::new();
        if !report.mood.is_empty() {
            edits.push(Edit::new("mood", Operation::Set(report.mood.as_str().into()), &cause));
        }
        for (stat, delta) in &report.deltas {
            edits.push(Edit::new(stat.key(), Operation::Add(delta.min(cap).max(-cap)), &cause));
        }
        // Only edits to variables can fail, and a report has none.
        edits.into_iter().for_each(|edit| _ = self.run.edit(edit));
    }

    /// Settles the reply, which a block replaces.
    fn send_reply(&mut self) {
        let work = &mut self.run.work;
        work.reply = work.blocked.as_ref().map(|blocked| blocked.reply.clone()).or(work.reply.take());
        work.reply_sent = true;
    }

    /// Raises a checkpoint with more fields in its payload. After a block, none is raised until the reply is out.
    fn raise(&mut self, kind: &str, more: Value) -> Raised {
        if self.turn.is_continuation || self.run.work.blocked.is_some() && !self.run.work.reply_sent {
            return Ok(());
        }
        let mut event = self.turn.event.clone();
        let is_characters = kind.starts_with("character.") || kind.starts_with("memory.");
        event.kind = kind.into();
        event.source = if is_characters { "character_runtime" } else { "ai_pipeline" }.into();
        event.payload.extend(self.run.work.reply.clone().map(|reply| ("reply".into(), reply.into())));
        if let Value::Object(more) = more {
            event.payload.extend(more);
        }
        let known = self.run.records.len();
        self.run.raise(event, None, None)?;
        // Every checkpoint carries the message, so a very long one would otherwise be held many times.
        self.run.records.iter_mut().skip(known).for_each(Record::shorten);
        Ok(())
    }

    fn raise_each(&mut self, kinds: &[&str]) -> Raised {
        kinds.iter().try_for_each(|kind| self.raise(kind, Value::Null))
    }
}
