//! `squarecert predict`

use std::path::{Path, PathBuf};

use clap::Args;
use squarecert_complete::{Deadline, Entries, Error, Model, Prediction, read_model};
use squarecert_formats::{FileError, Input};
use squarecert_tables::{MAX_TABLE_BYTES, Queries, Question, ReadOptions, Schema, TableModel, Target};

use super::arguments::Threads;
use super::complete::input::Spelling;
use super::session::Session;
use super::{Exit, exit, output};

/// Predict entries, or fill new rows, from a saved model
#[derive(Args)]
#[command(after_help = "Example:
  squarecert complete ratings.csv --model ratings.json
  squarecert predict ratings.json wanted.csv --intervals -o predicted.csv")]
pub(super) struct Predict {
    /// A file from `squarecert complete --model`
    model: PathBuf,

    /// The wanted entries, or new rows of a wide table, or `-` for standard input
    queries: PathBuf,

    /// The queries in the same order, each with its prediction
    #[arg(long, short, value_name = "OUT", default_value = "-")]
    output: PathBuf,

    /// Add the lower and upper end of an interval to each prediction
    #[arg(long)]
    intervals: bool,

    /// Fill new rows' binary columns and rating scales with expected values, and not with their nearest level
    #[arg(long)]
    unrounded: bool,

    #[command(flatten)]
    threads: Threads,

    #[command(flatten)]
    spelling: Spelling,
}

impl Predict {
    pub fn run(self) -> Exit {
        let session = Session::start(f64::INFINITY)?;
        output::prepare(&[&self.model, &self.queries], [self.output.as_path()])?;
        self.threads.start()?;
        let (target, mut notes) = (Target::new(&self.output)?, vec![]);
        let (stored, schema) =
            session.all_or_nothing(self.model.display(), "it was read", || read_stored(&self.model))?;
        let mut question = match stored {
            Stored::Tensor(_) => {
                Question::Cells(read_queries(&self.queries, &schema, &target, &session, &mut notes)?)
            }
            Stored::Table(_) => read_question(
                &self.queries,
                &schema,
                &target,
                &self.spelling.options(),
                &session,
                &mut notes,
            )?,
        };
        let predict = || match (&stored, &mut question) {
            (Stored::Tensor(model), Question::Cells(queries)) => answers(model, queries),
            (Stored::Table(model), Question::Cells(queries)) => {
                Ok(model.table.predict(&queries.indices, schema.shape().len()))
            }
            (Stored::Table(model), Question::Rows(rows)) => {
                let refusal = || {
                    Error::Options(
                        "this model takes no new rows; list the wanted entries by their labels".into(),
                    )
                };
                rows.fill(model.rows.as_ref().ok_or_else(refusal)?, !self.unrounded, &Deadline::never())
                    .map(|()| vec![])
            }
            (Stored::Tensor(_), Question::Rows(_)) => unreachable!("a tensor's queries are read as cells"),
        };
        let predictions = session.all_or_nothing(self.output.display(), "it was written", predict);
        let predictions = predictions.map_err(|cause| FileError::new(self.queries.display(), cause))?;
        session.write_unless_interrupted(&self.output, |out| match &question {
            Question::Cells(queries) => queries.write(&predictions, self.intervals, &target, out),
            Question::Rows(rows) => rows.write(self.intervals, &target, out),
        })?;
        notes.iter().for_each(|note| output::remark(format_args!("note: {note}")));
        Ok(exit::SUCCESS)
    }
}

/// What a model file holds.
enum Stored {
    Tensor(Box<Model>),
    Table(Box<TableModel>),
}

/// The one field that tells them apart.
#[derive(serde::Deserialize)]
struct Outline {
    table: Option<serde::de::IgnoredAny>,
}

fn read_stored(path: &Path) -> Result<(Stored, Schema), FileError> {
    let bytes = Input::open(path)?.bytes(MAX_TABLE_BYTES)?;
    let read = || {
        if read_model::<serde::de::IgnoredAny, Outline>(&bytes)?.0.table.is_some() {
            let (model, schema): (TableModel, Schema) = read_model(&bytes)?;
            return Ok(model.is_consistent(&schema).then(|| (Stored::Table(Box::new(model)), schema)));
        }
        let (model, schema): (Model, Schema) = Model::read(&bytes)?;
        Ok::<_, Error>(schema.describes(model.shape()).then(|| (Stored::Tensor(Box::new(model)), schema)))
    };
    let stored = read().map_err(|cause| FileError::new(path.display(), cause))?;
    stored.ok_or_else(|| {
        FileError::new(path.display(), "the model is damaged: its labels do not fit its shape")
    })
}

pub(super) fn read_queries(
    path: &Path,
    schema: &Schema,
    target: &Target,
    session: &Session,
    notes: &mut Vec<String>,
) -> Result<Queries, FileError> {
    session.all_or_nothing(path.display(), "it was read", || {
        Queries::read(Input::open(path)?, schema, target, notes)
    })
}

pub(super) fn read_question(
    path: &Path,
    schema: &Schema,
    target: &Target,
    options: &ReadOptions,
    session: &Session,
    notes: &mut Vec<String>,
) -> Result<Question, FileError> {
    let read = || Question::read(Input::open(path)?, schema, target, options, notes);
    session.all_or_nothing(path.display(), "it was read", read)
}

/// The prediction for each query. One about a new label uses the values that came with that label.
pub(super) fn answers(model: &Model, queries: &Queries) -> Result<Vec<Prediction>, Error> {
    let (mut predictions, order) = (model.predict(&queries.indices)?, model.shape().len());
    for slice in &queries.new_slices {
        let tuple = |query: usize| {
            (0..order)
                .map(move |mode| if mode == slice.mode { 0 } else { queries.indices[query * order + mode] })
        };
        let known = slice.queries.iter().filter_map(|&(query, value)| Some((query, value?)));
        let (indices, values) =
            (known.clone().flat_map(|(query, _)| tuple(query)), known.map(|(_, value)| value));
        let known = Entries::new(model.shape().to_vec(), indices.collect(), values.collect())?;
        let all: Vec<u32> = slice.queries.iter().flat_map(|&(query, _)| tuple(query)).collect();
        for (&(query, value), predicted) in
            slice.queries.iter().zip(model.predict_new_slice(slice.mode, &known, &all)?)
        {
            predictions[query] = value.map_or(predicted, Prediction::sure);
        }
    }
    Ok(predictions)
}
