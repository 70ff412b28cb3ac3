//! The user's own daily bars, in `market_data_dir`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use xclaw_finance::rules::Rules;
use xclaw_finance::{Adjust, Bar, Market, Symbol};
use xclaw_sheets::SavedBars;

use super::History;
use super::file_identity::{contradicts, spelt};
use super::series::{Series, start_of};
use crate::{MarketData, MarketError};

const EXTENSIONS: [&str; 5] = ["csv", "tsv", "txt", "xls", "xlsx"];
const LARGEST_BYTES: u64 = 20 << 20;

pub(super) struct Saved {
    pub series: Series,
    name: Option<String>,
    notes: Vec<String>,
}

impl Saved {
    /// Adds what the file has to say to a `history` that was cut from it.
    pub(super) fn annotate(mut self, history: History) -> History {
        let from = history.bars.first().map(|bar| start_of(history.period, bar.date));
        let until = history.bars.last().map(|bar| bar.date);
        self.series.bars.retain(|bar| (from..=until).contains(&Some(bar.date)));
        let rules = Rules::of(&history.symbol, self.name.as_deref());
        self.notes.extend(unadjusted_note(&rules, &self.series.bars));
        History { name: self.name, notes: self.notes, ..history }
    }
}

/// A warning of the last of a file's daily `bars` that opens too far down for adjusted prices.
pub fn unadjusted_note(rules: &Rules, bars: &[Bar]) -> Option<String> {
    let suspect = |days: &&[Bar]| {
        let most = rules.limits(days[1].date).last().map_or(45, |limit| limit + 3);
        days[1].open < days[0].close * f64::from(100 - most) / 100.0
    };
    let date = bars.windows(2).rfind(suspect)?[1].date;
    Some(format!(
        "{date} 大幅低开，文件可能没有复权；如果那天是除权日，跨过它的涨跌、指标和回测都不可信。"
    ))
}

impl MarketData {
    /// Checks a file's bars against the security that they are taken for, and adds to their notes.
    /// Gives the time that they are as of, or else the reason to refuse them, in Chinese.
    pub fn admit_file(
        &self,
        saved: &mut SavedBars,
        symbol: Option<&Symbol>,
        market: Market,
        modified: Option<SystemTime>,
    ) -> Result<Timestamp, String> {
        if let (Some(code), Some(symbol)) = (&saved.code, symbol)
            && contradicts(code, symbol)
        {
            return Err(format!("文件里的代码是 {code}，不是 {symbol}"));
        }
        let today = self.today(market);
        if let Some(bar) = saved.bars.iter().find(|bar| bar.date > today) {
            return Err(format!("有一行的日期是 {}，晚于今天（{today}）", bar.date));
        }
        if saved.volume_unit_assumed && market == Market::Cn {
            saved.notes.push(
                "文件没有注明成交量的单位，已按股处理；如果是手，实际成交量是所示的 100 倍。"
                    .into(),
            );
        }
        // A time before the last bar's day was set by an archive or a copy, and tells nothing.
        let last = saved.bars.last().map(|bar| bar.date);
        let modified = modified.and_then(|time| Timestamp::try_from(time).ok());
        let credible = |time: &Timestamp| *time < self.now() && Some(market.date_at(*time)) >= last;
        Ok(modified.filter(credible).unwrap_or(self.now()))
    }

    /// The file whose name, less its extension, is a spelling of `symbol`.
    pub(crate) async fn file_of(&self, symbol: &Symbol) -> Result<Option<PathBuf>, MarketError> {
        let Some(folder) = self.data_dir.clone() else { return Ok(None) };
        let symbol = symbol.clone();
        off_thread(move || find(&folder, &symbol)).await
    }

    pub(super) async fn saved_bars(&self, symbol: &Symbol) -> Result<Option<Saved>, MarketError> {
        let Some(path) = self.file_of(symbol).await? else { return Ok(None) };
        let file = path.clone();
        let read = off_thread(move || {
            let metadata = file.metadata().map_err(|why| unreadable(&file, why))?;
            if metadata.len() > LARGEST_BYTES {
                return Err(unreadable(&file, "文件超过 20 MiB"));
            }
            let bytes = std::fs::read(&file).map_err(|why| unreadable(&file, why))?;
            let saved = xclaw_sheets::read_bars(&bytes).map_err(|why| unreadable(&file, why))?;
            Ok((saved, metadata.modified().ok()))
        });
        let (mut saved, modified) = read.await?;
        let admitted = self.admit_file(&mut saved, Some(symbol), symbol.market(), modified);
        let fetched_at = admitted.map_err(|why| unreadable(&path, why))?;
        let series = Series {
            bars: saved.bars,
            raw_closes: None,
            adjust: if symbol.is_index() { Adjust::None } else { Adjust::Forward },
            proportional: true,
            fetched_at,
        };
        Ok(Some(Saved { series, name: saved.name, notes: saved.notes }))
    }
}

fn find(folder: &Path, symbol: &Symbol) -> Result<Option<PathBuf>, MarketError> {
    let mut found = Vec::new();
    for entry in folder.read_dir().map_err(|why| unreadable(folder, why))? {
        let path = entry.map_err(|why| unreadable(folder, why))?.path();
        if symbol_of(&path).as_ref() == Some(symbol) {
            found.push(path);
        }
    }
    found.sort();
    match &found[..] {
        [one, other, ..] => {
            Err(unreadable(one, format!("它和 {} 是同一只证券，请只保留一个", name(other))))
        }
        _ => Ok(found.pop()),
    }
}

fn symbol_of(path: &Path) -> Option<Symbol> {
    let (stem, extension) = path.file_name()?.to_str()?.rsplit_once('.')?;
    EXTENSIONS.iter().find(|known| known.eq_ignore_ascii_case(extension))?;
    spelt(stem)
}

/// Without the folders above it, which are not a chat user's to see.
fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn unreadable(path: &Path, why: impl Display) -> MarketError {
    MarketError::File { name: name(path), why: why.to_string() }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, MarketError> + Send + 'static,
) -> Result<T, MarketError> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|why| unreadable(Path::new("market_data_dir"), why))?
}
