//! Why there is no figure.

use jiff::civil::Date;
use xclaw_core::http::HttpError;
use xclaw_finance::{BarFault, Nonsense, SymbolError};

use crate::{Listing, Source};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MarketError {
    #[error("the symbol is empty")]
    Empty,
    #[error("the symbol is too long to be a code or a name")]
    TooLong,
    #[error(transparent)]
    BadSymbol(#[from] SymbolError),
    /// No source that answered knows it. It may still exist if any source did not answer.
    #[error("no such security was found{}", list(.unanswered))]
    NotFound { unanswered: Vec<Failure> },
    /// The text does not settle on one security. These come closest, best first.
    #[error("it is not clear which security is meant")]
    Ambiguous(Vec<Listing>),
    #[error("no source gave a usable answer{}", list(.0))]
    Unavailable(Vec<Failure>),
    /// The security has bars, but none in the period asked for.
    #[error("there are no bars in that period; those at hand run from {first} to {last}")]
    NoBars { first: Date, last: Date },
    /// A file in `market_data_dir`, or the folder itself.
    #[error("cannot read {name}: {why}")]
    File { name: String, why: String },
}

fn list(failures: &[Failure]) -> String {
    failures.iter().map(|failure| format!("; {}: {}", failure.source.id(), failure.error)).collect()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub source: Source,
    pub error: SourceError,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SourceError {
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("answered with HTTP {0}")]
    Status(u16),
    #[error("sent an empty reply")]
    Empty,
    #[error("sent a web page instead of data")]
    Html,
    #[error("sent a reply in an unknown format")]
    Format,
    #[error("sent figures that make no sense: {0}")]
    Nonsense(#[from] Nonsense),
    #[error("sent a bar for {0} that makes no sense: {1}")]
    BadBar(Date, BarFault),
    #[error("sent adjusted prices that do not fit its unadjusted ones")]
    Adjustment,
    #[error("was not asked, because too many requests are waiting for it")]
    Crowded,
}
