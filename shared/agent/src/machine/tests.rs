use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value};
use xclaw_core::repo::usage::Usage;
use xclaw_llm::{BrokenCall, Message, Reply, Stop};

use super::*;
use crate::context::history;

fn machine(rounds: u32, tokens: u64) -> Machine {
    Machine::new("问".into(), Some("t".into()), Limits { rounds, tokens })
}

/// A reply of 100 tokens that calls the tools named, each with no arguments.
fn reply(text: &str, tools: &[&str]) -> Reply {
    let call = |(id, name): (usize, &&str)| {
        Part::Call(ToolCall { id: id.to_string(), name: (*name).into(), arguments: Map::new() })
    };
    let parts = (!text.is_empty())
        .then(|| Part::text(text))
        .into_iter()
        .chain(tools.iter().enumerate().map(call));
    let usage = Usage { input_tokens: 100, ..Usage::default() };
    Reply { parts: parts.collect(), broken_calls: Vec::new(), stop: Stop::Finished, usage }
}

/// Runs a turn to its end, and returns the answer, the model calls made and the tools run.
fn play(machine: &mut Machine, mut model: impl FnMut(usize) -> Reply) -> (String, usize, usize) {
    let (mut asked, mut ran) = (0, 0);
    loop {
        match machine.next() {
            Next::Finish(answer) => return (answer, asked, ran),
            Next::Ask => {
                asked += 1;
                machine.apply(Entry::Replied { reply: model(asked), binding: String::new() });
            }
            Next::Run(pending) => {
                // Results may come in any order.
                for Pending { index, call, veto } in pending.into_iter().rev() {
                    ran += usize::from(veto.is_none());
                    let ok = veto.is_none() && !call.name.starts_with("bad");
                    let outcome = ToolOutcome {
                        aside: None,
                        untrusted_chars: 0,
                        ok,
                        text: veto.map_or(call.name, String::from),
                        data: Value::Null,
                        attachments: Vec::new(),
                    };
                    machine.apply(Entry::returned(index, outcome));
                }
            }
        }
    }
}

#[test]
fn at_the_step_limit_the_model_gets_one_last_word() {
    let mut turn = machine(2, 10_000);
    let outcome =
        play(
            &mut turn,
            |n| if n < 3 { reply("", &[&format!("t{n}")]) } else { reply("结论", &[]) },
        );
    assert_eq!(outcome, ("结论".into(), 3, 2));
    assert_eq!(turn.transcript("")[5], Message::User { text: notices::WRAP_UP.into() });
}

#[test]
fn a_model_that_ignores_the_limit_is_answered_for() {
    let outcome = play(&mut machine(2, 10_000), |n| reply("", &[&format!("t{n}")]));
    assert_eq!(
        outcome,
        (format!("{}{}\n\nt1\n\nt2", notices::OUT_OF_STEPS, notices::FINDINGS), 3, 2)
    );
}

#[test]
fn the_token_budget_leaves_room_for_the_answer() {
    let (answer, asked, _) = play(&mut machine(50, 450), |n| reply("", &[&format!("t{n}")]));
    assert!(answer.starts_with(notices::OUT_OF_TOKENS));
    assert_eq!(asked, 4);
    assert_eq!(machine(50, 0).next(), Next::Finish(notices::OUT_OF_TOKENS.into()));
}

#[test]
fn a_call_is_run_in_two_rounds_and_no_more_even_among_new_ones() {
    let model =
        |n| if n < 5 { reply("", &["same", "same", &format!("t{n}")]) } else { reply("好", &[]) };
    assert_eq!(play(&mut machine(50, 10_000), model), ("好".into(), 5, 2 * 2 + 4));
}

#[test]
fn three_rounds_of_failures_end_the_turn() {
    let outcome = play(&mut machine(50, 10_000), |n| reply("", &[&format!("bad{n}")]));
    assert_eq!(outcome, (notices::NO_PROGRESS.into(), 4, 3));
}

#[test]
fn an_answer_cut_by_length_says_so() {
    let (answer, ..) =
        play(&mut machine(50, 10_000), |_| Reply { stop: Stop::Length, ..reply("一半", &[]) });
    assert_eq!(answer, format!("一半\n\n{}", notices::CUT_SHORT));
}

fn any_reply() -> impl Strategy<Value = Reply> {
    let tools = prop::collection::vec(prop::sample::select(vec!["a", "b", "c", "bad"]), 0..4);
    let stop =
        prop::sample::select(vec![Stop::Finished, Stop::Finished, Stop::Length, Stop::Refused]);
    (prop::sample::select(vec!["", "", " ", "文"]), tools, 0..2_usize, stop).prop_map(
        |(text, tools, broken, stop)| Reply {
            broken_calls: vec![BrokenCall { name: "x".into() }; broken],
            stop,
            ..reply(text, &tools)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn whatever_the_model_does_the_turn_ends_in_bounds_with_a_sound_history(
        replies in prop::collection::vec(any_reply(), 1..8),
        rounds in 1..6_u32,
        tokens in 1..1000_u64,
    ) {
        let mut turn = machine(rounds, tokens);
        let (answer, asked, _) = play(&mut turn, |n| replies[n % replies.len()].clone());
        prop_assert!(!answer.trim().is_empty());
        // Beside the rounds: the last word, and one second chance after an empty reply.
        prop_assert!(asked <= rounds as usize + 2);
        prop_assert!(asked as u64 * 100 < tokens + 100);
        prop_assert_eq!(history::repair(turn.transcript("")), turn.transcript(""));
    }
}
