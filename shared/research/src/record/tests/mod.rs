//! The figures are synthetic.

mod stored;
mod trades;

use jiff::Timestamp;

/// Beijing time.
fn at(time: &str) -> Timestamp {
    format!("{time}:00+08:00").parse().unwrap()
}
