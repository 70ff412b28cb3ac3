//! From a font's codes to Unicode.

use std::collections::HashMap;

use encoding_rs::{GBK, UTF_16BE};
use lopdf::Object;
use lopdf::content::Content;
use memchr::memmem;

/// A `ToUnicode` map. Only its sections are read, since what surrounds them is often malformed.
#[derive(Default)]
pub(super) struct Map {
    singles: HashMap<u32, String>,
    /// The first code, the last, and the UTF-16 of the first.
    ranges: Vec<(u32, u32, Vec<u8>)>,
}

impl Map {
    pub(super) fn read(program: &[u8]) -> Self {
        let mut map = Self::default();
        for pair in operands(program, "bfchar").chunks_exact(2) {
            if let [Object::String(from, _), Object::String(to, _)] = pair {
                map.singles.insert(code(from), utf16(to));
            }
        }
        for triple in operands(program, "bfrange").chunks_exact(3) {
            let [Object::String(first, _), Object::String(last, _), to] = triple else { continue };
            match to {
                Object::String(to, _) => map.ranges.push((code(first), code(last), to.clone())),
                Object::Array(each) => {
                    let texts = each.iter().map(|to| utf16(to.as_str().unwrap_or_default()));
                    map.singles.extend((code(first)..=code(last)).zip(texts));
                }
                _ => {}
            }
        }
        map
    }

    pub(super) fn get(&self, wanted: u32) -> Option<String> {
        let in_range = || {
            let (first, _, to) = self.ranges.iter().find(|it| (it.0..=it.1).contains(&wanted))?;
            let (start, last) = to.split_at(to.len().saturating_sub(2));
            let last = u16::try_from(code(last).checked_add(wanted - first)?).ok()?;
            Some(utf16(&[start, &last.to_be_bytes()].concat()))
        };
        self.singles.get(&wanted).cloned().or_else(in_range).filter(|text| text != "\0")
    }
}

fn operands(program: &[u8], section: &str) -> Vec<Object> {
    let begin = format!("begin{section}");
    let starts = memmem::find_iter(program, &begin).map(|at| &program[at + begin.len()..]);
    let sections = starts.filter_map(|rest| {
        let section = rest.get(..memmem::find(rest, b"end")? + 3)?;
        Some(Content::decode(section).ok()?.operations.pop()?.operands)
    });
    sections.flatten().collect()
}

pub(super) fn code(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |code, byte| code << 8 | u32::from(*byte))
}

fn utf16(bytes: &[u8]) -> String {
    match bytes {
        [byte] => char::from(*byte).into(),
        _ => UTF_16BE.decode_without_bom_handling(bytes).0.into_owned(),
    }
}

/// The common part of the Adobe-GB1 collection, which follows ASCII and GB 2312 in order.
pub(super) fn of_gb1(cid: u32) -> Option<String> {
    let in_rows = |first_row: u32, index: u32| {
        let bytes = [(first_row + index / 94) as u8, (0xa1 + index % 94) as u8];
        GBK.decode_without_bom_handling(&bytes).0.into_owned()
    };
    match cid {
        1..=95 => char::from_u32(cid + 31).map(String::from),
        96..=189 => Some(in_rows(0xa1, cid - 96)),
        262..=355 => Some(in_rows(0xa3, cid - 262)),
        // The dollar's place, where China's variant of ASCII has the yuan. A guess could be the wrong currency.
        817 => None,
        814..=906 => char::from_u32(cid - 781).map(String::from),
        940..=4694 => Some(in_rows(0xb0, cid - 940)),
        4695..=7702 => Some(in_rows(0xd8, cid - 4695)),
        7716 => Some(" ".into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_has_single_codes_ranges_and_lists() {
        let map = Map::read(
            b"junk 2 beginbfchar <01><8305>\r\n<0002> <00660069> endbfchar \
              2 beginbfrange <0010><0019><0030> <20> <21> [<53F0><D840DC00>] endbfrange",
        );
        let text: String = [1, 2, 0x17, 0x20, 0x21].iter().filter_map(|it| map.get(*it)).collect();
        assert_eq!((&*text, map.get(0x1a)), ("茅fi7台𠀀", None));
    }
}
