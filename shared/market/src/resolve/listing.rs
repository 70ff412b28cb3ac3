//! Which security is meant, for callers that want something other than its quote.

use serde::{Deserialize, Serialize};
use xclaw_finance::{Exchange, Market, Spelling, Symbol, half_width};

use super::{Hint, known, listing};
use crate::{MarketData, MarketError, Source};

/// Stands where a name would, so that whatever shows the name says that it is missing.
const UNNAMED: &str = "名称未知";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub symbol: Symbol,
    /// Always fit to show.
    pub name: String,
}

impl Listing {
    /// `None` when no source could be asked for it.
    pub fn known_name(&self) -> Option<&str> {
        (self.name != UNNAMED).then_some(&self.name)
    }

    /// Orders a company's listings: the one in `market` first, then those nearest home.
    pub(super) fn distance(&self, market: Market) -> (bool, Exchange) {
        (self.symbol.market() != market, self.symbol.exchange())
    }
}

impl MarketData {
    /// Reads `text` as [`Self::look_up`] does. Text that settles the symbol by itself resolves even
    /// when the quote sources are down, and takes no request if the symbol has a file of bars.
    pub async fn resolve(&self, text: &str, hint: Hint) -> Result<Listing, MarketError> {
        let evident = self.evident(&half_width(text), hint);
        if let Some((listing, _)) = &evident
            && self.file_of(&listing.symbol).await.is_ok_and(|file| file.is_some())
        {
            return Ok(listing.clone());
        }
        match (self.look_up(text, hint).await, evident) {
            (Ok(found), _) => Ok(listing(&found)),
            (Err(error), Some((listing, true))) if is_outage(&error) => Ok(listing),
            (Err(error), _) => Err(error),
        }
    }

    /// The likeliest meaning without a request, and whether it is the only one.
    fn evident(&self, text: &str, hint: Hint) -> Option<(Listing, bool)> {
        let market = hint.market.unwrap_or(self.default_market);
        let (symbol, sure) = match (Spelling::read(text, market), known::named(text)) {
            (Ok(Spelling::Exact(symbol)), _) => (symbol, true),
            (_, Some(listings)) => {
                let nearest = listings.into_iter().min_by_key(|it| it.distance(market))?;
                return Some((nearest, true));
            }
            (Ok(Spelling::Shared { stock, index }), _) => {
                (if hint.index { index } else { stock }, true)
            }
            (Ok(Spelling::Letters(ticker)), _) => {
                let capitals = !text.contains(char::is_lowercase) && hint.market.is_none();
                let sure = hint.market == Some(Market::Us) || known::listing(&ticker).is_some();
                (ticker, sure || capitals)
            }
            _ => return None,
        };
        Some((known::listing(&symbol).unwrap_or(Listing { symbol, name: UNNAMED.into() }), sure))
    }
}

/// The last resorts' word alone does not rule a symbol out.
fn is_outage(error: &MarketError) -> bool {
    match error {
        MarketError::NotFound { unanswered } => [Source::Tencent, Source::Sina]
            .iter()
            .all(|source| unanswered.iter().any(|failure| failure.source == *source)),
        _ => matches!(error, MarketError::Unavailable(_)),
    }
}
