//! Reading a document in a child process, so that no parser's crash, loop or appetite is ours.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use xclaw_agent::ToolError;
use xclaw_process::{Finished, Limits};

use crate::document::{self, Kind, TEXT_BYTES, Unreadable};

const ROLE: &str = "--document-reader";
const TIME: Duration = Duration::from_secs(30);
const MEMORY_MIB: u64 = 1024;
/// Twice what the longest statement takes. Its importer spends as much again, under no limit.
const STATEMENT_MIB: u64 = 384;
const AS_STATEMENT: &str = "statement";
const KEPT_BYTES: usize = 4 << 20;

/// This program, once it has shown that it knows the role.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
/// One at a time, so that the memory limit is that of all readers together.
static READERS: Semaphore = Semaphore::const_new(1);
/// The last document's hash and text, since its next page is usually asked for next.
static LAST: Mutex<Option<([u8; 32], String)>> = Mutex::new(None);

/// A program calls this first. Started as a reader, it reads a document and exits here.
/// Without the call, documents are read on a thread, which contains only a panic.
pub fn serve_as_reader_if_asked() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|first| first == ROLE) {
        let memory = args.next().and_then(|mib| mib.to_str()?.parse().ok());
        let as_statement = args.next().is_some_and(|way| way == AS_STATEMENT);
        std::process::exit(serve(memory.unwrap_or(MEMORY_MIB), as_statement).map_or(2, i32::from));
    }
    // This link still leads to the running program after an upgrade has replaced its file.
    let own = Some(PathBuf::from("/proc/self/exe")).filter(|link| link.exists());
    if let Some(program) = own.or_else(|| std::env::current_exe().ok()) {
        PROGRAM.get_or_init(|| program);
    }
}

/// The text of a document, whose kind is told by its content and then by `name`. The error is in
/// Chinese, and says what is wrong with it.
pub async fn text_of(name: &str, content: Bytes) -> Result<String, ToolError> {
    let text = match Kind::of(&content) {
        Some(_) => parsed(content).await,
        None => document::unparsed(name, &content),
    };
    text.map_err(|why| refusal(name, why))
}

/// Fails if reading `content` as a statement would take too much memory or time. A workbook of a
/// few kilobytes can ask for gigabytes, and a process does not survive being refused them.
pub async fn rehearse_statement(content: &[u8]) -> Result<(), ToolError> {
    let is_workbook = matches!(Kind::of(content), Some(Kind::Zip | Kind::Compound));
    let Some(program) = PROGRAM.get().filter(|_| is_workbook) else { return Ok(()) };
    let _permit = READERS.acquire().await;
    let outcome = in_child(program, content, STATEMENT_MIB, Some(AS_STATEMENT)).await;
    outcome.map(drop).map_err(|why| refusal("工作簿", why))
}

fn refusal(name: &str, why: Unreadable) -> ToolError {
    ToolError::new(format!("无法读取 {name}：{why}。")).with_data(json!({"error": why}))
}

async fn parsed(content: Bytes) -> Result<String, Unreadable> {
    let hash: [u8; 32] = Sha256::digest(&content).into();
    let _permit = READERS.acquire().await;
    let known = |last: &Option<([u8; 32], String)>| last.clone().filter(|(it, _)| *it == hash);
    if let Some((_, text)) = LAST.lock().ok().and_then(|last| known(&last)) {
        return Ok(text);
    }
    let text = match PROGRAM.get() {
        Some(program) => in_child(program, &content, MEMORY_MIB, None).await?,
        None => {
            let reading = tokio::task::spawn_blocking(move || document::parse(&content));
            reading.await.map_err(|_| Unreadable::Corrupt)??
        }
    };
    if let Ok(mut last) = LAST.lock() {
        *last = (text.len() <= KEPT_BYTES).then(|| (hash, text.clone()));
    }
    Ok(text)
}

async fn in_child(
    program: &std::path::Path,
    content: &[u8],
    most_mib: u64,
    way: Option<&str>,
) -> Result<String, Unreadable> {
    // A Lambda's memory is shared with its children, and running out of it ends them all.
    let lambda = std::env::var("AWS_LAMBDA_FUNCTION_MEMORY_SIZE").ok();
    let memory = lambda
        .and_then(|mib| mib.parse::<u64>().ok())
        .map_or(most_mib, |mib| most_mib.min(mib / 2));
    let mut command = xclaw_process::command(program);
    command.arg(ROLE).arg(memory.to_string()).args(way);
    let limits = Limits { time: TIME, output_bytes: TEXT_BYTES };
    match xclaw_process::run(&mut command, content, limits).await {
        Ok(finished) => verdict(finished),
        Err(error) => {
            tracing::error!(%error, "cannot start the reader of documents");
            Err(Unreadable::NoReader)
        }
    }
}

fn verdict(Finished { status, stdout, stderr }: Finished) -> Result<String, Unreadable> {
    match status.ok_or(Unreadable::TooSlow)?.code() {
        Some(0) if stdout.cut => Err(Unreadable::TooLong),
        Some(0) => String::from_utf8(stdout.bytes).map_err(|_| Unreadable::Corrupt),
        Some(1) => Err(serde_json::from_slice(&stdout.bytes).unwrap_or(Unreadable::Corrupt)),
        // A panic's message may quote the document, so it is not logged.
        _ if stderr.bytes.starts_with(b"memory allocation") => Err(Unreadable::OutOfMemory),
        _ => Err(Unreadable::Corrupt),
    }
}

/// Answers with the text or, returning `true`, with why there is none.
fn serve(memory_mib: u64, as_statement: bool) -> io::Result<bool> {
    restrain(memory_mib);
    let mut content = Vec::new();
    io::stdin().read_to_end(&mut content)?;
    if as_statement {
        // Getting to the end is the answer. What is wrong with the file is for its importer to say.
        drop(std::hint::black_box(xclaw_sheets::statement::read(&content)));
        return Ok(false);
    }
    let (answer, failed) = match document::parse(&content) {
        Ok(text) => (text, false),
        Err(why) => (json!(why).to_string(), true),
    };
    io::stdout().write_all(answer.as_bytes())?;
    io::stdout().flush()?;
    Ok(failed)
}

#[cfg(unix)]
fn restrain(memory_mib: u64) {
    use rustix::process::{Resource, Rlimit, setrlimit};

    // The limit on CPU time ends a reader whose parent was killed.
    let limits = [
        (Resource::Data, memory_mib << 20),
        (Resource::Cpu, 2 * TIME.as_secs()),
        (Resource::Core, 0),
    ];
    for (resource, most) in limits {
        // It fails where a lower limit is in force, or where the system has no such limit.
        let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    }
}

#[cfg(not(unix))]
fn restrain(_memory_mib: u64) {}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn each_way_for_a_reader_to_end_has_its_message() {
        let endings = [
            ("printf 好", Ok("好".to_owned())),
            ("printf '\"encrypted\"'; exit 1", Err(Unreadable::Encrypted)),
            ("printf half; kill -s KILL $$", Err(Unreadable::Corrupt)),
            ("printf half; exit 101", Err(Unreadable::Corrupt)),
            ("printf %0100d 0", Err(Unreadable::TooLong)),
            ("sleep 60", Err(Unreadable::TooSlow)),
        ];
        for (script, expected) in endings {
            let hangs = expected == Err(Unreadable::TooSlow);
            let limits = Limits { time: if hangs { TIME / 300 } else { TIME }, output_bytes: 50 };
            let mut command = xclaw_process::command("sh");
            let finished = xclaw_process::run(command.args(["-c", script]), b"", limits).await;
            assert_eq!(verdict(finished.unwrap()), expected, "{script}");
        }
    }
}
