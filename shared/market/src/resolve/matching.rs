//! Which of a search's hits is the one that was meant. When in doubt, none is.

use xclaw_finance::{Market, Symbol, half_width};

use super::Listing;
use crate::MarketError;
use crate::sources::Hit;

const MOST_CANDIDATES: usize = 8;

/// A name without its case, width, spaces and dashes.
pub(super) fn plain(name: &str) -> String {
    half_width(name).to_lowercase().replace([' ', '-'], "")
}

/// A name without what Hong Kong adds to it, so that a company's listings share it. The `-R` of
/// a yuan counter stays: that is another price.
pub(super) fn stem(listing: &Listing) -> String {
    let name = plain(&listing.name);
    if listing.symbol.market() != Market::Hk {
        return name;
    }
    let short = name.trim_end_matches(['w', 's', 'b']);
    let short = if short.ends_with(|c: char| c.is_ascii()) { &name } else { short };
    short.strip_suffix("股份").unwrap_or(short).into()
}

pub(super) struct Query {
    text: String,
    hint: Option<Market>,
}

impl Query {
    pub(super) fn new(text: &str, hint: Option<Market>) -> Self {
        Self { text: plain(text), hint }
    }

    pub(super) fn is_name_of(&self, hit: &Hit) -> bool {
        plain(&hit.listing.name) == self.text || stem(&hit.listing) == self.text
    }

    fn is_pinyin_of(&self, hit: &Hit) -> bool {
        let stem = stem(&hit.listing);
        let whole = self.text.len() == stem.chars().count();
        match &hit.pinyin {
            Some(pinyin) => *pinyin == self.text || (whole && pinyin.starts_with(&self.text)),
            // Sina gives no pinyin, but initials are how letters match a mainland name.
            None => {
                whole
                    && self.text.bytes().all(|byte| byte.is_ascii_alphabetic())
                    && !stem.contains(|c: char| c.is_ascii())
                    && hit.listing.symbol.market() == Market::Cn
            }
        }
    }

    /// The listings of the one company that the query names.
    pub(super) fn company(&self, hits: &[Hit]) -> Result<Vec<Listing>, MarketError> {
        let those = |test: &dyn Fn(&Hit) -> bool| -> Vec<Listing> {
            hits.iter().filter(|hit| test(hit)).map(|hit| hit.listing.clone()).collect()
        };
        let mut best = those(&|hit| self.is_name_of(hit));
        if best.is_empty() {
            best = those(&|hit| self.is_pinyin_of(hit));
        }
        // Part of a Chinese name can be enough; part of a ticker is a typing mistake.
        let partial = best.is_empty();
        if partial && !self.text.is_ascii() {
            best = those(&|hit| plain(&hit.listing.name).contains(&self.text));
        }
        let hinted = |listing: &Listing| Some(listing.symbol.market()) == self.hint;
        let mut leaders: Vec<_> = best.iter().filter(|listing| hinted(listing)).collect();
        // Another hit in the market that was asked for may be the company under another name.
        let overlooked = leaders.is_empty() && hits.iter().any(|hit| hinted(&hit.listing));
        if leaders.is_empty() || partial {
            leaders = best.iter().collect();
        }
        match leaders.first() {
            Some(first) if !overlooked && is_one_company(&leaders) => {
                Ok(best.iter().filter(|it| stem(it) == stem(first)).cloned().collect())
            }
            _ => {
                let rest = those(&|hit| !best.contains(&hit.listing));
                Err(ambiguous([best, rest].concat()))
            }
        }
    }

    /// What else the letters of a live `ticker` may have meant: hits with just that pinyin, and
    /// Chinese listings that the search ranks above it.
    pub(super) fn rivals(&self, ticker: &Symbol, hits: &[Hit]) -> Vec<Listing> {
        let rank = hits.iter().position(|hit| hit.listing.symbol == *ticker).unwrap_or(0);
        let rival = |&(at, hit): &(usize, &Hit)| {
            let above = at < rank && hit.listing.symbol.market() != Market::Us;
            hit.listing.symbol != *ticker && (above || self.is_pinyin_of(hit))
        };
        let rivals = hits.iter().enumerate().filter(rival);
        rivals.map(|(_, hit)| hit.listing.clone()).take(MOST_CANDIDATES - 1).collect()
    }
}

/// One name, listed at most once in each market.
fn is_one_company(listings: &[&Listing]) -> bool {
    listings.iter().enumerate().all(|(at, one)| {
        let differs = |other: &&Listing| other.symbol.market() != one.symbol.market();
        listings[..at].iter().all(|other| differs(other) && stem(other) == stem(one))
    })
}

pub(super) fn ambiguous(mut candidates: Vec<Listing>) -> MarketError {
    candidates.truncate(MOST_CANDIDATES);
    MarketError::Ambiguous(candidates)
}
