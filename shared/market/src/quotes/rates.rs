//! Exchange rates.

use std::time::Duration;

use rust_decimal::Decimal;
use xclaw_finance::{Currency, ExchangeRate};

use super::only;
use crate::cache::Lifetime;
use crate::sources::yahoo;
use crate::{MarketData, MarketError, Source, SourceError, Sourced};

const LIFETIME: Lifetime = Lifetime::Fixed(Duration::from_secs(60));
/// The sources list each pair one way only, with the earlier of these as its base.
const BASES: [Currency; 4] = [Currency::Usd, Currency::Hkd, Currency::Cnh, Currency::Cny];
const INVERSE_PLACES: u32 = 6;

impl MarketData {
    /// The price of one `base` in `quote`, which is another currency.
    pub async fn exchange_rate(
        &self,
        base: Currency,
        quote: Currency,
    ) -> Result<Sourced<ExchangeRate>, MarketError> {
        let rank = |currency| BASES.iter().position(|it| *it == currency);
        let pair = if rank(base) < rank(quote) { (base, quote) } else { (quote, base) };
        let key = format!("rate/{}{}", pair.0, pair.1);
        let Sourced { source, value } = self.cached(&key, LIFETIME, self.fetch_rate(pair)).await?;
        if value.base == base {
            return Ok(Sourced { source, value });
        }
        let inverse = |rate| Some(Decimal::ONE.checked_div(rate)?.round_dp(INVERSE_PLACES));
        let rate = inverse(value.rate).ok_or(MarketError::Unavailable(Vec::new()))?;
        let prev_close = value.prev_close.and_then(inverse);
        Ok(Sourced { source, value: ExchangeRate { base, quote, rate, prev_close, ..value } })
    }

    async fn fetch_rate(
        &self,
        (base, quote): (Currency, Currency),
    ) -> Result<Sourced<ExchangeRate>, MarketError> {
        let (pair, now) = ([(base, quote)], self.now());
        let good = |rate: &ExchangeRate| !rate.is_stale(now);
        let mut results = Vec::new();
        for mut progress in self.gather(&pair, &good).await {
            if progress.is_open() {
                let key = format!("{base}{quote}=X");
                let chart = self.fetcher.yahoo_chart(&key, yahoo::LAST_DAYS).await;
                let rate = |chart: yahoo::Chart| chart.rate(base, quote).ok_or(SourceError::Format);
                progress.note(Source::Yahoo, chart.and_then(|chart| chart.map(rate).transpose()));
            }
            results.push(progress.finish());
        }
        only(results)
    }
}
