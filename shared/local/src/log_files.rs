//! The server's log, in a few files of a bounded size.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::private;

const NAME: &str = "xclaw.log";
const FILE_BYTES: u64 = 10 << 20;
/// `xclaw.log.1` is the newest of them.
const OLD_FILES: u32 = 4;

pub struct LogFiles {
    folder: PathBuf,
    file_bytes: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    file: Option<File>,
    failing: bool,
}

impl LogFiles {
    /// Nothing is opened until the first line.
    pub fn new(data_dir: &Path) -> Self {
        Self { folder: data_dir.join("logs"), file_bytes: FILE_BYTES, state: Mutex::default() }
    }

    /// A line that cannot be written is dropped. Standard error is told once for each spell of that.
    pub fn append(&self, line: &str) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let line = line.as_bytes();
        let written = self.write(state.file.take(), line.get(..self.room()).unwrap_or(line));
        if let Err(error) = &written
            && !state.failing
        {
            let path = self.path(0);
            let _ = writeln!(io::stderr(), "cannot write the log to {}: {error}", path.display());
        }
        *state = State { failing: written.is_err(), file: written.ok() };
    }

    fn write(&self, open: Option<File>, line: &[u8]) -> io::Result<File> {
        // The file is asked for its size, because a second server may be writing to it or rotating it.
        let fits = |file: &File| {
            file.metadata().is_ok_and(|it| it.len() + line.len() as u64 <= self.file_bytes)
        };
        let mut file = match open.filter(fits) {
            Some(file) => file,
            None => match Some(self.open()?).filter(fits) {
                Some(file) => file,
                None => self.rotate().and_then(|()| self.open())?,
            },
        };
        file.write_all(line)?;
        Ok(file)
    }

    fn open(&self) -> io::Result<File> {
        private::create_folder(&self.folder)?;
        private::append_to(&self.path(0))
    }

    fn rotate(&self) -> io::Result<()> {
        for age in (0..OLD_FILES).rev() {
            match fs::rename(self.path(age), self.path(age + 1)) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                Ok(()) | Err(_) => {}
            }
        }
        Ok(())
    }

    fn room(&self) -> usize {
        self.file_bytes.try_into().unwrap_or(usize::MAX)
    }

    fn path(&self, age: u32) -> PathBuf {
        self.folder.join(if age == 0 { NAME.into() } else { format!("{NAME}.{age}") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn small(data_dir: &Path) -> LogFiles {
        LogFiles { file_bytes: 8, ..LogFiles::new(data_dir) }
    }

    /// Newest first.
    fn contents(log: &LogFiles) -> Vec<String> {
        let count = fs::read_dir(&log.folder).unwrap().count() as u32;
        (0..count).map(|age| fs::read_to_string(log.path(age)).unwrap()).collect()
    }

    #[test]
    fn the_oldest_lines_make_way_and_no_file_passes_its_size() {
        let folder = tempfile::tempdir().unwrap();
        let servers = [small(folder.path()), small(folder.path())];
        (100..113).for_each(|number| servers[number % 2].append(&format!("{number}\n")));
        servers[0].append("longer than a file\n");

        let kept = ["longer t", "112\n", "110\n111\n", "108\n109\n", "106\n107\n"];
        assert_eq!(contents(&servers[0]), kept);
    }

    #[test]
    fn writing_goes_on_after_a_write_has_failed() {
        let folder = tempfile::tempdir().unwrap();
        let log = small(folder.path());
        log.append("a\n");
        log.state.lock().unwrap().file = Some(File::open(log.path(0)).unwrap());
        log.append("b\n");
        log.append("c\n");

        assert_eq!(contents(&log), ["a\nc\n"]);
    }
}
