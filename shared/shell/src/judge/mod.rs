//! What a command would do, worked out from its syntax and the files that it names.

mod changing;
mod places;
mod programs;
mod reading;
mod syntax;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod word;

use std::path::{Path, PathBuf};

use places::Places;
use word::Word;

use crate::Shell;

const MOST_DEPTH: usize = 100;
/// How many nodes and folder entries one command may make us look at.
const MOST_STEPS: usize = 200_000;

/// In order of gravity.
#[derive(Debug)]
pub(crate) enum Verdict {
    /// With the folders in which git would print what files held in the past.
    Harmless {
        histories: Vec<PathBuf>,
    },
    Doubtful,
    Forbidden(String),
}

/// A reading of one command, whose verdict only ever gets graver.
struct Judge<'a> {
    places: Places<'a>,
    /// Every folder that the shell may be in, since a `cd` can fail or be in a subshell.
    folders: Vec<PathBuf>,
    /// Where the last `cd` led if it succeeded.
    entered: Vec<PathBuf>,
    /// The functions whose bodies are being read.
    functions: Vec<String>,
    depth: usize,
    steps: usize,
    verdict: Verdict,
}

impl Shell {
    /// It reads folders, and so blocks.
    pub(crate) fn classify(&self, command: &str) -> Verdict {
        let mut judge = Judge::new(&self.root, &self.data_dir);
        match self.strict_argv(command) {
            None => judge.script(command),
            Some(Err(why)) => judge.forbid(why),
            Some(Ok(argv)) => {
                judge.program(&argv.into_iter().map(Word::exact).collect::<Vec<_>>(), &[]);
            }
        }
        judge.verdict
    }

    /// In strict mode, the program and arguments that `command` spells, or why it is refused.
    pub(crate) fn strict_argv(&self, command: &str) -> Option<Result<Vec<String>, String>> {
        let programs = self.only_programs.as_ref()?;
        Some(match syntax::simple_command(command) {
            None => Err("严格模式只运行单条命令，不能用管道、重定向、变量或通配符。".into()),
            Some(argv) if argv.first().is_some_and(|name| programs.contains(name)) => Ok(argv),
            Some(_) => Err(format!("严格模式只运行 shell_programs 中的程序：{programs:?}。")),
        })
    }
}

impl<'a> Judge<'a> {
    fn new(root: &'a Path, data: &Path) -> Self {
        let (entered, functions, depth, steps) = <_>::default();
        let (places, folders) = (Places::new(root, data), vec![root.to_owned()]);
        let verdict = Verdict::Harmless { histories: Vec::new() };
        Self { places, folders, entered, functions, depth, steps, verdict }
    }

    fn doubt(&mut self) {
        if matches!(self.verdict, Verdict::Harmless { .. }) {
            self.verdict = Verdict::Doubtful;
        }
    }

    fn forbid(&mut self, why: impl Into<String>) {
        if !matches!(self.verdict, Verdict::Forbidden(_)) {
            self.verdict = Verdict::Forbidden(why.into());
        }
    }

    /// What is too deep to read is forbidden, or nesting would turn a denial into a question.
    fn descend(&mut self, read: impl FnOnce(&mut Self)) {
        self.steps += 1;
        if self.depth >= MOST_DEPTH || self.steps > MOST_STEPS {
            return self.forbid("命令太长或嵌套太深，无法检查。");
        }
        self.depth += 1;
        read(self);
        self.depth -= 1;
    }

    fn may_be_in(&mut self, folders: Vec<PathBuf>) {
        self.folders.extend(folders);
        self.folders.sort();
        self.folders.dedup();
        if self.folders.len() > 64 {
            self.folders.truncate(64);
            self.forbid("命令切换目录的次数太多，无法检查。");
        }
    }
}
