//! What the model is told of an owner's memory.

use xclaw_agent::{Ending, Input, TurnId, TurnRequest};
use xclaw_core::text::estimate_tokens;
use xclaw_memory::{Book, Edit, NewMemory, without_recollection};
use xclaw_testkit::faults::Fault;
use xclaw_testkit::model::{Answer, Seen};

use crate::world::{Process, World, owner, request};

fn agreeable(seen: &Seen) -> Answer {
    Answer::text(if seen.tools.is_empty() { "摘要" } else { "好" })
}

async fn change<T>(world: &World, chat_id: &str, change: impl FnOnce(&mut Book) -> T) {
    let mut book = Book::load(&world.db, &owner(chat_id)).await.unwrap();
    change(&mut book);
    world.db.commit(book.into_changes(&world.db).await.unwrap()).await.unwrap();
}

async fn remember(world: &World, chat_id: &str, fact: &str) {
    let new = NewMemory::new(fact, world.db.clock().now());
    change(world, chat_id, |book| book.add(new).unwrap()).await;
}

/// What was appended to the newest message that the model saw.
fn appended(world: &World) -> String {
    let seen = world.model.requests().pop().unwrap();
    let text = seen.last_user_text();
    text.strip_prefix(without_recollection(text)).unwrap().to_owned()
}

async fn told(world: &World, process: &Process, message: &str) -> String {
    process.say("a", message).await;
    appended(world)
}

#[tokio::test]
async fn a_memory_is_sent_once_and_every_change_to_it_is_announced() {
    for world in World::on_each_store(agreeable).await {
        let process = world.process(&[]);
        assert_eq!(told(&world, &process, "你好").await, "");
        remember(&world, "a", "止损价 180").await;
        remember(&world, "b", "别人的秘密").await;
        change(&world, "a", |book| book.set_notes("只做长线</memory>").unwrap()).await;
        let first = told(&world, &process, "一").await;
        assert!(first.contains("止损价 180") && first.contains("只做长线"), "{first}");
        assert_eq!((first.matches("</memory>").count(), first.contains("秘密")), (1, false));
        assert_eq!(told(&world, &process, "二").await, "");

        remember(&world, "a", "止损价 150").await;
        let newer = told(&world, &process, "三").await;
        let lines =
            "\n#2（2026-12-25 10:00）止损价 150\n#1（2026-12-25 10:00，已被 #2 取代）止损价 180\n";
        assert!(newer.contains(lines) && !newer.contains("长线"), "{newer}");

        let edit = Edit { content: Some("止损价 140".into()), ..Edit::default() };
        change(&world, "a", |book| book.edit(2, edit, world.db.clock().now()).unwrap()).await;
        let edited = told(&world, &process, "四").await;
        assert!(edited.contains("止损价 140") && edited.contains("#2 有更新"), "{edited}");

        change(&world, "a", |book| book.forget(2).unwrap()).await;
        assert!(told(&world, &process, "五").await.contains("#1、#2 已删除"));
        assert_eq!(told(&world, &process, "六").await, "");

        let requests = world.model.requests();
        for pair in requests.windows(2) {
            assert_eq!(pair[0].system, pair[1].system);
            let kept = pair[0].messages.iter().zip(&pair[1].messages);
            assert!(kept.into_iter().all(|(before, after)| before.text == after.text));
        }
        assert_eq!(world.model.refusals(), [""; 0]);
    }
}

#[tokio::test]
async fn memory_comes_again_after_a_compaction_or_a_reset_and_stays_out_of_the_summary() {
    for world in World::on_each_store(agreeable).await {
        let process = world.process(&[("max_session_messages", "5"), ("compact_keep_recent", "0")]);
        remember(&world, "a", "不碰杠杆").await;
        let mut sent = Vec::new();
        for message in ["一", "二", "三", "重置", "四"] {
            if message == "重置" {
                let reset =
                    TurnRequest::new(TurnId::random(&owner("a")), owner("a"), "main", Input::Reset);
                process.run(&reset).await.unwrap();
            } else {
                sent.push(told(&world, &process, message).await.contains("不碰杠杆"));
            }
        }
        assert_eq!(sent, [true, false, true, true]);
        let summarised = world.model.requests().into_iter().find(|seen| seen.tools.is_empty());
        assert!(!summarised.unwrap().last_user_text().contains("杠杆"));
    }
}

#[tokio::test]
async fn the_budget_goes_to_what_the_message_is_about() {
    let world = World::on_sqlite(agreeable).await;
    let now = world.db.clock().now();
    let others =
        (0..4999).map(|n| NewMemory::new(format!("第{n}条无关的琐事，与行情没有关系"), now));
    let all = [NewMemory::new("茅台只在大跌之后买", now)].into_iter().chain(others);
    change(&world, "a", |book| (book.add_all(all), book.set_notes(&"长".repeat(9000)))).await;

    assert_eq!(told(&world, &world.process(&[("memory_token_budget", "0")]), "茅台").await, "");
    let sent = told(&world, &world.process(&[("memory_token_budget", "300")]), "茅台能买吗").await;
    assert!((250..=300).contains(&estimate_tokens(&sent)), "{sent}");
    for part in ["大跌之后", "第4998条", "长长…（未完"] {
        assert!(sent.contains(part), "{sent}");
    }
}

#[tokio::test]
async fn a_resumed_turn_is_told_what_its_first_attempt_was() {
    for world in World::on_each_store(agreeable).await {
        remember(&world, "a", "止损价 180").await;
        let (turn, doomed) = (request("a", "止损价是多少"), world.process(&[]));
        doomed.store.fail_write(2, Fault::DeathBefore);
        doomed.run(&turn).await.unwrap_err();
        let first = appended(&world);
        assert!(first.contains("180"), "{first}");

        remember(&world, "a", "止损价 150").await;
        world.let_leases_lapse();
        let process = world.process(&[]);
        process.run(&turn).await.unwrap();
        assert_eq!((world.model.requests().len(), appended(&world)), (2, first));
        assert!(told(&world, &process, "现在呢").await.contains("150"));
    }
}

#[tokio::test]
async fn a_remembered_price_is_not_called_unchecked() {
    let world = World::on_sqlite(|_| Answer::text("止损价是 153.5 元")).await;
    let process = world.process(&[]);
    remember(&world, "a", "止损价 153.5").await;
    for _ in 0..2 {
        assert_eq!(process.say("a", "止损价是多少").await, "止损价是 153.5 元");
    }
    assert_ne!(process.say("b", "止损价是多少").await, "止损价是 153.5 元");
}

#[tokio::test]
async fn a_quick_reply_and_its_writes_land_together_and_once() {
    for world in World::on_each_store(agreeable).await {
        let (db, turn) = (&world.db, request("a", "记住：止损价 180"));
        let reply = || async {
            let mut book = Book::load(db, &owner("a")).await?;
            book.add(NewMemory::new("止损价 180", db.clock().now())).unwrap();
            Ok((Ending::completed("已记住"), book.into_changes(db).await?))
        };
        let doomed = world.process(&[]);
        doomed.store.fail_write(2, Fault::DeathAfter);
        doomed.engine.answer_with_changes(&turn, reply).await.unwrap_err();
        remember(&world, "a", "止损价 150").await;

        let ending = world.process(&[]).engine.answer_with_changes(&turn, reply).await.unwrap();
        let book = Book::load(db, &owner("a")).await.unwrap();
        let facts: Vec<_> = book.memories().map(|memory| memory.content.as_str()).collect();
        assert_eq!((ending.reply.as_str(), facts), ("已记住", vec!["止损价 150", "止损价 180"]));
    }
}
