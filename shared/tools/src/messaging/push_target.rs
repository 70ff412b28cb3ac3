//! `push_target`.

use std::time::Duration;

use async_trait::async_trait;
use minijinja::context;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Initiator, Output, Risk, Tool, ToolContext, ToolError};
use xclaw_channels::outbox::{Delivery, Kind, Letter};
use xclaw_channels::{Target, Targets};
use xclaw_core::id;

use crate::template::render;

pub(super) struct PushTarget(pub Targets);

/// 管理推送目标（把通知发到手机）：飞书、企业微信、钉钉群机器人，Server酱、PushPlus、Bark。
/// 不要索要地址或 key，请用户自己发送 /push add 名称 地址
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    action: Action,
    /// 目标的名称，list 以外都要
    name: Option<String>,
    /// add：机器人的地址，或服务的 key
    url: Option<String>,
    /// add：飞书、钉钉机器人的签名密钥
    secret: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    List,
    Add,
    Test,
    Remove,
}

#[async_trait]
impl Tool for PushTarget {
    type Args = Args;
    const NAME: &'static str = "push_target";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::Medium;
    /// A test may wait a minute for its place in the service's rate.
    const TIMEOUT: Duration = Duration::from_secs(120);

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let ToolContext { db, owner, .. } = context;
        let name = args.name.as_deref().unwrap_or_default().trim();
        match args.action {
            Action::List => {
                let targets: Vec<_> = self.0.list(db, owner).await?.iter().map(item).collect();
                let text = render("push_targets", context!(targets => Serde(&targets)))?;
                Ok(Output::new(text, json!({ "targets": targets })))
            }
            // Or a page that the model has read could have holdings sent to a stranger.
            Action::Add if context.initiator != Initiator::Person => {
                Err(ToolError::new("推送目标只能由用户本人添加：请用户发送 /push add 名称 地址。"))
            }
            Action::Add => {
                let url = args.url.unwrap_or_default();
                let added = self.0.add(db, owner, name, &url, args.secret.as_deref()).await?;
                let target = added.map_err(|why| ToolError::new(why.to_string()))?;
                let service = target.service().title();
                let text =
                    format!("已添加推送目标：{name}（{service}）。发送 /push test {name} 试一试。");
                Ok(Output::new(text, item(&target)))
            }
            Action::Test => test(&self.find(name, context).await?, context).await,
            Action::Remove if self.0.remove(db, owner, name).await? => {
                Ok(Output::new(format!("已移除推送目标：{name}"), json!({ "name": name })))
            }
            Action::Remove => {
                self.find(name, context).await?;
                Err(ToolError::new("这个目标写在配置的 push_targets 里，只能在那里移除。"))
            }
        }
    }
}

impl PushTarget {
    /// The error leaves `name` out, as it may be a key in the wrong place.
    async fn find(&self, name: &str, context: &ToolContext) -> Result<Target, ToolError> {
        let found = self.0.find(&context.db, &context.owner, name).await?;
        found.ok_or_else(|| ToolError::new("没有这个名称的推送目标，可用 /push 查看。"))
    }
}

async fn test(target: &Target, context: &ToolContext) -> Result<Output, ToolError> {
    let (name, outbox) = (target.name(), target.outbox(&context.db, &context.owner));
    // PushPlus refuses a text that it has just had.
    let mark = format!("{:016x}", id::unique());
    let shown = xclaw_core::text::split_at_char(&mark, 4).0;
    let text = format!("XClaw 测试消息 {shown}\n\n收到这条消息，说明推送可以使用。");
    let letter =
        Letter { id: format!("test-{mark}"), kind: Kind::Interim, text, attachments: Vec::new() };
    outbox.post(&letter).await?;
    outbox.flush().await?;
    match outbox.delivery(&letter.id).await? {
        Some(Delivery::Delivered) => {
            let text = format!("已向 {name} 发出测试消息 {shown}，请查收。");
            Ok(Output::new(text, json!({ "name": name, "sent": true })))
        }
        Some(Delivery::Kept(why) | Delivery::Lost(why)) => {
            Err(ToolError::new(format!("测试消息没能发到 {name}：{why}")))
        }
        _ => Err(ToolError::new(format!("{name} 还有别的消息没发完，测试消息排在它们后面。"))),
    }
}

fn item(target: &Target) -> Value {
    json!({
        "name": target.name(),
        "service": target.service(),
        "title": target.service().title(),
        "key": target.masked_key(),
        "own": target.is_own(),
    })
}
