//! `确认导入 CODE` and `/confirm CODE`.

use xclaw_agent::{Ending, TurnError, TurnRequest};
use xclaw_finance::half_width;

use crate::{App, statement};

/// The code that follows `确认导入`, which may be empty. Any other words make it a sentence.
pub(super) fn code_in(message: &str) -> Option<String> {
    digits(message.trim_matches(is_decoration).strip_prefix("确认导入")?)
}

pub(super) fn digits(words: &str) -> Option<String> {
    let code = half_width(words.trim_matches(is_decoration));
    code.chars().all(|c| c.is_ascii_digit()).then_some(code)
}

/// What comes along when the line is copied from a reply.
fn is_decoration(c: char) -> bool {
    c.is_whitespace() || "“”\"「」`*:：。.!！".contains(c)
}

pub(super) async fn run(app: &App, request: &TurnRequest, code: &str) -> Result<Ending, TurnError> {
    let reply = || async move {
        let (outcome, changes) = statement::confirm(app.db(), &request.owner, code).await?;
        Ok((Ending::completed(outcome.text), changes))
    };
    app.0.engine.answer_with_changes(request, reply).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_and_a_code_confirm() {
        for typed in ["确认导入 123456", "“确认导入：１２３４５６”。", "**确认导入123456**"]
        {
            assert_eq!(code_in(typed).as_deref(), Some("123456"), "{typed}");
        }
        for sentence in ["不要确认导入 123456", "确认导入 123456 吗？", "确认导入 123456？", "确认"]
        {
            assert_eq!(code_in(sentence), None, "{sentence}");
        }
    }
}
