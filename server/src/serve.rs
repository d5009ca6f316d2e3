//! Starts the server, and stops it gracefully.

use crate::cli::{Config, Outcome, given, print};
use crate::{http, outward::Clients, prelude::*, token, workers};
use axum::serve::ListenerExt;
use cuecard::Registry;
use std::net::{Ipv4Addr, SocketAddr};

/// How long requests under way get to finish after a signal.
const GRACE: Duration = Duration::from_secs(15);

pub async fn serve(config: Config, registry: Registry) -> Outcome {
    let signalled = signals()?;
    let listener = tokio::net::TcpListener::bind(config.addr.trim()).await;
    let listener = listener.map_err(|error| format!("cannot listen on {} (CUECARD_ADDR): {error}", config.addr))?;
    let store = config.open().await?;
    store.write(|tx| tx.rezone()).await?;
    let admin_token = match given(&config.admin_token) {
        Some(token) => token.into(),
        None => config.make_data_folder().and_then(|()| token::admin(&config.data))?,
    };
    let clients = Clients::new(config.webhook_allow.unwrap_or_default());
    let app = App::new(store, registry, admin_token, clients);

    let mut address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let link = http::sign_in::new_link(&app).await?;
    let service = http::router(&app).into_make_service_with_connect_info::<SocketAddr>();
    workers::start(&app);
    _ = print(format!("Cuecard is listening on http://{address}\nSign in: http://{address}{link}"));

    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let serving = axum::serve(listener, service).with_graceful_shutdown(app.stopping.clone().cancelled_owned());
    let serving = tokio::spawn(serving.into_future());
    signalled.await;
    tracing::info!("shutting down");
    app.stopping.cancel();
    let drained = async {
        _ = serving.await;
        app.tasks.close();
        app.tasks.wait().await;
        // Writes are taken in order, so this one is the last.
        _ = app.store.write(|_| Ok(())).await;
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
