//! `stock_correlation`.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use jiff::civil::Date;
use minijinja::context;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_charts::HeatMap;
use xclaw_finance::analytics::{Correlation, correlation};
use xclaw_finance::{Market, Period};
use xclaw_market::{Listing, MarketData, Meaning};

use super::{finished_days, lookback, require};
use crate::figures::{self, rounded, signed};
use crate::market::picture::attach;
use crate::market::subject::{AssetType, Subject, interpret, title};
use crate::template::render;

/// With fewer returns, chance alone often gives ±0.4.
const SMALL_SAMPLE: usize = 20;

/// 计算多只股票、指数收益率的相关性（相关系数），可画热力图
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    #[schemars(length(min = 2, max = 10))]
    symbols: Vec<String>,
    market: Option<Market>,
    asset_type: Option<AssetType>,
    period: Option<Period>,
    /// 自然日，默认60
    #[schemars(range(min = 20, max = 365))]
    lookback_days: Option<u16>,
    /// 附热力图
    visualize: Option<bool>,
}

pub(crate) struct StockCorrelation(pub Arc<MarketData>);

#[async_trait]
impl Tool for StockCorrelation {
    type Args = Args;

    const NAME: &'static str = "stock_correlation";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let start = lookback(self.0.today(Market::Cn), args.lookback_days);
        let meanings = self.meanings(&args).await?;
        let loads = meanings.into_iter().map(|meaning| finished_days(&self.0, meaning, start));
        let subjects = join_all(loads).await.into_iter().collect::<Result<Vec<_>, _>>()?;
        subjects.iter().try_for_each(|it| require(it, start, Correlation::FEWEST_SAMPLES + 1))?;
        let table = Table::new(subjects, args.period.unwrap_or_default());
        let output = Output::new(table.text()?, table.data());
        Ok(match table.heat_map().filter(|_| args.visualize == Some(true)) {
            Some(map) => {
                attach(output, "correlation", &map.title.clone(), move || map.draw()).await
            }
            None => output,
        })
    }
}

impl StockCorrelation {
    /// Each security once, however it was spelt.
    async fn meanings(&self, args: &Args) -> Result<Vec<Meaning>, ToolError> {
        let each =
            args.symbols.iter().map(|it| interpret(&self.0, it, args.market, args.asset_type));
        let mut meanings = Vec::<Meaning>::new();
        for meaning in join_all(each).await {
            let meaning = meaning?;
            if meanings.iter().all(|other| other.listing.symbol != meaning.listing.symbol) {
                meanings.push(meaning);
            }
        }
        if let [only] = &meanings[..] {
            let title = title(&only.listing);
            return Err(ToolError::new(format!("symbols 都是{title}，至少需要两只不同的证券。")));
        }
        Ok(meanings)
    }
}

struct Table {
    subjects: Vec<Subject>,
    period: Period,
    cells: Vec<Vec<Correlation>>,
}

impl Table {
    fn new(subjects: Vec<Subject>, period: Period) -> Self {
        let bars = || subjects.iter().map(|it| &it.history.bars[it.history.warm_up..]);
        let row = |one| bars().map(|other| correlation(one, other, period)).collect();
        Self { cells: bars().map(row).collect(), subjects, period }
    }

    fn pairs(&self) -> impl Iterator<Item = ([&Listing; 2], Correlation)> {
        let count = self.subjects.len();
        let indices = (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)));
        indices.map(|(a, b)| ([a, b].map(|at| &self.subjects[at].listing), self.cells[a][b]))
    }

    fn text(&self) -> Result<String, ToolError> {
        let pair = |(listings, found): ([&Listing; 2], Correlation)| {
            context! {
                titles => listings.map(title).join("与"),
                value => found.coefficient.and_then(|value| rounded(value, 2)).map(signed),
                samples => found.samples,
                span => Serde(found.span),
            }
        };
        let headers = self.subjects.iter().map(Subject::header).collect::<Result<Vec<_>, _>>()?;
        let markets = || self.pairs().map(|(pair, _)| pair.map(|it| it.symbol.market()));
        let context = context! {
            period => Serde(self.period),
            pairs => self.pairs().map(pair).collect::<Vec<_>>(),
            headers,
            fewest => Correlation::FEWEST_SAMPLES,
            small => SMALL_SAMPLE,
            across_markets => markets().any(|[a, b]| a != b),
            across_zones => markets().any(|[a, b]| (a == Market::Us) != (b == Market::Us)),
        };
        render("stock_correlation", context)
    }

    fn data(&self) -> Value {
        let number = |cell: &Correlation| figures::json(rounded(cell.coefficient?, 4));
        let pair = |(listings, found): ([&Listing; 2], Correlation)| {
            json!({
                "symbols": listings.map(|it| &it.symbol),
                "correlation": number(&found),
                "samples": found.samples,
                "start": found.span.map(|span| span.0),
                "end": found.span.map(|span| span.1),
            })
        };
        let row = |row: &Vec<Correlation>| row.iter().map(number).collect::<Vec<_>>();
        json!({
            "period": self.period,
            "securities": self.subjects.iter().map(|it| it.data(Value::Null)).collect::<Value>(),
            "pairs": self.pairs().map(pair).collect::<Value>(),
            "matrix": self.cells.iter().map(row).collect::<Vec<_>>(),
        })
    }

    /// `None` when no two securities have a day in common.
    fn heat_map(&self) -> Option<HeatMap> {
        let spans = || self.pairs().filter_map(|(_, found)| found.span);
        let (start, as_of): (Date, Date) =
            (spans().map(|span| span.0).min()?, spans().map(|span| span.1).max()?);
        let samples = || self.pairs().map(|(_, found)| found.samples);
        let count = match (samples().min()?, samples().max()?) {
            (fewest, most) if fewest == most => most.to_string(),
            (fewest, most) => format!("{fewest} to {most}"),
        };
        let period = match self.period {
            Period::Daily => "daily",
            Period::Weekly => "weekly",
            Period::Monthly => "monthly",
        };
        let mut sources: Vec<_> = self.subjects.iter().map(|it| it.history.source.id()).collect();
        sources.sort_unstable();
        sources.dedup();
        let row = |(subject, cells): (&Subject, &Vec<Correlation>)| {
            (subject.listing.symbol.clone(), cells.iter().map(|cell| cell.coefficient).collect())
        };
        Some(HeatMap {
            title: "收益率相关性热力图".into(),
            sample: format!("{count} {period} returns since {start}"),
            rows: self.subjects.iter().zip(&self.cells).map(row).collect(),
            source: sources.join(", "),
            as_of,
        })
    }
}
