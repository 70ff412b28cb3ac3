//! SQS, SSM and DynamoDB on loopback over TLS. They answer at once, and keep nothing.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::http::HeaderMap;
use axum::serve::Listener;
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::server::TlsStream;
use xclaw_testkit::aws;

const SYSTEM_ROOTS: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

pub(crate) struct AwsOverTls {
    url: String,
    roots: NamedTempFile,
    queued: Arc<AtomicUsize>,
}

impl AwsOverTls {
    /// SSM holds `parameters`, in any folder.
    pub(crate) async fn start(parameters: BTreeMap<String, String>) -> Self {
        let (acceptor, roots) = certify();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let queued = Arc::new(AtomicUsize::new(0));
        let count = queued.clone();
        let answer = move |headers: HeaderMap, body: String| async move {
            let reply = match headers["x-amz-target"].to_str().unwrap() {
                "AmazonSSM.GetParameters" => look_up(&parameters, &body),
                "AmazonSQS.SendMessage" => {
                    json!({ "MessageId": count.fetch_add(1, Ordering::Relaxed).to_string() })
                }
                _ => json!({}),
            };
            reply.to_string()
        };
        let router = Router::new().fallback(answer);
        tokio::spawn(axum::serve(TlsListener(listener, acceptor), router).into_future());
        Self { url, roots, queued }
    }

    /// With these a function keeps its data here.
    pub(crate) fn variables(&self) -> BTreeMap<String, String> {
        let own = [
            ("SSL_CERT_FILE", self.roots.path().display().to_string()),
            ("XCLAW_STORE", "dynamodb".into()),
            ("XCLAW_QUEUE_URL", format!("{}/turns.fifo", self.url)),
            ("XCLAW_PUSH_QUEUE_URL", format!("{}/pushes.fifo", self.url)),
            ("XCLAW_DEAD_LETTER_QUEUE_URL", format!("{}/dead.fifo", self.url)),
            ("XCLAW_S3_BUCKET", "xclaw".into()),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value));
        aws::variables(&self.url).into_iter().chain(own).collect()
    }

    pub(crate) fn queued(&self) -> usize {
        self.queued.load(Ordering::Relaxed)
    }
}

fn look_up(parameters: &BTreeMap<String, String>, request: &str) -> Value {
    let request: Value = serde_json::from_str(request).unwrap();
    let found = request["Names"].as_array().unwrap().iter().filter_map(|name| {
        let value = parameters.get(name.as_str()?.rsplit('/').next()?)?;
        Some(json!({ "Name": name, "Value": value }))
    });
    json!({ "Parameters": found.collect::<Vec<_>>() })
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

struct TlsListener(TcpListener, TlsAcceptor);

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = self.0.accept().await.unwrap();
            stream.set_nodelay(true).unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
