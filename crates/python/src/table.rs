//! Wide tables, and what the command and Python share of telling a table's layout and labels.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};
use squarecert::Deadline;
use squarecert::completion::{Summary, read_model, write_model};
use squarecert::tables::{self, Cells, Column, DateOrder, Fills, Layout, Refusal, Roles, Variant, Wide};

use crate::completion::{Choices, decode, doubles, encode, options, reporter};
use crate::errors::{input_error, to_json};
use crate::interruptible;

/// A name, the levels if it is text, and the bytes of its `uint32` codes or `float64` numbers.
type Given<'a> = (String, Option<Vec<String>>, Bound<'a, PyBytes>);

/// The label columns, whether there is a header, whether all is data, `fill_text` and the order of dates.
type GivenRoles = (Vec<usize>, bool, bool, bool, Option<String>);

/// One column's filled rows, its levels if it is text, each fill with its interval, and each draw.
type Answer<'a> =
    (Bound<'a, PyByteArray>, Option<Vec<String>>, Bound<'a, PyByteArray>, Vec<Bound<'a, PyByteArray>>);

fn columns(given: Vec<Given>) -> PyResult<Vec<Column>> {
    let column = |(name, levels, bytes): Given| {
        let cells = match levels {
            Some(levels) => Cells::Text { levels, codes: decode(bytes.as_bytes(), u32::from_ne_bytes) },
            None => Cells::Numbers(decode(bytes.as_bytes(), f64::from_ne_bytes)),
        };
        Column { name, cells }
    };
    let columns: Vec<Column> = given.into_iter().map(column).collect();
    match columns.iter().all(|column| column.rows() == columns[0].rows()) {
        true => Ok(columns),
        false => Err(input_error("the columns are not equally long")),
    }
}

/// A message with the command's options spelled as keywords.
fn in_python(text: &str) -> String {
    let options = [
        ("--dates day-first or --dates month-first", "dates=\"day-first\" or dates=\"month-first\""),
        ("--wide", "wide=True"),
        ("--fill-text", "fill_text=True"),
        ("--columns", "columns="),
        ("--value", "value="),
    ];
    options.iter().fold(text.into(), |text: String, (option, keyword)| text.replace(option, keyword))
}

fn refused(Refusal { cause, hint }: Refusal) -> PyErr {
    input_error(format!("{cause}; {}", in_python(hint)))
}

fn date_order(name: Option<String>) -> PyResult<Option<DateOrder>> {
    name.map(|name| match &*name {
        "day-first" => Ok(DateOrder::DayFirst),
        "month-first" => Ok(DateOrder::MonthFirst),
        _ => Err(input_error("dates is \"day-first\" or \"month-first\"")),
    })
    .transpose()
}

fn wide(given: Vec<Given>, (labels, has_header, is_array, fill_text, dates): GivenRoles) -> PyResult<Wide> {
    Wide::new(columns(given)?, &Roles { labels, has_header, is_array, fill_text, dates: date_order(dates)? })
        .map_err(refused)
}

fn answer<'a>(py: Python<'a>, fills: &Fills, levels: Option<Vec<String>>) -> Answer<'a> {
    let shown = (0..fills.rows.len()).map(|gap| fills.shown(gap, Variant::Plain));
    let numbers = encode(py, shown.flat_map(|one| [one.value, one.lower, one.upper]).map(f64::to_ne_bytes));
    let draws = fills.draws.iter().map(|draw| doubles(py, draw)).collect();
    (encode(py, fills.rows.iter().map(|row| row.to_ne_bytes())), levels, numbers, draws)
}

/// The summary as JSON, the notes on the table, and the warnings of the fit.
type Reported = (String, Vec<String>, Vec<String>);

fn reported(wide: &Wide, summary: &Summary) -> PyResult<Reported> {
    Ok((to_json(summary)?, wide.notes.iter().map(|note| in_python(note)).collect(), summary.warnings()))
}

/// Whether a table about which no option speaks is wide.
#[pyfunction]
pub fn is_wide(given: Vec<Given>, missing: Option<f64>) -> PyResult<bool> {
    Layout::of(&columns(given)?, missing).map(|layout| layout == Layout::Wide).map_err(refused)
}

/// Refuses label columns that nobody chose, if one of them numbers the rows.
#[pyfunction]
pub fn check_labels(given: Vec<Given>) -> PyResult<()> {
    tables::check_labels(&columns(given)?).map_err(refused)
}

/// The positions of distinct labels in the order that the command gives them, and a note if some look alike.
#[pyfunction]
pub fn arrange_labels(
    name: &str,
    labels: Vec<String>,
    dates: Option<String>,
) -> PyResult<(Vec<usize>, Option<String>)> {
    Ok((
        tables::natural_order(&labels, date_order(dates)?).map_err(refused)?,
        tables::near_duplicates(name, &labels),
    ))
}

/// The place of each query among the labels, as the command matches them.
#[pyfunction]
pub fn find_labels(labels: Vec<String>, queries: Vec<String>) -> Vec<u32> {
    tables::find_labels(labels, &queries)
}

/// The command's note on queries with new labels.
#[pyfunction]
pub fn unseen_note(unseen: usize, total: usize) -> Option<String> {
    tables::unseen_note(unseen, total)
}

/// Those of the labels that name margins, and the command's note on them.
#[pyfunction]
pub fn margins(mut labels: Vec<String>) -> (Vec<String>, Option<String>) {
    labels.retain(|label| tables::is_margin(label));
    let note = tables::margin_note("labels", labels.iter().map(String::as_str));
    (labels, note)
}

/// Fills a wide table. Returns each column's fills, and the shape of what was fitted.
#[pyfunction]
pub fn fill_table<'a>(
    py: Python<'a>,
    table: (Vec<Given>, GivenRoles),
    choices: Choices,
    draws: usize,
    time_limit: f64,
    threads: Option<usize>,
    listener: Option<Py<PyAny>>,
) -> PyResult<(Vec<Answer<'a>>, [usize; 2], Reported)> {
    let (wide, options, deadline) = (wide(table.0, table.1)?, options(choices)?, Deadline::after(time_limit));
    let work = || wide.fill(draws, &options, &deadline, &reporter(listener));
    let filled = interruptible::run(py, threads, &deadline, work)?.map_err(input_error)?;
    Ok((
        filled.columns.iter().map(|fills| answer(py, fills, None)).collect(),
        wide.shape(),
        reported(&wide, &filled.summary)?,
    ))
}

/// Fits a model of a wide table's rows.
#[pyfunction]
pub fn fit_rows(
    py: Python,
    table: (Vec<Given>, GivenRoles),
    choices: Choices,
    time_limit: f64,
    threads: Option<usize>,
    listener: Option<Py<PyAny>>,
) -> PyResult<(RowModel, [usize; 2], Reported)> {
    let (wide, options, deadline) = (wide(table.0, table.1)?, options(choices)?, Deadline::after(time_limit));
    let work = || wide.fit_rows(&options, &deadline, &reporter(listener));
    let (model, summary) = interruptible::run(py, threads, &deadline, work)?.map_err(input_error)?;
    Ok((RowModel(model), wide.shape(), reported(&wide, &summary)?))
}

#[pyclass(module = "squarecert._native", frozen)]
pub struct RowModel(tables::RowModel);

#[pymethods]
impl RowModel {
    #[new]
    fn new(file: &[u8]) -> PyResult<Self> {
        let (model, ()): (tables::RowModel, ()) = read_model(file).map_err(input_error)?;
        model.is_consistent().then_some(Self(model)).ok_or_else(|| input_error("the model is damaged"))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        let mut file = vec![];
        write_model(&(), &self.0, &mut file)?;
        Ok((PyBytes::new(py, &file),))
    }

    fn fill<'a>(
        &self,
        py: Python<'a>,
        given: Vec<Given>,
        rounded: bool,
        threads: Option<usize>,
    ) -> PyResult<Vec<Answer<'a>>> {
        let (mut columns, deadline) = (columns(given)?, Deadline::never());
        let work = || self.0.fill(&mut columns, rounded, &deadline);
        let fills = interruptible::run(py, threads, &deadline, work)?.map_err(input_error)?;
        let levels =
            |column: Column| if let Cells::Text { levels, .. } = column.cells { Some(levels) } else { None };
        Ok(fills.iter().zip(columns).map(|(fills, column)| answer(py, fills, levels(column))).collect())
    }
}
