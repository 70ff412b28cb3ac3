//! MCP in both directions.

mod desk;
mod official;
mod serving;
mod using;

use serde_json::Value;
use xclaw_testkit::product::Product;

/// What `xclaw tool run --json` prints.
async fn run(product: &Product, tool: &str, args: Value) -> Value {
    let ran = product.run(&["tool", "run", tool, &args.to_string(), "--json"]).await;
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"))
}
