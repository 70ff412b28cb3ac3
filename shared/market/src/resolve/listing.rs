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

/// The security that a text was taken for, with the doubts that the user should hear of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Meaning {
    pub listing: Listing,
    /// What else the text could mean, such as the company's listing in another market.
    pub others: Vec<Listing>,
    /// A source that might have known another meaning could not be asked.
    pub unchecked: bool,
}

impl MarketData {
    /// [`Self::interpret`] without the doubts.
    pub async fn resolve(&self, text: &str, hint: Hint) -> Result<Listing, MarketError> {
        Ok(self.interpret(text, hint).await?.listing)
    }

    /// Reads `text` as [`Self::look_up`] does. Text that settles the symbol by itself resolves even
    /// when the quote sources are down, and takes no request if the symbol has a file of bars.
    pub async fn interpret(&self, text: &str, hint: Hint) -> Result<Meaning, MarketError> {
        let evident = self.evident(&half_width(text), hint);
        if let Some((meaning, _)) = &evident
            && self.file_of(&meaning.listing.symbol).await.is_ok_and(|file| file.is_some())
        {
            return Ok(Meaning { unchecked: false, ..meaning.clone() });
        }
        match (self.look_up(text, hint).await, evident) {
            (Ok(found), _) => Ok(Meaning {
                listing: listing(&found),
                others: found.others,
                unchecked: found.unchecked,
            }),
            (Err(error), Some((meaning, true))) if is_outage(&error) => Ok(meaning),
            (Err(error), _) => Err(error),
        }
    }

    /// The likeliest meaning without a request, and whether it will do when none can be made.
    fn evident(&self, text: &str, hint: Hint) -> Option<(Meaning, bool)> {
        let market = hint.market.unwrap_or(self.default_market);
        let (mut others, mut unchecked) = (Vec::new(), false);
        let (symbol, sure) = match (Spelling::read(text, market), known::named(text)) {
            (Ok(Spelling::Exact(symbol)), _) => (symbol, true),
            (_, Some(mut listings)) => {
                listings.sort_by_key(|it| it.distance(market));
                let (nearest, others) = listings.split_first()?;
                return Some((
                    Meaning { listing: nearest.clone(), others: others.into(), unchecked },
                    true,
                ));
            }
            (Ok(Spelling::Shared { index, .. }), _) if hint.index => (index, true),
            (Ok(Spelling::Shared { stock, index }), _) => {
                others.extend(known::listing(&index));
                (stock, true)
            }
            (Ok(Spelling::Letters(ticker)), _) => {
                let capitals = !text.contains(char::is_lowercase) && hint.market.is_none();
                let sure = hint.market == Some(Market::Us) || known::listing(&ticker).is_some();
                unchecked = !sure;
                (ticker, sure || capitals)
            }
            _ => return None,
        };
        let listing = known::listing(&symbol).unwrap_or(Listing { symbol, name: UNNAMED.into() });
        Some((Meaning { listing, others, unchecked }, sure))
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
