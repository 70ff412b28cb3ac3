//! Cutting a document into parts. The work for a part depends on the limit, not on what is left.

use std::ops::Range;

use super::document::{Document, Kind, Line};
use super::{Dialect, Markup, write};

pub(super) fn parts(document: &Document, dialect: &Dialect) -> Vec<String> {
    let (mut parts, mut start, total) = (Vec::new(), 0, document.glyphs.len());
    while start < total {
        let fits = |end: usize| fits(document, &(start..end), dialect);
        let most = furthest(start, total, fits);
        let end = if most == total { total } else { cut(document, start..most, fits) };
        let part = write::stretch(document, &(start..end), dialect.markup);
        if !part.trim().is_empty() {
            parts.push(part);
        }
        start = end + usize::from(document.glyphs.get(end).is_some_and(|glyph| glyph.c == '\n'));
    }
    parts
}

fn fits(document: &Document, range: &Range<usize>, dialect: &Dialect) -> bool {
    let opens_table = |(n, line): &(usize, &Line)| {
        matches!(line.layout.kind, Kind::Row(_)) && (*n == 0 || line.layout.starts_paragraph)
    };
    let count = document.lines(range).iter().enumerate().filter(opens_table).count();
    !matches!(dialect.markup, Markup::Full { tables } if count > tables)
        && (dialect.size)(&write::stretch(document, range, dialect.markup)) <= dialect.limit
}

/// The furthest end that fits, by doubling and then halving. It is past `start` even if none does.
fn furthest(start: usize, total: usize, fits: impl Fn(usize) -> bool) -> usize {
    let (mut good, mut bad) = (start, total + 1);
    while bad - good > 1 {
        let end = match bad > total {
            true => (good + (good - start).max(256)).min(total),
            false => good.midpoint(bad),
        };
        if fits(end) { good = end } else { bad = end }
    }
    good.max(start + 1)
}

/// The best place to end a part that could hold all of `room`.
fn cut(document: &Document, room: Range<usize>, fits: impl Fn(usize) -> bool) -> usize {
    // Replies are rationed on some platforms, so a good boundary is not worth a nearly empty part.
    let least = room.start + room.len().div_ceil(3);
    // A line whose newline alone is over still fits.
    let lines = document.lines(&(room.start..room.end + 2));
    let between_lines = |is_good: &dyn Fn(&Line, &Line) -> bool| {
        let mut pairs = lines.windows(2).rev();
        pairs.find(|pair| is_good(&pair[0], &pair[1])).map(|pair| pair[1].range.start)
    };
    let may_end =
        |line: &Line| line.range.end >= least && !matches!(line.layout.kind, Kind::Heading(_));
    let boundary = between_lines(&|line, next| may_end(line) && next.layout.starts_paragraph)
        .or_else(|| between_lines(&|line, _| may_end(line)));
    if let Some(end) = boundary.filter(|end| fits(*end)) {
        return end;
    }
    // A row is never cut: each is known to fit under its head.
    if let [row] = document.lines(&(room.end - 1..room.end))
        && matches!(row.layout.kind, Kind::Row(_))
    {
        return if row.range.start > room.start { row.range.start } else { row.range.end };
    }
    let tests = [ends_sentence, ends_phrase, spares_figures];
    let inside_line = tests.into_iter().find_map(|is_good| {
        let is_good = |end: &usize| {
            let at = |back: usize| end.checked_sub(back).map_or(' ', |at| document.glyphs[at].c);
            at(0) != ' ' && is_good([at(2), at(1), at(0)])
        };
        (least..=room.end).rev().find(is_good).filter(|end| fits(*end))
    });
    inside_line.unwrap_or(room.end)
}

fn ends_sentence([before, last, next]: [char; 3]) -> bool {
    ("。！？；".contains(last) && !"”）」".contains(next))
        || (".!?".contains(before) && last == ' ')
}

fn ends_phrase([_, last, _]: [char; 3]) -> bool {
    "，、 ".contains(last)
}

/// A figure stays with its sign and its unit, and a word or an address stays whole.
fn spares_figures([_, last, _]: [char; 3]) -> bool {
    !last.is_ascii_graphic() && !"万亿".contains(last)
}
