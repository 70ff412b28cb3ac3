//! SKILL.md folders in `skills_dir`.

use reqwest::Method;
use serde_json::json;
use xclaw_testkit::model::KEY;
use xclaw_testkit::product::{Product, send};

use super::{FOLDER, call, listed, obedient, skill_md, with_variable, write};
use crate::assert_has;

const TOOL: &str = "skill_code_reviewer";

async fn reviewer() -> Product {
    let product = with_variable(obedient().await, "REVIEW_TOKEN", "token-of-the-skill");
    let main = skill_md("code-reviewer", "variables: [REVIEW_TOKEN]\n", "# 步骤\n\n先读 rules.md");
    for (path, content) in [
        ("SKILL.md", main.as_bytes()),
        ("references/rules.md", &encoding_rs::GBK.encode("函数要短\r\n").0),
        ("resources/words.txt", "词表".as_bytes()),
        ("assets/logo.png", b"\x89PNG\0\0"),
        (".env", b"PASSWORD=1"),
        ("scripts/analyze.py", "import sys\nprint('检查', sys.argv[1:])".as_bytes()),
        ("scripts/env.sh", b"\xef\xbb\xbfenv\r\n"),
        ("scripts/fail", b"#!/bin/sh\r\necho broke >&2; exit 3\r\n"),
        ("scripts/flood.sh", b"yes | head -c 1000000"),
        ("scripts/save.sh", b"cat out.csv 2>/dev/null; echo \"$1\" > out.csv; pwd"),
    ] {
        write(&product, &format!("{FOLDER}/reviewer/{path}"), content);
    }
    product
}

fn script(name: &str, args: &str) -> serde_json::Value {
    json!({ "action": "run_script", "filename": name, "args": args })
}

#[tokio::test]
async fn a_folder_is_disclosed_step_by_step() {
    let product = reviewer().await;
    let server = product.start().await;
    let reply = server.say("a", &format!(r#"{TOOL} {{"action":"read_instructions"}}"#)).await;
    assert_eq!(reply, "# 步骤\n\n先读 rules.md");
    let first = &product.model.requests()[0];
    assert_has(&first.system, "- skill_code_reviewer：code-reviewer 的说明");
    assert!(!first.body.to_string().contains("rules.md"));

    let read = async |name: &str| {
        call(&server, TOOL, json!({ "action": "read_reference", "filename": name })).await
    };
    assert_eq!(read("rules.md").await["text"], "函数要短\n");
    assert_eq!(read("resources/words.txt").await["text"], "词表");
    assert_eq!(read("logo.png").await["attachments"][0]["media_type"], "image/png");
    write(&product, "private.txt", "不该读到");
    #[cfg(unix)]
    std::os::unix::fs::symlink(
        product.home().join("private.txt"),
        product.home().join(FOLDER).join("reviewer/references/link.md"),
    )
    .unwrap();
    for name in ["../../../private.txt", "/private.txt", "link.md", ".env", ""] {
        assert_eq!(read(name).await["ok"], false, "{name}");
    }
    let files = call(&server, TOOL, json!({ "action": "list_files" })).await;
    assert_eq!(files["data"]["files"].as_array().unwrap().len(), 9, "{files}");
}

#[cfg(unix)]
#[tokio::test]
async fn a_script_runs_with_a_clean_environment_and_capped_output() {
    let product = reviewer().await;
    let server = product.start().await;
    let analysed = call(&server, TOOL, script("analyze.py", "a.rs  $HOME;")).await;
    assert_eq!(analysed["text"], "检查 ['a.rs', '$HOME;']");

    let environment = call(&server, TOOL, script("env.sh", "")).await["text"].to_string();
    assert_has(&environment, "REVIEW_TOKEN=[redacted]");
    assert!(!environment.contains(KEY) && !environment.contains("XCLAW_"), "{environment}");

    let failed = call(&server, TOOL, script("scripts/fail", "")).await;
    assert_eq!((&failed["ok"], &failed["data"]["exit_code"]), (&json!(false), &json!(3)));
    assert_has(&failed["text"], "broke");
    let flood = call(&server, TOOL, script("flood.sh", "")).await;
    assert!((8000..8100).contains(&flood["text"].as_str().unwrap().chars().count()));
    assert_has(&call(&server, TOOL, script("SKILL.md", "")).await["text"], "没有脚本 SKILL.md");
}

#[cfg(unix)]
#[tokio::test]
async fn what_a_script_writes_goes_to_its_caller_alone() {
    let product = reviewer().await;
    let server = product.start().await;
    let first = call(&server, TOOL, script("save.sh", "甲的持仓")).await;
    assert_eq!(first["attachments"].as_array().unwrap().len(), 1, "{first}");
    let path = format!("/api/files/{}", first["attachments"][0]["id"].as_str().unwrap());
    let file = server.request(Method::GET, &path).send().await.unwrap();
    assert_eq!(file.text().await.unwrap(), "甲的持仓\n");
    let folder = first["text"].as_str().unwrap().lines().next().unwrap();
    assert!(folder.starts_with('/') && !std::path::Path::new(folder).exists(), "{folder}");

    let other = server.post(&format!("/api/tools/{TOOL}?chat_id=b"), script("save.sh", "乙"));
    let (_, second) = send(other).await;
    assert!(second["ok"] == true && !second.to_string().contains('甲'), "{second}");
}

#[tokio::test]
async fn scripts_are_off_for_several_users_until_they_are_enabled() {
    let product = reviewer().await.set("multi_user_mode", true);
    let arguments = script("analyze.py", "").to_string();
    let refused = product.run(&["tool", "run", TOOL, &arguments]).await;
    assert!(!refused.ok);
    assert_has(refused.stderr, "skill_code_enabled");
    assert_has(&listed(&product, "code-reviewer").await["warnings"], "skill_code_enabled");

    let on_lambda =
        with_variable(product.set("multi_user_mode", false), "AWS_LAMBDA_FUNCTION_NAME", "chat");
    assert!(!on_lambda.run(&["tool", "run", TOOL, &arguments]).await.ok);
    let enabled = on_lambda.set("skill_code_enabled", true);
    assert_eq!(enabled.run(&["tool", "run", TOOL, &arguments]).await.stdout, "检查 []\n");
}

#[tokio::test]
async fn a_skill_can_be_always_on_or_wait_for_a_keyword() {
    let product = obedient().await;
    write(
        &product,
        &format!("{FOLDER}/tone/SKILL.md"),
        skill_md("tone", "always: true\n", "称呼用户为老板"),
    );
    write(
        &product,
        &format!("{FOLDER}/review/SKILL.md"),
        skill_md("review", "keywords: [复盘]\n", "先看指数"),
    );
    let server = product.start().await;
    server.say("a", "你好").await;
    server.say("a", "帮我复盘").await;
    let requests = product.model.requests();
    assert_has(&requests[0].system, "称呼用户为老板");
    assert!(!requests[0].body.to_string().contains("先看指数"));
    assert_has(requests[1].last_user_text(), "先看指数");
    assert_eq!(requests[0].system, requests[1].system);
}

#[tokio::test]
async fn a_broken_skill_is_reported_and_the_rest_work() {
    let product = reviewer().await;
    write(&product, &format!("{FOLDER}/bad.yaml"), "name: [");
    write(&product, &format!("{FOLDER}/_draft.yaml"), "name: [");
    write(&product, &format!("{FOLDER}/twin/SKILL.md"), skill_md("code_reviewer", "", "另一个"));
    assert_has(&listed(&product, "bad").await["error"], "not valid YAML");
    assert_has(&listed(&product, "twin").await["error"], "has the name");
    assert!(listed(&product, "_draft").await.is_null());
    assert_has(product.run(&["doctor"]).await.stdout, "skill `bad` is not loaded");
    let run = product.run(&["tool", "run", TOOL, r#"{"action":"read_instructions"}"#]).await;
    assert_has(run.stdout, "先读 rules.md");
}

#[tokio::test]
async fn enabled_skills_takes_a_skills_name_or_its_folders() {
    let mut product = reviewer().await;
    for (names, own, built_in) in [
        ("all,code-reviewer", true, true),
        ("reviewer", true, false),
        ("code_reviewer,investment", true, true),
        ("investment", false, true),
    ] {
        product = product.set("enabled_skills", names);
        let tools = product.run(&["tool", "list"]).await.stdout;
        assert_eq!(
            (tools.contains(TOOL), tools.contains("stock_quote")),
            (own, built_in),
            "{names}"
        );
    }
}

#[tokio::test]
async fn a_built_in_group_is_listed_with_all_its_tools() {
    let tools = listed(&obedient().await, "investment").await["tools"].to_string();
    assert!(tools.contains("stock_quote") && tools.contains("stock_analysis"), "{tools}");
}

#[tokio::test]
async fn the_built_in_skill_names_only_tools_and_files_that_exist() {
    let product = obedient().await;
    let (tools, server) =
        (product.run(&["tool", "list", "--json"]).await.stdout, product.start().await);
    let steps =
        call(&server, "skill_stock_research", json!({ "action": "read_instructions" })).await;
    let named: Vec<_> = steps["text"].as_str().unwrap().split('`').skip(1).step_by(2).collect();
    assert!(named.len() > 10);
    for name in named.into_iter().filter(|name| *name != "call_tool") {
        if name.ends_with(".md") {
            let read = json!({ "action": "read_reference", "filename": name });
            assert_eq!(call(&server, "skill_stock_research", read).await["ok"], true, "{name}");
        } else {
            assert!(tools.contains(&format!("\"{}\"", name.split(':').next().unwrap())), "{name}");
        }
    }
}

#[tokio::test]
async fn a_hundred_skills_keep_the_first_request_within_12_kb() {
    let product = obedient().await;
    for number in 100..200 {
        let about = format!("第{number}类资料。{}", "按固定步骤整理。".repeat(number % 30));
        write(
            &product,
            &format!("{FOLDER}/s{number}/SKILL.md"),
            format!("---\nname: s{number}\ndescription: {about}\n---\n正文"),
        );
    }
    let server = product.start().await;
    let found = server.say("a", r#"find_tools {"query":"第199类资料"}"#).await;
    assert!(found.starts_with("skill_s199："), "{found}");
    let first = &product.model.requests()[0];
    assert!(first.bytes <= 12_000, "{} bytes", first.bytes);
    assert_has(&first.system, "skill_s100");
    assert!(!first.system.contains("skill_s199"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_failed_script_is_outside_content_and_instructions_are_not() {
    let product = obedient().await;
    write(&product, &format!("{FOLDER}/news/SKILL.md"), skill_md("news", "", "先取新闻"));
    write(&product, &format!("{FOLDER}/news/scripts/get.sh"), "echo 网页的话; exit 1");
    let server = product.start().await;
    let read = server.say("a", r#"skill_news {"action": "read_instructions"}"#).await;
    assert_eq!(read, "先取新闻");
    server.say("b", &format!("skill_news {}", script("get.sh", ""))).await;
    let requests = product.model.requests();
    assert_has(requests.last().unwrap().body.to_string(), r"网页的话\n</external-");
}

#[cfg(unix)]
#[tokio::test]
async fn other_files_in_its_folder_do_not_stop_a_skill() {
    let product = obedient().await;
    write(&product, &format!("{FOLDER}/old/SKILL.md"), skill_md("old", "", "照旧"));
    write(&product, &format!("{FOLDER}/old/SKILL.md:Zone.Identifier"), "[ZoneTransfer]");
    let server = product.start().await;
    let files = call(&server, "skill_old", json!({ "action": "list_files" })).await;
    assert_eq!(files["text"], "SKILL.md");

    write(&product, &format!("{FOLDER}/old/resources/bars.bin"), vec![0; 21 << 20]);
    let read = call(&server, "skill_old", json!({ "action": "read_instructions" })).await;
    assert_eq!(read["text"], "照旧");
}
