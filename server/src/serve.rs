//! Starts the server, and stops it gracefully.

use crate::config::Config;
use crate::http;
use crate::output::{Outcome, print};
use axum::serve::ListenerExt;
use cuecard::Registry;
use cuecard_service::{auth, timers, workers};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

/// How long requests under way get to finish after a signal.
const GRACE: Duration = Duration::from_secs(15);

pub async fn serve(config: &Config, registry: Registry) -> Outcome {
    let signalled = signals()?;
    // A stream takes two sockets, and the usual soft limit is 1,024 open files.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!("the limit on open files could not be raised: {error}");
    }
    let listener = tokio::net::TcpListener::bind(config.addr.trim()).await;
    let listener = listener.map_err(|error| format!("cannot listen on {} (CUECARD_ADDR): {error}", config.addr))?;
    let service = config.open_to_serve(registry).await?;
    timers::rezone(&service).await?;

    let mut address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let link = auth::new_link(&service).await?;
    let router = http::router(&service).into_make_service_with_connect_info::<SocketAddr>();
    workers::start(&service);
    _ = print(format!("Cuecard is listening on http://{address}\nSign in: http://{address}/sign-in/{link}"));

    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let serving = axum::serve(listener, router).with_graceful_shutdown(service.stopping.clone().cancelled_owned());
    let serving = tokio::spawn(serving.into_future());
    signalled.await;
    tracing::info!("shutting down");
    service.stopping.cancel();
    let drained = async {
        _ = serving.await;
        service.tasks.close();
        service.tasks.wait().await;
        // SQLite takes writes in order, so this empty one waits for those whose callers have gone.
        _ = service.store.write(()).await;
    };
    tokio::select! {
        _ = tokio::time::timeout(GRACE, drained) => {}
        () = signals()? => {}
    }
    Ok(())
}

#[cfg(unix)]
fn signals() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    /// Sent on a write beyond the limit on file size. Once caught, the write fails as on a full disk.
    const SIGXFSZ: i32 = 25;
    drop(signal(SignalKind::from_raw(SIGXFSZ))?);
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn signals() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
