//! Which column holds what, by its name.

use crate::SheetError;
use crate::table::Row;

const DATE: &[&str] = &[
    "date",
    "日期",
    "交易日期",
    "交易日",
    "tradedate",
    "tradingday",
    "day",
    "datetime",
    "timestamp",
    "时间",
    "交易时间",
    "time",
];
/// What pandas and yfinance write above a column of dates.
const INDEX: &[&str] = &["", "price", "index", "unnamed0"];
const OPEN: &[&str] = &["open", "开盘", "开盘价", "今开", "openprice", "開盤", "開盤價", "o"];
const HIGH: &[&str] = &["high", "最高", "最高价", "highprice", "最高價", "高", "h"];
const LOW: &[&str] = &["low", "最低", "最低价", "lowprice", "最低價", "低", "l"];
const CLOSE: &[&str] =
    &["close", "收盘", "收盘价", "closeprice", "closelast", "收盤", "收盤價", "今收", "last", "c"];
const ADJUSTED: &[&str] = &["adjclose", "adjustedclose"];
const VOLUME: &[&str] = &["volume", "成交量", "vol", "总手", "成交股数", "交易量", "总量", "v"];
const AMOUNT: &[&str] = &["amount", "成交额", "成交金额", "金额", "成交額", "money"];
const CODE: &[&str] = &["code", "symbol", "ticker", "tscode", "代码", "股票代码", "证券代码"];
const NAME: &[&str] = &["名称", "股票名称", "证券名称", "证券简称", "name"];

pub(super) struct Columns {
    pub date: usize,
    /// Open, high, low and close.
    pub prices: [usize; 4],
    pub adjusted_close: Option<usize>,
    pub volume: Option<usize>,
    pub amount: Option<usize>,
    pub code: Option<usize>,
    pub name: Option<usize>,
    /// Shares in one unit of volume, where the header says.
    pub volume_unit: Option<f64>,
    pub amount_unit: f64,
    /// Eastmoney's layout, as akshare saves it, which counts mainland volume in lots.
    pub is_eastmoney: bool,
}

/// A header cell's name without case or punctuation, and the unit in brackets after it.
fn split(cell: &str) -> (String, &str) {
    let (name, unit) = cell.split_once(['(', '[']).unwrap_or((cell, ""));
    (name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect(), unit)
}

/// The names are in order of preference.
fn find(header: &Row, names: &[&str]) -> Option<usize> {
    let cells: Vec<_> = header.cells().map(|cell| split(cell).0).collect();
    names.iter().find_map(|name| cells.iter().position(|cell| cell == name))
}

/// Three known names are enough to be sure, and the message can then name the missing ones.
pub(super) fn is_header(row: &Row) -> bool {
    [DATE, OPEN, HIGH, LOW, CLOSE].iter().filter(|names| find(row, names).is_some()).count() >= 3
}

impl Columns {
    pub(super) fn of(header: &Row) -> Result<Self, SheetError> {
        let missing = |name| SheetError::row(header.number, format!("的表头缺少“{name}”列"));
        // investing.com calls the close "Price".
        let close =
            find(header, CLOSE).or_else(|| find(header, DATE).and(find(header, &["price"])));
        let price = |names: &[&str], label| find(header, names).ok_or_else(|| missing(label));
        let prices = [
            price(OPEN, "开盘/open")?,
            price(HIGH, "最高/high")?,
            price(LOW, "最低/low")?,
            close.ok_or_else(|| missing("收盘/close"))?,
        ];
        if let Some(&twice) = prices.iter().find(|&&at| {
            header.cells().filter(|cell| split(cell).0 == split(header.cell(at)).0).count() > 1
        }) {
            let why = format!(
                "的表头有不止一列“{}”；一个文件只能有一只证券的一组价格",
                header.cell(twice)
            );
            return Err(SheetError::row(header.number, why));
        }
        let (volume, amount) = (find(header, VOLUME), find(header, AMOUNT));
        let volume_name = volume.map_or("", |at| header.cell(at));
        // Tushare counts lots and thousands of yuan, and its header does not say so.
        let is_tushare = find(header, &["tscode"]).is_some() && volume_name == "vol";
        let volume_unit = match volume_name {
            name if name.contains('手') || is_tushare => Some(100.0 * scale(name)),
            name if name.contains('股') || name.contains('份') => Some(scale(name)),
            _ => None,
        };
        Ok(Self {
            date: find(header, DATE)
                .or(find(header, INDEX).filter(|&at| at == 0))
                .ok_or_else(|| missing("日期/date"))?,
            prices,
            adjusted_close: find(header, ADJUSTED),
            volume,
            amount,
            code: find(header, CODE),
            name: find(header, NAME),
            volume_unit,
            amount_unit: if is_tushare {
                1e3
            } else {
                scale(amount.map_or("", |at| header.cell(at)))
            },
            is_eastmoney: ["振幅", "涨跌额", "换手率"]
                .iter()
                .all(|name| find(header, &[name]).is_some()),
        })
    }
}

fn scale(cell: &str) -> f64 {
    let scales = [("百万", 1e6), ("万", 1e4), ("亿", 1e8), ("千", 1e3)];
    scales
        .into_iter()
        .find(|(word, _)| split(cell).1.contains(word))
        .map_or(1.0, |(_, scale)| scale)
}
