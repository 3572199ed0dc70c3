//! `squarecert predict`

use std::path::{Path, PathBuf};

use clap::Args;
use squarecert_complete::Model;
use squarecert_formats::{FileError, Input};
use squarecert_tables::{MAX_TABLE_BYTES, Queries, Schema};

use super::arguments::Threads;
use super::session::Session;
use super::{Exit, exit, output};

/// Predict entries from a saved model
#[derive(Args)]
#[command(after_help = "Example:
  squarecert complete ratings.csv --model ratings.json
  squarecert predict ratings.json wanted.csv --intervals -o predicted.csv")]
pub(super) struct Predict {
    /// A file from `squarecert complete --model`
    model: PathBuf,

    /// The wanted entries, in the data's format without the value, or `-` for standard input
    queries: PathBuf,

    /// The queries in the same order, each with its prediction
    #[arg(long, short, value_name = "OUT", default_value = "-")]
    output: PathBuf,

    /// Add the lower and upper end of a 90% interval to each prediction
    #[arg(long)]
    intervals: bool,

    #[command(flatten)]
    threads: Threads,
}

impl Predict {
    pub fn run(self) -> Exit {
        let session = Session::start(f64::INFINITY)?;
        output::prepare(&[&self.model, &self.queries], [self.output.as_path()])?;
        self.threads.start()?;
        let (model, schema) =
            session.all_or_nothing(self.model.display(), "it was read", || read_model(&self.model))?;
        let mut notes = vec![];
        let queries = read_queries(&self.queries, &schema, &session, &mut notes)?;
        let predictions = session.all_or_nothing(self.output.display(), "it was written", || {
            predictions(&model, &queries.indices)
        });
        session
            .write_unless_interrupted(&self.output, |out| queries.write(&predictions, self.intervals, out))?;
        notes.iter().for_each(|note| output::remark(format_args!("note: {note}")));
        Ok(exit::SUCCESS)
    }
}

fn read_model(path: &Path) -> Result<(Model, Schema), FileError> {
    let bytes = Input::open(path)?.bytes(MAX_TABLE_BYTES)?;
    let (model, schema): (Model, Schema) =
        Model::read(&bytes).map_err(|cause| FileError::new(path.display(), cause))?;
    if !schema.describes(model.shape()) {
        return Err(FileError::new(path.display(), "the model is damaged: its labels do not fit its shape"));
    }
    Ok((model, schema))
}

pub(super) fn read_queries(
    path: &Path,
    schema: &Schema,
    session: &Session,
    notes: &mut Vec<String>,
) -> Result<Queries, FileError> {
    session.all_or_nothing(path.display(), "it was read", || Queries::read(Input::open(path)?, schema, notes))
}

/// The prediction, lower end and upper end for each tuple of a table that the model's schema describes.
pub(super) fn predictions(model: &Model, tuples: &[u32]) -> Vec<[f64; 3]> {
    let predictions = model.predict(tuples).expect("the schema has the model's order");
    predictions.iter().map(|prediction| [prediction.value, prediction.lower, prediction.upper]).collect()
}
