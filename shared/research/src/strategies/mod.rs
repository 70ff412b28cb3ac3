//! Strategies: their files, the choice among them, and the weighing of their votes.

mod file;
mod library;
mod regime;
mod router;
mod scan;
mod studies;
mod survey;
mod tape;
#[cfg(test)]
mod tests;
mod weights;

use crate::Research;
use crate::call::Action;
use file::Problem;
use library::Library;
pub(crate) use scan::StrategyScan;

/// The strategies to consult on one stock.
#[derive(Default)]
pub(crate) struct Selection {
    /// The market's regime, in Chinese.
    pub regime: String,
    pub briefs: Vec<Brief>,
    /// A line for each file that could not be read, and each unknown name.
    pub problems: Vec<String>,
}

/// What one strategy's analyst is given.
pub(crate) struct Brief {
    pub name: String,
    pub display_name: String,
    pub instructions: String,
    /// The names of the dossier's tools that it may call.
    pub tools: Vec<String>,
    /// What code has worked out for it, in Chinese.
    pub evidence: String,
}

pub(crate) struct Consensus {
    pub action: Action,
    /// In Chinese: the result, and each vote with its weight and where that comes from.
    pub text: String,
}

impl Research {
    async fn library(&self) -> Library {
        Library::load(&*self.0.blobs, self.0.settings.research.strategy_dir.as_deref()).await
    }

    /// The `name` of the strategy that `words` mean.
    pub(crate) async fn strategy_named(&self, words: &str) -> Option<String> {
        self.library().await.find(words).map(|strategy| strategy.name.clone())
    }

    /// The display name, or `name` itself for a strategy whose file has gone.
    pub(crate) async fn strategy_title(&self, name: &str) -> String {
        self.library().await.find(name).map_or(name, |strategy| strategy.title()).into()
    }

    /// How many strategies load, and a line for each fault in their files and settings.
    pub async fn check_strategies(&self) -> (usize, Vec<String>) {
        let library = self.library().await;
        let (_, unknown) = library.listed(&self.0.settings.research.strategies);
        let problems = library.problems.iter().cloned().chain(unknown_names(&unknown));
        (library.strategies.len(), problems.map(|problem| problem.to_string()).collect())
    }
}

fn unknown_names(names: &[&str]) -> Vec<Problem> {
    let problem = |name| Problem::new("agent_skills", format!("there is no strategy `{name}`"));
    names.iter().map(problem).collect()
}
