//! Where market data comes from.

use std::path::PathBuf;

use jiff::civil::Date;
use url::Url;
use xclaw_finance::Market;

use super::{Reader, SettingsError, folder};

const MARKETS: [(&str, Market); 3] = [("CN", Market::Cn), ("HK", Market::Hk), ("US", Market::Us)];

#[derive(Clone, Debug)]
pub struct MarketSettings {
    pub default_market: Market,
    pub first_source: QuoteSource,
    pub relay_url: Option<Url>,
    /// The user's own daily bars.
    pub data_dir: Option<PathBuf>,
    /// Days off that the built-in calendar lacks.
    pub closures: Vec<(Market, Date)>,
    /// What the administrator's default chat subscribes to.
    pub briefs: Vec<BriefSetting>,
}

/// An entry of `market_push`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BriefSetting {
    pub market: Market,
    pub before_open: bool,
    pub after_close: bool,
    /// The name of a push target.
    pub target: Option<String>,
}

/// A source of quotes that can be asked first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuoteSource {
    Tencent,
    Sina,
}

impl Default for MarketSettings {
    fn default() -> Self {
        Self {
            default_market: Market::Cn,
            first_source: QuoteSource::Tencent,
            relay_url: None,
            data_dir: None,
            closures: Vec::new(),
            briefs: Vec::new(),
        }
    }
}

impl MarketSettings {
    pub(super) fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let usual = Self::default();
        // The Python XClaw's values name Python libraries; they mean the default order here.
        let sources = [
            ("tencent", QuoteSource::Tencent),
            ("sina", QuoteSource::Sina),
            ("akshare", usual.first_source),
            ("yfinance", usual.first_source),
        ];
        let closures = keys.list("market_closures")?.unwrap_or_default();
        let closures = closures.iter().map(|text| {
            closure(text).ok_or_else(|| format!("{text:?} is not a day such as CN:2028-01-03"))
        });
        let closures = closures.collect::<Result<_, _>>();
        let briefs = keys.list("market_push")?.unwrap_or_default();
        let briefs = briefs.iter().map(|text| brief(text)).collect::<Option<_>>();
        Ok(Self {
            // The entry is not quoted, as it may hold a target's key in place of its name.
            briefs: briefs.ok_or_else(|| {
                let why = "expected entries such as CN, HK:open or US:close@NAME_OF_A_TARGET";
                keys.bad("market_push", why.into())
            })?,
            default_market: keys
                .choice("stock_market_default", &MARKETS)?
                .unwrap_or(usual.default_market),
            first_source: keys.choice("stock_data_source", &sources)?.unwrap_or(usual.first_source),
            relay_url: keys.url("market_relay_url")?,
            data_dir: keys.text("market_data_dir")?.as_deref().map(folder),
            closures: closures.map_err(|why| keys.bad("market_closures", why))?,
        })
    }
}

fn closure(text: &str) -> Option<(Market, Date)> {
    let (name, date) = text.split_once([':', '：', ' '])?;
    Some((market(name)?, date.trim().parse().ok()?))
}

fn brief(text: &str) -> Option<BriefSetting> {
    let (text, target) = text.split_once('@').map_or((text, None), |(a, b)| (a, Some(b.trim())));
    let (name, kind) = text.split_once([':', '：']).unwrap_or((text, ""));
    let (before_open, after_close) = match kind.trim().to_lowercase().as_str() {
        "" => (true, true),
        "open" => (true, false),
        "close" => (false, true),
        _ => return None,
    };
    let (market, target) = (market(name.trim())?, target.map(String::from));
    let is_name = |name: &str| !name.is_empty() && !name.contains(['/', ':']);
    target.as_deref().is_none_or(is_name).then_some(BriefSetting {
        market,
        before_open,
        after_close,
        target,
    })
}

fn market(name: &str) -> Option<Market> {
    MARKETS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, market)| *market)
}
