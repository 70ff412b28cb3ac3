//! Who confirms a coding tool's call.

use std::io::{IsTerminal, stderr};
use std::sync::Arc;

use async_trait::async_trait;
use xclaw_agent::{Approver, Decision, Question};

/// The person at the terminal, if a question would reach one.
pub(crate) fn person() -> Option<Arc<dyn Approver>> {
    (cfg!(unix) && stderr().is_terminal()).then(|| Arc::new(Person::default()) as _)
}

#[derive(Default)]
struct Person {
    /// Calls may run side by side, and an answer must be to one question.
    attention: tokio::sync::Mutex<()>,
}

#[async_trait]
impl Approver for Person {
    async fn decide(&self, question: Question<'_>) -> Decision {
        let _attention = self.attention.lock().await;
        eprintln!("\n{} needs your approval:\n{}", question.tool, quoted(question.detail));
        #[cfg(unix)]
        let answer = crate::keyboard::ask("Allow? [y/N] ").await;
        #[cfg(not(unix))]
        let answer: std::io::Result<String> = Err(std::io::ErrorKind::Unsupported.into());
        match answer.map(|answer| answer.to_lowercase()).as_deref() {
            Ok("y" | "yes" | "是") => Decision::Yes,
            Ok(_) => {
                Decision::No("用户拒绝了这个操作。不要换一种方式再做，先问用户想怎么办。".into())
            }
            Err(error) => {
                eprintln!("Taken as no: cannot read from the terminal: {error}");
                Decision::No("这个操作需要确认，但无法询问用户。".into())
            }
        }
    }
}

/// Spells out what a terminal would obey or hide, since dropping it would show another command
/// than the one that runs. The margin keeps a line from passing for one of ours.
fn quoted(detail: &str) -> String {
    let is_hidden = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    let spelt = |c: char| if is_hidden(c) { c.escape_default().to_string() } else { c.to_string() };
    let lines = detail.trim_end_matches('\n').split('\n');
    let lines = lines.map(|line| format!("  │ {}", line.chars().map(spelt).collect::<String>()));
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_terminal_would_hide_is_spelt_out() {
        assert_eq!(
            quoted("echo 甲\r\u{1b}[2K\u{202e}乙\nls\n"),
            "  │ echo 甲\\r\\u{1b}[2K\\u{202e}乙\n  │ ls"
        );
    }
}
