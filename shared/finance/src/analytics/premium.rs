//! A fund's price against the value of what it holds.

use rust_decimal::{Decimal, RoundingStrategy};

use crate::{Board, Symbol};

/// Shanghai's ranges for cross-border ETFs. Shenzhen has none.
const CROSS_BORDER_CODES: [&str; 2] = ["513", "520"];
const CROSS_BORDER_WORDS: &str = "QDII 纳指 纳斯达克 纳100 标普 道琼斯 美国 日经 日本 东证 德国 法国 \
    沙特 巴西 印度 亚太 亚洲 东南亚 中韩 恒生 恒指 港 H股 中概 海外 全球 原油";

/// In per cent of `nav`, to two places. A discount is negative.
pub fn premium_pct(price: Decimal, nav: Decimal) -> Option<Decimal> {
    if price <= Decimal::ZERO || nav <= Decimal::ZERO {
        return None;
    }
    let pct = (price - nav).checked_mul(Decimal::ONE_HUNDRED)?.checked_div(nav)?;
    Some(pct.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero).normalize())
}

/// Whether a mainland fund's code or name suggests that it holds assets abroad or in Hong Kong.
pub fn may_be_cross_border(symbol: &Symbol, name: &str) -> bool {
    symbol.board() == Board::Fund
        && (CROSS_BORDER_CODES.iter().any(|range| symbol.code().starts_with(range))
            || CROSS_BORDER_WORDS.split_whitespace().any(|word| name.contains(word)))
}
