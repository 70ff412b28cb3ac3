//! Synthetic statements that must not be imported, and what is said about them.

use std::io::{Cursor, Write};

use xclaw_sheets::statement;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const HEADER: &str = "成交日期,操作,证券代码,成交数量,成交价格,成交金额,发生金额";

#[test]
fn every_doubtful_row_is_reported_with_its_number_and_cause() {
    let cases = [
        ("20250303,神秘业务,600000,100,10,1000,-1005", "“神秘业务”，无法识别"),
        ("20250303,融券卖出,600000,100,10,1000,995", "融券或卖空"),
        ("20250303,股份转入,600000,100,0,0,0", "没有成本"),
        ("20250303,新股入账,603999,500,0,0,0", "新股没有成本"),
        ("20250303,买入,941,100,400,40000,", "港股还是 A 股"),
        ("20250303,买入,00700,100,400,40000,-36845", "没有汇率"),
        ("20250303,买入,600000,-100,10,1000,-1005", "不能是负数"),
        ("20250303,买入,600000,1,10,1000,-1005", "不符"),
        ("20250303,卖出,600000,100,10,1000,-1005", "对不上"),
        ("20250303,买入,600000,1O0,10,1000,-1005", "不是数字"),
        ("20250303,买入,600000,1e20,10,1000,-1005", "大得不合理"),
        ("20250303,买入,113001,99999999999999,99999999999999,1000,-1005", "大得不合理"),
        ("20250303,买入,113001,1e13,1e13,1000,-1005", "不符"),
        ("20250230,买入,600000,100,10,1000,-1005", "“20250230”，不是日期"),
        (",买入,600000,100,10,1000,-1005", "缺少日期"),
        ("20250303,买入,600000,1,000,10,10000,-10005", "列比表头多"),
        ("20250303,A987654321,600000,100,10,1000,-1005", "“A***”"),
        ("20250303,买入,600000,100,1", "截断"),
    ];
    let rows: Vec<_> = cases.iter().map(|case| case.0).collect();
    let faults =
        statement::read(format!("{HEADER}\n{}", rows.join("\n")).as_bytes()).unwrap().faults;
    assert_eq!(faults.len(), cases.len(), "{faults:#?}");
    for ((fault, (_, cause)), row) in faults.iter().zip(cases).zip(2..) {
        assert!(fault.row == row && fault.why.contains(cause), "{fault:?} lacks {cause}");
    }
}

#[test]
fn fills_that_do_not_add_up_to_their_order_are_reported() {
    let file = "方向,代码,已成交@均价,成交数量,成交价格,成交时间\n买入,AAPL,300@200,100,200,2025/03/03 09:31:05";
    assert!(statement::read(file.as_bytes()).unwrap().faults[0].why.contains("合计 100 股"));
}

#[test]
fn a_file_that_is_no_statement_or_past_a_limit_is_refused_with_the_cause() {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("xl/sharedStrings.xml", SimpleFileOptions::default()).unwrap();
    archive.write_all(b"<sst/>").unwrap();
    let mut swollen = archive.finish().unwrap().into_inner();
    // The unpacked size is 24 bytes into a file's entry in the directory.
    let entry = swollen.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    swollen[entry + 24..entry + 28].copy_from_slice(&(201_u32 << 20).to_le_bytes());

    for (file, cause) in [
        (b"%PDF-1.7".to_vec(), "粘贴成文本"),
        ("a,b\n1,2".into(), "找不到交割单的表头"),
        (HEADER.into(), "没有任何记录"),
        ("成交日期,证券代码,成交数量,成交价格\n20250303,600000,100,10".into(), "缺少“操作"),
        (format!("{HEADER}\n03/04/2025,买入,600000,100,10,1000,-1005").into(), "年、月、日的顺序"),
        (format!("{HEADER}\n{}", "1,1,1\n".repeat(200_001)).into(), "200000 行"),
        (vec![0; (200 << 20) + 1], "200 MiB"),
        (swollen, "200 MiB（解压后）"),
    ] {
        let error = statement::read(&file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error} lacks {cause}");
    }
}

const NAMED: &str = "成交日期,证券代码,证券名称,操作,成交数量,成交均价,成交金额,发生金额\n\
    20260302,000001,平安银行,证券买入,1000,11,11000,-11005\n";

#[test]
fn a_row_that_would_book_a_wrong_holding_is_reported() {
    for (row, cause) in [
        ("20260303,000001,样例成长,买入,1000,1.2,1200,-1200", "场外基金"),
        ("20260303,002001,样例回报A,买入,833.33,1.2,1000,-1000", "场外基金"),
        ("20260303,732999,样例申购,买入,10000,20,0,0", "没有成交"),
        ("20260303,000001,平安银行,股息红利差异扣税,0,0,0,30", "退税"),
    ] {
        let faults = statement::read(format!("{NAMED}{row}\n").as_bytes()).unwrap().faults;
        assert!(
            faults.len() == 1 && faults[0].row == 3 && faults[0].why.contains(cause),
            "{faults:?}"
        );
    }
}

#[test]
fn a_reinvested_dividend_or_a_new_name_leaves_a_stock_on_its_exchange() {
    let rows = "20260303,000001,平安银行,红利再投,7,11,77,0\n20260304,000001,XD平安银,买入,100,11,1100,-1105\n";
    let read = statement::read(format!("{NAMED}{rows}").as_bytes()).unwrap();
    let assets: Vec<_> = read.lines.into_iter().map(|line| line.entry.asset).collect();
    assert_eq!(assets, vec![xclaw_finance::ledger::Asset::Listed("000001.SZ".parse().unwrap()); 3]);
}
