//! Writing a stretch of a document in a dialect.

use std::ops::Range;

use super::Markup;
use super::document::{Document, Emphasis, Glyph, Kind, Role, widened};

pub(super) fn stretch(document: &Document, range: &Range<usize>, markup: Markup) -> String {
    let mut out = String::new();
    let lines = document.lines(range);
    // A part that begins deep in a list must not begin with the indent of a code block.
    let mut margin = usize::MAX;
    for (n, line) in lines.iter().enumerate() {
        let layout = &line.layout;
        let own = line.range.start.max(range.start)..(line.range.end - 1).min(range.end);
        let glyphs = &document.glyphs[own];
        let opens = n == 0 || layout.starts_paragraph;
        out.push_str(match (&layout.kind, markup) {
            _ if n == 0 => "",
            _ if opens => "\n\n",
            (Kind::Prose, Markup::DingTalk | Markup::Full { .. }) => "  \n",
            _ => "\n",
        });
        match &layout.kind {
            Kind::Code(block) => {
                let (fence, language) = &**block;
                if opens {
                    out.push_str(&format!("{fence}{language}\n"));
                }
                out.extend(glyphs.iter().map(|glyph| glyph.c));
                if lines.get(n + 1).is_none_or(|next| next.layout.starts_paragraph) {
                    out.push_str(&format!("\n{fence}"));
                }
                margin = usize::MAX;
            }
            Kind::Row(head) => {
                out.push_str(if opens { head } else { "" });
                out.push_str(&inline(glyphs, markup));
                margin = usize::MAX;
            }
            kind => {
                let marked = markup != Markup::Plain;
                margin = margin.min(layout.indent);
                out.push_str(if layout.quoted && marked { "> " } else { "" });
                out.push_str(&" ".repeat(layout.indent - margin));
                if let (Kind::Heading(level), true) = (kind, marked) {
                    out.push_str(&format!("{} ", "#".repeat(*level)));
                }
                out.push_str(inline(glyphs, markup).trim_end());
            }
        }
    }
    out
}

/// One line, or a piece of one.
pub(super) fn inline(glyphs: &[Glyph], markup: Markup) -> String {
    if markup == Markup::Plain {
        return glyphs.iter().map(|glyph| glyph.c).collect();
    }
    let mut out = String::new();
    let mut runs = glyphs.chunk_by(|a, b| a.emphasis == b.emphasis).peekable();
    while let Some(run) = runs.next() {
        let mark = match run[0].emphasis {
            Emphasis::None => "",
            Emphasis::Italic => "*",
            Emphasis::Bold => "**",
            Emphasis::Struck => "~~",
        };
        let mut text = String::new();
        for span in run.chunk_by(|a, b| a.role == b.role) {
            write_span(&mut text, span, markup, out.is_empty());
        }
        let core = text.trim();
        if mark.is_empty() || core.is_empty() {
            out.push_str(&text);
            continue;
        }
        let (before, after) = text.split_once(core).unwrap_or_default();
        out.push_str(before);
        let next = after.chars().next().or(runs.peek().map(|run| run[0].c));
        let left = gap(out.chars().next_back(), core.chars().next());
        let right = gap(next, core.chars().next_back());
        out.extend([left, mark, core, mark, right, after]);
    }
    out
}

/// CommonMark sees no mark between punctuation and a letter, as in `**涨幅：**5%`, without a space.
fn gap(outside: Option<char>, inside: Option<char>) -> &'static str {
    let Some(outside) = outside else { return "" };
    let is_clear = outside.is_whitespace() || "，。、；：！？（）,.;:()".contains(outside);
    let is_word = inside.is_some_and(char::is_alphanumeric) && !"*~".contains(outside);
    if is_clear || is_word { "" } else { " " }
}

fn write_span(out: &mut String, span: &[Glyph], markup: Markup, is_first_run: bool) {
    let raw = span.iter().map(|glyph| glyph.c);
    match &span[0].role {
        Role::Verbatim => out.extend(raw),
        Role::Code => out.extend(['`'].into_iter().chain(raw).chain(['`'])),
        Role::Text => {
            // What follows a list's marker can open a block too.
            let in_marker = |c: char| c.is_ascii_digit() || " -.".contains(c);
            let starts_line = is_first_run && out.chars().all(in_marker);
            escape(out, span, markup, starts_line);
        }
        Role::Link(address) => {
            // It would become an image.
            out.push_str(if out.ends_with('!') { " [" } else { "[" });
            escape(out, span, markup, false);
            out.extend(["](", address, ")"]);
        }
    }
}

/// Only the full dialect is known to read escapes, so the others get full-width forms.
fn escape(out: &mut String, span: &[Glyph], markup: Markup, starts_line: bool) {
    for (at, glyph) in span.iter().enumerate() {
        let before = span[..at].last().map(|glyph| glyph.c);
        let mut rest = span[at + 1..].iter().map(|glyph| glyph.c);
        let after = rest.clone().next();
        let is_first = starts_line && at == 0;
        let is_mark = match glyph.c {
            '*' | '`' | '[' | ']' | '\\' => true,
            '~' => markup != Markup::WeCom,
            '|' => markup.is_full(),
            '_' => ![before, after].iter().all(|c| c.is_some_and(char::is_alphanumeric)),
            '<' => after.is_none_or(|c| c.is_ascii_alphabetic() || "/!?#".contains(c)),
            '&' => rest.find(|c| !c.is_ascii_alphanumeric()) == Some(';'),
            '#' | '>' => is_first,
            '-' | '+' | '=' => is_first && after.is_none_or(|c| c == ' ' || c == glyph.c),
            _ => false,
        };
        match (is_mark, markup.is_full()) {
            (false, _) => out.push(glyph.c),
            (true, false) => out.push(widened(glyph.c)),
            (true, true) => out.push_str(&format!("&#{};", u32::from(glyph.c))),
        }
    }
}
