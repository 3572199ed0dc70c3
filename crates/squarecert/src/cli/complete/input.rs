//! The options of `squarecert complete` that say how to read its data.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use squarecert_complete::Options;
use squarecert_tables::{DateOrder, DecimalMark, Format, ReadOptions};

/// How cells are spelled, in the data and in new rows.
#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(in crate::cli) struct Spelling {
    /// A number or word that marks a gap, besides NaN, NA and an empty cell
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Option<String>,

    /// The decimal mark of a table, when its numbers do not tell
    #[arg(long, value_name = "MARK", value_parser = PossibleValuesParser::new(["point", "comma"])
        .map(|name| if name == "comma" { DecimalMark::Comma } else { DecimalMark::Point }))]
    decimal: Option<DecimalMark>,
}

impl Spelling {
    pub fn options(&self) -> ReadOptions {
        ReadOptions { missing: self.missing.clone(), decimal: self.decimal, ..ReadOptions::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(super) struct DataLayout {
    /// DATA's format, when its extension does not tell or tells wrongly
    #[arg(long, value_name = "NAME", ignore_case = true,
        value_parser = PossibleValuesParser::new(Format::ALL.map(Format::name)).try_map(|name| Format::named(&name).ok_or("unknown")))]
    format: Option<Format>,

    /// The table has a row for each case or time step [default: if it has gaps before its last column]
    #[arg(long)]
    wide: bool,

    /// The label columns [default: in a long table, all but the value's]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Vec<String>,

    /// The value column of a long table [default: the last], or the variable of a mat file
    #[arg(long, value_name = "NAME")]
    value: Option<String>,

    /// The rows of the table's header, when its cells do not tell; 0 for none
    #[arg(long, value_name = "ROWS")]
    header: Option<usize>,

    /// The sheet of an xlsx file that has several
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// How to read a date such as 01/02/2024, when the others do not tell
    #[arg(long, value_name = "ORDER", value_parser = PossibleValuesParser::new(["day-first", "month-first"])
        .map(|name| if name == "day-first" { DateOrder::DayFirst } else { DateOrder::MonthFirst }))]
    dates: Option<DateOrder>,

    /// Also fill the gaps in a wide table's columns of text
    #[arg(long, help_heading = "Fills")]
    fill_text: bool,

    #[command(flatten)]
    spelling: Spelling,
}

impl DataLayout {
    pub fn options(&self, fit: &Options) -> ReadOptions {
        let Self { format, wide, header, dates, fill_text, .. } = *self;
        let (columns, value, sheet) = (self.columns.clone(), self.value.clone(), self.sheet.clone());
        let (as_tensor, symmetric) = (!fit.suit_a_table(), fit.symmetric);
        ReadOptions {
            format,
            columns,
            value,
            wide,
            header,
            sheet,
            dates,
            fill_text,
            as_tensor,
            symmetric,
            ..self.spelling.options()
        }
    }
}
