//! What the webhooks link, and that every platform has one.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::process::Command;

use xclaw_channels::Channels;

#[test]
fn a_deployed_webhook_links_no_model_market_or_tool_code() {
    let tree = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--package", "xclaw-webhooks", "--no-default-features"])
        .args(["--edges", "normal", "--prefix", "none"])
        .env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION")
        .output()
        .unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let tree = String::from_utf8(tree.stdout).unwrap();
    let ours = tree.lines().filter_map(|line| line.strip_prefix("xclaw-")?.split(' ').next());
    // `core` takes the types of some settings from `finance`, which does no I/O.
    assert_eq!(
        ours.collect::<BTreeSet<_>>(),
        ["aws", "channels", "core", "finance", "start", "webhooks"].into()
    );
}

#[test]
fn every_platform_is_in_the_template_and_the_emulators_router() {
    let template = concat!(
        include_str!("../../../template.yaml"),
        include_str!("../../../infra/stacks/roles.yaml")
    );
    let workspace = include_str!("../../../Cargo.toml");
    for name in Channels::names() {
        let function = format!("webhook-{}", name.replace('_', "-"));
        for line in [
            format!("XCLAW_{}_ENABLED: ", name.to_uppercase()),
            format!("CodeUri: target/lambda/{function}\n"),
            format!("Path: /webhook/{name},"),
            format!("${{Settings}}/{name}_*"),
        ] {
            assert!(template.contains(&line), "the template lacks {line}");
        }
        let route = format!("\"/webhook/{name}\" = \"{function}\"");
        assert!(workspace.contains(&route), "Cargo.toml lacks {route}");
    }
}
