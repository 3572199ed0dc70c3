//! `i j bias` lines with linear terms on the diagonal: dimod's coordinate form, and `ising`.

use squarecert_model::{Problem, Sense};

use crate::comments::{self, Offsets};
use crate::header::{self, setting};
use crate::ids::Ids;
use crate::triplets::{Triplet, pair_in_both_orders, wrong_shape};
use crate::{Assumption, Context, Field, FileError, Format, Line, Lines};

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let is_ising = context.format == Format::Ising;
    let (mut problem, mut ids) = (Problem::new(Sense::Min), Ids::default());
    let mut offsets = Offsets::new(if is_ising { b"#%cC" } else { b"#" }, context);
    let (mut spins, mut promised) = (is_ising.then_some(true), None);
    while let Some(line) = lines.next_line()? {
        if offsets.take(&line)? {
            let ends_in_numbers =
                line.cells().count() == 3 && line.cells().skip(1).all(|cell| cell.decimal().is_ok());
            if ends_in_numbers
                && comments::may_be_row(&line)
                && !context.reading.assumes(Assumption::Comments)
            {
                return Err(comments::row_or_comment(&line));
            }
            let so_far = spins.or((problem.constraint_count() > 0).then_some(false));
            spins = vartype(&line, so_far)?.or(spins);
        } else if let Some([_, entries]) = (is_ising && promised.is_none() && problem.constraint_count() == 0)
            .then(|| line.cells().counts())
            .flatten()
        {
            promised = Some(entries);
        } else if line.cells().next().is_some() {
            let entry = triplet(&line, &mut ids)?;
            if spins == Some(true) {
                entry.add_as_coupling(&mut problem)
            } else {
                entry.add_as_product(&mut problem)
            }
            .map_err(|error| line.error(error))?;
        }
    }
    let found = problem.constraint_count() as u64;
    promised.iter().try_for_each(|&promised| header::confirm_count(lines, "entries", promised, found))?;
    if found == 0 && (is_ising || spins.is_none()) {
        return Err(header::missing(lines, "its first entry"));
    }
    if spins.is_none() {
        context.note("the variables were taken to be 0 or 1; format=\"ising\" reads spins");
    }
    offsets.add_to(&mut problem, lines)?;
    let variables = &mut context.legend.variables;
    variables.spins = spins == Some(true);
    ids.settle(&mut problem, !is_ising, variables);
    if is_ising {
        variables.drop_consecutive_names();
        if let Some((from, to)) = pair_in_both_orders(&problem) {
            let [from, to] = [from, to].map(|spin| variables.name(spin as usize - 1).into_owned());
            context.note(format!("couplings listed in both orders, such as {from} {to}, add up"));
        }
    }
    Ok(problem)
}

/// Whether a comment says that the variables are spins. It may not contradict what is known `so_far`.
fn vartype(comment: &Line, so_far: Option<bool>) -> Result<Option<bool>, FileError> {
    let Some(vartype) = setting(comment, "vartype") else { return Ok(None) };
    let spins = vartype.is_any(&["spin", "Vartype.SPIN"]);
    if !spins && !vartype.is_any(&["binary", "Vartype.BINARY"]) {
        return Err(comment.error(format!("the vartype is SPIN or BINARY, not {vartype}")));
    }
    if so_far == Some(!spins) {
        return Err(
            comment.error("the vartype must suit the format, and be given once, before the first entry")
        );
    }
    Ok(Some(spins))
}

#[inline]
fn triplet(line: &Line, ids: &mut Ids) -> Result<Triplet, FileError> {
    let mut cells = line.cells();
    let (Some(row), Some(column), Some(value), None) =
        (cells.next(), cells.next(), cells.next(), cells.next())
    else {
        return Err(wrong_shape(line, true));
    };
    let mut variable = |id: Field| match id.count() {
        Some(_) => ids.variable(id).map_err(|cause| line.error(cause)),
        None => Err(line.error(format!("expected an index from 0, but found {id}"))),
    };
    Ok(Triplet {
        row: variable(row)?,
        column: variable(column)?,
        value: value.decimal().map_err(|cause| line.error(cause))?,
    })
}
