//! The target that `FUZZ_TARGET` names, under libFuzzer. Its seeds are written to `FUZZ_CORPUS`.

#![no_main]
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use tokio::runtime::{Builder, Runtime};
use xclaw_fuzz::{Target, mutate, target};

thread_local! {
    static RUNTIME: Runtime = Builder::new_current_thread().enable_all().build().unwrap();
    static TARGET: &'static dyn Target =
        Box::leak(RUNTIME.with(|it| it.block_on(target(&env::var("FUZZ_TARGET").unwrap()))));
}

fn sow() {
    let corpus = env::var("FUZZ_CORPUS").unwrap();
    for (number, seed) in TARGET.with(|target| target.seeds()).into_iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).unwrap();
    }
}

fuzz_target!(init: sow(), |input: &[u8]| {
    RUNTIME.with(|it| it.block_on(TARGET.with(|target| *target).check(input)));
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let changed = random.bool().then(|| mutate(&data[..size], &mut random));
    match changed.filter(|changed| changed.len() <= most) {
        Some(changed) => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(data, size, most),
    }
});
