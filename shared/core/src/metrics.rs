//! Metrics in CloudWatch's embedded format: JSON lines on standard output, apart from the logger
//! and its level. Only a Lambda turns them on.

use std::io::{self, Write};
use std::sync::OnceLock;

use jiff::Timestamp;
use serde_json::json;

static DEPLOYMENT: OnceLock<String> = OnceLock::new();

#[derive(Clone, Copy, Debug)]
pub enum Metric {
    /// In milliseconds.
    TurnLatency,
    Tokens,
    SourceFailures,
    UndeliveredReplies,
}

/// `deployment` is the only dimension, since each further value would be billed as a metric.
pub fn enable(deployment: &str) {
    DEPLOYMENT.get_or_init(|| deployment.into());
}

impl Metric {
    pub fn record(self, value: u64) {
        let Some(deployment) = DEPLOYMENT.get() else { return };
        let (name, unit) = match self {
            Self::TurnLatency => ("TurnLatency", "Milliseconds"),
            Self::Tokens => ("Tokens", "Count"),
            Self::SourceFailures => ("SourceFailures", "Count"),
            Self::UndeliveredReplies => ("UndeliveredReplies", "Count"),
        };
        let directive = json!({
            "Namespace": "XClaw",
            "Dimensions": [["Deployment"]],
            "Metrics": [{ "Name": name, "Unit": unit }],
        });
        let now = Timestamp::now().as_millisecond();
        let document = json!({
            "_aws": { "Timestamp": now, "CloudWatchMetrics": [directive] },
            "Deployment": deployment,
            name: value,
        });
        // In one write, so that a log line cannot land inside it.
        let _ = io::stdout().write_all(format!("{document}\n").as_bytes());
    }
}
