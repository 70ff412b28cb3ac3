//! How a text file was saved, so that it can be saved the same way again.

use encoding_rs::GB18030;
use xclaw_core::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16Little,
    Utf16Big,
    Gbk,
}

impl Encoding {
    /// `None` unless `bytes` are text that encodes back to exactly the same bytes.
    pub(super) fn read(bytes: &[u8]) -> Option<(Self, String)> {
        let text = text::decode(bytes).filter(|text| !text.contains('\0'))?;
        let known = [Self::Utf8, Self::Utf8WithMark, Self::Utf16Little, Self::Utf16Big, Self::Gbk];
        let encoding = known.into_iter().find(|it| it.encode(&text) == bytes)?;
        Some((encoding, text.into_owned()))
    }

    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithMark => format!("\u{feff}{text}").into(),
            Self::Utf16Little => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Big => units().flat_map(u16::to_be_bytes).collect(),
            Self::Gbk => GB18030.encode(text).0.into_owned(),
        }
    }
}

/// `new` with CRLF if the first line of `model` ends so, and otherwise as it is.
pub(super) fn with_line_ends_of(model: &str, new: &str) -> String {
    match model.split_once('\n') {
        Some((line, _)) if line.ends_with('\r') => new.replace("\r\n", "\n").replace('\n', "\r\n"),
        _ => new.to_owned(),
    }
}
