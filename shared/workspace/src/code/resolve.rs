//! From an import to the file that it means, by each language's conventions.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::structure::is_package_manifest;
use super::survey::split;
use super::syntax::Language;
use crate::Workspace;

const SCRIPTS: [&str; 9] = ["ts", "tsx", "d.ts", "js", "jsx", "mjs", "cjs", "mts", "json"];

pub(super) enum Target {
    File(String),
    Folder(String),
    Outside(String),
    /// It points into the workspace, at nothing.
    Missing,
    /// A name of the file's own.
    Own,
}

#[derive(Default)]
pub(super) struct Index {
    files: BTreeSet<String>,
    /// The folder of each crate, npm package and Go module, by its manifest's name and its own.
    named: BTreeMap<(String, String), String>,
    packages: BTreeSet<String>,
    /// Java files and their folders, by every dotted ending of their paths.
    java: BTreeMap<String, String>,
}

impl Index {
    pub(super) fn new(workspace: &Workspace, files: Vec<String>) -> Self {
        let mut index = Self::default();
        for path in &files {
            let (folder, name) = split(path);
            if is_package_manifest(name) {
                index.packages.insert(folder.into());
                let text = workspace.read_text(&workspace.root().join(path)).unwrap_or_default();
                let own = package_name(name, &text);
                index.named.extend(own.map(|own| ((name.into(), own), folder.into())));
            }
            let Some(class) = path.strip_suffix(".java") else { continue };
            for (stem, target) in [(class, path.as_str()), (folder, folder)] {
                let endings = std::iter::successors(Some(stem), |it| Some(it.split_once('/')?.1));
                for ending in endings {
                    index.java.entry(ending.replace('/', ".")).or_insert_with(|| target.into());
                }
            }
        }
        Self { files: files.into_iter().collect(), ..index }
    }

    /// The nearest folder with a manifest, from `folder` up.
    pub(super) fn package<'a>(&self, folder: &'a str) -> &'a str {
        upwards(folder).find(|it| self.packages.contains(*it)).unwrap_or_default()
    }

    pub(super) fn resolve(&self, language: Language, file: &str, import: &str) -> Target {
        match language {
            Language::Rust => self.rust(file, import),
            Language::Python => self.python(split(file).0, import),
            Language::Go => self.go(import),
            Language::Java => self.java(import),
            Language::JavaScript | Language::TypeScript | Language::Tsx => {
                self.script(split(file).0, import)
            }
        }
    }

    fn folder_of(&self, manifest: &str, name: &str) -> Option<&String> {
        self.named.get(&(manifest.into(), name.into()))
    }

    fn existing(&self, stem: &str, endings: &[&str]) -> Option<String> {
        let mut paths = endings.iter().map(|end| join("", &format!("{stem}{end}")));
        paths.find(|path| self.files.contains(path))
    }

    /// The file of the longest start of `parts` that is a module below `folder`.
    fn deepest(&self, folder: &str, parts: &[&str], endings: &[&str]) -> Option<String> {
        let mut starts = (1..=parts.len()).rev().filter_map(|count| parts.get(..count));
        starts.find_map(|start| self.existing(&join(folder, &start.join("/")), endings))
    }

    fn rust(&self, file: &str, import: &str) -> Target {
        const MODULE: [&str; 2] = [".rs", "/mod.rs"];
        const ROOT: [&str; 2] = ["/lib.rs", "/main.rs"];
        let parts: Vec<_> = import.split("::").collect();
        let head = parts.first().copied().unwrap_or_default();
        let own = rust_folder(file);
        let supers = parts.iter().take_while(|part| **part == "super").count();
        let (folder, skip) = match head {
            "crate" => {
                let root = upwards(own).find(|it| self.existing(it, &ROOT).is_some());
                (root.unwrap_or(split(file).0).to_owned(), 1)
            }
            "super" => (join(own, &"../".repeat(supers)), supers),
            "self" => (own.to_owned(), 1),
            _ if self.existing(&join(own, head), &MODULE).is_some() => (own.to_owned(), 0),
            _ if head.starts_with(char::is_uppercase) => return Target::Own,
            _ => match self.folder_of("Cargo.toml", head) {
                Some(folder) => (join(folder, "src"), 1),
                None => return Target::Outside(head.into()),
            },
        };
        match self.deepest(&folder, parts.get(skip..).unwrap_or_default(), &MODULE) {
            Some(file) => Target::File(file),
            None if head == "self" => Target::Own,
            None => (self.existing(&folder, &ROOT).or_else(|| self.existing(&folder, &MODULE)))
                .map_or(Target::Missing, Target::File),
        }
    }

    fn python(&self, folder: &str, import: &str) -> Target {
        const PACKAGE: [&str; 1] = ["/__init__.py"];
        let name = import.trim_start_matches('.');
        let parts: Vec<_> = name.split('.').collect();
        let below = |root: &str| self.deepest(root, &parts, &[".py", "/__init__.py", ".pyi"]);
        if let Some(ups) = (import.len() - name.len()).checked_sub(1) {
            let root = join(folder, &"../".repeat(ups));
            let file = below(&root).or_else(|| self.existing(&root, &PACKAGE));
            return file.map_or(Target::Missing, Target::File);
        }
        let mut roots = upwards(folder).filter(|it| self.existing(it, &PACKAGE).is_none());
        let file = roots.find_map(|root| below(root).or_else(|| below(&join(root, "src"))));
        file.map_or_else(|| Target::Outside(start(name, '.', 1)), Target::File)
    }

    fn script(&self, folder: &str, import: &str) -> Target {
        if import.starts_with(['/', '~', '#']) || import.starts_with("@/") {
            return Target::Missing;
        }
        if !import.starts_with('.') {
            let name = start(import, '/', if import.starts_with('@') { 2 } else { 1 });
            let folder = self.folder_of("package.json", &name).cloned();
            return folder.map_or(Target::Outside(name), Target::Folder);
        }
        let path = join(folder, import);
        // TypeScript is imported by the name that it has once compiled.
        let stem = [".js", ".jsx", ".mjs"].iter().find_map(|end| path.strip_suffix(end));
        let stems = [stem.unwrap_or(&path).to_owned(), join(&path, "index")];
        let guesses = stems.iter().flat_map(|stem| SCRIPTS.map(|end| format!("{stem}.{end}")));
        let file = std::iter::once(path.clone()).chain(guesses).find(|it| self.files.contains(it));
        file.map_or(Target::Missing, Target::File)
    }

    fn go(&self, import: &str) -> Target {
        let inside = upwards(import).find_map(|module| {
            Some(join(self.folder_of("go.mod", module)?, import.strip_prefix(module)?))
        });
        inside.map_or_else(|| Target::Outside(start(import, '/', 3)), Target::Folder)
    }

    fn java(&self, import: &str) -> Target {
        // What follows a class is a member of it; a folder counts only for the whole name.
        let mut names = std::iter::successors(Some(import), |it| Some(it.rsplit_once('.')?.0));
        let class = names.find_map(|it| self.java.get(it).filter(|it| it.ends_with(".java")));
        match (class, self.java.get(import)) {
            (Some(file), _) => Target::File(file.clone()),
            (None, Some(folder)) => Target::Folder(folder.clone()),
            (None, None) => {
                let package =
                    import.split('.').take_while(|it| !it.starts_with(char::is_uppercase));
                Target::Outside(package.take(3).collect::<Vec<_>>().join("."))
            }
        }
    }
}

/// Where the modules below a Rust file are.
pub(super) fn rust_folder(file: &str) -> &str {
    let (folder, name) = split(file);
    let is_root = matches!(split(folder).1, "tests" | "examples" | "benches" | "bin");
    match is_root || matches!(name, "lib.rs" | "main.rs" | "mod.rs" | "build.rs") {
        true => folder,
        false => file.trim_end_matches(".rs"),
    }
}

fn package_name(manifest: &str, text: &str) -> Option<String> {
    let mut lines = text.lines().map(str::trim);
    match manifest {
        "package.json" => Some(serde_json::from_str::<Value>(text).ok()?["name"].as_str()?.into()),
        "go.mod" => {
            let rest = lines.find_map(|line| line.strip_prefix("module "))?;
            Some(rest.split_whitespace().next()?.trim_matches('"').into())
        }
        "Cargo.toml" => {
            let mut table = lines.skip_while(|line| !line.starts_with("[package]"));
            let line = table.find(|line| line.starts_with("name"))?;
            Some(line.split(['"', '\'']).nth(1)?.replace('-', "_"))
        }
        _ => None,
    }
}

/// A folder and those above it, down to the empty root.
pub(super) fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| (!it.is_empty()).then(|| split(it).0))
}

fn start(name: &str, separator: char, parts: usize) -> String {
    name.split(separator).take(parts).collect::<Vec<_>>().join(&separator.to_string())
}

fn join(folder: &str, path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.pop_if(|last| *last != "..").is_some() => {}
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
