//! One chat completion, asked of a model and then of its fallbacks.

use super::answer::{Completion, no_reply};
use super::provider::{self, Answer};
use super::reply::Reply;
use super::request::Request;
use super::stream::StreamReader;
use super::usage::{self, Tokens, estimate_tokens};
use crate::error::{Error, Result};
use crate::model_error::ModelError;
use crate::service::Service;
use cuecard::api::{Model, Who};
use cuecard::say;
use cuecard_store::Commit;
use reqwest::header::HeaderMap;
use std::{pin::pin, time::Duration};
use tracing::Instrument;

/// How often a listener gets an event while the model is silent.
const PULSE: Duration = Duration::from_secs(10);

/// What a listener is told while a call lasts.
pub enum CallEvent {
    /// A model has begun a stream.
    Opened {
        headers: HeaderMap,
        has_fallback: bool,
    },
    Chunks(Vec<Completion>),
    /// The stream is open, and has nothing new.
    KeepAlive,
    /// There is no stream, and no answer yet.
    Waiting,
}

pub trait Listener: Send {
    fn on_event(&mut self, event: CallEvent) -> impl Future<Output = ()> + Send;
    /// Forgets the chunks so far, so that another model can answer. Returns false if some have already been sent to the
    /// client.
    fn start_over(&mut self) -> bool;
}

/// For a caller that wants only the reply.
impl Listener for () {
    async fn on_event(&mut self, _: CallEvent) {}

    fn start_over(&mut self) -> bool {
        true
    }
}

pub struct Call<'a> {
    service: &'a Service,
    request: &'a Request,
    route: Vec<Model>,
    /// The place in `route` of the model that is being asked.
    current: usize,
    /// What the earlier models used before they failed, by their place.
    wasted: Vec<(usize, Tokens)>,
    /// The reply so far.
    pub reply: Reply,
    /// Those of the provider's headers that clients act on.
    pub headers: HeaderMap,
}

impl<'a> Call<'a> {
    pub fn new(service: &'a Service, request: &'a Request, route: Vec<Model>) -> Self {
        let (reply, headers) = Default::default();
        Self { service, request, route, current: 0, wasted: Vec::new(), reply, headers }
    }

    /// Asks each model in turn until one answers. Returns the completion, or `None` if it came as a stream. An error is
    /// the last model's.
    pub async fn run(&mut self, listener: &mut impl Listener) -> Result<Option<Completion>> {
        loop {
            let model = self.route.get(self.current).cloned().ok_or(Error::Model(ModelError::NotConfigured))?;
            let span = tracing::info_span!("model_call", id = model.id, model = model.model);
            let error = match self.ask(&model, listener).instrument(span).await {
                Err(Error::Model(error)) => error,
                outcome => return outcome,
            };
            if !(self.has_fallback() && error.calls_for_fallback() && listener.start_over()) {
                return Err(Error::Model(error));
            }
            tracing::warn!(id = model.id, %error, "a model failed; trying its fallback");
            self.wasted.extend(self.tokens().map(|tokens| (self.current, tokens)));
            (self.reply, self.headers) = Default::default();
            self.current += 1;
        }
    }

    /// The rows that record what the call has used, also if it failed or was dropped halfway.
    pub fn records(&self, about: &Who, turn_id: &str) -> Commit {
        let used = self.wasted.iter().copied().chain(self.tokens().map(|tokens| (self.current, tokens)));
        used.filter_map(|(place, tokens)| Some(usage::record(self.route.get(place)?, tokens, about, turn_id))).collect()
    }

    /// Whether the first model has failed, and another was asked.
    pub fn has_fallen_back(&self) -> bool {
        self.current > 0
    }

    fn has_fallback(&self) -> bool {
        self.current + 1 < self.route.len()
    }

    /// Returns the tokens that the current model has used, or `None` if it has not begun to answer.
    fn tokens(&self) -> Option<Tokens> {
        let Reply { text, reasoning, calls, usage, envelope, .. } = &self.reply;
        envelope.as_ref()?;
        Some(usage.as_ref().and_then(Tokens::reported).unwrap_or_else(|| {
            let calls = calls.iter().flat_map(|call| [&call.name, &call.arguments]);
            let written = [text, reasoning].into_iter().chain(calls).map(|text| estimate_tokens(text));
            Tokens::estimated(self.request.estimated_tokens(), written.sum())
        }))
    }

    async fn ask(&mut self, model: &Model, listener: &mut impl Listener) -> Result<Option<Completion>> {
        usage::check_limit(self.service, model).await?;
        // A few providers refuse `stream_options`, so it is added only where the owner has a use for exact counts.
        let asks_for_usage = self.request.leaves_usage_open() && usage::is_metered(model);
        let body = self.request.body(&model.model, asks_for_usage);
        let sending = provider::send(&self.service.clients, model, "chat/completions", Some(body));
        let mut answer = with_pulse(sending, listener, || CallEvent::Waiting).await?;
        self.headers = answer.headers();
        if answer.is_stream(self.request.streams()) {
            listener
                .on_event(CallEvent::Opened { headers: self.headers.clone(), has_fallback: self.has_fallback() })
                .await;
            return Ok(self.read_stream(answer, listener, asks_for_usage).await?);
        }
        let body = with_pulse(answer.bytes(), listener, || CallEvent::Waiting).await?;
        Ok(Some(self.read_whole(&body)?))
    }

    fn read_whole(&mut self, body: &[u8]) -> Result<Completion, ModelError> {
        let whole = Completion::parse(body)?;
        self.reply.add_whole(&whole)?;
        let has_message = whole.choices().first().is_some_and(|choice| choice.message.get().is_some());
        if has_message { Ok(whole) } else { Err(no_reply(body)) }
    }

    async fn read_stream(
        &mut self,
        mut answer: Answer,
        listener: &mut impl Listener,
        hides_usage: bool,
    ) -> Result<Option<Completion>, ModelError> {
        let mut reader = StreamReader::new();
        let cut_off = loop {
            let bytes = match with_pulse(answer.next(), listener, || CallEvent::KeepAlive).await {
                Ok(bytes) => bytes,
                Err(error) => break error,
            };
            let is_last = bytes.is_none();
            let mut read = match bytes {
                Some(bytes) => reader.read(bytes, &mut self.reply),
                None => reader.flush(&mut self.reply),
            };
            // A client that did not ask for the usage may not expect a chunk without choices.
            read.chunks.retain(|chunk| !(hides_usage && chunk.choices().is_empty() && chunk.usage().is_some()));
            if read.has_keep_alive {
                listener.on_event(CallEvent::KeepAlive).await;
            }
            if !read.chunks.is_empty() {
                listener.on_event(CallEvent::Chunks(read.chunks)).await;
            }
            if let Some(end) = read.end {
                return end.map(|()| None);
            }
            if is_last {
                let cause =
                    say!("its stream was cut off before the reply was finished", "回复还没完成，它的流就中断了");
                break ModelError::Unreachable(cause);
            }
        };
        match reader.into_plain() {
            Some(body) => self.read_whole(&body).map(Some),
            // Not every provider sends `[DONE]` after the finish reason.
            None if self.reply.ending.is_some() => Ok(None),
            None => Err(cut_off),
        }
    }
}

/// Awaits the work, and meanwhile sends the listener an event at each [`PULSE`].
async fn with_pulse<T>(work: impl Future<Output = T>, listener: &mut impl Listener, event: fn() -> CallEvent) -> T {
    let mut work = pin!(work);
    loop {
        match tokio::time::timeout(PULSE, &mut work).await {
            Ok(done) => return done,
            Err(_) => listener.on_event(event()).await,
        }
    }
}
