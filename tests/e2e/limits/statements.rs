//! Statements, and workbooks that grow when they are opened. They are synthetic.

use std::io::Cursor;

use reqwest::Method;
use serde_json::Value;
use xclaw_testkit::product::{Client, send};
use zip::{ZipArchive, ZipWriter};

use super::{MIB, assert_refused, capped};
use crate::skills::zipped;
use crate::{assert_has, product};

const HEADER: &str = "成交日期,操作,证券代码,成交数量,成交价格";
const TRADE: &str = "20250303,买入,600000,100,10";

async fn import(server: &Client, query: &str, file: impl Into<Vec<u8>>) -> (u16, Value) {
    let path = format!("/api/investment/statements?{query}");
    send(server.request(Method::POST, &path).body(file.into())).await
}

/// A workbook whose `rows` are places among its `strings`, beside `filler_mib` of other parts.
fn workbook(strings: &[&str], rows: &[Vec<usize>], filler_mib: usize) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let links = |links: &[(&str, &str)]| {
        let link = |(kind, to): &(&str, &str)| {
            format!(r#"<Relationship Id="{kind}" Type="{KINDS}/{kind}" Target="{to}"/>"#)
        };
        format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>())
    };
    let cell = |at: &usize| format!(r#"<c t="s"><v>{at}</v></c>"#);
    let row = |row: &Vec<_>| format!("<row>{}</row>", row.iter().map(cell).collect::<String>());
    let rows: String = rows.iter().map(row).collect();
    let strings: String = strings.iter().map(|it| ["<si><t>", it, "</t></si>"].concat()).collect();
    let sheets = r#"<sheets><sheet name="a" sheetId="1" r:id="worksheet"/></sheets>"#;
    let parts = [
        ("_rels/.rels", links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{KINDS}">{sheets}</workbook>"#)),
        (
            "xl/_rels/workbook.xml.rels",
            links(&[("worksheet", "worksheets/a.xml"), ("sharedStrings", "sharedStrings.xml")]),
        ),
        ("xl/worksheets/a.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
        ("xl/sharedStrings.xml", format!("<sst>{strings}</sst>")),
    ];
    let book = zipped(&parts.each_ref().map(|(name, part)| (*name, part.as_bytes())));
    let mut book = ZipWriter::new_append(Cursor::new(book)).unwrap();
    let mut filler = ZipArchive::new(Cursor::new(zipped(&[("a", &vec![0; MIB])]))).unwrap();
    for number in 0..filler_mib {
        let name = format!("xl/media/{number}");
        book.raw_copy_file_rename(filler.by_index(0).unwrap(), name).unwrap();
    }
    book.finish().unwrap().into_inner()
}

#[tokio::test]
async fn the_rows_of_a_statement() {
    let product = product().await;
    let server = capped(&product).await;
    let rows = |count| format!("{HEADER}\n{}", format!("{TRADE}\n").repeat(count));

    assert_refused(import(&server, "", rows(1) + &"1\n".repeat(2_000_000)).await, "200000 行");
    let wide = format!("{}1{}\n", rows(1), ",".repeat(19 * MIB));
    assert_has(import(&server, "", wide).await.1, "第 2 行之后有一行超过 1 MiB 的上限");
    let (_, longest) = import(&server, "dry_run=true", rows(200_000)).await;
    assert_eq!(longest["data"]["added"], 200_000, "{}", longest["text"]);
    assert_eq!(longest["data"]["already_present"], 0);
}

#[tokio::test]
async fn a_workbook_once_unpacked() {
    let product = product().await;
    let server = capped(&product).await;
    let strings: Vec<_> = HEADER.split(',').chain(TRADE.split(',')).collect();
    let with_filler = |mib| workbook(&strings, &[(0..5).collect(), (5..10).collect()], mib);

    assert_refused(import(&server, "", with_filler(2048)).await, "200 MiB");
    // One text in every cell of a row: a few kilobytes as a file, and a gigabyte as cells.
    let echo = workbook(&[&"a".repeat(4 * MIB)], &[vec![0; 256]], 0);
    assert_refused(import(&server, "", echo).await, "内存超过上限");

    assert_eq!(import(&server, "", with_filler(199)).await.1["data"]["added"], 1);
}
