//! `squarecert complete` on a long table, a sparse matrix or a tensor.

use squarecert_complete::{Completion, Entries, Options, Prediction, complete};
use squarecert_formats::{FileError, write_file};
use squarecert_tables::{Filler, Table, Variant};

use super::{Job, Outcome};
use crate::cli::Failure;
use crate::cli::predict::{answers, read_queries};

pub(super) fn run(mut table: Table, job: &Job) -> Result<Outcome, Failure> {
    let (Job { command, session, output, .. }, mut notes) = (job, std::mem::take(&mut table.notes));
    let (mut queries, mut filler) = (None, None);
    match (&command.predict, output) {
        (Some(path), Some((_, target))) => {
            queries = Some(read_queries(path, &table.schema, target, session, &mut notes)?)
        }
        (None, Some((_, target))) => {
            filler = Some(Filler::new(&mut table, target, command.intervals, &mut notes)?)
        }
        _ => {}
    }
    let Table { schema, indices, values, has_implied_entries, .. } = table;
    let entries = Entries::new(schema.shape(), indices, values)
        .map_err(|cause| FileError::new(command.data.display(), cause))?;
    let wanted =
        queries.as_ref().map(|queries| queries.indices.clone()).or_else(|| filler.as_ref()?.wanted());
    let options = Options {
        symmetric: schema.symmetric,
        keeps_entries: has_implied_entries,
        wanted,
        ..job.options.clone()
    };
    let Completion { model, mut summary, held_out } =
        job.with_progress(|report| complete(entries, &options, &session.deadline, report))?;
    let cells = model.shape().iter().fold(1usize, |cells, &size| cells.saturating_mul(size));
    let asked = queries.as_ref().map(|queries| queries.indices.len() / model.shape().len());
    let gaps = asked.or(filler.as_ref().map(Filler::gaps)).unwrap_or(cells - summary.entries);
    summary.name_values(schema.value_name(), gaps);

    let mut written =
        Vec::from_iter(command.model.iter().map(|path| write_file(path, |out| model.write(&schema, out))));
    if let Some(((path, target), queries)) = output.as_ref().zip(queries) {
        let predictions = answers(&model, &queries)?;
        written.push(write_file(path, |out| queries.write(&predictions, command.intervals, target, out)));
    } else if let Some(filler) = filler {
        const SOUND: &str = "the tuples have the model's order";
        written.extend(job.write_copies(|variant, target, out| {
            let predict = |tuples: &[u32]| {
                let predictions = model.predict(tuples).expect(SOUND).into_iter();
                let Variant::Draw(draw) = variant else {
                    return predictions
                        .map(|one| if options.rounded { model.domain().rounded(one) } else { one })
                        .collect();
                };
                predictions
                    .zip(model.draw(tuples, draw, &options).expect(SOUND))
                    .map(|(one, value)| Prediction::with_value(one, value))
                    .collect()
            };
            filler.write(&predict, variant == Variant::Intervals, target, out)
        }));
    }
    Ok(Outcome { shape: model.shape().to_vec(), roles: schema.columns(), summary, held_out, notes, written })
}
