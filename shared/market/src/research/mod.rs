//! What there is to know beside prices: fundamentals, news, analysts' views, the state of a market
//! and of the economy.
//!
//! A result is made of parts that are fetched, cached and lost apart from each other. Each comes
//! as [`Fetched`], with its source and time, or as a [`Gap`] that says why it is missing.

mod datacenter;
mod distributions;
mod economy;
mod fundamentals;
mod json;
mod limit_up;
mod net_value;
mod news;
mod overview;
mod part;
mod prose;
mod reports;
mod values;
mod yahoo;

use xclaw_finance::{Board, Symbol};

pub use distributions::Distribution;
pub use economy::{Economy, MacroIndicator, Observation, Series};
pub use fundamentals::{Fundamentals, Results, Span, Statements, Trailing, Valuation};
pub use limit_up::{LimitUp, LimitUpPool};
pub use net_value::NetValue;
pub use news::{Bulletin, News, Recency, Stories, Story};
pub use overview::{Breadth, IndexLevel, Mover, Overview, Ranking, Turnover};
pub use part::{Fetched, Gap, Part};
pub use reports::{Consensus, Coverage, Report};
pub use values::{Figure, Moment};
pub(crate) use yahoo::YahooSession;

fn is_company(symbol: &Symbol) -> bool {
    !matches!(symbol.board(), Board::Index | Board::Fund | Board::Bond | Board::Other)
}

/// The address of a PDF at Eastmoney.
fn document(kind: &str, code: &serde_json::Value) -> Option<String> {
    let code = code.as_str().filter(|code| (1..=40).contains(&code.len()))?;
    let plain = code.bytes().all(|byte| byte.is_ascii_alphanumeric());
    plain.then(|| format!("https://pdf.dfcfw.com/pdf/{kind}_{code}_1.pdf"))
}
