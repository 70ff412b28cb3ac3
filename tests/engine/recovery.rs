//! Effects happen once, through deaths, lost responses and takeovers.

use std::sync::atomic::Ordering::SeqCst;

use futures::future::join_all;
use serde_json::json;
use tokio::time::Instant;
use xclaw_agent::{Ending, Failure, Progress, Status, Watch};
use xclaw_core::ports::{Change, Expect, Query, Revision, Write};
use xclaw_core::repo::{owners, sessions, usage};
use xclaw_testkit::Gate;
use xclaw_testkit::faults::Fault;
use xclaw_testkit::model::{Answer, Seen};
use xclaw_testkit::product::question;

use crate::toybox::shares;
use crate::world::{World, owner, request, results};

/// On 买, reads, buys and sends in one step, and then reports the results.
fn trader(seen: &Seen) -> Answer {
    let answer = match seen.last_results() {
        [] if seen.tools.is_empty() => Answer::text("摘要"),
        [] if question(seen) == "买" => Answer::call("repeat", json!({ "text": "看" }))
            .and_call("buy", json!({}))
            .and_call("send", json!({})),
        [] => Answer::text("好"),
        _ => Answer::text(results(seen)),
    };
    answer.with_reasoning("想一想").with_usage(9, 1)
}

async fn history(world: &World, chat_id: &str) -> Vec<String> {
    let owner = owner(chat_id);
    let all = sessions::list(&world.db, owner.principal(), None, 1000).await.unwrap();
    let session = all.into_iter().find(|session| session.owner == owner).unwrap();
    let messages = sessions::messages(&world.db, &owner, session.id, None, 100).await.unwrap();
    messages.into_iter().map(|message| message.content).collect()
}

#[tokio::test]
async fn a_fault_at_any_write_of_a_turn_leaves_each_effect_done_once() {
    // The third turn of each chat starts with a compaction, so that its writes are covered too.
    let settings = [("max_session_messages", "5"), ("compact_keep_recent", "0")];
    for world in World::on_each_store(trader).await {
        let healthy = world.process(&settings);
        let mut unknown_outcomes = 0;
        for fault in [
            Fault::DeathBefore,
            Fault::DeathAfter,
            Fault::LostResponse,
            Fault::LostRequest,
            Fault::LateLanding,
            Fault::Busy,
        ] {
            for nth in 1.. {
                let chat = format!("{fault:?} at write {nth}");
                healthy.say(&chat, "一").await;
                healthy.say(&chat, "二").await;
                let (turn, sent_before) = (request(&chat, "买"), world.traces.sent.load(SeqCst));
                let doomed = world.process(&settings);
                doomed.store.fail_write(nth, fault);

                let first = doomed.run(&turn).await;
                assert!(first.is_ok() || doomed.store.is_dead(), "{chat}: {first:?}");
                world.let_leases_lapse();
                let reply = healthy.run(&turn).await.unwrap().reply;

                let sent = world.traces.sent.load(SeqCst) - sent_before;
                if reply.contains("outcome unknown") {
                    assert!(
                        reply.starts_with("看|已买入，持有 100|") && sent <= 1,
                        "{chat}: {reply}"
                    );
                    unknown_outcomes += 1;
                } else {
                    assert_eq!((reply.as_str(), sent), ("看|已买入，持有 100|已发送", 1), "{chat}");
                }
                assert_eq!(shares(&world.db, &turn.owner).await, 100, "{chat}");
                assert_eq!(
                    history(&world, &chat).await,
                    ["一", "好", "二", "好", "买", &reply],
                    "{chat}"
                );
                let used =
                    usage::of_owner(&world.db, &turn.owner, healthy.engine.today()).await.unwrap();
                assert_eq!((used.calls, used.tokens()), (5, 50), "{chat}");
                if doomed.store.calls().writes < nth {
                    assert!(nth > 9, "{chat}: the turn made fewer writes than it has steps");
                    break;
                }
            }
        }
        // Dying just after announcing the send, and just before recording its result.
        assert_eq!(unknown_outcomes, 2);
        assert_eq!(world.model.refusals(), [""; 0]);
    }
}

#[tokio::test]
async fn a_holder_that_was_taken_for_dead_cannot_write_again() {
    let gate = Gate::new();
    let held = gate.clone();
    let model = move |seen: &Seen| {
        if seen.model == "slow" { trader(seen).held(held.clone()) } else { trader(seen) }
    };
    let world = World::on_sqlite(model).await;
    let (slow, other, turn) =
        (world.process(&[("model", "slow")]), world.process(&[]), request("a", "买"));

    let (late, ()) = tokio::join!(slow.run(&turn), async {
        gate.reached().await;
        world.let_leases_lapse();
        assert_eq!(other.say("a", "在吗").await, "好");
        gate.open();
    });

    assert_eq!(history(&world, "a").await, ["买", &late.unwrap().reply, "在吗", "好"]);
    assert_eq!((shares(&world.db, &turn.owner).await, world.traces.sent.load(SeqCst)), (100, 1));
}

#[tokio::test]
async fn five_attempts_without_progress_dead_letter_the_turn_and_free_the_chat() {
    for world in World::on_each_store(trader).await {
        let turn = request("a", "买");
        // The first attempt gets as far as the purchase. The next five get nowhere.
        for nth in [5, 2, 2, 2, 2, 2] {
            let doomed = world.process(&[]);
            doomed.store.fail_write(nth, Fault::DeathBefore);
            assert!(doomed.run(&turn).await.is_err());
            world.let_leases_lapse();
        }

        let healthy = world.process(&[]);
        let ending = healthy.run(&turn).await.unwrap();

        assert_eq!(ending.failure(), Some(Failure::Abandoned));
        assert!(ending.reply.ends_with("- buy：已买入，持有 100"), "{}", ending.reply);
        assert_eq!(world.ports.queue.depth().await.unwrap().dead, 1);
        assert_eq!(healthy.say("a", "在吗").await, "好");
        assert!(world.model.requests().pop().unwrap().messages[0].text.contains("已买入"));
    }
}

#[tokio::test]
async fn a_turn_that_meets_its_deadline_is_taken_over_without_waiting_for_the_lease() {
    let world = World::scripted(vec![
        Answer::call("buy", json!({})).and_call("wait", json!({})),
        Answer::text("好"),
    ])
    .await;
    let (first, turn) = (world.process(&[]), request("a", "买"));
    assert_eq!(
        first.engine.run(&turn, Watch::default().until(Some(Instant::now()))).await.unwrap(),
        Progress::Suspended
    );

    let (progress, ()) = tokio::join!(first.engine.run(&turn, Watch::default()), async {
        world.traces.gate.reached().await;
        first.engine.suspend_all();
    });
    assert_eq!(progress.unwrap(), Progress::Suspended);
    world.traces.gate.open();

    assert_eq!(world.process(&[]).run(&turn).await.unwrap().reply, "好");
    assert_eq!(results(&world.model.requests()[1]), "已买入，持有 100|持有 100");
}

#[tokio::test]
async fn a_stop_outlives_the_process_and_prevents_the_effects_still_to_come() {
    let world = World::on_sqlite(trader).await;
    let (doomed, healthy, turn) = (world.process(&[]), world.process(&[]), request("a", "买"));
    doomed.store.fail_write(3, Fault::DeathAfter);
    assert!(doomed.run(&turn).await.is_err());

    assert!(healthy.engine.stop(&turn.owner, "main").await.unwrap());
    world.let_leases_lapse();

    assert_eq!(healthy.say("a", "在吗").await, "好");
    assert_eq!(healthy.run(&turn).await.unwrap().status(), Status::Cancelled);
    assert_eq!((shares(&world.db, &turn.owner).await, world.traces.sent.load(SeqCst)), (0, 0));
    assert_eq!(world.model.refusals(), [""; 0]);
}

#[tokio::test]
async fn a_context_that_cannot_be_read_is_reported_and_cured_by_a_reset() {
    let world = World::on_sqlite(trader).await;
    let process = world.process(&[]);
    process.say("a", "一").await;
    let session =
        sessions::list(&world.db, owner("a").principal(), None, 1).await.unwrap().remove(0);
    let query = Query::new(sessions::partition(&session.owner, session.id), "context#");
    let key = world.ports.store.query(&query).await.unwrap().items.remove(0).key;
    let change = Change::Put {
        value: "{".into(),
        revision: Revision(1),
        expires: None,
        expect: Expect::Anything,
    };
    world.ports.store.write(&[Write { key, change }]).await.unwrap();

    assert!(process.say("a", "二").await.contains("/reset"));
    let mut reset = request("a", "");
    reset.input = xclaw_agent::Input::Reset;
    process.run(&reset).await.unwrap();

    assert_eq!(process.say("a", "三").await, "好");
}

#[tokio::test]
async fn an_owner_enters_the_directory_with_their_first_turn() {
    let world = World::on_sqlite(trader).await;

    let process = world.process(&[]);

    process.say("a", "一").await;
    process
        .engine
        .answer(&request("b", "/help"), async { Ok(Ending::completed("帮助")) })
        .await
        .unwrap();

    let listed = owners::list(&world.db, None, 10).await.unwrap();
    assert!(listed.len() == 2 && listed.contains(&owner("a")) && listed.contains(&owner("b")));
}

#[tokio::test]
async fn turns_that_waited_in_a_process_that_ended_keep_their_order() {
    let gate = Gate::new();
    let held = gate.clone();
    for world in World::on_each_store(move |seen: &Seen| match &*seen.model {
        "slow" => trader(seen).held(held.clone()),
        _ => trader(seen),
    })
    .await
    {
        let (first, turns) = (
            world.process(&[("model", "slow")]),
            ["一", "二", "三", "四"].map(|text| request("a", text)),
        );
        let waiting = join_all(turns.iter().map(|turn| first.engine.run(turn, Watch::default())));
        let (outcomes, ()) = tokio::join!(waiting, async {
            for turn in &turns {
                while first.engine.poll(turn.owner.principal(), &turn.id).await.unwrap().is_none() {
                }
            }
            first.engine.suspend_all();
        });
        assert!(outcomes.into_iter().all(|outcome| outcome.unwrap() == Progress::Suspended));

        world.process(&[]).say("a", "五").await;

        assert_eq!(history(&world, "a").await.concat(), "一好二好三好四好五好");
    }
}

#[tokio::test]
async fn parallel_turns_overshoot_a_daily_budget_by_one_call_each_at_most() {
    let endless = |seen: &Seen| {
        Answer::call("repeat", json!({ "text": seen.messages.len().to_string() }))
            .with_usage(90, 10)
    };
    let world = World::on_sqlite(endless).await;
    let process = world.process(&[("daily_token_budget", "1000")]);
    let turns = ["1", "2", "3", "4"].map(|conversation| {
        let mut turn = request("a", "查");
        turn.conversation = conversation.into();
        turn
    });

    join_all(turns.iter().map(|turn| process.run(turn))).await;

    let used = usage::of_owner(&world.db, &owner("a"), process.engine.today()).await.unwrap();
    assert!((10..=13).contains(&used.calls), "{used:?}");
}
