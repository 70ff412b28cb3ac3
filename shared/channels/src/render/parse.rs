//! Reading Markdown into a document that holds only what the dialect can show.

use std::mem::take;
use std::ops::Range;
use std::rc::Rc;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::document::{Document, Glyph, Kind, Layout, Role, glyphs};
use super::emphasis::Inline;
use super::shield::{shield, unshield};
use super::table::Table;
use super::{Dialect, Markup, mentions};

const DEEPEST_INDENT: usize = 12;
const LONGEST_FENCE: usize = 8;
const LONGEST_LANGUAGE: usize = 16;

pub(super) fn read(markdown: &str, dialect: &Dialect) -> Document {
    let source = shield(markdown);
    let mut reader = Reader { source: &source, dialect, state: State::default() };
    for (event, range) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
        reader.read(event, range);
    }
    reader.state.document
}

struct Reader<'a> {
    source: &'a str,
    dialect: &'a Dialect,
    state: State,
}

#[derive(Default)]
struct State {
    document: Document,
    inline: Inline,
    starts_paragraph: bool,
    quotes: usize,
    /// Where the text of each open list item begins.
    indents: Vec<usize>,
    /// An item's marker and its indent, until its first line is written.
    marker: Option<(String, usize)>,
    /// Where each open link's label begins, its target and its title.
    links: Vec<(usize, String, String)>,
    language: String,
    table: Table,
    cell_end: usize,
}

impl<'a> Reader<'a> {
    fn source(&self, range: Range<usize>) -> &'a str {
        self.source.get(range).unwrap_or_default()
    }

    fn read(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(tag) => self.start(tag, range),
            Event::End(tag) => self.end(tag, range),
            Event::Text(text) if *text == *self.source(range.clone()) => self.marked(range),
            Event::InlineHtml(tag) if ["<br>", "<br/>", "<br />"].contains(&&*tag) => {
                self.literal("\n", Role::Text);
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.literal(&text, Role::Text);
            }
            Event::Code(code) => self.literal(&code, self.code_role(&code)),
            Event::SoftBreak | Event::HardBreak => self.literal("\n", Role::Text),
            Event::Rule => {
                self.begin_block();
                let rule =
                    if self.dialect.markup.has_rules_and_strikes() { "---" } else { "———" };
                self.line(glyphs(rule, Role::Verbatim).collect(), Kind::Prose);
                self.begin_block();
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, range: Range<usize>) {
        match tag {
            Tag::Emphasis => self.marked(range.start..range.start + 1),
            Tag::Strong => self.marked(range.start..range.start + 2),
            Tag::Link { link_type: LinkType::Email, .. } => {
                self.state.links.push(Default::default());
            }
            Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. } => {
                let start = self.state.inline.glyphs.len();
                self.state.links.push((start, unshield(&dest_url), unshield(&title)));
            }
            Tag::List(_) if !self.state.indents.is_empty() => self.flush(Kind::Prose),
            Tag::Item => self.begin_item(range),
            Tag::TableHead | Tag::TableRow => self.state.table.rows.push(Vec::new()),
            Tag::TableCell => {}
            tag => {
                self.begin_block();
                match tag {
                    Tag::BlockQuote(_) => self.state.quotes += 1,
                    Tag::Table(alignments) => self.state.table.alignments = alignments,
                    Tag::CodeBlock(CodeBlockKind::Fenced(info)) => self.name_language(&info),
                    _ => {}
                }
            }
        }
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        match tag {
            TagEnd::Emphasis => self.marked(range.end - 1..range.end),
            TagEnd::Strong => self.marked(range.end - 2..range.end),
            TagEnd::Link | TagEnd::Image => self.end_link(),
            TagEnd::List(_) if !self.state.indents.is_empty() => {}
            TagEnd::Item => {
                self.flush(Kind::Prose);
                self.flush_marker();
                self.state.indents.pop();
            }
            TagEnd::TableCell => {
                self.state.table.add_cell(take(&mut self.state.inline).styled(self.dialect.markup));
                self.state.cell_end = range.end;
            }
            // The parser drops the cells that the head has no column for.
            TagEnd::TableHead | TagEnd::TableRow => {
                let rest = self.source(self.state.cell_end..range.end);
                self.state.table.extend_cell(rest.trim_matches(['|', ' ', '\t', '\n']));
            }
            tag => {
                match tag {
                    TagEnd::Heading(level) => self.flush(Kind::Heading(level as usize)),
                    TagEnd::CodeBlock => self.end_code(),
                    TagEnd::Table => {
                        self.flush_marker();
                        take(&mut self.state.table).add_to(&mut self.state.document, self.dialect);
                    }
                    _ => {}
                }
                self.begin_block();
                self.state.quotes -= usize::from(matches!(tag, TagEnd::BlockQuote(_)));
            }
        }
    }

    fn literal(&mut self, text: &str, role: Role) {
        self.state.inline.glyphs.extend(glyphs(&unshield(text), role));
    }

    /// Takes text straight from the source, and notes its unescaped marks.
    fn marked(&mut self, range: Range<usize>) {
        let (text, first) = (self.source(range.clone()), self.state.inline.glyphs.len());
        for (n, (at, c)) in text.char_indices().enumerate() {
            let slashes = self.source(0..range.start + at).chars().rev().take_while(|c| *c == '\\');
            if "*_~".contains(c) && slashes.count() % 2 == 0 {
                self.state.inline.marks.push(first + n);
            }
        }
        self.literal(text, Role::Text);
    }

    fn code_role(&self, code: &str) -> Role {
        let is_shown = matches!(self.dialect.markup, Markup::WeCom | Markup::Full { .. });
        if is_shown && !code.contains(['`', '|']) { Role::Code } else { Role::Text }
    }

    /// An image ends here too: no platform shows one from an address, and fetching it could leak.
    fn end_link(&mut self) {
        let Some((start, target, title)) = self.state.links.pop() else { return };
        let address = mentions::address(&target);
        let is_link = self.dialect.markup != Markup::Plain
            && self.state.links.is_empty()
            && (address.starts_with("https://") || address.starts_with("http://"))
            && (self.dialect.size)(&address) <= self.dialect.limit / 2;
        let label = &mut self.state.inline.glyphs[start..];
        if label.iter().all(|glyph| glyph.c.is_whitespace()) {
            self.literal(&target, Role::Text);
        } else if is_link {
            let role = Role::Link(address.into());
            label.iter_mut().for_each(|glyph| glyph.role = role.clone());
        } else if !target.is_empty() && !label.iter().map(|glyph| glyph.c).eq(target.chars()) {
            self.literal(&format!(" ({target})"), Role::Text);
        }
        if !title.is_empty() {
            self.literal(&format!(" ({title})"), Role::Text);
        }
    }

    /// An item keeps the number that it was written with, which may be a year or a rank.
    fn begin_item(&mut self, range: Range<usize>) {
        self.flush_marker();
        let written = self.source(range).trim_start().chars();
        let number: String = written.take_while(char::is_ascii_digit).collect();
        let marker = match number.is_empty() {
            true => self.dialect.markup.bullet().to_owned(),
            false => format!("{number}. "),
        };
        let indent = self.indent();
        self.state.indents.push((indent + marker.chars().count()).min(DEEPEST_INDENT));
        self.state.marker = Some((marker, indent));
    }

    fn indent(&self) -> usize {
        self.state.indents.last().copied().unwrap_or(0)
    }

    /// Anything else after a fence is text that the reader should see.
    fn name_language(&mut self, info: &str) {
        let is_name = info.chars().all(|c| c.is_ascii_alphanumeric() || "+#-".contains(c));
        if is_name && info.len() <= LONGEST_LANGUAGE {
            self.state.language = info.to_owned();
        } else {
            self.literal(&format!("{info}\n"), Role::Text);
        }
    }

    fn end_code(&mut self) {
        let code: String = take(&mut self.state.inline).glyphs.iter().map(|g| g.c).collect();
        let ticks = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = Rc::new(("`".repeat(ticks.max(2) + 1), take(&mut self.state.language)));
        self.flush_marker();
        self.state.starts_paragraph = true;
        for line in code.trim_end().lines() {
            if self.dialect.markup.is_full() && ticks < LONGEST_FENCE {
                self.line(glyphs(line, Role::Verbatim).collect(), Kind::Code(fence.clone()));
            } else if line.trim().is_empty() {
                self.state.starts_paragraph = true;
            } else {
                // Markdown would drop the indentation, or make a code block of it.
                let space = if self.dialect.markup == Markup::Plain { " " } else { "\u{a0}" };
                let text = line.trim_start();
                let indent = space.repeat(line.len() - text.len());
                let all = glyphs(&indent, Role::Verbatim).chain(glyphs(text, self.code_role(text)));
                self.line(all.collect(), Kind::Prose);
            }
        }
    }

    fn begin_block(&mut self) {
        self.flush(Kind::Prose);
        self.state.starts_paragraph = true;
    }

    fn flush(&mut self, kind: Kind) {
        let text = take(&mut self.state.inline).styled(self.dialect.markup);
        for line in text.split(|glyph| matches!(glyph.c, '\n' | '\r')) {
            if let Some(first) = line.iter().position(|glyph| !glyph.c.is_ascii_whitespace()) {
                self.line(line[first..].to_vec(), kind.clone());
            }
        }
    }

    fn flush_marker(&mut self) {
        if self.state.marker.is_some() {
            self.line(Vec::new(), Kind::Prose);
        }
    }

    fn line(&mut self, text: Vec<Glyph>, kind: Kind) {
        let (marker, indent) = self.state.marker.take().unwrap_or((String::new(), self.indent()));
        let starts_paragraph = take(&mut self.state.starts_paragraph);
        let layout = Layout { kind, starts_paragraph, quoted: self.state.quotes > 0, indent };
        self.state.document.push(glyphs(&marker, Role::Verbatim).chain(text).collect(), layout);
    }
}
