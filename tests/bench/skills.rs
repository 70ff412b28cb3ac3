//! What 100 skills add to the time from the start to the first reply, and to the first request.
//!
//! `cargo bench --bench skills`

#![allow(clippy::unwrap_used)]

use std::fs;
use std::time::{Duration, Instant};

use xclaw_testkit::model::ModelServer;
use xclaw_testkit::product::{Product, assistant};

const SKILLS: usize = 100;
const STARTS: usize = 21;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let products = [product().await, product().await, product().await];
    let [_, in_folder, installed] = &products;
    for number in 0..SKILLS {
        write_skill(in_folder, "xclaw.data/skills", number);
        let path = write_skill(installed, "sources", number);
        assert!(installed.run(&["skill", "install", &path]).await.ok);
    }
    // In turns, so that a busy moment weighs on all three alike.
    let mut times = [const { Vec::new() }; 3];
    for start in 0..STARTS {
        for (product, times) in products.iter().zip(&mut times) {
            let started = Instant::now();
            let server = product.start().await;
            server.say(&start.to_string(), "你好").await;
            times.push(started.elapsed());
            server.kill().await;
        }
    }
    let medians = times.map(|mut times: Vec<Duration>| {
        times.sort();
        times[STARTS / 2].as_secs_f64() * 1000.0
    });
    println!("start to first reply, median of {STARTS} (targets: +20 ms, 12,000 bytes)");
    let names = ["no skills", "100 in skills_dir", "100 installed"];
    for ((name, product), ms) in names.iter().zip(&products).zip(medians) {
        let (more, bytes) = (ms - medians[0], product.model.requests()[0].bytes);
        println!("  {name:<20}{ms:>6.1} ms {more:>+6.1} ms   first request {bytes} bytes");
    }
}

async fn product() -> Product {
    Product::new(env!("CARGO_BIN_EXE_xclaw"), ModelServer::start(assistant).await).await
}

/// A synthetic skill of a usual size: 7 KB of instructions, a reference and a script.
fn write_skill(product: &Product, parent: &str, number: usize) -> String {
    let path = format!("{parent}/skill-{number}");
    let (about, steps) =
        ("按固定步骤整理一类资料。".repeat(8), "1. 读取资料，逐项核对。\n".repeat(200));
    let main = format!("---\nname: skill-{number}\ndescription: {about}\n---\n{steps}");
    for (file, text) in
        [("SKILL.md", &*main), ("references/a.md", &steps), ("scripts/a.sh", "date")]
    {
        let file = product.home().join(&path).join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    path
}
