//! The context stays small and valid, however long the conversation.

use serde_json::json;
use xclaw_agent::Failure;
use xclaw_llm::ErrorKind;
use xclaw_testkit::model::{Answer, Role, Seen};
use xclaw_testkit::product::question;

use crate::world::{World, request, results};

/// Thinks, and makes as many calls at once as the question's first digit says.
fn busy(seen: &Seen) -> Answer {
    let count = question(seen).chars().next().and_then(|first| first.to_digit(10)).unwrap_or(0);
    match seen.last_results() {
        _ if seen.tools.is_empty() => Answer::text("要点"),
        [] if count > 0 => (0..count).fold(Answer::empty(), |answer, n| {
            answer.and_call("repeat", json!({ "text": n.to_string() }))
        }),
        _ => Answer::text("好"),
    }
    .with_reasoning("想一想")
}

fn summaries(world: &World) -> usize {
    world.model.requests().iter().filter(|seen| seen.tools.is_empty()).count()
}

#[tokio::test]
async fn no_point_of_compaction_parts_a_call_from_its_result() {
    for api in ["messages", "chat", "responses"] {
        let world = World::on_sqlite(busy).await;
        for keep in 0..=11 {
            let (keep_text, most) = (keep.to_string(), (keep + 2).to_string());
            let process = world.process(&[
                ("llm_api", api),
                ("compact_keep_recent", &keep_text),
                ("max_session_messages", &most),
            ]);
            let before = summaries(&world);
            for message in ["3", "0", "2", "1", "0", "3"] {
                assert_eq!(process.say(&keep_text, message).await, "好");
            }
            assert!(summaries(&world) > before, "{api}, keeping {keep}");
            let last = world.model.requests().pop().unwrap();
            assert!(
                last.messages[0].text.starts_with("[历史摘要]\n要点")
                    && last.messages.len() <= keep + 5,
                "{:?}",
                last.messages
            );
        }
        assert_eq!(world.model.refusals(), [""; 0]);
    }
}

#[tokio::test]
async fn few_but_long_messages_are_compacted_by_tokens() {
    let world = World::on_sqlite(busy).await;
    let process = world.process(&[("max_context_tokens", "2000")]);

    for _ in 0..6 {
        process.say("a", &"长".repeat(900)).await;
    }

    let longest = world
        .model
        .requests()
        .iter()
        .map(|seen| seen.messages.iter().map(|m| m.text.chars().count()).sum::<usize>())
        .max();
    assert!(summaries(&world) > 0 && longest < Some(2100), "{longest:?}");
}

#[tokio::test]
async fn an_overflow_compacts_even_if_the_summary_overflows_too() {
    let small = |seen: &Seen| {
        if seen.tools.is_empty() || seen.messages.len() > 3 {
            Answer::overflow()
        } else {
            busy(seen)
        }
    };
    let world = World::on_sqlite(small).await;
    let process = world.process(&[]);
    process.say("a", "我只买银行股").await;
    process.say("a", "二").await;

    assert_eq!(process.say("a", "三").await, "好");

    let last = world.model.requests().pop().unwrap();
    assert!(
        last.messages[0].text.starts_with("[历史摘要]\n用户：我只买银行股"),
        "{:?}",
        last.messages
    );
}

#[tokio::test]
async fn a_turn_that_overflows_by_itself_has_its_results_shortened_or_fails_cleanly() {
    let small = |seen: &Seen| match seen.last_results() {
        _ if seen.bytes > 20_000 => Answer::overflow(),
        [] if question(seen) == "查" => {
            Answer::call("repeat", json!({ "text": "息", "times": 10_000 })).with_reasoning("想")
        }
        _ => Answer::text("好"),
    };
    let world = World::on_sqlite(small).await;
    let process = world.process(&[]);

    assert_eq!(process.say("a", "查").await, "好");
    assert!(results(&world.model.requests().pop().unwrap()).contains("已截断，共 10000 个字符"));

    let too_long = process.run(&request("a", &"长".repeat(10_000))).await.unwrap();
    assert_eq!(too_long.failure(), Some(Failure::Model(ErrorKind::ContextOverflow)));
    assert_eq!(process.say("a", "在吗").await, "好");
    process.say("b", "我只买银行股").await;
    assert!(process.run(&request("b", &"长".repeat(80_000))).await.unwrap().failure().is_some());
    process.say("b", "在吗").await;
    assert_eq!(world.model.requests().pop().unwrap().messages.len(), 3);
    assert_eq!(world.model.refusals(), [""; 0]);
}

#[tokio::test]
async fn a_failed_summary_loses_nothing_and_is_tried_again_later() {
    let broke = Answer::error(402, "{}");
    let world = World::scripted(vec![
        Answer::text("1"),
        Answer::text("2"),
        broke,
        Answer::text("3"),
        Answer::text("要点"),
        Answer::text("4"),
    ])
    .await;
    let process = world.process(&[("max_session_messages", "5"), ("compact_keep_recent", "0")]);

    for (message, reply) in [("一", "1"), ("二", "2"), ("三", "3"), ("四", "4")] {
        assert_eq!(process.say("a", message).await, reply);
    }

    let sizes: Vec<_> = world.model.requests().iter().map(|seen| seen.messages.len()).collect();
    assert_eq!(sizes, [1, 3, 1, 5, 1, 1]);
}

#[tokio::test]
async fn signed_reasoning_is_dropped_for_good_when_the_provider_disowns_it() {
    let stale = Answer::error(
        400,
        json!({ "error": { "message": "thinking is bound to a different conversation" } }),
    );
    let thoughtful = |text: &str| Answer::text(text).with_reasoning(text);
    let world = World::scripted(vec![
        thoughtful("1"),
        stale,
        thoughtful("2"),
        thoughtful("3"),
        thoughtful("4"),
    ])
    .await;
    let process = world.process(&[]);

    for message in ["一", "二", "三", "四"] {
        process.say("a", message).await;
    }

    let last = world.model.requests().pop().unwrap();
    let thoughts: Vec<_> = last
        .messages
        .iter()
        .filter(|m| m.role == Role::Assistant)
        .map(|m| m.reasoning.as_str())
        .collect();
    assert_eq!((thoughts, world.model.refusals()), (vec!["", "", "3"], vec![]));
}

#[tokio::test]
async fn a_late_turn_reads_and_writes_no_more_than_an_early_one() {
    let world = World::on_sqlite(busy).await;
    let process = world.process(&[("llm_api", "chat")]);
    let mut marks = Vec::new();
    for turn in 0..=300 {
        if [30, 120, 210, 300].contains(&turn) {
            marks.push(process.store.calls());
        }
        process.say("a", "你好").await;
    }

    let cost = |at: usize| {
        let (start, end) = (marks[at], marks[at + 1]);
        [
            end.gets + end.queries + end.writes - start.gets - start.queries - start.writes,
            end.bytes_read - start.bytes_read,
            end.bytes_written - start.bytes_written,
        ]
    };
    // Counters and message numbers gain a digit.
    for (early, late) in cost(0).into_iter().zip(cost(2)) {
        assert!(late <= early + early / 50, "{:?} grew to {:?}", cost(0), cost(2));
    }
}

#[tokio::test]
async fn a_summary_keeps_the_users_price_checked_and_the_models_own_unchecked() {
    let both = "成本 1100 元，目标价 1888 元";
    let world = World::on_sqlite(move |_| Answer::text(both)).await;
    let process = world.process(&[("max_session_messages", "3"), ("compact_keep_recent", "0")]);

    for message in ["我的成本是 1100", "再说", "再说"] {
        assert!(process.say("a", message).await.contains("未经核实的数字：1888。"));
    }
    assert_eq!(summaries(&world), 2);
}
