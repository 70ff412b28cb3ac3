//! PDF. lopdf opens the file; what its pages say is worked out here, because the crates that do
//! this know none of the predefined Chinese encodings and keep no tables.

mod cmap;
mod font;
mod layout;
mod lines;
mod page;

use lopdf::{Dictionary, Document, Object};
use memchr::memmem;

use self::page::Painter;
use super::{Unreadable, bounded};

/// Stands for a character that its font does not name.
const UNKNOWN: &str = "\u{fffd}";

/// Where the header is. Some servers send a few bytes before it, and a text may mention it.
pub(super) fn start(content: &[u8]) -> Option<usize> {
    let at = memmem::find(content.get(..1024).unwrap_or(content), b"%PDF-")?;
    (at == 0 || memmem::rfind(content, b"startxref").is_some()).then_some(at)
}

pub(super) fn text(content: &[u8]) -> Result<String, Unreadable> {
    let content = &content[start(content).unwrap_or(0)..];
    // One that only forbids copying has the empty password, and opens.
    let document = match Document::load_mem(content) {
        Ok(it) if it.trailer.has(b"Encrypt") && !it.was_encrypted() => Err(Unreadable::Encrypted),
        Ok(document) => Ok(document),
        Err(_) if memmem::find(content, b"/Encrypt").is_some() => Err(Unreadable::Encrypted),
        Err(_) => Err(Unreadable::Corrupt),
    }?;
    let (mut painter, mut out) = (Painter::new(&document), String::new());
    let (mut known, mut unknown, mut pages) = (0, 0, 0);
    let (mut has_pictures, mut is_damaged) = (false, false);
    for id in document.page_iter() {
        let page = painter.paint(id)?;
        let lost = page.glyphs.iter().filter(|glyph| glyph.text == UNKNOWN).count();
        let written = page.glyphs.iter().filter(|glyph| !glyph.text.trim().is_empty()).count();
        (known, unknown, pages) = (known + written - lost, unknown + lost, pages + 1);
        has_pictures |= page.has_pictures;
        is_damaged |= page.is_damaged;
        let note = match () {
            () if page.is_damaged => "：已损坏，内容可能不全",
            () if written == 0 && page.has_pictures => "：只有图片，没有可提取的文字",
            () if lost > 0 => "：\u{fffd} 是无法识别的字符",
            () => "",
        };
        out += &format!("[第 {pages} 页{note}]\n{}\n\n", layout::text(page)?.trim());
        bounded(out.len())?;
    }
    match known {
        _ if unknown > 4 * known => Err(Unreadable::Unmapped),
        0 if is_damaged || pages == 0 => Err(Unreadable::Corrupt),
        0 if has_pictures => Err(Unreadable::ImageOnly),
        0 => Err(Unreadable::Empty),
        _ => Ok(out),
    }
}

/// The value under `key`, through any reference.
fn entry<'a>(document: &'a Document, within: &'a Dictionary, key: &str) -> Option<&'a Object> {
    within.get_deref(key.as_bytes(), document).ok()
}

fn number(object: &Object) -> Option<f64> {
    object.as_float().ok().map(f64::from)
}
