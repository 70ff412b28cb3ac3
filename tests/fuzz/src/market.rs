//! The market sources' replies. The input takes the place of one reply among those that a question
//! needs, and the stand-in gives the rest.

use async_trait::async_trait;
use rust_decimal::Decimal;
use serde_json::{Value, json};
use tempfile::TempDir;
use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::settings::MarketSettings;
use xclaw_finance::{Adjust, Currency, Market, Period, Quote, Symbol};
use xclaw_market::research::MacroIndicator::{Cpi, Gdp, Money};
use xclaw_market::{BarsRequest, Hint, Listing, MarketData};
use xclaw_testkit::TestClock;
use xclaw_testkit::market::research::{YAHOO_COOKIE, YAHOO_CRUMB};
use xclaw_testkit::market::{Fault, MarketServer};

use crate::sheets::check_bars;
use crate::{Target, tagged, void};

const NOW: &str = "2026-03-02T14:30:00+08:00";

/// What is asked, and of which security or name.
type Question = (&'static str, &'static str);

pub(crate) const QUOTES: &[Question] = &[
    ("quote", "600519.SH"),
    ("quote", "510300.SH"),
    ("quote", "00700.HK"),
    ("quote", "AAPL.US"),
    ("rate", ""),
    ("search", "平安银行"),
];
pub(crate) const HISTORY: &[Question] = &[
    ("bars", "600519.SH"),
    ("returns", "600519.SH"),
    ("weeks", "00700.HK"),
    ("returns", "AAPL.US"),
];
pub(crate) const RESEARCH: &[Question] = &[
    ("fundamentals", "600519.SH"),
    ("fundamentals", "00700.HK"),
    ("fundamentals", "AAPL.US"),
    ("news", "000001.SZ"),
    ("news", "AAPL.US"),
    ("reports", "600519.SH"),
    ("reports", "AAPL.US"),
    ("distributions", "600519.SH"),
    ("flashes", ""),
    ("overview", ""),
    ("pool", ""),
    ("economy", ""),
];

struct Case {
    question: Question,
    /// The hosts that must fail for this request to be made.
    down: Vec<String>,
    /// The host, path and query.
    request: String,
    reply: Vec<u8>,
}

pub(crate) struct Replies {
    server: MarketServer,
    http: Http,
    db: Db,
    cases: Vec<Case>,
    _folder: TempDir,
}

impl Replies {
    /// Finds every request that `questions` can lead to, by failing the hosts that were asked until
    /// no new one is.
    pub(crate) async fn to(questions: &[Question]) -> Self {
        let ((db, _folder), server) = (void::db(TestClock::at(NOW)), MarketServer::start().await);
        server.stamp(NOW);
        let mut this = Self { server, http: Http::default(), db, cases: Vec::new(), _folder };
        for &question in questions {
            let (mut down, mut known) = (Vec::<String>::new(), Vec::new());
            loop {
                let before = this.server.requests().len();
                this.ask(question, &down).await;
                let mut requests = this.server.requests().split_off(before);
                requests.retain(|it| ![YAHOO_COOKIE, YAHOO_CRUMB].contains(&&*it.host));
                requests.retain(|it| !down.contains(&it.host));
                requests.sort_by_key(|it| format!("{}{}", it.host, it.target));
                let Some(first) = requests.first() else { break };
                for it in &requests {
                    let request = format!("{}{}", it.host, it.target);
                    if !known.contains(&request) {
                        known.push(request.clone());
                        let reply = this.server.reply_to(&it.host, &it.target).await;
                        this.cases.push(Case { question, down: down.clone(), request, reply });
                    }
                }
                down.push(first.host.clone());
            }
        }
        this
    }

    async fn ask(&self, question: Question, down: &[String]) {
        let relay_url = self.server.url().parse().ok();
        let settings = MarketSettings { relay_url, ..MarketSettings::default() };
        for host in down {
            self.server.fail(host, Fault::Empty);
        }
        // A new one has nothing cached, resting or paced.
        ask(&MarketData::new(self.http.clone(), &settings, self.db.clone()), question).await;
        for host in down {
            self.server.restore(host);
        }
    }
}

#[async_trait(?Send)]
impl Target for Replies {
    fn seeds(&self) -> Vec<Vec<u8>> {
        self.cases.iter().enumerate().map(|(at, case)| tagged(at, &case.reply)).collect()
    }

    /// Accepted here means asked for.
    async fn check(&self, input: &[u8]) -> bool {
        let [case, reply @ ..] = input else { return false };
        let case = &self.cases[usize::from(*case) % self.cases.len()];
        self.server.forget().replay(&case.request, reply);
        self.ask(case.question, &case.down).await;
        let asked = self.server.restore(&case.request).requests();
        asked.iter().any(|it| format!("{}{}", it.host, it.target) == case.request)
    }
}

async fn ask(data: &MarketData, (what, text): Question) {
    let symbol = || text.parse::<Symbol>().unwrap();
    match what {
        "quote" | "search" => {
            if let Ok(found) = data.look_up(text, Hint::default()).await {
                assert!(what == "search" || found.quote.value.symbol == symbol());
                check_quote(&found.quote.value);
            }
        }
        "rate" => {
            if let Ok(rate) = data.exchange_rate(Currency::Cny, Currency::Usd).await {
                let prices = [Some(rate.value.rate), rate.value.prev_close];
                assert!(prices.iter().flatten().all(|it| *it > Decimal::ZERO), "{rate:?}");
            }
        }
        "bars" | "weeks" | "returns" => {
            let request = BarsRequest {
                period: if what == "weeks" { Period::Weekly } else { Period::Daily },
                adjust: Adjust::Forward,
                proportional: what == "returns",
                warm_up: 5,
                ..BarsRequest::default()
            };
            if let Ok(history) = data.history(&symbol(), request).await {
                check_bars(&history.bars);
                let mut closes = history.raw_closes.iter().flatten();
                assert!(closes.all(|close| close.is_finite() && *close > 0.0), "{history:?}");
            }
        }
        _ => drop(research(data, what, symbol).await),
    }
}

fn check_quote(quote: &Quote) {
    let Quote { price, prev_close, open, high, low, bid, ask, limit_up, limit_down, .. } = *quote;
    let prices = [price, prev_close, open, high, low, bid, ask, limit_up, limit_down, quote.iopv];
    assert!(prices.iter().flatten().all(|price| *price > Decimal::ZERO), "{quote:?}");
    assert!(quote.amount.is_none_or(|amount| amount >= Decimal::ZERO), "{quote:?}");
    assert!(quote.check().is_ok() && !quote.name.contains(char::is_control), "{quote:?}");
    // The cache keeps it as JSON.
    assert_eq!(&serde_json::from_value::<Quote>(json!(quote)).unwrap(), quote);
}

/// As the tools hand it on, which works out the figures that are derived.
async fn research(data: &MarketData, what: &str, symbol: impl Fn() -> Symbol) -> Value {
    match what {
        "fundamentals" => json!(data.fundamentals(&symbol()).await),
        "news" => json!(data.news(&Listing { symbol: symbol(), name: "样例".into() }, 10).await),
        "reports" => json!(data.analyst_reports(&symbol(), 180).await),
        "distributions" => json!(data.distributions(&symbol()).await),
        "flashes" => json!(data.flashes(10).await),
        "overview" => json!(data.overview(Some(Market::Cn), true).await),
        "pool" => json!(data.limit_up_pool(data.today(Market::Cn)).await),
        _ => json!(data.economy(&[Cpi, Gdp, Money], 3).await),
    }
}
