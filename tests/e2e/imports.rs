//! Statements and holdings that enter the ledger from a chat. They are synthetic.

use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use xclaw_agent::{Initiator, ToolContext};
use xclaw_core::Principal;
use xclaw_testkit::TestClock;
use xclaw_testkit::model::{Answer, Seen};
use xclaw_testkit::product::{Client, send};

use crate::files::{tool, upload};
use crate::hosted::Hosted;
use crate::{assert_has, on_each_store, product, product_with};

const TOOL: &str = "portfolio_import";
const STATEMENT: &str = include_str!("../../examples/synthetic_statement.csv");

async fn positions(client: &Client) -> Value {
    let view = tool(client, "portfolio_manage", json!({ "action": "view" })).await;
    let held = view["data"]["positions"].as_array().unwrap().iter();
    held.map(|it| json!([it["symbol"], it["shares"], it["avg_cost"]])).collect()
}

fn code_in(preview: &str) -> String {
    preview.rsplit_once("确认导入 ").unwrap().1.chars().take(6).collect()
}

async fn previewed(client: &Client, args: Value) -> String {
    let outcome = tool(client, TOOL, args).await;
    assert_eq!(outcome["ok"], true, "{outcome}");
    outcome["text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn the_model_can_preview_and_only_the_person_can_confirm() {
    let eager = |seen: &Seen| match seen.last_results() {
        [] => Answer::call(TOOL, json!({ "path": "交割单.csv" })),
        [preview] if preview.text.contains("预览，") => {
            Answer::call(TOOL, json!({ "confirm": code_in(&preview.text) }))
        }
        [refusal, ..] => Answer::text(&refusal.text),
    };
    let product = product_with(eager).await;
    let server = product.start().await;
    upload(&server, "交割单.csv", STATEMENT.into()).await;
    assert_has(server.say("web_default", "导入").await, "只有用户本人能确认");
    let waiting = server.say("web_default", "/confirm").await;
    assert_has(&waiting, "将新增 6 条");
    assert_has(server.say("web_default", "确认导入 1").await, "确认码不对");
    let confirmation = format!("确认导入 {}", code_in(&waiting));
    assert_has(server.say("other", &confirmation).await, "没有等待确认");
    assert_eq!(positions(&server).await, json!([]));

    tool(&server, "write_file", json!({ "path": "交割单.csv", "content": "换掉了" })).await;
    assert_has(server.say("web_default", &confirmation).await, "新增 6 条");
    assert_eq!(positions(&server).await, json!([["000001.SZ", 1800, 9.1667]]));
}

#[tokio::test]
async fn holdings_open_only_what_the_ledger_lacks_and_land_once() {
    for product in on_each_store().await {
        let server = product.start().await;
        let buy = json!({ "action": "buy", "symbol": "000001", "shares": 500, "price": 10.5 });
        tool(&server, "portfolio_manage", buy).await;
        let row = |symbol, shares| json!({ "symbol": symbol, "shares": shares, "cost": 1500.5 });
        let misread = json!({ "symbol": "600519", "name": "五粮液", "shares": 1, "cost": 1 });
        let twice = json!([row("600519", 1), row("贵州茅台", 1)]);
        for (rows, why) in [(json!([misread]), "不是“五粮液”"), (twice, "出现了两次")]
        {
            assert_has(tool(&server, TOOL, json!({ "holdings": rows })).await, why);
        }
        let rows = json!({ "holdings": [row("600519", 200), row("000001", 800)] });
        let preview = previewed(&server, rows.clone()).await;
        assert_has(&preview, "账本里是 500，表上是 800");

        let confirmation = format!("/confirm {}", code_in(&preview));
        let replies = join_all((0..4).map(|_| server.say("web_default", &confirmation))).await;
        assert_eq!(replies.iter().filter(|reply| reply.contains("已导入")).count(), 1);
        let held = positions(&server).await;
        assert_has(&held, r#"["000001.SZ",500,10.5]"#);
        assert_has(&held, r#"["600519.SH",200,1500.5]"#);
        assert_has(previewed(&server, rows).await, "没有需要导入的");
    }
}

#[tokio::test]
async fn the_trades_behind_confirmed_holdings_are_refused_until_those_are_undone() {
    for product in on_each_store().await {
        let server = product.start().await;
        let rows = json!({ "holdings": [{ "symbol": "000001", "shares": 1800, "cost": 9.5 }] });
        let code = code_in(&previewed(&server, rows).await);
        let reply = server.say("web_default", &format!("确认导入 {code}")).await;
        assert!(reply.contains("已导入") && !reply.contains("portfolio_manage"), "{reply}");
        let posted = async || {
            let route = server.request(Method::POST, "/api/investment/statements");
            send(route.header("content-type", "application/octet-stream").body(STATEMENT)).await.1
        };
        std::fs::write(product.home().join("a.csv"), STATEMENT).unwrap();
        let command = ["import", "statement", "a.csv", "--json", "--chat-id", "web_default"];

        for refused in [
            tool(&server, TOOL, json!({ "table": STATEMENT })).await,
            posted().await,
            serde_json::from_str(&product.run(&command).await.stdout).unwrap(),
        ] {
            assert_eq!(refused["ok"], false, "{refused}");
            for part in ["平安银行 000001.SZ", "第 1 批", "请先撤销", "只导入"] {
                assert_has(&refused["text"], part);
            }
        }
        assert_eq!(positions(&server).await, json!([["000001.SZ", 1800, 9.5]]));

        tool(&server, "portfolio_manage", json!({ "action": "undo", "batch": 1 })).await;
        assert_eq!(posted().await["ok"], true);
        assert_eq!(positions(&server).await, json!([["000001.SZ", 1800, 9.1667]]));
    }
}

#[tokio::test]
async fn a_preview_that_no_longer_holds_is_not_booked() {
    let product = product().await;
    let server = product.start().await;
    let table = json!({ "table": "成交日期\t操作\t证券代码\t成交数量\t成交价格\n20250303\t买入\t600519\t100\t1500.5" });
    let stale = code_in(&previewed(&server, table.clone()).await);
    let buy = json!({ "action": "buy", "symbol": "600519", "shares": 100, "price": 1400.5 });
    tool(&server, "portfolio_manage", buy).await;
    assert_has(tool(&server, TOOL, json!({ "confirm": stale })).await, "账本有了变化");
    assert_eq!(positions(&server).await, json!([["600519.SH", 100, 1400.5]]));

    let fresh = code_in(&previewed(&server, table).await);
    assert_has(tool(&server, TOOL, json!({ "confirm": fresh })).await, "已导入");
    assert_eq!(positions(&server).await, json!([["600519.SH", 200, 1450.5]]));
}

#[tokio::test]
async fn a_schedule_neither_previews_nor_confirms_and_a_preview_lapses() {
    let (product, clock) = (product().await, TestClock::at("2026-03-02T06:00:00Z"));
    let app = Hosted::start(&product, &clock).await.app;
    let run = async |initiator, args: Value| {
        let me = Principal::administrator().owner("me").unwrap();
        let mut context = ToolContext::new(me, app.db().clone());
        context.initiator = initiator;
        app.registry().run(TOOL, args.as_object().unwrap().clone(), &context).await.unwrap()
    };
    let table = json!({ "table": STATEMENT });
    let confirm = json!({ "confirm": run(Initiator::Model, table.clone()).await.data["code"] });
    for args in [table, confirm.clone()] {
        assert_has(run(Initiator::Schedule, args).await.text, "定时任务不能");
    }
    clock.advance(std::time::Duration::from_secs(25 * 3600));
    assert_has(run(Initiator::Person, confirm).await.text, "没有等待确认");
}
