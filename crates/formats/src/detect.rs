//! Decides the format: by a header that names it, else by the extension, else by the first line's shape.

use crate::{FileError, Format, Line, Lines, coo, extension, opb};

pub(crate) fn format(lines: &mut Lines, notes: &mut Vec<String>) -> Result<Format, FileError> {
    let by_extension = extension(lines.name()).and_then(|extension| match extension.as_str() {
        "sparse" => {
            notes.push("read as biqmac, which minimises x'Qx; --format orlib maximises it".into());
            Some(Format::BiqMac)
        }
        "col" | "clq" => Some(Format::DimacsGraph),
        "rudy" => Some(Format::Gset),
        name => name.parse().ok(),
    });
    let hint = || format!("name it with --format ({})", Format::names());
    while let Some(line) = lines.next_line()? {
        let format = if let Some(named) = named_by(&line) {
            notes.clear();
            named
        } else if let Some(format) = by_extension {
            // Collections of MaxSAT files mix these two extensions up, so look past comments for a header.
            if matches!(line.text[0], b'c' | b'C') && matches!(format, Format::Cnf | Format::Wcnf) {
                continue;
            }
            format
        } else if line.text[0] == b'#' && coo::setting(&line, "offset").is_some() {
            Format::Coo
        } else if b"cC#%*".contains(&line.text[0]) {
            continue;
        } else {
            let unknown =
                || line.expected("a header or an extension that tells the format").with_hint(hint());
            suggested_by(&line, notes).ok_or_else(unknown)?
        };
        lines.put_back();
        return Ok(format);
    }
    by_extension.ok_or_else(|| lines.error("the file has no data to tell its format").with_hint(hint()))
}

fn named_by(line: &Line) -> Option<Format> {
    let mut words = line.words();
    let first = words.next()?;
    if first.is("p") {
        let kind = words.next()?;
        let kinds = [
            ("cnf", Format::Cnf),
            ("wcnf", Format::Wcnf),
            ("edge", Format::DimacsGraph),
            ("edges", Format::DimacsGraph),
            ("col", Format::DimacsGraph),
            ("qubo", Format::Qubo),
        ];
        kinds.into_iter().find(|(name, _)| kind.is(name)).map(|(_, format)| format)
    } else if first.is("%%MatrixMarket") {
        Some(Format::Mtx)
    } else if line.text[0] == b'#' && coo::setting(line, "vartype").is_some() {
        Some(Format::Coo)
    } else {
        opb::is_header(line).then_some(Format::Opb)
    }
}

fn suggested_by(line: &Line, notes: &mut Vec<String>) -> Option<Format> {
    if line.words().next()?.is("h") {
        Some(Format::Wcnf)
    } else if line.text.starts_with(b"min:") || line.text.starts_with(b"max:") || opb::is_constraint(line) {
        Some(Format::Opb)
    } else {
        line.cells().counts::<2>()?;
        notes.push("read as a Max-Cut graph (gset); for a QUBO matrix, use --format biqmac or orlib".into());
        Some(Format::Gset)
    }
}
