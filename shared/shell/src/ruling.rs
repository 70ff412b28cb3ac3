//! Whether a command runs at once, needs confirming or is denied.

use std::path::Path;
use std::time::Duration;

use xclaw_agent::Ruling;

use crate::Shell;
use crate::judge::Verdict;
use crate::shielding::names_secret;

const HISTORY_TIME: Duration = Duration::from_secs(10);
/// Prints the name of every file that is staged or was ever committed, in the folder `$1`.
const EVER_TRACKED: &str = "cd \"$1\" && git rev-parse 2> /dev/null || exit 0; git ls-files -z :/ && \
    git log --all --reflog --root -m --no-renames --diff-filter=A --name-only --format= -z";

impl Shell {
    /// The ruling on `command`, which is not run.
    pub async fn judge(&self, command: &str) -> Ruling {
        let verdict = self.verdict(command).await;
        if let Verdict::Forbidden(why) = verdict {
            return Ruling::Deny(why);
        }
        match (self.unconfined().await, verdict) {
            (Some(why), _) => {
                Ruling::Confirm(format!("{command}\n\n没有沙箱（{why}），命令将直接在本机运行。"))
            }
            (None, Verdict::Harmless { mut histories }) => {
                histories.dedup();
                for folder in histories {
                    if !self.has_clean_history(&folder).await {
                        return Ruling::Confirm(format!(
                            "{command}\n\n仓库的历史里可能有密钥文件。"
                        ));
                    }
                }
                Ruling::Allow
            }
            (None, _) => Ruling::Confirm(command.to_owned()),
        }
    }

    pub(crate) async fn verdict(&self, command: &str) -> Verdict {
        let (shell, script) = (self.clone(), command.to_owned());
        let verdict = tokio::task::spawn_blocking(move || shell.classify(&script)).await;
        verdict.unwrap_or_else(|_| Verdict::Forbidden("无法检查这条命令。".into()))
    }

    /// The sandbox masks a secret's file, but not git's copies of it.
    async fn has_clean_history(&self, folder: &Path) -> bool {
        let words = ["sh", "-c", EVER_TRACKED, "sh", &folder.to_string_lossy()].map(String::from);
        self.run_argv(&words, true, HISTORY_TIME).await.is_ok_and(|listed| {
            let names = String::from_utf8_lossy(&listed.stdout.bytes);
            listed.status.is_some_and(|status| status.success())
                && !listed.stdout.cut
                && !names.split(['\0', '\n', '/']).any(names_secret)
        })
    }
}
