//! A connection to a server, in whichever dialect it speaks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};
use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, ClientRequest, ListToolsRequest,
    PaginatedRequestParams, ProtocolVersion,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RoleClient, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use serde_json::{Map, Value, json};
use url::Url;
use xclaw_core::http::{HttpError, is_loopback};
use xclaw_core::limits::REPLY_BYTES;

use super::child::{Child, Launcher};
use super::plain::Plain;
use crate::settings::{Address, Program};

const MOST_PAGES: usize = 50;
const MOST_REDIRECTS: usize = 3;

type Session = RunningService<RoleClient, ClientConfig>;

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("no answer within {} s", .0.as_secs_f64())]
    Late(Duration),
    /// A JSON-RPC error.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("HTTP {0}{advice}", advice = advice(*.0))]
    Status(StatusCode),
    #[error("{0}")]
    Other(String),
}

fn advice(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 | 403 => "; check its `headers`",
        300..=399 | 404 | 405 => "; check its `url`, which cannot be one for the old SSE transport",
        _ => "",
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::Refused(error.message.into()),
            ServiceError::TransportSend(error) => Self::Other(error.error.to_string()),
            error => Self::Other(error.to_string()),
        }
    }
}

pub(super) struct Connection {
    wire: Wire,
    retired: AtomicBool,
    /// Ends with the connection.
    _child: Option<Child>,
}

enum Wire {
    Standard(Session),
    Plain(Plain),
}

impl Connection {
    /// Also gives the tools. Only a list shows that the dialect fits, and the newest protocol
    /// takes some of a call's headers from it.
    pub(super) async fn open(
        address: &Address,
        launcher: &Launcher,
    ) -> Result<(Self, Vec<Value>), Fault> {
        match address {
            Address::Http { url, headers } => Self::over_http(url, headers).await,
            Address::Program(program) => {
                match Self::over_stdio(program, launcher, newest_first()).await {
                    Ok(opened) => Ok(opened),
                    // Older SDKs exit at a method that they do not know.
                    Err(_) => {
                        Self::over_stdio(program, launcher, ClientLifecycleMode::Initialize).await
                    }
                }
            }
        }
    }

    async fn over_http(url: &Url, headers: &HeaderMap) -> Result<(Self, Vec<Value>), Fault> {
        let client = http_client(url, headers)?;
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .max_json_response_size(REPLY_BYTES)
            .max_sse_event_size(REPLY_BYTES)
            .reinit_on_expired_session(true);
        let transport = StreamableHttpClientTransport::with_client(client.clone(), config);
        let standard = async {
            Self::listed(Wire::Standard(greet(transport, newest_first()).await?), None).await
        };
        let fault = match standard.await {
            Ok(opened) => return Ok(opened),
            Err(fault) => fault,
        };
        let plain = async {
            Self::listed(Wire::Plain(Plain::greet(client, url.clone()).await?), None).await
        };
        plain.await.map_err(|second| match second {
            Fault::Other(why) => Fault::Other(format!("{why} (as Streamable HTTP: {fault})")),
            second => second,
        })
    }

    async fn over_stdio(
        program: &Program,
        launcher: &Launcher,
        lifecycle: ClientLifecycleMode,
    ) -> Result<(Self, Vec<Value>), Fault> {
        let (child, output, input) = launcher.launch(program).map_err(Fault::Other)?;
        let transport = AsyncRwTransport::<RoleClient, _, _>::new(output, input)
            .with_max_line_length(REPLY_BYTES);
        match greet(transport, lifecycle).await {
            Ok(session) => Self::listed(Wire::Standard(session), Some(child)).await,
            Err(fault) => Err(Fault::Other(match child.last_words().await {
                Some(words) => format!("the program failed, after printing: {words}"),
                None => format!("the program did not answer as an MCP server ({fault})"),
            })),
        }
    }

    async fn listed(wire: Wire, child: Option<Child>) -> Result<(Self, Vec<Value>), Fault> {
        let connection = Self { wire, retired: false.into(), _child: child };
        let tools = connection.list().await?;
        Ok((connection, tools))
    }

    pub(super) fn is_open(&self) -> bool {
        !self.retired.load(Ordering::Relaxed)
            && !matches!(&self.wire, Wire::Standard(session) if session.is_transport_closed())
    }

    /// Calls that are under way go on, and the next one connects anew.
    pub(super) fn retire(&self) {
        self.retired.store(true, Ordering::Relaxed);
    }

    /// The tools as JSON, so that one wrong definition does not spoil the rest.
    pub(super) async fn list(&self) -> Result<Vec<Value>, Fault> {
        let (mut tools, mut cursor) = (Vec::new(), None);
        for _ in 0..MOST_PAGES {
            let params = PaginatedRequestParams::default().with_cursor(cursor);
            let page = match &self.wire {
                Wire::Plain(plain) => plain.request("tools/list", json!(params)).await?,
                Wire::Standard(session) => {
                    let request = ListToolsRequest::with_param(params);
                    json!(session.send_request(ClientRequest::ListToolsRequest(request)).await?)
                }
            };
            let listless = || Fault::Other("its answer to tools/list has no `tools`".into());
            tools.extend_from_slice(page["tools"].as_array().ok_or_else(listless)?);
            cursor = page["nextCursor"].as_str().filter(|it| !it.is_empty()).map(String::from);
            if cursor.is_none() {
                return Ok(tools);
            }
        }
        Err(Fault::Other(format!("its list of tools has more than {MOST_PAGES} pages")))
    }

    pub(super) async fn call(&self, name: &str, args: &Map<String, Value>) -> Result<Value, Fault> {
        let params = CallToolRequestParams::new(name.to_owned()).with_arguments(args.clone());
        match &self.wire {
            Wire::Plain(plain) => plain.request("tools/call", json!(params)).await,
            Wire::Standard(session) => Ok(json!(session.call_tool(params).await?)),
        }
    }
}

fn newest_first() -> ClientLifecycleMode {
    let preferred_versions = vec![ProtocolVersion::LATEST];
    ClientLifecycleMode::Auto { preferred_versions, legacy_version: None }
}

async fn greet<E: std::error::Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
) -> Result<Session, Fault> {
    let config = ClientConfig::new(ClientCapabilities::default(), crate::identity())
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let session = serve_client_with_lifecycle(config, transport, lifecycle).await;
    session.map_err(|error| match error {
        ClientInitializeError::TransportError { error, .. } => {
            Fault::Other(error.error.to_string())
        }
        error => Fault::Other(error.to_string()),
    })
}

/// Many servers redirect `/mcp` to `/mcp/`. The headers hold keys, so they follow no further.
fn http_client(url: &Url, headers: &HeaderMap) -> Result<Client, HttpError> {
    let origin = url.origin();
    let redirects = Policy::custom(move |hop| {
        let keeps_body = matches!(hop.status().as_u16(), 307 | 308);
        match keeps_body && hop.url().origin() == origin && hop.previous().len() <= MOST_REDIRECTS {
            true => hop.follow(),
            false => hop.stop(),
        }
    });
    // A call is never repeated, so it must not meet a connection that died while Lambda was frozen.
    let builder = Client::builder().pool_max_idle_per_host(0);
    let builder = builder.default_headers(headers.clone()).redirect(redirects);
    let local = url.host().is_some_and(|host| is_loopback(&host));
    Ok(if local { builder.no_proxy() } else { builder }.build()?)
}
