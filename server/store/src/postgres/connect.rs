//! Opens a connection to the first of a URL's hosts that takes it.

use super::tls;
use super::url::{PostgresUrl, SslMode};
use crate::{Error, Result};
use futures::future::BoxFuture;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

type Connected = Result<(Client, JoinHandle<()>), tokio_postgres::Error>;

pub struct Connector {
    hosts: Vec<Config>,
    mode: SslMode,
    tls: MakeRustlsConnect,
    /// The host that last worked is tried first, so that a silent one does not delay every new connection.
    preferred: AtomicUsize,
}

impl Connector {
    pub fn new(url: PostgresUrl) -> Result<Self> {
        let tls = MakeRustlsConnect::new(tls::config(&url.tls).map_err(Error::Unavailable)?);
        Ok(Self { hosts: url.hosts, mode: url.tls.mode, tls, preferred: AtomicUsize::new(0) })
    }

    async fn connect_to_any(&self) -> Connected {
        let first = self.preferred.load(Ordering::Relaxed);
        let mut outcome = Err(timed_out());
        for index in (first..self.hosts.len()).chain(0..first) {
            let config = &self.hosts[index];
            // As in libpq, the timeout is for each host and covers the handshake.
            let patience = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
            outcome =
                tokio::time::timeout(patience, self.connect_to(config)).await.unwrap_or_else(|_| Err(timed_out()));
            if outcome.is_ok() {
                self.preferred.store(index, Ordering::Relaxed);
                break;
            }
        }
        outcome
    }

    async fn connect_to(&self, config: &Config) -> Connected {
        let (client, connection) = match config.connect(self.tls.clone()).await {
            // A server may offer TLS and still take only plain connections from this host.
            Err(error) if self.mode == SslMode::Prefer => {
                let mut plain = config.clone();
                plain.ssl_mode(tokio_postgres::config::SslMode::Disable);
                plain.connect(self.tls.clone()).await.map_err(|_| error)?
            }
            connected => connected?,
        };
        Ok((client, tokio::spawn(async { _ = connection.await })))
    }
}

/// The driver's error for a timeout, which the pool's interface asks for and which has no other constructor.
fn timed_out() -> tokio_postgres::Error {
    tokio_postgres::Error::__private_api_timeout()
}

impl deadpool_postgres::Connect for Connector {
    fn connect(&self, _: &Config) -> BoxFuture<'_, Connected> {
        Box::pin(self.connect_to_any())
    }
}
