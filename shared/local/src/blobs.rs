//! Blobs as files below one folder.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use bytes::Bytes;
use xclaw_core::ports::{BlobError, BlobKey, Blobs};
use xclaw_core::{Clock, id};

use crate::private;

/// Where a blob is written before it gets its name. No key starts with a dot.
const UNFINISHED: &str = ".unfinished";

#[derive(Clone)]
pub(crate) struct FolderBlobs {
    root: Arc<Path>,
    clock: Arc<dyn Clock>,
}

impl FolderBlobs {
    pub(crate) fn new(root: PathBuf, clock: Arc<dyn Clock>) -> Self {
        Self { root: root.into(), clock }
    }

    /// Deletes old expiring blobs, and what crashes left half written.
    pub(crate) fn sweep(&self) -> io::Result<()> {
        let oldest = self.now()? - BlobKey::EXPIRING_AFTER;
        for folder in [BlobKey::EXPIRING, UNFINISHED] {
            for name in self.files(folder)? {
                let path = self.root.join(name);
                let written = present(fs::metadata(&path).and_then(|file| file.modified()))?;
                if written.is_some_and(|written| written < oldest) {
                    self.remove(&path)?;
                }
            }
        }
        Ok(())
    }

    fn now(&self) -> io::Result<SystemTime> {
        self.clock.now().try_into().map_err(io::Error::other)
    }

    fn write(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let draft = self.root.join(UNFINISHED).join(id::unique().to_string());
        let write = || {
            let mut file = in_its_folder(&draft, || private::create_file(&draft))?;
            file.write_all(content)?;
            file.set_modified(self.now()?)?;
            file.sync_all()?;
            drop(file);
            in_its_folder(path, || fs::rename(&draft, path))
        };
        write().inspect_err(|_| drop(fs::remove_file(&draft)))?;
        // A name is durable once its folder is synced, and any folder on the way may be new.
        #[cfg(unix)]
        for folder in self.folders_of(path).chain([&*self.root]).chain(self.root.parent()) {
            present(fs::File::open(folder).and_then(|folder| folder.sync_all()))?;
        }
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        if !path.is_dir() && present(fs::remove_file(path))?.is_some() {
            // As in S3, a folder exists only while it holds something.
            let _ = self.folders_of(path).try_for_each(fs::remove_dir);
        }
        Ok(())
    }

    /// The folders between `path` and the root, innermost first.
    fn folders_of<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        path.ancestors().skip(1).take_while(|folder| **folder != *self.root)
    }

    /// Every file below `folder`, as a path from the root.
    fn files(&self, folder: &str) -> io::Result<Vec<String>> {
        let mut files = Vec::new();
        for entry in present(fs::read_dir(self.root.join(folder)))?.into_iter().flatten() {
            let entry = entry?;
            let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
            if entry.file_type()?.is_dir() {
                files.extend(self.files(&name)?);
            } else {
                files.push(name);
            }
        }
        Ok(files)
    }

    async fn blocking<T: Send + 'static>(
        &self,
        key: &BlobKey,
        work: impl FnOnce(&Self, &Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T, BlobError> {
        let (blobs, path) = (self.clone(), self.root.join(key.as_str()));
        let outcome = tokio::task::spawn_blocking(move || work(&blobs, &path)).await;
        outcome.map_err(io::Error::other).flatten().map_err(|error| {
            BlobError(format!("{}: {error}", self.root.join(key.as_str()).display()))
        })
    }
}

#[async_trait]
impl Blobs for FolderBlobs {
    async fn put(&self, key: &BlobKey, content: Bytes) -> Result<(), BlobError> {
        self.blocking(key, move |blobs, path| blobs.write(path, &content)).await
    }

    async fn get(&self, key: &BlobKey) -> Result<Option<Bytes>, BlobError> {
        Ok(self.blocking(key, |_, path| present(fs::read(path))).await?.map(Bytes::from))
    }

    async fn delete(&self, key: &BlobKey) -> Result<(), BlobError> {
        self.blocking(key, Self::remove).await
    }

    async fn list(&self, folder: &BlobKey) -> Result<Vec<BlobKey>, BlobError> {
        let name = folder.as_str().to_owned();
        let files = self.blocking(folder, move |blobs, _| blobs.files(&name)).await?;
        // File managers leave files of their own, such as `.DS_Store`.
        let mut keys: Vec<_> = files.into_iter().flat_map(BlobKey::new).collect();
        keys.sort();
        Ok(keys)
    }
}

/// Runs `create` once the folder of `path` exists. A deletion may take that folder away again.
fn in_its_folder<T>(path: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let attempt = || path.parent().map_or(Ok(()), private::create_folder).and_then(|()| create());
    for _ in 0..16 {
        match attempt() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => {}
            outcome => return outcome,
        }
    }
    attempt()
}

fn present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    use ErrorKind::{IsADirectory, NotADirectory, NotFound};
    match outcome {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}
