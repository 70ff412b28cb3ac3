//! How calls are scheduled, checked and shown to the model.

use std::sync::atomic::Ordering::SeqCst;

use futures::future::join_all;
use serde_json::{Value, json};
use xclaw_core::Principal;
use xclaw_testkit::model::{Answer, Seen};

use crate::toybox::shares;
use crate::world::{World, owner, request, results};

fn calls(calls: impl IntoIterator<Item = (&'static str, Value)>) -> Answer {
    calls.into_iter().fold(Answer::empty(), |answer, (name, args)| answer.and_call(name, args))
}

/// A model that makes `first` and then repeats the results.
fn reporting(first: Answer) -> impl Fn(&Seen) -> Answer + Clone {
    move |seen| {
        if seen.last_results().is_empty() { first.clone() } else { Answer::text(results(seen)) }
    }
}

#[tokio::test]
async fn reads_run_five_at_a_time_and_never_overtake_a_write() {
    let reads = std::iter::repeat_n(("wait", json!({})), 8);
    let world =
        World::on_sqlite(reporting(calls(reads.chain([("buy", json!({})), ("wait", json!({}))]))))
            .await;
    let process = world.process(&[]);

    let (reply, ()) = tokio::join!(process.say("a", "查"), async {
        world.traces.gate.reached_by(5).await;
        world.traces.gate.open();
    });

    assert_eq!(reply, format!("{}已买入，持有 100|持有 100", "持有 0|".repeat(8)));
    assert_eq!(world.traces.most_waiting.load(SeqCst), 5);
}

#[tokio::test]
async fn one_owners_writes_from_many_conversations_all_count() {
    for world in
        World::on_each_store(reporting(calls([("buy", json!({})), ("buy", json!({}))]))).await
    {
        let process = world.process(&[]);
        let turns: Vec<_> = (0..10)
            .map(|n| {
                let mut turn = request("a", "买");
                turn.conversation = n.to_string();
                turn
            })
            .collect();

        join_all(turns.iter().map(|turn| async { process.run(turn).await.unwrap() })).await;

        assert_eq!(shares(&world.db, &owner("a")).await, 2000);
    }
}

#[tokio::test]
async fn the_model_sees_all_of_five_long_results() {
    let texts = ["甲", "乙", "丙", "丁", "戊"];
    let long = calls(texts.map(|text| ("repeat", json!({ "text": text, "times": 16_000 }))));
    let world = World::scripted(vec![long, Answer::text("好")]).await;

    world.process(&[]).say("a", "查").await;

    assert!(results(&world.model.requests()[1]) == texts.map(|text| text.repeat(16_000)).join("|"));
}

#[tokio::test]
async fn the_rest_of_an_overlong_result_can_be_read_by_its_owner_alone() {
    let follow = |seen: &Seen| {
        let last = if seen.last_results().is_empty() {
            seen.last_user_text().to_owned()
        } else {
            results(seen)
        };
        match last.split_once("read_more，参数 ") {
            Some((_, rest)) => {
                let arguments = rest.split(']').next().unwrap();
                Answer::call("call_tool", json!({ "name": "read_more", "arguments": arguments }))
            }
            None if seen.last_results().is_empty() => {
                Answer::call("repeat", json!({ "text": "a息", "times": 20_000 }))
            }
            None => Answer::text(last),
        }
    };
    let world = World::on_sqlite(follow).await;
    let process = world.process(&[]);

    process.say("a", "查").await;

    let pages: Vec<_> = world.model.requests()[1..].iter().map(results).collect();
    assert!(pages.iter().all(|page| page.chars().count() <= 16_000));
    assert!(
        pages.iter().map(|page| page.split('\n').next().unwrap()).collect::<String>()
            == "a息".repeat(20_000)
    );
    assert!(process.say("b", pages[0].lines().last().unwrap()).await.starts_with("找不到这个结果"));
}

#[tokio::test]
async fn a_tool_that_panics_or_hangs_fails_alone() {
    let world = World::on_sqlite(reporting(calls([
        ("explode", json!({})),
        ("hang", json!({})),
        ("repeat", json!({ "text": "好" })),
    ])))
    .await;

    let reply = world.process(&[]).say("a", "查").await;

    let results: Vec<_> = reply.split('|').collect();
    assert_eq!((results[0], results[2]), ("工具 explode 发生内部错误。", "好"));
    assert!(results[1].contains("outcome unknown"), "{reply}");
}

#[tokio::test]
async fn a_high_risk_tool_is_the_administrators_by_every_road() {
    let roads = [
        ("send", json!({})),
        ("call_tool", json!({ "name": "send" })),
        ("find_tools", json!({ "query": "send" })),
    ];
    let world = World::on_sqlite(reporting(calls(roads))).await;
    let (process, mut turn) = (world.process(&[]), request("a", "发"));
    turn.owner = Principal::unauthenticated().owner("a").unwrap();

    let reply = process.run(&turn).await.unwrap().reply;

    let (refusals, found) = reply.rsplit_once('|').unwrap();
    assert_eq!(refusals, "工具 send 仅限管理员使用。|工具 send 仅限管理员使用。");
    assert!(!found.contains("send"), "{found}");
    assert!(process.say("b", "发").await.starts_with("已发送|已发送|send："));
}

#[tokio::test]
async fn an_unlisted_tool_is_found_by_what_it_does() {
    let world = World::on_sqlite(reporting(Answer::call(
        "find_tools",
        json!({ "query": "把文字重复几遍" }),
    )))
    .await;

    let reply = world.process(&[]).say("a", "查").await;

    let schema = r#"{"properties":{"text":{"type":"string"},"times":{"minimum":0,"type":"integer"}},"required":["text"],"type":"object"}"#;
    let (heading, found) = reply.split("\n\n").next().unwrap().split_once("\n参数：").unwrap();
    assert_eq!(
        (heading, found.parse::<Value>().unwrap()),
        ("repeat：重复一段文字", schema.parse().unwrap())
    );
    assert_eq!(world.model.requests()[0].tools, ["find_tools", "call_tool"]);
}

#[tokio::test]
async fn a_model_failure_after_a_write_says_what_was_done() {
    let world =
        World::scripted(vec![Answer::call("buy", json!({})), Answer::error(402, "{}")]).await;

    let ending = world.process(&[]).run(&request("a", "买")).await.unwrap();

    assert!(ending.failure().is_some());
    assert!(ending.reply.ends_with("请勿重复提交：\n- buy：已买入，持有 100"), "{}", ending.reply);
}
