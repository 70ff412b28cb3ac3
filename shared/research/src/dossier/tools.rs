//! The analysts' tools. They take no arguments, so none can reach another stock or a later day.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Skill, Tool, ToolContext, ToolError};

use super::Dossier;

/// Those that quote what others have published.
const QUOTING: [&str; 3] = ["search_news", "search_analyst_reports", "analyze_risk"];

/// A tool's name and description belong to its type, so each needs a type of its own.
macro_rules! exhibits {
    ($($name:literal: $about:literal,)*) => {
        pub(crate) const NAMES: &[&str] = &[$($name),*];

        impl Dossier {
            /// Those of the analysts' tools that `names` lists, all bound to this stock and moment.
            pub(crate) fn tools(self: &Arc<Self>, names: &[&str]) -> Skill {
                let mut skill = Skill::new("dossier");
                $(if names.contains(&$name) {
                    #[doc = $about]
                    #[derive(Deserialize, JsonSchema)]
                    struct Args {}

                    struct Bound(Arc<Dossier>);

                    #[async_trait]
                    impl Tool for Bound {
                        type Args = Args;

                        const NAME: &'static str = $name;
                        const EFFECT: Effect = Effect::ReadOnly;

                        async fn run(&self, _: Args, _: &ToolContext) -> Result<Output, ToolError> {
                            let exhibit = self.0.exhibit($name).await.unwrap_or_default();
                            let data = json!({"missing": exhibit.missing});
                            Ok(Output::new(exhibit.text, data).untrusted(QUOTING.contains(&$name)))
                        }
                    }

                    skill = skill.with(Bound(self.clone()));
                })*
                skill
            }
        }
    };
}

exhibits! {
    "get_realtime_quote": "最新行情",
    "get_daily_history": "最近 20 根日线",
    "get_weekly_history": "最近 16 根周线",
    "get_fundamental": "估值和财报",
    "get_market_indices": "大盘指数",
    "get_macro_data": "中国宏观数据",
    "analyze_trend": "趋势、均线、量比、MACD 和 RSI",
    "get_bollinger": "布林带",
    "calculate_score": "技术面量化评分及各分项",
    "search_news": "新闻和公告",
    "search_analyst_reports": "券商研报和评级",
    "run_backtest": "五种常用策略近一年的回测",
    "analyze_risk": "波动、回撤、ST、停牌和利空公告",
}
