//! dimod's coordinate form: `i j bias` from 0, with the comments `# vartype=SPIN|BINARY` and `# offset=X`.

use squarecert_model::{Literal, Problem, Sense};

use crate::header::{self, setting};
use crate::triplets::{Numbering, TripletReader};
use crate::{FileError, Lines};

pub(crate) fn read(lines: &mut Lines, notes: &mut Vec<String>) -> Result<Problem, FileError> {
    let mut problem = Problem::new(Sense::Min);
    let mut triplets = TripletReader::with_values(Numbering::UNDECLARED);
    let mut spins = None;
    while let Some(line) = lines.next_line()? {
        if line.text[0] != b'#' {
            let entry = triplets.read(&line, line.cells())?;
            let literals = [entry.row, entry.column].map(|variable| Literal::new(variable, true));
            match spins {
                // The diagonal holds the linear biases.
                Some(true) if entry.row == entry.column => {
                    problem.add_spin_product(entry.value, &literals[..1])
                }
                Some(true) => problem.add_spin_product(entry.value, &literals),
                _ => entry.add_as_product(&mut problem),
            }
            .map_err(|error| line.error(error))?;
            continue;
        }
        if let Some(vartype) = setting(&line, "vartype") {
            if !vartype.is("spin") && !vartype.is("binary") {
                return Err(line.error(format!("the vartype is SPIN or BINARY, not {vartype}")));
            }
            let so_far = spins.or((problem.constraint_count() > 0).then_some(false));
            spins = Some(vartype.is("spin"));
            if so_far.is_some() && so_far != spins {
                return Err(line.error("the vartype must be given once, before the first entry"));
            }
        }
        if let Some(offset) = setting(&line, "offset") {
            let offset = offset.decimal().map_err(|cause| line.error(format!("the offset {cause}")))?;
            problem.add_constant(offset).map_err(|error| line.error(error))?;
        }
    }
    if spins.is_none() {
        if problem.constraint_count() == 0 {
            return Err(header::missing(lines, "any `# vartype=` line or entry"));
        }
        notes.push(
            "the variables were taken to be 0 or 1; for spins, begin the file with `# vartype=SPIN`".into(),
        );
    }
    Ok(problem)
}
