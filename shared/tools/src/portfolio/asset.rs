//! Which asset the arguments mean, and how one is written.

use serde_json::json;
use xclaw_agent::ToolError;
use xclaw_core::text::abridge;
use xclaw_finance::ledger::Asset;
use xclaw_finance::{Currency, Market, half_width};
use xclaw_market::MarketData;
use xclaw_portfolio::ledger::{Account, Holding};

use super::args::{Action, Args, Kind};
use crate::market::subject::resolve;

/// Keeps an unlisted asset's code from being taken for a stock's.
const OTC: &str = "otc:";
const CODE_CHARS: usize = 60;

/// For programs. It is accepted back as `symbol`.
pub(super) fn id(asset: &Asset) -> String {
    match asset {
        Asset::Listed(symbol) => symbol.to_string(),
        Asset::Unlisted { code, .. } => format!("{OTC}{code}"),
    }
}

pub(super) fn title(asset: &Asset, name: Option<&str>) -> String {
    match (asset, name) {
        (Asset::Listed(symbol), Some(name)) => format!("{name}（{symbol}）"),
        (Asset::Listed(symbol), None) => symbol.to_string(),
        (Asset::Unlisted { code, .. }, Some(name)) => format!("{name}（{code}，场外）"),
        (Asset::Unlisted { code, .. }, None) => format!("{code}（场外）"),
    }
}

pub(super) fn unit(currency: Currency) -> &'static str {
    match currency {
        Currency::Cny | Currency::Cnh => "元",
        Currency::Hkd => "港元",
        Currency::Usd => "美元",
    }
}

/// The market whose calendar dates money in `currency`.
pub(super) fn home(currency: Currency) -> Market {
    match currency {
        Currency::Cny | Currency::Cnh => Market::Cn,
        Currency::Hkd => Market::Hk,
        Currency::Usd => Market::Us,
    }
}

/// The asset and its name. What is held is looked at first, so that a delisted stock can be sold.
pub(super) async fn find(
    data: &MarketData,
    account: &Account,
    args: &Args,
) -> Result<(Asset, Option<String>), ToolError> {
    let text = args.symbol().map(half_width);
    let text = text.ok_or_else(|| ToolError::new("缺少 symbol（代码或名称），账本没有改动。"))?;
    let marked = text.strip_prefix(OTC).or_else(|| text.strip_suffix(".OF"));
    let kind = if marked.is_some() { Some(Kind::Otc) } else { args.asset_type };
    let text = marked.unwrap_or(&text).trim();

    let mut held: Vec<_> =
        account.holdings.iter().filter(|it| means(it, text, kind, args)).collect();
    let by_code = |it: &&Holding| matches!(&it.asset, Asset::Unlisted { code, .. } if code == text);
    if kind.is_none() && text.is_ascii() && held.iter().any(by_code) {
        return Err(ToolError::new(format!(
            "账本里的“{text}”是场外品种，而股票也可能用这个代码。请用 asset_type 指明 otc 或 stock。"
        )));
    }
    if held.iter().any(|it| !it.position.shares().is_zero()) {
        held.retain(|it| !it.position.shares().is_zero());
    }
    let given = args.name().map(String::from);
    let (asset, name) = match (held.as_slice(), kind) {
        ([only], _) => (only.asset.clone(), only.name.clone()),
        ([], Some(Kind::Otc)) => (unlisted(text, args)?, None),
        ([], _) => listed(data, text, args).await?,
        (several, _) => return Err(ambiguous(text, several)),
    };
    match (&asset, given) {
        (Asset::Unlisted { .. }, given) => Ok((asset, given.or(name))),
        (_, Some(given))
            if name
                .as_ref()
                .is_some_and(|name| !name.contains(&given) && !given.contains(name)) =>
        {
            Err(ToolError::new(format!(
                "这个代码是{}，不是“{}”。场外基金请加 asset_type=otc；确是这只证券则不要填 name。",
                title(&asset, name.as_deref()),
                abridge(&given, 40),
            )))
        }
        _ => Ok((asset, name)),
    }
}

fn means(holding: &Holding, text: &str, kind: Option<Kind>, args: &Args) -> bool {
    let named = holding.name.as_deref().is_some_and(|name| half_width(name) == text);
    match &holding.asset {
        Asset::Listed(symbol) => {
            // A name may be that of another listing too, which a purchase could mean.
            let adds = matches!(args.action, Action::Buy | Action::Opening);
            kind != Some(Kind::Otc)
                && args.market.is_none_or(|market| market == symbol.market())
                && (symbol.code() == text || symbol.to_string() == text || named && !adds)
        }
        Asset::Unlisted { code, currency } => {
            kind != Some(Kind::Stock)
                && (args.currency.is_none() || args.currency() == Some(*currency))
                && (code == text || named)
        }
    }
}

fn unlisted(code: &str, args: &Args) -> Result<Asset, ToolError> {
    if !(1..=CODE_CHARS).contains(&code.chars().count()) || code.contains(char::is_control) {
        return Err(ToolError::new(format!("场外品种的代码须是一行 1 到 {CODE_CHARS} 个字。")));
    }
    Ok(Asset::Unlisted { code: code.into(), currency: args.currency().unwrap_or(Currency::Cny) })
}

async fn listed(
    data: &MarketData,
    text: &str,
    args: &Args,
) -> Result<(Asset, Option<String>), ToolError> {
    let listing = resolve(data, text, args.market, None).await.map_err(|mut error| {
        if ["not_found", "unknown_range", "bad_symbol"].iter().any(|it| error.data["error"] == *it)
        {
            error.text += "\n场外基金等没有行情的品种，可以加 asset_type=otc 记账。";
        }
        error
    })?;
    let (asset, name) = (Asset::Listed(listing.symbol.clone()), listing.known_name());
    if listing.symbol.is_index() {
        let title = title(&asset, name);
        return Err(ToolError::new(format!("{title}是指数，不能持有。请提供所持基金的代码。")));
    }
    Ok((asset, name.map(String::from)))
}

fn ambiguous(text: &str, held: &[&Holding]) -> ToolError {
    let titles: Vec<_> = held.iter().map(|it| title(&it.asset, it.name.as_deref())).collect();
    let candidates: Vec<_> =
        held.iter().map(|it| json!({"symbol": id(&it.asset), "name": it.name})).collect();
    ToolError::new(format!("账本里有多个“{text}”：{}。请确认后用完整代码。", titles.join("、")))
        .with_data(json!({"error": "ambiguous", "candidates": candidates}))
}
