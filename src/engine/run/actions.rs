//! The built-in actions that finish at once.

use super::Run;
use super::firing::Firing;
use crate::Message;
use crate::engine::chain::child_event;
use crate::engine::injections::default_key;
use crate::engine::{Edit, MAX_RUNS_PER_TURN, Mute, Operation, SPEAKS_FIRST, Speech, Write, rewrite};
use crate::model::{Action, ActionResult, Author, Blocked, Change, Injection, LoreEntry, Memory, Pattern, Visibility};
use crate::template::{self, Names, Quoting};
use crate::text::clip;
use crate::{clock, facts};
use regex::Regex;
use serde_json::{Value, json};

/// The most that one `let` may name. It is bounded because every later template of the run gets a copy.
const MAX_NAMED_BYTES: usize = 64 * 1024;

impl Run<'_> {
    pub(super) fn act(&mut self, firing: &mut Firing, path: &str, action: &Action) -> Result<(), Message> {
        let (hook, record) = (&firing.rule.hook, firing.record);
        let event = &record.event;
        let names = &Names::new(record, &self.loaded.state)
            .in_hook(hook, firing.rule.zone, path)
            .in_run(firing.number, &firing.values);
        let render = |text: &str| template::render(text, Quoting::None, names);
        let filled = |text: &str| {
            render(text).and_then(|text| {
                if text.trim().is_empty() { Err(say!("the text is empty", "内容是空的")) } else { Ok(text) }
            })
        };
        let cause = || Change {
            hook_id: hook.id.clone(),
            hook_name: hook.name.clone(),
            turn_id: event.turn_id.clone(),
            event_id: event.id.clone(),
            created_at: self.setup.now,
            ..Change::default()
        };
        let mut display = |text: &str| {
            if firing.display_message.is_none() && !text.trim().is_empty() {
                firing.display_message = Some(clip(text, 2000));
            }
        };
        match action {
            Action::PromptInject(injection) => {
                let key = if injection.key.is_empty() { default_key(&hook.id, path) } else { injection.key.clone() };
                let injection =
                    Injection { key, content: render(&injection.content)?, hook_id: hook.id.clone(), ..*injection };
                let list =
                    if self.work.prompt_sent { &mut self.work.late_injections } else { &mut self.work.injections };
                list.push(injection);
            }
            Action::Delta { mood, deltas } => {
                let cause = cause();
                if let Some(mood) = mood.as_deref().map(render).transpose()? {
                    self.edit(Edit::new("mood", Operation::Set(mood.trim().into()), &cause))?;
                }
                for (stat, delta) in deltas {
                    self.edit(Edit::new(stat.key(), Operation::Add(*delta), &cause))?;
                }
            }
            Action::VarSet { name, value } => {
                let value = template::render_json(value, names)?;
                self.edit(Edit::new(&format!("vars.{name}"), Operation::Set(value), &cause()))?;
            }
            Action::VarAdd { name, delta } => {
                self.edit(Edit::new(&format!("vars.{name}"), Operation::Add(*delta), &cause()))?
            }
            Action::MemoryWrite(memory) => {
                let memory = Memory {
                    id: clock::new_id("mem"),
                    content: filled(&memory.content)?,
                    title: render(&memory.title)?,
                    summary: render(&memory.summary)?,
                    hook_id: hook.id.clone(),
                    created_at: self.setup.now,
                    visibility: Visibility::of_chat(event),
                    conversation_id: event.conversation_id.clone(),
                    ..Memory::clone(memory)
                };
                // The text may be a model's answer, and that may be "none".
                if !facts::is_nothing(&memory.content) {
                    self.work.writes.push(Write::Memory(memory.into()));
                }
            }
            Action::WorldBookAdd { book_id, entry } => {
                let entry = LoreEntry {
                    id: clock::new_id("ent"),
                    name: render(&entry.name)?,
                    content: filled(&entry.content)?,
                    keywords: entry.keywords.iter().map(|keyword| render(keyword)).collect::<Result<_, _>>()?,
                    author: Some(Author::of(&event.user_id, &event.conversation_id)),
                    ..LoreEntry::clone(entry)
                };
                let book_id = if book_id.is_empty() {
                    format!("lore_{}", event.character_id.replace('/', "_"))
                } else {
                    book_id.clone()
                };
                self.work.writes.push(Write::Lore { book_id, entry: entry.into() });
            }
            Action::Log { message, level } => {
                let message = render(message)?;
                display(&message);
                self.work.writes.push(Write::Log { hook_id: hook.id.clone(), level: *level, message });
            }
            Action::Message { content } => {
                let content = render(content)?;
                display(&content);
                self.work.messages.extend((!content.trim().is_empty()).then_some(content));
            }
            Action::Say { content, to_owner: true } => {
                if !self.setup.host.has_owner_chat() {
                    return Err(say!(
                        "no connection that is switched on has an owner's chat to say this in",
                        "已开启的接入都没有设置“主人的聊天”，这句话没处可说"
                    ));
                }
                let content = render(content)?;
                display(&content);
                self.work.writes.push(Write::ToOwner { key: self.action_key(firing, path), content });
            }
            Action::Say { content, .. } => {
                let content = render(content)?;
                display(&content);
                self.work.said.extend((!content.trim().is_empty()).then_some(content));
            }
            Action::Speak { instruction } => {
                self.needs_jobs().map_err(|_| {
                    say!("speak needs the server, which calls the model", "主动开口需要服务器来调用模型")
                })?;
                if event.metadata.contains_key(SPEAKS_FIRST) {
                    return Err(say!(
                        "loop limit: what a character says unasked cannot make it speak again",
                        "为防止循环，角色主动说的话不能让它再次主动开口"
                    ));
                } else if event.user_id.is_empty() && event.conversation_id.is_empty() {
                    return Err(say!(
                        "the event names no user or conversation to speak to",
                        "这个事件没有用户或会话，不知道该对谁说"
                    ));
                }
                let speech = Box::new(Speech { hook_id: hook.id.clone(), instruction: filled(instruction)? });
                self.work.writes.push(Write::Speak { key: self.action_key(firing, path), speech });
            }
            Action::EmitEvent { event: kind, payload } => {
                let payload = template::render_json(payload, names)?.as_object().cloned().unwrap_or_default();
                crate::validate::shallow("", payload.values())?;
                if self.work.budget.emitted >= MAX_RUNS_PER_TURN {
                    return Err(say!(
                        "the limit of {MAX_RUNS_PER_TURN} emitted events a turn was reached",
                        "每轮最多发出 {MAX_RUNS_PER_TURN} 个事件，已达上限"
                    ));
                }
                self.work.budget.emitted += 1;
                let link = firing.link.next([hook.id.clone()], true);
                self.queue.push_back((child_event(event, kind, "hook", payload), link));
            }
            Action::Webhook { url, secret, body } => {
                self.needs_jobs()?;
                let body = webhook_body(body, names)?.unwrap_or_else(|| {
                    json!({"type": event.kind, "timestamp": event.created_at, "hook_id": hook.id, "event": event, "state": self.loaded.state})
                        .to_string()
                });
                let (key, hook_id) = (self.action_key(firing, path), hook.id.clone());
                self.work.writes.push(Write::Webhook { key, hook_id, url: url.clone(), secret: secret.clone(), body });
            }
            Action::ReplyReplace { .. } | Action::Block { .. } if self.work.reply_sent => {
                return Err(say!("the reply has already been sent", "回复已经发出了"));
            }
            Action::ReplyReplace { pattern, with } => {
                let regex = pattern.regex().map_err(Message::untranslated)?;
                let with = template::render(&rewrite::literal_dollars(regex, with), Quoting::Replacement, names)?;
                self.rewrite(regex, pattern, with, event.payload.get("reply").and_then(Value::as_str))?;
            }
            Action::Block { reply } => {
                let reply = render(reply)?;
                self.work.blocked.get_or_insert(Blocked { reply, is_mute: false });
            }
            Action::Let { name, value } => {
                let value = template::render_json(value, names)?;
                crate::validate::shallow("", [&value])?;
                let written = value.to_string();
                if written.len() > MAX_NAMED_BYTES {
                    return Err(say!(
                        "a named value is limited to {MAX_NAMED_BYTES} bytes",
                        "记下的值最多 {MAX_NAMED_BYTES} 字节"
                    ));
                }
                let shown = if written.len() > 600 { clip(&written, 200).into() } else { value.clone() };
                firing.note(ActionResult {
                    action: "let".into(),
                    path: path.into(),
                    name: name.clone(),
                    value: shown,
                    conditions: Vec::new(),
                });
                firing.values.insert(name.clone(), value);
            }
            Action::Stop => self.is_stopped = true,
            Action::Mute { seconds, reply } => {
                let mute = Mute::lasting(*seconds, render(reply)?, self.setup.now);
                self.edit(Edit::new(Change::MUTE, Operation::Set(json!(mute)), &cause()))?;
            }
            // `Run::steps` runs these itself, since they hold other actions or wait for the host.
            Action::Workflow { .. }
            | Action::If(_)
            | Action::Delay { .. }
            | Action::DelayUntil { .. }
            | Action::Leaderboard { .. }
            | Action::Custom { .. }
            | Action::Ask(_)
            | Action::Computed { .. } => {}
        }
        Ok(())
    }

    fn rewrite(&mut self, regex: &Regex, pattern: &Pattern, with: String, posted: Option<&str>) -> Result<(), Message> {
        match self.work.reply.as_deref().or(posted) {
            Some(reply) => self.work.reply = Some(rewrite::replace(regex, reply, &with)?),
            None => self.work.rewrites.push((pattern.as_str().into(), with)),
        }
        Ok(())
    }
}

/// Renders a webhook's body, or returns `None` if it is empty. Where the text is JSON, values are escaped so that they
/// cannot break out of their string.
fn webhook_body(body: &Value, names: &Names) -> Result<Option<String>, Message> {
    let text = match body {
        Value::Null => return Ok(None),
        Value::String(text) if text.trim().is_empty() => return Ok(None),
        Value::String(text) => text,
        json => return Ok(Some(template::render_json(json, names)?.to_string())),
    };
    let start = text.trim_start();
    let json = start.starts_with('[') || start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    template::render(text, if json { Quoting::Json } else { Quoting::None }, names).map(Some)
}
