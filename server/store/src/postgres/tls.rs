//! What each `sslmode` checks of the server's certificate.

use super::url::{SslMode, Tls};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use std::{path::Path, sync::Arc};

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but takes minutes less to compile than aws-lc")]
pub fn config(tls: &Tls) -> Result<ClientConfig, String> {
    let provider = Arc::new(crypto::ring::default_provider());
    let authorities: Option<Arc<dyn ServerCertVerifier>> = match (&tls.root_certificates, tls.mode) {
        (_, SslMode::Disable) | (None, SslMode::Prefer | SslMode::Require) => None,
        (Some(file), _) => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(certificates(file)?);
            let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build();
            Some(verifier.map_err(|error| format!("{}: {error}", file.display()))?)
        }
        (None, _) => Some(Arc::new(rustls_platform_verifier::Verifier::new(provider.clone()).map_err(text)?)),
    };
    let pinned = tls.root_certificates.as_deref().filter(|_| authorities.is_some()).map(certificates).transpose()?;
    let checks_name = tls.mode == SslMode::VerifyFull;
    let verifier =
        Verifier { authorities, pinned: pinned.unwrap_or_default(), checks_name, provider: provider.clone() };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(text)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    match (&tls.certificate, &tls.key) {
        (None, None) => Ok(builder.with_no_client_auth()),
        (Some(certificate), Some(key)) => {
            let key = PrivateKeyDer::from_pem_file(key).map_err(|error| format!("{}: {error}", key.display()))?;
            builder.with_client_auth_cert(certificates(certificate)?, key).map_err(text)
        }
        _ => Err("sslcert and sslkey must be given together".into()),
    }
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    read.map_err(|error| format!("{}: {error}", file.display()))
}

fn text(error: Error) -> String {
    error.to_string()
}

#[derive(Debug)]
struct Verifier {
    /// Checks who signed the certificate. If `None`, any certificate is accepted, and the connection is only encrypted.
    authorities: Option<Arc<dyn ServerCertVerifier>>,
    /// The certificates in `sslrootcert`. A server may show a self-signed one of these as its own.
    pinned: Vec<CertificateDer<'static>>,
    checks_name: bool,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let checked = match &self.authorities {
            None => Ok(()),
            Some(_) if self.pinned.contains(certificate) => {
                rustls::client::verify_server_name(&certificate.try_into()?, name)
            }
            Some(authorities) => authorities.verify_server_cert(certificate, intermediates, name, ocsp, now).map(drop),
        };
        match checked {
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if !self.checks_name => Ok(ServerCertVerified::assertion()),
            checked => checked.map(|()| ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signature(|| crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms()))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signature(|| crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms()))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms().supported_schemes()
    }
}

impl Verifier {
    fn algorithms(&self) -> crypto::WebPkiSupportedAlgorithms {
        self.provider.signature_verification_algorithms
    }

    /// A signature by a certificate that nobody vouches for proves nothing, and checking it would only refuse the old
    /// certificates that libpq takes.
    fn signature(
        &self,
        verify: impl FnOnce() -> Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.authorities.is_some() { verify() } else { Ok(HandshakeSignatureValid::assertion()) }
    }
}
