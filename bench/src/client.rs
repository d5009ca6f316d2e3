//! A bare keep-alive HTTP client. It shares the cores with the server, so it does as little as it can.

use serde_json::Value;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub const TOKEN: &str = "sk-a-token-for-benchmarks-only";

/// The bytes of a POST, or without a body of a GET.
pub fn request(path: &str, body: Option<&Value>) -> String {
    let (method, body) = body.map_or(("GET", String::new()), |body| ("POST", body.to_string()));
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Type: application/json");
    format!("{method} {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

pub struct Client {
    stream: TcpStream,
    buffer: Vec<u8>,
}

impl Client {
    pub async fn connect(port: u16) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        stream.set_nodelay(true).unwrap();
        Self { stream, buffer: Vec::with_capacity(1 << 16) }
    }

    /// The body of the answer, which must be a success. A stream comes back with its chunk framing.
    pub async fn send(&mut self, request: &str) -> &str {
        self.stream.write_all(request.as_bytes()).await.unwrap();
        self.buffer.clear();
        let start = loop {
            let read = tokio::time::timeout(Duration::from_secs(60), self.stream.read_buf(&mut self.buffer));
            assert!(read.await.expect("no answer in a minute").unwrap() > 0, "the connection was closed");
            if let Some(start) = body_start(&self.buffer) {
                break start;
            }
        };
        let answer = str::from_utf8(&self.buffer).unwrap();
        assert!(answer.starts_with("HTTP/1.1 2"), "{request}\n\n{answer}");
        answer.split_at(start).1
    }

    pub async fn json(&mut self, path: &str, body: Option<&Value>) -> Value {
        serde_json::from_str(self.send(&request(path, body)).await).unwrap()
    }
}

/// Where the body starts, once all of it is there.
fn body_start(bytes: &[u8]) -> Option<usize> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut answer = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(start) = answer.parse(bytes).unwrap() else { return None };
    let complete = match answer.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length")) {
        Some(length) => bytes.len() - start >= str::from_utf8(length.value).unwrap().parse().unwrap(),
        None => bytes.ends_with(b"\r\n0\r\n\r\n"),
    };
    complete.then_some(start)
}
