//! A real nginx, running a shipped file with only its addresses and paths replaced.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

pub(super) struct Nginx {
    pub url: String,
    address: SocketAddr,
    program: PathBuf,
    folder: TempDir,
    child: Option<Child>,
}

/// Each on a loopback address of its own, so that no other test takes the port meanwhile.
pub(super) fn free_address() -> SocketAddr {
    static NEXT: AtomicU8 = AtomicU8::new(1);
    let host = format!("127.0.1.{}:0", NEXT.fetch_add(1, Ordering::Relaxed));
    TcpListener::bind(host).unwrap().local_addr().unwrap()
}

#[track_caller]
pub(super) fn replaced(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "the file no longer has {old:?}");
    text.replace(old, new)
}

fn pem(label: &str, der: &[u8]) -> String {
    let lines: Vec<_> = der.chunks(48).map(|line| STANDARD.encode(line)).collect();
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

impl Nginx {
    /// With a certificate for its own address and for `names`. `None` without `TEST_NGINX`.
    pub(super) fn prepare(mut names: Vec<String>) -> Option<Self> {
        let program = std::env::var_os("TEST_NGINX")?.into();
        let (address, folder) = (free_address(), TempDir::new().unwrap());
        let nginx =
            Self { url: format!("https://{address}"), address, program, folder, child: None };
        names.push(address.ip().to_string());
        let made = rcgen::generate_simple_self_signed(names).unwrap();
        fs::write(nginx.certificate(), pem("CERTIFICATE", made.cert.der())).unwrap();
        let key = pem("PRIVATE KEY", &made.signing_key.serialize_der());
        fs::write(nginx.path("privkey.pem"), key).unwrap();
        Some(nginx)
    }

    pub(super) fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub(super) fn certificate(&self) -> String {
        self.path("fullchain.pem")
    }

    pub(super) async fn start(&mut self, site: &str) {
        let site = replaced(site, "listen 443 ", &format!("listen {} ", self.address));
        let site = replaced(&site, "/etc/ssl/xclaw/", &self.path(""));
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {};", self.path(kind)))
            .concat();
        let (config, pid) = (self.path("nginx.conf"), self.path("pid"));
        let whole = format!(
            "daemon off; master_process off; error_log stderr; pid {pid}; events {{}}\n\
             http {{ access_log off; {folders}\n{site}\n}}"
        );
        fs::write(&config, whole).unwrap();
        let log = fs::File::create(self.path("log")).unwrap();
        let mut command = Command::new(&self.program);
        command.args(["-p", &self.path(""), "-c", &config]).stdin(Stdio::null()).stderr(log);
        let mut child = command.kill_on_drop(true).spawn().unwrap();
        while TcpStream::connect(self.address).await.is_err() {
            assert!(child.try_wait().unwrap().is_none(), "{}", self.log());
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        self.child = Some(child);
    }

    pub(super) fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    /// A client at the address `from`, which trusts the certificate.
    pub(super) fn client(&self, from: &str) -> reqwest::Client {
        let root = reqwest::Certificate::from_pem(&fs::read(self.certificate()).unwrap()).unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([root]);
        client.local_address(from.parse().ok()).timeout(Duration::from_secs(90)).build().unwrap()
    }
}
