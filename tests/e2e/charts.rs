//! Charts, from a tool's result to a download.

use reqwest::Method;
use serde_json::json;
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::send;

use crate::{assert_has, product, scripted};

/// The signature, then a header that gives 1080 by 960 pixels.
const PNG_START: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\x04\x38\0\0\x03\xc0";
const PNG_END: &[u8] = b"IEND\xae\x42\x60\x82";

#[tokio::test]
async fn a_replys_chart_downloads_as_png_and_svg() {
    for tool in ["stock_history", "stock_backtest"] {
        let answers = vec![Answer::call(tool, json!({"symbol": "茅台"})), Answer::text("见图。")];
        let product = scripted(answers).await;
        let server = product.start().await;

        let (_, reply) = send(server.message("a", "画个图")).await;

        let attachments = reply["attachments"].as_array().unwrap_or_else(|| panic!("{reply}"));
        let mut files = Vec::new();
        for (attachment, media_type) in attachments.iter().zip(["image/png", "image/svg+xml"]) {
            assert_has(&attachment["title"], "贵州茅台（600519.SH）");
            let path = format!("/api/files/{}", attachment["id"].as_str().unwrap());
            let response = server.request(Method::GET, &path).send().await.unwrap();
            assert_eq!(response.headers()["content-type"], media_type);
            files.push(response.bytes().await.unwrap());
        }
        assert!(files[0].starts_with(PNG_START) && files[0].ends_with(PNG_END), "{tool}");
        assert!(files[0].len() > 30_000, "a blank picture is smaller: {}", files[0].len());
        assert_has(String::from_utf8_lossy(&files[1]), "<title>贵州茅台（600519.SH）");
    }
}

#[tokio::test]
async fn a_chart_can_be_turned_off() {
    let product = product().await;
    let server = product.start().await;
    for tool in ["stock_history", "stock_backtest"] {
        let args = json!({"symbol": "600519", "chart": false});

        let (_, result) = send(server.post(&format!("/api/tools/{tool}"), args)).await;

        assert_eq!((&result["ok"], result.get("attachments")), (&json!(true), None), "{result}");
    }
}
