//! Lists of wanted entries, and the same lists with a prediction beside each.

use std::collections::BTreeMap;
use std::io::{self, Write};

use squarecert_complete::Prediction;
use squarecert_formats::matrix_market::Header;
use squarecert_formats::{FileError, Input, Lines};

use crate::array::Array;
use crate::csv::{Failure, Sheet, defused};
use crate::labels::Finder;
use crate::number::{DecimalMark, Shortest, Values};
use crate::schema::Axis;
use crate::{Format, Schema, Target, UNSEEN, listing, mat, mtx, npy, tns};

/// What an answer repeats.
enum Form {
    /// Each query's labels and a space, line by line, and the size of the matrix if there was a banner.
    Text(Vec<u8>, Option<[usize; 2]>),
    Sheet(Box<Sheet>),
    /// Each query's numbers, for an `npy` or a `mat` file.
    Array(Format, Vec<f64>),
}

/// The queries about one label that the data lacks, some of which come with their values.
pub struct NewSlice {
    /// The label's mode.
    pub mode: usize,
    /// The place of each query in the list, and its value unless that is wanted.
    pub queries: Vec<(usize, Option<f64>)>,
}

/// The wanted entries, in the order of their file.
pub struct Queries {
    /// One index tuple after another, with [`UNSEEN`] for a label that the table does not have.
    pub indices: Vec<u32>,
    /// The new labels that can be predicted from their own known values.
    pub new_slices: Vec<NewSlice>,
    schema: Schema,
    form: Form,
}

/// The first index in text, or in an array of this format.
fn origin(format: Format, axis: &Axis) -> f64 {
    match (format, axis) {
        (Format::Npy, _) => 0.0,
        (Format::Mat, _) | (_, Axis::Labelled(_)) => 1.0,
        (_, Axis::Numbered { first, .. }) => f64::from(*first),
    }
}

impl Queries {
    /// Reads queries about a table, to be answered in the target's format. Unless their name or first bytes
    /// tell their own, it is the table's or `tns`.
    pub fn read(
        input: Input,
        schema: &Schema,
        target: &Target,
        notes: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let (format, input) = Format::of_input(input, None)?;
        Self::read_as(
            input,
            format.or((schema.format == Format::Csv).then_some(Format::Csv)),
            schema,
            target,
            notes,
        )
    }

    pub(crate) fn read_as(
        input: Input,
        format: Option<Format>,
        schema: &Schema,
        target: &Target,
        notes: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let (name, mut queries) = (input.name().to_owned(), Self::empty(schema));
        let in_file = |cause| FileError::new(&name, cause);
        queries.form = match format.unwrap_or(Format::Tns) {
            Format::Tns | Format::Mtx => queries.read_text(&mut input.lines(), schema, notes)?,
            format @ (Format::Csv | Format::Xlsx) => {
                return Self::from_sheet(
                    Sheet::read(input, format, None)?.with_plain_header()?,
                    schema,
                    target,
                    notes,
                );
            }
            Format::Npy => queries.read_array(npy::read(input)?, Format::Npy, schema).map_err(in_file)?,
            Format::Mat => {
                queries.read_array(mat::read_dense(input)?, Format::Mat, schema).map_err(in_file)?
            }
        };
        queries.finish(target, notes)
    }

    pub(crate) fn from_sheet(
        sheet: Sheet,
        schema: &Schema,
        target: &Target,
        notes: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let mut queries = Self::empty(schema);
        queries.form = queries.read_sheet(sheet, schema, notes)?;
        queries.finish(target, notes)
    }

    fn empty(schema: &Schema) -> Self {
        Self { indices: vec![], new_slices: vec![], schema: schema.clone(), form: Form::Text(vec![], None) }
    }

    fn order(&self) -> usize {
        self.schema.axes.len()
    }

    fn finish(mut self, target: &Target, notes: &mut Vec<String>) -> Result<Self, FileError> {
        let (total, helped) =
            (self.indices.len() / self.order(), self.new_slices.iter().map(|slice| slice.queries.len()));
        let unseen = self.indices.chunks(self.order()).filter(|tuple| tuple.contains(&UNSEEN)).count();
        notes.extend(unseen_note(unseen - helped.sum::<usize>(), total));
        if self.schema.format == Format::Npy && !matches!(self.form, Form::Array(..)) {
            notes.push("indices in text count from 1, and not from 0 as NumPy's do".into());
        }
        self.form = match (target.format, &self.form) {
            (None, _) | (Some(Format::Csv | Format::Xlsx), Form::Sheet(_)) => return Ok(self),
            (Some(Format::Mtx), _) if self.order() != 2 => {
                return Err(target.refusal("an mtx file holds only a matrix", "name the output *.tns"));
            }
            (Some(Format::Tns), Form::Text(echo, _)) => Form::Text(echo.clone(), None),
            (Some(Format::Mtx), Form::Text(_, Some(_))) => return Ok(self),
            (Some(format), _) => self.converted(format, target)?,
        };
        Ok(self)
    }

    /// The same queries as a file of another format would list them.
    fn converted(&self, format: Format, target: &Target) -> Result<Form, FileError> {
        let axes = || self.schema.axes.iter().cycle();
        let labels: Vec<String> = match &self.form {
            Form::Text(echo, _) => {
                String::from_utf8_lossy(echo).split_whitespace().map(String::from).collect()
            }
            Form::Array(own, numbers) => {
                let in_text = |(number, axis)| {
                    Shortest(number - origin(*own, axis) + origin(Format::Tns, axis)).to_string()
                };
                numbers.iter().zip(axes()).map(in_text).collect()
            }
            Form::Sheet(_) if self.schema.format == Format::Csv || self.indices.contains(&UNSEEN) => vec![],
            Form::Sheet(_) => {
                self.indices.iter().zip(axes()).map(|(&index, axis)| axis.label(index).into()).collect()
            }
        };
        let tuples = labels.chunks(self.order());
        if matches!(format, Format::Csv | Format::Xlsx) {
            return Ok(Form::Sheet(Box::new(Sheet::listing(&self.schema.names, tuples))));
        }
        if labels.len() < self.indices.len() || (self.schema.format == Format::Csv && format != Format::Tns) {
            target.check_holds_labels()?;
        }
        if matches!(format, Format::Tns | Format::Mtx) {
            let size = (format == Format::Mtx).then(|| [0, 1].map(|mode| self.schema.axes[mode].size()));
            return Ok(Form::Text(
                tuples.flat_map(|tuple| (tuple.join(" ") + " \n").into_bytes()).collect(),
                size,
            ));
        }
        let in_array = |(label, axis): (&String, _)| {
            label.parse().unwrap_or(f64::NAN) - origin(Format::Tns, axis) + origin(format, axis)
        };
        Ok(Form::Array(format, labels.iter().zip(axes()).map(in_array).collect()))
    }

    fn read_text(
        &mut self,
        lines: &mut Lines,
        schema: &Schema,
        notes: &mut Vec<String>,
    ) -> Result<Form, FileError> {
        let (finder, order, mut echo, mut size) = (Finder::new(schema), self.order(), vec![], None);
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
        let (finder, order) = (Finder::new(schema), self.order());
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
        let value = sheet.column(&schema.value_name).filter(|column| !columns.contains(column));
        let values =
            Values::new(if sheet.separator == b',' { DecimalMark::Point } else { schema.decimal }, None);
        let mut slices: BTreeMap<(usize, String), Vec<_>> = BTreeMap::new();
        sheet.for_each_row(|row| {
            for (mode, &column) in columns.iter().enumerate() {
                let found = if row.cell(column).is_empty() {
                    Err("the label is empty".into())
                } else {
                    finder.find(mode, row.cell(column))
                };
                self.indices.push(found.map_err(|cause| row.error(column, cause))?);
            }
            let start = self.indices.len() - order;
            let mut new = (0..order).filter(|&mode| self.indices[start + mode] == UNSEEN);
            if let (Some(value), Some(mode), None) = (value, new.next(), new.next()) {
                let known = values.read(row.cell(value)).map_err(|cause| row.error(value, cause))?;
                slices
                    .entry((mode, row.cell(columns[mode]).into()))
                    .or_default()
                    .push((start / order, known));
            }
            Ok::<(), FileError>(())
        })?;
        // Values beside every query are a test's answers, which must not help.
        slices
            .retain(|_, all| all.iter().any(|one| one.1.is_some()) && all.iter().any(|one| one.1.is_none()));
        self.new_slices = slices.into_iter().map(|((mode, _), queries)| NewSlice { mode, queries }).collect();
        notes.extend(sheet.notes());
        Ok(Form::Sheet(Box::new(sheet)))
    }

    /// Rows of positions, which NumPy counts from 0 and MATLAB from 1.
    fn read_array(&mut self, array: Array, format: Format, schema: &Schema) -> Result<Form, String> {
        let (order, shape, first) =
            (self.order(), schema.shape(), if format == Format::Npy { 0.0 } else { 1.0 });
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
    pub fn write(
        &self,
        predictions: &[Prediction],
        intervals: bool,
        target: &Target,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (order, width) = (self.order(), if intervals { 3 } else { 1 });
        let numbers = |one: &Prediction| [one.value, one.lower, one.upper];
        match &self.form {
            Form::Text(echo, size) => {
                // A Matrix Market file has no place for intervals, so with them there is no banner.
                size.iter()
                    .filter(|_| !intervals)
                    .try_for_each(|size| mtx::write_header(size, predictions.len() as u64, out))?;
                echo.split(|&byte| byte == b'\n').zip(predictions).try_for_each(|(labels, one)| {
                    out.write_all(labels)?;
                    listing::write_numbers(&numbers(one).map(Shortest)[..width], ' ', out)
                })
            }
            Form::Sheet(sheet) => {
                let mark = if sheet.separator == b',' { DecimalMark::Point } else { self.schema.decimal };
                let (name, mut predictions) = (&self.schema.value_name, predictions.iter());
                let name = if sheet.column(name).is_some() { "prediction".into() } else { defused(name) };
                sheet.deliver(target, mark, out, |out| {
                    let added = [&name, "lower", "upper"].into_iter().take(width);
                    sheet.write_row(sheet.header.iter().map(String::as_str).chain(added), out)?;
                    Ok(sheet.for_each_row(|row| {
                        let texts =
                            predictions.next().into_iter().flat_map(numbers).map(|number| mark.text(number));
                        sheet
                            .write_row(row.cells().map(String::from).chain(texts.take(width)), out)
                            .map_err(Failure)
                    })?)
                })
            }
            Form::Array(format, given) => {
                let [rows, columns] = [predictions.len(), order + width];
                let element = |row: usize, column: usize| match column.checked_sub(order) {
                    None => given[row * order + column],
                    Some(column) => numbers(&predictions[row])[column],
                };
                let is_npy = *format == Format::Npy;
                if is_npy {
                    npy::write_header(&[rows, columns], out)
                } else {
                    mat::write_header("predictions", &[rows, columns], out)
                }?;
                (0..rows * columns).try_for_each(|at| {
                    let number = if is_npy {
                        element(at / columns, at % columns)
                    } else {
                        element(at % rows, at / rows)
                    };
                    out.write_all(&number.to_le_bytes())
                })
            }
        }
    }
}

/// Says so if some of the queries have a label that the data lacks.
pub fn unseen_note(unseen: usize, total: usize) -> Option<String> {
    (unseen > 0)
        .then(|| format!("{unseen} of {total} queries have a label that the data lacks, and get an average"))
}
