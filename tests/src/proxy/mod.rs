//! A proxy that stands between the product and each of its peers, and spoils the calls that its
//! rules name.

mod plan;
mod spoil;

use std::io;
use std::sync::{Arc, Mutex};

use reqwest::header::HeaderMap;
use reqwest::{Method, Url};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use self::plan::Plan;
pub use self::plan::{Rule, When};
use self::spoil::Reply;
pub use self::spoil::{Fault, Peer};

/// Closes its ports and connections when dropped.
pub struct Proxy {
    shared: Arc<Shared>,
    listeners: JoinSet<()>,
}

struct Shared {
    plan: Mutex<Plan>,
    strikes: watch::Sender<usize>,
    http: reqwest::Client,
}

struct Call {
    method: Method,
    /// The path and query.
    target: String,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Default for Proxy {
    fn default() -> Self {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        // A peer may close an idle connection, and that would be a fault that no rule asked for.
        let http = http.pool_max_idle_per_host(0).build().unwrap();
        let shared = Shared { plan: Mutex::default(), strikes: <_>::default(), http };
        Self { shared: Arc::new(shared), listeners: JoinSet::new() }
    }
}

impl Proxy {
    /// An address that leads to `upstream`'s origin, as a base URL or as an HTTP proxy.
    pub async fn front(&mut self, peer: Peer, upstream: &str) -> String {
        let upstream = Url::parse(upstream).unwrap().origin().ascii_serialization();
        assert!(upstream.starts_with("http://127.0.0.1:"), "{upstream} is not on loopback");
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = self.shared.clone();
        self.listeners.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let (shared, upstream) = (shared.clone(), upstream.clone());
                connections.spawn(async move { shared.serve(peer, &upstream, stream).await });
            }
        });
        url
    }

    /// Replaces the rules, and counts calls and strikes from nothing. No rules mend everything.
    pub fn follow(&self, rules: &[Rule]) {
        *self.shared.plan.lock().unwrap() = Plan::new(rules);
        self.shared.strikes.send_replace(0);
    }

    /// How many calls were made, but for those that found a queue empty.
    pub fn calls(&self) -> usize {
        self.shared.plan.lock().unwrap().calls
    }

    /// How many calls were spoilt.
    pub fn strikes(&self) -> usize {
        *self.shared.strikes.borrow()
    }

    /// Returns once a call has been spoilt, and has had whatever effect its fault allows.
    pub async fn struck(&self) {
        self.shared.strikes.subscribe().wait_for(|strikes| *strikes > 0).await.unwrap();
    }
}

impl Shared {
    async fn serve(&self, peer: Peer, upstream: &str, stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut stream = BufReader::new(stream);
        while let Some(call) = Call::read(&mut stream).await? {
            let (fault, reply) = match call.is_poll() {
                true => self.poll(peer, upstream, call).await?,
                false => self.pass(peer, upstream, call).await?,
            };
            let Some(fault) = fault else {
                reply.send(stream.get_mut()).await?;
                continue;
            };
            self.strikes.send_modify(|strikes| *strikes += 1);
            if !fault.answer(peer, reply, stream.get_mut()).await? {
                break;
            }
        }
        Ok(())
    }

    async fn pass(&self, peer: Peer, to: &str, call: Call) -> io::Result<(Option<Fault>, Reply)> {
        let fault = self.plan.lock().unwrap().judge(peer, &call);
        Ok(match fault.is_none_or(Fault::arrives) {
            true => (fault, self.forward(to, &call).await?),
            false => (fault, Reply::default()),
        })
    }

    /// How often a queue is found empty depends on timing alone, so only an outage meets those calls.
    async fn poll(&self, peer: Peer, to: &str, call: Call) -> io::Result<(Option<Fault>, Reply)> {
        let outage = self.plan.lock().unwrap().outage(peer);
        if outage.is_some_and(|fault| !fault.arrives()) {
            return Ok((outage, Reply::default()));
        }
        // During a long poll, moto overlooks a message whose hiding runs out.
        let mut body: Value = serde_json::from_slice(&call.body)?;
        body["WaitTimeSeconds"] = 1.into();
        let call = Call { body: body.to_string().into(), ..call };
        let reply = self.forward(to, &call).await?;
        let found = String::from_utf8_lossy(&reply.body).contains("ReceiptHandle");
        Ok((found.then(|| self.plan.lock().unwrap().judge(peer, &call)).flatten(), reply))
    }

    async fn forward(&self, upstream: &str, call: &Call) -> io::Result<Reply> {
        let request = self.http.request(call.method.clone(), format!("{upstream}{}", call.target));
        let request = request.headers(call.headers.clone()).body(call.body.clone());
        let response = request.send().await.map_err(io::Error::other)?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Reply {
            status,
            headers,
            body: response.bytes().await.map_err(io::Error::other)?.into(),
        })
    }
}

impl Call {
    /// `None` when the client has closed the connection.
    async fn read(stream: &mut BufReader<TcpStream>) -> io::Result<Option<Self>> {
        let mut lines = stream.lines();
        let Some(first) = lines.next_line().await? else { return Ok(None) };
        let mut words = first.split(' ');
        let (method, target) = (words.next().unwrap().parse().unwrap(), words.next().unwrap());
        // A client that takes this for an HTTP proxy names the origin too.
        let target = match target.strip_prefix("http://").and_then(|rest| rest.split_once('/')) {
            Some((_, path)) => format!("/{path}"),
            None => target.into(),
        };
        let (mut headers, mut body) = (HeaderMap::new(), Vec::new());
        while let Some(line) = lines.next_line().await?.filter(|line| !line.is_empty()) {
            let (name, value) = line.split_once(':').unwrap();
            let name: reqwest::header::HeaderName = name.parse().unwrap();
            match name.as_str() {
                "content-length" => body.resize(value.trim().parse().unwrap(), 0),
                "transfer-encoding" => panic!("the proxy takes no chunked requests"),
                "host" | "connection" => {}
                _ => drop(headers.append(name, value.trim().parse().unwrap())),
            }
        }
        lines.into_inner().read_exact(&mut body).await?;
        Ok(Some(Self { method, target, headers, body }))
    }

    fn operation(&self) -> &str {
        self.headers.get("x-amz-target").map_or("", |target| target.to_str().unwrap())
    }

    fn is_poll(&self) -> bool {
        self.operation().ends_with(".ReceiveMessage")
    }
}
