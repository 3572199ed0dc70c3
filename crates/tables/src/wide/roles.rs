//! What each column and row of a wide table is for: labels, dates, margins, predictors, and what is filled.

use std::collections::HashSet;

use crate::dates::{moments, places_in_cycle};
use crate::labels::is_margin;
use crate::number::is_gap_word;
use crate::{Cells, Column, DateOrder, Refusal};

/// Numbers in this range, in a leading column without gaps, are years.
const YEARS: std::ops::RangeInclusive<f64> = 1800.0..=2100.0;

/// Whole numbers under these names, in such a column, are times too.
const TIME_NAMES: [&str; 7] = ["date", "quarter", "month", "week", "day", "hour", "timestamp"];

/// Fewer rows that count 1, 2, 3 may as well be a multiplication table.
const NUMBERED_ROWS: usize = 10;

/// What is known of a wide table besides its cells.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// Columns that are labels whatever they hold.
    pub labels: Vec<usize>,
    /// The columns have names of their own.
    pub has_header: bool,
    /// Every column of numbers is data, and every row is.
    pub is_array: bool,
    /// Gaps in text are filled too.
    pub fill_text: bool,
    /// How to read a date such as `01/02/2024`.
    pub dates: Option<DateOrder>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Role {
    /// Numbers whose gaps are filled.
    Measure,
    /// Text whose levels recur, and so may predict.
    Category,
    /// A year, or another number that labels rows and may predict.
    Key,
    /// The moment of each level.
    Date(Vec<f64>),
    /// Computed from the other columns.
    Margin,
    /// Names, row numbers and remarks, or nothing at all.
    Other,
}

fn is_identifier(column: &Column) -> bool {
    let name = column.name.to_lowercase();
    let last_word = name.rsplit(['_', ' ', '.', '-']).next().unwrap_or_default();
    ["id", "index", "row", "rownames"].contains(&last_word)
        || column.name.ends_with("Id")
        || column.name.ends_with("ID")
}

pub(super) fn is_year(column: &Column) -> bool {
    column.numbers().is_some_and(|all| all.iter().all(|year| year.fract() == 0.0 && YEARS.contains(year)))
}

/// The role of a leading column of numbers, if it labels the rows.
fn label_role(column: &Column, numbers: &[f64], is_first: bool, roles: &Roles) -> Option<Role> {
    if roles.is_array || numbers.iter().any(|number| number.fract() != 0.0) {
        return None;
    }
    let counts = numbers.len() >= NUMBERED_ROWS && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    let is_named_so = roles.has_header && (column.is_unnamed() || is_identifier(column));
    let rises = is_first && roles.has_header && numbers.len() > 3 && numbers.is_sorted_by(|a, b| a < b);
    if is_year(column) || TIME_NAMES.contains(&&*column.name.to_lowercase()) {
        Some(Role::Key)
    } else if is_named_so || counts {
        Some(if 2 * column.distinct() > numbers.len() { Role::Other } else { Role::Key })
    } else {
        rises.then_some(Role::Key)
    }
}

/// Each column's role, and how many of the first ones are labels.
pub(super) fn of_columns(columns: &[Column], roles: &Roles) -> Result<(Vec<Role>, usize), Refusal> {
    let (mut all, mut leading) = (vec![], 0);
    for (at, column) in columns.iter().enumerate() {
        let role = match &column.cells {
            Cells::Numbers(_) if roles.labels.contains(&at) => {
                label_role(column, column.numbers().unwrap_or_default(), false, roles).unwrap_or(Role::Key)
            }
            Cells::Numbers(numbers) if leading == at && at + 1 < columns.len() => {
                label_role(column, numbers, at == 0, roles).unwrap_or(Role::Measure)
            }
            Cells::Numbers(_) => Role::Measure,
            Cells::Text { levels, codes } => {
                let is_word = |level: &&String| !is_gap_word(level) && !is_margin(level);
                let words: Vec<String> = levels.iter().filter(is_word).cloned().collect();
                match moments(&words, roles.dates)? {
                    Some(moments) => {
                        let mut moments = moments.into_iter();
                        let moment =
                            |level| if is_word(&level) { moments.next() } else { None }.unwrap_or(f64::NAN);
                        Role::Date(levels.iter().map(moment).collect())
                    }
                    None if !words.is_empty() && (3 * words.len() <= 2 * codes.len() || words.len() == 1) => {
                        Role::Category
                    }
                    None => Role::Other,
                }
            }
        };
        leading += usize::from(leading == at && role != Role::Measure);
        all.push(role);
    }
    Ok((all, leading))
}

/// The rows that a label such as `Total` marks as computed. Where labels repeat, they are a category instead.
pub(super) fn margin_rows(labels: &[Column]) -> Vec<(usize, String)> {
    let mut margins = vec![];
    for column in labels {
        let Cells::Text { levels, codes } = &column.cells else { continue };
        let marks: Vec<bool> = levels.iter().map(|level| is_margin(level)).collect();
        let rows = (0..codes.len()).filter(|&row| marks.get(codes[row] as usize) == Some(&true));
        margins.extend(rows.map(|row| (row, column.text(row).into_owned())));
    }
    margins.sort();
    margins.dedup_by_key(|(row, _)| *row);
    let key = |row: usize| labels.iter().map(|column| column.text(row)).collect::<Vec<_>>();
    let are_unique = margins.iter().map(|(row, _)| key(*row)).collect::<HashSet<_>>().len() == margins.len();
    let is_minority = labels.first().is_some_and(|column| 2 * margins.len() < column.rows());
    if are_unique && is_minority { margins } else { vec![] }
}

/// Puts `rows` in order of time, series by series, if the table has dates or years that say how. Returns where
/// each series starts.
pub(super) fn order_in_time(
    columns: &[Column],
    roles: &[Role],
    leading: usize,
    rows: &mut [u32],
) -> Option<Vec<usize>> {
    let moments = |at: usize| match (&roles[at], &columns[at].cells) {
        (Role::Date(moments), Cells::Text { codes, .. }) => Some(Vec::from_iter(
            codes.iter().map(|&code| moments.get(code as usize).copied().unwrap_or(f64::NAN)),
        )),
        _ => None,
    };
    let is_clock = |times: &Vec<f64>| !times.iter().any(|time| time.abs() >= 86_400.0);
    let mut dated = (0..columns.len()).filter_map(moments);
    let year = (0..leading).find(|&at| roles[at] == Role::Key && is_year(&columns[at]));
    let mut times = dated.next().or_else(|| columns[year?].numbers().map(<[f64]>::to_vec))?;
    if let Some(other) = dated.next().filter(|other| is_clock(other) != is_clock(&times)) {
        times.iter_mut().zip(other).for_each(|(time, other)| *time += other);
    }
    if rows.iter().any(|&row| times[row as usize].is_nan()) {
        return None;
    }
    let names_a_series = |&at: &usize| match &columns[at].cells {
        Cells::Text { levels, .. } => roles[at] == Role::Category && places_in_cycle(levels).is_none(),
        Cells::Numbers(_) => roles[at] == Role::Key && is_identifier(&columns[at]),
    };
    let groups: Vec<Vec<u32>> =
        (0..leading).filter(names_a_series).map(|at| columns[at].labels(0..times.len()).1).collect();
    // One series if no moment repeats, and otherwise one for each combination of labels.
    [&[][..], &groups].into_iter().find_map(|groups| {
        let series = |row: u32| groups.iter().map(move |codes| codes[row as usize]);
        let compare = |a: &u32, b: &u32| {
            series(*a).cmp(series(*b)).then(times[*a as usize].total_cmp(&times[*b as usize]))
        };
        let mut sorted = rows.to_vec();
        sorted.sort_by(compare);
        let starts: Vec<usize> = (0..sorted.len())
            .filter(|&at| at == 0 || series(sorted[at - 1]).ne(series(sorted[at])))
            .collect();
        let is_sound = sorted.is_sorted_by(|a, b| compare(a, b).is_lt()) && 3 * starts.len() <= sorted.len();
        is_sound.then(|| {
            rows.copy_from_slice(&sorted);
            starts
        })
    })
}
