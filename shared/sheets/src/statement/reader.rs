//! From a table's rows to records. A row that may be a transaction is read or reported, never skipped.

use rust_decimal::Decimal;
use xclaw_finance::Currency;
use xclaw_finance::ledger::Asset;

use super::asset::{self, Assets};
use super::cells::Cells;
use super::columns::{Columns, Field, is_header, simplified};
use super::ibkr::{self, Section};
use super::operation::{CANCELLED, NOT_STOCK, Operation, REPO};
use super::record::{Balance, Effect, Findings, Record};
use super::{effect, moment, pasted};
use crate::SheetError;
use crate::date::{self, Order};
use crate::number::{self, Mark};
use crate::table::{Row, Table};

const TOTALS: [&str; 8] = ["合计", "总计", "小计", "总数", "汇总", "Total", "TOTAL", "Sum"];
const UNFILLED: [&str; 10] =
    ["撤", "废", "失败", "失效", "未", "等待", "删除", "cancel", "fail", "pending"];

/// The rows under one header.
struct Block {
    columns: Columns,
    section: Section,
    rows: Vec<Row>,
}

/// `may_be_cut` says that the file does not end in a line break.
pub(super) fn records(
    table: Table,
    may_be_cut: bool,
    findings: &mut Findings,
) -> Result<Vec<Record>, SheetError> {
    let may_be_cut = may_be_cut && table.separator.is_some();
    let blocks = blocks(table)?;
    let figures = blocks.iter().flat_map(|block| {
        let at =
            [Field::Price, Field::Gross, Field::Net].map(|field| block.columns.at(field)).concat();
        block
            .rows
            .iter()
            .take(2000)
            .flat_map(move |row| at.clone().into_iter().map(|at| row.cell(at)))
    });
    let mark = Mark::of(figures);
    let mut rows = Vec::new();
    for (block, number) in blocks.iter().zip(1..) {
        let transactions = transactions(block, mark);
        check_fills(&transactions, findings);
        if may_be_cut
            && number == blocks.len()
            && let [.., above, last] = &transactions[..]
        {
            let reaches = |cells: &Cells| cells.row.cells().len() >= block.columns.header.width();
            if reaches(above) && !reaches(last) && last.order.is_none() {
                findings.fault(last.row.number, "不完整，文件可能被截断了");
            }
        }
        rows.extend(transactions.into_iter().map(|cells| (block.section, cells)));
    }
    let has_orders = rows.iter().any(|(_, cells)| ibkr::is_order(cells));
    rows.retain(|(_, cells)| !ibkr::is_repetition(cells, has_orders));

    let dates = rows.iter().filter_map(|(_, cells)| Some(moment::date_cell(cells)?.1));
    let order = moment::date_order(dates).ok_or_else(|| {
        SheetError::file("分不清日期里年、月、日的顺序，请改写成 2026-03-02 的形式")
    })?;
    let mut assets = Assets::default();
    for (_, cells) in &rows {
        if let Ok(operation) = operation(cells) {
            assets.notice(cells, operation);
        }
    }
    let is_signed = rows
        .iter()
        .any(|(_, cells)| matches!(cells.number(Field::Net), Ok(Some(net)) if net < Decimal::ZERO));
    let mut reader = Reader { assets, order, is_signed, findings };
    let mut records = Vec::with_capacity(rows.len());
    for (section, cells) in &rows {
        match reader.record(*section, cells) {
            Ok(record) => records.push(record),
            Err(why) => reader.findings.fault(cells.row.number, why),
        }
    }
    Ok(records)
}

fn blocks(table: Table) -> Result<Vec<Block>, SheetError> {
    let is_ibkr = ibkr::is_header(&table.header);
    let (mut blocks, mut section) = (Vec::<Block>::new(), None);
    for row in std::iter::once(table.header).chain(table.rows) {
        // Looking for figures first spares nearly every row the search for headings.
        let has_figures = || row.cells().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
        let starts_block = if is_ibkr {
            ibkr::is_header(&row)
        } else {
            blocks.is_empty() || !has_figures() && is_header(&row)
        };
        if starts_block {
            let columns = Columns::of(&row);
            if !is_ibkr && let Some(name) = columns.missing() {
                return Err(SheetError::row(row.number, format!("的表头缺少“{name}”列")));
            }
            section = if is_ibkr { ibkr::section(&row) } else { Some(Section::Trades) };
            blocks.extend(section.map(|section| Block { columns, section, rows: Vec::new() }));
        } else if section.is_some()
            && (!is_ibkr || row.cell(1) == "Data")
            && let Some(block) = blocks.last_mut()
        {
            block.rows.push(row);
        }
    }
    if table.separator == Some(' ') {
        for block in &mut blocks {
            block.rows = pasted::aligned(&block.columns, std::mem::take(&mut block.rows));
        }
    }
    Ok(blocks)
}

fn transactions(block: &Block, mark: Mark) -> Vec<Cells<'_>> {
    let (mut transactions, mut order) = (Vec::new(), None);
    for row in &block.rows {
        let mut cells = Cells { row, order: None, columns: &block.columns, mark };
        if is_furniture(&cells) {
            continue;
        }
        let is_bare = cells.text(Field::Operation).is_empty() && cells.text(Field::Code).is_empty();
        if is_bare && block.columns.has(Field::Filled) {
            cells.order = order;
        } else {
            order = Some(row);
        }
        transactions.push(cells);
    }
    transactions
}

/// A total, a remark or a footer. A row with a date, a known word or figures is none of those.
fn is_furniture(cells: &Cells) -> bool {
    let dated = moment::date_cell(cells).map_or("", |(_, cell)| cell);
    if Operation::named(cells.text(Field::Operation)).is_some()
        || Order::ALL.iter().any(|&order| date::read(dated, order).is_some())
            && cells.row.width() > 1
    {
        return false;
    }
    let is_total = cells.row.cells().any(|cell| TOTALS.iter().any(|word| cell.starts_with(word)));
    let figures = [Field::Shares, Field::Price, Field::Gross, Field::Net];
    // One figure may be a page number.
    is_total
        || figures.iter().filter(|&&field| matches!(cells.number(field), Ok(Some(_)))).count() < 2
}

/// 富途 states each order's filled quantity, which its rows must add up to.
fn check_fills(rows: &[Cells], findings: &mut Findings) {
    for order in rows.chunk_by(|_, next| next.order.is_some()) {
        let first = &order[0];
        let stated = first.text(Field::Filled).split('@').next().unwrap_or_default();
        let Ok(Some(stated)) = number::read(stated, first.mark) else { continue };
        let sum: Decimal = order.iter().filter_map(|fill| fill.number(Field::Shares).ok()?).sum();
        if sum.abs() != stated.abs() && !asset::is_option(asset::code(first)) {
            let why = format!("但各笔成交合计 {sum} 股；文件可能缺行或被重新排序了");
            findings.fault(first.row.number, first.fault_in(Field::Filled, &why));
        }
    }
}

fn operation(cells: &Cells) -> Result<Operation, String> {
    let code = asset::code(cells);
    if asset::is_repo(code) {
        return Ok(Operation::PassOver(REPO));
    }
    if asset::is_option(code) || !ibkr::is_stock(cells) {
        return Ok(Operation::PassOver(NOT_STOCK));
    }
    let status = simplified(&cells.text(Field::Status).to_lowercase());
    // An order that was cancelled after a fill still has that fill.
    if UNFILLED.iter().any(|word| status.contains(word))
        && (cells.nonzero(Field::Shares)?.is_none() || cells.nonzero(Field::Price)?.is_none())
    {
        return Ok(Operation::PassOver(CANCELLED));
    }
    if cells.currency().is_err_and(|code| code.len() == 3 && code.is_ascii()) {
        return Ok(Operation::PassOver("人民币、港元、美元以外的币种"));
    }
    if !cells.columns.has(Field::Operation) {
        let selling = cells.number(Field::Shares)?.is_some_and(|shares| shares.is_sign_negative());
        return Ok(if selling { Operation::Sell } else { Operation::Buy });
    }
    match cells.text(Field::Operation) {
        "" => Err("缺少操作（买入、卖出等）".into()),
        word => Operation::named(word).ok_or_else(|| {
            let why = "无法识别；请改成证券买入、证券卖出、红利入账等已知的写法，与持仓无关的话就删去这一行";
            cells.fault_in(Field::Operation, why)
        }),
    }
}

struct Reader<'a> {
    assets: Assets<'a>,
    order: Order,
    /// Whether the file gives money that leaves a minus sign.
    is_signed: bool,
    findings: &'a mut Findings,
}

impl Reader<'_> {
    fn record(&mut self, section: Section, cells: &Cells) -> Result<Record, String> {
        let row = cells.row.number;
        if cells.row.width() > cells.columns.header.cells().len() {
            return Err("列比表头多；带千分位逗号的数字需要加引号".into());
        }
        let currency = cells.currency().ok().flatten().unwrap_or(Currency::Cny);
        let effect = match (section, operation(cells)) {
            (_, Ok(Operation::PassOver(why))) => Effect::PassedOver(why),
            (Section::Trades, Ok(Operation::DividendTax))
                if self.is_signed && cells.number(Field::Net)? > Some(Decimal::ZERO) =>
            {
                return Err(cells.fault_in(
                    Field::Net,
                    "扣税却是收入；是退税请把操作改成“红利入账”，否则请加上负号",
                ));
            }
            (Section::Trades, operation) => {
                effect::of(cells, operation?, &self.assets, self.findings)?
            }
            (Section::Payments, _) => ibkr::payment(cells, currency)?,
            (Section::Cash, _) => effect::of(cells, Operation::Cash, &self.assets, self.findings)?,
            (Section::CorporateActions, _) => ibkr::corporate_action(cells)?,
            (Section::Transfers, _) => {
                return Err(
                    "是转仓，文件里没有它的成本；请删去这一行，用 portfolio_manage 手工记录".into(),
                );
            }
        };
        let (mut date, mut time) = match (moment::read(cells, self.order), &effect) {
            // A cancelled order has no time of its fill.
            (Err(_), Effect::PassedOver(_)) => (jiff::civil::Date::MIN, None),
            (moment, _) => moment?,
        };
        if let (Effect::Holding(Asset::Listed(symbol), _), Some(time)) = (&effect, &mut time) {
            (date, *time) = moment::at_exchange(cells, date, *time, symbol.market());
        }
        let figure = |field| cells.number(field).ok().flatten();
        let balance = figure(Field::Balance).zip(figure(Field::Net));
        let balance = balance.map(|(after, net)| Balance { currency, before: after - net, after });
        Ok(Record { row, date, time, name: cells.name(), effect, balance })
    }
}
