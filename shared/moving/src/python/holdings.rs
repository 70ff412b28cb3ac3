//! A chat's watchlist and positions.

use std::collections::HashSet;

use jiff::civil::Date;
use rust_decimal::Decimal;
use xclaw_finance::ledger::{Asset, Entry, Event, Fill};
use xclaw_finance::{Market, Spelling, Symbol};
use xclaw_portfolio::ledger::{self, Batch, Line, Origin};
use xclaw_portfolio::watchlist::Watchlist;

use super::source::Row;
use super::{Added, Chat, ImportError};

const NOT_A_CODE: &str = "it is not clearly the code of a listed security";

impl Chat<'_> {
    pub(super) async fn watchlist(
        &self,
        rows: &[Row],
        added: &mut Added,
    ) -> Result<(), ImportError> {
        if rows.is_empty() {
            return Ok(());
        }
        let add = self.once("watchlist", async |progress| {
            let (mut list, mut count) = (Watchlist::load(self.db, &self.home).await?, 0);
            for row in rows {
                let outcome = symbol(row).ok_or(NOT_A_CODE.to_owned()).and_then(|symbol| {
                    // What is here already wins, and a second spelling only fills its gaps.
                    let here = list.get(&symbol);
                    let name =
                        row.filled("name").filter(|_| here.is_none_or(|it| it.name.is_none()));
                    let notes =
                        row.filled("notes").filter(|_| here.is_none_or(|it| it.notes.is_none()));
                    if let Some(lost) = row.filled("notes")
                        && here.and_then(|it| it.notes.as_deref()).is_some_and(|it| it != lost)
                    {
                        return Err(format!("{symbol} has another note than \"{lost}\" already"));
                    }
                    let at = self.time_of(row, "added_at");
                    list.add(symbol, name, notes, at).map_err(|why| why.to_string())
                });
                match outcome {
                    Ok(new) => count += usize::from(new),
                    Err(why) => progress
                        .doubts
                        .push(format!("watchlist entry {} was not imported: {why}", spelling(row))),
                }
            }
            Ok((list.into_changes(self.db).await?, count))
        });
        added.watchlist += add.await?;
        Ok(())
    }

    pub(super) async fn positions(
        &self,
        rows: &[Row],
        added: &mut Added,
    ) -> Result<(), ImportError> {
        if rows.is_empty() {
            return Ok(());
        }
        let add = self.once("positions", async |progress| {
            let account = ledger::account(self.db, &self.home).await?;
            // No market's day is ahead of this one.
            let today = Market::Cn.date_at(self.db.clock().now());
            let (mut lines, mut seen) = (Vec::new(), HashSet::new());
            for row in rows {
                let size = format!("{} shares at {}", row.text("shares"), row.text("avg_cost"));
                let opening = self.opening(row, today).and_then(|(symbol, entry)| {
                    match account.holding(&entry.asset) {
                        Some(_) => Err(format!("the ledger has entries for {symbol} already")),
                        None => Ok((symbol, entry)),
                    }
                });
                progress.doubts.push(match opening {
                    Ok((symbol, entry)) => {
                        lines.push(Line { entry, name: None, fingerprint: None, row: None });
                        let why = match seen.insert(symbol.clone()) {
                            true => "the Python XClaw kept only the last buy, so check the total",
                            false => "it was also kept under another spelling, and both now count",
                        };
                        format!("position {symbol}, {size}: {why}")
                    }
                    Err(why) => {
                        format!("position {}, {size}, was not imported: {why}", spelling(row))
                    }
                });
            }
            let batch = Batch::new(Origin::Python { label: "xclaw.db".into() }, lines);
            let booked = ledger::book(self.db, &self.home, batch, today).await?;
            Ok((booked.changes, booked.added))
        });
        added.positions += add.await?;
        Ok(())
    }

    fn opening(&self, row: &Row, today: Date) -> Result<(Symbol, Entry), String> {
        let symbol = symbol(row).filter(|symbol| !symbol.is_index()).ok_or(NOT_A_CODE)?;
        let number = |column| {
            row.text(column).parse::<Decimal>().map_err(|_| format!("its {column} is not a number"))
        };
        let (shares, price) = (number("shares")?, number("avg_cost")?);
        if price.is_zero() {
            return Err("it has no cost".into());
        }
        let fill = Fill::at(shares, price, Decimal::ZERO).map_err(|why| why.to_string())?;
        let date =
            symbol.market().date_at(self.time_of(row, "updated_at").min(self.db.clock().now()));
        let asset = Asset::Listed(symbol.clone());
        let entry = Entry { asset, date, time: None, event: Event::Opening(fill) };
        entry.check(today).map_err(|why| why.to_string())?;
        Ok((symbol, entry))
    }
}

fn spelling(row: &Row) -> String {
    format!("{} ({})", row.text("symbol"), row.text("market"))
}

/// `None` where it would be a guess. The market can be any text, such as 基金 beside a stock's code.
fn symbol(row: &Row) -> Option<Symbol> {
    let market = match row.text("market").trim().to_uppercase().as_str() {
        "" | "CN" | "A" | "A股" => Market::Cn,
        "HK" | "港股" => Market::Hk,
        "US" | "美股" => Market::Us,
        _ => return None,
    };
    let symbol = match Spelling::read(row.text("symbol"), market).ok()? {
        Spelling::Exact(symbol) | Spelling::Shared { stock: symbol, .. } => symbol,
        Spelling::Letters(ticker) if market == Market::Us => ticker,
        Spelling::Letters(_) | Spelling::Short { .. } | Spelling::Name => return None,
    };
    // `CN` was the default, so it says nothing against a code that names its own market.
    (market == Market::Cn || symbol.market() == market).then_some(symbol)
}
