//! Search replies in Tencent's, Sina's and Eastmoney's layouts.

use serde_json::json;

use super::securities::{Kind, Security, all};

fn matches(query: &str) -> impl Iterator<Item = Security> {
    let query = query.to_lowercase();
    all().filter(move |it| {
        it.name.to_lowercase().contains(&query)
            || it.pinyin.starts_with(&query)
            || it.code.to_lowercase().starts_with(&query)
    })
}

/// Like the real one, it does not know Beijing.
pub(super) fn tencent(query: &str) -> String {
    let row = |it: Security| {
        let name: String = (it.name.replace("-R", "r").replace("-W", "w").chars())
            .map(|c| if c.is_ascii() { c.into() } else { format!("\\u{:04x}", c as u32) })
            .collect();
        let code = match (it.exchange, it.kind) {
            ("us", Kind::Stock) => format!("{}.oq", it.code.to_lowercase()),
            ("us", _) => it.code.to_lowercase(),
            _ => it.code.into(),
        };
        let kind = match (it.exchange, it.kind) {
            (_, Kind::Index) => "ZS",
            (_, Kind::Fund) => "ETF",
            ("sh" | "sz", _) => "GP-A",
            _ => "GP",
        };
        format!("{}~{code}~{name}~{}~{kind}", it.exchange, it.pinyin)
    };
    let rows: Vec<_> = matches(query).filter(|it| it.exchange != "bj").take(10).map(row).collect();
    format!("v_hint=\"{}\"", if rows.is_empty() { "N".into() } else { rows.join("^") })
}

/// Whether the real one knows Beijing is unconfirmed, so this one does not.
pub(super) fn sina(query: &str, types: &str) -> String {
    let row = |it: Security| {
        let (kind, key) = match (it.exchange, it.kind) {
            ("bj", _) => return None,
            ("hk", _) => ("31", it.code.into()),
            ("us", _) => ("41", it.code.to_lowercase()),
            (exchange, Kind::Fund) => ("203", format!("{exchange}{}", it.code)),
            (exchange, _) => ("11", format!("{exchange}{}", it.code)),
        };
        let (name, code) = (it.name, it.code.to_lowercase());
        (types.split(',').any(|asked| asked == kind))
            .then(|| format!("{name},{kind},{code},{key},{name},,{name},99,1,,,"))
    };
    let rows: Vec<_> = matches(query).filter_map(row).collect();
    format!("var suggestvalue=\"{}\";", rows.join(";"))
}

pub(super) fn eastmoney(query: &str) -> String {
    let row = |it: Security| {
        let (market, kind) = match (it.exchange, it.kind) {
            ("hk" | "us", Kind::Index) => (100, "指数"),
            ("sh", Kind::Index) => (1, "指数"),
            (_, Kind::Index) => (0, "指数"),
            ("sh", _) => (1, "沪A"),
            ("sz", _) => (0, "深A"),
            ("bj", _) => (0, "京A"),
            ("hk", _) => (116, "港股"),
            _ => (105, "美股"),
        };
        let code = it.code.replace('.', "_");
        json!({
            "Code": code,
            "Name": it.name,
            "PinYin": it.pinyin.to_uppercase(),
            "SecurityTypeName": kind,
            "QuoteID": format!("{market}.{code}"),
        })
    };
    let rows: Vec<_> = matches(query).take(10).map(row).collect();
    let rows = (!rows.is_empty()).then_some(rows);
    json!({"QuotationCodeTable": {"Data": rows, "Status": 0, "Message": "成功"}}).to_string()
}
