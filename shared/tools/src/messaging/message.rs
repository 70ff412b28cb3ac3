//! `message`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_channels::Channels;
use xclaw_channels::outbox::{Delivery, Kind, Letter, Outbox};
use xclaw_core::id;

const MOST_CHARS: usize = 500;

pub(super) struct Message(pub Channels);

/// 在最终回答之前，先给当前对话发一条简短的进度消息
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    content: String,
}

#[async_trait]
impl Tool for Message {
    type Args = Args;
    const NAME: &'static str = "message";
    const EFFECT: Effect = Effect::Outside;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let text = args.content.trim().to_owned();
        if !(1..=MOST_CHARS).contains(&text.chars().count()) {
            return Err(ToolError::new(format!(
                "content 须为 1 到 {MOST_CHARS} 个字符；更长的内容请写进最终回答。"
            )));
        }
        let Some(channel) = self.0.get(context.speaker.principal().channel()) else {
            let said = "已显示给正在等待的用户。只看最终回答的用户看不到它，要点请再写一遍。";
            return Ok(Output::new(said, json!({ "sent": true })).with_aside(text));
        };
        let outbox = Outbox::of_chat(&context.db, &context.speaker, channel.sender());
        let id = format!("interim-{:016x}", id::unique());
        let letter = Letter { id, kind: Kind::Interim, text, attachments: Vec::new() };
        outbox.post(&letter).await?;
        outbox.flush().await?;
        match outbox.delivery(&letter.id).await? {
            Some(Delivery::Delivered) => Ok(Output::new("已发送。", json!({ "sent": true }))),
            _ => Err(ToolError::new("这条消息现在发不出去。不要重试，请把要点写进最终回答。")),
        }
    }
}
