//! A document through the functions, each of which is its own reader.

use serde_json::{Value, json};
use xclaw_testkit::model::ModelServer;

use crate::deployment::{Deployment, Storage};

/// A synthetic page in a GBK font. Its last bytes are not UTF-8, like those of any real PDF.
fn pdf(text: &str) -> Vec<u8> {
    let page = format!("BT /F 9 Tf <{}> Tj ET", hex::encode(encoding_rs::GBK.encode(text).0));
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1/Resources<</Font<</F 5 0 R>>>>>>".into(),
        "<</Type/Page/Parent 2 0 R/Contents 4 0 R>>".into(),
        format!("<</Length {}>>stream\n{page}\nendstream", page.len()),
        "<</Type/Font/Subtype/Type0/Encoding/GBK-EUC-H/DescendantFonts[<<>>]>>".into(),
    ];
    let (mut body, mut index) = ("%PDF-1.4\n".to_owned(), String::new());
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let end = format!("trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n% ", body.len());
    let whole = format!("{body}xref\n0 6\n0000000000 65535 f \n{index}{end}");
    [whole.as_bytes(), b"\xff\xfe"].concat()
}

#[tokio::test]
async fn an_uploaded_pdf_is_read_by_a_function() {
    let model = ModelServer::scripted(Vec::new()).await;
    let Some(lambdas) = Deployment::start(Storage::Aws, model).await else { return };
    let upload = lambdas.post("api", "/api/files?name=a.pdf").body(pdf("净利润 12.5 亿"));
    let upload = upload.header("content-type", "application/octet-stream");
    assert_eq!(upload.send().await.unwrap().status(), 200);
    let read = lambdas.post("api", "/api/tools/read_file").json(&json!({"path": "a.pdf"}));
    let outcome: Value = read.send().await.unwrap().json().await.unwrap();
    assert_eq!(outcome["text"], "[第 1 页]\n净利润 12.5 亿");
}
