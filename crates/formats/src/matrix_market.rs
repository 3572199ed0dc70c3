//! Matrix Market files: the stored entries of any real matrix, a graph from its adjacency matrix, and a QUBO.

use squarecert_model::{Decimal, Problem, Sense};

use crate::triplets::{Numbering, Triplet, wrong_shape};
use crate::{Context, Edges, Field, FileError, Graph, Line, Lines, header};

const BANNER: &str = "`%%MatrixMarket matrix coordinate|array real|integer|pattern general|symmetric`";

/// Which entries a file leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symmetry {
    /// None.
    General,
    /// The mirror image of each stored entry, which is equal to it.
    Symmetric,
    /// The mirror image of each stored entry, which is its negative, and the zero diagonal.
    SkewSymmetric,
}

/// What the banner and the size line say.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The number of rows.
    pub rows: u64,
    /// The number of columns.
    pub columns: u64,
    /// The number of stored entries. It is the file's claim, so do not allocate by it.
    pub entries: u64,
    /// Which entries are left out.
    pub symmetry: Symmetry,
    /// Whether the entries have positions and no values.
    pub pattern: bool,
    /// Whether every entry is stored, column by column, without its position.
    pub dense: bool,
}

/// A stored entry.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// The row, counted from 0.
    pub row: u64,
    /// The column, counted from 0.
    pub column: u64,
    /// The text of the value, unless the matrix is a pattern.
    pub value: Option<Field<'a>>,
    /// Where it stands, for errors.
    pub line: Line<'a>,
}

impl Header {
    /// Reads the banner, the comments and the size line.
    pub fn read(lines: &mut Lines) -> Result<Self, FileError> {
        let line = header::line(lines, b"", BANNER)?;
        let (dense, pattern, symmetry) = parse_banner(&line).ok_or_else(|| line.expected(BANNER))?;
        let size =
            if dense { "the size line `ROWS COLUMNS`" } else { "the size line `ROWS COLUMNS ENTRIES`" };
        let line = header::line(lines, b"%", size)?;
        let counts = if dense {
            line.cells().counts().and_then(|[rows, columns]| {
                let entries = match symmetry {
                    Symmetry::General => rows.checked_mul(columns)?,
                    Symmetry::Symmetric => rows.checked_mul(rows.checked_add(1)?)? / 2,
                    Symmetry::SkewSymmetric => rows.checked_mul(rows.saturating_sub(1))? / 2,
                };
                Some([rows, columns, entries])
            })
        } else {
            line.cells().counts()
        };
        let [rows, columns, entries] = counts.ok_or_else(|| line.expected(size))?;
        if symmetry != Symmetry::General && rows != columns {
            return Err(line.error(format!("a {rows} × {columns} matrix cannot be symmetric")));
        }
        Ok(Self { rows, columns, entries, symmetry, pattern, dense })
    }

    /// Visits the stored entries, without their mirror images, and confirms their number.
    pub fn read_entries(
        &self,
        lines: &mut Lines,
        mut visit: impl FnMut(Entry) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let first_row = |column: u64| match self.symmetry {
            Symmetry::General => 0,
            Symmetry::Symmetric => column,
            Symmetry::SkewSymmetric => column + 1,
        };
        let (mut next_dense, mut found) = ((first_row(0), 0), 0);
        while let Some(line) = lines.next_content(b"%")? {
            found += 1;
            if found > self.entries {
                continue;
            }
            let mut fields = line.cells();
            let malformed =
                || if self.dense { line.expected("one value") } else { wrong_shape(&line, !self.pattern) };
            let mut index =
                |count| Numbering { first: 1, count }.index(&line, fields.next().ok_or_else(malformed)?);
            let (row, column) =
                if self.dense { next_dense } else { (index(self.rows)?, index(self.columns)?) };
            next_dense =
                if row + 1 < self.rows { (row + 1, column) } else { (first_row(column + 1), column + 1) };
            let value = fields.next();
            if value.is_none() != self.pattern || fields.next().is_some() {
                return Err(malformed());
            }
            visit(Entry { row, column, value, line })?;
        }
        header::confirm_count(lines, "entries", self.entries, found)
    }
}

fn parse_banner(line: &Line) -> Option<(bool, bool, Symmetry)> {
    let banner = String::from_utf8_lossy(line.text).to_ascii_lowercase();
    let ["%%matrixmarket", "matrix", layout, field, symmetry] =
        banner.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (dense, pattern) = match (layout, field) {
        ("coordinate", "pattern") => (false, true),
        ("coordinate" | "array", "real" | "double" | "integer" | "unsigned-integer") => {
            (layout == "array", false)
        }
        _ => return None,
    };
    let symmetry = match symmetry {
        "general" => Symmetry::General,
        "symmetric" => Symmetry::Symmetric,
        "skew-symmetric" => Symmetry::SkewSymmetric,
        _ => return None,
    };
    Some((dense, pattern, symmetry))
}

/// The header of a matrix that a problem can be made of.
fn square_header(lines: &mut Lines) -> Result<Header, FileError> {
    let header = Header::read(lines)?;
    if header.rows != header.columns || header.symmetry == Symmetry::SkewSymmetric {
        let error = lines.error("a problem's matrix is square and not skew, unlike this one");
        return Err(error.with_hint("to fill a matrix's gaps, use `squarecert complete`"));
    }
    Ok(header)
}

/// Visits the entries, but for the zeros of a dense matrix.
fn read_triplets(
    header: &Header,
    lines: &mut Lines,
    mut visit: impl FnMut(Triplet, &Line) -> Result<(), FileError>,
) -> Result<(), FileError> {
    header.read_entries(lines, |Entry { row, column, value, line }| {
        let value: Decimal =
            value.map_or(Ok(1.into()), |value| value.decimal()).map_err(|cause| line.error(cause))?;
        if header.dense && value.units == 0 {
            return Ok(());
        }
        visit(Triplet { row: row as u32, column: column as u32, value }, &line)
    })
}

pub(crate) fn read_graph(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let header = square_header(lines)?;
    let (mut graph, mut edges) = (Graph::for_file(context, lines, header.rows)?, Edges::new(lines.name()));
    read_triplets(&header, lines, |arc, line| {
        edges.push(arc.row, arc.column, arc.value, Some(line.number));
        Ok(())
    })?;
    let added = edges.add_to(&mut graph, &context.legend.variables, &mut context.notes);
    let hint = "format=\"mtx-qubo\" minimises x'Qx, and format=\"mtx\" reads a graph";
    added.map_err(|error| {
        error.with_hint("a cut needs a symmetric matrix, and format=\"mtx-qubo\" minimises x'Qx")
    })?;
    graph.finish_file(lines, context, hint)
}

pub(crate) fn read_qubo(lines: &mut Lines, _: &mut Context) -> Result<Problem, FileError> {
    let header = square_header(lines)?;
    let mut problem = Problem::new(Sense::Min);
    problem
        .declare_variables(header.rows.try_into().unwrap_or(usize::MAX))
        .map_err(|error| lines.error(error))?;
    read_triplets(&header, lines, |entry, line| {
        let entry =
            if header.symmetry == Symmetry::Symmetric { entry.with_mirror_image() } else { Ok(entry) };
        entry.and_then(|entry| entry.add_as_product(&mut problem)).map_err(|error| line.error(error))
    })?;
    Ok(problem)
}
