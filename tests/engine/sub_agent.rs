//! What a sub-agent sees, may do and may spend.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::json;
use xclaw_agent::{Agency, planning, sub_agent};
use xclaw_core::Settings;
use xclaw_core::http::Http;
use xclaw_core::repo::usage;
use xclaw_core::settings::Sources;
use xclaw_llm::Client;
use xclaw_testkit::faults::Fault;
use xclaw_testkit::model::{Answer, KEY, Seen};

use crate::toybox::{self, shares};
use crate::world::{Process, World, owner, request, results};

fn is_sub_agent(seen: &Seen) -> bool {
    !seen.tools.iter().any(|tool| tool == "sub_agent")
}

/// A model that delegates every message, and repeats what comes back.
async fn delegating(helper: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> World {
    World::on_sqlite(move |seen| match seen.last_results() {
        _ if is_sub_agent(seen) => helper(seen),
        [] => Answer::call("sub_agent", json!({ "task": "去查", "max_iterations": 20 })),
        _ => Answer::text(results(seen)),
    })
    .await
}

fn start(world: &World, more: &[(&str, &str)]) -> Process {
    let model = [("base_url", world.model.url()), ("api_key", KEY)];
    let settings = Settings::read(&Sources::default().with_values("the test", model)).unwrap();
    let agency = Agency {
        model: Arc::new(Client::new(Http::default(), settings.model, None, settings.redactor)),
        settings: settings.agent,
        timezone: settings.timezone,
        parallel_tools: 5,
    };
    world.process_with(more, |_| vec![toybox::skill(&world.traces), planning(), sub_agent(agency)])
}

fn steps(world: &World) -> Vec<Seen> {
    world.model.requests().into_iter().filter(is_sub_agent).collect()
}

fn endless(seen: &Seen) -> Answer {
    Answer::call("repeat", json!({ "text": format!("第{}", seen.messages.len()) }))
}

#[tokio::test]
async fn it_starts_afresh_and_can_only_read() {
    let world = delegating(|seen| match seen.last_results() {
        [] => Answer::call("repeat", json!({ "text": "读到了" }))
            .and_call("buy", json!({}))
            .and_call("call_tool", json!({ "name": "send" }))
            .and_call("todo_write", json!({ "items": [] }))
            .and_call("sub_agent", json!({ "task": "再查" }))
            .and_call("find_tools", json!({})),
        _ => Answer::text("结论"),
    })
    .await;

    let reply = start(&world, &[]).say("a", "私房话").await;

    assert!(reply.starts_with("<external-") && reply.contains(">\n结论\n</"), "{reply}");
    let steps = steps(&world);
    assert_eq!(steps[0].messages.len(), 1);
    assert_eq!(steps[0].last_user_text(), "去查\n\n[2026-12-25]");
    let got = steps[1].last_results();
    assert_eq!(got[0].text, "读到了");
    assert!(got[1..5].iter().all(|result| result.text.starts_with("没有名为")), "{got:?}");
    assert!(got[5].text.ends_with("：repeat、wait、explode"), "{got:?}");
    assert_eq!((shares(&world.db, &owner("a")).await, world.traces.sent.load(SeqCst)), (0, 0));
}

#[tokio::test]
async fn a_price_that_it_makes_up_does_not_come_back() {
    let world = delegating(|seen| match seen.last_results() {
        [] => Answer::call("repeat", json!({ "text": "12.34" })),
        _ => Answer::text("现价 12.34 元，目标价 56.78 元"),
    })
    .await;
    let reply = start(&world, &[]).say("a", "查").await;
    assert!(reply.contains("12.34") && !reply.contains("56.78"), "{reply}");
}

#[tokio::test]
async fn it_has_five_rounds_and_a_last_word() {
    let world = delegating(endless).await;
    let reply = start(&world, &[]).say("a", "查").await;
    assert!(reply.contains("子任务没有完成") && reply.contains("第9"), "{reply}");
    assert_eq!(steps(&world).len(), 6);
}

#[tokio::test]
async fn it_spends_its_turns_budget() {
    let world = delegating(|seen| endless(seen).with_usage(10_000, 0)).await;
    let process = start(&world, &[("turn_token_budget", "20000")]);

    let reply = process.say("a", "查").await;

    assert!(reply.contains("token 预算"), "{reply}");
    assert_eq!(steps(&world).len(), 2);
    let used = usage::of_owner(&world.db, &owner("a"), process.engine.today()).await.unwrap();
    assert!(used.tokens() >= 20_000, "{used:?}");
}

#[tokio::test]
async fn after_a_death_it_goes_on_from_its_journal() {
    let world = delegating(endless).await;
    let (turn, doomed) = (request("a", "查"), start(&world, &[]));
    doomed.store.fail_write(5, Fault::DeathAfter);
    assert!(doomed.run(&turn).await.is_err());
    assert_eq!(steps(&world).len(), 2);
    world.let_leases_lapse();

    start(&world, &[]).run(&turn).await.unwrap();

    assert_eq!(steps(&world).len(), 6);
}
