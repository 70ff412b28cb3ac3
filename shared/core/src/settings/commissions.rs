//! What the user's broker charges.

use xclaw_finance::Market;
use xclaw_finance::rules::Commission;

use super::{Reader, SettingsError};

#[derive(Clone, Copy, Debug)]
pub struct Commissions {
    cn: Commission,
    hk: Commission,
    us: Commission,
}

impl Default for Commissions {
    fn default() -> Self {
        let [cn, hk, us] = [Market::Cn, Market::Hk, Market::Us].map(Commission::usual);
        Self { cn, hk, us }
    }
}

impl Commissions {
    pub fn of(&self, market: Market) -> Commission {
        match market {
            Market::Cn => self.cn,
            Market::Hk => self.hk,
            Market::Us => self.us,
        }
    }

    pub(super) fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let mut decimal = |key, most: f64| {
            Ok(keys.number(key, 0.0..=most)?.and_then(|number| number.try_into().ok()))
        };
        let mut read = |market, rate, minimum| {
            let usual = Commission::usual(market);
            Ok(Commission {
                // The bound catches 万 2.5 written as 2.5, or as 0.025 per cent.
                rate: decimal(rate, 0.005)?.unwrap_or(usual.rate),
                minimum: decimal(minimum, 1000.0)?.unwrap_or(usual.minimum),
            })
        };
        Ok(Self {
            cn: read(Market::Cn, "commission_rate_cn", "commission_min_cn")?,
            hk: read(Market::Hk, "commission_rate_hk", "commission_min_hk")?,
            us: read(Market::Us, "commission_rate_us", "commission_min_us")?,
        })
    }
}
