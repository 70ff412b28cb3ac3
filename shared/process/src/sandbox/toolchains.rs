//! Compilers, interpreters and their packages, wherever they are installed. Only named parts are
//! taken, because credentials lie beside them.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

const VARIABLES: &str = "CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN GOROOT GOPATH JAVA_HOME";
const SEARCH_PATHS: &str = "PYTHONPATH LD_LIBRARY_PATH SSL_CERT_FILE SSL_CERT_DIR GOROOT JAVA_HOME";
/// What stands beside `bin` or `shims` in a venv, conda, pyenv, nvm, Go or a JDK.
const BESIDE_PROGRAMS: &str = "bin conf include installs lib lib64 libexec pkg plugins pyenv.d \
    pyvenv.cfg shims ssl version versions";
const IN_HOME: &str = ".fonts .local/lib .local/pipx/venvs .local/share/fonts \
    .local/share/pipx/venvs .local/share/uv/python .local/share/uv/tools .m2/repository \
    .tool-versions go/pkg/mod";

pub(super) fn home() -> Option<PathBuf> {
    env::var_os("HOME").map(PathBuf::from).filter(|home| home.is_absolute() && home.is_dir())
}

pub(super) fn variables() -> impl Iterator<Item = (&'static str, OsString)> {
    VARIABLES.split_whitespace().filter_map(|name| Some((name, env::var_os(name)?)))
}

/// Parents come before what they hold. Some may not exist.
pub(super) fn paths() -> Vec<PathBuf> {
    let home = home();
    let is_narrow = |path: &Path| {
        path.parent().is_some() && !home.as_ref().is_some_and(|home| home.starts_with(path))
    };
    let mut programs = listed("PATH");
    let bases: Vec<_> = programs.iter().filter_map(|folder| base_of_venv(folder)).collect();
    programs.extend(bases);
    let installed = programs.iter().filter(|it| it.ends_with("bin") || it.ends_with("shims"));
    let prefixes = installed.filter_map(|it| it.parent()).filter(|prefix| is_narrow(prefix));
    let mut paths: Vec<_> = prefixes.flat_map(|prefix| parts(prefix, BESIDE_PROGRAMS)).collect();
    paths.extend(programs);
    paths.extend(SEARCH_PATHS.split_whitespace().flat_map(listed));
    paths.extend(home.iter().flat_map(|home| parts(home, IN_HOME)));
    let root = |variable, usual| listed(variable).pop().or(home.as_ref().map(|it| it.join(usual)));
    if let Some(rustup) = root("RUSTUP_HOME", ".rustup") {
        paths.extend(parts(&rustup, "settings.toml toolchains"));
    }
    if let Some(cargo) = root("CARGO_HOME", ".cargo") {
        paths.extend(parts(&cargo, "git registry"));
        // It names the mirror, without which the downloaded crates are not found.
        paths.extend(parts(&cargo, "config config.toml").filter(|file| holds_no_login(file)));
    }
    paths.retain(|path| path.is_absolute() && is_narrow(path));
    paths.sort();
    paths
}

fn listed(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).unwrap_or_default();
    env::split_paths(&list).filter(|path| path.is_absolute()).collect()
}

fn parts<'a>(folder: &'a Path, names: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    names.split_whitespace().map(|name| folder.join(name))
}

/// Where the interpreter is that a venv's `programs` link to.
fn base_of_venv(programs: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(programs.parent()?.join("pyvenv.cfg")).ok()?;
    let base = text.lines().find_map(|line| line.strip_prefix("home = "))?;
    Some(PathBuf::from(base.trim())).filter(|base| base.ends_with("bin"))
}

fn holds_no_login(file: &Path) -> bool {
    let signs = ["token", "password", "secret", "key", "@"];
    fs::read_to_string(file)
        .is_ok_and(|text| !signs.iter().any(|sign| text.to_lowercase().contains(sign)))
}
