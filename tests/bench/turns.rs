//! What a turn costs the real binary, with a model stand-in that answers at once.
//!
//! `cargo bench --bench turns`, with `-- soak` for the long runs. It reads `/proc`, and so needs Linux.

#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::time::{Duration, Instant};

use futures::future::join_all;
use xclaw_testkit::model::ModelServer;
use xclaw_testkit::product::{Product, Running, assistant};

const PLAIN: &str = "你好，请介绍一下你自己";
const WITH_TOOL: &str = "帮我查一下贵州茅台今天的股价";
const STARTS: usize = 21;
const CHATS: usize = 16;
const TURNS_EACH: usize = 200;
const SHOWN: usize = 30;
const OPENINGS: usize = 201;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    if std::env::args().any(|arg| arg == "soak") {
        among_owners().await;
        return soak().await;
    }
    let first_request = first_request().await;
    println!("first model request        {first_request} bytes (target 12,000)");
    for (name, message) in
        [("a plain turn", PLAIN), ("a turn with a quote, two model calls", WITH_TOOL)]
    {
        let start = start_to_first_reply(message).await;
        let load = under_load(message).await;
        println!("\n{name}");
        println!(
            "  start to first reply     {:.1} ms (target 45), median of {STARTS} on a new data folder",
            ms(start)
        );
        println!(
            "  peak memory              {:.1} MiB (target 26), {CHATS} chats of {TURNS_EACH} turns at once",
            load.peak_mib
        );
        println!(
            "  CPU per turn             {:.2} ms (target 1.6), compactions included",
            ms(load.cpu_per_turn)
        );
        println!("  turns per second         {:.0}", load.per_second);
    }
    let (early, late) = along_one_chat().await;
    println!("\none long chat, CPU per turn");
    println!("  turns 50-249             {:.2} ms", ms(early));
    println!(
        "  turns 1,000-1,199        {:.2} ms, {:.2} times as much",
        ms(late),
        ms(late) / ms(early)
    );
    let [short, long] = opening().await;
    println!("\nopening a conversation: the list, its last {SHOWN} messages and its turn");
    println!("  {SHOWN} messages              {:.2} ms, median of {OPENINGS}", ms(short));
    println!(
        "  2,000 messages           {:.2} ms, {:.2} times as much (target 1)",
        ms(long),
        ms(long) / ms(short)
    );
}

/// The defaults, but for a rate limit and a daily budget that count every turn and refuse none.
async fn product(model: ModelServer) -> Product {
    Product::new(env!("CARGO_BIN_EXE_xclaw"), model)
        .await
        .set("rate_limit_per_minute", 10_000_000)
        .set("daily_token_budget", 1_000_000_000)
}

async fn unlogged() -> Product {
    product(ModelServer::start(assistant).await.without_log()).await
}

async fn first_request() -> usize {
    let product = product(ModelServer::start(assistant).await).await;
    product.start().await.say("a", WITH_TOOL).await;
    product.model.requests()[0].bytes
}

async fn start_to_first_reply(message: &str) -> Duration {
    let mut times = Vec::new();
    for _ in 0..STARTS {
        let product = unlogged().await;
        let started = Instant::now();
        let server = product.start().await;
        server.say("a", message).await;
        times.push(started.elapsed());
        server.kill().await;
    }
    times.sort();
    times[STARTS / 2]
}

struct Load {
    peak_mib: f64,
    cpu_per_turn: Duration,
    per_second: f64,
}

async fn under_load(message: &str) -> Load {
    let product = unlogged().await;
    let server = product.start().await;
    let chats: Vec<_> = (0..CHATS).map(|chat| chat.to_string()).collect();
    let (cpu_before, started) = (cpu(&server), Instant::now());
    join_all(chats.iter().map(|chat| talk(&server, chat, message, TURNS_EACH))).await;
    let turns = (CHATS * TURNS_EACH) as f64;
    Load {
        per_second: turns / started.elapsed().as_secs_f64(),
        cpu_per_turn: (cpu(&server) - cpu_before).div_f64(turns),
        peak_mib: mib(&server, "VmHWM"),
    }
}

async fn along_one_chat() -> (Duration, Duration) {
    let product = unlogged().await;
    let server = product.start().await;
    let measured_after = async |skipped| {
        talk(&server, "a", PLAIN, skipped).await;
        let before = cpu(&server);
        talk(&server, "a", PLAIN, 200).await;
        (cpu(&server) - before) / 200
    };
    (measured_after(49).await, measured_after(750).await)
}

/// Every chat is left for a new one after 50 turns, and one in four asks for quotes.
async fn soak() {
    let product = unlogged().await;
    let server = product.start().await;
    println!("\nmemory over 100,000 turns, {CHATS} chats at once");
    for round in 1..=125 {
        let chats: Vec<_> = (0..CHATS).map(|chat| format!("{round}-{chat}")).collect();
        let messages = [PLAIN, PLAIN, PLAIN, WITH_TOOL].into_iter().cycle();
        join_all(chats.iter().zip(messages).map(|(chat, text)| talk(&server, chat, text, 50)))
            .await;
        if round == 5 || round % 25 == 0 {
            let (all, own) = (mib(&server, "VmRSS"), mib(&server, "RssAnon"));
            let turns = round * CHATS * 50;
            println!(
                "  after {turns:6}             {all:.1} MiB, {own:.1} of it not mapped from files"
            );
        }
    }
}

async fn among_owners() {
    let product = unlogged().await;
    let server = product.start().await;
    println!("CPU per turn among more owners, {CHATS} chats of {TURNS_EACH} turns at once");
    let mut owners = 0;
    for wanted in [1000, 10_000] {
        while owners < wanted {
            let chats: Vec<_> = (owners..owners + 20).map(|owner| owner.to_string()).collect();
            join_all(chats.iter().map(|chat| talk(&server, chat, PLAIN, 1))).await;
            owners += chats.len();
        }
        let chats: Vec<_> = (0..CHATS).map(|chat| format!("among{owners}-{chat}")).collect();
        let before = cpu(&server);
        join_all(chats.iter().map(|chat| talk(&server, chat, PLAIN, TURNS_EACH))).await;
        let each = ms(cpu(&server) - before) / (CHATS * TURNS_EACH) as f64;
        println!("  {owners:6} owners            {each:.2} ms");
    }
}

/// The requests that the page makes, for a short conversation and a long one in turn.
async fn opening() -> [Duration; 2] {
    let product = unlogged().await;
    let server = product.start().await;
    talk(&server, "short", PLAIN, SHOWN / 2).await;
    talk(&server, "long", PLAIN, 1000).await;
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..OPENINGS {
        for (chat, times) in ["short", "long"].into_iter().zip(&mut times) {
            let started = Instant::now();
            let listed = server.get(&format!("/api/sessions?chat_id={chat}")).await;
            let path = format!("/api/sessions/{}", listed[0]["id"]);
            let messages = server.get(&format!("{path}/messages?limit={SHOWN}")).await;
            server.get(&format!("{path}/turn")).await;
            times.push(started.elapsed());
            assert_eq!(messages.as_array().unwrap().len(), SHOWN);
        }
    }
    times.map(|mut times| {
        times.sort();
        times[OPENINGS / 2]
    })
}

async fn talk(server: &Running, chat: &str, message: &str, turns: usize) {
    for _ in 0..turns {
        let reply = server.say(chat, message).await;
        assert!(reply.starts_with("答：") || reply.contains("最新价"), "{reply}");
    }
}

/// User and system time of all threads, living or not.
fn cpu(server: &Running) -> Duration {
    const TICK: Duration = Duration::from_millis(10);
    let stat =
        std::fs::read_to_string(format!("/proc/{}/stat", server.id())).expect("Linux's /proc");
    let after_name = stat.rsplit(')').next().unwrap().split_whitespace();
    TICK * after_name.skip(11).take(2).map(|ticks| ticks.parse::<u32>().unwrap()).sum::<u32>()
}

fn mib(server: &Running, figure: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(figure)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}
