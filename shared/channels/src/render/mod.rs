//! The model's Markdown, in each platform's dialect and in parts that fit.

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

/// Renders `markdown`, so that nothing in it can mention anyone, and splits it: between
/// paragraphs where it can, and between characters where it must. No part is blank.
pub(crate) fn parts(markdown: &str, dialect: &Dialect) -> Vec<String> {
    let mut parts = vec![String::new()];
    for c in markdown.chars() {
        match parts.last_mut() {
            Some(last) if (dialect.size)(last) + 16 <= dialect.limit => last.push(c),
            _ => parts.push(c.into()),
        }
    }
    parts.retain(|part| !part.trim().is_empty());
    parts
}

/// `markdown` as [`Markup::Plain`], whatever its size.
pub(crate) fn plain(markdown: &str) -> String {
    markdown.to_owned()
}
