//! Reading a Python XClaw's data folder, without writing a byte to it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde::Serialize;
use tempfile::TempDir;
use xclaw_core::text;

const DATABASE: &str = "xclaw.db";
const COPY_ATTEMPTS: usize = 5;
/// The tables whose rows belong to a chat and are brought over.
pub(super) const TABLES: [&str; 5] =
    ["messages", "memories", "watchlist", "portfolio", "scheduled_tasks"];

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {why}", path.display())]
pub struct SourceError {
    path: PathBuf,
    why: String,
}

/// A private copy of the database. Even a read-only connection to the original could not get past
/// a hot journal, and would leave a file beside one in WAL mode.
pub struct Source {
    folder: PathBuf,
    connection: Connection,
    _copy: TempDir,
}

/// SQLite keeps any type in any column, so every value is read as text. `NULL`s are absent.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Row(BTreeMap<String, String>);

impl Row {
    /// Empty for `NULL`, and for a column that this version of the table lacks.
    pub(super) fn text(&self, column: &str) -> &str {
        self.0.get(column).map_or("", String::as_str)
    }

    pub(super) fn filled(&self, column: &str) -> Option<&str> {
        Some(self.text(column).trim()).filter(|text| !text.is_empty())
    }

    /// A time with no offset is in `zone`.
    pub(super) fn time_in(&self, column: &str, zone: &TimeZone) -> Option<Timestamp> {
        let text = self.filled(column)?;
        text.parse().ok().or_else(|| zone.to_timestamp(text.parse::<DateTime>().ok()?).ok())
    }

    pub(super) fn time(&self, column: &str) -> Option<Timestamp> {
        self.time_in(column, &TimeZone::UTC)
    }
}

impl Source {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(DATABASE).is_file()
    }

    pub fn open(folder: &Path) -> Result<Self, SourceError> {
        let failed = |why: String| SourceError { path: folder.join(DATABASE), why };
        if !Self::is_in(folder) {
            return Err(failed("there is no such file; give the Python XClaw's `data_dir`".into()));
        }
        let copy = quiet_copy(folder).map_err(|error| failed(error.to_string()))?;
        let connection = Connection::open(copy.path().join(DATABASE))
            .map_err(|error| failed(error.to_string()))?;
        let source = Self { folder: folder.into(), connection, _copy: copy };
        let verdict = source.select("PRAGMA quick_check(1)", [])?;
        if verdict.first().is_none_or(|row| row.text("quick_check") != "ok") {
            return Err(failed("the database is damaged".into()));
        }
        if !source.has("chats")? {
            return Err(failed("it has no table of chats, so it is not a Python XClaw's".into()));
        }
        for table in TABLES {
            if source.has(table)? {
                // Otherwise each chat would read the whole table.
                source.select(&format!("CREATE INDEX by_chat_{table} ON {table} (chat_id)"), [])?;
            }
        }
        Ok(source)
    }

    pub(super) fn chats(&self) -> Result<Vec<Row>, SourceError> {
        self.select("SELECT * FROM chats ORDER BY id", [])
    }

    /// One chat's rows, oldest first.
    pub(super) fn rows(&self, table: &'static str, chat: &Row) -> Result<Vec<Row>, SourceError> {
        if !self.has(table)? {
            return Ok(Vec::new());
        }
        let query = format!("SELECT * FROM {table} WHERE chat_id = CAST(? AS INT) ORDER BY rowid");
        self.select(&query, [chat.text("id")])
    }

    pub(super) fn count(&self, table: &'static str) -> Result<u64, SourceError> {
        self.count_where(table, "1")
    }

    /// The rows whose chat is gone.
    pub(super) fn orphans(&self, table: &'static str) -> Result<u64, SourceError> {
        self.count_where(table, "chat_id IS NULL OR chat_id NOT IN (SELECT id FROM chats)")
    }

    /// Empty for a chat that has none.
    pub(super) fn notes(&self, chat: &Row) -> Result<String, SourceError> {
        let Ok(id) = chat.text("id").parse::<i64>() else { return Ok(String::new()) };
        let path = self.folder.join(format!("groups/{id}/AGENTS.md"));
        let notes = match fs::read(&path) {
            Ok(bytes) => text::decode(&bytes).map(String::from).ok_or("it is not text".into()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            Err(error) => Err(error.to_string()),
        };
        notes.map_err(|why| SourceError { path, why })
    }

    pub(super) fn holds(&self, name: &str) -> bool {
        let path = self.folder.join(name);
        path.is_file() || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some())
    }

    fn count_where(
        &self,
        table: &'static str,
        condition: &'static str,
    ) -> Result<u64, SourceError> {
        if !self.has(table)? {
            return Ok(0);
        }
        let rows =
            self.select(&format!("SELECT count(*) AS n FROM {table} WHERE {condition}"), [])?;
        Ok(rows.first().and_then(|row| row.text("n").parse().ok()).unwrap_or(0))
    }

    fn has(&self, table: &str) -> Result<bool, SourceError> {
        let query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name = ?";
        Ok(!self.select(query, [table])?.is_empty())
    }

    fn select(&self, query: &str, values: impl rusqlite::Params) -> Result<Vec<Row>, SourceError> {
        let run = || {
            let mut statement = self.connection.prepare(query)?;
            let names: Vec<_> = statement.column_names().map(String::from).collect();
            let rows = statement.query_map(values, |row| {
                let mut columns = BTreeMap::new();
                for (index, name) in names.iter().enumerate() {
                    let text = match row.get_ref(index)? {
                        ValueRef::Null => continue,
                        ValueRef::Integer(number) => number.to_string(),
                        ValueRef::Real(number) => number.to_string(),
                        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                            String::from_utf8_lossy(bytes).into_owned()
                        }
                    };
                    columns.insert(name.clone(), text);
                }
                Ok(Row(columns))
            })?;
            rows.collect::<rusqlite::Result<Vec<_>>>()
        };
        run().map_err(|why| SourceError { path: self.folder.join(DATABASE), why: why.to_string() })
    }
}

/// Copies the database with its journal, at a moment when nobody writes to them.
fn quiet_copy(folder: &Path) -> io::Result<TempDir> {
    let names = ["", "-journal", "-wal"].map(|ending| format!("{DATABASE}{ending}"));
    let stamps = || {
        names.each_ref().map(|name| {
            fs::metadata(folder.join(name)).ok().map(|file| (file.len(), file.modified().ok()))
        })
    };
    for _ in 0..COPY_ATTEMPTS {
        #[cfg_attr(not(unix), allow(unused_mut))]
        let mut private = tempfile::Builder::new();
        #[cfg(unix)]
        private.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let (copy, before) = (private.tempdir()?, stamps());
        for name in &names {
            match File::open(folder.join(name)) {
                // `fs::copy` would make the copy of a read-only file read-only too.
                Ok(mut file) => io::copy(&mut file, &mut File::create(copy.path().join(name))?)?,
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(error) => return Err(error),
            };
        }
        if stamps() == before {
            return Ok(copy);
        }
    }
    Err(io::Error::other("it keeps changing; stop the Python XClaw first"))
}
