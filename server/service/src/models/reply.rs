//! The first choice of an answer, put together from its pieces, and whether it is fit to count as a reply.

use super::answer::{Choice, Completion, Delta, Field, Function, ToolCall, is_filled};
use crate::json;
use crate::model_error::{ModelError, Report};
use cuecard::api::ToolStep;
use cuecard::turn::wording;
use cuecard::{lenient, make, say};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::sync::Arc;

/// The finish reasons with which a provider says that it broke down. Any unknown reason counts as a normal end.
const FAILED_ENDINGS: [&str; 3] = ["error", "network_error", "insufficient_system_resource"];
/// The finish reasons with which a provider refuses to go on.
const REFUSED_ENDINGS: [&str; 2] = ["content_filter", "refusal"];
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];
/// The fields in which a reply can come that is not text.
const MEDIA_FIELDS: [&str; 2] = ["audio", "images"];

#[derive(Default)]
pub struct Reply {
    /// As the model wrote it, hidden tag included.
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<RequestedCall>,
    pub ending: Option<String>,
    pub usage: Option<Value>,
    /// The answer's id, time and model. `None` until some of the answer has come.
    pub envelope: Option<Completion>,
    refusal: String,
    has_media: bool,
}

#[derive(Default)]
pub struct RequestedCall {
    index: Option<i64>,
    id: String,
    pub name: String,
    pub arguments: String,
}

impl Reply {
    pub fn add_chunk(&mut self, chunk: &Completion) -> Result<(), ModelError> {
        self.add_envelope(chunk);
        let mut firsts = chunk.choices().iter().filter(|choice| choice.is_first());
        firsts.try_for_each(|choice| {
            let delta = choice.delta.get();
            delta.into_iter().flat_map(calls_in).for_each(|fragment| self.add_fragment(fragment));
            self.add(choice, delta)
        })
    }

    pub fn add_whole(&mut self, whole: &Completion) -> Result<(), ModelError> {
        self.add_envelope(whole);
        let Some(choice) = whole.choices().first() else { return Ok(()) };
        self.calls.extend(choice.message.get().into_iter().flat_map(calls_in));
        self.add(choice, choice.message.get())
    }

    fn add_envelope(&mut self, completion: &Completion) {
        // Azure's first chunk has an empty id.
        if !self.envelope.as_ref().and_then(|known| known.rest.get("id")).is_some_and(is_filled) {
            self.envelope = Some(completion.sibling("chat.completion", Vec::new()));
        }
        if let Some(usage) = completion.usage() {
            self.usage = Some(usage.clone());
        }
    }

    fn add(&mut self, choice: &Choice, delta: Option<&Delta>) -> Result<(), ModelError> {
        if let Some(delta) = delta {
            let text_in = |name: &str| delta.rest.get(name)?.as_str();
            self.text.push_str(&delta.text());
            self.reasoning.extend(REASONING_FIELDS.into_iter().find_map(text_in));
            self.refusal.extend(text_in("refusal"));
            self.has_media |= MEDIA_FIELDS.iter().any(|name| delta.rest.get(*name).is_some_and(is_filled));
        }
        let error = choice.rest.get("error").filter(|error| is_filled(error));
        let ending = choice.ending().unwrap_or_default();
        if error.is_some() || is_among(&FAILED_ENDINGS, ending) {
            let said = error.and_then(|error| lenient::text(&error["message"]).or(lenient::text(error)));
            let message = said.unwrap_or_else(|| format!("finish_reason: {ending}"));
            let error = error.filter(|error| error["message"].is_string()).cloned();
            return Err(ModelError::Reported(Arc::new(Report { message, error })));
        }
        if !ending.is_empty() && self.refused_ending().is_none() {
            self.ending = Some(ending.into());
        }
        Ok(())
    }

    /// Fragments of one call share an index. Gemini sends each of several calls whole, with no index or all with 0.
    fn add_fragment(&mut self, fragment: RequestedCall) {
        let is_meant = |call: &&mut RequestedCall| fragment.index.is_none() || call.index == fragment.index;
        match self.calls.iter_mut().rfind(is_meant).filter(|call| call.goes_on_in(&fragment)) {
            Some(call) => {
                if call.name != fragment.name {
                    call.name.push_str(&fragment.name);
                }
                call.arguments.push_str(&fragment.arguments);
            }
            None => self.calls.push(fragment),
        }
    }

    fn refused_ending(&self) -> Option<&str> {
        self.ending.as_deref().filter(|ending| is_among(&REFUSED_ENDINGS, ending))
    }

    /// Refuses a reply that must not count as a turn.
    pub fn check(&self) -> Result<(), ModelError> {
        let cause = if let Some(ending) = self.refused_ending() {
            say!("it stopped its reply, with the reason {ending}", "它中止了回复，原因是 {ending}")
        } else if !self.refusal.trim().is_empty() {
            say!("it refused to reply", "它拒绝回复")
        } else if self.calls.is_empty() && !self.has_media && wording::spoken(&self.text).trim().is_empty() {
            say!("its reply is empty", "它的回复是空的")
        } else {
            return Ok(());
        };
        Err(ModelError::Unusable(cause))
    }

    pub fn tool_steps(&self) -> Vec<ToolStep> {
        self.calls.iter().map(|call| tool_step(&call.name, &call.arguments)).collect()
    }

    /// A stream as one answer.
    pub fn to_whole(&self) -> Completion {
        let mut message = Delta { role: Field::Given("assistant".into()), ..Delta::saying(&self.text) };
        for (name, text) in [("reasoning_content", &self.reasoning), ("refusal", &self.refusal)] {
            message.rest.extend((!text.is_empty()).then(|| (name.into(), text.as_str().into())));
        }
        if !self.calls.is_empty() {
            message.tool_calls = Field::Given(self.calls.iter().map(RequestedCall::to_wire).collect());
        }
        let finish_reason = Field::Given(self.ending.clone().unwrap_or_else(|| "stop".into()));
        let choice =
            Choice { index: Field::Given(0), message: Field::Given(message), finish_reason, ..Choice::default() };
        let mut whole = Completion { choices: Field::Given(vec![choice]), ..self.envelope.clone().unwrap_or_default() };
        whole.rest.extend(self.usage.clone().map(|usage| ("usage".into(), usage)));
        whole
    }
}

impl RequestedCall {
    fn goes_on_in(&self, fragment: &Self) -> bool {
        if fragment.name.is_empty() || self.name.is_empty() {
            return true;
        }
        let has_another_id = !fragment.id.is_empty() && fragment.id != self.id;
        // A name may come in pieces, but only before the arguments and under one index.
        let has_another_name = fragment.name != self.name && (fragment.index.is_none() || !self.arguments.is_empty());
        let starts_anew = fragment.arguments.trim_start().starts_with('{')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok();
        !(has_another_id || has_another_name || starts_anew)
    }

    fn to_wire(&self) -> ToolCall {
        let function = Function {
            name: Field::Given(self.name.clone()),
            arguments: Field::Given(self.arguments.as_str().into()),
            ..Function::default()
        };
        let (id, rest) = (Field::Given(self.id.as_str().into()), json::object(json!({"type": "function"})));
        ToolCall { index: Field::Absent, id, function: Field::Given(function), rest }
    }
}

fn calls_in(delta: &Delta) -> impl Iterator<Item = RequestedCall> {
    let described = |function: &Function| RequestedCall {
        name: function.name.get().cloned().unwrap_or_default(),
        arguments: function
            .arguments
            .get()
            .map(|it| lenient::text(it).unwrap_or_else(|| it.to_string()))
            .unwrap_or_default(),
        ..RequestedCall::default()
    };
    let calls = delta.tool_calls.get().into_iter().flatten().map(move |call| RequestedCall {
        index: call.index.get().copied(),
        id: call.id.get().and_then(lenient::text).unwrap_or_default(),
        ..call.function.get().map(described).unwrap_or_default()
    });
    calls.chain(delta.function_call.get().map(described))
}

/// Returns a tool call as hooks see it. Arguments that are not JSON stay text.
pub fn tool_step(name: &str, arguments: &str) -> ToolStep {
    make!(ToolStep {
        tool_name: name.into(),
        tool_args: json::parse(arguments.as_bytes()).unwrap_or_else(|_| arguments.into())
    })
}

fn is_among(endings: &[&str], ending: &str) -> bool {
    endings.iter().any(|known| known.eq_ignore_ascii_case(ending))
}

#[cfg(test)]
mod tests;
