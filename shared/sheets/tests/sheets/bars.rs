//! Files of bars in the shapes that programs and people save. The figures are synthetic, except in
//! the test of the recordings.

use jiff::civil::date;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use xclaw_finance::Bar;
use xclaw_sheets::read_bars;
use xclaw_testkit::recordings;

const CLEAN: &str = "date,open,high,low,close,volume,amount
2026-03-02,1000.5,1020,990.25,1010,200000,201000000
2026-03-03,1010,1030.5,1005,1025.75,300000,306000000
2026-03-04,1025,1026,980,985.5,100000,100000000
";

fn expected() -> Vec<Bar> {
    let bar = |day, [open, high, low, close]: [f64; 4], volume, amount| Bar {
        date: date(2026, 3, day),
        open,
        high,
        low,
        close,
        volume: Some(volume),
        amount: Some(amount),
    };
    vec![
        bar(2, [1000.5, 1020.0, 990.25, 1010.0], 200_000, 201e6),
        bar(3, [1010.0, 1030.5, 1005.0, 1025.75], 300_000, 306e6),
        bar(4, [1025.0, 1026.0, 980.0, 985.5], 100_000, 100e6),
    ]
}

fn body() -> &'static str {
    CLEAN.split_once('\n').unwrap().1
}

fn error(file: &str) -> String {
    read_bars(file.as_bytes()).unwrap_err().to_string()
}

#[test]
fn every_ordinary_way_of_saving_gives_the_same_bars() {
    let newest_first: Vec<_> = CLEAN.lines().take(1).chain(body().lines().rev()).collect();
    let quoted = |line: &str| format!("\"{}\"\n", line.replace(',', "\", \""));
    let files = [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "，"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.lines().map(quoted).collect(),
        CLEAN
            .to_uppercase()
            .replace("2026-03-0", "3/")
            .replace("3/2,", "3/2/2026,")
            .replace("3/3,", "3/3/2026,")
            .replace("3/4,", "3/4/2026,"),
        CLEAN
            .replace("2026-03-0", "2026年3月")
            .replace(",1000.5,", ",\"１,０００.５０\",")
            .replace("200000", "=\"200000\""),
        newest_first.join("\n"),
        format!(
            "sep=,\n我的行情,导出于 2026-03-05\n\n{CLEAN}{CLEAN}合计,1,2,3,4,600000,607000000\n数据来源：某软件"
        ),
        CLEAN.replace(
            "date,open,high,low,close,volume,amount",
            "交易日期,开盘价(元),最高价（元）,最低价,收盘价,成交量(股),成交额",
        ),
    ];
    for file in files {
        assert_eq!(read_bars(file.as_bytes()).map(|saved| saved.bars), Ok(expected()), "{file}");
    }
}

#[test]
fn akshare_has_its_own_column_order_and_counts_lots() {
    let file = ",日期,股票代码,开盘,收盘,最高,最低,成交量,成交额,振幅,涨跌幅,涨跌额,换手率
0,2026-03-02,600519,1000.5,1010,1020,990.25,2000,201000000,3,1,10,0.1
1,2026-03-03,600519,1010,1025.75,1030.5,1005,3000,306000000,3,1,10,0.1
2,2026-03-04,600519,1025,985.5,1026,980,1000,100000000,3,-4,-40,0.1";
    let saved = read_bars(file.as_bytes()).unwrap();
    assert_eq!(
        (saved.bars, saved.notes),
        (expected(), vec!["文件的成交量以手计，已换算为股。".to_owned()])
    );
}

#[test]
fn tdx_writes_gbk_with_a_title_a_tabbed_header_and_a_signature() {
    let heading = "600519 样例股份 日线 前复权\r\n      日期\t    开盘\t    最高\t    最低\t    收盘\t    成交量\t    成交额\r\n";
    for (heading, name) in [(heading, Some("样例股份")), ("", None)] {
        let file = format!("{heading}{}数据来源:通达信\r\n", body().replace('-', "/"));
        let saved = read_bars(&encoding_rs::GBK.encode(&file).0).unwrap();
        assert_eq!((saved.bars, saved.name.as_deref()), (expected(), name));
        assert_eq!(saved.code.as_deref(), name.and(Some("600519")));
    }
}

#[test]
fn yahoos_adjusted_close_scales_the_whole_bar() {
    let file = "Price,Adj Close,Close,High,Low,Open,Volume\nTicker,X,X,X,X,X,X\nDate,,,,,,\n\
        2026-03-02,50,100,110,90,96,7\n2026-03-03,null,null,null,null,null,null\n2026-03-04,51,51,52,49,50,0\n";
    let saved = read_bars(file.as_bytes()).unwrap();
    let prices: Vec<_> = saved
        .bars
        .iter()
        .map(|bar| ([bar.open, bar.high, bar.low, bar.close], bar.volume))
        .collect();
    assert_eq!(prices, [([48.0, 55.0, 45.0, 50.0], Some(7)), ([50.0, 52.0, 49.0, 51.0], None)]);
    assert_eq!(
        saved.notes,
        ["价格已按 Adj Close 列等比复权。", "有 1 行没有价格，已当作停牌略过。"]
    );
}

#[test]
fn a_workbook_with_real_dates_and_numbers_reads_like_text() {
    use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "说明").unwrap();
    let sheet = book.add_worksheet();
    sheet.write_row(2, 1, CLEAN.lines().next().unwrap().split(',')).unwrap();
    for (row, line) in (3..).zip(body().lines()) {
        let (day, numbers) = line.split_once(',').unwrap();
        sheet
            .write_datetime_with_format(
                row,
                1,
                ExcelDateTime::parse_from_str(day).unwrap(),
                &Format::new().set_num_format("d/m/yy"),
            )
            .unwrap();
        sheet
            .write_row(
                row,
                2,
                numbers.split(',').map(|number| number.parse::<f64>().unwrap() + 1e-13),
            )
            .unwrap();
    }
    sheet.write(1_000_000, 16_000, "远处").unwrap();
    let file = book.save_to_buffer().unwrap();

    assert_eq!(read_bars(&file).unwrap().bars, expected());
    assert!(read_bars(&file[..file.len() / 2]).unwrap_err().to_string().contains("已损坏"));
}

#[test]
fn a_row_that_cannot_be_read_is_named() {
    for (from, to, message) in [
        ("1025.75", "1O25", "第 3 行的“close”是“1O25”，不是数字"),
        ("1025.75", "", "第 3 行的“close”是“”，缺少价格"),
        ("2026-03-03", "\n\n2026-02-30", "第 5 行的“date”是“2026-02-30”，不是日期"),
        ("2026-03-04", "", "第 4 行的“date”是“”，不是日期"),
        ("1030.5", "1000", "第 3 行的最高价低于最低价"),
        ("1000.5", "1,000.5", "第 2 行的列比表头多"),
        ("990.25", "-990.25", "第 2 行的“low”是“-990.25”，不能是负数"),
        ("2026-03-03", "\"2026-03-03", "第 3 行有一个没有闭合的引号"),
        (",980,985.5,100000,100000000\n", "", "第 4 行不完整"),
        ("2026-03-04", "2026-03-02", "第 4 行与第 2 行都是 2026-03-02"),
        ("low,", "lo,", "第 1 行的表头缺少“最低/low”列"),
        ("volume", "Close", "第 1 行的表头有不止一列"),
    ] {
        let error = error(&CLEAN.replace(from, to));
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_volume_too_large_to_count_is_unknown() {
    let saved = read_bars(b"date,open,high,low,close,volume\n2026-03-02,1,2,1,2,1e28").unwrap();
    assert_eq!(saved.bars[0].volume, None);
}

#[test]
fn the_name_is_the_newest_whichever_way_the_rows_run() {
    let [old, new] = ["858,样例,2026-03-02,1,1,1,1", "858,ST样例,2026-03-03,1,1,1,1"];
    for rows in [[old, new], [new, old]] {
        let file = format!("代码,名称,date,open,high,low,close\n{}", rows.join("\n"));
        let saved = read_bars(file.as_bytes()).unwrap();
        assert_eq!((saved.code.as_deref(), saved.name.as_deref()), (Some("858"), Some("ST样例")));
    }
}

#[test]
fn a_damaged_row_among_the_bars_is_refused_and_a_remark_is_not() {
    let with = |row: &str| CLEAN.replace("2026-03-03", &format!("{row}\n2026-03-03"));
    for row in [
        "2025-13-45,#N/A,#N/A,#N/A,#N/A,1,1",
        "#N/A,#N/A,#N/A,#N/A,#N/A,#N/A,#N/A",
        ",,,,,1,1",
        "2026-03-05;1;2;1;2;1;1",
        "2026-03-05\t1\t2\t1\t2\t1\t1",
    ] {
        assert!(error(&with(row)).starts_with("第 3 行"), "{row}");
    }
    for row in ["2025-13-45,#N/A,#N/A,#N/A,#N/A,1,1", "2026-03-05;1;2;1;2;1;1"] {
        assert!(error(&format!("{CLEAN}{row}")).starts_with("第 5 行"), "{row}");
    }
    for row in
        [",,,", "# 3 月 2 日核对过", "小计,,,,,200000,201000000", CLEAN.lines().next().unwrap()]
    {
        assert_eq!(read_bars(with(row).as_bytes()).unwrap().bars, expected(), "{row}");
    }
}

#[test]
fn a_file_that_is_not_one_securitys_daily_bars_says_why() {
    let rows = |dates: &str| {
        dates.split(' ').fold("date,open,high,low,close\n".to_owned(), |file, date| {
            format!("{file}{date},1,1,1,1\n")
        })
    };
    assert!(error(&rows("01/02/2024")).contains("分不清年、月、日"));
    assert!(error(&rows("20260102 20260109 20260116 20260123 20260130")).contains("周线"));
    assert!(
        error("code,date,open,high,low,close\nA,20260302,1,1,1,1\nB,20260303,1,1,1,1")
            .contains("只能有一只证券")
    );
    assert!(error(body()).contains("找不到表头"));
    assert_eq!(
        [error(" \n"), error("date,open,high,low,close\n")],
        ["文件是空的", "表头下面没有行情数据"]
    );
}

#[test]
fn the_recorded_files_give_the_values_in_their_index() {
    let Some(folder) = recordings::folder("market/bars") else { return };
    for (file, rows, first, last, close) in [
        ("600519_raw", 1455, "2020-01-02", "2025-12-31", 1377.18),
        ("300750_raw", 1455, "2020-01-02", "2025-12-31", 367.26),
        ("600519_qfq", 3987, "2010-01-04", "2026-06-16", 1255.67),
        ("300750_qfq", 1944, "2018-06-11", "2026-06-16", 403.53),
        ("000001_pingan_bank_qfq", 3923, "2010-01-04", "2026-06-16", 10.94),
        ("000300_index", 3993, "2010-01-04", "2026-06-16", 4884.232),
        ("00700_hk_adjusted", 1363, "2020-01-02", "2025-07-18", 519.0),
        ("AAPL_adjusted", 1313, "2021-01-04", "2026-03-26", 254.31),
    ] {
        let saved = read_bars(&std::fs::read(folder.join(format!("{file}.csv"))).unwrap()).unwrap();
        let (oldest, newest) = (saved.bars[0], saved.bars[saved.bars.len() - 1]);
        assert_eq!(
            (saved.bars.len(), oldest.date, newest.date),
            (rows, first.parse().unwrap(), last.parse().unwrap()),
            "{file}"
        );
        assert!(
            (newest.close - close).abs() < 0.005 && saved.notes.is_empty(),
            "{file}: {newest:?} {:?}",
            saved.notes
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn damage_to_one_byte_never_loses_a_bar_in_silence(at in CLEAN.len() - body().len()..CLEAN.len(), byte in any::<u8>()) {
        let mut file = CLEAN.as_bytes().to_vec();
        file[at] = byte;
        if let Ok(saved) = read_bars(&file) {
            prop_assert_eq!(saved.bars.len(), 3, "{}", String::from_utf8_lossy(&file));
        }
    }
}
