//! Data folders: a synthetic one of the Python XClaw's, and ways to look into any.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::ValueRef;

/// Writes a Python XClaw's folder with invented people, and the faults that real ones have.
pub fn write_python(folder: &Path) {
    fs::create_dir_all(folder.join("groups/1")).unwrap();
    fs::write(folder.join("groups/1/AGENTS.md"), "# 规矩\n\n不追高。\n").unwrap();
    let database = Connection::open(folder.join("xclaw.db")).unwrap();
    database.execute_batch(include_str!("../fixtures/python.sql")).unwrap();
}

/// The content of every file below `folder`, by its path from there.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            found
                .extend(files(&entry.path()).into_iter().map(|(it, bytes)| (name.join(it), bytes)));
        } else {
            found.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    found
}

pub fn copy(from: &Path, to: &Path) {
    for (name, bytes) in files(from) {
        fs::create_dir_all(to.join(&name).parent().unwrap()).unwrap();
        fs::write(to.join(name), bytes).unwrap();
    }
}

/// Every row of every table in a `data_dir`, and every blob with its path, as text.
pub fn everything_stored(data_dir: &Path) -> Vec<String> {
    let database = Connection::open(data_dir.join("store.sqlite3")).unwrap();
    let select = |query: &str| -> Vec<String> {
        let mut statement = database.prepare(query).unwrap();
        let columns = statement.column_count();
        let text =
            |value: ValueRef| String::from_utf8_lossy(value.as_bytes().unwrap_or(b"")).into_owned();
        let rows = statement
            .query_map([], |row| Ok((0..columns).map(|at| text(row.get_ref_unwrap(at))).collect()));
        rows.unwrap().map(Result::unwrap).collect()
    };
    let tables = select("SELECT name FROM sqlite_schema WHERE type = 'table'");
    let mut all: Vec<_> =
        tables.iter().flat_map(|it| select(&format!("SELECT * FROM {it}"))).collect();
    let blobs = files(data_dir).into_iter().filter(|(path, _)| path.starts_with("blobs"));
    all.extend(
        blobs
            .map(|(path, bytes)| format!("{} {}", path.display(), String::from_utf8_lossy(&bytes))),
    );
    all
}

/// Moves what is in the write-ahead log into `store.sqlite3`, and drops its free pages.
pub fn pack(data_dir: &Path) {
    Connection::open(data_dir.join("store.sqlite3")).unwrap().execute_batch("VACUUM").unwrap();
}
