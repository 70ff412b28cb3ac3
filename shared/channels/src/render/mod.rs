//! The model's Markdown, in each platform's dialect and in parts that fit.

mod document;
mod emphasis;
mod mentions;
mod parse;
mod shield;
mod split;
mod table;
#[cfg(test)]
mod tests;
mod write;

use xclaw_core::text;

/// Server酱 takes 32 characters.
const TITLE_CHARS: usize = 30;

/// What a platform can show, and how much at once.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub markup: Markup,
    /// The most that [`Self::size`] may give for one part.
    pub limit: usize,
    /// How the platform counts. It never shrinks as a text grows.
    pub size: fn(&str) -> usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    /// No marks at all.
    Plain,
    /// Headings, bold, links, inline code and quotes.
    WeCom,
    /// Also italics and lists. A line break needs two spaces.
    DingTalk,
    /// Also strike-through and rules.
    Qq,
    /// Also code blocks, and up to `tables` tables in a part.
    Full { tables: usize },
}

impl Markup {
    fn is_full(self) -> bool {
        matches!(self, Self::Full { .. })
    }

    fn has_lists_and_italics(self) -> bool {
        !matches!(self, Self::Plain | Self::WeCom)
    }

    fn has_rules_and_strikes(self) -> bool {
        matches!(self, Self::Qq | Self::Full { .. })
    }

    fn bullet(self) -> &'static str {
        if self.has_lists_and_italics() { "- " } else { "• " }
    }
}

/// Renders `markdown`, so that nothing in it can mention anyone, and splits it: between
/// paragraphs where it can, and between characters where it must. No part is blank.
pub(crate) fn parts(markdown: &str, dialect: &Dialect) -> Vec<String> {
    split::parts(&parse::read(markdown, dialect), dialect)
}

/// `markdown` as [`Markup::Plain`], whatever its size.
pub(crate) fn plain(markdown: &str) -> String {
    parts(markdown, &Dialect { markup: Markup::Plain, limit: usize::MAX, size: str::len }).concat()
}

/// The first line, for a notification. It is never cut inside a number, which a lock screen would show as another.
pub(crate) fn title(markdown: &str) -> String {
    let plain = plain(markdown);
    let line = plain.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or("XClaw");
    match text::split_at_char(line, TITLE_CHARS) {
        (whole, "") => whole.into(),
        (start, _) => {
            let in_number = |c: char| c.is_ascii_digit() || ".,+-万亿".contains(c);
            format!("{}…", start.trim_end_matches(in_number))
        }
    }
}
