//! HTML tables, which some programs save under the name of a workbook.
//!
//! The rows are scanned one at a time, because a tree of the whole page would take many times the
//! file's size.

use super::{MOST_COLUMNS, Row};

/// The rows of all the page's tables, numbered as a spreadsheet would show them.
pub(super) fn rows(page: &str) -> impl Iterator<Item = Row> {
    let mut scanner = Scanner { rest: page, covered: vec![0; MOST_COLUMNS] };
    let cells = std::iter::from_fn(move || scanner.row());
    cells.zip(1..).map(|(cells, number)| {
        Row::new(number, cells.iter().map(html_escape::decode_html_entities))
    })
}

struct Scanner<'a> {
    rest: &'a str,
    /// For each column, how many more rows a cell above reaches into.
    covered: Vec<usize>,
}

impl<'a> Scanner<'a> {
    fn row(&mut self) -> Option<Vec<String>> {
        let (mut cells, mut open) = (Vec::<String>::new(), None);
        while let Some((text, tag)) = self.tag() {
            if let Some(cell) = open.and_then(|at: usize| cells.get_mut(at)) {
                cell.push_str(text);
            }
            match tag.split(|c: char| c.is_ascii_whitespace()).next().unwrap_or_default() {
                "td" | "th" => open = self.open_cell(&mut cells, &tag),
                "/td" | "/th" => open = None,
                // The closing tags are optional.
                "tr" | "/tr" | "/table" if !cells.is_empty() => break,
                _ => {}
            }
        }
        self.covered.iter_mut().for_each(|rows| *rows = rows.saturating_sub(1));
        (!cells.is_empty()).then_some(cells)
    }

    fn open_cell(&mut self, cells: &mut Vec<String>, tag: &str) -> Option<usize> {
        let at = (cells.len()..MOST_COLUMNS).find(|&column| self.covered[column] == 0)?;
        let end = at.saturating_add(span(tag, "colspan")).min(MOST_COLUMNS);
        cells.resize(end, String::new());
        self.covered[at..end].fill(span(tag, "rowspan"));
        Some(at)
    }

    /// The text before the next tag, and that tag in lower case.
    fn tag(&mut self) -> Option<(&'a str, String)> {
        let (text, rest) = self.rest.split_once('<')?;
        let (tag, rest) = rest.split_once(if rest.starts_with("!--") { "-->" } else { ">" })?;
        self.rest = rest;
        Some((text, tag.to_ascii_lowercase()))
    }
}

fn span(tag: &str, attribute: &str) -> usize {
    let value = tag.split_once(attribute).and_then(|(_, rest)| {
        let digits = rest.trim_start_matches(['=', '"', '\'', ' ']);
        digits.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    });
    value.unwrap_or(1).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_keep_their_columns_through_spans_comments_and_missing_end_tags() {
        let page = "<TABLE><tr><TD rowspan=2>a<td colspan='2'><b>b</b>&amp;c</td><td>d\
                    <!-- <tr><td>x --><tr><td>&nbsp;e<td></td><td>f</table>";
        let rows: Vec<_> =
            rows(page).map(|row| row.cells().collect::<Vec<_>>().join("|")).collect();
        assert_eq!(rows, ["a|b&c||d", "|e||f"]);
    }
}
