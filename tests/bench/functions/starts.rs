//! Process start to first response, beside an empty function that makes one TLS call.

use std::time::{Duration, Instant};

use serde_json::Value;
use xclaw_testkit::platforms::{self, StandIn};

use crate::account::{Account, Variables};
use crate::function::Function;
use crate::stack::{PLAIN, Stack, ask, work};
use crate::tls::Tls;

const STARTS: u64 = 21;
const EMPTY: &str = "empty-function";

pub(crate) async fn webhooks(tls: &Tls) {
    println!("\nstart to first acknowledgement, median of {STARTS} (target 3x)");
    for platform in platforms::all().await {
        let account = Account::start(tls, platform.settings().into_iter().collect()).await;
        let (mut plain, mut with_ssm) = (account.variables.clone(), account.variables.clone());
        plain.extend(platform.variables());
        with_ssm.insert("XCLAW_SSM_PATH".into(), "/xclaw".into());
        with_ssm.insert(format!("XCLAW_{}_ENABLED", platform.name().to_uppercase()), "true".into());
        let function = platform.function();
        let runs = [(EMPTY, &account.variables), (&function, &plain), (&function, &with_ssm)];
        let mut times = [const { Vec::new() }; 3];
        // Taking turns spreads the machine's noise evenly.
        for id in 1..=STARTS {
            let event = platform.message("a", id, PLAIN).event();
            for ((name, variables), times) in runs.iter().zip(&mut times) {
                times.push(acknowledge(&account, name, variables, &event).await);
            }
        }
        let [empty, plain, with_ssm] = times.map(median_ms);
        report(&format!("{}, settings in the environment", platform.name()), plain, empty);
        report(&format!("{}, settings in SSM", platform.name()), with_ssm, empty);
    }
}

pub(crate) async fn answers(tls: &Tls) {
    println!("\nstart to first answer, settings in SSM, median of {STARTS} (target 4x)");
    let stack = Stack::start(tls).await;
    let (mut api, mut webhook) =
        (stack.function("chat").await, stack.function("webhook-feishu").await);
    let mut times = [const { Vec::new() }; 5];
    for id in 1..=STARTS {
        let (account, chat) = (&stack.account, format!("chat{id}"));
        let event = stack.feishu.message(&chat, id, PLAIN).event();
        times[0].push(acknowledge(account, EMPTY, &account.variables, &event).await);

        let started = Instant::now();
        let mut function = stack.function("chat").await;
        ask(&mut function, "/api/chat", &chat, PLAIN).await;
        times[1].push(function.responded - started);
        times[2].push(started.elapsed());
        function.end().await;

        let turn = stack.submit(&mut api, &format!("queued{id}")).await;
        let message = stack.receive(&mut webhook, &chat, id).await;
        for (delivery, times) in [turn, message].iter().zip(&mut times[3..]) {
            let started = Instant::now();
            let mut worker = stack.function("worker").await;
            work(&mut worker, delivery).await;
            times.push(started.elapsed());
            worker.end().await;
        }
        assert_eq!(stack.feishu.shown(&chat).len(), 1);
    }
    let [empty, begun, chat, turn, message] = times.map(median_ms);
    report("chat, to the response's first bytes", begun, empty);
    report("chat, to its last", chat, empty);
    report("worker, to the stored reply", turn, empty);
    report("worker, to delivery at Feishu", message, empty);
}

async fn acknowledge(
    account: &Account,
    name: &str,
    variables: &Variables,
    event: &Value,
) -> Duration {
    let (calls, started) = (account.books().queue_calls, Instant::now());
    let mut function = Function::start(name, variables).await;
    let response = function.invoke(event).await;
    let time = started.elapsed();
    function.end().await;
    assert_eq!(serde_json::from_str::<Value>(&response).unwrap()["statusCode"], 200, "{response}");
    assert_eq!(account.books().queue_calls, calls + 1, "{name} acknowledged and did not queue");
    account.books().queued.clear();
    time
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

fn report(name: &str, time: f64, empty: f64) {
    println!("  {name:42}{time:6.1} ms, empty function {empty:5.1} ms, {:.2}x", time / empty);
}
