//! The Lambda functions as they are deployed: size, cold start, round trips and cost.
//!
//! docs/performance.md says how to build them. Arguments choose among the parts.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod account;
mod costs;
mod function;
mod stack;
mod starts;
mod table;
mod tls;
mod trips;

use std::path::Path;
use std::process::Command;

use tempfile::NamedTempFile;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let (flags, parts): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|arg| arg.starts_with("--"));
    // `cargo test --all-targets` runs this too, without the flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return;
    }
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|it| it == part);
    let tls = tls::Tls::new();
    if wanted("zips") {
        zips();
    }
    if wanted("webhooks") {
        starts::webhooks(&tls).await;
    }
    if wanted("starts") {
        starts::answers(&tls).await;
    }
    if wanted("trips") {
        trips::run(&tls).await;
    }
    if wanted("costs") {
        costs::run(&tls).await;
    }
}

fn zips() {
    println!("zipped (target 6 MB for a webhook, and 15 MB for any other)");
    let chat = function::binary("chat");
    let built = chat.ancestors().nth(2).unwrap().read_dir().unwrap();
    let mut names: Vec<_> =
        built.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    for name in names {
        let (binary, zip) = (function::binary(&name), NamedTempFile::new().unwrap());
        // SAM packs with Python's library, whose compressor differs from our crate's.
        let mut python = Command::new("python3");
        python.args(["-m", "zipfile", "--create"]).arg(zip.path()).arg(&binary);
        assert!(python.status().unwrap().success());
        let megabytes = |path: &Path| path.metadata().unwrap().len() as f64 / 1e6;
        println!("  {name:20}{:5.2} MB, of {:.1}", megabytes(zip.path()), megabytes(&binary));
    }
}
