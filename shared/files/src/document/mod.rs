//! From a document's bytes to its text. Tables become Markdown.

mod office;
mod pdf;
mod table;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use xclaw_core::repo::files::image_extension;
use xclaw_core::text;
use xclaw_sheets::UNPACKED_BYTES;

pub(crate) const TEXT_BYTES: usize = 32 << 20;

/// Why a document gives no text. Its name is the `error` that programs see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Unreadable {
    #[error("文件已损坏或不完整，请重新导出或下载后再发")]
    Corrupt,
    #[error("文件已加密，请去掉密码后另存一份再发")]
    Encrypted,
    #[error("文件里只有图片（如扫描件），没有可提取的文字；请先做 OCR，或把相关页面作为图片发送")]
    ImageOnly,
    #[error("这是一张图片，没有可提取的文字")]
    Picture,
    #[error("文档里没有文字")]
    Empty,
    #[error("PDF 的字体没有文字映射，提取出来只会是乱码；请先做 OCR，或把相关页面作为图片发送")]
    Unmapped,
    #[error("不支持这种格式。可以读取 UTF-8、UTF-16 或 GBK 文本，以及 pdf、docx、xlsx、xls、pptx")]
    Unsupported,
    #[error("文件解压后超过 {} MiB 的上限，请拆分后再发", UNPACKED_BYTES >> 20)]
    TooLarge,
    #[error("文件里的文字超过 {} MiB 的上限，请拆分后再发", TEXT_BYTES >> 20)]
    TooLong,
    #[error("解析所需的内存超过上限，文件过大或已损坏，请拆分后再发")]
    OutOfMemory,
    #[error("解析超时，文件过于复杂或已损坏，请拆分后再发")]
    TooSlow,
    #[error("文档解析程序未能启动，原因见服务器日志")]
    NoReader,
}

/// The containers that need a parser.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Pdf,
    Zip,
    /// Office's format before 2007, and the wrapping of every encrypted file since.
    Compound,
}

impl Kind {
    pub(crate) fn of(content: &[u8]) -> Option<Self> {
        match content {
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(Self::Compound),
            _ => pdf::start(content).map(|_| Self::Pdf),
        }
    }
}

/// The text of a document that has a [`Kind`].
pub(crate) fn parse(content: &[u8]) -> Result<String, Unreadable> {
    let text = match Kind::of(content).ok_or(Unreadable::Unsupported)? {
        Kind::Pdf => pdf::text(content)?,
        Kind::Zip => office::text(content)?,
        Kind::Compound => office::legacy_text(content)?,
    };
    bounded(text.len())?;
    Ok(text.trim().to_owned())
}

/// The text of any other file. Brokers call text files `.xls`, so that name proves nothing.
pub(crate) fn unparsed(name: &str, content: &[u8]) -> Result<String, Unreadable> {
    if image_extension(content).is_some() {
        return Err(Unreadable::Picture);
    }
    let extension = extension(name);
    if ["pdf", "docx", "xlsx", "pptx"].contains(&&*extension) {
        return Err(Unreadable::Corrupt);
    }
    let text = plain(content).ok_or(Unreadable::Unsupported)?;
    Ok(text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"))
}

/// `None` unless `content` is text. Some programs pad theirs with zeros.
pub(crate) fn plain(content: &[u8]) -> Option<Cow<'_, str>> {
    let text = text::decode(content)?;
    let unpadded = text.trim_end_matches('\0');
    match unpadded.contains('\0') {
        true => None,
        false if unpadded.len() == text.len() => Some(text),
        false => Some(unpadded.to_owned().into()),
    }
}

pub(crate) fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

fn bounded(text_bytes: usize) -> Result<(), Unreadable> {
    if text_bytes > TEXT_BYTES { Err(Unreadable::TooLong) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_needs_no_parser_is_text_or_gets_its_reason() {
        let gbk = encoding_rs::GBK.encode("代码\t名称\r\n000001\t平安银行\r\n\0\0").0;
        assert_eq!(unparsed("a.xls", &gbk).unwrap(), "代码\t名称\n000001\t平安银行\n");
        assert_eq!(unparsed("a.PDF", b"<html>404</html>"), Err(Unreadable::Corrupt));
        assert_eq!(unparsed("a.txt", b"\x89PNG\r\n"), Err(Unreadable::Picture));
        assert_eq!(unparsed("a.txt", b"\x7fELF\0\0\x01"), Err(Unreadable::Unsupported));
        assert!(Kind::of("PDF 以 %PDF-1.7 开头".as_bytes()).is_none());
    }
}
