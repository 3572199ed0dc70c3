//! Text for people: aligned lines, tables and rounded numbers.

use std::fmt::Display;

/// Lines of a label and a value, aligned.
#[derive(Default)]
pub(crate) struct Sheet(String);

impl Sheet {
    pub fn line(&mut self, label: &str, value: impl Display) {
        self.0 += &format!("{label:<12}{value}\n");
    }
}

impl Display for Sheet {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

/// A titled table whose first column is aligned left and the others right. It is empty if it has no rows.
pub(crate) fn columns<const N: usize>(
    title: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let lines = Vec::from_iter([header.map(String::from)].into_iter().chain(rows));
    if lines.len() == 1 {
        return String::new();
    }
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let align = |line: &[String; N]| {
        let others: String = (1..N).map(|column| format!("  {:>1$}", line[column], width(column))).collect();
        format!("  {:<1$}{others}\n", line[0], width(0))
    };
    format!("\n{title}\n{}", String::from_iter(lines.iter().map(align)))
}

/// The first few of some things, and how many more there are.
#[cfg(feature = "cli")]
pub(crate) fn some_of(things: &[impl Display]) -> String {
    const SHOWN: usize = 10;
    let shown = Vec::from_iter(things.iter().take(SHOWN).map(ToString::to_string)).join(", ");
    if things.len() > SHOWN { format!("{shown} and {} more", things.len() - SHOWN) } else { shown }
}

/// Every digit, unless they are too many for a title.
#[cfg(feature = "plot")]
pub(crate) fn brief(number: crate::Decimal) -> String {
    Some(number.to_string())
        .filter(|text| text.len() <= 14)
        .unwrap_or_else(|| format!("≈{}", significant(number.to_f64(), 10)))
}

/// Four significant digits.
pub(crate) fn rounded(number: f64) -> String {
    significant(number, 4)
}

/// At most this many significant digits.
pub(crate) fn significant(number: f64, digits: usize) -> String {
    let rounded: f64 = format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        // Adding zero drops the sign of a negative one.
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}
