//! What `squarecert complete` reports, as JSON and for people.

use serde::Serialize;
use squarecert_complete::{ColumnSummary, Kind, Method, Summary};

use crate::layout::{Sheet, columns, rounded};

/// The columns that a summary or a plot lists. The JSON has them all.
const MOST_COLUMNS: usize = 24;

/// The characters of a name that are shown.
const NAME_LENGTH: usize = 32;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    #[serde(flatten)]
    pub summary: &'a Summary,
    pub shape: &'a [usize],
    pub notes: &'a [String],
    pub seconds: f64,
}

impl Report<'_> {
    /// `roles` says which columns were taken for what, and `coverage` is what intervals aim at.
    pub fn text(&self, roles: Option<String>, coverage: f64) -> String {
        let (summary, mut sheet) = (self.summary, Sheet::default());
        sheet.line("data", self.data());
        if let Some(roles) = roles {
            sheet.line("columns", roles);
        }
        sheet.line("model", self.model());
        if let (Some(error), Some(baseline)) = (summary.validation_rmse, summary.baseline_rmse) {
            let held_out = counted(summary.validation_entries, "held-out entry", "held-out entries");
            let blocks = if summary.held_out_in_blocks { ", in blocks like the gaps" } else { "" };
            sheet.line("error", format_args!("{} RMSE on {held_out}{blocks}", rounded(error)));
            sheet.line("baseline", format_args!("{} for predicting the mean", rounded(baseline)));
        }
        if let Some(covered) = summary.coverage.filter(|_| !summary.exact) {
            let aim = rounded(100.0 * coverage);
            sheet.line("intervals", format_args!("{aim}% intervals held {} of them", percent(covered)));
        }
        if let Some(bound) = &summary.generalisation {
            let (error, percent) = (rounded(bound.mean_absolute_error), (100.0 * bound.confidence).round());
            let verdict = if bound.vacuous { ", which is vacuous: predicting zero does as well" } else { "" };
            sheet.line(
                "guarantee",
                format_args!("mean absolute error at most {error} with {percent}% confidence{verdict}"),
            );
        }
        sheet.line("seconds", format_args!("{:.2}", self.seconds));
        self.notes.iter().for_each(|note| sheet.line("note", note));
        format!("{sheet}{}", self.by_column())
    }

    fn by_column(&self) -> String {
        let (summary, listed) = (self.summary, listed_columns(self.summary));
        let figure = |number: Option<f64>, text: fn(f64) -> String| number.map_or("-".into(), text);
        let line = |column: &&ColumnSummary| {
            let wrong = column.error_rate.map(|rate| format!("{} wrong", percent(rate)));
            let error = wrong.unwrap_or_else(|| figure(column.validation_rmse, rounded));
            [
                shown(&column.name),
                column.gaps.to_string(),
                error,
                figure(column.baseline_rmse, rounded),
                figure(column.coverage, percent),
            ]
        };
        let title = match summary.columns.len() - listed.len() {
            0 => "By column".into(),
            _ => format!("The {} of {} columns with the most gaps", listed.len(), summary.columns.len()),
        };
        columns(&title, ["column", "gaps", "error", "baseline", "coverage"], listed.iter().map(line))
    }

    fn data(&self) -> String {
        let shape = self.shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ");
        let data = format!("{} of {shape}", counted(self.summary.entries, "entry", "entries"));
        match self.summary.duplicates {
            0 => data,
            count => format!("{data}, after averaging {}", counted(count, "duplicate", "duplicates")),
        }
    }

    fn model(&self) -> String {
        let summary = self.summary;
        let size = match (summary.model, summary.degree.zip(summary.scale)) {
            _ if summary.shares.len() > 1 => {
                let parts = summary.shares.iter().filter(|one| one.share >= 0.005);
                let parts: Vec<String> =
                    parts.map(|one| format!("{} {}", percent(one.share), one.model.description())).collect();
                return parts.join(", ");
            }
            (Kind::Mean, _) => String::new(),
            (_, None) if summary.rank.is_none() => String::new(),
            (_, Some((degree, scale))) => format!(", degree {degree}, scale {}", rounded(scale)),
            _ => format!(", rank {}", summary.rank.unwrap_or(0)),
        };
        let unfolded = if summary.method == Method::Flatten.name() { ", of the unfolding" } else { "" };
        format!("{}{size}{unfolded}", summary.model.description())
    }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// The columns to show one by one, in the table's order. One alone would repeat the overall figures.
pub(super) fn listed_columns(summary: &Summary) -> Vec<&ColumnSummary> {
    let mut places: Vec<usize> = (0..summary.columns.len()).collect();
    places.sort_by_key(|&place| std::cmp::Reverse(summary.columns[place].gaps));
    let is_alone =
        matches!(&summary.columns[..], [only] if only.error_rate.is_none() && summary.shares.is_empty());
    places.truncate(if is_alone { 0 } else { MOST_COLUMNS });
    places.sort_unstable();
    places.into_iter().map(|place| &summary.columns[place]).collect()
}

/// A name that is safe for a terminal and for XML.
pub(super) fn shown(name: &str) -> String {
    let is_safe = |letter: char| !letter.is_control() && !matches!(letter, '\u{fffe}' | '\u{ffff}');
    name.chars().take(NAME_LENGTH).map(|letter| if is_safe(letter) { letter } else { ' ' }).collect()
}
