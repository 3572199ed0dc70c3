//! Decides the format: by a header that names it, else by the extension, else by the first line's shape.

use crate::{FileError, Format, Line, Lines, Reading, comments, extension, header, opb};

/// Also says whether the format is only a guess. Leaves `lines` at the beginning.
pub(crate) fn format(
    lines: &mut Lines,
    reading: &Reading,
    notes: &mut Vec<String>,
) -> Result<(Format, bool), FileError> {
    let extension = extension(lines.name()).unwrap_or_default();
    let by_extension = match extension.as_str() {
        "sparse" => Some(Format::BiqMac),
        "col" | "clq" | "gph" => Some(Format::DimacsGraph),
        "edges" => Some(Format::EdgeList),
        "rudy" => Some(Format::Gset),
        name => name.parse().ok(),
    };
    let is_table = ["csv", "tsv", "tns", "npy", "mat"].contains(&extension.as_str());
    let mut has_offset = false;
    lines.hold();
    while let Some(line) = lines.next_line()? {
        let is_comment = b"cC#%*".contains(&line.text[0]);
        let found = match (named_by(&line), by_extension) {
            // The banner does not say that the matrix is a graph's.
            (Some(Format::Mtx), _) => (Format::Mtx, true),
            // The same comment may stand in several layouts, which their extensions tell apart.
            (Some(Format::Coo | Format::Qs), Some(format @ (Format::Ising | Format::OrLib))) => {
                (format, false)
            }
            (Some(named), _) => (named, false),
            // Collections of MaxSAT files mix these two extensions up, so look past comments for a header.
            (None, Some(Format::Cnf | Format::Wcnf)) if matches!(line.text[0], b'c' | b'C') => continue,
            (None, Some(format)) => {
                if extension == "sparse" {
                    notes.push("read as biqmac, which minimises x'Qx; format=\"orlib\" maximises it".into());
                }
                (format, false)
            }
            (None, None) if is_comment => {
                has_offset |= !matches!(comments::offset(&line), Ok(None));
                continue;
            }
            (None, None) => (by_shape(&line, reading, has_offset, is_table, notes)?, true),
        };
        lines.rewind();
        return Ok(found);
    }
    let unknown = || lines.error("the file has no data to tell its format").with_hint(name_it());
    Ok((by_extension.ok_or_else(unknown)?, false))
}

fn name_it() -> String {
    format!("name it with format=NAME ({})", Format::names())
}

fn named_by(line: &Line) -> Option<Format> {
    let mut words = line.words();
    let first = words.next()?;
    if first.is("p") {
        let kind = words.next()?;
        let kinds: [(&[_], _); 4] = [
            (&["cnf", "cnf+"], Format::Cnf),
            (&["wcnf", "wcnf+"], Format::Wcnf),
            (&["edge", "edges", "col"], Format::DimacsGraph),
            (&["qubo"], Format::Qubo),
        ];
        kinds.into_iter().find(|(names, _)| kind.is_any(names)).map(|(_, format)| format)
    } else if first.is("%%MatrixMarket") {
        Some(Format::Mtx)
    } else if line.text[0] == b'#' && header::setting(line, "vartype").is_some() {
        Some(Format::Coo)
    } else if line.text[0] == b'#' && comments::is_objective_offset(line) {
        Some(Format::Qs)
    } else {
        opb::is_header(line).then_some(Format::Opb)
    }
}

fn by_shape(
    line: &Line,
    reading: &Reading,
    has_offset: bool,
    is_table: bool,
    notes: &mut Vec<String>,
) -> Result<Format, FileError> {
    let first = line.words().next().expect("a line is never empty");
    let (cells, is_graph) = (line.cells().count(), reading.objective.is_some());
    let starts_with = |word: &str| {
        line.text.get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word.as_bytes()))
    };
    if line.cells().counts::<2>().is_some() {
        if has_offset && !is_graph {
            let error = line.error("the offset in a comment suggests a QUBO, and not a graph");
            return Err(error.with_hint(crate::graph::WHICH_MATRIX));
        }
        if !is_graph {
            notes.push("read as a Max-Cut graph; format=\"biqmac\" or format=\"orlib\" reads a QUBO".into());
        }
        Ok(Format::Gset)
    } else if is_graph || line.text.ends_with(b"}") && line.text[0] != b'{' {
        Ok(Format::EdgeList)
    } else if has_offset && cells == 3 {
        Ok(Format::Coo)
    } else if first.is("h") || !is_table && is_soft_clause(line) {
        Ok(Format::Wcnf)
    } else if ["min:", "max:", "soft:"].into_iter().any(starts_with) || opb::is_constraint(line) {
        Ok(Format::Opb)
    } else if line.text[0] == b'\\' || crate::program::lp::sense(first).is_some() {
        Ok(Format::Lp)
    } else if !is_table && first.is_any(&["NAME", "ROWS", "OBJSENSE"]) {
        Ok(Format::Mps)
    } else {
        let advice = if line.text[0] == b'{' {
            "this looks like a proof, and the problem goes first".into()
        } else if is_table {
            "fill a table's gaps with `squarecert complete`, or read it as a graph with format=\"edgelist\""
                .into()
        } else if cells == 3 {
            "use format=\"edgelist\" for a graph, format=\"coo\" for a QUBO, or format=\"ising\" for spins"
                .into()
        } else if line.cells().counts::<1>().is_some() {
            "if that counts the problems of an OR-Library file, use format=\"orlib\"".into()
        } else {
            name_it()
        };
        Err(line.expected("a header or an extension that tells the format").with_hint(advice))
    }
}

fn is_soft_clause(line: &Line) -> bool {
    let words = Vec::from_iter(line.words());
    let [weight, literals @ .., end] = &words[..] else { return false };
    weight.decimal().is_ok_and(|weight| weight.units > 0)
        && literals.iter().all(|literal| literal.integer.is_some_and(|number| number != 0))
        && end.text == b"0"
}
