//! Quick commands, which need no model and work in every channel.

mod alert;
pub(crate) mod ask;
mod backtest;
mod brief;
mod confirm;
mod link;
mod memory;
mod portfolio;
mod push;
mod record;
mod report;
pub(crate) mod shell;
mod tasks;
mod watch;

use futures::future::try_join_all;
use serde_json::Map;
use xclaw_agent::{Ending, TurnError, TurnRequest};
use xclaw_core::OwnerId;
use xclaw_core::db::DbError;
use xclaw_core::repo::usage;

use crate::App;

const QUOTE: &str = "stock_quote";
const MOST_QUOTES: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Help,
    /// An `/ask` that cannot be run.
    Ask,
    Stop,
    Quote(Vec<String>),
    Portfolio(String),
    Backtest(String),
    Brief(String),
    Confirm(String),
    Run(String),
    Report(String),
    Link(String),
    Unlink,
    Remember(String),
    Memory(String),
    Watch(String),
    Alert(String),
    Push(String),
    Record(String),
    Tasks(String),
    Usage,
    WhoAmI,
    /// What any free text gets while there is no model.
    ExplainSetup,
}

pub(crate) fn is_reset(text: &str) -> bool {
    split(text).is_some_and(|(name, rest)| name == "reset" && rest.is_empty())
}

/// A command's name in lower case, and what follows it. Chinese needs no space after the name.
fn split(text: &str) -> Option<(String, &str)> {
    let text = text.trim().strip_prefix(['/', '／'])?;
    let (name, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
    Some((name.to_ascii_lowercase(), rest.trim()))
}

impl Command {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if let Some(fact) = memory::dictated(text) {
            return Some(Self::Remember(fact.into()));
        }
        if let Some(code) = confirm::code_in(text) {
            return Some(Self::Confirm(code));
        }
        let (name, rest) = split(text)?;
        match (name.as_str(), rest) {
            ("help", "") => Some(Self::Help),
            ("ask", _) => Some(Self::Ask),
            ("stop", "") => Some(Self::Stop),
            ("link", code) => Some(Self::Link(code.into())),
            ("unlink", "") => Some(Self::Unlink),
            ("memory", words) => Some(Self::Memory(words.into())),
            ("alert" | "alerts", words) => Some(Self::Alert(words.into())),
            ("watch", words) => Some(Self::Watch(words.into())),
            ("push", words) => Some(Self::Push(words.into())),
            ("record", words) => Some(Self::Record(words.into())),
            ("tasks", words) => Some(Self::Tasks(words.into())),
            ("usage", "") => Some(Self::Usage),
            ("whoami", "") => Some(Self::WhoAmI),
            ("portfolio", words) => Some(Self::Portfolio(words.into())),
            ("backtest", words) => Some(Self::Backtest(words.into())),
            ("confirm", code) => confirm::digits(code).map(Self::Confirm),
            ("run", code) => confirm::digits(code).map(Self::Run),
            ("brief", words) => Some(Self::Brief(words.into())),
            ("report" | "reports", words) => Some(Self::Report(words.into())),
            ("quote", symbols) => {
                let symbols =
                    symbols.split(|c: char| c.is_whitespace() || ",，、;；:：".contains(c));
                Some(Self::Quote(
                    symbols.filter(|symbol| !symbol.is_empty()).map(String::from).collect(),
                ))
            }
            _ => None,
        }
    }

    /// What to store in place of a command that may hold a secret.
    pub(crate) fn for_the_record(&self) -> Option<String> {
        match self {
            Self::Push(words) => Some(push::for_the_record(words)),
            _ => None,
        }
    }

    /// The tool without which the command is of no use.
    fn tool(&self) -> Option<&'static str> {
        Some(match self {
            Self::Alert(_) => alert::TOOL,
            Self::Ask => ask::TOOL,
            Self::Backtest(_) => backtest::TOOL,
            Self::Brief(_) => brief::TOOL,
            Self::Portfolio(_) => portfolio::TOOL,
            Self::Push(_) => push::TOOL,
            Self::Quote(_) => QUOTE,
            Self::Record(_) => record::TOOL,
            Self::Report(_) => report::TOOL,
            Self::Tasks(_) => tasks::LIST,
            Self::Watch(_) => watch::TOOL,
            _ => return None,
        })
    }

    pub(crate) async fn run(self, app: &App, request: &TurnRequest) -> Result<Ending, TurnError> {
        if let Some(why) = self.tool().and_then(|tool| app.why_off(tool)) {
            return Ok(Ending::completed(why));
        }
        let owner = &request.owner;
        let reply = match self {
            Self::Help => include_str!("../../templates/help.md").trim_end().into(),
            Self::ExplainSetup => include_str!("../../templates/no_model.md").trim_end().into(),
            Self::Ask => ask::USAGE.into(),
            Self::Stop => match app.0.engine.stop(owner, &request.conversation).await? {
                true => "已停止当前的回答。".into(),
                false => "现在没有正在进行的回答。".into(),
            },
            Self::Quote(symbols) => quote(app, owner, symbols).await?,
            Self::Portfolio(words) => return Ok(portfolio::run(app, owner, &words).await?),
            Self::Backtest(words) => return Ok(backtest::run(app, owner, &words).await?),
            Self::Brief(words) => brief::run(app, request, &words).await?,
            Self::Confirm(code) => return confirm::run(app, request, &code).await,
            Self::Run(code) => shell::run(app, request, &code).await?,
            Self::Report(words) => return Ok(report::run(app, owner, &words).await?),
            Self::Link(code) => link::link(app.db(), owner, &code).await?,
            Self::Unlink => link::unlink(app.db(), owner).await?,
            Self::Remember(fact) => return memory::remember(app, request, &fact).await,
            Self::Memory(words) => memory::run(app, owner, &words).await?,
            Self::Alert(words) => alert::run(app, request, &words).await?,
            Self::Watch(words) => watch::run(app, owner, &words).await?,
            Self::Push(words) => push::run(app, owner, &words).await?,
            Self::Record(words) => record::run(app, owner, &words).await?,
            Self::Tasks(words) => tasks::run(app, request, &words).await?,
            Self::Usage => usage(app, owner).await?,
            Self::WhoAmI => {
                let caller = owner.principal();
                let role = if caller.is_administrator() { "管理员" } else { "普通用户" };
                format!(
                    "渠道：{}\nchat_id：{}\n身份：{role}",
                    caller.channel(),
                    app.settings().web.chat_id(owner)
                )
            }
        };
        Ok(Ending::completed(reply))
    }
}

/// A tool's text and files as the reply.
async fn ending_of(
    app: &App,
    owner: &OwnerId,
    tool: &str,
    args: Map<String, serde_json::Value>,
) -> Result<Ending, DbError> {
    let outcome = app.run_tool(owner.clone(), tool, args).await?;
    let mut ending = Ending::completed(outcome.text);
    ending.attachments = outcome.attachments;
    Ok(ending)
}

async fn quote(app: &App, owner: &OwnerId, symbols: Vec<String>) -> Result<String, DbError> {
    if !(1..=MOST_QUOTES).contains(&symbols.len()) {
        return Ok(format!(
            "用法：/quote 名称或代码，一次 1 到 {MOST_QUOTES} 只，如 /quote 茅台 00700 AAPL"
        ));
    }
    let quotes = symbols.into_iter().map(|symbol| {
        app.run_tool(owner.clone(), QUOTE, Map::from_iter([("symbol".into(), symbol.into())]))
    });
    let texts: Vec<_> =
        try_join_all(quotes).await?.into_iter().map(|outcome| outcome.text).collect();
    Ok(texts.join("\n\n"))
}

async fn usage(app: &App, owner: &OwnerId) -> Result<String, DbError> {
    let today = app.0.engine.today();
    let used = usage::of_owner(&app.0.db, owner, today).await?;
    let budget = match app.settings().agent.daily_token_budget {
        Some(budget) => format!("每日预算 {budget}，还剩 {}", budget.saturating_sub(used.tokens())),
        None => "未设每日预算".into(),
    };
    Ok(format!(
        "{today} 调用模型 {} 次，共 {} token：输入 {}（其中缓存命中 {}），输出 {}。{budget}。",
        used.calls,
        used.tokens(),
        used.input_tokens,
        used.cached_tokens,
        used.output_tokens,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_read_as_people_type_them() {
        let quote = |symbols: &[&str]| {
            Some(Command::Quote(symbols.iter().map(|s| s.to_string()).collect()))
        };
        assert_eq!(Command::parse(" ／HELP\n"), Some(Command::Help));
        assert_eq!(Command::parse("/quote茅台，00700　brk.b"), quote(&["茅台", "00700", "brk.b"]));
        assert_eq!(Command::parse("/quote"), quote(&[]));
        assert!(is_reset(" /Reset "));
    }

    #[test]
    fn a_sentence_that_starts_like_a_command_is_not_one() {
        for text in ["/stop loss 怎么设", "/helpful", "help", "/", "/quotes AAPL"] {
            assert_eq!(Command::parse(text), None, "{text}");
        }
        assert!(!is_reset("/reset 之后会怎样？"));
    }
}
