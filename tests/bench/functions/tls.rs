//! TLS in front of the stand-ins.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

const SYSTEM_ROOTS: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

pub(crate) struct Tls {
    acceptor: TlsAcceptor,
    roots: NamedTempFile,
}

impl Tls {
    pub(crate) fn new() -> Self {
        let (acceptor, roots) = certify();
        Self { acceptor, roots }
    }

    /// For `SSL_CERT_FILE`.
    pub(crate) fn roots(&self) -> String {
        self.roots.path().display().to_string()
    }

    /// An `https://` address that leads to the server at the plain `url`.
    pub(crate) async fn front(&self, url: &str) -> String {
        let behind = url.strip_prefix("http://").unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let front = format!("https://{}", listener.local_addr().unwrap());
        let acceptor = self.acceptor.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(acceptor.clone(), client, behind.clone()));
            }
        });
        front
    }
}

async fn relay(acceptor: TlsAcceptor, client: TcpStream, behind: String) -> std::io::Result<()> {
    client.set_nodelay(true)?;
    let mut client = acceptor.accept(client).await?;
    let mut server = TcpStream::connect(behind).await?;
    server.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}

/// A throw-away authority. It joins the system's roots, as loading those is part of a start.
fn certify() -> (TlsAcceptor, NamedTempFile) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "XClaw benchmark");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let chain = vec![leaf.signed_by(&key, &authority).unwrap().der().clone()];
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let server = ServerConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, key);

    let system = SYSTEM_ROOTS.iter().find_map(|path| std::fs::read_to_string(path).ok());
    let system = system.expect("the system's root certificates were not found");
    let ours = BASE64_STANDARD.encode(authority.der());
    let bundle =
        format!("{system}\n-----BEGIN CERTIFICATE-----\n{ours}\n-----END CERTIFICATE-----\n");
    let roots = NamedTempFile::new().unwrap();
    std::fs::write(&roots, bundle).unwrap();
    (Arc::new(server.unwrap()).into(), roots)
}
