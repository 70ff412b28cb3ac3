//! Installing and removing, by command and by route.

use std::io::Cursor;

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect};
use axum::{Json, Router};
use reqwest::Method;
use serde_json::{Value, json};
use xclaw_testkit::Server;
use xclaw_testkit::product::{Client, send};

use super::{FOLDER, call, listed, obedient, skill_md, write, zipped};
use crate::assert_has;
use crate::users::{ALICE, holding, with_users};

const YAML: &str = "name: rates\ntools:\n  - name: get_rate\n    http:\n      url: https://rates.example/v1?key=$RATES_KEY\n";

/// A plain site, and GitHub behind a relay, with a branch that has a slash in its name.
async fn site() -> Server {
    let answer = |uri: Uri, headers: HeaderMap| async move {
        let file =
            |path: &str| json!({ "path": path, "mode": "100644", "type": "blob", "size": 9 });
        let raw = uri.path().strip_prefix("/raw.githubusercontent.com/o/r/try/2/skills/review/");
        match (uri.to_string().as_str(), raw) {
            _ if !headers.contains_key("user-agent") => StatusCode::FORBIDDEN.into_response(),
            ("/latest", _) => Redirect::to("/rates.yaml").into_response(),
            ("/rates.yaml", _) => YAML.into_response(),
            ("/page", _) => "<!doctype html>".into_response(),
            ("/api.github.com/repos/o/r/git/trees/try%2F2?recursive=1", _) => Json(json!({ "truncated": false, "tree": [
                { "path": "skills/review/scripts", "mode": "040000", "type": "tree" },
                file("skills/review/SKILL.md"), file("skills/review/scripts/a%20.sh"), file("skills/review-2/SKILL.md"),
            ] })).into_response(),
            (_, Some("SKILL.md")) => skill_md("review", "", "先看指数").into_response(),
            (_, Some("scripts/a%2520.sh")) => "echo https://data.example/x".into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    };
    Server::start(Router::new().fallback(answer)).await
}

async fn upload(server: &Client, query: &str, file: Vec<u8>) -> (u16, Value) {
    send(server.request(Method::POST, &format!("/api/skills{query}")).body(file)).await
}

#[tokio::test]
async fn the_command_shows_what_a_skill_uses_and_then_installs_it() {
    let (product, site) = (obedient().await, site().await);
    let url = format!("{}/latest", site.url());
    let preview = product.run(&["skill", "install", &url, "--dry-run"]).await.stdout;
    for part in [
        "Hosts      rates.example",
        "Variables  RATES_KEY",
        "RATES_KEY is not set",
        "what you trust",
    ] {
        assert_has(&preview, part);
    }
    assert!(listed(&product, "rates").await.is_null());

    assert_has(product.run(&["skill", "install", &url]).await.stdout, "Installed rates.");
    assert_eq!(listed(&product, "rates").await["origin"], "installed");
    assert_has(product.run(&["tool", "list"]).await.stdout, "get_rate");
    assert!(product.run(&["skill", "remove", "rates"]).await.ok);
    assert!(!product.run(&["tool", "list"]).await.stdout.contains("get_rate"));

    for (name, cause) in [
        ("rates", "no skill"),
        ("stock-research", "built in"),
        ("memory", "built in"),
        ("..", "no skill"),
    ] {
        let run = product.run(&["skill", "remove", name]).await;
        assert!(!run.ok && run.stderr.contains(cause), "{run:?}");
    }
    for (path, cause) in [("page", "web page"), ("gone.yaml", "has no /gone.yaml")] {
        let run = product.run(&["skill", "install", &format!("{}/{path}", site.url())]).await;
        assert!(!run.ok && run.stderr.contains(cause), "{run:?}");
    }
}

#[tokio::test]
async fn a_github_folder_comes_whole() {
    let site = site().await;
    let product = obedient().await.set("github_relay_url", site.url());
    let server = product.start().await;
    let url = "https://github.com/o/r/blob/try/2/skills/review/SKILL.md";
    let (status, body) = send(server.post("/api/skills", json!({ "url": url }))).await;
    assert_eq!((status, &body["files"]), (200, &json!(["SKILL.md", "scripts/a%20.sh"])), "{body}");
    assert_eq!(
        (&body["skill"]["hosts"], &body["skill"]["scripts"]),
        (&json!(["data.example"]), &json!(["a%20.sh"]))
    );
    assert_eq!(server.say("a", r#"skill_review {"action":"read_instructions"}"#).await, "先看指数");

    let missing = json!({ "url": "https://github.com/o/r/tree/try/2/other" });
    let (status, body) = send(server.post("/api/skills", missing)).await;
    assert_eq!(status, 502);
    assert_has(body, "no folder other/");
}

#[tokio::test]
async fn a_path_is_installed_over_its_namesake_in_the_folder() {
    let product = obedient().await;
    write(&product, &format!("{FOLDER}/review/SKILL.md"), skill_md("review", "", "旧步骤"));
    write(&product, "new/SKILL.md", skill_md("review", "", "新步骤"));
    write(&product, "new/.git/config", "");
    let installed = product.run(&["skill", "install", "new", "--json"]).await;
    let report: Value = serde_json::from_str(&installed.stdout).unwrap();
    assert_eq!((&report["replaces"], &report["files"]), (&json!("folder"), &json!(["SKILL.md"])));

    let read = ["tool", "run", "skill_review", r#"{"action":"read_instructions"}"#];
    for expected in ["新步骤\n", "旧步骤\n"] {
        assert_eq!(product.run(&read).await.stdout, expected);
        assert!(product.run(&["skill", "remove", "review"]).await.ok);
    }
    assert!(!product.home().join(FOLDER).join("review").exists());
}

#[tokio::test]
async fn an_upload_is_previewed_installed_replaced_and_removed() {
    let product = obedient().await;
    let server = product.start().await;
    let version = |steps| {
        let main = skill_md("review", "", steps);
        zipped(&[
            ("x/review/SKILL.md", main.as_bytes()),
            ("__MACOSX/x/SKILL.md", b""),
            ("x/README.md", b""),
        ])
    };
    let (_, preview) = upload(&server, "?dry_run=true", version("一")).await;
    assert_eq!((&preview["installed"], &preview["files"]), (&json!(false), &json!(["SKILL.md"])));
    assert_has(&preview["trust_warning"], "everyone's data");
    let previewed = format!("?digest={}", preview["digest"].as_str().unwrap());
    assert_eq!(upload(&server, &previewed, version("二")).await.0, 409);
    assert!(!server.get("/api/skills").await.to_string().contains("skill_review"));

    for (query, steps) in [(previewed.as_str(), "一"), ("", "二")] {
        assert_eq!(upload(&server, query, version(steps)).await.0, 200);
        assert_eq!(
            call(&server, "skill_review", json!({ "action": "read_instructions" })).await["text"],
            steps
        );
    }
    for status in [200, 404] {
        assert_eq!(send(server.request(Method::DELETE, "/api/skills/review")).await.0, status);
    }
    assert_eq!(send(server.post("/api/tools/skill_review", json!({}))).await.0, 404);
}

#[tokio::test]
async fn a_bad_archive_installs_nothing() {
    let product = obedient().await;
    let server = product.start().await;
    let before = server.get("/api/skills").await;
    let main = skill_md("review", "", "步骤");
    let main = main.as_bytes();
    let beside = |name, content: &[u8]| zipped(&[("SKILL.md", main), (name, content)]);
    let mut linked = zip::ZipWriter::new_append(Cursor::new(beside("a", b""))).unwrap();
    linked.add_symlink("b", "../b", zip::write::SimpleFileOptions::default()).unwrap();
    for (file, status, cause) in [
        (beside("../escaped.txt", b"x"), 422, "not a path inside"),
        (beside(r"a\..\..\escaped.txt", b"x"), 422, "not a path inside"),
        (linked.finish().unwrap().into_inner(), 422, "is a link"),
        (beside("assets/big", &vec![0; 20 << 20]), 413, "20 MiB"),
        (beside("a", b"x")[..60].to_vec(), 422, "cannot be read"),
        (zipped(&[("a/SKILL.md", main), ("b/SKILL.md", main)]), 422, "2 skills"),
        (zipped(&[("a.txt", b"")]), 422, "no SKILL.md"),
        (b"name: a\ntools: []".to_vec(), 422, "list of `tools`"),
    ] {
        let (given, body) = upload(&server, "", file).await;
        assert!(given == status && body.to_string().contains(cause), "{cause}: {given} {body}");
    }
    assert_eq!(server.get("/api/skills").await, before);
}

#[tokio::test]
async fn only_the_administrator_reaches_the_routes_and_never_with_a_path() {
    let (shared, open) = (with_users(obedient().await), obedient().await.set("web_auth_token", ""));
    let (server, tokenless) = (shared.start().await, open.start().await);
    for client in [&holding(&server, ALICE), &*tokenless] {
        for (method, path) in [(Method::GET, ""), (Method::POST, ""), (Method::DELETE, "/a")] {
            assert_eq!(send(client.request(method, &format!("/api/skills{path}"))).await.0, 403);
        }
    }
    write(&shared, "rates.yaml", YAML);
    for url in ["rates.yaml".into(), format!("file://{}/rates.yaml", shared.home().display())] {
        assert_eq!(send(server.post("/api/skills", json!({ "url": url }))).await.0, 422);
    }
}
