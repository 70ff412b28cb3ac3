//! `/ask`. It takes minutes, so it runs as a turn: queued, resumed and stopped like any other.

use serde_json::Map;
use xclaw_agent::Input;
use xclaw_core::settings::AnalysisMode;
use xclaw_finance::half_width;

use super::split;

pub(crate) const TOOL: &str = "stock_analysis";
pub(super) const USAGE: &str = "用法：/ask 名称或代码 [模式]，如 /ask 茅台 quick。模式有 quick（快速）、\
                                standard（标准）、full（完整）和 strategy（策略）。";
const IN_CHINESE: [&str; 4] = ["快速", "标准", "完整", "策略"];

/// `None` unless `said` is this command with a symbol.
pub(crate) fn input(said: &str) -> Option<Input> {
    let words = half_width(split(said).filter(|(name, _)| name == "ask")?.1);
    let mut words: Vec<_> = words.split([' ', ',', ':']).filter(|it| !it.is_empty()).collect();
    let last = words.last()?.to_lowercase();
    let mut modes = AnalysisMode::NAMED.iter().zip(IN_CHINESE);
    let mode = modes
        .find(|((name, _), chinese)| last == *name || last == *chinese)
        .map(|((name, _), _)| *name);
    words.truncate(words.len() - usize::from(mode.is_some()));
    let arguments =
        Map::from_iter([("symbol".into(), words.join(" ").into()), ("mode".into(), mode.into())]);
    (!words.is_empty()).then(|| Input::Command { said: said.into(), tool: TOOL.into(), arguments })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_last_word_may_be_a_mode() {
        let read = |said| match input(said) {
            Some(Input::Command { arguments, .. }) => {
                json!([arguments["symbol"], arguments["mode"]])
            }
            _ => json!(null),
        };
        assert_eq!(read("／ASK茅台　快速"), json!(["茅台", "quick"]));
        assert_eq!(read("/ask 万 科A"), json!(["万 科A", null]));
        assert_eq!(
            [read("/ask"), read("/ask full"), read("/asked x")],
            [json!(null), json!(null), json!(null)]
        );
    }
}
