//! Which security a row is about.

use std::collections::{HashMap, HashSet};

use rust_decimal::{Decimal, dec};
use xclaw_finance::ledger::Asset;
use xclaw_finance::{Board, Currency, Exchange, Market, Spelling, Symbol};

use super::cells::Cells;
use super::columns::{Field, simplified};
use super::operation::Operation;
use super::record::Findings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Place {
    At(Exchange),
    Mainland,
    OffExchange,
}

/// The first that a market's name contains decides, so 沪港通 comes before 沪.
const PLACES: [(Place, &[&str]); 7] = [
    (Place::OffExchange, &["开放式", "场外", "OTC", "开基"]),
    (Place::At(Exchange::HongKong), &["港", "HK"]),
    (Place::At(Exchange::Us), &["美", "US"]),
    (Place::Mainland, &["沪深", "CN"]),
    (Place::At(Exchange::Shanghai), &["沪", "上海", "上A", "上交", "SH"]),
    (Place::At(Exchange::Shenzhen), &["深", "SZ"]),
    (Place::Mainland, &["京", "北交", "股转", "BJ", "A股"]),
];
/// No stock or bond has one of these in its name.
const FUND_WORDS: [&str; 9] =
    ["股票", "混合", "联接", "货币", "债券", "基金", "指数", "QDII", "FOF"];

/// What all the rows of a file say about its codes.
#[derive(Default)]
pub(super) struct Assets<'a> {
    /// By code without its zeros: each place that a row gives it, with the name in that row.
    places: HashMap<&'a str, HashSet<(&'a str, Place)>>,
    /// By code too: the names under which it was traded with 证券买入 or 证券卖出, words of the exchange's alone.
    on_exchange: HashMap<&'a str, HashSet<&'a str>>,
}

impl<'a> Assets<'a> {
    pub(super) fn notice(&mut self, cells: &Cells<'a>, operation: Operation) {
        let code = code(cells);
        if is_number(code)
            && let Some(place) = place(cells, operation)
        {
            let known = self.places.entry(code.trim_start_matches('0')).or_default();
            // A security has few names, and every row of it may search them.
            if known.len() < 16 {
                known.insert((cells.text(Field::Name), place));
                if is_exchange_word(cells) && place != Place::OffExchange {
                    let names = self.on_exchange.entry(code.trim_start_matches('0')).or_default();
                    names.insert(cells.text(Field::Name));
                }
            }
        }
    }

    pub(super) fn of(
        &self,
        cells: &Cells,
        operation: Operation,
        findings: &mut Findings,
    ) -> Result<Asset, String> {
        let code = code(cells);
        let fault = |why| cells.fault_in(Field::Code, why);
        if code.is_empty() {
            return by_isin(cells, findings);
        }
        if !is_number(code) {
            return match Spelling::read(&code.replace(' ', "."), Market::Cn) {
                Ok(Spelling::Exact(symbol)) if symbol.market() == Market::Cn => {
                    Ok(mainland(symbol.code(), Some(symbol.exchange())))
                }
                Ok(Spelling::Exact(symbol) | Spelling::Letters(symbol)) => {
                    Ok(Asset::Listed(symbol))
                }
                _ => Err(fault("不是证券代码")),
            };
        }
        if code.len() > 6 {
            return Err(fault("不是证券代码"));
        }
        let place = match (place(cells, operation), self.elsewhere(cells, operation)) {
            (own, Some(Place::OffExchange)) if self.is_on_exchange(cells, operation) => {
                own.filter(|own| *own != Place::OffExchange).or(Some(Place::Mainland))
            }
            (_, Some(Place::OffExchange)) if stated(cells).is_none() => Some(Place::OffExchange),
            (own, elsewhere) => own.or(elsewhere),
        };
        let padded = format!("{code:0>6}");
        if code.len() < 6 && place == Some(Place::Mainland) {
            findings.warn(format!("代码“{code}”丢了开头的 0，已按 A 股 {padded} 处理。"));
        }
        match place {
            Some(Place::At(exchange)) if exchange.market() != Market::Cn => {
                Symbol::new(exchange, code)
                    .map(Asset::Listed)
                    .map_err(|_| fault("不是该市场的证券代码"))
            }
            Some(Place::At(exchange)) => Ok(mainland(&padded, Some(exchange))),
            Some(Place::Mainland) => match mainland(&padded, None) {
                Asset::Listed(_) if self.may_be_a_fund(cells, operation) => Err(fault(
                    "可能是同代码的场外基金；是基金请把操作改成“申购”或“赎回”，是场内证券请改成“证券买入”或“证券卖出”",
                )),
                asset => Ok(asset),
            },
            Some(Place::OffExchange) => Ok(unlisted(&padded)),
            None => Err(fault(
                "可能丢了开头的 0，分不清是港股还是 A 股；请补全代码，或加一列“交易市场”",
            )),
        }
    }

    fn is_on_exchange(&self, cells: &Cells, operation: Operation) -> bool {
        let names = self.on_exchange.get(code(cells).trim_start_matches('0'));
        !matches!(operation, Operation::Subscribe | Operation::Redeem)
            && names.is_some_and(|names| names.contains(cells.text(Field::Name)))
    }

    /// A plain 买入 or 卖出 of part of a share, or under a name unlike another that the code has.
    fn may_be_a_fund(&self, cells: &Cells, operation: Operation) -> bool {
        let is_trade = matches!(operation, Operation::Buy | Operation::Sell);
        if !is_trade || is_exchange_word(cells) || stated(cells).is_some() {
            return false;
        }
        let name = cells.text(Field::Name);
        let known = self.places.get(code(cells).trim_start_matches('0')).into_iter().flatten();
        let mut others =
            known.filter(|(other, place)| !other.is_empty() && *place != Place::OffExchange);
        let is_fractional =
            matches!(cells.number(Field::Shares), Ok(Some(shares)) if !shares.is_integer());
        is_fractional
            || !name.is_empty() && others.any(|(other, _)| !other.contains(|c| name.contains(c)))
    }

    /// The one place that other rows give this code under the same name.
    fn elsewhere(&self, cells: &Cells, operation: Operation) -> Option<Place> {
        let known = self.places.get(code(cells).trim_start_matches('0'))?;
        let name = cells.text(Field::Name);
        // A name gains XD on the day of a dividend.
        let is_trade = matches!(operation, Operation::Buy | Operation::Sell);
        let any_name = !is_trade && known.iter().all(|(other, _)| *other != name);
        let places =
            || known.iter().filter(|(other, _)| any_name || *other == name).map(|known| known.1);
        if !any_name && !name.is_empty() && places().any(|place| place == Place::OffExchange) {
            return Some(Place::OffExchange);
        }
        let broad = |place| match place {
            Place::At(exchange) if exchange.market() == Market::Cn => Place::Mainland,
            place => place,
        };
        let first = broad(places().next()?);
        let agreed = places().all(|place| broad(place) == first);
        // A stock's dividend must not follow a fund that has the same code.
        (agreed && (first != Place::OffExchange || operation == Operation::FundDividend))
            .then_some(first)
    }
}

/// Without what a spreadsheet adds to a number.
pub(super) fn code<'a>(cells: &Cells<'a>) -> &'a str {
    let cell = cells.text(Field::Code);
    let bare = [".0", ".00", ".OF"].iter().find_map(|ending| cell.strip_suffix(ending));
    bare.unwrap_or(cell)
}

pub(super) fn is_repo(code: &str) -> bool {
    code.len() == 6 && (code.starts_with("204") || code.starts_with("1318"))
}

/// A root, an expiry and C or P, as in `AAPL260320C200000`. A spread may have two expiries.
pub(super) fn is_option(code: &str) -> bool {
    let rest = code.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == ' ');
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < code.len() && rest.len() - after.len() >= 6 && after.starts_with(['C', 'P', '/'])
}

fn is_exchange_word(cells: &Cells) -> bool {
    matches!(cells.text(Field::Operation), "证券买入" | "证券卖出")
}

fn is_number(code: &str) -> bool {
    !code.is_empty() && code.bytes().all(|byte| byte.is_ascii_digit())
}

fn stated(cells: &Cells) -> Option<Place> {
    let market = simplified(cells.text(Field::Market)).to_uppercase();
    let named = PLACES.iter().find(|(_, words)| words.iter().any(|word| market.contains(word)));
    named.map(|(place, _)| *place)
}

/// Where this row alone puts its code.
fn place(cells: &Cells, operation: Operation) -> Option<Place> {
    let (code, stated) = (code(cells), stated(cells));
    if matches!(stated, Some(Place::At(Exchange::HongKong | Exchange::Us))) {
        return stated;
    }
    let currency = cells.currency().ok().flatten();
    let is_padded_for_hong_kong = code.len() < 6 && code.starts_with('0');
    let is_foreign = is_padded_for_hong_kong
        || currency == Some(Currency::Hkd)
        || cells.text(Field::Operation).contains('港');
    if code.len() < 6 && stated.is_none() && is_foreign {
        return Some(Place::At(Exchange::HongKong));
    }
    let with_the_fund =
        matches!(operation, Operation::Subscribe | Operation::Redeem | Operation::Reinvest);
    let name = cells.text(Field::Name);
    let is_a_fund = with_the_fund
        || operation == Operation::FundDividend
        || FUND_WORDS.iter().any(|word| name.contains(word));
    let is_off_exchange = cells.text(Field::Code).ends_with(".OF")
        || with_the_fund && stated.is_none()
        || is_a_fund && (code.len() == 6 || cells.columns.is_mainland) && !is_traded_fund(code);
    if is_off_exchange {
        return Some(Place::OffExchange);
    }
    stated.or_else(|| (code.len() == 6 || is_priced_in_yuan(cells)).then_some(Place::Mainland))
}

fn is_traded_fund(code: &str) -> bool {
    matches!(mainland(code, None), Asset::Listed(symbol) if symbol.board() == Board::Fund)
}

/// A mainland broker settles in yuan, so a Hong Kong trade's cash is far from shares times price.
fn is_priced_in_yuan(cells: &Cells) -> bool {
    let figure = |field| cells.nonzero(field).ok().flatten().map(|figure: Decimal| figure.abs());
    let agrees = || {
        let gross = figure(Field::Shares)? * figure(Field::Price)?;
        Some((figure(Field::Net)? - gross).abs() <= gross * dec!(0.003) + dec!(6))
    };
    cells.columns.is_mainland && agrees() == Some(true)
}

fn mainland(code: &str, exchange: Option<Exchange>) -> Asset {
    let exchanges = [Exchange::Shenzhen, Exchange::Shanghai, Exchange::Beijing];
    let listed = exchanges
        .into_iter()
        .filter(|candidate| exchange.is_none_or(|exchange| exchange == *candidate))
        .filter_map(|exchange| Symbol::new(exchange, code).ok())
        .find(|symbol| !matches!(symbol.board(), Board::Index | Board::Other));
    listed.map_or_else(|| unlisted(code), Asset::Listed)
}

fn unlisted(code: &str) -> Asset {
    Asset::Unlisted { code: code.into(), currency: Currency::Cny }
}

fn by_isin(cells: &Cells, findings: &mut Findings) -> Result<Asset, String> {
    let isin = cells.text(Field::Isin);
    if isin.len() != 12 || !isin.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err("缺少证券代码".into());
    }
    let currency =
        cells.currency().ok().flatten().ok_or("缺少币种；请在 Flex 查询里加上 CurrencyPrimary")?;
    findings.warn("文件只有 ISIN，这些持仓将没有行情；在 Flex 查询里加上 Symbol 列即可避免。");
    Ok(Asset::Unlisted { code: isin.to_uppercase(), currency })
}
