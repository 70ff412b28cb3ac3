//! Skills' instructions that a keyword brings into a turn.

use xclaw_agent::Skill;
use xclaw_testkit::faults::Fault;
use xclaw_testkit::model::Answer;

use crate::world::{Process, World, request};

fn process(world: &World, instructions: &str) -> Process {
    let skill = Skill::new("review").with_trigger(&["复盘".into()], instructions.into());
    world.process_with(&[], |_| vec![skill])
}

#[tokio::test]
async fn they_follow_the_message_once_and_leave_the_prompt_alone() {
    let world = World::on_sqlite(|_| Answer::text("好").with_reasoning("想")).await;
    let process = process(&world, "先看指数");
    for message in ["你好", "帮我复盘", "再复盘一次"] {
        process.say("a", message).await;
    }
    let requests = world.model.requests();
    let told: Vec<_> = requests.iter().map(|it| it.last_user_text().contains("先看指数")).collect();
    assert_eq!(told, [false, true, false]);
    assert_eq!(requests[2].body.to_string().matches("先看指数").count(), 1);
    assert!(requests.iter().all(|it| it.system == requests[0].system));
}

#[tokio::test]
async fn a_resumed_turn_is_told_the_same_although_the_skill_has_changed() {
    let world = World::on_sqlite(|_| Answer::text("好")).await;
    let (doomed, turn) = (process(&world, "旧步骤"), request("a", "帮我复盘"));
    doomed.store.fail_write(1, Fault::DeathAfter);
    assert!(doomed.run(&turn).await.is_err());
    world.let_leases_lapse();
    process(&world, "新步骤").run(&turn).await.unwrap();
    let told = world.model.requests().pop().unwrap().last_user_text().to_owned();
    assert!(told.contains("旧步骤") && !told.contains("新步骤"), "{told}");
}
