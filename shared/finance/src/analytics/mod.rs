//! Gaps, correlation, liquidity and a fund's premium. Bars are always oldest first.

mod correlation;
mod gaps;
mod liquidity;
mod premium;
#[cfg(test)]
mod tests;

pub use correlation::{Correlation, correlation};
pub use gaps::{Direction, Fill, Gap, gaps};
pub use liquidity::{Liquidity, liquidity};
pub use premium::{may_be_cross_border, premium_pct};
