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
const TOTALS: [&str; 8] = ["合计", "总计", "小计", "平均", "total", "subtotal", "sum", "average"];
const FILE_BYTES: usize = 20 << 20;
/// A day's volume beyond this is no volume, and a cast would make one up.
const MOST_SHARES: f64 = 1e17;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SavedBars {
    /// Oldest first, one for each date, and never empty.
    pub bars: Vec<Bar>,
    /// The security's code as the file writes it, perhaps without its leading zeros.
    pub code: Option<String>,
    /// The security's newest name, where the file gives one.
    pub name: Option<String>,
    /// Nothing in the file tells shares from lots, and its volumes were taken as shares.
    pub volume_unit_assumed: bool,
    /// What was assumed, converted or left out, in Chinese.
    pub notes: Vec<String>,
}

/// Reads one security's daily bars. A row that may be a bar is read or refused, never skipped.
pub fn read_bars(file: &[u8]) -> Result<SavedBars, SheetError> {
    let table = table(file)?;
    let columns = Columns::of(&table.header)?;
    let price_cells = table.rows.iter().flat_map(|row| columns.prices.map(|at| row.cell(at)));
    let reader = Reader { header: &table.header, mark: Mark::of(price_cells), columns };
    let dated = reader.dated(&table.rows)?;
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
    let found = volume::unit(&reader.columns, &rows);
    let (unit, unit_note) = found.unwrap_or((1.0, None));
    let bars = rows.into_iter().map(|(bar, volume)| {
        // A price cannot move without a trade, so there 0 stands for a volume that is not known.
        let volume = volume.filter(|volume| *volume > 0.0 || bar.high <= bar.low);
        let shares = volume.map(|volume| volume * unit).filter(|shares| *shares < MOST_SHARES);
        Bar { volume: shares.map(|shares| shares.round() as u64), ..bar }
    });
    let bars: Vec<_> = bars.collect();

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
    let newest = |column: Option<usize>| {
        let at = column?;
        let filled = dated.iter().filter(|row| !row.cell(at).is_empty());
        let row = filled.max_by_key(|row| date::read(row.cell(reader.columns.date), order))?;
        Some(row.cell(at))
    };
    let (code, name) = table.titles.iter().find_map(|title| security_in(title)).unzip();
    let shown = |text: Option<&str>| {
        text.filter(|text| !text.is_empty()).map(|text| text::abridge(text, 40).into_owned())
    };
    Ok(SavedBars {
        code: shown(newest(reader.columns.code).or(code)),
        name: shown(newest(reader.columns.name).or(name)),
        volume_unit_assumed: found.is_none() && bars.iter().any(|bar| bar.volume > Some(0)),
        bars,
        notes: notes.into_iter().flatten().collect(),
    })
}

fn table(file: &[u8]) -> Result<Table, SheetError> {
    if file.len() > FILE_BYTES {
        return Err(SheetError::TooLarge(format!("{} MiB ", FILE_BYTES >> 20)));
    }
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
fn security_in(title: &str) -> Option<(&str, &str)> {
    let (code, name) = title.split_once(" 日线")?.0.split_once(' ')?;
    code.bytes().all(|b| b.is_ascii_alphanumeric()).then_some((code, name.trim()))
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
        let is_number =
            |at: &&usize| matches!(number::read(row.cell(**at), self.mark), Ok(Some(_)));
        let prices = self.columns.prices.iter().filter(is_number).count();
        let dated = row.cell(self.columns.date);
        if is_date(dated) {
            // Yahoo's page lists these among the bars.
            return prices == 0 && (label.ends_with("dividend") || label.contains("stock split"));
        }
        prices < 2 || self.is_total(row)
    }

    fn is_total(&self, row: &Row) -> bool {
        let labels = [row.text().as_str(), row.cell(self.columns.date)].map(str::to_lowercase);
        labels.iter().any(|label| TOTALS.iter().any(|word| label.starts_with(word)))
    }

    /// The rows that should be bars. One that is too damaged to look like a bar is refused.
    fn dated<'r>(&self, rows: &'r [Row]) -> Result<Vec<&'r Row>, SheetError> {
        let (furniture, dated): (Vec<_>, Vec<_>) =
            rows.iter().partition(|row| self.is_furniture(row));
        if let Some(row) = rows.iter().find(|row| !is_remark(row) && is_unsplit(row)) {
            return Err(SheetError::row(row.number, "的分隔符与表头的不同"));
        }
        let number = |row: Option<&&Row>| row.map_or(0, |row| row.number);
        let among_bars = number(dated.first())..number(dated.last());
        let is_lost = |row: &&Row| {
            let date = row.cell(self.columns.date);
            let holds_data = match among_bars.contains(&row.number) {
                true => row.text().contains(|c: char| c.is_ascii_digit() || c == '#'),
                false => row.width() > 4 && date.starts_with(|c: char| c.is_ascii_digit()),
            };
            holds_data && !(is_date(date) || is_header(row) || is_remark(row) || self.is_total(row))
        };
        match furniture.into_iter().find(is_lost) {
            Some(row) => Err(self.fault(row, self.columns.date, "不是日期")),
            None => Ok(dated),
        }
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

fn is_date(cell: &str) -> bool {
    Order::ALL.iter().any(|&order| date::read(cell, order).is_some())
}

/// Excel's errors start with `#` too.
fn is_remark(row: &Row) -> bool {
    let first = row.cell(0);
    let is_error = first.starts_with("#N/A") || (first.is_ascii() && first.ends_with(['!', '?']));
    let is_overflow = row.width() > 1 && first.len() > 1 && first.bytes().all(|b| b == b'#');
    first.starts_with('#') && !is_error && !is_overflow
}

/// Whether a date and its prices stand in one cell, because the row has another separator.
fn is_unsplit(row: &Row) -> bool {
    let parts = row.cell(0).split([';', '|', ',', ' ']);
    let figures = parts.filter(|part| part.starts_with(|c: char| c.is_ascii_digit())).count();
    let dated = row.cell(0).split_once([';', '|']).is_some_and(|(first, _)| is_date(first));
    figures >= 5 || dated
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
