//! Word, Excel and PowerPoint files.

mod cell;
mod package;
mod prose;
mod slides;
mod word;
mod workbook;
mod xml;

use std::io::Cursor;

use calamine::{Data, Reader, Xls, XlsError};
use memchr::memmem;

use self::cell::Format;
use self::package::Package;
use super::Unreadable;
use super::table::Table;

pub(super) fn text(content: &[u8]) -> Result<String, Unreadable> {
    let mut package = Package::open(content)?;
    let main = package.links("")?.into_iter().find(|link| link.kind == "officeDocument");
    let main = main.ok_or(Unreadable::Unsupported)?.target;
    let text = match main.split('/').next() {
        Some("word") => word::text(&mut package, &main)?,
        Some("xl") if main.ends_with(".xml") => workbook::text(&mut package, &main)?,
        Some("ppt") => slides::text(&mut package, &main)?,
        _ => return Err(Unreadable::Unsupported),
    };
    match text.trim() {
        "" if package.has_pictures() => Err(Unreadable::ImageOnly),
        "" => Err(Unreadable::Empty),
        _ => Ok(text),
    }
}

pub(super) fn legacy_text(content: &[u8]) -> Result<String, Unreadable> {
    let has_stream = |name: &str| {
        let name: Vec<_> = name.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect();
        memmem::find(content, &name).is_some()
    };
    if has_stream("EncryptedPackage") {
        return Err(Unreadable::Encrypted);
    }
    let mut book = Xls::new(Cursor::new(content)).map_err(|error| match error {
        XlsError::Password => Unreadable::Encrypted,
        _ if has_stream("WordDocument") || has_stream("PowerPoint Document") => {
            Unreadable::Unsupported
        }
        _ => Unreadable::Corrupt,
    })?;
    let mut out = "[旧版 .xls 的数字是原始值：百分比显示为小数，代码可能缺少开头的 0]\n".to_owned();
    for (name, sheet) in book.worksheets() {
        let mut table = Table::default();
        for (row, column, value) in sheet.used_cells() {
            let text = match value {
                Data::Float(number) => Format::of("General").show(*number, false),
                Data::DateTime(time) => cell::moment(time),
                other => other.to_string(),
            };
            table.add(row, column, &text)?;
        }
        out += &format!("## 工作表：{name}\n");
        table.write(&mut out)?;
    }
    Ok(out)
}
