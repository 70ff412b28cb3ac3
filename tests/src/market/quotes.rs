//! Quote replies in Tencent's and Sina's layouts, with each one's own units.

use jiff::{SignedDuration, Timestamp};

use super::securities::{Kind, Security, all, one_of_the_crowd};

pub(super) const NO_MATCH: &str = "v_pv_none_match=\"1\";\n";

/// A row of `length` fields, empty except at the given positions.
macro_rules! row {
    ($length:expr, $separator:expr; $($at:literal => $value:expr),* $(,)?) => {{
        let mut fields = vec![String::new(); $length];
        $(fields[$at] = $value.to_string();)*
        fields.join($separator)
    }};
}

fn local(time: Timestamp, zone: &str, format: &str) -> String {
    time.in_tz(zone).unwrap().strftime(format).to_string()
}

fn beijing(time: Timestamp, format: &str) -> String {
    local(time, "Asia/Shanghai", format)
}

/// Unknown symbols are left out, and the rest come in reverse so that nothing can rely on order.
pub(super) fn tencent(keys: &str, time: Timestamp) -> String {
    let lines: String = keys
        .rsplit(',')
        .filter_map(|key| Some(format!("v_{key}=\"{}\";\n", tencent_row(key, time)?)))
        .collect();
    if lines.is_empty() { NO_MATCH.into() } else { lines }
}

fn tencent_row(key: &str, time: Timestamp) -> Option<String> {
    if key == "whUSDCNY" {
        let time = beijing(time, "%Y%m%d%H%M%S");
        return Some(
            row!(22, "~"; 1 => "美元人民币", 3 => "7.0100", 4 => 0, 5 => time, 6 => "7.0000"),
        );
    }
    let live = key.strip_prefix("r_").filter(|key| key.starts_with("hk"));
    let named = |it: &Security| format!("{}{}", it.exchange, it.code) == live.unwrap_or(key);
    let it = one_of_the_crowd(key).or_else(|| all().find(named))?;
    let Security { name, code, price, prev_close, .. } = it;
    let day = it.day().unwrap_or_default();
    let index = it.kind == Kind::Index;
    Some(match it.exchange {
        "hk" => {
            let time = time - SignedDuration::from_mins(if live.is_some() { 0 } else { 15 });
            let amount = if index { day.amount / 1e4 } else { day.amount };
            let volume = format!("{:.1}", if index { amount } else { day.shares });
            row!(78, "~"; 0 => 100, 1 => name, 2 => code, 3 => format!("{price:.3}"),
                4 => format!("{prev_close:.3}"), 5 => day.open, 6 => volume,
                30 => beijing(time, "%Y/%m/%d %H:%M:%S"), 33 => day.high, 34 => day.low,
                36 => volume, 37 => format!("{amount:.3}"), 60 => if index { 0 } else { 100 },
                75 => if code.starts_with('8') { "CNY" } else { "HKD" })
        }
        "us" => row!(71, "~"; 0 => 200, 1 => name,
            2 => if index { format!(".{code}") } else { format!("{code}.OQ") },
            3 => price, 4 => prev_close, 5 => day.open, 6 => day.shares,
            30 => local(time, "America/New_York", "%Y-%m-%d %H:%M:%S"), 33 => day.high,
            34 => day.low, 35 => "USD", 36 => day.shares, 37 => format!("{:.0}", day.amount)),
        _ => {
            let volume = match it.kind {
                Kind::Bond => day.shares / 10.0,
                _ if code.starts_with("688") => day.shares,
                _ => day.shares / 100.0,
            };
            let status = match it.kind {
                Kind::Suspended => "S",
                Kind::Delisted => "D",
                _ => "",
            };
            let clock = if it.kind == Kind::Auction { "091800" } else { "%H%M%S" };
            let time = beijing(time, &format!("%Y%m%d{clock}"));
            let main = code.starts_with("600");
            let limit =
                |by: f64| if main { format!("{:.2}", prev_close * by) } else { "-1".into() };
            let only_main = |value| if main { value } else { "" };
            // An ETF's net value stays at the previous close. Other funds publish none.
            let (premium, iopv) = if name.contains("ETF") {
                (format!("{:.2}", (price / prev_close - 1.0) * 100.0), format!("{prev_close:.4}"))
            } else {
                Default::default()
            };
            row!(88, "~"; 0 => 1, 1 => name, 2 => code, 3 => price, 4 => prev_close,
                5 => day.open, 6 => volume, 30 => time, 33 => day.high, 34 => day.low,
                35 => format!("{price}/{volume}/{:.0}", day.amount), 36 => volume,
                37 => format!("{:.0}", day.amount / 1e4), 39 => only_main("20.50"), 40 => status,
                46 => only_main("6.25"), 64 => only_main("0.00"),
                44 => only_main("12000.00"), 45 => only_main("15000.00"), 47 => limit(1.1),
                48 => limit(0.9), 77 => premium, 78 => iopv)
        }
    })
}

/// Unknown symbols get an empty row.
pub(super) fn sina(keys: &str, time: Timestamp) -> String {
    keys.split(',')
        .map(|key| format!("var hq_str_{key}=\"{}\";\n", sina_row(key, time).unwrap_or_default()))
        .collect()
}

fn sina_key(it: &Security) -> String {
    match (it.exchange, it.kind) {
        ("hk", _) => format!("rt_hk{}", it.code),
        ("us", Kind::Index) => format!("gb_${}", it.code.to_lowercase()),
        ("us", _) => format!("gb_{}", it.code.to_lowercase()),
        (exchange, _) => format!("{exchange}{}", it.code),
    }
}

fn sina_row(key: &str, time: Timestamp) -> Option<String> {
    let (date, clock) = (beijing(time, "%Y-%m-%d"), beijing(time, "%H:%M:%S"));
    if key == "fx_susdcny" {
        return Some(row!(18, ","; 0 => clock, 3 => "7.0000", 8 => "7.0100", 17 => date));
    }
    // Sina has been seen to answer no spelling of a class share.
    let it = all().find(|it| sina_key(it) == key && !it.code.contains('.'))?;
    let Security { name, prev_close, .. } = it;
    let price = format!("{:.3}", if it.day().is_some() { it.price } else { 0.0 });
    let day = it.day().unwrap_or_default();
    let index = it.kind == Kind::Index;
    Some(match it.exchange {
        "hk" => row!(25, ","; 0 => "SAMPLE", 1 => name, 2 => day.open, 3 => prev_close,
            4 => day.high, 5 => day.low, 6 => price,
            11 => format!("{:.3}", if index { day.amount / 1e3 } else { day.amount }),
            12 => day.shares, 17 => date.replace('-', "/"), 18 => clock),
        "us" => row!(36, ","; 0 => name, 1 => price, 3 => format!("{date} {clock}"),
            5 => day.open, 6 => day.high, 7 => day.low, 10 => day.shares, 14 => "--",
            21 => "0.0000", 25 => local(time, "America/New_York", "%b %d %I:%M%p %Z"),
            26 => prev_close, 29 => local(time, "America/New_York", "%Y"),
            30 => format!("{:.4}", day.amount)),
        exchange => {
            let auction = it.kind == Kind::Auction;
            let bid = if auction { prev_close.to_string() } else { price.clone() };
            row!(34, ","; 0 => name, 1 => day.open, 2 => prev_close, 3 => price, 4 => day.high,
                5 => day.low, 6 => bid, 7 => bid,
                8 => if index && exchange == "sh" { day.shares / 100.0 } else { day.shares },
                9 => format!("{:.3}", day.amount), 30 => date,
                31 => if auction { "09:18:00" } else { &clock },
                32 => if it.kind == Kind::Delisted { "-3" } else { "00" })
        }
    })
}
