//! The mainland sectors and stocks that rose and fell the most.

use encoding_rs::{GBK, UTF_8};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_finance::Symbol;

use super::{LIFETIME, PUSH};
use crate::fetch::Host;
use crate::research::json::{self, Field};
use crate::research::part::Attempt;
use crate::research::{Fetched, Figure, Gap, Part};
use crate::{MarketData, Source, SourceError};

const TENCENT: Host =
    Host { name: "proxy.finance.qq.com", referer: "https://gu.qq.com/", encoding: UTF_8 };
const SINA: Host = Host {
    name: "vip.stock.finance.sina.com.cn",
    referer: "https://finance.sina.com.cn",
    encoding: GBK,
};
const DELAYED: Host = Host { name: "push2delay.eastmoney.com", ..PUSH };
const INDUSTRIES: &str = "m:90+t:2";
const A_SHARES: &str = "m:0+t:6,m:0+t:80,m:1+t:2,m:1+t:23,m:0+t:81+s:2048";
const ASKED: usize = 20;
const SHOWN: usize = 5;

/// No source dates its ranking: it is of the latest session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    /// Up to five that rose, the best first.
    pub gainers: Vec<Mover>,
    /// Up to five that fell, the worst first.
    pub losers: Vec<Mover>,
    pub delayed: bool,
}

/// A sector or a stock. Money is in yuan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mover {
    pub name: String,
    pub change_pct: Figure,
    pub symbol: Option<Symbol>,
    pub price: Option<Figure>,
    pub amount: Option<Figure>,
    /// The name of a sector's best stock.
    pub leader: Option<String>,
}

type Read = fn(&str) -> Result<Option<Vec<Mover>>, SourceError>;

impl Mover {
    fn new(name: &Value, change_pct: &Value) -> Option<Self> {
        let (name, change_pct) = (name.name()?, change_pct.figure()?.rounded());
        Some(Self { name, change_pct, symbol: None, price: None, amount: None, leader: None })
    }
}

fn rank(mut all: Vec<Mover>, delayed: bool) -> Option<Ranking> {
    all.sort_by_key(|mover| mover.change_pct);
    // The two ends of a short list overlap.
    let mut seen = std::collections::HashSet::new();
    all.retain(|mover| seen.insert(mover.name.clone()));
    let zero = Figure(0.into());
    let gainers = all.iter().rev().filter(|it| it.change_pct > zero).take(SHOWN).cloned().collect();
    let losers = all.iter().filter(|it| it.change_pct < zero).take(SHOWN).cloned().collect();
    (!all.is_empty()).then_some(Ranking { gainers, losers, delayed })
}

impl MarketData {
    pub(super) async fn sectors(&self) -> Result<Fetched<Ranking>, Gap> {
        let tencent = [0, 1].map(|order| {
            format!(
                "/ifzqgtimg/appstock/app/mktHs/rank?l={ASKED}&p=1&t=01/averatio&ordertype=&o={order}"
            )
        });
        let attempts = vec![
            self.ranking(Source::Tencent, TENCENT, tencent.into(), read_tencent),
            self.ranking(Source::Sina, SINA, vec!["/q/view/newSinaHy.php".into()], read_sina),
            self.ranking(Source::Eastmoney, PUSH, both_ends(INDUSTRIES), |reply| {
                read_list(reply, |row| Mover::new(&row["f14"], &row["f3"]))
            }),
        ];
        self.part(Part::Sectors, "", LIFETIME, attempts).await
    }

    pub(super) async fn movers(&self) -> Result<Fetched<Ranking>, Gap> {
        let attempts = [PUSH, DELAYED]
            .map(|host| self.ranking(Source::Eastmoney, host, both_ends(A_SHARES), read_stocks));
        self.part(Part::Stocks, "", LIFETIME, attempts.into()).await
    }

    fn ranking(
        &self,
        source: Source,
        host: Host,
        targets: Vec<String>,
        read: Read,
    ) -> Attempt<'_, Ranking> {
        Attempt::new(source, host, async move {
            let mut all = Vec::new();
            for target in targets {
                // With one end only, it would seem that nothing fell.
                let Some(end) = self.fetcher.get(host, &target, read).await? else {
                    return Ok(None);
                };
                // The order was ignored, and the foot of this page would pass for the worst.
                if end.len() >= ASKED && end == all {
                    return Err(SourceError::Format);
                }
                all.extend(end);
            }
            Ok(rank(all, host.name == DELAYED.name))
        })
    }
}

/// A page holds 100 rows at most, so the foot of the first page is not the foot of the list.
fn both_ends(list: &str) -> Vec<String> {
    let page = |order| {
        format!(
            "/api/qt/clist/get?pn=1&pz={ASKED}&po={order}&np=1&fltt=2&fid=f3&fs={list}\
             &fields=f2,f3,f12,f14"
        )
    };
    vec![page(1), page(0)]
}

fn read_list(
    reply: &str,
    mover: fn(&Value) -> Option<Mover>,
) -> Result<Option<Vec<Mover>>, SourceError> {
    let Some(data) = json::data(reply)? else { return Ok(None) };
    // What has not traded has a dash for its change.
    let row = |row: &Value| if row["f3"] == "-" { Some(None) } else { mover(row).map(Some) };
    Ok(json::some(json::rows(&data["diff"], row)?.into_iter().flatten().flatten().collect()))
}

fn read_stocks(reply: &str) -> Result<Option<Vec<Mover>>, SourceError> {
    read_list(reply, |row| {
        Some(Mover {
            symbol: Some(json::stock(row["f12"].as_str()?)?),
            price: Some(row["f2"].figure()?.positive()?),
            ..Mover::new(&row["f14"], &row["f3"])?
        })
    })
}

fn read_tencent(reply: &str) -> Result<Option<Vec<Mover>>, SourceError> {
    json::rows(&json::object(reply)?["data"], |row| {
        Some(Mover {
            leader: row["nzg_name"].name(),
            ..Mover::new(&row["bd_name"], &row["bd_zdf"])?
        })
    })
}

fn read_sina(reply: &str) -> Result<Option<Vec<Mover>>, SourceError> {
    let Value::Object(sectors) = json::object(reply)? else { return Err(SourceError::Format) };
    json::rows(&sectors.into_values().collect(), |line| {
        let fields: Value = line.as_str()?.split(',').collect();
        Some(Mover {
            amount: fields[7].figure().and_then(Figure::positive),
            leader: fields[12].name(),
            ..Mover::new(&fields[1], &fields[5])?
        })
    })
}
