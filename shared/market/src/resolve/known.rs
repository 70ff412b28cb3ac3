//! The main indices and the most-asked companies, which resolve without a search.

use std::sync::LazyLock;

use xclaw_finance::Symbol;

use super::Listing;
use super::matching::{plain, stem};

struct Entry {
    listings: Vec<Listing>,
    names: Vec<String>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| lines().filter_map(entry).collect());

fn lines() -> impl Iterator<Item = &'static str> {
    include_str!("known.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn entry(line: &str) -> Option<Entry> {
    let (listings, nicknames) = line.split_once('|').unwrap_or((line, ""));
    let listing = |text: &str| {
        let (symbol, name) = text.split_once('=')?;
        Some(Listing { symbol: symbol.parse().ok()?, name: name.into() })
    };
    let listings: Vec<_> = listings.split_whitespace().map(listing).collect::<Option<_>>()?;
    let names = listings.iter().map(stem).chain(nicknames.split_whitespace().map(plain)).collect();
    Some(Entry { listings, names })
}

/// The listings of the index or company that goes by exactly this name.
pub(super) fn named(name: &str) -> Option<Vec<Listing>> {
    let name = plain(name);
    let entry = ENTRIES.iter().find(|entry| entry.names.contains(&name))?;
    Some(entry.listings.clone())
}

pub(super) fn listing(symbol: &Symbol) -> Option<Listing> {
    ENTRIES.iter().flat_map(|entry| &entry.listings).find(|it| it.symbol == *symbol).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_read_and_every_name_leads_to_its_own_line() {
        assert_eq!(ENTRIES.len(), lines().count());
        for entry in ENTRIES.iter() {
            for name in &entry.names {
                assert_eq!(named(name).as_ref(), Some(&entry.listings), "{name}");
            }
        }
    }
}
