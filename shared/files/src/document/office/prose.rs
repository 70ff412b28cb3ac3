//! Paragraphs, tables and charts, which Word and PowerPoint spell almost alike.

use std::collections::HashMap;

use super::cell::Format;
use super::package::{Link, Package};
use super::xml::Element;
use crate::document::Unreadable;
use crate::document::table::Table;

/// Deleted or moved text, a drawing's second copy for old programs, tab stops, and ruby.
const UNSEEN: [&str; 5] = ["del", "moveFrom", "Fallback", "pPr", "rt"];

/// What starts a paragraph of each style, such as `## `.
pub(super) type Marks = HashMap<String, String>;

pub(super) fn write(element: &Element, marks: &Marks, out: &mut String) -> Result<(), Unreadable> {
    match element.name.as_str() {
        name if UNSEEN.contains(&name) => {}
        "t" => out.push_str(&element.text),
        "tab" => out.push('\t'),
        "br" | "cr" => out.push('\n'),
        "noBreakHyphen" => out.push('-'),
        "footnoteReference" | "endnoteReference" => {
            *out += &format!("[注{}]", element.get("id").unwrap_or_default());
        }
        "tbl" => table(element, marks)?.write(out)?,
        "p" => {
            let text = inside(element, marks)?;
            let style = element.at("pPr/pStyle").and_then(|style| marks.get(style.get("val")?));
            let item = element.at("pPr/numPr").map(|_| "- ");
            if !text.trim().is_empty() {
                let mark = style.map(String::as_str).or(item).unwrap_or_default();
                out.extend([mark, text.trim_end(), "\n"]);
            }
        }
        // A raised 1 after 100 must not read as 1001.
        "r" if is_raised(element) => out.extend(["^", &inside(element, marks)?]),
        // In an equation, 1 over 2 must not read as 12.
        "num" => out.extend(["(", &inside(element, marks)?, ")/"]),
        "den" => out.extend(["(", &inside(element, marks)?, ")"]),
        "d" => out.push_str(&bracketed(element, marks)?),
        "sup" | "sub" | "deg" if element.children.is_empty() => {}
        "sup" => out.extend(["^(", &inside(element, marks)?, ")"]),
        "sub" => out.extend(["_(", &inside(element, marks)?, ")"]),
        "deg" => out.extend(["[", &inside(element, marks)?, "]"]),
        "rad" => out.extend(["√(", &inside(element, marks)?, ")"]),
        "nary" => {
            let sign = element.at("naryPr/chr").and_then(|it| it.get("val"));
            out.extend([sign.unwrap_or("∫"), &inside(element, marks)?]);
        }
        // A symbol is a place in a font. It may be a minus, so it never just vanishes.
        "sym" => match (element.get("font"), element.get("char")) {
            (Some("Symbol"), Some("F02D")) => out.push('-'),
            (_, Some(_)) => out.push(char::REPLACEMENT_CHARACTER),
            _ => {}
        },
        "txbxContent" => out.extend(["\n", &inside(element, marks)?]),
        _ => element.children.iter().try_for_each(|child| write(child, marks, out))?,
    }
    Ok(())
}

pub(super) fn inside(element: &Element, marks: &Marks) -> Result<String, Unreadable> {
    let mut text = String::new();
    element.children.iter().try_for_each(|child| write(child, marks, &mut text))?;
    Ok(text)
}

fn bracketed(element: &Element, marks: &Marks) -> Result<String, Unreadable> {
    let sign = |path, usual| element.at(path).and_then(|it| it.get("val")).unwrap_or(usual);
    let parts = element.all("e").into_iter().map(|part| inside(part, marks));
    let parts = parts.collect::<Result<Vec<_>, _>>()?.join(sign("dPr/sepChr", "|"));
    Ok(format!("{}{parts}{}", sign("dPr/begChr", "("), sign("dPr/endChr", ")")))
}

fn is_raised(run: &Element) -> bool {
    let in_word = run.at("rPr/vertAlign").and_then(|it| it.get("val")) == Some("superscript");
    let in_slide = run.at("rPr").and_then(|it| it.number("baseline")).is_some_and(|by| by > 0);
    (in_word || in_slide) && run.at("t").is_some()
}

fn table(element: &Element, marks: &Marks) -> Result<Table, Unreadable> {
    let count = |at: &Element, path: &str| at.at(path)?.number("val");
    let mut table = Table::default();
    for (index, row) in element.all("tr").into_iter().enumerate() {
        let mut column = count(row, "trPr/gridBefore").unwrap_or(0);
        for cell in row.all("tc") {
            table.add(index, column, &inside(cell, marks)?)?;
            column = column.saturating_add(count(cell, "tcPr/gridSpan").unwrap_or(1));
        }
    }
    Ok(table)
}

/// The figures behind each chart among `links`, a row for each series.
pub(super) fn charts(
    package: &mut Package,
    links: &[Link],
    out: &mut String,
) -> Result<(), Unreadable> {
    for link in links.iter().filter(|link| link.kind == "chart") {
        let (mut table, mut heading) = (Table::default(), (0, Vec::new()));
        for series in package.all(&link.target, &["ser"])? {
            let labels = points(series.at("cat").or(series.at("xVal")));
            let (row, known) = &mut heading;
            if labels != *known {
                *row += 1;
                labels.iter().try_for_each(|(at, label)| table.add(*row, *at, label))?;
                *known = labels;
            }
            *row += 1;
            let name = series.at("tx").map(|name| name.all("v")).unwrap_or_default();
            name.iter().try_for_each(|name| table.add(*row, 0, &name.text))?;
            let values = points(series.at("val").or(series.at("yVal")));
            values.iter().try_for_each(|(at, value)| table.add(*row, *at, value))?;
        }
        if !table.is_empty() {
            out.push_str("[图表数据]\n");
            table.write(out)?;
        }
    }
    Ok(())
}

/// Each with its column, from 1.
fn points(list: Option<&Element>) -> Vec<(usize, String)> {
    let Some(list) = list else { return Vec::new() };
    let format = list.all("formatCode").first().map(|code| Format::of(&code.text));
    let point = |point: &Element| {
        let text = &point.at("v")?.text;
        let shown = format.as_ref().zip(text.parse().ok()).map(|(it, value)| it.show(value, false));
        Some((point.number("idx")?.checked_add(1)?, shown.unwrap_or_else(|| text.clone())))
    };
    list.all("pt").into_iter().filter_map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::super::xml;
    use super::*;

    #[test]
    fn equations_and_symbols_do_not_become_other_numbers() {
        let cases = [
            ("<f><num><t>1</t></num><den><t>2</t></den></f>", "(1)/(2)"),
            ("<sSup><e><d><e><t>1+r</t></e></d></e><sup><t>2</t></sup></sSup>", "(1+r)^(2)"),
            ("<t>2</t><rad><deg/><e><t>252</t></e></rad>", "2√(252)"),
            (r#"<sym font="Symbol" char="F02D"/><t>7.8%</t>"#, "-7.8%"),
            (r#"<t>3</t><sym font="Symbol" char="F0B4"/><t>5</t>"#, "3\u{fffd}5"),
        ];
        for (body, expected) in cases {
            let (source, mut out) = (format!("<p>{body}</p>"), String::new());
            xml::each(source.as_bytes(), &["p"], |it| write(&it, &Marks::new(), &mut out)).unwrap();
            assert_eq!(out.trim(), expected);
        }
    }
}
