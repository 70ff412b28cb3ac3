//! Candlestick and equity charts, as SVG and PNG.
