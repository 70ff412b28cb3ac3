//! Candlestick charts, equity curves and heat maps, as SVG and PNG.
//!
//! Letters are drawn as outlines, so neither the server nor the viewer needs a font. Only ASCII can
//! be drawn; a Chinese name goes in the SVG's `<title>`. Drawing takes CPU time, so call it off the
//! async threads.

mod axis;
mod candles;
mod canvas;
mod caption;
mod equity;
mod heat_map;

pub use candles::Candlesticks;
pub use canvas::Picture;
pub use caption::Caption;
pub use equity::{EquityCurve, EquityPoint, Mark};
pub use heat_map::HeatMap;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChartError {
    #[error("there is nothing to draw")]
    Empty,
    #[error("a value is not a number that can be drawn")]
    BadValue,
    #[error("the picture could not be rendered: {0}")]
    Render(String),
}
