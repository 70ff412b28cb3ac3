//! `bash` as a server offers it: every command is confirmed, even one that only reads.

use std::time::Duration;

use async_trait::async_trait;
use xclaw_agent::{Effect, Output, Risk, Ruling, Skill, Tool, ToolContext, ToolError};

use crate::Shell;
use crate::tool::{Args, Bash};

impl Shell {
    /// A skill with a `bash` that runs nothing unasked.
    pub fn confirming_all(self) -> Skill {
        Skill::new("shell").with(Confirming(Bash(self))).always_enabled()
    }
}

struct Confirming(Bash);

#[async_trait]
impl Tool for Confirming {
    type Args = Args;

    const NAME: &'static str = Bash::NAME;
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::High;
    const TIMEOUT: Duration = Bash::TIMEOUT;
    const UNTRUSTED: bool = true;

    async fn judge(&self, args: &Args, context: &ToolContext) -> Result<Ruling, ToolError> {
        Ok(match self.0.judge(args, context).await? {
            Ruling::Allow => Ruling::Confirm(args.command.clone()),
            ruling => ruling,
        })
    }

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        self.0.run(args, context).await
    }
}
