//! What a picture must say about itself, since it is forwarded without the text around it.

use jiff::civil::Date;
use xclaw_finance::{Adjust, Currency, Symbol};

use crate::canvas::{Canvas, HEIGHT, INK, MUTED, TEXT};

#[derive(Clone, Debug)]
pub struct Caption {
    /// `None` for a file that names no security.
    pub symbol: Option<Symbol>,
    /// The SVG's `<title>`, in any script. It is not drawn.
    pub title: String,
    pub currency: Currency,
    /// `None` for a user's own prices, which are taken as adjusted.
    pub adjust: Option<Adjust>,
    /// In ASCII.
    pub source: String,
    /// The prices stop short of the day that was asked for.
    pub stale: bool,
}

impl Caption {
    pub(crate) fn draw(&self, canvas: &mut Canvas, kind: &str, as_of: Date) {
        let basis = match self.adjust {
            _ if self.symbol.as_ref().is_some_and(Symbol::is_index) => "index points".into(),
            Some(Adjust::None) => format!("{}, unadjusted", self.currency),
            Some(Adjust::Forward) => format!("{}, forward-adjusted", self.currency),
            Some(Adjust::Backward) => format!("{}, backward-adjusted", self.currency),
            None => format!("{}, taken as adjusted", self.currency),
        };
        let basis = if self.stale { format!("STALE DATA | {basis}") } else { basis };
        heading(canvas, self.symbol.as_ref().map_or(kind.into(), |it| format!("{it} {kind}")));
        footer(canvas, &basis, &self.source, as_of);
    }
}

pub(crate) fn heading(canvas: &mut Canvas, text: String) {
    canvas.row(30.0, 28.0, &[(INK, text)]);
}

pub(crate) fn footer(canvas: &mut Canvas, basis: &str, source: &str, as_of: Date) {
    let text = format!("{basis} | source: {source} | as of {as_of}");
    canvas.row(HEIGHT - 20.0, TEXT, &[(MUTED, text)]);
}
