//! Excel workbooks. A sheet is read as the `csv` text that it would save as, and written from such text.

use std::io::{self, Cursor, Write};

use calamine::{Cell, Data, Range, Reader, Xlsx};
use rust_xlsxwriter::{Format, Workbook, XlsxError};
use squarecert_formats::FileError;

use crate::DecimalMark;
use crate::labels::quoted;
use crate::number::Shortest;

/// The most cells in the rectangle that a sheet uses, which is held in memory whole.
const MAX_CELLS: u64 = 30_000_000;

/// Excel keeps this many digits, so a longer whole number must stay text.
const EXACT_DIGITS: usize = 15;

/// One sheet's name, and its cells from `A1` on.
#[derive(Clone, Debug)]
pub(crate) struct Worksheet {
    name: String,
    cells: Range<Data>,
}

fn text(cell: &Data) -> String {
    match cell {
        Data::Float(number) => Shortest(*number).to_string(),
        Data::Bool(truth) => truth.to_string().to_uppercase(),
        Data::DateTime(moment) => match moment.as_datetime().filter(|_| moment.is_datetime()) {
            Some(time) if moment.as_f64() < 1.0 => time.time().to_string(),
            Some(day) if moment.as_f64().fract() == 0.0 => day.date().to_string(),
            Some(both) => both.to_string(),
            None => Shortest(moment.as_f64()).to_string(),
        },
        other => other.to_string(),
    }
}

impl Worksheet {
    /// The sheet called `wanted`, or else the only one that is not empty.
    pub fn read(file: &str, bytes: Vec<u8>, wanted: Option<&str>) -> Result<Self, FileError> {
        let damaged = |error: calamine::XlsxError| {
            FileError::new(file, format_args!("not an xlsx workbook, or damaged ({error})"))
        };
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
        let is_cells = |sheet: &&calamine::Sheet| sheet.typ == calamine::SheetType::WorkSheet;
        let names: Vec<String> =
            workbook.sheets_metadata().iter().filter(is_cells).map(|sheet| sheet.name.clone()).collect();
        let mut sheets = vec![];
        for name in names.iter().filter(|name| wanted.is_none_or(|wanted| wanted == *name)) {
            let (mut reader, mut cells) = (workbook.worksheet_cells_reader(name).map_err(damaged)?, vec![]);
            let (mut rows, mut columns) = (0, 0);
            while let Some(cell) = reader.next_cell().map_err(damaged)? {
                let ((row, column), value) = (cell.get_position(), Data::from(cell.get_value().clone()));
                if value != Data::Empty {
                    (rows, columns) = (rows.max(u64::from(row) + 1), columns.max(u64::from(column) + 1));
                    cells.push(Cell::new((row, column), value));
                }
                if rows * columns > MAX_CELLS || cells.len() as u64 > MAX_CELLS {
                    let error =
                        FileError::new(file, format_args!("the sheet spans more than {MAX_CELLS} cells"));
                    return Err(error.with_hint("save it as csv"));
                }
            }
            let cells = Range::from_sparse(cells).map_err(|error| FileError::new(file, error))?;
            sheets.extend((!cells.is_empty()).then(|| Self { name: name.clone(), cells }));
            if sheets.len() > 1 {
                break;
            }
        }
        let list = names.iter().map(|name| quoted(name).to_string()).collect::<Vec<_>>().join(", ");
        <[Self; 1]>::try_from(sheets).map(|[sheet]| sheet).map_err(|_| {
            FileError::new(file, format_args!("its sheets are {list}"))
                .with_hint("pick one that holds a table with --sheet")
        })
    }

    /// Its rows from the first, so that lines have Excel's row numbers, and its columns from the first in use.
    pub fn text(&self) -> String {
        let (mut out, width) = (csv::Writer::from_writer(vec![]), self.cells.width());
        let above = (0..self.cells.start().map_or(0, |(row, _)| row)).map(|_| vec![String::new(); width]);
        for row in above.chain(self.cells.rows().map(|row| row.iter().map(text).collect())) {
            out.write_record(row).expect("the rows are equally long, and a vector takes any bytes");
        }
        String::from_utf8_lossy(&out.into_inner().unwrap_or_default()).into_owned()
    }
}

/// Writes a workbook of one sheet. Text is never a formula. A cell that still reads as in `source` keeps its
/// type and its place.
pub(crate) fn write(
    rows: &[csv::StringRecord],
    mark: DecimalMark,
    source: Option<&Worksheet>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let build = || -> Result<Vec<u8>, XlsxError> {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet().set_name(source.map_or("Sheet1", |source| &source.name))?;
        let indent = source.and_then(|source| source.cells.start()).map_or(0, |(_, column)| column);
        let [time, day, both] =
            ["hh:mm:ss", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|code| Format::new().set_num_format(code));
        for (row, record) in (0..).zip(rows) {
            for (place, cell) in (indent..).zip(record).filter(|(_, cell)| !cell.is_empty()) {
                let column = u16::try_from(place).map_err(|_| XlsxError::RowColumnLimitError)?;
                let original = source.and_then(|source| source.cells.get_value((row, place)));
                let is_code = cell.bytes().all(|byte| byte.is_ascii_digit())
                    && (cell.len() > EXACT_DIGITS || (cell.len() > 1 && cell.starts_with('0')));
                match (original.filter(|original| text(original) == cell), mark.parse(cell.trim())) {
                    (Some(Data::Bool(truth)), _) => sheet.write_boolean(row, column, *truth),
                    (Some(Data::Float(number)), _) => sheet.write_number(row, column, *number),
                    (Some(Data::DateTime(moment)), None) => {
                        // A workbook may count its days from 1904, and this one counts from 1900.
                        let epoch = chrono::NaiveDate::from_ymd_opt(1899, 12, 30).unwrap_or_default();
                        let shift = moment.as_datetime().map_or(0.0, |at| {
                            (at.date() - epoch).num_days() as f64 - moment.as_f64().floor()
                        });
                        let days = moment.as_f64()
                            + if shift > 1000.0 && moment.as_f64() >= 1.0 { shift } else { 0.0 };
                        let format = if days < 1.0 {
                            &time
                        } else if days.fract() == 0.0 {
                            &day
                        } else {
                            &both
                        };
                        sheet.write_number_with_format(row, column, days, format)
                    }
                    (Some(Data::String(_)), _) => sheet.write_string(row, column, cell),
                    (_, Some(number)) if number.is_finite() && !is_code => {
                        sheet.write_number(row, column, number)
                    }
                    _ => sheet.write_string(row, column, cell),
                }?;
            }
        }
        workbook.save_to_buffer()
    };
    out.write_all(&build().map_err(io::Error::other)?)
}
