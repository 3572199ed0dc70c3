//! What `squarecert complete` reports, as JSON and for people.

use serde::Serialize;
use squarecert_complete::{Kind, Method, Summary};
use squarecert_tables::Schema;

use crate::layout::{Sheet, rounded};

#[derive(Serialize)]
pub(super) struct Report<'a> {
    #[serde(flatten)]
    pub summary: &'a Summary,
    pub shape: &'a [usize],
    pub notes: &'a [String],
    pub seconds: f64,
}

impl Report<'_> {
    pub fn sheet(&self, schema: &Schema) -> Sheet {
        let (summary, mut sheet) = (self.summary, Sheet::default());
        sheet.line("data", self.data());
        if let Some(columns) = schema.columns() {
            sheet.line("columns", columns);
        }
        sheet.line("model", self.model());
        if let (Some(error), Some(baseline)) = (summary.validation_rmse, summary.baseline_rmse) {
            let held_out = counted(summary.validation_entries, "held-out entry", "held-out entries");
            sheet.line("error", format_args!("{} RMSE on {held_out}", rounded(error)));
            sheet.line("baseline", format_args!("{} for predicting the mean", rounded(baseline)));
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
        sheet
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
            (Kind::Mean, _) => String::new(),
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
