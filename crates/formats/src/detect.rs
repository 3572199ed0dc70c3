//! Decides the format: by a header that names it, else by the extension, else by the first line's shape.

use crate::{FileError, Format, Line, Lines, extension, header, opb};

pub(crate) fn format(lines: &mut Lines, notes: &mut Vec<String>) -> Result<Format, FileError> {
    let by_extension = extension(lines.name()).and_then(|extension| match extension.as_str() {
        "sparse" => {
            notes.push("read as biqmac, which minimises x'Qx; --format orlib maximises it".into());
            Some(Format::BiqMac)
        }
        "col" | "clq" => Some(Format::DimacsGraph),
        "edges" => Some(Format::EdgeList),
        "rudy" => Some(Format::Gset),
        name => name.parse().ok(),
    });
    let is_table = matches!(extension(lines.name()).as_deref(), Some("csv" | "tsv" | "tns" | "npy" | "mat"));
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
        } else if line.text[0] == b'#' && header::setting(&line, "offset").is_some() {
            Format::Coo
        } else if b"cC#%*".contains(&line.text[0]) {
            continue;
        } else {
            let unknown = || {
                line.expected("a header or an extension that tells the format")
                    .with_hint(advice(&line, is_table))
            };
            suggested_by(&line, notes).ok_or_else(unknown)?
        };
        lines.put_back();
        return Ok(format);
    }
    by_extension.ok_or_else(|| lines.error("the file has no data to tell its format").with_hint(name_it()))
}

fn name_it() -> String {
    format!("name it with --format ({})", Format::names())
}

/// What a file that begins with this line probably is.
fn advice(line: &Line, is_table: bool) -> String {
    if line.text[0] == b'{' {
        "this looks like a proof, and the problem goes first".into()
    } else if is_table {
        "fill a table's gaps with `squarecert complete`, or read it as a graph with --format edgelist".into()
    } else if line.cells().count() == 3 && !line.text.ends_with(b" 0") {
        "use --format edgelist for a graph, or --format coo for a QUBO".into()
    } else {
        name_it()
    }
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
    } else if line.text[0] == b'#' && header::setting(line, "vartype").is_some() {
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
        notes.push("read as a Max-Cut graph; --format biqmac or orlib reads a QUBO".into());
        Some(Format::Gset)
    }
}
