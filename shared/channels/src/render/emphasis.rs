//! Which of `*`, `_` and `~` are marks. CommonMark's rules would take the stars from `*ST康美` and
//! `2*3*4`, and leave them in `**涨幅：**5%`.

use std::ops::Range;

use super::Markup;
use super::document::{Emphasis, Glyph, Role, begins};

/// Punctuation that emphasis may follow, but does not begin with.
const PAUSES: &str = "，。、；：！？,;:";
const OPENING_BRACKETS: &str = "（【「“(";

/// A stretch of text that has been read and not yet styled.
#[derive(Default)]
pub(super) struct Inline {
    pub glyphs: Vec<Glyph>,
    /// Where the possible marks are: those that were neither escaped nor in code. Ascending.
    pub marks: Vec<usize>,
}

impl Inline {
    /// Applies the marks that pair up, and leaves the others as text.
    pub(super) fn styled(mut self, markup: Markup) -> Vec<Glyph> {
        let mut spent = vec![false; self.glyphs.len()];
        let mut open: Vec<(char, Range<usize>)> = Vec::new();
        for (c, run) in self.runs() {
            let Some(emphasis) = meaning(c, run.len(), markup) else { continue };
            let (opens, closes) = self.sides(&run);
            let twin = open.iter().position(|(mark, first)| *mark == c && first.len() == run.len());
            match twin.map(|at| open.swap_remove(at).1) {
                Some(first) if closes => {
                    for glyph in &mut self.glyphs[first.end..run.start] {
                        glyph.emphasis = glyph.emphasis.max(emphasis);
                    }
                    first.chain(run).for_each(|at| spent[at] = true);
                }
                _ if opens => open.push((c, run)),
                first => open.extend(first.map(|first| (c, first))),
            }
        }
        let kept = self.glyphs.into_iter().zip(spent).filter(|(_, spent)| !spent);
        let mut glyphs: Vec<_> = kept.map(|(glyph, _)| glyph).collect();
        keep_addresses(&mut glyphs);
        glyphs
    }

    fn runs(&self) -> Vec<(char, Range<usize>)> {
        let adjoin = |a: &usize, b: &usize| a + 1 == *b && self.glyphs[*a].c == self.glyphs[*b].c;
        let run = |marks: &[usize]| {
            let (c, end) = (self.glyphs[marks[0]].c, marks[0] + marks.len());
            let next = |n: usize| self.glyphs.get(end + n).map_or(' ', |glyph| glyph.c);
            let names_stock = c == '*'
                && marks.len() % 2 == 1
                && (next(0), next(1)) == ('S', 'T')
                && !next(2).is_ascii_lowercase();
            (c, marks[0]..end - usize::from(names_stock))
        };
        self.marks.chunk_by(adjoin).map(run).collect()
    }

    /// Whether `run` can open emphasis, and whether it can close it.
    fn sides(&self, run: &Range<usize>) -> (bool, bool) {
        let before = self.glyphs[..run.start].last().map_or(' ', |glyph| glyph.c);
        let after = self.glyphs.get(run.end).map_or(' ', |glyph| glyph.c);
        let opens = !after.is_whitespace() && !PAUSES.contains(after);
        let closes = !before.is_whitespace();
        if run.len() > 1 {
            return (opens && !(before.is_ascii_digit() && after.is_ascii_digit()), closes);
        }
        // A lone mark inside a phrase is a product or part of a name.
        let is_free =
            before.is_whitespace() || PAUSES.contains(before) || OPENING_BRACKETS.contains(before);
        (opens && is_free, closes && !after.is_alphanumeric() && !OPENING_BRACKETS.contains(after))
    }
}

fn meaning(mark: char, count: usize, markup: Markup) -> Option<Emphasis> {
    let (emphasis, is_shown) = match (mark, count) {
        ('*' | '_', 1) => (Emphasis::Italic, markup.has_lists_and_italics()),
        ('*', 2 | 3) => (Emphasis::Bold, markup != Markup::Plain),
        // Elsewhere the tildes stay, or a withdrawn figure would read as a valid one.
        ('~', 2) if markup.has_rules_and_strikes() => (Emphasis::Struck, true),
        _ => return None,
    };
    Some(if is_shown { emphasis } else { Emphasis::None })
}

/// Escaping a bare address would break it.
fn keep_addresses(glyphs: &mut [Glyph]) {
    let mut inside = false;
    for at in 0..glyphs.len() {
        inside |= begins(&glyphs[at..], "http://") || begins(&glyphs[at..], "https://");
        let glyph = &mut glyphs[at];
        inside &= glyph.role == Role::Text
            && (glyph.c.is_ascii_alphanumeric() || ":/?#&=%+-._~".contains(glyph.c));
        if inside {
            glyph.role = Role::Verbatim;
        }
    }
}
