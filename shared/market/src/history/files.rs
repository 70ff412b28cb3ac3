//! The user's own daily bars, in `market_data_dir`.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use xclaw_finance::{Adjust, Symbol};

use super::series::Series;
use crate::{MarketData, MarketError};

const EXTENSIONS: [&str; 5] = ["csv", "tsv", "txt", "xls", "xlsx"];
const LARGEST_BYTES: u64 = 20 << 20;

pub(super) struct Saved {
    pub series: Series,
    pub name: Option<String>,
    pub notes: Vec<String>,
}

impl MarketData {
    /// The file whose name, less its extension, is a spelling of `symbol`.
    pub(crate) async fn file_of(&self, symbol: &Symbol) -> Result<Option<PathBuf>, MarketError> {
        let Some(folder) = self.data_dir.clone() else { return Ok(None) };
        let symbol = symbol.clone();
        off_thread(move || find(&folder, &symbol)).await
    }

    pub(super) async fn saved_bars(&self, symbol: &Symbol) -> Result<Option<Saved>, MarketError> {
        let Some(path) = self.file_of(symbol).await? else { return Ok(None) };
        let saved = off_thread(move || {
            if path.metadata().map_err(|why| unreadable(&path, why))?.len() > LARGEST_BYTES {
                return Err(unreadable(&path, "文件超过 20 MiB"));
            }
            let bytes = std::fs::read(&path).map_err(|why| unreadable(&path, why))?;
            xclaw_sheets::read_bars(&bytes).map_err(|why| unreadable(&path, why))
        });
        let saved = saved.await?;
        let series = Series {
            bars: saved.bars,
            raw_closes: None,
            adjust: if symbol.is_index() { Adjust::None } else { Adjust::Forward },
            proportional: true,
            fetched_at: self.now(),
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
    stem.parse().ok()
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
