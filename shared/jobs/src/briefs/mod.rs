//! The pre-open brief and the after-close review of each market.
//!
//! A firing queues one job, which fetches the market data and queues all the pages of subscribers.
//! A page queues their pushes. So the chain has three hops, however many subscribe.

mod edition;
mod fan_out;
mod reader;
mod report;
mod snapshot;
mod subscriptions;
mod tool;
mod upkeep;

pub(crate) use fan_out::Step;
pub(crate) use report::Sequel;
pub(crate) use tool::MarketPush;
