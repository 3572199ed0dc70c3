//! One triangle of a symmetric Q in the `gset` layout, for `xᵀQx`: `biqmac`, `qs`, `orlib` and `qpbo`.

use squarecert_model::{Problem, Sense};

use crate::comments::Offsets;
use crate::graph::gset::COMMENT_MARKS;
use crate::triplets::{Numbering, TripletReader, pair_in_both_orders};
use crate::{Context, FileError, Format, Lines, header};

const HEADER: &str = "the header `VARIABLES ENTRIES`";

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let mut offsets = Offsets::new(COMMENT_MARKS, context);
    offsets.skip(lines)?;
    let more_follow = skip_to_instance(lines, context.reading.instance)?;
    offsets.skip(lines)?;
    let line = header::line(lines, COMMENT_MARKS, HEADER)?;
    let mut signs = line.cells().map(|cell| context.format == Format::Qpbo && cell.text[0] == b'-');
    let (spins, maximise) = (signs.next() == Some(true), signs.next() == Some(true));
    let size = |cell: crate::Field| {
        if spins || maximise { cell.integer.map(i64::unsigned_abs) } else { cell.count() }
    };
    let [Some(variables), Some(entries)] = Vec::from_iter(line.cells().take(3).map(size))[..] else {
        return Err(line.expected(HEADER));
    };
    let sense = if maximise || context.format == Format::OrLib { Sense::Max } else { Sense::Min };
    let mut problem = header::declare(&line, sense, variables)?;
    let (mut triplets, mut found) = (TripletReader::with_values(Numbering { first: 1, count: variables }), 0);
    while let Some(line) = lines.next_line()? {
        if offsets.take(&line)? {
            continue;
        }
        if more_follow && line.cells().counts::<2>().is_some() {
            break;
        }
        let entry = triplets.read(&line, line.cells())?.with_mirror_image();
        entry
            .and_then(|entry| match spins {
                // A spin's square is 1.
                true if entry.row == entry.column => problem.add_constant(entry.value),
                true => entry.add_as_coupling(&mut problem),
                false => entry.add_as_product(&mut problem),
            })
            .map_err(|error| line.error(error))?;
        found += 1;
    }
    header::confirm_count(lines, "entries", entries, found)?;
    offsets.add_to(&mut problem, lines)?;
    if let Some((row, column)) = pair_in_both_orders(&problem) {
        context
            .note(format!("both {row} {column} and {column} {row} are listed, and each line counts twice"));
    }
    context.legend.variables.spins = spins;
    Ok(problem)
}

/// OR-Library's own files open with the number of problems in them. Says whether any follow the chosen one.
fn skip_to_instance(lines: &mut Lines, instance: Option<u64>) -> Result<bool, FileError> {
    let Some(line) = lines.next_content(COMMENT_MARKS)? else { return Ok(false) };
    let count = line.cells().counts().map(|[count]| count);
    let (chosen, available) = (instance.unwrap_or(1), count.unwrap_or(1));
    if instance.is_none() && available != 1 || !(1..=available).contains(&chosen) {
        let error = line.error(format!("the file holds {available} problems"));
        return Err(error.with_hint("choose one with instance=N, counting from 1"));
    }
    if count.is_none() {
        lines.put_back();
    }
    for _ in 1..chosen {
        let line = header::line(lines, COMMENT_MARKS, HEADER)?;
        let [_, entries] = line.cells().counts().ok_or_else(|| line.expected(HEADER))?;
        (0..entries).try_for_each(|_| header::line(lines, COMMENT_MARKS, "the chosen problem").map(drop))?;
    }
    Ok(chosen < available)
}
