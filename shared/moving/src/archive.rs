//! The export file: a header, one JSON value a line, and a last line with the SHA-256 of the rest.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xclaw_core::OwnerId;
use xclaw_core::db::Raw;

use crate::MovingError;
use crate::pieces::Piece;

const FORMAT: &str = "xclaw-export";
/// Raise this with any new kind of line or area, so that an older program says why it refuses.
const VERSION: u32 = 1;
const HEADER_BYTES: u64 = 4096;
/// Far above any record or file. It keeps a damaged file from filling the memory.
const LINE_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    created_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Line {
    /// The pieces that follow are this owner's.
    Owner(OwnerId),
    Piece(Piece),
    Shared {
        table: Table,
        sort: String,
        record: Raw,
    },
    End {
        sha256: String,
    },
}

/// The partitions that are nobody's alone.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Table {
    Users,
    Links,
    Calls,
    Skills,
}

impl Table {
    pub(crate) const ALL: [Self; 4] = [Self::Users, Self::Links, Self::Calls, Self::Skills];

    pub(crate) fn partition(self) -> &'static str {
        match self {
            Self::Users => "users",
            Self::Links => "links",
            Self::Calls => "calls",
            Self::Skills => "skills",
        }
    }
}

/// What an export holds, or what a restore added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    pub owners: u64,
    pub records: u64,
    pub files: u64,
}

impl Counts {
    pub(crate) fn add(&mut self, line: &Line) {
        match line {
            Line::Owner(_) => self.owners += 1,
            Line::Piece(Piece::File { .. }) => self.files += 1,
            Line::Piece(_) | Line::Shared { .. } => self.records += 1,
            Line::End { .. } => {}
        }
    }
}

/// Whether an export may take the place of `path`. A slip must not replace a database or a config.
pub fn may_replace(path: &Path) -> bool {
    let is_ours =
        |file: File| file.metadata().is_ok_and(|it| it.len() == 0) || Reader::start(&file).is_ok();
    !path.exists() || path.is_file() && File::open(path).is_ok_and(is_ours)
}

pub(crate) struct Writer<'a> {
    file: BufWriter<&'a File>,
    so_far: Mark,
}

/// A place in the file that a [`Writer`] can go back to.
#[derive(Clone, Default)]
pub(crate) struct Mark {
    bytes: u64,
    hash: Sha256,
    counts: Counts,
}

impl<'a> Writer<'a> {
    pub(crate) fn start(file: &'a File, now: Timestamp) -> Result<Self, MovingError> {
        let mut writer = Self { file: BufWriter::new(file), so_far: Mark::default() };
        writer.back_to(Mark::default())?;
        writer.json(&Header { format: FORMAT.into(), version: VERSION, created_at: Some(now) })?;
        Ok(writer)
    }

    pub(crate) fn write(&mut self, line: &Line) -> Result<(), MovingError> {
        self.so_far.counts.add(line);
        self.json(line)
    }

    pub(crate) fn mark(&self) -> Mark {
        self.so_far.clone()
    }

    pub(crate) fn back_to(&mut self, mark: Mark) -> Result<(), MovingError> {
        self.file.seek(SeekFrom::Start(mark.bytes))?;
        self.file.get_ref().set_len(mark.bytes)?;
        self.so_far = mark;
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<Counts, MovingError> {
        self.write(&Line::End { sha256: hex::encode(self.so_far.hash.clone().finalize()) })?;
        self.file.flush()?;
        Ok(self.so_far.counts)
    }

    fn json(&mut self, value: &impl Serialize) -> Result<(), MovingError> {
        let mut bytes = serde_json::to_vec(value).map_err(std::io::Error::from)?;
        bytes.push(b'\n');
        self.so_far.bytes += bytes.len() as u64;
        self.so_far.hash.update(&bytes);
        Ok(self.file.write_all(&bytes)?)
    }
}

pub(crate) struct Reader<'a> {
    file: BufReader<&'a File>,
    hash: Sha256,
    number: u64,
}

impl<'a> Reader<'a> {
    pub(crate) fn start(mut file: &'a File) -> Result<Self, MovingError> {
        file.rewind()?;
        let mut reader = Self { file: BufReader::new(file), hash: Sha256::new(), number: 0 };
        let bytes = reader.bytes(HEADER_BYTES)?;
        reader.hash.update(&bytes);
        let header = serde_json::from_slice::<Header>(&bytes).ok();
        match header.filter(|header| header.format == FORMAT) {
            None => Err(MovingError::NotAnExport),
            Some(header) if header.version > VERSION => Err(MovingError::Newer(header.version)),
            Some(_) => Ok(reader),
        }
    }

    /// `None` once the file has ended, with the right checksum.
    pub(crate) fn next(&mut self) -> Result<Option<Line>, MovingError> {
        let bytes = self.bytes(LINE_BYTES)?;
        if !bytes.ends_with(b"\n") {
            return Err(self.damaged("the file is cut short"));
        }
        // serde's own message would quote someone's data.
        match serde_json::from_slice(&bytes).map_err(|_| self.damaged("it cannot be read"))? {
            Line::End { sha256 } if sha256 != hex::encode(self.hash.clone().finalize()) => {
                Err(MovingError::Damaged("its checksum does not match".into()))
            }
            Line::End { .. } if self.file.fill_buf()?.is_empty() => Ok(None),
            Line::End { .. } => Err(self.damaged("something follows the end")),
            line => {
                self.hash.update(&bytes);
                Ok(Some(line))
            }
        }
    }

    pub(crate) fn damaged(&self, why: &str) -> MovingError {
        MovingError::Damaged(format!("at line {}, {why}", self.number))
    }

    fn bytes(&mut self, most: u64) -> Result<Vec<u8>, MovingError> {
        let mut bytes = Vec::new();
        self.file.by_ref().take(most).read_until(b'\n', &mut bytes)?;
        self.number += 1;
        Ok(bytes)
    }
}
