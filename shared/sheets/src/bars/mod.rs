//! Daily bars from akshare, Yahoo, 通达信, Excel and their like.

mod columns;
mod volume;

use jiff::civil::Date;
use rust_decimal::Decimal;
use xclaw_core::text;
use xclaw_finance::{Bar, BarFault};

use self::columns::{Columns, is_header};
use crate::SheetError;
use crate::date::{self, Order};
use crate::number::{self, Mark};
use crate::table::{Row, Table};

/// 通达信 can leave its header out. Its columns are fixed, and it signs the file's last line.
const TDX_HEADER: &str = "日期\t开盘\t最高\t最低\t收盘\t成交量\t成交额\n";
const TOTALS: [&str; 7] = ["合计", "总计", "小计", "平均", "total", "sum", "average"];

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SavedBars {
    /// Oldest first, one for each date, and never empty.
    pub bars: Vec<Bar>,
    /// The security's name, where the file gives it.
    pub name: Option<String>,
    /// What was assumed, converted or left out, in Chinese.
    pub notes: Vec<String>,
}

/// Reads one security's daily bars. A row that may be a bar is read or refused, never skipped.
pub fn read_bars(file: &[u8]) -> Result<SavedBars, SheetError> {
    let table = table(file)?;
    let columns = Columns::of(&table.header)?;
    let price_cells = table.rows.iter().flat_map(|row| columns.prices.map(|at| row.cell(at)));
    let reader = Reader { header: &table.header, mark: Mark::of(price_cells), columns };
    let dated: Vec<_> = table.rows.iter().filter(|row| !reader.is_furniture(row)).collect();
    reader.check_one_security(&dated)?;
    let order = reader.date_order(&dated)?;

    let (mut rows, mut idle) = (Vec::new(), 0);
    for row in &dated {
        match reader.bar(row, order)? {
            Some(bar) => rows.push((row.number, bar)),
            None => idle += 1,
        }
    }
    let rows = one_a_day(rows)?;
    let (unit, unit_note) = volume::unit(&reader.columns, &rows);
    let bars = rows
        .into_iter()
        .map(|(bar, volume)| Bar { volume: volume.map(|v| (v * unit).round() as u64), ..bar });

    let notes = [
        reader.columns.adjusted_close.map(|_| "价格已按 Adj Close 列等比复权。".into()),
        table
            .titles
            .iter()
            .any(|title| title.contains("不复权"))
            .then(|| "文件标明“不复权”，除权除息日会出现虚假的涨跌。".into()),
        unit_note.map(String::from),
        (idle > 0).then(|| format!("有 {idle} 行没有价格，已当作停牌略过。")),
    ];
    let named = reader.columns.name.zip(dated.last()).map(|(at, row)| row.cell(at));
    let name = named
        .or_else(|| table.titles.iter().find_map(|title| name_in(title)))
        .filter(|name| !name.is_empty());
    Ok(SavedBars {
        bars: bars.collect(),
        name: name.map(|name| text::abridge(name, 40).into_owned()),
        notes: notes.into_iter().flatten().collect(),
    })
}

fn table(file: &[u8]) -> Result<Table, SheetError> {
    if let Some(table) = Table::read(file, &is_header)? {
        return Ok(table);
    }
    let signed = text::decode(file).filter(|text| text.trim_end().ends_with("通达信"));
    let table =
        signed.map(|text| Table::read(format!("{TDX_HEADER}{text}").as_bytes(), &is_header));
    let mut table = table.transpose()?.flatten().ok_or_else(|| {
        SheetError::file(
            "找不到表头：需要日期、开盘、最高、最低、收盘（或 date、open、high、low、close）这几列",
        )
    })?;
    table.rows.iter_mut().for_each(|row| row.number -= 1);
    Ok(table)
}

/// 通达信's title is `600519 贵州茅台 日线 前复权`.
fn name_in(title: &str) -> Option<&str> {
    let (code, name) = title.split_once(" 日线")?.0.split_once(' ')?;
    code.bytes().all(|b| b.is_ascii_alphanumeric()).then_some(name.trim())
}

struct Reader<'a> {
    header: &'a Row,
    columns: Columns,
    mark: Mark,
}

impl Reader<'_> {
    /// Whether a row is a second header, a remark, a total or a footer. One with a date or with
    /// prices is none of those, however damaged the rest of it is.
    fn is_furniture(&self, row: &Row) -> bool {
        let label = row.text().to_lowercase();
        let is_date = |cell| Order::ALL.iter().any(|&order| date::read(cell, order).is_some());
        let is_number =
            |at: &&usize| matches!(number::read(row.cell(**at), self.mark), Ok(Some(_)));
        let prices = self.columns.prices.iter().filter(is_number).count();
        let dated = row.cell(self.columns.date);
        if is_date(dated) {
            // Yahoo's page lists these among the bars.
            return prices == 0 && (label.ends_with("dividend") || label.contains("stock split"));
        }
        let is_total = |text: &str| TOTALS.iter().any(|word| text.starts_with(word));
        prices < 2 || is_total(&label) || is_total(&dated.to_lowercase())
    }

    fn check_one_security(&self, rows: &[&Row]) -> Result<(), SheetError> {
        let Some((at, first)) = self.columns.code.zip(rows.first()) else { return Ok(()) };
        let code = |row: &Row| row.cell(at).trim_start_matches('0').to_uppercase();
        match rows.iter().find(|row| !row.cell(at).is_empty() && code(row) != code(first)) {
            Some(row) => Err(self.fault(row, at, "与前面的不同；一个文件只能有一只证券")),
            None => Ok(()),
        }
    }

    /// The one order in which every date exists and neighbouring rows are days apart.
    fn date_order(&self, rows: &[&Row]) -> Result<Order, SheetError> {
        let dates = |order| {
            rows.iter().filter_map(move |row| date::read(row.cell(self.columns.date), order))
        };
        let mut readings = Order::ALL.map(|order| (order, dates(order).collect::<Vec<_>>()));
        readings.sort_by_key(|(_, dates)| (std::cmp::Reverse(dates.len()), !is_daily(dates)));
        let [(order, best), others @ ..] = &readings;
        let is_rival = |dates: &Vec<Date>| {
            dates.len() == best.len() && is_daily(dates) == is_daily(best) && dates != best
        };
        match rows.first() {
            Some(row) if others.iter().any(|(_, dates)| is_rival(dates)) => Err(self.fault(
                row,
                self.columns.date,
                "分不清年、月、日的顺序，请改写成 2024-01-02 的形式",
            )),
            _ => Ok(*order),
        }
    }

    /// The bar and its volume in the file's own unit, or `None` for a day with no prices at all.
    fn bar(&self, row: &Row, order: Order) -> Result<Option<(Bar, Option<f64>)>, SheetError> {
        let columns = &self.columns;
        if row.width() > self.header.cells().count() {
            return Err(SheetError::row(row.number, "的列比表头多；带千分位逗号的数字需要加引号"));
        }
        let date = date::read(row.cell(columns.date), order)
            .ok_or_else(|| self.fault(row, columns.date, "不是日期"))?;
        if columns.prices.iter().any(|&at| at >= row.cells().count()) && row.width() > 1 {
            return Err(SheetError::row(row.number, "不完整，文件可能被截断了"));
        }
        let optional = |at: Option<usize>| at.map_or(Ok(None), |at| self.number(row, at));
        let (volume, amount) = (optional(columns.volume)?, optional(columns.amount)?);
        let [open, high, low, close] = columns.prices.map(|at| self.number(row, at));
        let prices = [open?, high?, low?, close?];
        let is_nothing = |value: &Option<f64>| value.is_none_or(|value| value == 0.0);
        // Some sources repeat the last close on a day without trading, and leave the rest out.
        if prices[..3].iter().all(is_nothing)
            && is_nothing(&volume)
            && (is_nothing(&prices[3]) || volume.is_some())
        {
            return Ok(None);
        }
        let price = |which: usize| {
            prices[which].ok_or_else(|| self.fault(row, columns.prices[which], "缺少价格"))
        };
        let factor = match columns.adjusted_close {
            Some(at) => {
                self.number(row, at)?.ok_or_else(|| self.fault(row, at, "缺少价格"))? / price(3)?
            }
            None => 1.0,
        };
        let [open, high, low, close] =
            [price(0)?, price(1)?, price(2)?, price(3)?].map(|price| price * factor);
        let amount = amount.map(|amount| amount * columns.amount_unit);
        let bar = Bar { date, open, high, low, close, volume: None, amount };
        bar.check().map_err(|fault| {
            let why = match fault {
                BarFault::Price => "的价格不是正数",
                BarFault::HighBelowLow => "的最高价低于最低价",
                BarFault::OutsideRange => "的开盘价或收盘价不在最低价和最高价之间",
            };
            SheetError::row(row.number, why)
        })?;
        Ok(Some((bar, volume)))
    }

    fn number(&self, row: &Row, at: usize) -> Result<Option<f64>, SheetError> {
        match number::read(row.cell(at), self.mark) {
            Ok(Some(value)) if value < Decimal::ZERO => {
                Err(self.fault(row, at, "不能是负数（加减法复权会产生负价格，请改用等比复权）"))
            }
            // Through its digits, so that it is the float nearest to what was written.
            Ok(value) => Ok(value.and_then(|value| value.to_string().parse().ok())),
            Err(_) => Err(self.fault(row, at, "不是数字")),
        }
    }

    fn fault(&self, row: &Row, at: usize, why: &str) -> SheetError {
        SheetError::cell(row.number, self.header.cell(at), row.cell(at), why)
    }
}

/// Whether most dates, in order of time, are within a long weekend of the one before.
fn is_daily(dates: &[Date]) -> bool {
    let mut dates = dates.to_vec();
    dates.sort_unstable();
    let close = dates.windows(2).filter(|pair| (pair[1] - pair[0]).get_days() <= 4).count();
    close * 2 >= dates.len().saturating_sub(1)
}

type Unscaled = (Bar, Option<f64>);

/// Sorts by date, and drops exact repeats.
fn one_a_day(mut rows: Vec<(usize, Unscaled)>) -> Result<Vec<Unscaled>, SheetError> {
    rows.sort_by_key(|(_, (bar, _))| bar.date);
    rows.dedup_by(|later, earlier| later.1 == earlier.1);
    if let Some([(first, _), (second, (bar, _))]) =
        rows.windows(2).find(|pair| pair[0].1.0.date == pair[1].1.0.date)
    {
        return Err(SheetError::row(
            *second,
            format!("与第 {first} 行都是 {}，数值却不同；这里需要日线", bar.date),
        ));
    }
    let dates: Vec<_> = rows.iter().map(|(_, (bar, _))| bar.date).collect();
    match dates.len() {
        0 => Err(SheetError::file("表头下面没有行情数据")),
        5.. if !is_daily(&dates) => {
            Err(SheetError::file("相邻日期大多相隔 5 天以上，像是周线或月线；这里需要日线"))
        }
        _ => Ok(rows.into_iter().map(|(_, row)| row).collect()),
    }
}
