//! `/backtest`.

use serde_json::{Map, Value};
use xclaw_agent::Ending;
use xclaw_core::OwnerId;
use xclaw_core::db::DbError;
use xclaw_finance::half_width;

use crate::App;

pub(super) const TOOL: &str = "stock_backtest";
const USAGE: &str = include_str!("../../templates/backtest_usage.md");

pub(super) async fn run(app: &App, owner: &OwnerId, words: &str) -> Result<Ending, DbError> {
    let Some(args) = arguments(words) else { return Ok(Ending::completed(USAGE.trim_end())) };
    let outcome = app.run_tool(owner.clone(), TOOL, args).await?;
    let mut ending = Ending::completed(outcome.text);
    ending.attachments = outcome.attachments;
    Ok(ending)
}

/// `None` if a word is not understood or says again what another did.
fn arguments(words: &str) -> Option<Map<String, Value>> {
    let words = half_width(words);
    let mut words =
        words.trim_start_matches(':').split([' ', ',', '、']).filter(|it| !it.is_empty());
    let mut args = Map::from_iter([("symbol".into(), words.next()?.into())]);
    for word in words {
        let word = word.to_lowercase();
        let (name, value) = match (word.as_str(), word.split_once('=')) {
            ("sma_cross" | "sma" | "ma" | "均线", _) => ("strategy", "sma_cross".into()),
            ("rsi" | "macd", _) => ("strategy", word.as_str().into()),
            ("bollinger" | "boll" | "布林", _) => ("strategy", "bollinger".into()),
            ("breakout" | "突破", _) => ("strategy", "breakout".into()),
            ("sweep" | "寻优", _) => ("sweep", true.into()),
            (_, Some(("market", market))) => ("market", market.to_uppercase().into()),
            (_, Some((name, date))) if name.ends_with("_date") => (name, date.into()),
            (_, Some((name, value))) => {
                (name, value.parse().unwrap_or_else(|_| Value::from(value)))
            }
            (date, None) if date.len() >= 8 && date.starts_with(['1', '2']) => (
                if args.contains_key("start_date") { "end_date" } else { "start_date" },
                date.into(),
            ),
            _ => return None,
        };
        if args.insert(name.into(), value).is_some() {
            return None;
        }
    }
    Some(args)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn words_become_the_tools_arguments() {
        assert_eq!(
            json!(arguments("茅台　布林，20240102 2025/6/30 boll_width＝1.5 costs=false 寻优")),
            json!({
                "symbol": "茅台", "strategy": "bollinger", "start_date": "20240102",
                "end_date": "2025/6/30", "boll_width": 1.5, "costs": false, "sweep": true,
            })
        );
    }

    #[test]
    fn a_word_that_is_not_understood_is_never_ignored() {
        for words in
            ["", "茅台 五粮液", "茅台 5 20", "茅台 rsi macd", "茅台 20240102 20240103 20240104"]
        {
            assert_eq!(arguments(words), None, "{words}");
        }
    }
}
