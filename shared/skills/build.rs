//! Embeds every folder of `skills/` that has a SKILL.md.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../skills");
    let mut skills = Vec::new();
    for folder in fs::read_dir(&root)? {
        let folder = folder?;
        if folder.path().join("SKILL.md").is_file() {
            let mut files = Vec::new();
            gather(&folder.path(), "", &mut files)?;
            files.sort();
            skills.push(format!("({:?}, &[{}])", folder.file_name(), files.join(", ")));
        }
    }
    skills.sort();
    let table = format!("&[{}]", skills.join(",\n"));
    fs::write(Path::new(&env::var("OUT_DIR")?).join("built_in.rs"), table)?;
    println!("cargo::rerun-if-changed=../../skills");
    Ok(())
}

fn gather(folder: &Path, prefix: &str, files: &mut Vec<String>) -> Result<(), Box<dyn Error>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if name.starts_with('.') || name == "__pycache__" {
            continue;
        }
        if path.is_dir() {
            gather(&path, &format!("{prefix}{name}/"), files)?;
        } else {
            files.push(format!("({:?}, include_bytes!({path:?}))", format!("{prefix}{name}")));
        }
    }
    Ok(())
}
