//! `.pptx`.

use super::package::{Package, followed};
use super::prose::{self, Marks};
use crate::document::{Unreadable, bounded};

pub(super) fn text(package: &mut Package, main: &str) -> Result<String, Unreadable> {
    let (slides, marks) = (package.links(main)?, Marks::new());
    let (mut out, mut has_text) = (String::new(), false);
    // A section lists its slides again, without links.
    let listed = package.all(main, &["sldId"])?.into_iter().filter(|it| it.get(":id").is_some());
    for (index, slide) in listed.enumerate() {
        let part = &followed(&slides, &slide)?.target;
        let (links, mut text) = (package.links(part)?, String::new());
        package.each(part, &["spTree"], |shapes| prose::write(&shapes, &marks, &mut text))?;
        prose::charts(package, &links, &mut text)?;
        for link in links.iter().filter(|link| link.kind == "notesSlide") {
            for shape in package.all(&link.target, &["sp"])? {
                let role = shape.at("nvSpPr/nvPr/ph").and_then(|it| it.get("type"));
                let note = prose::inside(&shape, &marks)?;
                if role == Some("body") && !note.is_empty() {
                    text += &format!("[备注] {note}");
                }
            }
        }
        has_text |= !text.trim().is_empty();
        out += &format!("[第 {} 页]\n{}\n\n", index + 1, text.trim());
        bounded(out.len())?;
    }
    Ok(if has_text { out } else { String::new() })
}
