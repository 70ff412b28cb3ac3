//! One synthetic statement, saved in many ways.

use encoding_rs::GBK;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::Workbook;
use xclaw_sheets::statement;

use crate::{read, told};

const CLEAN: &str =
    "成交日期,成交时间,操作,证券代码,证券名称,成交数量,成交均价,成交金额,发生金额,过户费
20250303,09:31:05,证券买入,000001,平安银行,1000,10.5,10500,-10505,0
20250303,09:31:05,证券买入,000001,平安银行,1000,10.5,10500,-10505,0
20250303,13:00:00,证券买入,513100,纳指ETF,2000,1.902,3804,-3804.4,0
20250303,14:00:00,证券卖出,513100,纳指ETF,1000,1.95,1950,1949.8,0
20250314,00:00:00,红利入账,000001,平安银行,2000,0,600,600,0
20250317,10:00:00,证券卖出,000001,平安银行,500,11,5500,5492.25,0";

fn cells() -> Vec<Vec<&'static str>> {
    CLEAN.lines().map(|row| row.split(',').collect()).collect()
}

fn ledger(file: impl AsRef<[u8]>) -> (Vec<String>, Vec<[u8; 16]>) {
    let statement = read(file);
    (told(&statement), statement.lines.iter().map(|line| line.fingerprint).collect())
}

fn workbook(sheets: usize) -> Vec<u8> {
    let mut book = Workbook::new();
    for _ in 0..sheets {
        let sheet = book.add_worksheet();
        for (row, cells) in (2..).zip(cells()) {
            for (column, cell) in (0..).zip(cells) {
                match cell.parse::<f64>() {
                    Ok(number) => sheet.write(row, column, number).unwrap(),
                    Err(_) => sheet.write(row, column, cell).unwrap(),
                };
            }
        }
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn every_container_and_spelling_gives_the_same_entries_and_fingerprints() {
    let tabs = CLEAN.replace(',', "\t");
    let page = CLEAN.replace(',', "</td><td class=x>").replace('\n', "</td></tr>\n<tr><td>");
    let files: [Vec<u8>; 7] = [
        GBK.encode(&tabs.replace('\n', "\r")).0.into(),
        format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        GBK.encode(&format!("<html><table><tr><td>{page}</td></tr></table></html>")).0.into(),
        workbook(1),
        format!("资金账号:880012345678\n\n{CLEAN}\n合计,,,,,7500,,,,").into(),
        tabs.replace("202503", "2025年3月")
            .replace("10500", "\"10,500.00\"")
            .replace('-', "−")
            .into(),
        CLEAN.replace(',', ";").replace('.', ",").replace(':', "").into(),
    ];
    for (which, file) in files.iter().enumerate() {
        assert_eq!(ledger(file), ledger(CLEAN), "file {which}");
    }
}

#[test]
fn a_second_sheet_is_not_left_out_in_silence() {
    assert!(read(workbook(2)).warnings[0].contains("只读取了第一张"));
}

#[test]
fn identical_fills_differ_and_an_overlapping_export_repeats_its_fingerprints() {
    let all = ledger(CLEAN).1;
    assert_ne!(all[0], all[1]);
    let rows: Vec<_> = CLEAN.lines().collect();
    assert_eq!(ledger([&rows[..1], &rows[3..]].concat().join("\n")).1, all[2..]);
}

#[test]
fn a_fingerprint_is_what_earlier_versions_stored() {
    // The first half of the SHA-256 of `2025-03-03 09:31:05 000001.SZ buy 1000 10500 5`.
    assert_eq!(u128::from_be_bytes(ledger(CLEAN).1[0]), 0x03e34015e3222a969a9bd1d1360b2631);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn the_order_of_rows_and_columns_changes_nothing(
        rows in Just(Vec::from_iter(1..7_usize)).prop_shuffle(),
        columns in Just(Vec::from_iter(0..10_usize)).prop_shuffle(),
    ) {
        let cells = cells();
        let line = |row: usize| columns.iter().map(|&column| cells[row][column]).collect::<Vec<_>>().join(",");
        let file: Vec<_> = [0].into_iter().chain(rows).map(line).collect();
        prop_assert_eq!(ledger(file.join("\n")), ledger(CLEAN));
    }

    #[test]
    fn without_times_no_sale_precedes_its_shares(
        rows in Just(vec!["买入,300", "买入,100", "卖出,200", "卖出,100", "卖出,150", "红股入账,50"]).prop_shuffle(),
    ) {
        let rows: Vec<_> = rows.iter().map(|row| format!("20250303,513100,2,{row}")).collect();
        let mut held = xclaw_finance::ledger::Position::default();
        for line in read(format!("日期,代码,价格,操作,数量\n{}", rows.join("\n"))).lines {
            prop_assert_eq!(held.apply(line.entry.date, &line.entry.event), Ok(()));
        }
        prop_assert!(held.shares().is_zero());
    }

    #[test]
    fn a_damaged_cell_never_makes_its_row_vanish(row in 1..7_usize, column in 0..10_usize, cell in "[0-9a-z买卖.:/e -]{0,18}") {
        let mut cells: Vec<Vec<&str>> = cells();
        cells[row][column] = &cell;
        let file: Vec<_> = cells.iter().map(|row| row.join(",")).collect();
        if let Ok(read) = statement::read(file.join("\n").as_bytes()) {
            prop_assert_eq!(read.lines.len() + read.faults.len() + read.passed_over.len(), 6);
        }
    }
}
