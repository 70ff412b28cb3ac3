//! What each operation does to a holding or to cash.

use rust_decimal::Decimal;
use xclaw_finance::Currency;
use xclaw_finance::ledger::{Event, Fill};

use super::asset::{self, Assets};
use super::cells::Cells;
use super::columns::Field;
use super::operation::Operation;
use super::record::{Effect, Findings, Payment};
use super::{amounts, ibkr};

const SHORT: &str = "是融券或卖空，账本不记录空头；请删去这一行和对应的平仓记录";
const NO_COST: &str = "转入的股份没有成本；请在这一行的成交价格里填上每股成本";

pub(super) fn of(
    cells: &Cells,
    operation: Operation,
    assets: &Assets,
    findings: &mut Findings,
) -> Result<Effect, String> {
    use Operation::*;
    let currency =
        cells.currency().map_err(|_| cells.fault_in(Field::Currency, "不是认识的币种"))?;
    let cash = |signed: fn(Decimal) -> Decimal| {
        Ok(match amounts::cash(cells)? {
            Some(amount) => Effect::Cash(currency.unwrap_or(Currency::Cny), signed(amount)),
            None => Effect::PassedOver("没有金额的资金记录"),
        })
    };
    let is_nameless = asset::code(cells).is_empty();
    let row = cells.row.number;
    let mut asset = || assets.of(cells, operation, findings);
    let (asset, event) = match operation {
        PassOver(why) => return Ok(Effect::PassedOver(why)),
        Cash | CashIn => return cash(|amount| amount),
        CashOut => return cash(|amount| -amount.abs()),
        DividendTax if is_nameless => return cash(|amount| -amount.abs()),
        Short => return Err(SHORT.into()),
        // A sale that opens a position.
        Sell if ibkr::has_flag(cells, "O") => return Err(SHORT.into()),
        Buy | Sell if ibkr::has_flag(cells, "Ca") => {
            return Err("是被撤销的成交；请删去这一行和它撤销的那一行".into());
        }
        IssuePayment => {
            return Ok(Effect::Payment(Payment {
                code: asset::code(cells).into(),
                shares: cells.nonzero(Field::Shares)?.map(|shares| shares.abs()),
                paid: amounts::cash(cells)?.ok_or("缺少缴款金额")?.abs(),
            }));
        }
        IssueArrival => {
            let shares = amounts::shares(cells, false)?;
            let cost = amounts::cost(cells, shares)?;
            return Ok(Effect::Arrival { asset: asset()?, shares, cost });
        }
        Buy | Subscribe => {
            let asset = asset()?;
            let fill = amounts::fill(cells, &asset, false)?;
            (asset, Event::Buy(fill))
        }
        Sell | Redeem => {
            let asset = asset()?;
            let fill = amounts::fill(cells, &asset, true)?;
            (asset, Event::Sell(fill))
        }
        Mature => {
            let (asset, shares) = (asset()?, amounts::shares(cells, true)?);
            let gross = amounts::payment(cells, &asset)?;
            (asset, Event::Sell(Fill { shares, gross, fee: Decimal::ZERO }))
        }
        Dividend | FundDividend => {
            let asset = asset()?;
            let amount = amounts::payment(cells, &asset)?;
            (asset, Event::Dividend { amount })
        }
        DividendTax => {
            let asset = asset()?;
            let amount = amounts::payment(cells, &asset)?.abs();
            (asset, Event::DividendTax { amount })
        }
        Bonus | Reinvest => (asset()?, Event::Bonus { shares: amounts::shares(cells, false)? }),
        Merge => (asset()?, Event::Merge { shares: amounts::shares(cells, true)? }),
        TransferOut => (asset()?, Event::TransferOut { shares: amounts::shares(cells, true)? }),
        TransferIn | Conversion => {
            let (asset, shares) = (asset()?, amounts::shares(cells, false)?);
            let gross = amounts::cost(cells, shares)?.ok_or(NO_COST)?;
            findings.warn(if operation == Conversion {
                format!("第 {row} 行是转股：股票按转股价计成本，转债的持仓和盈亏请另行核对。")
            } else {
                format!("第 {row} 行转入的股份以该行的价格作为成本，它未必是当初的买入价。")
            });
            (asset, Event::Opening(Fill { shares, gross, fee: Decimal::ZERO }))
        }
    };
    Ok(Effect::Holding(asset, event))
}
