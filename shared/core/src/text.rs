//! Cutting, measuring and decoding text that is mostly Chinese.

use std::borrow::Cow;

use encoding_rs::{Encoding, GB18030};

use crate::limits::NAME_CHARS;

/// Splits after `chars` characters. The second half is empty when the text is no longer than that.
pub fn split_at_char(text: &str, chars: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at))
}

/// At most `chars` characters, followed by `…` when something was left out.
pub fn abridge(text: &str, chars: usize) -> Cow<'_, str> {
    match split_at_char(text, chars) {
        (whole, "") => whole.into(),
        (start, _) => format!("{start}…").into(),
    }
}

/// A cautious count for when the provider gives none: a token for each Chinese character or
/// three ASCII ones.
pub fn estimate_tokens(text: &str) -> u64 {
    text.len().div_ceil(3) as u64
}

/// Reads a text file as editors save it: UTF-8 or UTF-16 with a byte-order mark, UTF-8, or GBK.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if let Some((encoding, mark)) = Encoding::for_bom(bytes) {
        return encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    }
    match std::str::from_utf8(bytes) {
        Ok(text) if !is_misread_gbk(text) => Some(text.into()),
        _ => GB18030.decode_without_bom_handling_and_without_replacement(bytes),
    }
}

/// A few words in GBK can be valid UTF-8 too, as 茅台 is. They then read as letters of unrelated
/// alphabets side by side. A lone character cannot be told, and stays UTF-8.
fn is_misread_gbk(text: &str) -> bool {
    // Where accented Latin, phonetic signs, accents, Greek, Cyrillic, Armenian, Hebrew and Arabic start.
    const STARTS: [u32; 8] = [0xc0, 0x250, 0x300, 0x370, 0x400, 0x530, 0x590, 0x600];
    let alphabet = |c: char| {
        STARTS.iter().rposition(|start| *start <= u32::from(c)).filter(|_| !matches!(c, '×' | '÷'))
    };
    let clash = |(a, b)| alphabet(a).zip(alphabet(b)).is_some_and(|(a, b)| a != b);
    !text.is_ascii()
        && text.bytes().all(|byte| byte.is_ascii() || (0xa1..=0xdf).contains(&byte))
        && text.chars().zip(text.chars().skip(1)).any(clash)
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (word, _) = split_at_char(word, NAME_CHARS);
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(word, candidate), candidate))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Why a name chosen by a user cannot be kept.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadName {
    #[error("is longer than {NAME_CHARS} characters")]
    TooLong,
    #[error("contains a control character")]
    Control,
}

/// Checks a chat id, a conversation name or a title.
pub fn check_name(name: &str) -> Result<(), BadName> {
    if name.chars().count() > NAME_CHARS {
        Err(BadName::TooLong)
    } else if name.chars().any(char::is_control) {
        Err(BadName::Control)
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mixed_text_can_be_cut_at_every_length() {
        for wide in ["息", "📈", "é"] {
            let text = format!("a{}", wide.repeat(200));
            for length in 0..=700 {
                let (start, rest) = split_at_char(&text, length);
                assert_eq!(start.chars().count(), length.min(201));
                assert_eq!(format!("{start}{rest}"), text);
                let mark = if length < 201 { "…" } else { "" };
                assert_eq!(abridge(&text, length), format!("{start}{mark}"));
            }
        }
    }

    #[test]
    fn a_file_reads_the_same_in_every_usual_encoding() {
        let text = "模型: 茅台\n";
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        let files = [
            text.as_bytes().to_vec(),
            format!("\u{feff}{text}").into_bytes(),
            units().flat_map(u16::to_le_bytes).collect(),
            units().flat_map(u16::to_be_bytes).collect(),
            GB18030.encode(text).0.into_owned(),
        ];
        for file in files {
            assert_eq!(decode(&file).as_deref(), Some(text));
        }
        assert_eq!(decode(b"\x81\xff"), None);
    }

    #[test]
    fn gbk_that_is_also_utf8_is_told_from_other_languages() {
        for text in ["茅台", "/quote 茅台\n", r#"{"symbol": "茅台"}"#, "24 小时", "状态: ok"]
        {
            let gbk = GB18030.encode(text).0;
            assert!(std::str::from_utf8(&gbk).is_ok(), "{text}");
            assert_eq!(decode(&gbk).as_deref(), Some(text));
        }
        for text in
            ["café", "«été»", "ação", "żółć", "да", "5 µΩ ±2°", "α×β²", "e\u{328}", "éα 茅台"]
        {
            assert_eq!(decode(text.as_bytes()).as_deref(), Some(text));
        }
    }
}
