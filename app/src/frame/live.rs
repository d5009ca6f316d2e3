//! The tab's WebSocket: a minimal Socket.IO client that is notified of hook runs and new chat lines.

use crate::prelude::*;
use cuecard::api::Notification;
use futures::{SinkExt, StreamExt, future::Either, future::select};
use gloo_net::websocket::{Message, futures::WebSocket};
use std::{pin::pin, time::Duration};

/// Runs beyond this many at once are only counted.
const MOST_TOASTS: usize = 3;
/// The server pings every 25 seconds, so a longer silence is a connection that died without closing.
const SILENCE_MS: u64 = 60_000;

#[derive(Clone, Copy)]
struct Live {
    /// `None` until the first attempt has an outcome.
    connected: RwSignal<Option<bool>>,
    muted: RwSignal<bool>,
    /// Whether a hook has run, or the connection has come back, since the last flush.
    stale: StoredValue<bool>,
    /// Whether a chat has got lines since the page was last told.
    chatted: StoredValue<bool>,
    /// How many runs got no toast of their own.
    unshown: StoredValue<u64>,
}

/// Keeps the connection up, and shows whether it is.
pub fn connection(muted: RwSignal<bool>) -> AnyView {
    let connected = RwSignal::new(None);
    let live = Live {
        connected,
        muted,
        stale: StoredValue::new(false),
        chatted: StoredValue::new(false),
        unshown: StoredValue::new(0),
    };
    Effect::new(move || {
        leptos::task::spawn_local(live.keep_up());
        set_interval(move || live.flush(), Duration::from_millis(500));
    });
    let state = move || match connected.get() {
        None => ("connection", tr("Connecting…", "连接中…")),
        Some(true) => ("connection up", tr("Live", "已连接")),
        Some(false) => ("connection down", tr("Connection lost. Retrying…", "连接已断开，正在重连…")),
    };
    view! { <p class=move || state().0 role="status">{move || state().1}</p> }.into_any()
}

impl Live {
    async fn keep_up(self) {
        let mut pause = 500;
        loop {
            self.listen().await;
            pause = if self.connected.get_untracked() == Some(true) { 500 } else { (pause * 2).min(5000) };
            self.connected.set(Some(false));
            time::sleep(pause).await;
        }
    }

    /// Returns when the connection is lost.
    async fn listen(self) -> Option<()> {
        let origin = window().location().origin().ok()?.replacen("http", "ws", 1);
        let mut socket = WebSocket::open(&format!("{origin}/socket.io/?EIO=4&transport=websocket")).ok()?;
        loop {
            let Either::Left((Some(Ok(message)), _)) = select(socket.next(), pin!(time::sleep(SILENCE_MS))).await
            else {
                return None;
            };
            let Message::Text(packet) = message else { continue };
            // Packets: 0 open, 1 close, 2 ping, 3 pong, 40 connect, 41 disconnect, 42 event, 44 connect error.
            match packet.as_bytes() {
                [b'0', ..] => socket.send(Message::Text("40".into())).await.ok()?,
                [b'2'] => socket.send(Message::Text("3".into())).await.ok()?,
                [b'4', b'0', ..] => {
                    // Notifications sent while disconnected were missed, so the page must refresh.
                    self.stale.set_value(true);
                    self.connected.set(Some(true));
                }
                [b'4', b'2', ..] => self.heard(&serde_json::from_str(packet.get(2..)?).unwrap_or_default()),
                [b'1'] | [b'4', b'1' | b'4', ..] => {
                    // The server refused the connection. If the session has ended, this request leads to the sign-in
                    // page.
                    _ = api::get("/api/hooks/stats").await;
                    return None;
                }
                _ => {}
            }
        }
    }

    fn heard(self, packet: &Value) {
        if packet[0] == "chat_notification" {
            self.chatted.set_value(true);
        }
        if packet[0] != "hook_notification" {
            return;
        }
        self.stale.set_value(true);
        if self.muted.get_untracked() {
            return;
        }
        if tab().notices.with_untracked(|notices| notices.iter().filter(|notice| notice.tone == "run").count())
            >= MOST_TOASTS
        {
            return self.unshown.update_value(|count| *count += 1);
        }
        let run: Notification = api::read(&packet[1]);
        let event = crate::runs::event_label(&run.event_type);
        Notice {
            tone: "run",
            text: if run.display_message == run.hook_name { String::new() } else { run.display_message },
            title: run.hook_name,
            detail: if run.test { format!("{event} · {}", tr("test", "测试")) } else { event },
            href: Some(api::url("/activity", &[("event", &run.event_id)])),
            ..Notice::default()
        }
        .show();
    }

    /// Refreshes the page and updates the "and N more" toast once for all notifications since the last call.
    fn flush(self) {
        if self.stale.get_value() || self.chatted.get_value() {
            self.chatted.set_value(false);
            refresh();
        }
        if !self.stale.get_value() {
            if tab().notices.with_untracked(|notices| notices.iter().all(|notice| notice.tone != "more")) {
                self.unshown.set_value(0);
            }
            return;
        }
        self.stale.set_value(false);
        if let count @ 1.. = self.unshown.get_value() {
            tab().notices.update(|notices| notices.retain(|notice| notice.tone != "more"));
            let title = trf!("and {count} more", "还有 {count} 条");
            Notice { tone: "more", title, href: Some("/activity".into()), ..Notice::default() }.show();
        }
    }
}
