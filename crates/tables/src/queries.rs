//! Lists of wanted entries, and the same lists with a prediction beside each.

use std::io::{self, Write};

use squarecert_formats::matrix_market::Header;
use squarecert_formats::{FileError, Input, Lines};

use crate::array::Array;
use crate::csv::{Failure, Sheet};
use crate::labels::Finder;
use crate::number::DecimalMark;
use crate::{Format, Schema, UNSEEN, listing, mat, mtx, npy, tns};

/// What an answer repeats.
enum Form {
    /// Each query's labels and a space, line by line, and the size of the matrix if there was a banner.
    Text(Vec<u8>, Option<[usize; 2]>),
    Sheet(Sheet),
    /// Each query's numbers, for an `npy` or a `mat` file.
    Array(Format, Vec<f64>),
}

/// The wanted entries, in the order of their file.
pub struct Queries {
    /// One index tuple after another, with [`UNSEEN`] for a label that the table does not have.
    pub indices: Vec<u32>,
    order: usize,
    value_name: String,
    decimal: DecimalMark,
    form: Form,
}

impl Queries {
    /// Reads queries about a table. Unless their name or first bytes tell their format, it is the table's or
    /// `tns`.
    pub fn read(input: Input, schema: &Schema, notes: &mut Vec<String>) -> Result<Self, FileError> {
        let (name, order) = (input.name().to_owned(), schema.axes.len());
        let (format, input) = Format::of_input(input, None)?;
        let form = Form::Text(vec![], None);
        let mut queries = Self {
            indices: vec![],
            order,
            value_name: schema.value_name.clone(),
            decimal: schema.decimal,
            form,
        };
        queries.form =
            match format.unwrap_or(if schema.format == Format::Csv { Format::Csv } else { Format::Tns }) {
                Format::Tns | Format::Mtx => queries.read_text(&mut input.lines(), schema, notes)?,
                Format::Csv => queries.read_sheet(Sheet::read(input)?, schema, notes)?,
                Format::Npy => queries
                    .read_array(npy::read(input)?, Format::Npy, schema)
                    .map_err(|cause| FileError::new(name, cause))?,
                Format::Mat => queries
                    .read_array(mat::read(input, None)?, Format::Mat, schema)
                    .map_err(|cause| FileError::new(name, cause))?,
            };
        if let unseen @ 1.. = queries.indices.chunks(order).filter(|tuple| tuple.contains(&UNSEEN)).count() {
            let total = queries.indices.len() / order;
            notes.push(format!(
                "{unseen} of {total} queries have a label that the data lacks, and get an average"
            ));
        }
        Ok(queries)
    }

    fn read_text(
        &mut self,
        lines: &mut Lines,
        schema: &Schema,
        notes: &mut Vec<String>,
    ) -> Result<Form, FileError> {
        let (finder, order, mut echo, mut size) = (Finder::new(schema), self.order, vec![], None);
        if let Some(first) = lines.next_line()? {
            let has_banner = first.text.starts_with(b"%%");
            lines.put_back();
            if has_banner {
                size =
                    Some(Header::read(lines).map(|header| [header.rows as usize, header.columns as usize])?);
            }
        }
        let mut width = None;
        while let Some(line) = lines.next_content(b"#%")? {
            let mut found = 0;
            tns::for_each_field(&line, |field| {
                if found < order {
                    self.indices.push(
                        finder
                            .find(found, &String::from_utf8_lossy(field.text))
                            .map_err(|cause| line.error(cause))?,
                    );
                    echo.extend_from_slice(field.text);
                    echo.push(b' ');
                }
                found += 1;
                Ok(())
            })?;
            if !(order..=order + 1).contains(&found) || *width.get_or_insert(found) != found {
                return Err(line
                    .expected(format_args!("{order} indices on every line, one for each mode of the data")));
            }
            echo.push(b'\n');
        }
        if width == Some(order + 1) {
            notes.push(format!(
                "the queries have {} columns; the last is taken as a value, and ignored",
                order + 1
            ));
        }
        Ok(Form::Text(echo, size))
    }

    fn read_sheet(
        &mut self,
        mut sheet: Sheet,
        schema: &Schema,
        notes: &mut Vec<String>,
    ) -> Result<Form, FileError> {
        let (finder, order) = (Finder::new(schema), self.order);
        let named: Vec<Option<usize>> = schema.names.iter().map(|name| sheet.column(name)).collect();
        let has_twin_names =
            named.iter().enumerate().any(|(mode, column)| column.is_some() && named[..mode].contains(column));
        let columns: Vec<usize> = match named.iter().copied().collect() {
            Some(columns) if !has_twin_names => columns,
            _ if sheet.header.len() == order
                && (has_twin_names
                    || (0..order).all(|mode| named[mode].is_none_or(|column| column == mode))) =>
            {
                let is_label =
                    |mode: usize| finder.find(mode, &sheet.header[mode]).is_ok_and(|index| index != UNSEEN);
                if (0..order).any(is_label) {
                    sheet.demote_header(&schema.names);
                } else if schema.format == Format::Csv {
                    notes.push(format!(
                        "the queries' columns are taken to be {}, in that order",
                        schema.name_list()
                    ));
                }
                (0..order).collect()
            }
            _ => {
                let cause =
                    format!("expected the columns {}, but found {}", schema.name_list(), sheet.column_list());
                return Err(sheet
                    .header_error(cause)
                    .with_hint("each query is a row with one label for each mode"));
            }
        };
        sheet.for_each_row(|row| {
            for (mode, &column) in columns.iter().enumerate() {
                let found = if row.cell(column).is_empty() {
                    Err("the label is empty".into())
                } else {
                    finder.find(mode, row.cell(column))
                };
                self.indices.push(found.map_err(|cause| row.error(column, cause))?);
            }
            Ok::<(), FileError>(())
        })?;
        notes.extend(sheet.note());
        Ok(Form::Sheet(sheet))
    }

    /// Rows of positions, which NumPy counts from 0 and MATLAB from 1.
    fn read_array(&mut self, array: Array, format: Format, schema: &Schema) -> Result<Form, String> {
        let (order, shape, first) =
            (self.order, schema.shape(), if format == Format::Npy { 0.0 } else { 1.0 });
        if schema.format == Format::Csv {
            return Err("the data has labels, so its queries must be a csv file".into());
        }
        if array.shape.len() != 2 || array.shape[1] as usize != order {
            return Err(format!(
                "expected a row of {order} indices for each query, but the shape is {:?}",
                array.shape
            ));
        }
        let mut numbers = vec![0.0; array.shape[0] as usize * order];
        self.indices = vec![UNSEEN; numbers.len()];
        array.for_each(|at, number| {
            let (slot, mode) = (at[0] as usize * order + at[1] as usize, at[1] as usize);
            if number.fract() != 0.0 || number < first {
                return Err(format!(
                    "query {} has {number}, but indices are whole numbers from {first}",
                    at[0] + 1
                ));
            }
            numbers[slot] = number;
            if number - first < shape[mode] as f64 {
                self.indices[slot] = (number - first) as u32;
            }
            Ok(())
        })?;
        Ok(Form::Array(format, numbers))
    }

    /// Writes the queries as they were given, each with its prediction and, if asked, the ends of its
    /// interval.
    pub fn write(&self, predictions: &[[f64; 3]], intervals: bool, out: &mut dyn Write) -> io::Result<()> {
        let width = if intervals { 3 } else { 1 };
        match &self.form {
            Form::Text(echo, size) => {
                // A Matrix Market file has no place for intervals, so with them there is no banner.
                size.iter()
                    .filter(|_| !intervals)
                    .try_for_each(|size| mtx::write_header(size, predictions.len() as u64, out))?;
                echo.split(|&byte| byte == b'\n').zip(predictions).try_for_each(|(labels, numbers)| {
                    out.write_all(labels)?;
                    listing::write_numbers(&numbers[..width], ' ', out)
                })
            }
            Form::Sheet(sheet) => {
                let (mut out, mut predictions) = (sheet.writer(out), predictions.iter());
                let mark = if sheet.separator == b',' { DecimalMark::Point } else { self.decimal };
                let name =
                    if sheet.column(&self.value_name).is_some() { "prediction" } else { &self.value_name };
                out.write_record(
                    sheet
                        .header
                        .iter()
                        .map(String::as_str)
                        .chain([name, "lower", "upper"].into_iter().take(width)),
                )?;
                sheet.for_each_row(|row| {
                    row.cells().try_for_each(|cell| out.write_field(cell))?;
                    let numbers = predictions.next().into_iter().flat_map(|numbers| &numbers[..width]);
                    Ok::<(), Failure>(out.write_record(numbers.map(|&number| mark.text(number)))?)
                })?;
                out.flush()
            }
            Form::Array(format, numbers) => {
                let shape = [predictions.len(), self.order + width];
                let element = |row: usize, column: usize| match column.checked_sub(self.order) {
                    None => numbers[row * self.order + column],
                    Some(column) => predictions[row][column],
                };
                let is_npy = *format == Format::Npy;
                if is_npy {
                    npy::write_header(&shape, out)?
                } else {
                    mat::write_header("predictions", &shape, out)?
                }
                (0..shape[0] * shape[1]).try_for_each(|at| {
                    let number = if is_npy {
                        element(at / shape[1], at % shape[1])
                    } else {
                        element(at % shape[0], at / shape[0])
                    };
                    out.write_all(&number.to_le_bytes())
                })
            }
        }
    }
}
