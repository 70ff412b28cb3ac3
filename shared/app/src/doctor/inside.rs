//! The checks of a deployment's own parts.

use std::time::Duration;

use xclaw_core::Settings;
use xclaw_core::db::{Changes, Record};
use xclaw_core::ports::{Expect, Key};

use super::{Depth, Finding, Grade, UNANSWERED};
use crate::App;

/// Shorter tokens can be guessed: the rate limit slows refusals, and does not lock anyone out.
const SAFE_TOKEN_LENGTH: usize = 16;

pub(super) fn settings(settings: &Settings) -> Vec<Finding> {
    let (grade, access) = match &settings.web.auth_token {
        Some(token) if token.expose().len() < SAFE_TOKEN_LENGTH => (
            Grade::Warn,
            "`web_auth_token` is short enough to guess; use 16 random characters or more",
        ),
        Some(_) => (Grade::Ok, "the API needs `web_auth_token`"),
        None if settings.web.allow_unauthenticated => (
            Grade::Warn,
            "`allow_unauthenticated` lets anyone who reaches the port read every chat",
        ),
        None => (
            Grade::Ok,
            "no token is set: loopback serves this machine only; any other address, or a webhook, brings a generated token",
        ),
    };
    let warnings = settings.warnings.iter().map(|it| Finding::new(Grade::Warn, "settings", it));
    warnings.chain([Finding::new(grade, "access", access)]).collect()
}

/// Writes a record that expires in a minute.
pub(super) async fn store(app: &App, depth: Depth) -> Vec<Finding> {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Probe {}
    impl Record for Probe {}

    let (db, storage) = (app.db(), &app.settings().storage);
    let mut changes = Changes::default();
    let expires = db.clock().after(Duration::from_secs(60));
    changes.put_until(Key::new("doctor", "probe"), &Probe {}, Expect::Anything, expires);
    let (place, advice) = match &storage.aws {
        Some(aws) => (
            format!("table {}", aws.table),
            "check `dynamodb_table`, the region, and the role's rights to the table",
        ),
        None => (
            storage.data_dir.display().to_string(),
            "check that `data_dir` is writable, and that its disk has room",
        ),
    };
    let found = |grade, text: &str| {
        Finding::new(grade, "store", format!("{} in {place} {text}", storage.name()))
    };
    vec![match depth.within(db.commit(changes)).await {
        Some(Ok(_)) => found(Grade::Ok, "takes writes"),
        Some(Err(error)) => found(Grade::Fail, &format!("takes none: {error}")).advising(advice),
        None => found(Grade::Fail, UNANSWERED).advising(advice),
    }]
}

pub(super) async fn queue(app: &App, depth: Depth) -> Vec<Finding> {
    let why = match depth.within(app.0.queue.depth()).await {
        Some(Ok(queue)) if queue.dead == 0 => return Vec::new(),
        Some(Ok(queue)) => {
            let text = format!("{} messages were given up; the log says why", queue.dead);
            return vec![Finding::new(Grade::Warn, "queue", text)];
        }
        Some(Err(error)) => error.to_string(),
        None => UNANSWERED.into(),
    };
    let advice = "check `queue_url`, `dead_letter_queue_url`, and the role's rights to both";
    vec![Finding::new(Grade::Warn, "queue", why).advising(advice)]
}

pub(super) async fn strategies(app: &App, depth: Depth) -> Vec<Finding> {
    let found = |grade, text: String| Finding::new(grade, "strategy", text);
    let Some((count, problems)) = depth.within(app.0.research.check_strategies()).await else {
        return vec![found(Grade::Warn, "they were not read in time".into())];
    };
    let problems = problems.into_iter().map(|problem| found(Grade::Warn, problem));
    problems.chain([found(Grade::Ok, format!("{count} loaded"))]).collect()
}

/// The MCP servers, and then the count of tools, which theirs are among.
pub(super) async fn tools(app: &App, depth: Depth) -> Vec<Finding> {
    let (servers, online) = (app.mcp_servers(), depth.is_online());
    if online {
        depth.within(servers.refresh()).await;
    }
    let mut findings = Vec::new();
    for server in depth.within(servers.health()).await.unwrap_or_default() {
        let (grade, text) = match (server.fault, server.tools) {
            _ if server.busy && online => {
                (Grade::Fail, format!("{UNANSWERED}; check that it runs"))
            }
            (Some(why), _) => (Grade::Fail, format!("did not list its tools: {why}")),
            (None, Some(tools)) if online => (Grade::Ok, format!("listed {tools} tools")),
            (None, Some(tools)) => (Grade::Ok, format!("had {tools} tools when it last answered")),
            (None, None) => (Grade::Warn, "has not listed its tools yet".into()),
        };
        findings.push(Finding::new(grade, "mcp", format!("`{}` {text}", server.name)));
    }
    let found = |grade, text: &str| Finding::new(grade, "tools", text);
    match depth.within(app.tools()).await {
        Some(tools) => {
            for warning in tools.warnings() {
                findings.push(found(Grade::Warn, warning));
            }
            findings.push(found(Grade::Ok, &format!("{} enabled", tools.definitions().count())));
        }
        None => findings.push(found(Grade::Warn, "they were not loaded in time")),
    }
    findings
}
