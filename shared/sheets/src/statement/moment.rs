//! When a row happened.

use jiff::ToSpan;
use jiff::civil::{Date, Time};
use xclaw_finance::Market;

use super::cells::Cells;
use super::columns::Field;
use crate::date::{self, Order};

const ZONES: [(Market, &[&str]); 2] = [
    (Market::Us, &["美东", "美東", "ET", "EST", "EDT"]),
    (Market::Hk, &["香港", "北京", "中国", "新加坡", "HKT", "SGT"]),
];

/// The column and text of a row's date.
pub(super) fn date_cell<'a>(cells: &Cells<'a>) -> Option<(usize, &'a str)> {
    let field = if cells.columns.has(Field::Date) { Field::Date } else { Field::Time };
    cells.filled(field).find(|(_, cell)| *cell != "0")
}

/// The order in which the most dates exist. `None` if another reads as many, and differently.
pub(super) fn date_order<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Order> {
    let starts_with_year = |cell: &&str| cell.bytes().take_while(u8::is_ascii_digit).count() >= 4;
    let open: Vec<_> = cells.filter(|cell| !starts_with_year(cell)).collect();
    let mut readings = Order::ALL.map(|order| {
        (order, open.iter().filter_map(|cell| date::read(cell, order)).collect::<Vec<_>>())
    });
    readings.sort_by_key(|(_, dates)| std::cmp::Reverse(dates.len()));
    let [(order, best), others @ ..] = &readings;
    others.iter().all(|(_, dates)| dates.len() < best.len() || dates == best).then_some(*order)
}

pub(super) fn read(cells: &Cells, order: Order) -> Result<(Date, Option<Time>), String> {
    let (at, dated) = date_cell(cells).ok_or("缺少日期")?;
    let date = date::read(dated, order).ok_or_else(|| cells.fault(at, "不是日期"))?;
    let time = match cells.filled(Field::Time).next() {
        Some((at, cell)) => match time_alone(cell).or_else(|| time_after_date(cell)) {
            None if date::read(cell, order).is_none() => return Err(cells.fault(at, "不是时间")),
            time => time,
        },
        None => time_after_date(dated),
    };
    // Midnight stands for no time, on rows that are not trades.
    Ok((date, time.filter(|time| *time != Time::midnight())))
}

/// The same moment on the exchange's clock, where the row was written on another.
pub(super) fn at_exchange(cells: &Cells, date: Date, time: Time, market: Market) -> (Date, Time) {
    let mut words = cells.text(Field::Time).split(['(', ')', ' ']);
    let named = words.find_map(|word| ZONES.iter().find(|(_, names)| names.contains(&word)));
    // IBKR writes New York's time without saying so, and no Asian exchange trades at these hours.
    let unnamed = (cells.columns.is_ibkr && !(5..20).contains(&time.hour())).then_some(Market::Us);
    let written = named.map(|(zone, _)| *zone).or(unnamed).filter(|zone| *zone != market);
    match written.and_then(|zone| zone.time_zone().to_timestamp(date.to_datetime(time)).ok()) {
        Some(instant) => {
            let local = market.time_zone().to_datetime(instant);
            (local.date(), local.time())
        }
        None => (date, time),
    }
}

fn time_alone(cell: &str) -> Option<Time> {
    let digits = cell.strip_suffix(".0").unwrap_or(cell);
    match (digits.parse::<u32>(), digits.len()) {
        (Ok(0), _) => Some(Time::midnight()),
        (Ok(packed), ..=6) => unpacked(packed),
        // With hundredths of a second. A date that is this long is no time of trading.
        (Ok(packed), 7 | 8) if packed < 19_000_000 => unpacked(packed / 100),
        _ => of_day_fraction(cell).filter(|_| cell.starts_with("0.")),
    }
}

fn time_after_date(cell: &str) -> Option<Time> {
    let Some((before, after)) = cell.split_once(':') else {
        let mut runs = cell.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
        return match (runs.next()?, runs.next()) {
            (both, _) if both.len() == 14 => unpacked(both.get(8..)?.parse().ok()?),
            (date, Some(time)) if (date.len(), time.len()) == (8, 6) => {
                unpacked(time.parse().ok()?)
            }
            (serial, Some(_)) if serial.len() == 5 => of_day_fraction(cell),
            _ => None,
        };
    };
    let not_digit = |c: char| !c.is_ascii_digit();
    let hour: i8 = before.rsplit(not_digit).next()?.parse().ok()?;
    let mut parts = after.split(':').map(|part| part.split(not_digit).next()?.parse::<i8>().ok());
    let minute = parts.next()??;
    let has_seconds = after.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(':');
    let second = if has_seconds { parts.next()?? } else { 0 };
    let says = |words: [&str; 3]| words.iter().any(|word| cell.contains(word));
    let hour = match hour {
        ..12 if says(["PM", "pm", "下午"]) => hour + 12,
        12 if says(["AM", "am", "上午"]) => 0,
        hour => hour,
    };
    Time::new(hour, minute, second, 0).ok()
}

fn unpacked(hhmmss: u32) -> Option<Time> {
    let part = |part: u32| i8::try_from(part).ok();
    Time::new(part(hhmmss / 10_000)?, part(hhmmss / 100 % 100)?, part(hhmmss % 100)?, 0).ok()
}

/// Excel keeps a time as a part of a day.
fn of_day_fraction(cell: &str) -> Option<Time> {
    let seconds = (cell.parse::<f64>().ok()?.fract() * 86_400.0).round() as i32;
    Time::midnight().checked_add(seconds.seconds()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_in_any_usual_spelling() {
        let spellings = "13:01:05|130105|130105.0|13010500|0.5424189815|1:01:05 PM|下午 1:01:05|20260302;130105|\
            20260302130105|2026-03-02, 13:01:05|2026/03/02 13:01:05 (美东)|2026-03-02T13:01:05+08:00|46083.5424189815";
        for cell in spellings.split('|') {
            let time = time_alone(cell).or_else(|| time_after_date(cell));
            assert_eq!(time, Some(jiff::civil::time(13, 1, 5, 0)), "{cell}");
        }
    }
}
