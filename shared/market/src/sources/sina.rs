//! Sina's quotes, exchange rates and search.

use encoding_rs::GBK;
use jiff::{SignedDuration, Timestamp, civil};
use xclaw_finance::{
    Board, Currency, Exchange, ExchangeRate, Market, Quote, Status, Symbol, Trade,
};

use super::row::{self, Row, Rows};
use super::{Directory, Hit, QuoteFeed, Source, mainland_key, us_code};
use crate::SourceError;
use crate::fetch::Host;

/// Sina answers 403 without it.
pub(super) const REFERER: &str = "https://finance.sina.com.cn";

pub(crate) struct Sina;

impl QuoteFeed for Sina {
    fn source(&self) -> Source {
        Source::Sina
    }

    fn host(&self) -> Host {
        Host { name: "hq.sinajs.cn", referer: REFERER, encoding: GBK }
    }

    fn target(&self, keys: &str) -> String {
        format!("/list={keys}")
    }

    fn rows(&self, reply: &str) -> Result<Rows, SourceError> {
        Rows::read(reply, "var hq_str_", ',')
    }

    fn quote_key(&self, symbol: &Symbol) -> String {
        match symbol.market() {
            Market::Cn => mainland_key(symbol),
            Market::Hk => format!("rt_hk{}", symbol.code()),
            Market::Us if symbol.is_index() => format!("gb_${}", us_code(symbol).to_lowercase()),
            Market::Us => format!("gb_{}", symbol.code().to_lowercase().replace('.', "$")),
        }
    }

    fn quote(&self, symbol: &Symbol, row: &Row) -> Option<Quote> {
        let quote = match symbol.market() {
            Market::Cn => mainland(symbol, row),
            Market::Hk => hong_kong(symbol, row),
            Market::Us => us(symbol, row),
        };
        quote.map(row::settle)
    }

    fn rate_key(&self, base: Currency, quote: Currency) -> String {
        format!("fx_s{base}{quote}").to_lowercase()
    }

    fn rate(&self, base: Currency, quote: Currency, row: &Row) -> Option<ExchangeRate> {
        let as_of = beijing_time(row, 17, 0)?;
        Some(ExchangeRate {
            base,
            quote,
            rate: row.positive(8)?,
            prev_close: row.positive(3),
            as_of,
        })
    }
}

fn beijing_time(row: &Row, date: usize, time: usize) -> Option<Timestamp> {
    let text = format!("{} {}", row.text(date).replace('/', "-"), row.text(time));
    Market::Cn.time_zone().to_timestamp(text.parse().ok()?).ok()
}

fn mainland(symbol: &Symbol, row: &Row) -> Option<Quote> {
    let as_of = beijing_time(row, 30, 31)?;
    let (bid, ask) = (row.positive(6), row.positive(7));
    let opened = Market::Cn.time_zone().to_datetime(as_of).time() >= civil::time(9, 30, 0, 0);
    let idle = row.number(3)?.is_zero() && bid.is_none() && ask.is_none();
    Some(Quote {
        status: match row.text(32) {
            "-3" => Status::Delisted,
            "01" | "02" | "03" | "04" | "05" | "07" => Status::Suspended,
            // The status can stay normal in a suspension, but then there are no orders either.
            "00" if idle && opened => Status::Suspended,
            _ => Status::Traded,
        },
        open: row.positive(1),
        prev_close: row.positive(2),
        price: row.positive(3),
        high: row.positive(4),
        low: row.positive(5),
        bid,
        ask,
        volume: match (symbol.board(), symbol.exchange()) {
            (Board::Index, Exchange::Shanghai) => row.shares(8, 100),
            // No recording shows the unit of these.
            (Board::Index, Exchange::Beijing) | (Board::Bond | Board::Other, _) => None,
            _ => row.shares(8, 1),
        },
        amount: row.amount(9, 1),
        ..Quote::new(symbol.clone(), row::name(row.text(0))?, as_of)
    })
}

fn hong_kong(symbol: &Symbol, row: &Row) -> Option<Quote> {
    row.number(6)?;
    let name = row::name(row.text(1)).or_else(|| row::name(row.text(0)))?;
    Some(Quote {
        open: row.positive(2),
        prev_close: row.positive(3),
        high: row.positive(4),
        low: row.positive(5),
        price: row.positive(6),
        amount: row.amount(11, if symbol.is_index() { 1_000 } else { 1 }),
        volume: row.shares(12, 1).filter(|shares| *shares > 0 || !symbol.is_index()),
        ..Quote::new(symbol.clone(), name, beijing_time(row, 17, 18)?)
    })
}

fn us(symbol: &Symbol, row: &Row) -> Option<Quote> {
    let dead = row.number(1)?.is_zero() && row.positive(26).is_none();
    let refreshed = row::time(row.text(3), "%Y-%m-%d %H:%M:%S", Market::Cn)?;
    // A dead row's trade time keeps moving, while its refresh time stops with the listing.
    let as_of = if dead { refreshed } else { new_york_time(row.text(25), refreshed)? };
    let extended = row.positive(21).zip(new_york_time(row.text(24), refreshed));
    Some(Quote {
        status: if dead { Status::Delisted } else { Status::Traded },
        price: row.positive(1),
        open: row.positive(5),
        high: row.positive(6),
        low: row.positive(7),
        volume: row.shares(10, 1).filter(|shares| *shares > 0 || !symbol.is_index()),
        total_cap: row.positive(12),
        prev_close: row.positive(26),
        amount: row.positive(30).filter(|_| !symbol.is_index()),
        extended: extended.map(|(price, at)| Trade { price, at }).filter(|trade| trade.at > as_of),
        ..Quote::new(symbol.clone(), row::name(row.text(0))?, as_of)
    })
}

/// Reads `Jul 07 04:00PM EDT` as the last such time before the row was refreshed. The row's own
/// year field could belong to either time at New Year.
fn new_york_time(text: &str, refreshed: Timestamp) -> Option<Timestamp> {
    let (time, _zone) = text.rsplit_once(' ')?;
    let latest = refreshed.checked_add(SignedDuration::from_hours(24)).ok()?;
    let year = Market::Us.time_zone().to_datetime(latest).year();
    [year, year - 1]
        .into_iter()
        .filter_map(|year| row::time(&format!("{year} {time}"), "%Y %b %d %I:%M%p", Market::Us))
        .find(|time| *time <= latest)
}

impl Directory for Sina {
    fn source(&self) -> Source {
        Source::Sina
    }

    fn host(&self) -> Host {
        Host { name: "suggest3.sinajs.cn", referer: REFERER, encoding: GBK }
    }

    fn target(&self, query: &str) -> String {
        // A-shares and indices, B-shares, Hong Kong, the US, convertibles and listed funds.
        format!("/suggest/type=11,12,31,41,81,203&key={query}")
    }

    fn hits(&self, reply: &str) -> Option<Vec<Hit>> {
        let (_, rows) = row::assignment(reply, "var suggestvalue")?;
        Some(rows.split(';').filter_map(hit).collect())
    }
}

fn hit(row: &str) -> Option<Hit> {
    let [_, kind, code, key, name, ..] = row.split(',').collect::<Vec<_>>()[..] else {
        return None;
    };
    let symbol = match kind {
        "11" | "12" | "81" | "203" => key.parse(),
        "31" => Symbol::new(Exchange::HongKong, code),
        "41" => Symbol::new(Exchange::Us, &code.replace('$', ".")),
        _ => return None,
    };
    Hit::new(symbol.ok()?, name, None)
}
