//! Indicators and trades against independent implementations.

#![allow(clippy::unwrap_used)]

mod python;
mod walk;

use jiff::civil::Date;
use serde_json::json;
use xclaw_finance::backtest::{self, Series, Strategy, Terms};
use xclaw_finance::indicators::{WARM_UP, boll, kdj, ma, macd, rsi};
use xclaw_finance::rules::{Rules, Side};
use xclaw_finance::{Bar, Market};
use xclaw_testkit::recordings;

fn recorded(file: &str) -> Option<Vec<Bar>> {
    let bytes = std::fs::read(recordings::folder("market/bars")?.join(file)).unwrap();
    Some(xclaw_sheets::read_bars(&bytes).unwrap().bars)
}

fn closes(bars: &[Bar]) -> Vec<f64> {
    bars.iter().map(|bar| bar.close).collect()
}

fn last<T: Copy>(values: Vec<Option<T>>) -> T {
    values.last().unwrap().unwrap()
}

#[test]
fn recorded_prices_give_the_values_of_the_terminals_formulas() {
    let Some(bars) = recorded("600519_raw.csv") else { return };
    assert_eq!(bars.last().unwrap().date.to_string(), "2025-12-31");
    let closes = closes(&bars);
    let shown =
        |values: &[f64]| Vec::from_iter(values.iter().map(|it| format!("{it:.3}"))).join(" ");
    let (lines, stochastic, bands) =
        (last(macd(&closes, 12, 26, 9)), last(kdj(&bars)), last(boll(&closes, 20, 2.0)));
    assert_eq!(shown(&[5, 20].map(|n| last(ma(&closes, n)))), "1399.440 1412.249");
    assert_eq!(shown(&[lines.dif, lines.dea, lines.bar]), "-12.390 -9.899 -4.982");
    assert_eq!(shown(&[6, 12, 24].map(|n| last(rsi(&closes, n)))), "20.258 29.101 36.791");
    assert_eq!(shown(&[stochastic.k, stochastic.d, stochastic.j]), "14.210 25.901 -9.172");
    assert_eq!(shown(&[bands.upper, bands.lower]), "1440.771 1383.727");

    // On a short series, the first value still shows.
    let short = &closes[closes.len() - 40..];
    assert_eq!(shown(&[last(macd(short, 12, 26, 9)).dif]), "-11.874");
    assert_eq!(format!("{:.2}", last(rsi(short, 24))), "31.99");
}

#[test]
fn indicators_agree_with_ta_lib_where_the_definitions_do() {
    for bars in [Some(walk::bars(1, 1000)), recorded("600519_raw.csv")].into_iter().flatten() {
        let closes = closes(&bars);
        let Some(theirs) = python::ask(include_str!("indicators.py"), &json!(closes)) else {
            return;
        };
        let agree = |name: &str, ours: Vec<Option<f64>>, from: usize, within: f64| {
            let theirs: Vec<Option<f64>> = serde_json::from_value(theirs[name].clone()).unwrap();
            assert_eq!(ours.len(), theirs.len());
            for (at, pair) in ours.into_iter().zip(theirs).enumerate().skip(from) {
                let close = matches!(pair, (Some(a), Some(b)) if (a - b).abs() < within);
                assert!(close || pair == (None, None), "{name} at bar {at}: {pair:?}");
            }
        };
        for n in [5, 10, 20, 60] {
            agree(&format!("ma{n}"), ma(&closes, n), 0, 1e-8);
        }
        let bands = boll(&closes, 20, 2.0);
        agree("upper", bands.iter().map(|it| it.map(|it| it.upper)).collect(), 0, 1e-6);
        agree("mid", bands.iter().map(|it| it.map(|it| it.mid)).collect(), 0, 1e-6);
        agree("lower", bands.iter().map(|it| it.map(|it| it.lower)).collect(), 0, 1e-6);
        // The smoothed ones start differently, and have met by the end of the warm-up.
        for n in [6, 12, 14, 24] {
            agree(&format!("rsi{n}"), rsi(&closes, n), WARM_UP, 0.01);
        }
        let lines = macd(&closes, 12, 26, 9);
        agree("dif", lines.iter().map(|it| it.map(|it| it.dif)).collect(), WARM_UP, 1e-5);
        agree("dea", lines.iter().map(|it| it.map(|it| it.dea)).collect(), WARM_UP, 1e-5);
        agree(
            "histogram",
            lines.iter().map(|it| it.map(|it| it.bar / 2.0)).collect(),
            WARM_UP,
            1e-5,
        );
    }
}

const STRATEGIES: [Strategy; 7] = [
    Strategy::SmaCross { fast_period: 10, slow_period: 30 },
    Strategy::SmaCross { fast_period: 5, slow_period: 60 },
    Strategy::Rsi { rsi_period: 14, rsi_oversold: 30.0, rsi_overbought: 70.0 },
    Strategy::Rsi { rsi_period: 6, rsi_oversold: 20.0, rsi_overbought: 80.0 },
    Strategy::Macd { fast_period: 12, slow_period: 26, signal_period: 9 },
    Strategy::Bollinger { boll_period: 20, boll_width: 2.0 },
    Strategy::Breakout { entry_period: 20, exit_period: 10 },
];

#[test]
fn without_costs_every_trade_agrees_with_the_backtesting_package() {
    let (cash, first) = (1e6, 100);
    let synthetic = [walk::bars(2, 1500), walk::bars(3, 1500)];
    for bars in synthetic.into_iter().chain(recorded("AAPL_adjusted.csv")) {
        let request = json!({"bars": bars, "strategies": STRATEGIES, "cash": cash, "first": first, "runs": 1});
        let Some(answers) = python::ask(include_str!("trades.py"), &request) else { return };
        let series = Series::new(bars.iter().map(|bar| (*bar, None)));
        let (rules, start) = (Rules::ordinary(Market::Us), Some(bars[first].date));
        let terms = Terms { rules, initial_cash: cash, commission: None, start };
        for (at, strategy) in STRATEGIES.into_iter().enumerate() {
            let (ours, theirs) = (backtest::run(&series, strategy, &terms).unwrap(), &answers[at]);
            let shown = |(date, side, price, shares): (Date, Side, f64, u64)| {
                format!("{date} {side:?} {shares} at {price:.8}")
            };
            let fills: Vec<_> = serde_json::from_value(theirs["fills"].clone()).unwrap();
            assert!(fills.len() >= 4, "{strategy:?} hardly traded");
            assert_eq!(
                Vec::from_iter(
                    ours.fills.iter().map(|it| shown((it.date, it.side, it.price, it.shares)))
                ),
                Vec::from_iter(fills.into_iter().map(shown)),
                "{strategy:?}"
            );
            for (name, figure) in [
                ("total_return_pct", ours.performance.total_return_pct),
                ("max_drawdown_pct", ours.performance.max_drawdown_pct),
                ("win_rate_pct", ours.performance.win_rate_pct.unwrap()),
            ] {
                let gap = figure - theirs[name].as_f64().unwrap();
                assert!(gap.abs() < 1e-6, "{name} of {strategy:?} is off by {gap}");
            }
        }
    }
}
