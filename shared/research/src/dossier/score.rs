//! A rule of thumb for how well a chart suits buying with the trend.

use serde::Serialize;

use super::trend::{Direction, Trend};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Score {
    /// Out of 100, over the parts that could be measured.
    pub total: u32,
    pub(super) parts: [Part; 6],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct Part {
    pub name: &'static str,
    /// The figure that was judged, where there is just one.
    pub value: Option<f64>,
    pub points: Option<u32>,
    pub most: u32,
}

impl Score {
    /// `None` until there is a MACD.
    pub(super) fn of(trend: &Trend) -> Option<Self> {
        let way = |direction| match direction {
            Direction::Up => 15,
            Direction::Sideways => 7,
            Direction::Down => 0,
        };
        let macd = trend.macd?;
        let bias = match trend.bias_pct.abs() {
            ..=2.0 => 20,
            ..=5.0 => 12,
            _ => 0,
        };
        let momentum = (7.5 + trend.change_20_pct * 0.75).clamp(0.0, 15.0).round() as u32;
        let rsi = trend.rsi14.map(|rsi| match rsi {
            50.0..=70.0 => 10,
            30.0..=80.0 => 5,
            _ => 0,
        });
        let volume = trend.volume_ratio.map(|ratio| match trend.change_1_pct {
            change if ratio >= 1.2 && change > 0.0 => 10,
            change if ratio >= 1.2 && change < 0.0 => 0,
            _ => 5,
        });
        let lines = 8 * u32::from(macd.bar > 0.0) + 7 * u32::from(macd.dif > 0.0);
        let parts = [
            ("trend", None, Some(way(trend.direction) + way(trend.alignment)), 30),
            ("bias", Some(trend.bias_pct), Some(bias), 20),
            ("momentum", Some(trend.change_20_pct), Some(momentum), 15),
            ("macd", None, Some(lines), 15),
            ("rsi", trend.rsi14, rsi, 10),
            ("volume", trend.volume_ratio, volume, 10),
        ]
        .map(|(name, value, points, most)| Part { name, value, points, most });
        let known = parts.iter().filter_map(|part| Some((part.points?, part.most)));
        let (points, most) = known.fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
        Some(Self { total: (points * 100 + most / 2) / most, parts })
    }
}
