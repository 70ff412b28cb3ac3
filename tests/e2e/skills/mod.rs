//! Users' own skills. Every skill here is synthetic.

mod folders;
mod http;
mod installing;
mod python;
mod sharing;

use std::fs;
use std::io::{Cursor, Write};

use serde_json::{Value, json};
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::{self, Client, Product, send};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const TOKEN: &str = "administrators-token-0123";
const FOLDER: &str = "xclaw.data/skills";

/// Its model takes a message such as `tool {"a": 1}` as the call to make, and repeats the result.
async fn obedient() -> Product {
    let product = crate::product_with(|seen| {
        match (seen.last_results(), product::question(seen).split_once(' ')) {
            ([result, ..], _) => Answer::text(&result.text),
            ([], Some((name, arguments))) => {
                Answer::call("call_tool", json!({ "name": name, "arguments": arguments }))
            }
            ([], None) => Answer::text("好"),
        }
    });
    let path = ("PATH".into(), std::env::var("PATH").unwrap());
    product.await.set("web_auth_token", TOKEN).with_variables([path].into())
}

fn with_variable(product: Product, name: &str, value: &str) -> Product {
    product.with_variables([(name.into(), value.into())].into())
}

fn skill_md(name: &str, more: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: \"{name} 的说明\"\n{more}---\n\n{body}\n")
}

fn write(product: &Product, path: &str, content: impl AsRef<[u8]>) {
    let path = product.home().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub(crate) fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

async fn call(server: &Client, tool: &str, arguments: Value) -> Value {
    let (status, body) = send(server.post(&format!("/api/tools/{tool}"), arguments)).await;
    assert_eq!(status, 200, "{body}");
    body
}

/// What `xclaw skill list --json` says of `name`, or null.
async fn listed(product: &Product, name: &str) -> Value {
    let list = product.run(&["skill", "list", "--json"]).await;
    assert!(list.ok, "{list:?}");
    let mut skills = list.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    skills.find(|skill| skill["name"] == name).unwrap_or_default()
}
