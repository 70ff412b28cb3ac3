//! Connecting to the file, and laying out a new one.

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use crate::{OpenError, private};

const VERSION: i64 = 1;

// Large values come last, so that reading the other columns touches no overflow page.
const TABLES: &str = "
    CREATE TABLE items (
        partition TEXT NOT NULL,
        sort TEXT NOT NULL,
        revision INTEGER NOT NULL,
        expires INTEGER,
        value TEXT NOT NULL,
        PRIMARY KEY (partition, sort)
    ) STRICT;
    CREATE INDEX items_by_expiry ON items (expires) WHERE expires IS NOT NULL;

    CREATE TABLE messages (
        id INTEGER PRIMARY KEY,
        queue TEXT NOT NULL,
        group_id TEXT NOT NULL,
        hidden_until_ms INTEGER NOT NULL DEFAULT 0,
        receives INTEGER NOT NULL DEFAULT 0,
        receipt INTEGER,
        body TEXT NOT NULL
    ) STRICT;
    CREATE INDEX messages_by_group ON messages (queue, group_id);

    CREATE TABLE recent_sends (
        queue TEXT NOT NULL,
        dedup TEXT NOT NULL,
        expires INTEGER NOT NULL,
        PRIMARY KEY (queue, dedup)
    ) STRICT, WITHOUT ROWID;
";

/// Some files of this version lack it. Any program that writes one keeps it up to date.
const QUEUE_ORDER: &str = "CREATE INDEX IF NOT EXISTS messages_in_order ON messages (queue)";

/// How long the writer waits for another process's write.
const PATIENCE: Duration = Duration::from_secs(5);

/// The connection that writes. A file from a newer version is left as it is.
pub(crate) fn writer(path: &Path) -> Result<Connection, OpenError> {
    // SQLite would create it readable by all. Its side files copy these permissions.
    if let Err(error) = private::create_file(path)
        && error.kind() != ErrorKind::AlreadyExists
    {
        return Err(OpenError::unusable(path, error));
    }
    let unusable = |error| OpenError::unusable(path, error);
    let mut connection = connect(path, PATIENCE).map_err(unusable)?;
    let started = Instant::now();
    let version = loop {
        match lay_out(&mut connection) {
            // Two processes that switch a new file to WAL at once get this without any waiting.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(fastrand::u64(1..10)));
            }
            outcome => break outcome.map_err(unusable)?,
        }
    };
    if version > VERSION {
        return Err(OpenError::Newer { path: path.to_owned() });
    }
    connection.execute_batch(QUEUE_ORDER).map_err(unusable)?;
    let settings =
        "PRAGMA synchronous = FULL; PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY;
        PRAGMA journal_size_limit = 8388608;";
    connection.execute_batch(settings).map_err(unusable)?;
    Ok(connection)
}

/// The connection that reads. In WAL mode only another process's crash recovery makes it wait.
pub(crate) fn reader(path: &Path) -> Result<Connection, OpenError> {
    let open = || {
        let connection = connect(path, Duration::from_millis(100))?;
        // Every commit empties this cache, so a large one would gain nothing.
        connection.execute_batch("PRAGMA query_only = ON; PRAGMA cache_size = -128;")?;
        Ok(connection)
    };
    open().map_err(|error: rusqlite::Error| OpenError::unusable(path, error))
}

fn connect(path: &Path, patience: Duration) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(patience)?;
    connection.set_prepared_statement_cache_capacity(32);
    Ok(connection)
}

/// Gives a new file its tables, and returns the file's version.
fn lay_out(connection: &mut Connection) -> rusqlite::Result<i64> {
    let version = |connection: &Connection| {
        connection.query_one("PRAGMA user_version", [], |row| row.get::<_, i64>(0))
    };
    let found = version(connection)?;
    if found != 0 {
        return Ok(found);
    }
    // The switch must reach the disk, as SQLite discards the log of a file that looks empty. With
    // nothing to roll back to, it needs no journal on disk, which saves start-up two fsyncs.
    if connection.query_one("PRAGMA journal_mode", [], |row| row.get::<_, String>(0))? != "wal" {
        connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL;")?;
    }
    // The tables need no fsync of their own: the first real commit syncs the whole log.
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = version(&transaction)?;
    if found != 0 {
        return Ok(found);
    }
    transaction.execute_batch(&format!("{TABLES} PRAGMA user_version = {VERSION};"))?;
    transaction.commit()?;
    Ok(VERSION)
}
