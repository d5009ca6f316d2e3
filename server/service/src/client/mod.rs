//! The HTTP clients with which the server calls models and webhook receivers.

mod guard;

pub use guard::{Forbidden, Guard};

use cuecard::{Problem, say};
use cuecard_store::causes;
use reqwest::{Client, ClientBuilder, redirect::Policy};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;
use url::{Host, Url};

/// Trusts the system's authorities. A machine that has none can still use plain HTTP.
static TLS: LazyLock<ClientConfig> = LazyLock::new(|| {
    let trusting = tls_builder().with_platform_verifier();
    trusting.unwrap_or_else(|_| tls_builder().with_root_certificates(RootCertStore::empty())).with_no_client_auth()
});

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but takes minutes less to compile than aws-lc")]
fn tls_builder() -> rustls::ConfigBuilder<ClientConfig, rustls::WantsVerifier> {
    _ = rustls::crypto::ring::default_provider().install_default();
    ClientConfig::builder()
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("no HTTP client could be made: {0}")]
pub struct NoClient(String);

type Slot = OnceLock<Result<Client, NoClient>>;

/// Each client is made when it is first needed. None follows a redirect, which would take a key to another host.
#[derive(Default)]
pub struct Clients {
    pub guard: Guard,
    direct: Slot,
    proxied: Slot,
    guarded: Slot,
}

impl Clients {
    pub fn new(guard: Guard) -> Self {
        Self { guard, ..Self::default() }
    }

    /// Returns the client for an address that the owner has set. It uses the HTTP or SOCKS proxy of `HTTPS_PROXY`,
    /// `HTTP_PROXY` or `ALL_PROXY`, unless the host is this machine or is listed in `NO_PROXY`.
    pub fn for_provider(&self, url: &Url) -> Result<&Client, NoClient> {
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if is_local { client(&self.direct, ClientBuilder::no_proxy) } else { client(&self.proxied, |plain| plain) }
    }

    /// Returns the client that refuses private addresses. It uses no proxy, since a proxy would resolve names
    /// unchecked.
    pub fn for_webhooks(&self) -> Result<&Client, NoClient> {
        client(&self.guarded, |plain| plain.no_proxy().dns_resolver(self.guard.clone()))
    }
}

fn client(slot: &Slot, adapt: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Result<&Client, NoClient> {
    let build = || {
        let plain = Client::builder()
            .tls_backend_preconfigured(TLS.clone())
            .user_agent(concat!("cuecard/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(10))
            // Local model servers hang up on idle connections after five seconds.
            .pool_idle_timeout(Duration::from_secs(4))
            .redirect(Policy::none());
        adapt(plain).build().map_err(|error| NoClient(causes(&error)))
    };
    slot.get_or_init(build).as_ref().map_err(Clone::clone)
}

/// Reads a provider's address. The problem's path is empty.
pub fn base_url(text: &str) -> Result<Url, Problem> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        let message = say!(
            "\"{text}\" is no web address; write it like http://localhost:11434/v1",
            "“{text}”不是网址，请写成 http://localhost:11434/v1 这样的形式"
        );
        Problem::new("", "bad_url", message)
    })
}

pub fn same_origin(one: &str, other: &str) -> bool {
    Url::parse(one).is_ok_and(|one| Url::parse(other).is_ok_and(|other| one.origin() == other.origin()))
}
