//! Tencent's quotes, exchange rates and search.

use encoding_rs::GBK;
use rust_decimal::Decimal;
use xclaw_finance::{Board, Currency, ExchangeRate, Market, Quote, Status, Symbol};

use super::row::{self, Row, Rows};
use super::{Directory, Hit, QuoteFeed, Source, mainland_key, us_code};
use crate::SourceError;
use crate::fetch::Host;

pub(super) const REFERER: &str = "https://gu.qq.com/";
const WAN: u64 = 10_000;
const YI: u64 = 100_000_000;

pub(crate) struct Tencent;

impl QuoteFeed for Tencent {
    fn source(&self) -> Source {
        Source::Tencent
    }

    fn host(&self) -> Host {
        Host { name: "qt.gtimg.cn", referer: REFERER, encoding: GBK }
    }

    fn target(&self, keys: &str) -> String {
        format!("/q={keys}")
    }

    fn rows(&self, reply: &str) -> Result<Rows, SourceError> {
        Rows::read(reply, "v_", '~')
    }

    fn quote_key(&self, symbol: &Symbol) -> String {
        match symbol.market() {
            Market::Cn => mainland_key(symbol),
            // Without `r_` the quote is 15 minutes late.
            Market::Hk => format!("r_hk{}", symbol.code()),
            Market::Us => format!("us{}", us_code(symbol)),
        }
    }

    fn quote(&self, symbol: &Symbol, row: &Row) -> Option<Quote> {
        let format = match symbol.market() {
            Market::Cn => "%Y%m%d%H%M%S",
            Market::Hk => "%Y/%m/%d %H:%M:%S",
            Market::Us => "%Y-%m-%d %H:%M:%S",
        };
        let as_of = row::time(row.text(30), format, symbol.market())?;
        // A last price may be 0, but it is always a number.
        row.number(3)?;
        let mut quote = Quote {
            price: row.positive(3),
            prev_close: row.positive(4),
            open: row.positive(5),
            high: row.positive(33),
            low: row.positive(34),
            ..Quote::new(symbol.clone(), row::name(row.text(1))?, as_of)
        };
        match symbol.market() {
            Market::Cn => mainland(&mut quote, row),
            Market::Hk => hong_kong(&mut quote, row),
            Market::Us => us(&mut quote, row),
        }
        if matches!(symbol.board(), Board::Main | Board::ChiNext | Board::Star | Board::Beijing) {
            let cap = |at| row.positive(at).and(row.amount(at, YI));
            (quote.float_cap, quote.total_cap) = (cap(44), cap(45));
            // In Hong Kong this field seems to hold last year's ratio.
            quote.pe_ttm =
                row.number(39).filter(|pe| !pe.is_zero() && symbol.market() != Market::Hk);
        }
        quote.status = match row.text(40) {
            "S" => Status::Suspended,
            "D" => Status::Delisted,
            _ => Status::Traded,
        };
        Some(row::settle(quote))
    }

    fn rate_key(&self, base: Currency, quote: Currency) -> String {
        format!("wh{base}{quote}")
    }

    fn rate(&self, base: Currency, quote: Currency, row: &Row) -> Option<ExchangeRate> {
        let as_of = row::time(row.text(5), "%Y%m%d%H%M%S", Market::Cn)?;
        Some(ExchangeRate {
            base,
            quote,
            rate: row.positive(3)?,
            prev_close: row.positive(6),
            as_of,
        })
    }
}

fn mainland(quote: &mut Quote, row: &Row) {
    quote.volume = match quote.symbol.board() {
        // Tencent counts STAR volume in shares and every other mainland board in lots.
        Board::Star => row.shares(6, 1),
        // Their lots are not 100, and no recording shows what they are.
        Board::Bond | Board::Other => None,
        _ => row.shares(6, 100),
    };
    let exact = row.text(35).split('/').nth(2).and_then(row::number);
    quote.amount = exact.filter(|amount| *amount >= Decimal::ZERO).or(row.amount(37, WAN));
    (quote.bid, quote.ask) = (row.positive(9), row.positive(19));
    (quote.limit_up, quote.limit_down) = (row.positive(47), row.positive(48));
    quote.iopv = row.positive(78).filter(|_| quote.symbol.board() == Board::Fund);
    quote.premium_pct = quote.iopv.and(row.number(77));
}

fn hong_kong(quote: &mut Quote, row: &Row) {
    if quote.symbol.is_index() {
        // The volume field repeats the turnover.
        quote.amount = row.amount(37, WAN);
        return;
    }
    (quote.volume, quote.amount) = (row.shares(6, 1), row.amount(37, 1));
    quote.lot_size = row.shares(60, 1).filter(|shares| *shares > 0);
    match row.text(75) {
        "CNY" => quote.currency = Currency::Cny,
        "USD" => quote.currency = Currency::Usd,
        _ => {}
    }
}

fn us(quote: &mut Quote, row: &Row) {
    quote.volume = row.shares(6, 1);
    // For an index, whose code starts with a dot, this is merely level × volume.
    quote.amount = row.amount(37, 1).filter(|_| !row.text(2).starts_with('.'));
}

impl Directory for Tencent {
    fn source(&self) -> Source {
        Source::Tencent
    }

    fn host(&self) -> Host {
        Host { name: "smartbox.gtimg.cn", referer: REFERER, encoding: GBK }
    }

    fn target(&self, query: &str) -> String {
        format!("/s3/?v=2&t=all&q={query}")
    }

    fn hits(&self, reply: &str) -> Option<Vec<Hit>> {
        let (_, escaped) = row::assignment(reply, "v_hint")?;
        let rows: String = serde_json::from_str(&format!("\"{escaped}\"")).ok()?;
        Some(rows.split('^').filter_map(hit).collect())
    }
}

fn hit(row: &str) -> Option<Hit> {
    let [market, code, name, pinyin, kind, ..] = row.split('~').collect::<Vec<_>>()[..] else {
        return None;
    };
    let code = match market {
        "us" if kind != "ZS" => code.rsplit_once('.').map_or(code, |(ticker, _venue)| ticker),
        "sh" | "sz" | "bj" | "hk" | "us" => code.trim_start_matches('.'),
        _ => return None,
    };
    let symbol: Symbol = format!("{code}.{market}").parse().ok()?;
    // An index that we do not know as one could share its code with a stock.
    Hit::new(symbol, name, Some(pinyin))
        .filter(|hit| hit.listing.symbol.is_index() == (kind == "ZS"))
}
