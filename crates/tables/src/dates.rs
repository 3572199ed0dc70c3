//! Dates and times in their usual spellings, read only as far as ordering them needs.

use chrono::format::{Item, Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{NaiveDate, Weekday};

use crate::Refusal;
use crate::labels::quoted;

/// Which number comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The day.
    DayFirst,
    /// The month.
    MonthFirst,
}

/// Spellings that cannot be mistaken. `_` stands for each of [`MARKS`], and a month's name may be whole.
const PLAIN: [&str; 14] = [
    "%Y_%m_%d",
    "%d_%B_%y",
    "%d_%B_%Y",
    "%d. %B %Y",
    "%d%B%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%Y_%m",
    "%m_%Y",
    "%B_%y",
    "%B_%Y",
    "%Y_%B",
    "Q%m_%Y",
    "",
];
const DAY_FIRST: [&str; 2] = ["%d_%m_%y", "%d_%m_%Y"];
const MONTH_FIRST: [&str; 2] = ["%m_%d_%y", "%m_%d_%Y"];
const MARKS: [&str; 4] = ["-", "/", ".", " "];

/// What may follow a date, or stand alone.
const TIMES: [&str; 7] =
    ["%H:%M:%S%.f", "%H:%M", "%H.%M.%S", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f %#z", "%H:%M %#z"];

fn items(format: &str) -> Vec<Item<'static>> {
    StrftimeItems::new(format).parse_to_owned().expect("the formats are valid")
}

/// The seconds since some fixed moment that `text` spells.
fn moment(text: &str, date: &[Item], times: &[Vec<Item>]) -> Option<f64> {
    let mut parsed = Parsed::new();
    let rest = parse_and_remainder(&mut parsed, text, date.iter()).ok()?.trim_start_matches([' ', 'T', ',']);
    let days = match parsed
        .year()
        .filter(|year| *year >= 1000)
        .or(parsed.year_mod_100().map(|year| 1969 + (year + 31) % 100))
    {
        Some(year) => {
            NaiveDate::from_ymd_opt(year, parsed.month()?, parsed.day().unwrap_or(1))?.to_epoch_days()
        }
        None if date.is_empty() && !rest.is_empty() => 0,
        None => return None,
    };
    let time = |time: &Vec<Item>| {
        let mut parsed = Parsed::new();
        parse(&mut parsed, rest, time.iter()).ok()?;
        let since_midnight = parsed.to_naive_time().ok()? - chrono::NaiveTime::MIN;
        Some(since_midnight.as_seconds_f64() - f64::from(parsed.offset().unwrap_or(0)))
    };
    let seconds = if rest.is_empty() { 0.0 } else { times.iter().find_map(time)? };
    Some(86_400.0 * f64::from(days) + seconds)
}

/// The moment of each text, if one of the spellings fits them all.
fn moments_by(texts: &[String], spellings: &[&str]) -> Option<Vec<f64>> {
    let times = TIMES.map(items);
    let formats = spellings.iter().flat_map(|spelling| MARKS.map(|mark| items(&spelling.replace('_', mark))));
    formats.into_iter().find_map(|date| texts.iter().map(|text| moment(text, &date, &times)).collect())
}

/// The moment of each of some distinct texts, in seconds, if all are dates or all are times of day.
///
/// Where day and month could be swapped, that must not change their order, or the texts must be in order
/// under only one reading.
pub(crate) fn moments(texts: &[String], order: Option<DateOrder>) -> Result<Option<Vec<f64>>, Refusal> {
    if texts.is_empty() || texts[0].parse::<f64>().is_ok() {
        return Ok(None);
    }
    if let Some(moments) = moments_by(texts, &PLAIN) {
        return Ok(Some(moments));
    }
    let (Some(by_day), Some(by_month)) = (moments_by(texts, &DAY_FIRST), moments_by(texts, &MONTH_FIRST))
    else {
        return Ok(moments_by(texts, &DAY_FIRST).or_else(|| moments_by(texts, &MONTH_FIRST)));
    };
    let mut places: Vec<usize> = (0..texts.len()).collect();
    places.sort_by(|&a, &b| by_day[a].total_cmp(&by_day[b]));
    let swapped = places.windows(2).find(|pair| by_month[pair[0]] > by_month[pair[1]]);
    match (order, swapped) {
        (Some(DateOrder::MonthFirst), _) => Ok(Some(by_month)),
        (Some(DateOrder::DayFirst), _) | (_, None) => Ok(Some(by_day)),
        _ if by_day.is_sorted() => Ok(Some(by_day)),
        _ if by_month.is_sorted() => Ok(Some(by_month)),
        (_, Some(pair)) => Err(Refusal::new(
            format_args!("{} could be before or after {}", quoted(&texts[pair[0]]), quoted(&texts[pair[1]])),
            "say which number comes first with --dates day-first or --dates month-first",
        )),
    }
}

/// The place of each text in the year or the week, if all are names of months or all of weekdays.
pub(crate) fn places_in_cycle(texts: &[String]) -> Option<Vec<f64>> {
    let month =
        |text: &String| text.parse().ok().map(|month: chrono::Month| month.number_from_month().into());
    let weekday = |text: &String| text.parse().ok().map(|day: Weekday| day.number_from_monday().into());
    texts.iter().map(month).collect::<Option<_>>().or_else(|| texts.iter().map(weekday).collect())
}
