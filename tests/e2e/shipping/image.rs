//! What the Dockerfile says to run, run on the real binary without a container.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;
use xclaw_testkit::model::KEY;
use xclaw_testkit::product::{Product, Running, finish, send};

use super::{BINARY, checkout, output, shipped, spawn};
use crate::users::holding;
use crate::{PRICE, QUESTION, assert_has, product};

/// What follows `name` on the last line that has that instruction.
fn instruction(name: &str) -> String {
    let file = shipped("infra/docker/Dockerfile");
    file.lines().rev().find_map(|line| line.strip_prefix(&format!("{name} "))).unwrap().into()
}

fn words(instruction: &str) -> Vec<String> {
    serde_json::from_str(instruction).unwrap()
}

/// A folder that stands for the container's root.
struct Container {
    product: Product,
    root: TempDir,
    user: Option<(u32, u32)>,
}

impl Container {
    async fn new() -> Self {
        let product =
            product().await.set("llm_provider", "").set("api_key", "").set("base_url", "");
        let root = TempDir::new().unwrap();
        fs::set_permissions(root.path(), fs::Permissions::from_mode(0o755)).unwrap();
        output(Command::new("install").arg(BINARY).arg(root.path())).await;
        let ids: Vec<u32> = instruction("USER").split(':').map(|id| id.parse().unwrap()).collect();
        assert!(!ids.contains(&0));
        // Only root can become the image's user, and anyone else is as unprivileged already.
        let user = rustix::process::geteuid().is_root().then_some((ids[0], ids[1]));
        let container = Self { product, root, user };
        fs::create_dir(container.volume()).unwrap();
        chown(container.volume(), user.map(|it| it.0), user.map(|it| it.1)).unwrap();
        container
    }

    fn inside(&self, path: &str) -> PathBuf {
        self.root.path().join(path.trim_start_matches('/'))
    }

    fn volume(&self) -> PathBuf {
        self.inside(&instruction("VOLUME"))
    }

    /// With the image's variables, but for the port, which tests cannot share.
    fn command(&self, words: &[String], port: &str) -> Command {
        let mut command = self.product.command(self.inside(&words[0]));
        command.args(&words[1..]).current_dir(self.inside(&instruction("WORKDIR")));
        for (name, value) in instruction("ENV").split(' ').map(|it| it.split_once('=').unwrap()) {
            command
                .env(name, if value.starts_with('/') { self.inside(value) } else { value.into() });
        }
        command.env("XCLAW_WEB_PORT", port);
        if let Some((user, group)) = self.user {
            command.uid(user).gid(group);
        }
        command
    }

    async fn start(&self) -> Running {
        let words = [words(&instruction("ENTRYPOINT")), words(&instruction("CMD"))].concat();
        self.product.listening(spawn(&mut self.command(&words, "0"))).await
    }

    fn health_check(&self, url: &str) -> Command {
        let words = words(instruction("HEALTHCHECK").split_once(" CMD ").unwrap().1);
        self.command(&words, url.rsplit(':').next().unwrap())
    }
}

#[tokio::test]
async fn a_first_run_is_closed_is_set_up_through_the_page_and_survives_a_restart() {
    let container = Container::new().await;
    let server = container.start().await;
    let mut health_check = container.health_check(server.url());
    assert_eq!(output(&mut health_check).await, "ok\n");
    assert_eq!(send(server.message("a", "/help")).await.0, 401);

    let token = fs::read_to_string(container.volume().join("xclaw.data/web_auth_token")).unwrap();
    let admin = holding(&server, &token);
    let model = container.product.model.url();
    let choice = json!({ "provider": "deepseek", "api_key": KEY, "base_url": model });
    assert_eq!(send(admin.request(Method::PUT, "/api/model").json(&choice)).await.0, 200);
    assert_has(admin.say("a", QUESTION).await, PRICE);
    assert_has(server.log(), token.trim());
    let config = container.volume().join("xclaw.config.yaml").metadata().unwrap();
    assert!(config.uid() != 0 && config.mode() & 0o077 == 0);

    server.signal("TERM").await;
    assert!(server.ended().await.success());
    let stopped = finish(spawn(&mut health_check)).await;
    assert!(!stopped.ok);
    assert_has(stopped.stderr, "is `xclaw start` running?");

    let again = container.start().await;
    let admin = holding(&again, &token);
    assert_eq!(admin.say("a", "还在吗").await, "答：还在吗");
    assert_eq!(admin.history("a").await[0], QUESTION);
    assert!(!again.log().contains(token.trim()));
}

#[tokio::test]
async fn another_program_on_the_port_is_not_healthy() {
    let other = axum::Router::new().fallback(async || "ok");
    let other = xclaw_testkit::Server::start(other).await;
    let product = product().await.set("web_port", other.url().rsplit(':').next().unwrap());

    let checked = product.run(&["health"]).await;

    assert!(!checked.ok);
    assert_has(checked.stderr, "not a healthy XClaw");
}

/// By the three forms of rule that `.dockerignore` uses.
fn is_in_context(file: &Path) -> bool {
    let rules = shipped(".dockerignore");
    let rules = rules.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    rules.fold(true, |kept, rule| match (rule.strip_prefix('!'), rule.strip_prefix("**/")) {
        (Some(path), _) => kept || file.starts_with(path),
        (_, Some(name)) => {
            let fits =
                |part: &str| name.strip_suffix('*').map_or(part == name, |it| part.starts_with(it));
            kept && !file.iter().any(|part| fits(part.to_str().unwrap()))
        }
        _ if rule == "*" => false,
        _ => panic!("unknown rule {rule}"),
    })
}

#[tokio::test]
async fn the_build_context_has_what_is_compiled_and_no_secret() {
    for file in [".env", ".git/config", "cli/.env", "cli/xclaw.config.yaml.bak", "xclaw.data/a"] {
        assert!(!is_in_context(Path::new(file)), "{file}");
    }
    let mut cargo = Command::new(env!("CARGO"));
    let members = output(cargo.args(["metadata", "--no-deps", "--format-version=1"])).await;
    let members: serde_json::Value = serde_json::from_str(&members).unwrap();
    let members = members["packages"].as_array().unwrap().iter();
    let manifests = members.map(|member| member["manifest_path"].as_str().unwrap());
    // Cargo's list of the binary's sources, which `cargo build` writes, as in tests/run.
    let sources = fs::read_to_string(format!("{BINARY}.d")).unwrap_or_default();
    assert!(sources.contains("page/dist") || std::env::var_os("CI").is_none());

    let built = Path::new(BINARY).parent().unwrap().canonicalize().unwrap();
    let files = sources.split_whitespace().chain(manifests);
    for file in files.filter_map(|file| fs::canonicalize(file).ok()) {
        if let (Ok(within), false) = (file.strip_prefix(checkout()), file.starts_with(&built)) {
            assert!(is_in_context(within), ".dockerignore leaves out {}", within.display());
        }
    }
}
