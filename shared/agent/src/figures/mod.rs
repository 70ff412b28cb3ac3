//! Finding prices in a reply that the model cannot have got from a tool or from the user.

mod scan;

use scan::Figure;
use serde_json::Value;

use crate::plan;

const CURRENCY_AFTER: [&str; 13] = [
    "元",
    "块",
    "港元",
    "港币",
    "美元",
    "美金",
    "人民币",
    "刀",
    "CNY",
    "RMB",
    "HKD",
    "USD",
    "yuan",
];
const CURRENCY_BEFORE: [&str; 7] = ["¥", "￥", "$", "CNY", "RMB", "HKD", "USD"];
const PRICE_WORDS: [&str; 24] = [
    "价", "价格", "价位", "点位", "收盘", "开盘", "最高", "最低", "昨收", "前收", "今开", "报",
    "报收", "收于", "止损", "止盈", "目标", "支撑", "压力", "阻力", "成本", "突破", "跌破",
    "price",
];
const MOVES: [&str; 4] = ["涨到", "跌到", "涨至", "跌至"];
/// What may stand between such a word and its number.
const LINKS: &str = "为是在约大概达于位设至到了的:：=*_ \u{3000}";
/// A number followed by one of these counts something else.
const OTHER_UNITS: &str = "%％‰年月日号天周季时分秒股手份倍个只家次条项名位档笔成折";
const HEDGES: [&str; 8] = ["约", "近", "左右", "附近", "上下", "多", "余", "一线"];

/// The numbers that a reply may rely on.
#[derive(Default)]
pub(crate) struct Evidence(Vec<f64>);

impl Evidence {
    pub(crate) fn add_text(&mut self, text: &str) {
        // A plan is the model's own words, wherever it is shown.
        let figures = plan::text_around(text).flat_map(scan::figures);
        // A change of 2.88% is no evidence for a price of 2.88.
        let amounts = figures.filter(|figure| !figure.after.starts_with(['%', '％']));
        self.0.extend(amounts.map(|figure| figure.value));
    }

    pub(crate) fn add_data(&mut self, data: &Value) {
        match data {
            Value::Number(number) => self.0.extend(number.as_f64().map(f64::abs)),
            Value::Array(items) => items.iter().for_each(|item| self.add_data(item)),
            Value::Object(fields) => {
                fields
                    .iter()
                    .filter(|(name, _)| !name.ends_with("_pct"))
                    .for_each(|(_, value)| self.add_data(value));
            }
            Value::Null | Value::Bool(_) | Value::String(_) => {}
        }
    }

    pub(crate) fn add_numbers(&mut self, numbers: &[f64]) {
        self.0.extend(numbers);
    }

    /// The numbers in `text` that this evidence supports.
    pub(crate) fn vouch_for(&self, text: &str) -> Vec<f64> {
        let supported =
            scan::figures(text).filter(|figure| figure.value.is_finite() && self.supports(figure));
        supported.map(|figure| figure.value).collect()
    }

    fn supports(&self, figure: &Figure) -> bool {
        let hedged = HEDGES.iter().any(|hedge| {
            figure.before.trim_end_matches([' ', '为', '在', '*']).ends_with(hedge)
                || figure
                    .after
                    .trim_start_matches(['元', '点', '港', '美', ' ', '*'])
                    .starts_with(hedge)
        });
        // 1300 may be 1303.38 rounded, but 2000 is no way to say 1600.
        let leeway =
            (figure.round_step / 2.0).min(figure.value * if hedged { 0.02 } else { 0.003 });
        let noise = figure.value * 1e-12;
        self.0.iter().any(|known| {
            let excess = known - figure.value;
            let cut_short = excess > 0.0
                && excess < figure.step - noise
                && (hedged || excess < figure.value * 0.005);
            cut_short || excess.abs() <= (figure.step / 2.0).max(leeway) + noise
        })
    }
}

/// The prices and sums of money in `reply` that match nothing in the evidence, as they were written.
/// `evidence` is gathered only if there are any to check.
pub(crate) fn unchecked(reply: &str, evidence: impl FnOnce() -> Evidence) -> Vec<&str> {
    let mut distinct = Vec::new();
    for figure in each_unchecked(reply, evidence) {
        if !distinct.contains(&figure) {
            distinct.push(figure);
        }
    }
    distinct
}

/// `text`, with `mask` in place of each price or sum of money that `evidence` does not have.
pub fn mask_unchecked(text: &str, evidence: &str, mask: &str) -> String {
    let gather = || {
        let mut known = Evidence::default();
        known.add_text(evidence);
        known
    };
    let mut masked = text.to_owned();
    for figure in each_unchecked(text, gather).into_iter().rev() {
        let start = figure.as_ptr().addr() - text.as_ptr().addr();
        masked.replace_range(start..start + figure.len(), mask);
    }
    masked
}

/// Slices of `reply`, in order.
fn each_unchecked(reply: &str, evidence: impl FnOnce() -> Evidence) -> Vec<&str> {
    let mut claims = Vec::new();
    let mut headings: Vec<&str> = Vec::new();
    for line in reply.lines().map(str::trim) {
        if !line.starts_with('|') {
            headings.clear();
            claims.extend(prices(line, false));
            continue;
        }
        let cells: Vec<_> = line.split('|').collect();
        if headings.is_empty() {
            headings.clone_from(&cells);
        }
        let row_of_prices = cells.get(1).is_some_and(|label| names_a_price(label));
        for (column, cell) in cells.iter().enumerate() {
            let labelled = headings.get(column).is_some_and(|heading| names_a_price(heading));
            claims.extend(prices(cell, labelled || row_of_prices && column > 1));
        }
    }
    if claims.is_empty() {
        return Vec::new();
    }
    let evidence = evidence();
    claims.iter().filter(|claim| !evidence.supports(claim)).map(|claim| claim.written).collect()
}

/// `labelled` says that a table's heading calls the text a price.
fn prices(text: &str, labelled: bool) -> Vec<Figure<'_>> {
    let figures: Vec<_> = scan::figures(text).collect();
    let mut is_price: Vec<_> = figures.iter().map(|figure| is_price(figure, labelled)).collect();
    // The two ends of a range share one word or unit.
    for (at, pair) in figures.windows(2).enumerate() {
        let between = pair[0].after.len() - pair[1].after.len() - pair[1].written.len();
        let link = pair[0].after.get(..between).unwrap_or_default().trim();
        if ["-", "~", "～", "—", "–", "至", "到"].contains(&link) {
            let both = is_price[at + 1] || is_price[at] && !counts_something_else(&pair[1]);
            is_price[at..=at + 1].fill(both);
        }
    }
    std::iter::zip(figures, is_price)
        .filter_map(|(figure, is_price)| is_price.then_some(figure))
        .collect()
}

fn is_price(figure: &Figure, labelled: bool) -> bool {
    let after = figure.after.trim_start_matches([' ', '*', '多', '余']);
    let before = figure.before.trim_end_matches([' ', '*']);
    if CURRENCY_AFTER.iter().any(|unit| after.starts_with(unit)) && !after.starts_with("元旦")
        || CURRENCY_BEFORE.iter().any(|sign| before.ends_with(sign))
    {
        return figure.value > 0.0;
    }
    if after.starts_with('点') {
        // Index points, and not the hour or a count of things to say.
        return figure.value >= 100.0;
    }
    let lead = before.trim_end_matches([':', '：', ' ', '*']);
    let named = MOVES.iter().any(|word| lead.ends_with(word)) || names_a_price(lead);
    (labelled || named) && figure.value > 0.0 && !counts_something_else(figure)
}

fn counts_something_else(figure: &Figure) -> bool {
    let is_code = matches!(figure.written.len(), 5 | 6)
        && figure.written.starts_with('0')
        && !figure.written.contains('.');
    is_code || figure.after.trim_start_matches([' ', '*']).starts_with(|c| OTHER_UNITS.contains(c))
}

/// Whether `text` ends with a word for a price, perhaps with a unit in brackets or a linking word.
fn names_a_price(text: &str) -> bool {
    let text = text.trim_end_matches([' ', '*']);
    let text = text
        .strip_suffix([')', '）'])
        .and_then(|text| text.rsplit_once(['(', '（']))
        .map_or(text, |(name, _)| name);
    let text = text.trim_end_matches(|c| LINKS.contains(c));
    let is_other_word = ["评价", "溢价", "年报", "季报", "中报", "财报", "研报", "回报"]
        .iter()
        .any(|word| text.ends_with(word));
    !is_other_word && PRICE_WORDS.iter().any(|word| text.ends_with(word))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const RESULT: &str = "样例（600519.SH）最新价 1303.38 元，涨跌 -0.62（-7.77%），成交额 18.98 亿元，时间 2026-08-26 12:45:52；成本１８００";

    fn flagged(reply: &str) -> Vec<&str> {
        unchecked(reply, || {
            let mut evidence = Evidence::default();
            evidence.add_text(RESULT);
            evidence.add_data(&serde_json::json!({ "bars": [{ "amount": 1_897_848_430, "close": 4.756 }], "change_pct": -7.77 }));
            evidence
        })
    }

    #[test]
    fn a_known_figure_passes_however_it_is_rounded_or_scaled() {
        for reply in [
            "现价 **1,303.38** 元，跌 0.62 元",
            "股价1303.4，也就是1303元，1300元出头，约1300元",
            "成交额 189,785 万元，约 19 亿元，即 1,897,848,430 元，或 0.13 万元一股",
            "你的成本是 ¥1800，净值 4.76 元或 4.75 元",
        ] {
            assert_eq!(flagged(reply), [""; 0], "{reply}");
        }
    }

    #[test]
    fn a_price_from_nowhere_is_flagged_wherever_it_stands() {
        for (reply, figures) in [
            ("现价 1308.38 元", &["1308.38"][..]),
            ("目标价为1500，止损位 1,200，再说一遍 1500元", &["1500", "1,200"]),
            ("股价 1303.83，HK$446.4，$26", &["1303.83", "446.4", "26"]),
            ("成交额 18.98 万元，市值 1.6 万亿元", &["18.98 万", "1.6 万亿"]),
            ("支撑在 1250-1280，上证收于3963.12点", &["1250", "1280", "3963.12"]),
            ("涨到 7.77 元，大约 2000 元，45块", &["7.77", "2000", "45"]),
            (
                "| 名称 | 最新价（元） | 涨幅 |\n|---|---|---|\n| 甲 | 1303.38 | 3 |\n| 乙 | 88.8 | 4 |",
                &["88.8"],
            ),
            ("| 项目 | 数值 |\n|-|-|\n| **收盘价** | 99.9 |\n| 市盈率 | 20 |", &["99.9"]),
        ] {
            assert_eq!(flagged(reply), figures, "{reply}");
        }
    }

    #[test]
    fn other_numbers_are_left_alone() {
        let reply = "1. 股价 2027-01-04 下午3点，开盘 9:30，收盘价 5 日均线 MA20，最高 10%，止损 5-8%，目标 3 年，\
            买 100 股 000858，市盈率 25 倍，年报 2025，2027元旦，成本 0 元，收盘价（00700）";
        assert_eq!(flagged(reply), [""; 0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn any_rounding_of_a_known_price_passes_and_a_tenth_more_does_not(cents in 10_000..100_000_000_u64, places in 0..3_usize) {
            let price = cents as f64 / 100.0;
            let check = |stated: f64| unchecked(&format!("{stated:.places$}元"), || Evidence(vec![price])).len();
            prop_assert_eq!((check(price), check(price * 1.1)), (0, 1));
        }

        #[test]
        fn what_is_flagged_is_always_a_piece_of_the_reply(reply in "[0-9１２.,:|\n 万亿元价点%~-]{0,40}") {
            for figure in flagged(&reply) {
                prop_assert!(reply.contains(figure) && !figure.is_empty());
            }
        }
    }
}
