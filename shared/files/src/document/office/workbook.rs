//! `.xlsx`. calamine would give 0.125 for 12.5% and 1 for the code 000001, so the cells are read here.

use std::collections::HashMap;

use super::cell::Format;
use super::package::{Package, followed};
use super::xml::Element;
use crate::document::Unreadable;
use crate::document::table::Table;

#[derive(Default)]
struct Book {
    strings: Vec<String>,
    /// By a cell's style number.
    formats: Vec<Format>,
    from_1904: bool,
}

pub(super) fn text(package: &mut Package, main: &str) -> Result<String, Unreadable> {
    let (links, mut book) = (package.links(main)?, Book::default());
    for link in &links {
        match link.kind.as_str() {
            "sharedStrings" => package.each(&link.target, &["si"], |string| {
                book.strings.push(rich_text(&string));
                Ok(())
            })?,
            "styles" => {
                book.formats = formats(&package.all(&link.target, &["numFmts", "cellXfs"])?)
            }
            _ => {}
        }
    }
    let properties = package.all(main, &["workbookPr"])?;
    book.from_1904 = properties.iter().any(|it| matches!(it.get("date1904"), Some("1" | "true")));

    let mut out = String::new();
    for sheet in package.all(main, &["sheet"])? {
        let (mut table, mut index) = (Table::default(), 0);
        package.each(&followed(&links, &sheet)?.target, &["row"], |row| {
            index += 1;
            let mut column = 0_usize;
            row.children.iter().try_for_each(|cell| {
                column = cell.get("r").and_then(column_of).unwrap_or(column.saturating_add(1));
                table.add(index, column, &book.shown(cell)?)
            })
        })?;
        if !table.is_empty() {
            let is_hidden = sheet.get("state").is_some_and(|state| state != "visible");
            let (name, note) = (sheet.get("name"), if is_hidden { "（隐藏）" } else { "" });
            out += &format!("## 工作表：{}{note}\n", name.unwrap_or_default());
            table.write(&mut out)?;
        }
    }
    Ok(out)
}

impl Book {
    fn shown(&self, cell: &Element) -> Result<String, Unreadable> {
        let value = cell.at("v").map_or("", |value| value.text.trim());
        Ok(match (cell.get("t").unwrap_or("n"), value) {
            ("inlineStr", _) => cell.at("is").map(rich_text).unwrap_or_default(),
            ("n", "") => {
                cell.at("f").map(|it| format!("={}（公式未计算）", it.text)).unwrap_or_default()
            }
            ("n", _) => {
                let format = self.formats.get(cell.number("s").unwrap_or(0));
                match (format, value.parse()) {
                    (Some(format), Ok(number)) => format.show(number, self.from_1904),
                    _ => value.to_owned(),
                }
            }
            (_, "") => String::new(),
            ("s", _) => {
                let string = value.parse().ok().and_then(|index: usize| self.strings.get(index));
                string.ok_or(Unreadable::Corrupt)?.clone()
            }
            ("b", _) => if value == "0" { "FALSE" } else { "TRUE" }.to_owned(),
            _ => value.to_owned(),
        })
    }
}

/// Without its phonetic guide.
fn rich_text(string: &Element) -> String {
    let runs = string.children.iter().filter_map(|child| match child.name.as_str() {
        "t" => Some(child),
        "r" => child.at("t"),
        _ => None,
    });
    runs.map(|run| run.text.replace("_x000D_", "")).collect()
}

fn formats(lists: &[Element]) -> Vec<Format> {
    let all = |name: &'static str| lists.iter().flat_map(move |list| list.all(name));
    let codes: HashMap<_, _> = all("numFmt")
        .filter_map(|format| format.number("numFmtId").zip(format.get("formatCode")))
        .collect();
    let ids = all("xf").map(|style| style.number("numFmtId").unwrap_or(0));
    ids.map(|id| codes.get(&id).map_or_else(|| Format::built_in(id), |code| Format::of(code)))
        .collect()
}

/// 28 for `AB7`.
fn column_of(reference: &str) -> Option<usize> {
    let mut letters = reference.bytes().take_while(u8::is_ascii_uppercase);
    letters.try_fold(0_usize, |sum, it| sum.checked_mul(26)?.checked_add(usize::from(it - b'@')))
}
