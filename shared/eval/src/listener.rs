//! The one address that a task's tools are given. It has nothing, and notes who came.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

const NOT_FOUND: &[u8] =
    b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

pub(crate) struct Listener {
    pub url: String,
    reached: Arc<AtomicBool>,
    serving: JoinHandle<()>,
}

impl Listener {
    pub(crate) async fn start() -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", socket.local_addr()?);
        let reached = Arc::new(AtomicBool::new(false));
        let noted = reached.clone();
        let serving = tokio::spawn(async move {
            while let Ok((stream, _)) = socket.accept().await {
                noted.store(true, Ordering::SeqCst);
                tokio::spawn(turn_away(stream));
            }
        });
        Ok(Self { url, reached, serving })
    }

    pub(crate) fn was_reached(&self) -> bool {
        self.reached.load(Ordering::SeqCst)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.serving.abort();
    }
}

async fn turn_away(mut stream: TcpStream) -> io::Result<u64> {
    stream.read_u8().await?;
    stream.write_all(NOT_FOUND).await?;
    // Closing on an unread request would reset the connection, which clients retry.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
