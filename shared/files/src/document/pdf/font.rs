//! What the bytes of a string say in one font, and how wide they are.

use std::collections::HashMap;

use encoding_rs::{BIG5, EUC_KR, Encoding, GB18030, SHIFT_JIS, UTF_16BE};
use lopdf::{Dictionary, Document, Object, dictionary};

use super::cmap::{self, Map};
use super::{UNKNOWN, entry, number};

enum Codes {
    /// One byte each, with its text.
    Simple(Vec<Option<String>>),
    /// Two bytes each, which number a glyph.
    Cids { is_gb1: bool },
    /// Text in a known encoding.
    Text(&'static Encoding),
}

pub(super) struct Font {
    codes: Codes,
    unicode: Map,
    /// In ems.
    widths: HashMap<u32, f64>,
    default_width: Option<f64>,
}

pub(super) struct Letter {
    pub text: String,
    /// In ems.
    pub width: f64,
    /// Whether word spacing applies to it.
    pub is_space: bool,
}

impl Font {
    pub(super) fn read(document: &Document, font: &Dictionary) -> Self {
        let get = |key: &str| entry(document, font, key);
        let name =
            |key: &str| String::from_utf8_lossy(get(key).map_or(&[][..], bytes)).into_owned();
        let unicode = get("ToUnicode").and_then(|it| it.as_stream().ok()?.get_plain_content().ok());
        let descendant = list(document, get("DescendantFonts")).first().copied();
        let (codes, widths, default_width) = match descendant.and_then(|it| it.as_dict().ok()) {
            Some(glyphs) => {
                let get = |key: &str| entry(document, glyphs, key);
                let ordering = get("CIDSystemInfo")
                    .and_then(|info| entry(document, info.as_dict().ok()?, "Ordering"));
                let is_gb1 = ordering.is_some_and(|it| bytes(it) == b"GB1")
                    && name("Encoding").starts_with("Identity");
                let codes =
                    predefined(&name("Encoding")).map_or(Codes::Cids { is_gb1 }, Codes::Text);
                let default = get("DW").and_then(number).unwrap_or(1000.0) / 1000.0;
                (codes, cid_widths(document, &list(document, get("W"))), Some(default))
            }
            // Old Chinese programs call a font 宋体, in GBK, and write GBK under a Latin encoding.
            None if name("BaseFont").contains(UNKNOWN)
                && unicode.is_none()
                && !is_embedded(document, font) =>
            {
                (Codes::Text(GB18030), HashMap::new(), None)
            }
            None => {
                let matrix = list(document, get("FontMatrix"));
                let unit = matrix.first().and_then(|it| number(it)).unwrap_or(0.001);
                let first = get("FirstChar").and_then(number).unwrap_or(0.0) as u32;
                let widths = list(document, get("Widths")).into_iter();
                let widths = (first..=255).zip(widths.map(|it| number(it).unwrap_or(0.0) * unit));
                let fixed = name("BaseFont").starts_with("Courier").then_some(0.6);
                (Codes::Simple(simple_texts(document, font)), widths.collect(), fixed)
            }
        };
        Self { codes, unicode: Map::read(&unicode.unwrap_or_default()), widths, default_width }
    }

    pub(super) fn letters(&self, mut string: &[u8]) -> Vec<Letter> {
        let mut letters = Vec::new();
        while !string.is_empty() {
            let (bytes, rest) = string.split_at(self.length(string).min(string.len()));
            let code = cmap::code(bytes);
            let text = match &self.codes {
                Codes::Text(it) => Some(it.decode_without_bom_handling(bytes).0.into_owned()),
                Codes::Simple(texts) => {
                    self.unicode.get(code).or_else(|| texts.get(code as usize)?.clone())
                }
                Codes::Cids { is_gb1 } => {
                    self.unicode.get(code).or_else(|| cmap::of_gb1(code).filter(|_| *is_gb1))
                }
            };
            let text = text.unwrap_or_else(|| UNKNOWN.into());
            let listed = |code: u32| self.widths.get(&code).copied();
            let width = match self.codes {
                // Every Adobe collection starts with ASCII.
                Codes::Text(it) if it == UTF_16BE && (32..127).contains(&code) => {
                    listed(code - 31).unwrap_or(0.5)
                }
                Codes::Text(_) if bytes.len() == 1 => 0.5,
                Codes::Text(_) => 1.0,
                _ => listed(code).or(self.default_width).unwrap_or_else(|| usual_width(&text)),
            };
            letters.push(Letter { text, width, is_space: bytes == b" " });
            string = rest;
        }
        letters
    }

    /// That of the first code in `string`.
    fn length(&self, string: &[u8]) -> usize {
        match (&self.codes, string) {
            (Codes::Simple(_), _) => 1,
            (Codes::Text(it), [0xd8..=0xdb, ..]) if *it == UTF_16BE => 4,
            (Codes::Text(it), [..0x81, ..]) if *it != UTF_16BE => 1,
            (Codes::Text(it), [_, b'0'..=b'9', ..]) if *it == GB18030 => 4,
            _ => 2,
        }
    }
}

fn predefined(cmap: &str) -> Option<&'static Encoding> {
    let marks = [
        ("UCS2", UTF_16BE),
        ("UTF16", UTF_16BE),
        ("-EUC", GB18030),
        ("GBK", GB18030),
        ("B5", BIG5),
        ("RKSJ", SHIFT_JIS),
    ];
    match cmap.starts_with("KSC") {
        true => Some(EUC_KR),
        false => marks.into_iter().find(|(mark, _)| cmap.contains(mark)).map(|(_, it)| it),
    }
}

/// lopdf gives up a whole encoding for one glyph name that it lacks, so it is asked about each.
fn simple_texts(document: &Document, font: &Dictionary) -> Vec<Option<String>> {
    let texts = |encoding: Object, codes: std::ops::RangeInclusive<u8>| {
        let font = dictionary! { "Type" => "Font", "Encoding" => encoding };
        let encoding = font.get_font_encoding(document).ok();
        let text = |code| encoding.as_ref()?.bytes_to_string(&[code]).ok();
        codes.map(|code| text(code).filter(|text| !text.is_empty())).collect::<Vec<_>>()
    };
    let encoding = entry(document, font, "Encoding");
    let within = |key| entry(document, encoding?.as_dict().ok()?, key);
    let base = within("BaseEncoding").or(encoding).filter(|it| it.as_name().is_ok());
    let mut all = texts(base.cloned().unwrap_or_else(|| "StandardEncoding".into()), 0..=255);
    let mut code = 0;
    for difference in list(document, within("Differences")) {
        if let Some(next) = number(difference) {
            code = next as usize;
        } else if let Some(text) = all.get_mut(code) {
            let spelt = std::str::from_utf8(bytes(difference)).ok().and_then(|name| {
                char::from_u32(u32::from_str_radix(name.strip_prefix("uni")?, 16).ok()?)
            });
            let only = vec![0.into(), difference.clone()];
            let only = dictionary! { "Type" => "Encoding", "Differences" => only };
            *text = spelt.map(String::from).or_else(|| texts(only.into(), 0..=0).pop()?);
            code += 1;
        }
    }
    all
}

/// `W` holds `first [width …]` and `first last width`.
fn cid_widths(document: &Document, mut items: &[&Object]) -> HashMap<u32, f64> {
    let cid = |object: &Object| number(object).unwrap_or(0.0).min(65_535.0) as u32;
    let width = |object: &Object| number(object).unwrap_or(1000.0) / 1000.0;
    let mut widths = HashMap::new();
    loop {
        items = match items {
            [first, each @ Object::Array(_), rest @ ..] => {
                widths
                    .extend((cid(first)..).zip(list(document, Some(each)).into_iter().map(width)));
                rest
            }
            [first, last, all, rest @ ..] => {
                widths.extend((cid(first)..=cid(last)).map(|cid| (cid, width(all))));
                rest
            }
            _ => return widths,
        };
    }
}

/// The standard fonts come without widths. These are near enough to tell words and columns apart.
fn usual_width(text: &str) -> f64 {
    match text.chars().next().unwrap_or(' ') {
        ' ' | '.' | ',' | ':' | ';' | '/' | '\'' | 'i' | 'j' | 'l' | 't' | 'f' | 'I' => 0.27,
        '-' | '(' | ')' | 'r' => 0.33,
        '%' | 'm' | 'w' | 'M' | 'W' => 0.83,
        'A'..='Z' => 0.68,
        _ => 0.54,
    }
}

fn is_embedded(document: &Document, font: &Dictionary) -> bool {
    let descriptor = entry(document, font, "FontDescriptor").and_then(|it| it.as_dict().ok());
    descriptor.is_some_and(|it| it.iter().any(|(key, _)| key.starts_with(b"FontFile")))
}

fn list<'a>(document: &'a Document, array: Option<&'a Object>) -> Vec<&'a Object> {
    let items = array.and_then(|it| it.as_array().ok()).into_iter().flatten();
    items.map(|item| document.dereference(item).map_or(item, |(_, it)| it)).collect()
}

/// Of a name or a string.
fn bytes(object: &Object) -> &[u8] {
    object.as_name().or_else(|_| object.as_str()).unwrap_or_default()
}
