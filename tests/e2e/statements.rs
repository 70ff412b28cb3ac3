//! Importing brokers' statements. They are synthetic.

use reqwest::Method;
use serde_json::{Value, json};
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::product::{Product, send};

use crate::{assert_has, product};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/synthetic_statement.csv");
const ROUTE: &str = "/api/investment/statements";

async fn import(product: &Product, file: &str, flags: &[&str]) -> Value {
    let finished = product.run(&[&["import", "statement", file, "--json"], flags].concat()).await;
    let outcome: Value = serde_json::from_str(&finished.stdout).expect(&finished.stderr);
    assert_eq!(outcome["ok"], finished.ok);
    outcome
}

/// Imports `rows` as a GBK `.xls` that is really text, with wrapped codes and a repeated column.
async fn import_rows(product: &Product, rows: &[String]) -> Value {
    let header = "成交日期\t操作\t证券代码\t成交数量\t成交均价\t发生金额\t发生金额\t资金帐号";
    let text = format!("{header}\r\n{}", rows.join("\r\n"));
    std::fs::write(product.home().join("table.xls"), encoding_rs::GBK.encode(&text).0).unwrap();
    import(product, "table.xls", &[]).await
}

fn trade(date: u32, operation: &str, shares: u32) -> String {
    let net = i64::from(shares) * if operation == "卖出" { 10 } else { -10 } - 5;
    format!("{date}\t{operation}\t=\"000001\"\t{shares}\t10\t{net}\t{net}\t880012345678")
}

fn counts(outcome: &Value) -> Value {
    let data = &outcome["data"];
    json!([data["added"], data["already_present"], data["positions"][0]["shares"]])
}

async fn each_trade_counts_once_and_a_bad_file_not_at_all(product: Product) {
    let preview = import(&product, EXAMPLE, &["--dry-run", "--chat-id", "other"]).await;
    assert_eq!(counts(&preview), json!([6, 0, 1800]));
    let imported = import(&product, EXAMPLE, &["--chat-id", "other"]).await;
    assert_eq!(counts(&imported), counts(&preview));
    let held = &imported["data"]["positions"][0];
    assert_eq!(
        json!([held["symbol"], held["avg_cost"], held["diluted_cost"], held["realized_pnl"]]),
        json!(["000001.SZ", 9.1667, 8.0938, 1488.875])
    );

    // More identical fills than one transaction of DynamoDB's holds.
    let mut rows = vec![trade(20250303, "买入", 100); 1500];
    assert_eq!(counts(&import_rows(&product, &rows).await), json!([1500, 0, 150_000]));
    assert_eq!(counts(&import_rows(&product, &rows).await), json!([0, 1500, 150_000]));

    rows.push(trade(20250304, "卖出", 500));
    let bad = [
        trade(20250305, "神秘业务", 1),
        trade(20250305, "卖出", 200_000),
        trade(21990101, "买入", 1),
    ];
    let refused = import_rows(&product, &[&rows[..], &bad].concat()).await;
    assert_eq!(refused["ok"], false);
    for part in
        ["第 1503 行：“操作”是“神秘业务”", "第 1504 行", "持有的 149500 股", "第 1505 行", "未来"]
    {
        assert_has(&refused["text"], part);
    }
    assert!(!refused.to_string().contains("880012345678"));
    assert_eq!(counts(&import_rows(&product, &rows).await), json!([1, 1500, 149_500]));

    let undone = product.run(&["tool", "run", "portfolio_manage", r#"{"action": "undo"}"#]).await;
    assert!(undone.ok, "{undone:?}");
    assert_eq!(counts(&import_rows(&product, &rows).await), json!([1, 1500, 149_500]));
}

#[tokio::test]
async fn each_trade_counts_once_and_a_bad_file_not_at_all_on_sqlite() {
    each_trade_counts_once_and_a_bad_file_not_at_all(product().await).await;
}

#[tokio::test]
async fn each_trade_counts_once_and_a_bad_file_not_at_all_on_dynamodb() {
    let Some(peers) = AwsPeers::from_env().filter(|_| cfg!(feature = "aws")) else { return };
    let product = product().await.with_variables(peers.create().await.variables);
    each_trade_counts_once_and_a_bad_file_not_at_all(product).await;
}

#[tokio::test]
async fn uploads_of_one_file_at_once_book_it_once_whether_raw_or_in_a_form() {
    let product = product().await;
    let server = product.start().await;
    let file = std::fs::read_to_string(EXAMPLE).unwrap();
    let upload = |query: &str| server.request(Method::POST, &format!("{ROUTE}?{query}"));
    let (_, preview) = send(upload("dry_run=true").body(file.clone())).await;
    assert_eq!(counts(&preview), json!([6, 0, 1800]));

    let form = format!(
        "--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.csv\"\r\n\r\n{file}\r\n--x--\r\n"
    );
    let in_form = upload("").header("content-type", "multipart/form-data; boundary=x").body(form);
    let ((_, first), (_, second)) =
        tokio::join!(send(in_form), send(upload("").body(file.clone())));
    let mut both = [counts(&first), counts(&second)];
    both.sort_by_key(Value::to_string);
    assert_eq!(both, [json!([0, 6, 1800]), json!([6, 0, 1800])]);
}

#[tokio::test]
async fn an_upload_from_another_sites_form_or_past_the_limit_changes_nothing() {
    let product = product().await.set("allow_unauthenticated", true);
    let server = product.start().await;
    let file = std::fs::read(EXAMPLE).unwrap();
    let upload = |query: &str| server.request(Method::POST, &format!("{ROUTE}?{query}"));
    let forged = upload("")
        .header("origin", "https://elsewhere.example")
        .header("content-type", "text/plain");
    assert_eq!(send(forged.body(file.clone())).await.0, 422);
    assert_eq!(send(upload("dryrun=true").body(file.clone())).await.0, 422);
    let (status, refused) = send(upload("").body(vec![b' '; (20 << 20) + 1])).await;
    assert_eq!(status, 413);
    assert_has(refused, "20 MiB");
    assert_eq!(counts(&send(upload("").body(file)).await.1), json!([6, 0, 1800]));
}

#[tokio::test]
async fn a_trade_booked_by_hand_is_not_imported_again_nor_lost_to_an_undo() {
    let product = product().await;
    let manage = async |args: Value| {
        product.run(&["tool", "run", "portfolio_manage", &args.to_string()]).await
    };
    manage(json!({ "action": "buy", "symbol": "000001", "shares": 100, "price": 10, "date": "2025-03-03" })).await;

    let imported =
        import_rows(&product, &[trade(20250303, "买入", 100), trade(20250303, "买入", 100)]).await;

    assert_eq!(counts(&imported), json!([1, 1, 200]));
    assert_has(&imported["data"]["warnings"], "已当作同一笔");
    assert_has(manage(json!({ "action": "undo", "batch": 1 })).await.stderr, "请先撤销第 2 批");

    manage(json!({ "action": "opening", "symbol": "000001", "shares": 500, "price": 9, "date": "2025-03-10" })).await;
    for day in [20250305, 20250310] {
        let refused = import_rows(&product, &[trade(day, "买入", 300)]).await;
        assert_eq!(refused["ok"], false);
        assert_has(&refused["text"], "000001.SZ：2025-03-10 的期初持仓，在第 3 批");
    }
    let later = import_rows(&product, &[trade(20250311, "买入", 300)]).await;
    assert_eq!(counts(&later), json!([1, 0, 1000]));
}
