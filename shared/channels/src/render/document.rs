//! A text as lines of styled characters. Any stretch of it can be written with its marks balanced,
//! so a split can fall anywhere.

use std::ops::Range;
use std::rc::Rc;

use super::mentions;

#[derive(Clone, Debug)]
pub(super) struct Glyph {
    pub c: char,
    pub emphasis: Emphasis,
    pub role: Role,
}

/// Where several apply, the greatest does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Emphasis {
    None,
    Italic,
    Bold,
    Struck,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Text,
    Code,
    Link(Rc<str>),
    /// Written as it is: our own marks, and bare addresses.
    Verbatim,
}

pub(super) fn glyphs(text: &str, role: Role) -> impl Iterator<Item = Glyph> {
    text.chars().map(move |c| Glyph { c, emphasis: Emphasis::None, role: role.clone() })
}

/// Whether `glyphs` begin with `prefix`, in any case.
pub(super) fn begins(glyphs: &[Glyph], prefix: &str) -> bool {
    let mut given = glyphs.iter();
    prefix.chars().all(|c| given.next().is_some_and(|glyph| glyph.c.eq_ignore_ascii_case(&c)))
}

/// The full-width form of an ASCII mark, which reads the same and means nothing to a parser.
pub(super) fn widened(mark: char) -> char {
    char::from_u32(u32::from(mark) + 0xfee0).unwrap_or(mark)
}

#[derive(Clone, Debug, Default)]
pub(super) enum Kind {
    #[default]
    Prose,
    Heading(usize),
    /// A line of a code block, with the block's fence and language.
    Code(Rc<(String, String)>),
    /// A row, with its table's written head.
    Row(Rc<str>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    pub kind: Kind,
    pub starts_paragraph: bool,
    pub quoted: bool,
    pub indent: usize,
}

pub(super) struct Line {
    /// Its glyphs, of which the last is a newline.
    pub range: Range<usize>,
    pub layout: Layout,
}

#[derive(Default)]
pub(super) struct Document {
    pub glyphs: Vec<Glyph>,
    lines: Vec<Line>,
}

impl Document {
    pub(super) fn push(&mut self, mut line: Vec<Glyph>, layout: Layout) {
        mentions::defuse(&mut line);
        let start = self.glyphs.len();
        self.glyphs.extend(line.into_iter().chain(glyphs("\n", Role::Verbatim)));
        self.lines.push(Line { range: start..self.glyphs.len(), layout });
    }

    /// The lines that have a glyph in `range`.
    pub(super) fn lines(&self, range: &Range<usize>) -> &[Line] {
        let first = self.lines.partition_point(|line| line.range.end <= range.start);
        let end = self.lines.partition_point(|line| line.range.start < range.end);
        &self.lines[first..end]
    }
}
