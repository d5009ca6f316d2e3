//! A PostgreSQL URL, read as libpq reads it.

use crate::causes;
use percent_encoding::percent_decode_str;
use std::{path::PathBuf, str::FromStr};
use tokio_postgres::Config;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SslMode {
    Disable,
    /// Encrypts if the server can.
    #[default]
    Prefer,
    Require,
    /// Also checks who signed the certificate.
    VerifyCa,
    /// Also checks the host's name.
    VerifyFull,
}

#[derive(Debug, Default)]
pub struct Tls {
    pub mode: SslMode,
    /// The authorities to trust, in place of the system's.
    pub root_certificates: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

#[derive(Debug)]
pub struct PostgresUrl {
    /// One for each host, in the order in which they are tried.
    pub(super) hosts: Vec<Config>,
    pub(super) tls: Tls,
}

impl FromStr for PostgresUrl {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (tls, options) = split_tls(query)?;
        let (scheme, rest) = address.split_once("://").ok_or("it must start with postgres://")?;
        let (user, rest) =
            rest.rsplit_once('@').map_or((String::new(), rest), |(user, rest)| (format!("{user}@"), rest));
        let (hosts, database) = rest.split_once('/').unwrap_or((rest, ""));
        let config = |host: &str| {
            let parsed = format!("{scheme}://{user}{host}/{database}?{options}").parse::<Config>();
            let mut config = parsed.map_err(|error| causes(&error))?;
            config.ssl_mode(match tls.mode {
                SslMode::Disable => tokio_postgres::config::SslMode::Disable,
                SslMode::Prefer => tokio_postgres::config::SslMode::Prefer,
                _ => tokio_postgres::config::SslMode::Require,
            });
            Ok(config)
        };
        Ok(Self { hosts: hosts.split(',').map(config).collect::<Result<_, String>>()?, tls })
    }
}

/// Takes out the options that the driver leaves to its caller, and returns the rest of the query too.
fn split_tls(query: &str) -> Result<(Tls, String), String> {
    let (mut tls, mut mode, mut trusts_system, mut others) = (Tls::default(), None, false, Vec::new());
    for option in query.split('&').filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
        match name {
            "sslmode" => mode = Some(ssl_mode(&value)?),
            "sslrootcert" if value == "system" => trusts_system = true,
            "sslrootcert" => tls.root_certificates = Some(value.into()),
            "sslcert" => tls.certificate = Some(value.into()),
            "sslkey" => tls.key = Some(value.into()),
            _ => others.push(option),
        }
    }
    tls.mode = mode.unwrap_or(if trusts_system { SslMode::VerifyFull } else { SslMode::Prefer });
    Ok((tls, others.join("&")))
}

fn ssl_mode(name: &str) -> Result<SslMode, String> {
    Ok(match name {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" => SslMode::Require,
        "verify-ca" => SslMode::VerifyCa,
        "verify-full" => SslMode::VerifyFull,
        _ => {
            return Err(format!(
                "sslmode \"{name}\" is none of disable, allow, prefer, require, verify-ca and verify-full"
            ));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_gets_the_user_the_database_and_the_options() {
        let url = "postgres://me:p%40ss@one:1,[::1]:2/app?sslmode=verify-full&sslrootcert=%2Fca.pem&connect_timeout=2";
        let PostgresUrl { hosts, tls } = url.parse().unwrap();
        assert_eq!((tls.mode, tls.root_certificates), (SslMode::VerifyFull, Some("/ca.pem".into())));
        for (config, port) in hosts.iter().zip([1, 2]) {
            assert_eq!((config.get_password(), config.get_dbname()), (Some(&b"p@ss"[..]), Some("app")));
            assert_eq!((config.get_ports(), config.get_connect_timeout().unwrap().as_secs()), (&[port][..], 2));
        }
        assert_eq!(hosts.len(), 2);
    }

    #[test]
    fn a_mistake_is_named() {
        for (query, cause) in [("sslmode=on", "\"on\""), ("timeout=1", "timeout")] {
            assert!(format!("postgres://db/app?{query}").parse::<PostgresUrl>().unwrap_err().contains(cause));
        }
    }
}
