//! Which form a file of assignments has, and the pieces of its lines.

use squarecert_model::Problem;

use crate::{Field, FileError, Line, Variables};

/// What may stand between the values of a list.
const LIST_SEPARATORS: &[u8] = b" \t,;|[](){}\"'";

/// What may stand between a name and its value.
const PAIR_SEPARATORS: &[u8] = b" \t,;=:\"'";

/// How Excel, SCIP and MIPLIB begin the lines that hold no value.
const REMARKS: [&[u8]; 4] = [b"sep=", b"objective value:", b"solution status:", b"=obj="];

pub(super) enum Form {
    /// `s`, `o` and `v` lines, among any others.
    Solver,
    /// Rows, with the variable of each column.
    Table(Vec<Option<usize>>),
    /// `name value`
    Pairs,
    /// DIMACS literals without a `v`.
    Literals,
    /// Values in order.
    Lists,
}

/// The variables that a file may name.
#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub problem: &'a Problem,
    pub variables: &'a Variables,
}

impl Names<'_> {
    pub fn count(self) -> usize {
        self.variables.count(self.problem)
    }

    fn find(self, name: &[u8]) -> Option<usize> {
        self.variables.find(self.problem, name)
    }

    pub fn require(self, line: &Line, name: &[u8]) -> Result<usize, FileError> {
        self.find(name).ok_or_else(|| line.error(format!("the problem has no variable {}", Field::new(name))))
    }

    /// Whether the line's first word is this letter, and no variable is called so.
    fn is_tagged(self, line: &Line, tag: &[u8]) -> bool {
        line.words().next().is_some_and(|word| word.text == tag) && self.find(tag).is_none()
    }

    pub fn is_remark(self, line: &Line) -> bool {
        b"#%".contains(&line.text[0])
            || line.text == b"SAT"
            || self.is_tagged(line, b"c")
            || REMARKS.iter().any(|remark| line.text.starts_with(remark))
    }

    /// The form, and the lines that hold its values.
    pub fn form<'a, 'b>(self, lines: &'a [Line<'b>]) -> (Form, &'a [Line<'b>]) {
        let is_status = |line: &Line| {
            line.text.starts_with(b"s ") && line.words().nth(1).is_some_and(|word| value(word).is_none())
        };
        if lines.iter().any(|line| is_status(line) || self.is_tagged(line, b"v")) {
            return (Form::Solver, lines);
        }
        // HiGHS lists the rows' values after the columns'.
        let start = lines.iter().position(|line| line.text.starts_with(b"# Columns")).unwrap_or(0);
        let lines = lines[start..].split(|line| line.text.starts_with(b"# Rows")).next().unwrap_or_default();
        let data =
            Vec::from_iter(lines.iter().filter(|line| !self.is_remark(line) && cells(line).next().is_some()));
        let Some((first, others)) = data.split_first() else { return (Form::Lists, lines) };
        let after_first = &lines[lines.partition_point(|line| line.number <= first.number)..];
        let are_titles = cells(first).all(|title| value(title).is_none());
        if let Some(columns) = others.first().and_then(|row| self.columns(first, row)) {
            (Form::Table(columns), after_first)
        } else if self.are_pairs(&data, false) {
            (Form::Pairs, lines)
        } else if are_titles && self.are_pairs(others, true) {
            (Form::Pairs, after_first)
        } else if self.are_literals(&data) {
            (Form::Literals, lines)
        } else {
            (Form::Lists, lines)
        }
    }

    /// The variable of each column, if there is a title for every variable. Other columns, such as a sampler's
    /// energies, have none.
    fn columns(self, titles: &Line, row: &Line) -> Option<Vec<Option<usize>>> {
        let (titles, are_bits) = (table_cells(titles), self.variables.are_bits());
        let in_any_case = |title: &Field| {
            let spellings =
                [title.text.to_vec(), title.text.to_ascii_lowercase(), title.text.to_ascii_uppercase()];
            spellings.iter().find_map(|spelling| self.find(spelling))
        };
        let mut columns = Vec::from_iter(titles.iter().map(|title| self.find(title.text)));
        if columns.iter().flatten().count() < self.count() {
            columns = titles.iter().map(in_any_case).collect();
        }
        let mut found = Vec::from_iter(columns.iter().flatten().copied());
        found.sort_unstable();
        let is_no_value = |title: &Field| {
            value(*title).is_none_or(|number| are_bits && number > 1.0 && !is_string(*title, b"01"))
        };
        let fits = |(cell, column): (&Field, &Option<usize>)| {
            column.is_none() || value(*cell).is_some_and(|number| !are_bits || number.abs() < 1.5)
        };
        let is_row = || under_titles(&table_cells(row), &columns).iter().zip(&columns).all(fits);
        (found.into_iter().eq(0..self.count()) && titles.iter().any(is_no_value) && is_row())
            .then_some(columns)
    }

    /// Whether the lines are `name value`. Lines that could be lists of two values are that, unless `titled`.
    fn are_pairs(self, lines: &[&Line], titled: bool) -> bool {
        let Some((name, _)) = lines.first().and_then(|line| pair(line)) else { return false };
        let has_a_name = |line: &&Line| pair(line).is_some_and(|(name, _)| self.find(name).is_some());
        let is_no_list = |line: &&Line| {
            let name = pair(line).and_then(|(name, _)| value(Field::new(name)));
            name.is_none_or(|number| self.variables.are_bits() && number.abs() > 1.0)
        };
        cells(&Line { text: name, ..*lines[0] }).any(|cell| value(cell).is_none())
            || lines.iter().all(has_a_name) && (titled || lines.iter().any(is_no_list))
    }

    /// Whether the second variable's literal is near the beginning, and all else is a number too.
    fn are_literals(self, lines: &[&Line]) -> bool {
        let mut all = lines.iter().flat_map(|line| cells(line));
        self.variables.are_bits()
            && all.clone().take(3).any(|cell| matches!(cell.integer, Some(2 | -2)))
            && all.all(|cell| cell.integer.is_some())
    }
}

/// Whether the cell holds only these two letters.
pub(super) fn is_string(cell: Field, letters: &[u8; 2]) -> bool {
    cell.text.iter().all(|byte| letters.contains(byte))
}

/// The cells of a list.
pub(super) fn cells<'a>(line: &Line<'a>) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
    line.text.split(|byte| LIST_SEPARATORS.contains(byte)).filter(|cell| !cell.is_empty()).map(Field::new)
}

/// The cells of a table's row. Names may hold what separates the values of a list.
pub(super) fn table_cells<'a>(line: &Line<'a>) -> Vec<Field<'a>> {
    let mut cells = vec![];
    crate::rows::split(line, &mut cells);
    cells
}

/// The cells of a row, without the row number that a printed table has no title for.
pub(super) fn under_titles<'a, 'b>(cells: &'a [Field<'b>], columns: &[Option<usize>]) -> &'a [Field<'b>] {
    &cells[usize::from(cells.len() == columns.len() + 1)..]
}

pub(super) fn value(cell: Field) -> Option<f64> {
    let truth = || cell.is_any(&["true", "false"]).then(|| f64::from(cell.is("true")));
    cell.float().filter(|value| value.is_finite()).or_else(truth)
}

/// The name and the value of a line that ends in one, but for SCIP's `(obj:3)`.
pub(super) fn pair<'a>(line: &Line<'a>) -> Option<(&'a [u8], f64)> {
    let trim = |text: &'a [u8]| {
        let is_content = |byte: &u8| !PAIR_SEPARATORS.contains(byte);
        Some(&text[text.iter().position(is_content)?..=text.iter().rposition(is_content)?])
    };
    let text = trim(&line.text[..memchr::memmem::find(line.text, b"(obj:").unwrap_or(line.text.len())])?;
    let (name, last) = text.split_at(text.iter().rposition(|byte| PAIR_SEPARATORS.contains(byte))? + 1);
    Some((trim(name)?, value(Field::new(last))?))
}
