//! Images that come with a message. The pictures are synthetic: a signature and a few bytes.

use serde_json::json;
use xclaw_agent::TurnRequest;
use xclaw_core::repo::files;
use xclaw_testkit::model::{Answer, KEY, ModelServer, Seen};

use crate::world::{World, owner, request};

fn png(mark: usize) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n".as_slice(), format!("synthetic picture {mark}").as_bytes()].concat()
}

async fn with_files(world: &World, files: Vec<(&str, Vec<u8>)>) -> TurnRequest {
    let mut turn = request("a", "看看这个");
    for (name, content) in files {
        let file = files::save(&world.db, &turn.owner, name, "图片", content.into()).await;
        turn.attachments.push(file.unwrap());
    }
    turn
}

fn images(seen: &Seen) -> Vec<Vec<u8>> {
    seen.messages.iter().flat_map(|message| message.images.clone()).collect()
}

fn texts(seen: &Seen) -> String {
    seen.messages.iter().map(|message| message.text.as_str()).collect()
}

fn through(vision: &ModelServer) -> [(&str, &str); 4] {
    [
        ("vision_provider", "qwen"),
        ("vision_model", "eyes"),
        ("vision_base_url", vision.url()),
        ("vision_api_key", KEY),
    ]
}

/// Thinks, and calls a tool before each answer.
fn diligent(seen: &Seen) -> Answer {
    match seen.last_results() {
        [] => Answer::call("repeat", json!({"text": "查"})).with_reasoning("先查"),
        _ => Answer::text("好"),
    }
}

#[tokio::test]
async fn the_model_sees_them_in_every_format_and_again_in_the_next_turn() {
    let misnamed = b"\xff\xd8\xff\xe0 synthetic".to_vec();
    for api in ["messages", "chat", "responses"] {
        for world in World::on_each_store(diligent).await {
            let files =
                vec![("a.png", png(1)), ("b.csv", b"1,2".into()), ("c.png", misnamed.clone())];
            let turn = with_files(&world, files).await;

            let ending = world.process(&[("llm_api", api)]).run(&turn).await.unwrap();
            world.process(&[("llm_api", api)]).say("a", "第二张呢").await;

            let requests = world.model.requests();
            assert_eq!((&*ending.reply, requests.len(), world.model.refusals()), ("好", 4, vec![]));
            for seen in &requests {
                assert_eq!(seen.messages[0].images, [png(1), misnamed.clone()], "{api}");
                assert!(seen.messages[0].text.starts_with("看看这个"));
            }
            assert!(requests[3].messages.starts_with(&requests[1].messages), "{api}");
        }
    }
}

#[tokio::test]
async fn only_the_newest_ten_are_sent_again_and_a_deleted_one_is_missed() {
    let world = World::on_sqlite(diligent).await;
    let process = world.process(&[]);
    for marks in [0..6, 6..12] {
        let turn = with_files(&world, marks.map(|mark| ("a.png", png(mark))).collect()).await;
        process.run(&turn).await.unwrap();
    }

    let last = world.model.requests().pop().unwrap();
    assert_eq!(images(&last), (2..12).map(png).collect::<Vec<_>>());
    assert!(last.messages[0].text.contains("2 张图片"), "{}", last.messages[0].text);
    assert_eq!(world.model.refusals(), [""; 0]);

    files::remove_all(&world.db, &owner("a")).await.unwrap();
    assert_eq!(process.say("a", "还在吗").await, "好");
    assert!(images(&world.model.requests().pop().unwrap()).is_empty());
}

#[tokio::test]
async fn one_that_cannot_be_shown_is_named_and_the_rest_are_seen() {
    let world = World::on_sqlite(|_| Answer::text("好")).await;
    let huge = [png(2), vec![0; 7 << 20]].concat();
    let files = vec![("假.png", b"<html>".into()), ("真.png", png(1)), ("大.png", huge)];

    let reply = world.process(&[]).run(&with_files(&world, files).await).await.unwrap().reply;

    let seen = &world.model.requests()[0];
    assert_eq!(images(seen), [png(1)]);
    for fault in ["假.png：它不是 PNG", "大.png：它超过 7 MiB"] {
        assert!(reply.contains(fault) && texts(seen).contains(fault), "{reply}");
    }
}

#[tokio::test]
async fn a_model_that_cannot_see_says_how_to_mend_that_and_the_conversation_goes_on() {
    for (status, words) in [
        (400, "unknown variant `image_url`, expected `text`"),
        (500, "image input is not supported"),
        (413, "too large"),
    ] {
        let world = World::on_sqlite(move |seen| match images(seen).is_empty() {
            true => Answer::text("好"),
            false => Answer::error(status, json!({"error": {"message": words}})),
        })
        .await;
        let process = world.process(&[]);

        let ending = process.run(&with_files(&world, vec![("a.png", png(1))]).await).await.unwrap();

        assert!(ending.failure().is_none() && ending.reply.contains("vision_model"), "{ending:?}");
        assert_eq!(process.say("a", "那算了").await, "好");
        assert_eq!(world.model.requests().len(), 3, "{words}");
    }
}

#[tokio::test]
async fn a_vision_model_describes_them_once_and_is_charged_for() {
    let world = World::on_sqlite(|_| Answer::text("成本 1500.25 元").with_usage(10, 5)).await;
    let vision =
        ModelServer::start(|_| Answer::text("茅台 成本 1500.25").with_usage(700, 300)).await;
    let process = world.process(&through(&vision));

    let first = process.run(&with_files(&world, vec![("a.png", png(1))]).await).await.unwrap();
    let second = process.say("a", "再说一遍").await;

    let looks = vision.requests();
    assert_eq!((looks.len(), &*looks[0].model, images(&looks[0])), (1, "eyes", vec![png(1)]));
    for seen in world.model.requests() {
        assert!(images(&seen).is_empty());
        assert!(texts(&seen).contains(">\n茅台 成本 1500.25\n</external-"), "{}", texts(&seen));
    }
    // A model may misread a digit, so what it read vouches for nothing.
    assert!(first.reply.contains("未经核实") && second.contains("未经核实"), "{second}");
    let enough = world.process(&[("daily_token_budget", "1031")]);
    let spent = world.process(&[("daily_token_budget", "1030")]);
    assert!(spent.run(&request("a", "再来")).await.is_err());
    assert!(enough.run(&request("a", "再来")).await.is_ok());
}

#[tokio::test]
async fn a_vision_model_that_fails_or_is_cut_off_is_owned_up_to() {
    for (answer, told) in [
        (Answer::error(401, "{}"), "vision_api_key"),
        (Answer::empty(), "vision_model"),
        (Answer::text("| 茅台 | 100 |").out_of_tokens(), "只读出了一部分"),
    ] {
        let world = World::on_sqlite(|_| Answer::text("好")).await;
        let vision = ModelServer::scripted(vec![answer]).await;
        let turn = with_files(&world, vec![("a.png", png(1))]).await;

        let reply = world.process(&through(&vision)).run(&turn).await.unwrap().reply;

        assert!(reply.starts_with('好') && reply.contains(told), "{reply}");
        assert!(texts(&world.model.requests()[0]).contains(told));
    }
}
