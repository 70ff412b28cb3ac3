//! Telling when two memories say the same, and when one only brings the other's figures up to date.

const PUNCTUATION: &str = ",.;:!?'\"`()[]{}_、。…·—“”‘’「」『』《》〈〉【】";
/// A number before one of these is an amount.
const UNITS: &[&str] = &[
    "元", "块", "股", "手", "份", "张", "万", "亿", "千", "倍", "岁", "%", "美元", "港元", "港币",
    "成仓", "shares", "usd", "hkd", "cny",
];
/// These start like a unit, and follow a code.
const NOT_UNITS: &[&str] = &["股票", "股价", "股份", "股息", "股东", "份额"];
/// A number after one of these is an amount.
const MEASURES: &[&str] = &[
    "价",
    "价格",
    "成本",
    "止损",
    "止盈",
    "位",
    "止损线",
    "止盈线",
    "警戒线",
    "目标",
    "预算",
    "资金",
    "金额",
    "上限",
    "下限",
    "比例",
    "数量",
    "年龄",
    "率",
    "loss",
    "stop",
    "price",
    "target",
    "cost",
    "budget",
    "limit",
];
const LINKS: &[&str] = &[
    "", "是", "为", "在", "到", "约", "设为", "设在", "定在", "改为", "改成", "=", "is", "at", "of",
];
/// Two purchases, or two steps of a plan, are two facts.
const DEEDS: &[&str] = &["买入", "卖出", "买了", "卖了", "加仓", "减仓", "补仓", "bought", "sold"];
const DATES: &[&str] = &["年", "月", "日", "号", "季", "-", "/"];

/// The same character in half width and lower case.
pub(crate) fn fold(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c).to_ascii_lowercase(),
        '−' => '-',
        '￥' => '¥',
        '\u{4e00}'..='\u{9fff}' => c,
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}

/// Equal for true repeats. Whatever parts two digits stays, so `1.5` is not `15`.
pub(crate) fn canonical(text: &str) -> String {
    let mut canonical = String::with_capacity(text.len());
    let mut gap = None;
    for c in text.chars().map(fold) {
        if c.is_whitespace() {
            gap = Some(' ');
        } else if PUNCTUATION.contains(c) {
            gap = Some(if gap.is_none() || c == '.' { c } else { ' ' });
        } else {
            let after_digit = canonical.ends_with(|last: char| last.is_ascii_digit());
            canonical.extend(gap.take().filter(|&gap| {
                c.is_ascii_digit() && (after_digit || gap == '.') || (gap, c) == ('!', '=')
            }));
            canonical.push(c);
        }
    }
    canonical
}

/// Equal for memories that differ only in amounts. A number that may name something, as a code, an
/// index or a date does, stays: in doubt, two memories are two facts.
pub(crate) fn subject(text: &str) -> String {
    let canonical = canonical(text);
    if DEEDS.iter().any(|deed| canonical.contains(deed)) {
        return canonical;
    }
    let (mut subject, mut rest) = (String::new(), canonical.as_str());
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (words, tail) = rest.split_at(start);
        let end = tail.find(|c: char| !c.is_ascii_digit() && !".,".contains(c));
        let (number, after) = tail.split_at(end.unwrap_or(tail.len()));
        let before = words.trim_end_matches(['+', '-', '$', '¥']);
        if is_amount(before, number, after) {
            let leads = LINKS.iter().filter_map(|link| words.strip_suffix(link));
            subject.extend([leads.min_by_key(|lead| lead.len()).unwrap_or(words), "\0"]);
        } else {
            subject.extend([words, number]);
        }
        rest = after;
    }
    subject + rest
}

fn is_amount(before: &str, number: &str, after: &str) -> bool {
    let precedes = |words: &[&str]| words.iter().any(|word| after.starts_with(word));
    let whole = number.split('.').next().unwrap_or(number);
    let (first, groups) = whole.split_once(',').unwrap_or((whole, "000"));
    // A comma may part a code from its price, as well as thousands.
    if groups.split(',').any(|group| group.len() != 3) || whole != first && first.len() > 3 {
        return false;
    }
    // What follows a code may look like a unit: 600519 手续费, 000002 万科.
    if first.len() == 6 || first.len() > 1 && first.starts_with('0') {
        return false;
    }
    if precedes(UNITS) && !precedes(NOT_UNITS) {
        return true;
    }
    let mut leads = LINKS.iter().filter_map(|link| before.strip_suffix(link));
    first.len() <= 4
        && !precedes(DATES)
        && leads.any(|lead| MEASURES.iter().any(|measure| lead.ends_with(measure)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn width_case_spaces_and_punctuation_do_not_make_a_new_fact() {
        for (a, b) in [
            ("止损价 180", "止损价：１８０。"),
            ("看好 AAPL, 不看好 TSLA!", "看好aapl，不看好ｔｓｌａ"),
            ("收益 -5%", "收益 －５％"),
        ] {
            assert_eq!(canonical(a), canonical(b));
        }
    }

    #[test]
    fn digits_and_signs_do() {
        for (a, b) in [
            ("止损 1.5", "止损 15"),
            ("止损 .5", "止损 5"),
            ("买 1 500", "买 1500"),
            ("收益 -5%", "收益 5%"),
            ("收益 5%", "收益 5"),
            ("PE > 20", "PE < 20"),
            ("看 📈", "看 📉"),
        ] {
            assert_ne!(canonical(a), canonical(b));
        }
    }

    #[test]
    fn other_amounts_leave_the_subject_as_it_is() {
        for (a, b) in [
            ("止损价 180", "止损价 150"),
            ("止损价 180", "止损价改为 150"),
            ("600519 的止损价是 1,800", "600519的止损价是1750.5"),
            ("持有茅台300股，成本价1800元", "持有茅台500股，成本价1750元"),
            ("AAPL stop loss is $180", "aapl stop loss is $150"),
            ("最大回撤不超过 10%", "最大回撤不超过 8%"),
        ] {
            assert_eq!(subject(a), subject(b));
        }
    }

    #[test]
    fn another_stock_index_or_date_is_another_subject() {
        for (a, b) in [
            ("茅台止损价 180", "五粮液止损价 150"),
            ("600519 止损价 180", "000858 止损价 150"),
            ("止损价 600519 180", "止损价 601318 150"),
            ("600519，180元止损", "601318，150元止损"),
            ("港股 700 止损价 300", "港股 9988 止损价 80"),
            ("600519股价到 1500 元就买", "601318股价到 50 元就买"),
            ("600519 元旦前卖出", "601318 元旦前卖出"),
            ("在招行买入了100股", "在招行买入了200股"),
            ("跌到1500元加仓", "跌到1400元加仓"),
            ("定投中证500", "定投中证1000"),
            ("目标 2026 年赚 10 万", "目标 2027 年赚 20 万"),
            ("3月5日买入100股", "3月6日买入200股"),
        ] {
            assert_ne!(subject(a), subject(b));
        }
    }
}
