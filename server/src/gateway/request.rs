//! A client's request: who is talking, what they said, and where the turn's prompt goes in.

use crate::http::door::{Caller, header};
use crate::turn::{self, Opening};
use crate::{prelude::*, store::Library};
use axum::http::HeaderMap;
use cuecard::text::language_of;

/// Each checkpoint carries the message, so hooks see this much of a pasted book. The model gets all of it.
const MAX_MESSAGE_CHARS: usize = 1 << 18;

pub struct Request {
    /// What goes to the model.
    pub body: Value,
    /// A background call has none.
    pub opening: Option<Arc<Opening>>,
    /// The tool calls since the user's message, each followed by its result.
    pub tools: Vec<ToolStep>,
    /// The results with which the request ends.
    pub results: Vec<ToolStep>,
    pub by_admin: bool,
}

fn identity(headers: &HeaderMap, body: &mut Value) -> Result<TurnRequest, Problem> {
    let own = body.as_object_mut().and_then(|fields| fields.shift_remove("cuecard")).filter(|own| !own.is_null());
    for id in ["character_id", "user_id", "conversation_id"] {
        let short = id.trim_end_matches("_id");
        if own.as_ref().is_some_and(|own| own.get(short).is_some() && own.get(id).is_none()) {
            let message = say!("this field is called {id}", "这个字段应写作 {id}");
            return Err(Problem::new(&format!("/cuecard/{short}"), "unknown_key", message));
        }
    }
    let mut turn: TurnRequest =
        own.map(lenient::read).transpose().map_err(|problem| problem.under("/cuecard"))?.unwrap_or_default();
    let decoded = |name| {
        header(headers, name).map(|value| percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned())
    };
    let user = ["user", "safety_identifier"].into_iter().find_map(|field| lenient::text(&body[field]));
    let fields = [
        (&mut turn.character_id, "x-cuecard-character", None),
        (&mut turn.user_id, "x-cuecard-user", decoded("x-openwebui-user-id").or(user)),
        (&mut turn.user_name, "x-cuecard-user-name", decoded("x-openwebui-user-name")),
        (&mut turn.conversation_id, "x-cuecard-conversation", decoded("x-openwebui-chat-id")),
        (&mut turn.channel, "x-cuecard-channel", None),
        (&mut turn.message_id, "x-cuecard-message", None),
    ];
    for (field, name, fallback) in fields {
        *field = decoded(name)
            .or(Some(std::mem::take(field)).filter(|own| !own.is_empty()))
            .or(fallback)
            .unwrap_or_default();
    }
    Ok(turn)
}

impl Request {
    pub fn read(library: &Library, caller: &Caller, headers: &HeaderMap, mut body: Value) -> Result<Self> {
        let mut turn = identity(headers, &mut body)?;
        let model = body["model"].as_str().unwrap_or_default();
        let named = library.character(model);
        if named.is_some() || model.is_empty() {
            body["model"] = library.settings.llm_model.as_str().into();
        }
        if let Some(named) = named.filter(|_| turn.character_id.is_empty()) {
            turn.character_id.clone_from(&named.id);
        }

        let messages = messages(&body)?;
        let asked_at = messages.iter().rposition(|message| message["role"] == "user");
        let asked = asked_at.map_or(&Value::Null, |place| &messages[place]["content"]);
        let (before, since) = messages.split_at(asked_at.map_or(0, |place| place + 1));
        if turn.message.is_empty() {
            turn.message = clip(&said(asked), MAX_MESSAGE_CHARS);
        }
        turn.attachments.extend(asked.as_array().into_iter().flatten().filter_map(attachment));
        // System text holds the time and the like, and a tool exchange belongs to this turn, so neither tells turns apart.
        let earlier = before
            .iter()
            .take(before.len().saturating_sub(1))
            .chain(since.iter().filter(|message| tool_calls(message).is_empty()));
        let lines = earlier.filter_map(|message| {
            Some((message["role"].as_str().filter(|role| ["user", "assistant"].contains(role))?, &message["content"]))
        });
        turn.history.get_or_insert_with(|| {
            lines.map(|(role, content)| make!(ChatMessage { role: role.into(), content: said(content) })).collect()
        });

        let (tools, results) = tool_steps(since);
        let is_background = header(headers, "x-cuecard-task").is_some()
            || ["quiet", "impersonate", "continue"].contains(&turn.generation_type.as_str());
        let opening =
            (!is_background).then(|| Opening::new(turn, caller, named.is_some()).map(Arc::new)).transpose()?;
        Ok(Self { body, opening, tools, results, by_admin: caller.role == Role::Admin })
    }

    /// The profile joins the first system message. All that varies goes after the user's last words, so that a
    /// provider's cache holds and strict chat templates accept it.
    pub fn amend(&mut self, prompt: &[Injection]) {
        let Some(messages) = self.body["messages"].as_array_mut() else { return };
        let (profile, rest): (Vec<_>, Vec<_>) =
            prompt.iter().partition(|part| part.key == turn::PROFILE && part.hook_id.is_empty());
        if !rest.is_empty() {
            // Small models copy tags and square brackets into their reply.
            let text = turn::render(rest);
            let directions =
                say!("(For your reply, keep in mind: {text})", "（回复时请留意：{text}）").pick(language_of(&text));
            match messages.iter_mut().rfind(|message| message["role"] == "user") {
                Some(message) => join(&mut message["content"], directions, false),
                None => messages.push(json!({"role": "user", "content": directions})),
            }
        }
        for Injection { content, .. } in profile {
            match messages.first_mut().filter(|first| first["role"] == "system" || first["role"] == "developer") {
                Some(first) => join(&mut first["content"], content.clone(), true),
                None => messages.insert(0, json!({"role": "system", "content": content})),
            }
        }
    }
}

fn messages(body: &Value) -> Result<&[Value], Problem> {
    let list = body["messages"].as_array().filter(|list| !list.is_empty());
    let list = list.ok_or_else(|| {
        Problem::new("/messages", "required", say!("a list of messages is required", "请提供消息列表"))
    })?;
    match list.iter().position(|message| !message["role"].is_string()) {
        Some(index) => Err(Problem::new(
            &format!("/messages/{index}/role"),
            "required",
            say!("each message needs a role", "每条消息都需要 role"),
        )),
        None => Ok(list),
    }
}

fn join(content: &mut Value, text: String, in_front: bool) {
    match content {
        Value::Array(parts) => {
            parts.insert(if in_front { 0 } else { parts.len() }, json!({"type": "text", "text": text}))
        }
        Value::String(own) if in_front => *own = format!("{text}\n\n{own}"),
        Value::String(own) => *own = format!("{own}\n\n{text}"),
        other => *other = text.into(),
    }
}

/// The text of a message's content, which is a string or a list of parts.
pub fn text(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"),
        other => lenient::text(other).unwrap_or_default(),
    }
}

/// The same text, piece by piece, to be changed in place.
pub fn texts_mut(content: Option<&mut Value>) -> Vec<&mut String> {
    match content {
        Some(Value::String(text)) => vec![text],
        Some(Value::Array(parts)) => parts.iter_mut().flat_map(|part| texts_mut(part.get_mut("text"))).collect(),
        _ => Vec::new(),
    }
}

/// The text without the reminders that AstrBot adds to it.
fn said(content: &Value) -> String {
    let text = text(content);
    let mut pieces = text.split("<system_reminder>");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.split_once("</system_reminder>").map_or(piece, |(_, after)| after));
    [first].into_iter().chain(rest).collect::<String>().trim().into()
}

fn attachment(part: &Value) -> Option<Attachment> {
    let kind = part["type"].as_str().filter(|kind| *kind != "text")?;
    let find = |places: [&Value; 2]| {
        places.into_iter().find_map(Value::as_str).map(|found| clip(found, 2000)).unwrap_or_default()
    };
    Some(make!(Attachment {
        kind: kind.trim_start_matches("input_").trim_end_matches("_url").into(),
        name: find([&part[kind]["filename"], &part[kind]["file_id"]]),
        url: find([&part[kind]["url"], &part[kind]]),
    }))
}

pub fn tool_call(name: &str, arguments: &str) -> ToolStep {
    make!(ToolStep {
        tool_name: name.into(),
        tool_args: crate::json::parse(arguments.as_bytes()).unwrap_or_else(|_| arguments.into())
    })
}

/// The calls that a message asks for, each with its id.
pub fn tool_calls(message: &Value) -> Vec<(&Value, ToolStep)> {
    let calls = message["tool_calls"].as_array().into_iter().flatten();
    let arguments = |given: &Value| given.as_str().map_or_else(|| given.to_string(), Into::into);
    calls
        .map(|call| {
            (
                &call["id"],
                tool_call(
                    call["function"]["name"].as_str().unwrap_or_default(),
                    &arguments(&call["function"]["arguments"]),
                ),
            )
        })
        .collect()
}

/// All the steps in these messages, and the results since the model last spoke.
fn tool_steps(messages: &[Value]) -> (Vec<ToolStep>, Vec<ToolStep>) {
    let (mut all, mut calls, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for message in messages {
        if message["role"] == "assistant" {
            (calls, results) = (tool_calls(message), Vec::new());
            all.extend(calls.iter().map(|(_, call)| call.clone()));
        } else if message["role"] == "tool" {
            let call = calls.iter().find(|(id, _)| **id == message["tool_call_id"]);
            let mut step = call.map_or_else(
                || tool_call(message["name"].as_str().unwrap_or_default(), "{}"),
                |(_, call)| call.clone(),
            );
            step.tool_result = Some(text(&message["content"]).into());
            all.push(step.clone());
            results.push(step);
        }
    }
    (all, results)
}
