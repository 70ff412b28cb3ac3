//! `stock_analysis`.

mod guards;
mod order;
mod script;
mod sharing;

use serde_json::{Value, json};
use xclaw_agent::{ToolContext, ToolOutcome};
use xclaw_testkit::Gate;
use xclaw_testkit::model::{Answer, ModelServer};

use self::script::{role, sound};
use crate::rig::{NOW, Rig};

/// The analysts give sound results, with `changes` to that of `who`.
async fn team(who: &'static str, changes: Value, settings: Value) -> Rig {
    team_at(NOW, who, changes, settings).await
}

async fn team_at(now: &str, who: &'static str, changes: Value, settings: Value) -> Rig {
    let model = ModelServer::start(move |seen| {
        let mut result = sound(seen);
        if role(seen) == who {
            result.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        }
        Answer::text(format!("```json\n{result}\n```"))
    });
    Rig::with(now, model.await, settings).await
}

async fn sound_team() -> Rig {
    team("", json!({}), json!({})).await
}

/// The answers of `who` wait for `gate`.
async fn held_team(who: &'static [&str], gate: &Gate, now: &str, settings: Value) -> Rig {
    let gate = gate.clone();
    let model = ModelServer::start(move |seen| {
        let answer = Answer::text(sound(seen).to_string());
        if who.contains(&role(seen)) { answer.held(gate.clone()) } else { answer }
    });
    Rig::with(now, model.await, settings).await
}

async fn ask(rig: &Rig, context: &ToolContext, mode: &str) -> ToolOutcome {
    rig.run_in(context, "stock_analysis", json!({"symbol": "600519", "mode": mode})).await
}

async fn analyze(rig: &Rig, mode: &str) -> ToolOutcome {
    ask(rig, &rig.context("me"), mode).await
}

fn asked(rig: &Rig) -> Vec<&'static str> {
    rig.model.requests().iter().map(role).collect()
}

fn times(rig: &Rig, who: &str) -> usize {
    asked(rig).into_iter().filter(|role| *role == who).count()
}

#[track_caller]
fn says(outcome: &ToolOutcome, words: &str) {
    assert!(outcome.text.contains(words), "no `{words}` in:\n{}", outcome.text);
}
