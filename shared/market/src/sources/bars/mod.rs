//! Each vendor's bars: what to ask for, and how to read the reply.

pub(crate) mod eastmoney;
pub(crate) mod sina;
pub(crate) mod tencent;

use xclaw_finance::{Board, Market, Symbol};

/// A figure that is a number, and no larger than any real one.
fn figure(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.abs() < 1e17)
}

/// Unknown if it is negative or absurd, where a cast would make up a figure.
pub(super) fn shares(volume: Option<f64>, unit: Option<f64>) -> Option<u64> {
    let shares = volume? * unit?;
    (0.0..1e17).contains(&shares).then(|| shares.round() as u64)
}

/// The shares in one unit of volume, for a vendor that counts the mainland in lots. `None` where
/// no recording shows the unit.
pub(super) fn lot(symbol: &Symbol) -> Option<f64> {
    match (symbol.market(), symbol.board()) {
        (_, Board::Bond | Board::Other) | (Market::Hk, Board::Index) => None,
        (Market::Cn, _) => Some(100.0),
        _ => Some(1.0),
    }
}
