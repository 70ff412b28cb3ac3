//! The path guard on a real file system, where a harmless name can be a link to anything.

use std::io;
use std::path::{Path, PathBuf};

use xclaw_core::repo::space::{BadPath, FilePath, is_sensitive};

#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error(transparent)]
    Path(#[from] BadPath),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The file behind a path that a person named, unless it or the way to it is sensitive.
pub fn named(path: &Path) -> Result<PathBuf, Refused> {
    refuse_sensitive(path)?;
    let real = path.canonicalize()?;
    refuse_sensitive(&real)?;
    Ok(real)
}

/// Where `path` really is below `root`. It need not exist yet. The answer holds until someone
/// changes a link.
pub fn within(root: &Path, path: &FilePath) -> Result<PathBuf, Refused> {
    let root = root.canonicalize()?;
    let mut real = root.clone();
    for part in path.as_str().split('/') {
        real.push(part);
        // A link to nothing fails here, or a write would create its target.
        if real.symlink_metadata().is_ok() {
            real = real.canonicalize()?;
        }
        refuse_sensitive(real.strip_prefix(&root).map_err(|_| BadPath::Outside)?)?;
    }
    Ok(real)
}

fn refuse_sensitive(path: &Path) -> Result<(), BadPath> {
    match path.iter().any(|part| is_sensitive(&part.to_string_lossy())) {
        true => Err(BadPath::Sensitive),
        false => Ok(()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_leads_neither_out_of_the_folder_nor_to_a_secret() {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join("work");
        fs::create_dir_all(root.join("notes")).unwrap();
        fs::write(root.join(".env"), "").unwrap();
        let links = [("up", ".."), ("harmless", ".env"), ("same", "notes"), ("new", "../nothing")];
        for (link, target) in links {
            symlink(target, root.join(link)).unwrap();
        }
        let find = |path| within(&root, &FilePath::parse(path).unwrap());
        assert_eq!(find("same/a/b.md").unwrap(), root.join("notes/a/b.md"));
        assert!(matches!(find("up/a.md"), Err(Refused::Path(BadPath::Outside))));
        assert!(matches!(find("harmless"), Err(Refused::Path(BadPath::Sensitive))));
        assert!(matches!(find("new"), Err(Refused::Io(_))));
        assert!(matches!(named(&root.join("harmless")), Err(Refused::Path(BadPath::Sensitive))));
        assert_eq!(named(&root.join("same")).unwrap(), root.join("notes"));
    }
}
