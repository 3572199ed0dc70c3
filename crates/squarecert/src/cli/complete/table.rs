//! `squarecert complete` on a wide table or a two-dimensional array.

use squarecert_complete::{Options, write_model};
use squarecert_formats::{FileError, write_file};
use squarecert_tables::{Filled, Question, TableModel, UNSEEN, WideFile};

use super::{Job, Outcome};
use crate::cli::Failure;
use crate::cli::predict::read_question;

/// Under a time limit, the share for the table's own gaps if new rows need a model too.
const OWN_SHARE: f64 = 0.6;

pub(super) fn run(mut file: WideFile, job: &Job) -> Result<Outcome, Failure> {
    let (Job { command, session, output, options }, mut notes) = (job, std::mem::take(&mut file.wide.notes));
    let (wide, in_data) = (&file.wide, |cause| FileError::new(command.data.display(), cause));
    let schema = (command.predict.is_some() || command.model.is_some()).then(|| file.schema());
    let mut question = None;
    match (command.predict.as_ref().zip(schema.as_ref()), output) {
        (Some((path, schema)), Some((_, target))) => {
            question = Some(read_question(
                path,
                schema,
                target,
                &command.layout.options(options),
                session,
                &mut notes,
            )?);
        }
        (None, Some((_, target))) => file.check_copy(target, command.intervals)?,
        _ => {}
    }

    let asks_rows = matches!(question, Some(Question::Rows(_)));
    let needs_rows = asks_rows || (command.model.is_some() && file.takes_new_rows());
    let deadline =
        session.deadline.within(session.deadline.remaining() * if needs_rows { OWN_SHARE } else { 1.0 });
    let fill =
        || job.with_progress(|report| wide.fill(command.draws, options, &deadline, report)).map_err(in_data);
    let filled = (!asks_rows || command.model.is_some()).then(fill).transpose()?;
    let row_options = Options { rounded: !command.unrounded, ..options.clone() };
    let fit_rows = || {
        job.with_progress(|report| wide.fit_rows(&row_options, &session.deadline, report)).map_err(in_data)
    };
    let (rows, row_summary) = needs_rows.then(fit_rows).transpose()?.unzip();
    let (fills, mut summary, held_out) = match (filled, row_summary.filter(|_| asks_rows)) {
        (filled, Some(summary)) => (filled.map_or(vec![], |filled| filled.columns), summary, vec![]),
        (Some(Filled { columns, summary, held_out }), None) => (columns, summary, held_out),
        (None, None) => unreachable!("either the table or new rows are filled"),
    };

    let mut written = vec![];
    if let (Some(Question::Rows(new)), Some(rows), Some(path)) = (&mut question, &rows, &command.predict) {
        written.push(
            new.fill(rows, !command.unrounded, &session.deadline)
                .map_err(|cause| FileError::new(path.display(), cause)),
        );
    }
    let is_answered = written.iter().all(Result::is_ok);
    let model = schema
        .as_ref()
        .filter(|_| !fills.is_empty())
        .map(|_| TableModel { table: file.lookup(&fills, options.coverage()), rows });
    written
        .extend(command.model.iter().map(|path| write_file(path, |out| write_model(&schema, &model, out))));
    match (output, question.filter(|_| is_answered), model.zip(schema)) {
        (Some((path, target)), Some(Question::Rows(new)), _) => {
            written.push(write_file(path, |out| new.write(command.intervals, target, out)));
        }
        (Some((path, target)), Some(Question::Cells(queries)), Some((model, schema))) => {
            let tuples = queries.indices.chunks(schema.shape().len());
            summary.allow_for_means(
                tuples.clone().filter(|tuple| tuple.contains(&UNSEEN)).count() as f64
                    / tuples.len().max(1) as f64,
            );
            let predictions = model.table.predict(&queries.indices, schema.shape().len());
            written.push(write_file(path, |out| queries.write(&predictions, command.intervals, target, out)));
        }
        _ if command.predict.is_none() => {
            written.extend(
                job.write_copies(|variant, target, out| file.write_copy(&fills, variant, target, out)),
            );
        }
        _ => {}
    }
    Ok(Outcome { shape: wide.shape().into(), roles: wide.describe(), summary, held_out, notes, written })
}
