//! The layouts of tools' results, which are files in `templates/`.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};
use xclaw_agent::ToolError;

const FILES: &[(&str, &str)] = &[
    ("stock_quote", include_str!("../templates/stock_quote.j2")),
    ("etf_premium_analysis", include_str!("../templates/etf_premium_analysis.j2")),
    ("stock_correlation", include_str!("../templates/stock_correlation.j2")),
    ("stock_gap_analysis", include_str!("../templates/stock_gap_analysis.j2")),
    ("stock_liquidity", include_str!("../templates/stock_liquidity.j2")),
    ("watchlist", include_str!("../templates/watchlist.j2")),
    ("push_targets", include_str!("../templates/push_targets.j2")),
    ("market_error", include_str!("../templates/market_error.j2")),
    ("portfolio_change", include_str!("../templates/portfolio_change.j2")),
    ("portfolio_history", include_str!("../templates/portfolio_history.j2")),
    ("portfolio_view", include_str!("../templates/portfolio_view.j2")),
    ("other_meanings", include_str!("../templates/other_meanings.j2")),
    ("bars_header", include_str!("../templates/bars_header.j2")),
    ("stock_indicators", include_str!("../templates/stock_indicators.j2")),
    ("stock_backtest", include_str!("../templates/stock_backtest.j2")),
    ("backtest_file", include_str!("../templates/backtest_file.j2")),
    ("exchange_rate", include_str!("../templates/exchange_rate.j2")),
    ("trading_calendar", include_str!("../templates/trading_calendar.j2")),
    ("stock_history", include_str!("../templates/stock_history.j2")),
    ("research_gaps", include_str!("../templates/research_gaps.j2")),
    ("stock_fundamentals", include_str!("../templates/stock_fundamentals.j2")),
    ("stock_news", include_str!("../templates/stock_news.j2")),
    ("search_analyst_reports", include_str!("../templates/search_analyst_reports.j2")),
    ("market_overview", include_str!("../templates/market_overview.j2")),
    ("get_macro_data", include_str!("../templates/get_macro_data.j2")),
    ("stock_zt_pool", include_str!("../templates/stock_zt_pool.j2")),
];
const MOST_NAMES: usize = 8;

static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| Templates::new(FILES));

pub(crate) fn render(name: &str, context: Value) -> Result<String, ToolError> {
    TEMPLATES.render(name, context)
}

/// A set of layouts, with the filters for figures.
pub struct Templates(Result<Environment<'static>, minijinja::Error>);

impl Templates {
    /// From each one's name and source.
    pub fn new(files: &[(&'static str, &'static str)]) -> Self {
        Self(templates(files))
    }

    /// Lets `add` give it more filters.
    pub fn with(mut self, add: fn(&mut Environment<'static>)) -> Self {
        self.0.iter_mut().for_each(add);
        self
    }

    pub fn render(&self, name: &str, context: Value) -> Result<String, ToolError> {
        let broken = |error: &minijinja::Error| ToolError::new(format!("结果模板有误：{error}"));
        let template = self.0.as_ref().map_err(broken)?.get_template(name);
        let text = template.and_then(|template| template.render(context));
        Ok(text.map_err(|error| broken(&error))?.trim().into())
    }
}

/// `files` by name, with the filters for figures and times.
pub fn templates(
    files: &[(&'static str, &'static str)],
) -> Result<Environment<'static>, minijinja::Error> {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).build()?);
    // A misspelt name must not drop a warning in silence.
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    crate::market::research::add_filters(&mut templates);
    templates.add_filter("plain", plain);
    templates.add_filter("names", names);
    for &(name, source) in files {
        templates.add_template(name, source)?;
    }
    Ok(templates)
}

/// A name such as `*ST样例`, or a stranger's title, must not act as Markdown.
fn plain(text: &str) -> String {
    let widen = |c: char| match c {
        '*' | '[' | ']' | '<' | '>' | '`' | '\\' | '~' | '_' => {
            char::from_u32(u32::from(c) + 0xfee0).unwrap_or(' ')
        }
        _ if c.is_control() => ' ',
        _ => c,
    };
    text.chars().map(widen).collect()
}

fn names(all: Vec<String>) -> String {
    let shown: Vec<_> = all.iter().take(MOST_NAMES).map(|name| plain(name)).collect();
    let more =
        if all.len() > MOST_NAMES { format!(" 等 {} 项", all.len()) } else { String::new() };
    shown.join("、") + &more
}
