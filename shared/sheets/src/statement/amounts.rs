//! A row's quantity and sums, checked against each other.

use rust_decimal::{Decimal, dec};
use xclaw_finance::ledger::{Asset, Fill};
use xclaw_finance::{Board, Currency, Market};

use super::cells::Cells;
use super::columns::Field;

/// Fees above this share of a trade, and above a broker's minimum, are a misread column.
const MOST_FEE_SHARE: Decimal = dec!(0.05);
const MOST_MINIMUM_FEE: Decimal = dec!(200);

/// `leaving` allows the minus sign that some brokers give to shares that go.
pub(super) fn shares(cells: &Cells, leaving: bool) -> Result<Decimal, String> {
    match cells.nonzero(Field::Shares)? {
        Some(shares) if leaving || shares.is_sign_positive() => Ok(shares.abs()),
        Some(_) => Err(cells.fault_in(Field::Shares, "买入或转入的数量不能是负数")),
        None => Err("缺少成交数量，或数量是 0".into()),
    }
}

/// The cost that a row gives to shares that arrive without a trade.
pub(super) fn cost(cells: &Cells, shares: Decimal) -> Result<Option<Decimal>, String> {
    let by_price = cells.nonzero(Field::Price)?.map(|price| price * shares);
    Ok(by_price.or(cells.nonzero(Field::Gross)?))
}

/// The signed sum of a row that only moves money.
pub(super) fn cash(cells: &Cells) -> Result<Option<Decimal>, String> {
    let nets = nets(cells)?;
    if nets.iter().any(|net| net.abs() != nets[0].abs()) {
        return Err("有两列发生金额，数额不同；请删去不是资金变动的那一列".into());
    }
    nets.into_iter().min().map_or_else(|| cells.nonzero(Field::Gross), |net| Ok(Some(net)))
}

/// A dividend or its tax, in the asset's currency.
pub(super) fn payment(cells: &Cells, asset: &Asset) -> Result<Decimal, String> {
    let amount = cash(cells)?.ok_or("缺少发生金额，或金额是 0")?;
    if is_converted(cells, asset) {
        Ok((amount / rate(cells, None)?).round_dp(2))
    } else {
        Ok(amount)
    }
}

pub(super) fn fill(cells: &Cells, asset: &Asset, selling: bool) -> Result<Fill, String> {
    let mut shares = shares(cells, selling)?;
    let (price, stated) =
        (cells.nonzero(Field::Price)?, cells.nonzero(Field::Gross)?.map(|sum| sum.abs()));
    if price.is_some_and(|price| price.is_sign_negative()) {
        return Err(cells.fault_in(Field::Price, "价格不能是负数"));
    }
    // A subscription or a cancelled order has a quantity and a price, and moves no money.
    let is_zero = |field| matches!(cells.number(field), Ok(Some(sum)) if sum.is_zero());
    let was_cancelled =
        || cells.row.cells().any(|cell| cell.contains("撤单") || cell.contains("废单"));
    if nets(cells)?.is_empty() && (is_zero(Field::Gross) || is_zero(Field::Net) && was_cancelled())
    {
        return Err("的金额是 0，像是没有成交；没有成交请删去这一行，成交了请填上成交金额".into());
    }
    let board = if let Asset::Listed(symbol) = asset { Some(symbol.board()) } else { None };
    let by_price = price.map(|price| price * shares);
    if is_converted(cells, asset) {
        let gross = by_price.ok_or("缺少成交价格")?;
        let rate = rate(cells, stated.and_then(|stated| stated.checked_div(gross)))?;
        let fee = match fee_by_net(cells, gross * rate, selling)? {
            Some(fee) => fee,
            None => listed_fees(cells)?,
        };
        return Ok(Fill { shares, gross, fee: (fee / rate).round_dp(2) });
    }
    if cells.currency().ok().flatten().is_some_and(|stated| stated != asset.currency()) {
        return Err(cells.fault_in(Field::Currency, "不是这只证券的交易币种"));
    }

    let nets = nets(cells)?;
    let gross = match (stated, by_price) {
        (Some(stated), Some(by_price)) => {
            // An average price is rounded, and a fund's sum may include its fee.
            let near = |sum: Decimal| (sum - stated).abs() <= stated * dec!(0.02) + dec!(0.01);
            // Shanghai counts bonds in lots of ten.
            if board == Some(Board::Bond) && near(by_price * Decimal::TEN) {
                shares *= Decimal::TEN;
            } else if !near(by_price) {
                return Err(cells.fault_in(Field::Gross, "与成交数量 × 成交价格不符；数量应以股计"));
            }
            stated
        }
        (Some(stated), None) => stated,
        (None, by_price) => {
            let by_price = by_price.ok_or("缺少成交价格，或价格是 0")?;
            // The cash and the fees give the sum that a rounded average price only comes near.
            let fees = listed_fees(cells)?;
            let by_net =
                nets.first().map(|net| if selling { net + fees } else { net.abs() - fees });
            let near = |sum: &Decimal| (sum - by_price).abs() <= shares * dec!(0.0005);
            by_net
                .filter(|sum| near(sum) && cells.columns.has(Field::Commission))
                .unwrap_or(by_price)
        }
    };
    // A bond's cash includes the interest that has accrued on it.
    if board == Some(Board::Bond)
        && selling
        && let Some(net) = nets.first().filter(|net| **net > gross)
    {
        let fee = listed_fees(cells)?;
        return Ok(Fill { shares, gross: net + fee, fee });
    }
    let fee = match fee_by_net(cells, gross, selling)? {
        Some(fee) => fee,
        None => listed_fees(cells)?,
    };
    // IBKR writes a charge as negative, and now and then pays a rebate.
    match cells.nonzero(Field::Commission)? {
        Some(rebate) if cells.columns.is_ibkr && nets.is_empty() && rebate.is_sign_positive() => {
            let rebate = if selling { rebate } else { -rebate };
            Ok(Fill { shares, gross: gross + rebate, fee: fee - rebate.abs() })
        }
        _ => Ok(Fill { shares, gross, fee }),
    }
}

fn nets(cells: &Cells) -> Result<Vec<Decimal>, String> {
    cells.numbers(Field::Net).filter(|net| !net.as_ref().is_ok_and(Decimal::is_zero)).collect()
}

/// Fee columns overlap, so the change of cash is the better witness. `None` if it shows no fee.
fn fee_by_net(cells: &Cells, gross: Decimal, selling: bool) -> Result<Option<Decimal>, String> {
    let nets = nets(cells)?;
    let fees = nets.iter().map(|net| if selling { gross - net } else { net.abs() - gross });
    let plausible = dec!(-0.01)..=gross * MOST_FEE_SHARE + MOST_MINIMUM_FEE;
    match fees.filter(|fee| plausible.contains(fee)).max() {
        None if !nets.is_empty() => {
            Err(cells.fault_in(Field::Net, "与成交金额和买卖方向对不上；请核对这一行"))
        }
        fee => Ok(fee.map(|fee| fee.round_dp(2)).filter(|fee| *fee > Decimal::ZERO)),
    }
}

fn listed_fees(cells: &Cells) -> Result<Decimal, String> {
    if let Some(total) = cells.nonzero(Field::TotalFee)? {
        return Ok(total.abs());
    }
    let fees = cells.numbers(Field::Commission).take(1).chain(cells.numbers(Field::OtherFee));
    fees.map(|fee| fee.map(|fee| fee.abs())).sum()
}

/// Stock Connect prices in Hong Kong dollars and settles in yuan.
fn is_converted(cells: &Cells, asset: &Asset) -> bool {
    let in_hong_kong = matches!(asset, Asset::Listed(symbol) if symbol.market() == Market::Hk);
    let settled =
        cells.currency().ok().flatten().or(cells.columns.is_mainland.then_some(Currency::Cny));
    in_hong_kong && asset.currency() == Currency::Hkd && settled == Some(Currency::Cny)
}

/// Yuan for one Hong Kong dollar.
fn rate(cells: &Cells, implied: Option<Decimal>) -> Result<Decimal, String> {
    let is_rate = |rate: &Decimal| (dec!(0.5)..dec!(1.5)).contains(rate) && *rate != Decimal::ONE;
    let rate = cells.nonzero(Field::Rate)?.filter(is_rate).or(implied.filter(is_rate));
    rate.ok_or_else(|| "港股以港元计价、以人民币结算，但没有汇率；请加一列“结算汇率”".into())
}
