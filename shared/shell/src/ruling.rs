//! Whether a command runs at once, needs confirming or is denied.

use xclaw_agent::Ruling;

use crate::Shell;
use crate::judge::Verdict;

impl Shell {
    /// The ruling on `command`, which is not run.
    pub async fn judge(&self, command: &str) -> Ruling {
        let (shell, script) = (self.clone(), command.to_owned());
        let verdict = tokio::task::spawn_blocking(move || shell.classify(&script)).await;
        let verdict = verdict.unwrap_or_else(|_| Verdict::Forbidden("无法检查这条命令。".into()));
        if let Verdict::Forbidden(why) = verdict {
            return Ruling::Deny(why);
        }
        match (self.unconfined().await, verdict) {
            (Some(why), _) => {
                Ruling::Confirm(format!("{command}\n\n没有沙箱（{why}），命令将直接在本机运行。"))
            }
            (None, Verdict::Harmless) => Ruling::Allow,
            (None, _) => Ruling::Confirm(command.to_owned()),
        }
    }
}
