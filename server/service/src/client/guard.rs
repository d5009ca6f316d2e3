//! Keeps webhooks from reaching private addresses, unless the operator allows them.

use cuecard::{Message, say};
use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::{fmt, str::FromStr, sync::Arc, sync::LazyLock};
use url::{Host, Url};

/// IANA's ranges that are not globally reachable. Of IPv6, only `2000::/3` is public at all.
static SPECIAL: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
        192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
        ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 3fff::/20";
    ranges.split_whitespace().filter_map(|range| range.parse().ok()).collect()
});

/// The private ranges that are allowed.
#[derive(Clone, Default)]
pub struct Guard(Arc<Vec<IpNet>>);

#[derive(Debug)]
pub struct Forbidden(IpAddr);

impl Forbidden {
    pub fn message(&self) -> Message {
        let Self(address) = self;
        say!(
            "{address} is a private address; to allow it, list it in CUECARD_WEBHOOK_ALLOW",
            "{address} 是内网地址；要允许它，请把它加入 CUECARD_WEBHOOK_ALLOW"
        )
    }
}

impl fmt::Display for Forbidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message().en)
    }
}

impl std::error::Error for Forbidden {}

impl FromStr for Guard {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let range = |text: &str| {
            let parsed = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
            parsed.map_err(|_| format!("\"{text}\" is no address or range, such as 192.168.1.0/24"))
        };
        let items = list.split([',', '，', ' ']).filter(|item| !item.is_empty());
        Ok(Self(Arc::new(items.map(range).collect::<Result<_, _>>()?)))
    }
}

impl Guard {
    fn check(&self, address: IpAddr) -> Result<(), Forbidden> {
        let within = |ranges: &[IpNet]| ranges.iter().any(|range| range.contains(&destination(address)));
        if within(&SPECIAL) && !within(&self.0) { Err(Forbidden(address)) } else { Ok(()) }
    }

    /// Checks an address that is written out. A name is checked as it is resolved, so it cannot change in between.
    pub fn check_url(&self, url: &Url) -> Result<(), Forbidden> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.check(address.into()),
            Some(Host::Ipv6(address)) => self.check(address.into()),
            _ => Ok(()),
        }
    }
}

/// The IPv4 address inside a mapped, NAT64 or 6to4 one.
fn destination(address: IpAddr) -> IpAddr {
    let IpAddr::V6(wide) = address else { return address };
    match wide.segments() {
        [0, 0, 0, 0, 0, 0xFFFF, high, low] | [0x64, 0xFF9B, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into()
        }
        _ => address,
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let (allowed, refused): (Vec<SocketAddr>, Vec<_>) =
                found.partition(|found| guard.check(found.ip()).is_ok());
            match refused.first().filter(|_| allowed.is_empty()) {
                Some(refused) => Err(Forbidden(refused.ip()).into()),
                None => Ok(Box::new(allowed.into_iter()) as Addrs),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(allowed: &str, host: &str) -> bool {
        allowed.parse::<Guard>().unwrap().check_url(&format!("http://{host}/").parse().unwrap()).is_ok()
    }

    #[test]
    fn private_addresses_are_refused_however_they_are_written() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.1 169.254.1.1 100.64.0.1
            255.255.255.255 [::1] [::] [fd00::1] [fe80::1] [ff02::1] [::ffff:10.0.0.1] [64:ff9b::7f00:1] [2002:c0a8:1::]";
        for host in hosts.split_whitespace() {
            assert!(!passes("", host), "{host}");
        }
    }

    #[test]
    fn public_and_allowed_addresses_pass() {
        for host in ["172.32.0.1", "11.0.0.1", "[2600::1]", "[::ffff:11.0.0.1]", "10.0.0.7", "[::1]"] {
            assert!(passes("10.0.0.0/24, ::1", host), "{host}");
        }
        assert!(!passes("10.0.0.0/24", "10.0.1.7"));
    }
}
