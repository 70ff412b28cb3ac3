//! A synthetic statement in each broker's layout, with the results worked by hand.

use encoding_rs::GBK;
use rust_decimal::{Decimal, dec};
use xclaw_finance::ledger::Position;
use xclaw_sheets::statement::Statement;

use crate::{read, told};

fn cash(statement: &Statement) -> Vec<Decimal> {
    statement.cash.iter().map(|cash| cash.amount).collect()
}

fn passed_over(statement: &Statement) -> Vec<usize> {
    let mut rows: Vec<_> = statement.passed_over.values().flatten().copied().collect();
    rows.sort_unstable();
    rows
}

#[test]
fn tongdaxin_gives_the_costs_that_a_broker_shows() {
    let rows = "交收日期,成交时间,业务名称,证券代码,证券名称,成交价格,成交数量,剩余数量,成交金额,总费用,清算金额,资金本次余额,净佣金,过户费,币种,股东代码,资金帐号
20250303,00:00:00,银行转证券,,,0,0,0,0,0,50000,50000,,,人民币,,880012345678
20250303,15:00:00,指定交易,799999,指定登记,0,0,0,0,0,0,50000,0,0,人民币,A987654321,880012345678
20250304,09:31:05,证券买入,000001,平安银行,10,1000,1000,10000,5.10,-10005.10,39994.90,5,0.10,人民币,0987654321,880012345678
20250305,10:00:00,证券买入,000001,平安银行,12,1000,2000,12000,5.12,-12005.12,27989.78,5,0.12,人民币,0987654321,880012345678
20250306,10:00:00,证券卖出,000001,平安银行,14,-500,1500,7000,8.57,6991.43,34981.21,5,0.07,人民币,0987654321,880012345678
20250306,15:01:00,融券回购,204001,GC001,1.9,300,0,30000,0.03,-30000.03,4981.18,0.03,0,人民币,A987654321,880012345678
20250307,00:00:00,融券购回,204001,GC001,1.9,300,0,30001.56,0,30001.56,34982.74,0,0,人民币,A987654321,880012345678
20250310,00:00:00,红利入账,000001,平安银行,0,1500,0,450,0,450,35432.74,0,0,人民币,0987654321,880012345678
20250311,00:00:00,红股入账,000001,平安银行,0,300,1800,0,0,0,35432.74,0,0,人民币,0987654321,880012345678";
    let wrapped = |row: &str| {
        row.split(',').map(|cell| ["=\"", cell, "\"\t"].concat()).collect::<String>() + "\r\n"
    };
    let statement = read(GBK.encode(&rows.lines().map(wrapped).collect::<String>()).0);

    let mut held = Position::default();
    for line in &statement.lines {
        held.apply(line.entry.date, &line.entry.event).unwrap();
    }
    let costs = [held.average_cost(), held.diluted_cost()].map(|cost| cost.unwrap().round_dp(4));
    assert_eq!((held.shares(), costs), (dec!(1800), [dec!(9.1667), dec!(8.0938)]));
    assert_eq!(held.total_profit(dec!(10)), dec!(3431.21));
    assert_eq!((cash(&statement), passed_over(&statement)), (vec![dec!(50000)], vec![3, 7, 8]));
    assert_eq!(statement.warnings, [""; 0]);
    let all = format!("{statement:?}");
    assert!(!all.contains("987654321") && !all.contains("880012345678"));
}

#[test]
fn tonghuashun_may_repeat_a_column_and_its_tax_is_no_dividend() {
    let statement = read(
        "日期\t时间\t证券代码\t证券名称\t买卖方向\t成交数量\t成交均价(元)\t成交金额\t发生金额\t手续费\t发生金额\t交易市场\r\
         20250304\t093105\t1\t平安银行\t买入\t200\t10.5\t2100\t2100\t5\t-2105\t深Ａ\r\
         20250305\t0\t1\t平安银行\t股息红利差异\t200\t0\t0\t-6\t0\t-6\t深Ａ\r\
         合计\t\t\t\t\t400\t\t2100\t\t5\t-2111\t\r",
    );
    assert_eq!(told(&statement), ["03-04 000001.SZ buy 200 2100 5", "03-05 000001.SZ tax 6"]);
}

#[test]
fn huatai_trusts_the_business_name_and_follows_a_new_issue_to_its_listing() {
    let statement = read(
        "流水号,发生日期,业务名称,发生金额,币种,证券代码,证券名称,买卖标志,成交价格,成交数量,佣金,结算汇率
1,20250303,配售缴款,-6170,人民币,732999,示例申购,买入,12.34,500,0,
2,20250310,新股入账,0,人民币,603999,示例股份,买入,0,500,0,
3,20250311,股息入账,50,人民币,603999,示例股份,卖出,0,500,0,
4,20250312,证券买入,-36845,人民币,00700,腾讯控股,买入,400,100,9,0.92
5,20250313,开放基金申购,-1001.5,人民币,000001,华夏成长,买入,1.25,800,1.5,
6,20250314,基金红利拨入,8,人民币,000001,华夏成长,卖出,0,0,0,
7,20250315,证券买入,-1005,人民币,000001,平安银行,买入,10,100,5,
8,20250316,红利入账,20,人民币,000001,XD平安银,卖出,0,0,0,
9,20250317,转托转出,0,人民币,603999,示例股份,卖出,0,200,0,",
    );
    assert_eq!(
        told(&statement),
        [
            "03-10 603999.SH opening 500 6170",
            "03-11 603999.SH dividend 50",
            // 36,845 less 40,000 at 0.92 is 45 yuan of fees.
            "03-12 00700.HK buy 100 40000 48.91",
            "03-13 unlisted:000001 buy 800 1000 1.5",
            "03-14 unlisted:000001 dividend 8",
            "03-15 000001.SZ buy 100 1000 5",
            "03-16 000001.SZ dividend 20",
            "03-17 603999.SH out 200",
        ]
    );
    assert_eq!(cash(&statement), [dec!(-6170)]);
}

#[test]
fn haitong_is_unsorted_with_blank_times_lost_zeros_and_float_noise() {
    let statement = read(
        "证券代码,证券名称,成交日期,成交时间,成交数量,成交价格,成交金额,发生金额,操作,手续费,过户费
2594,比亚迪,20250305,,100,310,31000,30979.5,卖,5,0
159915,创业板ETF,20250303,10:00:00,1000,1.9019999999999999,1902,-1902.2,买,0.2,0
2594,比亚迪,20250305,,100,300,30000,-30005,买,5,0
159915,创业板ETF,20250306,10:00:00,500,2,1000,999.8,卖,0.2,0",
    );
    assert_eq!(
        told(&statement),
        [
            "03-03 159915.SZ buy 1000 1902 0.2",
            "03-05 002594.SZ buy 100 30000 5",
            "03-05 002594.SZ sell 100 31000 20.5",
            "03-06 159915.SZ sell 500 1000 0.2",
        ]
    );
    assert_eq!(statement.warnings.len(), 2, "{:?}", statement.warnings);
}

#[test]
fn eastmoney_pasted_from_its_pdf_runs_newest_first_with_broken_names() {
    let statement = read(
        "股票明细对账单
资金账号: 540012345678
交易市场 证券代码 证券名称 持仓数量 市价 成本价 证券市值
沪市A股 513100 纳指ETF 500 1.600 1.400 800.00
发生日期 买卖类别 证券代码 证券名称 成交数量 成交价格 总发生金额 手续费 印花税 过户费 资金余额
20250305 证券卖出 513100 纳斯达克100 500 1.6000 795.00 5.00 0.00 0.00 8585.00
ETF
20250305 证券买入 513100 纳斯达克100
ETF 1000 1.5000 -1505.00 5.00 0.00 0.00 7790.00
第 1 页 共 2 页
发生日期 买卖类别 证券代码 证券名称 成交数量 成交价格 总发生金额 手续费 印花税 过户费 资金余额
20250304 证券买入 000002 万  科Ａ 100 7.0000 -705.00 5.00 0.00 0.00 9295.00
20250303 天天宝赎回 0 0.0000 10000.00 0.00 0.00 0.00 10000.00",
    );
    assert_eq!(
        told(&statement),
        [
            "03-04 000002.SZ buy 100 700 5",
            "03-05 513100.SH buy 1000 1500 5",
            "03-05 513100.SH sell 500 800 5"
        ]
    );
    let names: Vec<_> = statement.lines.iter().map(|line| line.name.as_deref().unwrap()).collect();
    assert_eq!(names, ["万科A", "纳斯达克100ETF", "纳斯达克100ETF"]);
    assert_eq!((cash(&statement), statement.warnings), (vec![dec!(10000)], vec![]));
}

#[test]
fn futu_books_each_fill_at_the_exchanges_time_and_no_cancelled_order() {
    let statement = read(
        "\u{feff}方向,代码,名称,交易状态,已成交@均价,下单时间,市场,成交数量,成交价格,成交时间,合计费用
卖出,AAPL,苹果,已撤单,40@210,2025/03/05 22:00:00 (香港),美股,40,210,2025/03/06 01:00:00 (香港),2.1
买入,AAPL,苹果,下单失败,0@0.00,2025/03/05 09:00:00 (美东),美股,,,,
卖空,AAPL250321C250000,AAPL 250321 250.00C,全部成交,1@2,2025/03/04 09:00:00 (美东),美股,1,2,2025/03/04 09:40:00 (美东),2
买入,AAPL,苹果,全部成交,\"1,200@200.25\",2025/03/02 20:00:00 (美东),美股,\"1,000\",200,2025/03/03 09:31:05 (美东),12
,,,,,,,200,201.5,2025/03/03 09:31:07 (美东),
买入,700,腾讯控股,全部成交,100@400,2025/02/28 09:00:00 (香港),港股,100,400,2025/02/28 09:30:01 (香港),60",
    );
    assert_eq!(
        told(&statement),
        [
            "02-28 00700.HK buy 100 40000 60",
            "03-03 AAPL.US buy 1000 200000 12",
            "03-03 AAPL.US buy 200 40300 0",
            "03-05 AAPL.US sell 40 8400 2.1",
        ]
    );
    assert_eq!(passed_over(&statement), [3, 4]);
}

#[test]
fn an_ibkr_activity_statement_gives_orders_dividends_splits_and_cash() {
    let statement = read(
        r#"Statement,Header,Field Name,Field Value
Statement,Data,Period,"March 1, 2025 - March 31, 2025"
Account Information,Header,Field Name,Field Value
Account Information,Data,Account,U7654321
Trades,Header,DataDiscriminator,Asset Category,Currency,Symbol,Date/Time,Quantity,T. Price,C. Price,Proceeds,Comm/Fee,Basis,Code
Trades,Data,Order,Stocks,HKD,700,"2025-03-02, 20:30:05",100,400,401,-40000,-58,40058,O
Trades,Data,Order,Stocks,USD,BRK B,"2025-03-03, 09:31:05","2,000",500,501,-1000000,-10,1000010,O
Trades,Data,Trade,Stocks,USD,BRK B,"2025-03-03, 09:31:05","2,000",500,501,-1000000,-10,1000010,O
Trades,Data,Order,Stocks,USD,BRK B,"2025-03-04, 10:00:00","-1,000",510,501,510000,0.25,-500005,C
Trades,Data,ClosedLot,Stocks,USD,BRK B,2025-03-03,"1,000",500,,,,500005,ST
Trades,SubTotal,,Stocks,USD,BRK B,,"1,000",,,-490000,-9.75,,
Trades,Header,DataDiscriminator,Asset Category,Currency,Symbol,Date/Time,Quantity,T. Price,,Proceeds,Comm in USD,,Code
Trades,Data,Order,Forex,HKD,USD.HKD,"2025-03-02, 20:00:00","-6,000",7.8,,46800,-2,,
Deposits & Withdrawals,Header,Currency,Settle Date,Description,Amount
Deposits & Withdrawals,Data,USD,2025-03-01,Electronic Fund Transfer,1100000
Deposits & Withdrawals,Data,Total,,,1100000
Dividends,Header,Currency,Date,Description,Amount
Dividends,Data,USD,2025-03-10,BRK B(US0000000001) Cash Dividend USD 0.10 per Share,100
Dividends,Data,Total in USD,,,100
Withholding Tax,Header,Currency,Date,Description,Amount,Code
Withholding Tax,Data,USD,2025-03-10,BRK B(US0000000001) Cash Dividend USD 0.10 per Share - US Tax,-10,
Corporate Actions,Header,Asset Category,Currency,Report Date,Date/Time,Description,Quantity,Proceeds,Value,Code
Corporate Actions,Data,Stocks,USD,2025-03-21,"2025-03-20, 20:25:00","BRK B(US0000000001) Split 4 for 1 (BRK B)",3000,0,0,
Corporate Actions,Data,Total,,,,,,0,0,"#,
    );
    assert_eq!(
        told(&statement),
        [
            "03-03 00700.HK buy 100 40000 58",
            "03-03 BRK.B.US buy 2000 1000000 10",
            "03-04 BRK.B.US sell 1000 510000.25 0",
            "03-10 BRK.B.US dividend 100",
            "03-10 BRK.B.US tax 10",
            "03-20 BRK.B.US bonus 3000",
        ]
    );
    assert_eq!((cash(&statement), passed_over(&statement)), (vec![dec!(1100000)], vec![13]));
}

#[test]
fn ibkr_in_chinese_says_code_twice() {
    let statement = read(
        r#"交易,Header,DataDiscriminator,资产分类,货币,代码,日期/时间,数量,交易价格,收盘价格,收益,佣金/税,代码
交易,Data,订单,股票,USD,MSFT,"2025-03-03, 09:31:05",2.5,400,401,-1000,-1,O"#,
    );
    assert_eq!(told(&statement), ["03-03 MSFT.US buy 2.5 1000 1"]);
}

#[test]
fn a_flex_query_without_symbols_gives_holdings_that_have_no_price() {
    let statement = read(
        "Buy/Sell,TradeDate,ISIN,Quantity,TradePrice,TradeMoney,CurrencyPrimary,IBCommission
BUY,20250303,US0000000001,10,200,2000,USD,-1
SELL,20250304,US0000000001,-4,210,-840,USD,-1.02
BUY,20250304,DE0000000001,5,100,500,EUR,-3",
    );
    assert_eq!(
        told(&statement),
        [
            "03-03 unlisted:US0000000001 buy 10 2000 1",
            "03-04 unlisted:US0000000001 sell 4 840 1.02"
        ]
    );
    assert_eq!((passed_over(&statement), statement.warnings.len()), (vec![4], 1));
}

#[test]
fn balances_order_a_day_without_times_and_show_a_missing_row() {
    let statement = read(
        "发生日期,操作,证券代码,成交数量,成交价格,发生金额,资金余额
20250303,买入,600000,200,10,-2005,7995
20250304,买入,600000,100,12,-1205,7884
20250304,卖出,600000,100,11,1094,9089
20250305,买入,600000,100,10,-1005,5000",
    );
    assert_eq!(statement.lines.iter().map(|line| line.row).collect::<Vec<_>>(), [2, 4, 3, 5]);
    assert!(statement.warnings[0].contains("1 处资金余额与发生金额接不上（如第 5 行）"));
}

#[test]
fn an_unfilled_order_is_not_booked_at_the_quantity_that_was_ordered() {
    let statement =
        read("方向,代码,价格,数量,交易状态,成交数量,成交价格,成交时间\n买入,AAPL,200,10,已撤单,,,");
    assert_eq!((statement.lines.len(), passed_over(&statement)), (0, vec![2]));
}
