//! Price alerts. `rule`, `day` and `cost` are pure; the rest stores, schedules and words them.

mod args;
mod book;
mod check;
mod cost;
mod day;
mod ex_rights;
mod rule;
#[cfg(test)]
mod tests;
mod tool;
mod watch;
mod wording;

pub(crate) use tool::PriceAlert;
