//! Reads a streamed answer, as its bytes come, into chunks. It does no I/O.

use super::answer::Completion;
use super::reply::Reply;
use crate::model_error::{ModelError, Report, complaint};
use bytes::Bytes;
use cuecard::say;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::{FutureExt, StreamExt};
use sse_stream::{Sse, SseByteStream};
use std::{convert::Infallible, sync::Arc};

type Input = Result<Bytes, Infallible>;

pub struct StreamReader {
    /// The parser pulls its input, and is fed through this.
    input: UnboundedSender<Input>,
    events: SseByteStream<UnboundedReceiver<Input>>,
    /// The bytes so far, until the first event is found. An error often comes as plain JSON that is labelled as a
    /// stream.
    plain: Option<Vec<u8>>,
    is_at_line_start: bool,
}

/// What one piece of the stream held.
#[derive(Default)]
pub struct Read {
    pub chunks: Vec<Completion>,
    /// Whether there was a comment, or an event that is no chunk.
    pub has_keep_alive: bool,
    /// Set if the stream ends after these chunks.
    pub end: Option<Result<(), ModelError>>,
}

impl StreamReader {
    pub fn new() -> Self {
        let (input, fed) = unbounded();
        Self { input, events: SseByteStream::new(fed), plain: Some(Vec::new()), is_at_line_start: true }
    }

    pub fn read(&mut self, bytes: Bytes, reply: &mut Reply) -> Read {
        let mut read = Read { has_keep_alive: self.finds_comment(&bytes), ..Read::default() };
        if let Some(plain) = &mut self.plain {
            plain.extend_from_slice(&bytes);
        }
        // The receiver is a field of this struct, so it cannot be gone.
        _ = self.input.unbounded_send(Ok(bytes));
        while read.end.is_none() {
            let Some(Some(event)) = self.events.next().now_or_never() else { break };
            self.plain = None;
            let taken = event.map_err(garbled).and_then(|event| take(event, reply, &mut read));
            if let Err(error) = taken {
                read.end = Some(Err(error));
            }
        }
        read
    }

    /// Completes a last event that lacks its blank line.
    pub fn flush(&mut self, reply: &mut Reply) -> Read {
        self.read(Bytes::from_static(b"\n\n"), reply)
    }

    /// The body, if it was no stream but one JSON object.
    pub fn into_plain(self) -> Option<Vec<u8>> {
        self.plain.filter(|body| body.trim_ascii_start().starts_with(b"{"))
    }

    /// Whether the bytes start a comment, which is a line that begins with a colon. The parser drops those without
    /// saying so.
    fn finds_comment(&mut self, bytes: &[u8]) -> bool {
        let found = self.is_at_line_start && bytes.starts_with(b":") || bytes.windows(2).any(|pair| pair == b"\n:");
        self.is_at_line_start = bytes.last().map_or(self.is_at_line_start, |last| *last == b'\n');
        found
    }
}

fn take(event: Sse, reply: &mut Reply, read: &mut Read) -> Result<(), ModelError> {
    let data = event.data.as_deref().unwrap_or_default().trim();
    // Gemini puts an error into a list.
    let data = data.strip_prefix("[{").and_then(|_| data.get(1..)?.strip_suffix(']')).unwrap_or(data);
    let chunk = data.starts_with('{').then(|| Completion::parse(data.as_bytes()));
    match chunk {
        Some(Err(error @ ModelError::Reported(_))) => return Err(error),
        _ if event.event.as_deref() == Some("error") => {
            return Err(ModelError::Reported(Arc::new(Report { message: complaint(data.as_bytes()), error: None })));
        }
        Some(chunk) => {
            let chunk = chunk?;
            reply.add_chunk(&chunk)?;
            read.chunks.push(chunk);
        }
        None if data != "[DONE]" => read.has_keep_alive = true,
        None if reply.envelope.is_none() => {
            return Err(ModelError::Garbled(say!("its stream ended without a reply", "它的流还没有回复就结束了")));
        }
        None => read.end = Some(Ok(())),
    }
    Ok(())
}

fn garbled(error: sse_stream::Error) -> ModelError {
    ModelError::Garbled(say!("its stream cannot be read: {error}", "无法读取它的流：{error}"))
}

#[cfg(test)]
mod tests;
