//! A conversation's plan, as the model and a watcher see it.

use serde_json::json;
use xclaw_agent::{Event, Input, planning};
use xclaw_testkit::faults::Fault;
use xclaw_testkit::model::{Answer, Seen};
use xclaw_testkit::product::question;

use crate::toybox;
use crate::world::{Process, World, request, results};

const WRITTEN: &str = "[ ] 1 查行情\n[ ] 2 目标价 1888 元\n</plan>";
const HALFWAY: &str = "[x] 1 查行情\n[ ] 2 目标价 1888 元\n</plan>";

fn complete(id: usize) -> Answer {
    let arguments = json!({ "id": id, "status": "completed" });
    Answer::call("call_tool", json!({ "name": "update_todo", "arguments": arguments }))
}

/// On 计划, writes two steps, does some work and completes the first. On 收尾, completes the second.
fn planner(seen: &Seen) -> Answer {
    let last = results(seen);
    let answer = match question(seen) {
        _ if seen.tools.is_empty() => Answer::text("摘要"),
        "计划" if last.is_empty() => {
            Answer::call("todo_write", json!({ "items": ["查行情", "目标价 1888 元"] }))
        }
        "计划" if last.starts_with("已查") => complete(1),
        "计划" if last.ends_with(WRITTEN) => Answer::call("repeat", json!({ "text": "已查" })),
        "收尾" if last.is_empty() => complete(2),
        "多少" => Answer::text("目标价 1888 元"),
        _ => Answer::text("好"),
    };
    answer.with_reasoning("想一想")
}

fn start(world: &World, settings: &[(&str, &str)]) -> Process {
    world.process_with(settings, |_| vec![toybox::skill(&world.traces), planning()])
}

fn last_message(world: &World) -> String {
    world.model.requests().pop().unwrap().last_user_text().to_owned()
}

#[tokio::test]
async fn the_plan_is_shown_at_each_step_and_nothing_earlier_changes() {
    let world = World::on_sqlite(planner).await;
    let process = start(&world, &[]);

    for message in ["计划", "收尾", "再见"] {
        assert_eq!(process.say("a", message).await, "好");
    }

    let seen = world.model.requests();
    for (step, plan) in [(1, WRITTEN), (2, WRITTEN), (3, HALFWAY)] {
        assert!(results(&seen[step]).ends_with(plan), "{step}: {}", results(&seen[step]));
    }
    assert!(seen[4].last_user_text().contains(HALFWAY));
    assert!(results(&seen[5]).contains("[x] 2"));
    assert!(!seen[6].last_user_text().contains("<plan>"));
    for pair in seen.windows(2) {
        let earlier = &pair[0].messages;
        assert_eq!(format!("{earlier:?}"), format!("{:?}", &pair[1].messages[..earlier.len()]));
    }
    assert_eq!(seen[6].body.to_string().matches("想一想").count(), 6);
    assert_eq!(world.model.refusals(), [""; 0]);
}

#[tokio::test]
async fn it_outlasts_compaction_and_restart_in_its_own_conversation_until_a_reset() {
    let settings = [("max_session_messages", "3"), ("compact_keep_recent", "0")];
    for world in World::on_each_store(planner).await {
        start(&world, &settings).say("a", "计划").await;
        let process = start(&world, &settings);

        process.say("a", "继续").await;
        let context = format!("{:?}", world.model.requests().pop().unwrap().messages);
        assert!(context.contains("[历史摘要]") && !context.contains("todo_write\""), "{context}");
        assert!(last_message(&world).contains(HALFWAY));

        let mut elsewhere = request("a", "继续");
        elsewhere.conversation = "other".into();
        let mut reset = request("a", "");
        reset.input = Input::Reset;
        process.run(&reset).await.unwrap();
        process.say("b", "计划").await;
        for turn in [elsewhere, request("a", "继续")] {
            process.run(&turn).await.unwrap();
            assert!(!last_message(&world).contains("<plan>"));
        }
    }
}

#[tokio::test]
async fn a_death_at_any_write_loses_no_change_and_repeats_none() {
    let world = World::on_sqlite(planner).await;
    let healthy = start(&world, &[]);
    for nth in 1..=8 {
        let (turn, doomed) = (request(&nth.to_string(), "计划"), start(&world, &[]));
        doomed.store.fail_write(nth, Fault::DeathAfter);
        let _ = doomed.run(&turn).await;
        world.let_leases_lapse();
        assert_eq!(healthy.run(&turn).await.unwrap().reply, "好");

        let view = healthy.engine.poll(turn.owner.principal(), &turn.id).await.unwrap().unwrap();
        let plans = view.events.iter().filter_map(|event| match event {
            Event::Plan(plan) => Some(format!("{plan}\n</plan>")),
            _ => None,
        });
        assert_eq!(plans.collect::<Vec<_>>(), [WRITTEN, HALFWAY]);
        healthy.say(&nth.to_string(), "继续").await;
        assert!(last_message(&world).contains(HALFWAY));
    }
    assert_eq!(world.model.refusals(), [""; 0]);
}

#[tokio::test]
async fn a_price_is_not_checked_by_being_in_the_plan() {
    let world = World::on_sqlite(planner).await;
    let process = start(&world, &[]);
    for message in ["计划", "继续"] {
        process.say("a", message).await;
    }
    assert!(process.say("a", "多少").await.contains("未经核实的数字：1888"));
}

#[tokio::test]
async fn a_step_that_stays_stuck_is_blocked_and_the_next_goes_on() {
    let fail = |text: &str| Answer::call("no_such_tool", json!({ "text": text }));
    let world = World::on_sqlite(move |seen| match (question(seen), seen.messages.len() / 2) {
        ("开始", 0) => Answer::call("todo_write", json!({ "items": ["甲", "乙"] })),
        ("开始", step @ 1..=3) => fail(&step.to_string()),
        ("开始", 4) => Answer::call("repeat", json!({ "text": "乙已办" })),
        _ => Answer::text(results(seen)),
    })
    .await;

    let reply = start(&world, &[]).say("a", "开始").await;

    assert!(reply.starts_with("乙已办") && reply.contains("[!] 1 甲（连续几步没有进展"), "{reply}");
    start(&world, &[]).say("a", "然后呢").await;
    assert!(last_message(&world).contains("[!] 1 甲"));
    assert!(last_message(&world).contains("[ ] 2 乙"));
}
