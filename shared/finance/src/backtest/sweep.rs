//! Choosing a strategy's setting on one part of the period, and judging it on the rest.

use super::{BacktestError, Performance, Report, Series, Strategy, Terms, check, simulate};

const FEWEST_BARS: usize = 120;
/// The share of the period's bars on which the setting is chosen.
const EARLIER_PERCENT: usize = 70;

#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    pub tried: usize,
    /// The chosen setting where it was chosen, which flatters it.
    pub earlier: Performance,
    /// The same setting on the later part, starting again from cash.
    pub later: Report,
}

/// Tries a fixed grid of settings of `strategy`'s kind, and its own. The one that traded for the
/// highest return after fees is chosen.
pub fn sweep(series: &Series, strategy: Strategy, terms: &Terms) -> Result<Sweep, BacktestError> {
    let (start, end) = (series.first_on(terms.start), series.bars.len());
    check(strategy, terms, end)?;
    if end - start < FEWEST_BARS {
        return Err(BacktestError::ShortPeriod { needed: FEWEST_BARS, found: end - start });
    }
    let split = start + (end - start) * EARLIER_PERCENT / 100;
    let mut settings = vec![strategy];
    settings.extend(grid(strategy).into_iter().filter(|it| *it != strategy && it.check().is_ok()));

    // A setting whose period is longer than the history is passed over.
    let reports = settings.into_iter().flat_map(|it| simulate(series, start..split, it, terms));
    let results: Vec<_> = reports.map(|it| (it.strategy, it.performance, it.fills.len())).collect();
    let tried = results.len();
    let (setting, earlier, _) = (results.into_iter().filter(|(.., fills)| *fills > 0))
        .min_by(|(_, a, _), (_, b, _)| b.total_return_pct.total_cmp(&a.total_return_pct))
        .ok_or(BacktestError::NothingToChoose)?;
    Ok(Sweep { tried, earlier, later: simulate(series, split..end, setting, terms)? })
}

fn grid(kind: Strategy) -> Vec<Strategy> {
    fn pairs<A: Copy, B: Copy>(a: &[A], b: &[B], make: fn(A, B) -> Strategy) -> Vec<Strategy> {
        a.iter().flat_map(|a| b.iter().map(move |b| make(*a, *b))).collect()
    }
    match kind {
        Strategy::SmaCross { .. } => pairs(
            &[3, 5, 10, 15, 20, 30],
            &[10, 20, 30, 60, 90, 120],
            |fast_period, slow_period| Strategy::SmaCross { fast_period, slow_period },
        ),
        Strategy::Rsi { .. } => {
            pairs(&[6, 9, 12, 14, 24], &[20.0, 25.0, 30.0, 35.0, 40.0], |rsi_period, low| {
                Strategy::Rsi { rsi_period, rsi_oversold: low, rsi_overbought: 100.0 - low }
            })
        }
        Strategy::Macd { .. } => {
            let lines = [(5, 35), (6, 13), (8, 17), (10, 20), (12, 26), (19, 39)];
            pairs(&lines, &[5, 7, 9, 12], |(fast_period, slow_period), signal_period| {
                Strategy::Macd { fast_period, slow_period, signal_period }
            })
        }
        Strategy::Bollinger { .. } => {
            pairs(&[10, 15, 20, 30, 60], &[1.0, 1.5, 2.0, 2.5], |boll_period, boll_width| {
                Strategy::Bollinger { boll_period, boll_width }
            })
        }
        Strategy::Breakout { .. } => {
            pairs(&[10, 20, 30, 55, 120], &[5, 10, 20, 30], |entry_period, exit_period| {
                Strategy::Breakout { entry_period, exit_period }
            })
        }
    }
}
