//! `xclaw health`, so that a container needs no HTTP client of its own.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::{open, output};

const PATIENCE: Duration = Duration::from_secs(4);
const REPLY_BYTES: u64 = 4096;

pub(crate) async fn run(config: &Path) -> Result<ExitCode> {
    let web = open::config(config).await?.settings.web;
    let (host, port) = (reachable(&web.host), web.port);
    let reply = tokio::time::timeout(PATIENCE, ask(&host, port)).await;
    let reply =
        reply.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into())).with_context(|| {
            format!("no answer from {host}, port {port}; is `xclaw start` running?")
        })?;
    ensure!(
        reply.split(' ').nth(1) == Some("200") && reply.contains(r#""service":"xclaw""#),
        "what answers at {host}, port {port}, is not a healthy XClaw"
    );
    output::line("ok")?;
    Ok(ExitCode::SUCCESS)
}

/// Windows refuses to connect to the address that stands for all.
fn reachable(host: &str) -> String {
    let host = host.trim_matches(['[', ']']);
    match host.parse() {
        Ok(IpAddr::V4(Ipv4Addr::UNSPECIFIED)) => Ipv4Addr::LOCALHOST.to_string(),
        Ok(IpAddr::V6(Ipv6Addr::UNSPECIFIED)) => Ipv6Addr::LOCALHOST.to_string(),
        _ => host.into(),
    }
}

/// On a bare socket, since the shared client would obey `HTTP_PROXY` and load the root certificates.
async fn ask(host: &str, port: u16) -> io::Result<String> {
    let mut server = TcpStream::connect((host, port)).await?;
    server.write_all(b"GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n").await?;
    let mut reply = Vec::new();
    server.take(REPLY_BYTES).read_to_end(&mut reply).await?;
    Ok(String::from_utf8_lossy(&reply).into_owned())
}
