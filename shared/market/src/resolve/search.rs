//! Asking the directories, and pooling their hits.

use crate::fetch::encode;
use crate::sources::yahoo::Yahoo;
use crate::sources::{Directory, Eastmoney, Hit, Sina, Tencent};
use crate::{Failure, MarketData, SourceError};

const DIRECTORIES: [&dyn Directory; 3] = [&Tencent, &Sina, &Eastmoney];

#[derive(Default)]
pub(super) struct Search {
    /// Each symbol once, best first.
    pub hits: Vec<Hit>,
    pub failures: Vec<Failure>,
    answers: usize,
}

impl Search {
    pub(super) fn answered(&self) -> bool {
        self.answers > 0
    }

    pub(super) fn complete(&self) -> bool {
        self.answers == DIRECTORIES.len()
    }

    fn add(&mut self, hits: Vec<Hit>) {
        self.answers += 1;
        for hit in hits {
            match self.hits.iter_mut().find(|seen| seen.listing.symbol == hit.listing.symbol) {
                Some(seen) => seen.pinyin = seen.pinyin.take().or(hit.pinyin),
                None => self.hits.push(hit),
            }
        }
    }
}

impl MarketData {
    /// Asks one directory after another until the hits are `enough`. One that is resting is asked
    /// only while there are no hits at all.
    pub(super) async fn search(&self, text: &str, enough: impl Fn(&[Hit]) -> bool) -> Search {
        let mut directories = DIRECTORIES.map(|it| (self.fetcher.is_resting(it.host()), it));
        directories.sort_by_key(|(resting, _)| *resting);
        let mut search = Search::default();
        for (resting, directory) in directories {
            if search.answered() && (enough(&search.hits) || (resting && !search.hits.is_empty())) {
                break;
            }
            let read = |reply: &str| directory.hits(reply).ok_or(SourceError::Format);
            match self.fetcher.get(directory.host(), &directory.target(&encode(text)), read).await {
                Ok(hits) => search.add(hits),
                Err(error) => search.failures.push(Failure { source: directory.source(), error }),
            }
        }
        search
    }

    /// Asks every directory for `name`.
    pub(crate) async fn probe_directories(&self, name: &str) {
        self.search(name, |_| false).await;
    }

    /// Yahoo knows neither Chinese nor pinyin, so its finding nothing, or failing, tells nothing.
    pub(super) async fn search_in_english(&self, text: &str) -> Vec<Hit> {
        let read = |reply: &str| Yahoo.hits(reply).ok_or(SourceError::Format);
        self.fetcher.get(Yahoo.host(), &Yahoo.target(&encode(text)), read).await.unwrap_or_default()
    }
}
