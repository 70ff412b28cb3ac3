//! Running an oracle.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

/// The answer of the Python `program` to `request`. `None` without `TEST_ORACLE_PYTHON`, which
/// `tests/run` sets to an interpreter that has the packages.
pub(crate) fn ask(program: &str, request: &Value) -> Option<Value> {
    let mut python = Command::new(std::env::var_os("TEST_ORACLE_PYTHON")?)
        .args(["-c", program])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    python.stdin.take().unwrap().write_all(request.to_string().as_bytes()).unwrap();
    let output = python.wait_with_output().unwrap();
    assert!(output.status.success(), "the oracle failed");
    Some(serde_json::from_slice(&output.stdout).unwrap())
}
