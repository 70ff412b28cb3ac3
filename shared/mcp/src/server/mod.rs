//! Our tools, for other programs.

mod post;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomRequest,
    CustomResult, ErrorCode, ListToolsResult, PaginatedRequestParams, ResourceContents,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, RoleServer, ServerInitializeError};
use rmcp::{ErrorData, ServerHandler};
use serde_json::{Map, Value};
use tokio::time::Instant;
use xclaw_agent::{Initiator, Registry, Risk, ToolContext, ToolError, ToolOutcome, Toolbox};
use xclaw_core::db::{Db, DbError};
use xclaw_core::repo::files;
use xclaw_core::{OwnerId, text};
use xclaw_llm::ToolDefinition;

pub use self::post::Post;

/// They serve our own model's short list and paged results. A client has neither.
const INTERNAL: [&str; 2] = ["find_tools", "read_more"];
/// In Base64 this stays under the 6 MB that a Lambda can answer with.
const INLINE_BYTES: usize = 3 << 20;

/// The tools as one owner may use them.
#[derive(Clone)]
pub struct Export {
    tools: Arc<Toolbox>,
    db: Db,
    owner: OwnerId,
    deadline: Option<Instant>,
}

impl Export {
    /// `tools` must not draw on [`crate::Servers`], or two programs that use each other would
    /// pass lists and calls round for ever.
    pub fn new(tools: Arc<Toolbox>, db: Db, owner: OwnerId) -> Self {
        Self { tools, db, owner, deadline: None }
    }

    /// A call that is still running at `deadline` is given up, in time to say so.
    pub fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    /// Serves standard input and output until the client leaves.
    pub async fn serve_stdio(self) -> std::io::Result<()> {
        match rmcp::serve_server(self, rmcp::transport::stdio()).await {
            Ok(session) => Ok(session.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(std::io::Error::other(error)),
        }
    }

    async fn run(&self, name: &str, args: Map<String, Value>) -> Result<CallToolResult, DbError> {
        let registry = self.tools.current().await;
        if !offered(&registry).any(|tool| tool.name == name) {
            return Ok(failure(format!("没有名为 {} 的工具。", text::abridge(name, 64))));
        }
        let mut context = ToolContext::of(self.owner.clone(), self.db.clone()).await?;
        // The client is someone's model, which what it has read can talk into things.
        context.initiator = Initiator::Model;
        self.result(registry.run(name, args, &context).await?).await
    }

    async fn result(&self, outcome: ToolOutcome) -> Result<CallToolResult, DbError> {
        let (mut content, mut room) = (vec![ContentBlock::text(outcome.text)], INLINE_BYTES);
        for file in outcome.attachments {
            let stored = files::load(&self.db, self.owner.principal(), &file.id).await?;
            let Some((bytes, kind)) = stored.filter(|(bytes, _)| bytes.len() <= room) else {
                let note = format!("附件 {} 太大，请从 /api/files/{} 下载。", file.name, file.id);
                content.push(ContentBlock::text(note));
                continue;
            };
            room -= bytes.len();
            let encoded = BASE64_STANDARD.encode(&bytes);
            content.push(if files::image_extension(&bytes).is_some() {
                ContentBlock::image(encoded, kind)
            } else {
                let uri = format!("xclaw:///files/{}", file.id);
                ContentBlock::resource(ResourceContents::blob(encoded, uri).with_mime_type(kind))
            });
        }
        let mut result = CallToolResult::success(content);
        result.is_error = Some(!outcome.ok);
        result.structured_content = Some(outcome.data).filter(Value::is_object);
        Ok(result)
    }
}

/// Even the administrator's client gets no high-risk tool.
fn offered(registry: &Registry) -> impl Iterator<Item = &ToolDefinition> {
    let safe = registry.definitions().filter(|(_, risk)| *risk != Risk::High);
    safe.map(|(tool, _)| tool).filter(|tool| !INTERNAL.contains(&tool.name.as_str()))
}

fn failure(text: impl Into<String>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}

impl ServerHandler for Export {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::default();
        capabilities.tools.get_or_insert_default().list_changed = Some(false);
        ServerConfig::new(capabilities).with_server_info(crate::identity())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let registry = self.tools.current().await;
        let tools = offered(&registry).map(|definition| {
            let ToolDefinition { name, description, input_schema } = definition;
            let schema = input_schema.as_object().cloned().unwrap_or_default();
            let mut tool = Tool::new(name.clone(), description.clone(), schema);
            tool.annotations = Some(ToolAnnotations::new().read_only(registry.only_reads(name)));
            tool
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let running = self.run(&call.name, call.arguments.unwrap_or_default());
        let outcome = match self.deadline {
            Some(deadline) => tokio::time::timeout_at(deadline, running).await,
            None => Ok(running.await),
        };
        Ok(CallToolResponse::Complete(match outcome {
            Ok(result) => result.unwrap_or_else(|error| failure(ToolError::from(error).text)),
            Err(_) => failure("超过了网关的时限，调用已中断；若它会改动数据，请先核实是否已生效。"),
        }))
    }

    /// A known method arrives here when its parameters cannot be read.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        let method = text::abridge(&request.method, 64);
        let (code, why) = match &*method {
            "initialize" | "tools/list" | "tools/call" => {
                (ErrorCode::INVALID_PARAMS, "Invalid params for")
            }
            _ => (ErrorCode::METHOD_NOT_FOUND, "No such method:"),
        };
        Err(ErrorData::new(code, format!("{why} {method}"), None))
    }
}
