//! A zip, unpacked in memory.

use std::io::Cursor;

use xclaw_core::text;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::SkillError;
use crate::package::Package;

pub(super) fn unpack(bytes: &[u8]) -> Result<Package, SkillError> {
    let damaged = |why: ZipError| SkillError::Invalid(format!("the zip cannot be read: {why}"));
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut package = Package::default();
    for index in 0..archive.len() {
        let file = archive.by_index(index).map_err(damaged)?;
        // Chinese Windows writes names in GBK, and does not say so.
        let path = text::decode(file.name_raw()).unwrap_or_default().into_owned();
        if file.is_symlink() {
            return Err(SkillError::Invalid(format!(
                "{path:?} is a link, which could lead anywhere"
            )));
        }
        if !path.ends_with(['/', '\\']) {
            package.add(&path, file)?;
        }
    }
    Ok(package)
}
