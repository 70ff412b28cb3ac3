//! The zip archive that an Office file is, and the links between its parts.

use std::io::{self, BufReader, Cursor, Read};

use xclaw_sheets::UNPACKED_BYTES;
use zip::ZipArchive;
use zip::result::ZipError;

use super::xml::{self, Element, corrupt};
use crate::document::Unreadable;

pub(super) struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

pub(super) struct Link {
    pub id: String,
    /// The last word of its type, such as `slide`.
    pub kind: String,
    /// The name of a part.
    pub target: String,
}

impl<'a> Package<'a> {
    /// Unpacks and counts, because the sizes that an archive declares can be false.
    pub(super) fn open(content: &'a [u8]) -> Result<Self, Unreadable> {
        let mut archive = ZipArchive::new(Cursor::new(content)).map_err(corrupt)?;
        let mut left = UNPACKED_BYTES as u64;
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(|error| match error {
                ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Unreadable::Encrypted,
                _ => Unreadable::Corrupt,
            })?;
            let size = match part.size() {
                declared if declared > left => declared,
                _ => io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(corrupt)?,
            };
            left = left.checked_sub(size).ok_or(Unreadable::TooLarge)?;
        }
        Ok(Self(archive))
    }

    pub(super) fn has_pictures(&self) -> bool {
        self.0.file_names().flatten().any(|name| name.contains("/media/"))
    }

    /// Shows `see` the outermost elements of `part` that have one of `names`.
    pub(super) fn each(
        &mut self,
        part: &str,
        names: &[&str],
        see: impl FnMut(Element) -> Result<(), Unreadable>,
    ) -> Result<(), Unreadable> {
        xml::each(BufReader::new(self.0.by_name(part).map_err(corrupt)?), names, see)
    }

    pub(super) fn all(&mut self, part: &str, names: &[&str]) -> Result<Vec<Element>, Unreadable> {
        let mut found = Vec::new();
        self.each(part, names, |element| {
            found.push(element);
            Ok(())
        })?;
        Ok(found)
    }

    /// What `part` refers to. The empty name is the package itself.
    pub(super) fn links(&mut self, part: &str) -> Result<Vec<Link>, Unreadable> {
        let (folder, file) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let list = format!("{folder}_rels/{file}.rels");
        if self.0.index_for_name(&list).is_none() {
            return Ok(Vec::new());
        }
        let link = |element: &Element| {
            Some(Link {
                id: element.get("Id")?.to_owned(),
                kind: element.get("Type")?.rsplit('/').next()?.to_owned(),
                target: resolved(folder, element.get("Target")?),
            })
        };
        Ok(self.all(&list, &["Relationship"])?.iter().filter_map(link).collect())
    }
}

/// The link that `element` names.
pub(super) fn followed<'a>(links: &'a [Link], element: &Element) -> Result<&'a Link, Unreadable> {
    links.iter().find(|link| element.get(":id") == Some(&*link.id)).ok_or(Unreadable::Corrupt)
}

fn resolved(folder: &str, target: &str) -> String {
    let start = if target.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in start.split('/').chain(target.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
