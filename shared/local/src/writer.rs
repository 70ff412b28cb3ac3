//! The thread that writes. Whatever queues up during one commit shares the next one's fsync.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};

use rusqlite::{Connection, ErrorCode};
use tokio::sync::oneshot;
use xclaw_core::ports::StoreError;

use crate::database::failure;
use crate::sweep::Sweeper;

/// Bounds how long other processes are locked out.
const BATCH: usize = 128;

/// Dropping it waits for the pending writes.
pub(crate) struct Writer {
    jobs: Option<mpsc::Sender<Box<dyn Job>>>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub(crate) fn start(connection: Connection, sweeper: Sweeper) -> io::Result<Self> {
        let (jobs, inbox) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("sqlite-writer".into())
            .spawn(move || serve(&connection, &inbox, sweeper))?;
        Ok(Self { jobs: Some(jobs), thread: Some(thread) })
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        write: impl FnOnce(&Connection) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let (reply, answer) = oneshot::channel();
        if let Some(jobs) = &self.jobs {
            // A job that cannot be sent is dropped, which the wait below reports.
            let _ = jobs.send(Box::new(Call { write: Some(write), outcome: None, reply }));
        }
        answer.await.map_err(|_| StoreError::Failed("the SQLite writer has stopped".into()))?
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.jobs = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

trait Job: Send {
    fn apply(&mut self, connection: &Connection) -> Result<(), StoreError>;

    fn answer(self: Box<Self>, commit: Result<(), StoreError>);
}

struct Call<F, T> {
    write: Option<F>,
    outcome: Option<Result<T, StoreError>>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<F, T> Job for Call<F, T>
where
    F: FnOnce(&Connection) -> Result<T, StoreError> + Send,
    T: Send,
{
    fn apply(&mut self, connection: &Connection) -> Result<(), StoreError> {
        self.outcome = self.write.take().map(|write| write(connection));
        match &self.outcome {
            Some(Err(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    fn answer(self: Box<Self>, commit: Result<(), StoreError>) {
        // Even a conflict stands only if the commit does: it may be with a job of the same batch.
        if let Some(outcome) = commit.err().map(Err).or(self.outcome) {
            let _ = self.reply.send(outcome);
        }
    }
}

fn serve(connection: &Connection, inbox: &mpsc::Receiver<Box<dyn Job>>, mut sweeper: Sweeper) {
    loop {
        match inbox.recv_timeout(sweeper.pause()) {
            Ok(first) => {
                let mut batch = vec![first];
                let outcome = commit(connection, &mut batch, inbox);
                if !connection.is_autocommit()
                    && let Err(error) = execute(connection, "ROLLBACK")
                {
                    tracing::error!(%error, "cannot undo a failed write");
                }
                batch.into_iter().for_each(|job| job.answer(outcome.clone()));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        sweeper.step(connection);
    }
}

/// Applies the batch's first job, and those that arrive meanwhile, in one transaction.
fn commit(
    connection: &Connection,
    batch: &mut Vec<Box<dyn Job>>,
    inbox: &mpsc::Receiver<Box<dyn Job>>,
) -> Result<(), StoreError> {
    execute(connection, "BEGIN IMMEDIATE").map_err(failure)?;
    while let Some(job) = batch.last_mut() {
        execute(connection, "SAVEPOINT job").map_err(failure)?;
        if let Err(error) = job.apply(connection) {
            // After some errors, such as a full disk, SQLite has undone the whole transaction.
            if connection.is_autocommit() {
                return Err(error);
            }
            execute(connection, "ROLLBACK TO job").map_err(failure)?;
        }
        execute(connection, "RELEASE job").map_err(failure)?;
        match (batch.len() < BATCH).then(|| inbox.try_recv()) {
            Some(Ok(next)) => batch.push(next),
            _ => break,
        }
    }
    execute(connection, "COMMIT").map_err(|error| match error.sqlite_error_code() {
        // The log may hold the commit although its fsync failed.
        Some(ErrorCode::SystemIoFailure) => StoreError::Unanswered(format!("SQLite: {error}")),
        _ => failure(error),
    })
}

fn execute(connection: &Connection, sql: &str) -> rusqlite::Result<()> {
    connection.prepare_cached(sql)?.execute([]).map(drop)
}
