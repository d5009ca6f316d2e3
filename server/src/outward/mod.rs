//! Connections that the server opens itself: to the model, to webhook receivers and to PostgreSQL.

pub mod guard;
pub mod model;

use crate::prelude::*;
use guard::Guard;
use reqwest::{Client, ClientBuilder, redirect::Policy};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use std::sync::{LazyLock, OnceLock};
use tokio_postgres::config::SslMode;
use url::{Host, Url};

/// Trusts the system's authorities. A machine that has none can still use plain HTTP.
static TLS: LazyLock<ClientConfig> = LazyLock::new(|| {
    tls_builder().with_platform_verifier().map_or_else(|_| trust_nobody(), |tls| tls.with_no_client_auth())
});

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but takes minutes less to compile than aws-lc")]
fn tls_builder() -> rustls::ConfigBuilder<ClientConfig, rustls::WantsVerifier> {
    _ = rustls::crypto::ring::default_provider().install_default();
    ClientConfig::builder()
}

fn trust_nobody() -> ClientConfig {
    tls_builder().with_root_certificates(RootCertStore::empty()).with_no_client_auth()
}

pub fn database_tls(mode: SslMode) -> ClientConfig {
    if mode == SslMode::Disable { trust_nobody() } else { TLS.clone() }
}

/// HTTP clients, each made when it is first needed. None follows a redirect.
#[derive(Default)]
pub struct Clients {
    pub guard: Guard,
    direct: OnceLock<reqwest::Result<Client>>,
    proxied: OnceLock<reqwest::Result<Client>>,
    guarded: OnceLock<reqwest::Result<Client>>,
}

impl Clients {
    pub fn new(guard: Guard) -> Self {
        Self { guard, ..Self::default() }
    }

    /// Honours `HTTPS_PROXY` and its like, except for a model on this machine.
    fn for_model(&self, url: &Url) -> Result<&Client> {
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if is_local { client(&self.direct, ClientBuilder::no_proxy) } else { client(&self.proxied, |plain| plain) }
    }

    /// Takes no proxy, which would resolve names behind the guard's back.
    pub fn for_webhooks(&self) -> Result<&Client> {
        client(&self.guarded, |plain| plain.no_proxy().dns_resolver(self.guard.clone()))
    }
}

fn client(
    slot: &OnceLock<reqwest::Result<Client>>,
    adapt: impl FnOnce(ClientBuilder) -> ClientBuilder,
) -> Result<&Client> {
    let build = || {
        let plain = Client::builder()
            .tls_backend_preconfigured(TLS.clone())
            .user_agent(concat!("cuecard/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(10))
            // Local model servers hang up on idle connections after five seconds.
            .pool_idle_timeout(Duration::from_secs(4))
            .redirect(Policy::none());
        adapt(plain).build()
    };
    slot.get_or_init(build).as_ref().map_err(Failure::internal)
}

pub fn same_origin(one: &str, other: &str) -> bool {
    Url::parse(one).is_ok_and(|one| Url::parse(other).is_ok_and(|other| one.origin() == other.origin()))
}
