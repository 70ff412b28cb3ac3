//! `.docx`.

use super::package::Package;
use super::prose::{self, Marks};
use super::xml::Element;
use crate::document::Unreadable;

pub(super) fn text(package: &mut Package, main: &str) -> Result<String, Unreadable> {
    let links = package.links(main)?;
    let mut marks = Marks::new();
    for link in links.iter().filter(|link| link.kind == "styles") {
        marks.extend(package.all(&link.target, &["style"])?.iter().filter_map(mark));
    }
    let mut out = String::new();
    package.each(main, &["p", "tbl"], |block| prose::write(&block, &marks, &mut out))?;
    prose::charts(package, &links, &mut out)?;

    let mut asides = Vec::new();
    let kinds = ["footnotes", "endnotes", "header", "footer"];
    for link in links.iter().filter(|link| kinds.contains(&&*link.kind)) {
        for aside in package.all(&link.target, &["footnote", "endnote", "hdr", "ftr"])? {
            let label = match aside.name.as_str() {
                "hdr" => "页眉".into(),
                "ftr" => "页脚".into(),
                _ => format!("注{}", aside.get("id").unwrap_or_default()),
            };
            let text = prose::inside(&aside, &marks)?;
            let line = format!("[{label}] {}\n", text.trim());
            if !text.trim().is_empty() && !asides.contains(&line) {
                asides.push(line);
            }
        }
    }
    // A scan with a page number in its footer is still a scan.
    if !out.trim().is_empty() {
        out.extend(asides);
    }
    Ok(out)
}

/// A style's id differs with Word's language, and its name does not.
fn mark(style: &Element) -> Option<(String, String)> {
    let name = style.at("name")?.get("val")?.to_lowercase();
    let mark = match name.strip_prefix("heading ").and_then(|level| level.parse::<usize>().ok()) {
        Some(level) => format!("{} ", "#".repeat(level.clamp(1, 6))),
        None if name == "title" => "# ".into(),
        None => style.at("pPr/numPr").map(|_| "- ".into())?,
    };
    Some((style.get("styleId")?.to_owned(), mark))
}
