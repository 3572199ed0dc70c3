//! Bare edge lists, as NetworkX, SNAP and spreadsheets write them: two vertices and any weight, under optional
//! titles. Such a file has no header to vouch for it, so whatever could be read in two ways is refused.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use squarecert_model::{Decimal, Problem};
use unicode_normalization::UnicodeNormalization;

use super::{Edges, Graph};
use crate::arithmetic::ONE;
use crate::ids::Ids;
use crate::{Assumption, Context, Field, FileError, Line, Lines, Objective, Reading, comments, header, rows};

const COMMENT_MARKS: &[u8] = b"#%";

const SOURCE_TITLES: [&str; 9] = ["source", "from", "src", "tail", "u", "i", "node1", "node_1", "id1"];
const TARGET_TITLES: [&str; 9] = ["target", "to", "dst", "head", "v", "j", "node2", "node_2", "id2"];
const WEIGHT_TITLES: [&str; 4] = ["weight", "value", "cost", "count"];
const TIME_TITLES: [&str; 8] =
    ["timestamp", "time", "ts", "unixts", "date", "datetime", "year", "created_at"];

/// What tools write for a value that they do not have.
const MISSING: [&str; 7] = ["NA", "N/A", "NaN", "null", "None", "<NA>", "#N/A"];

/// The Unix times of 1989 to 2039, in seconds.
const TIMES: RangeInclusive<f64> = 6e8..=2.2e9;

const SAY_WHICH: &str = "assume=\"unweighted\" ignores it, and assume=\"weighted\" takes it for the weight";

/// Which cell of a row is what.
#[derive(Clone, Copy)]
struct Columns {
    ends: [usize; 2],
    weight: Option<usize>,
    /// `None` if further cells are ignored.
    count: Option<usize>,
    /// Whether the user or a title says that the weights are weights.
    vouched: bool,
}

struct Reader<'a> {
    reading: &'a Reading,
    columns: Option<Columns>,
    ids: Ids,
    edges: Edges,
    /// The line of the first edge, and how many followed.
    first_line: Option<u64>,
    rows: u64,
    /// The first row's vertices, while they could be titles.
    lone_names: Option<[u32; 2]>,
    /// The first name, and the first that means a missing value, with their lines.
    first_name: Option<(String, u64)>,
    first_missing: Option<(String, u64)>,
    has_numbers: bool,
    only_times: bool,
    has_other_attributes: bool,
    /// The first comment of each length that could be a row, with how many of its last cells are numbers.
    doubtful: Vec<(usize, usize, FileError)>,
    notes: Vec<String>,
}

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let mut reader = Reader {
        reading: &context.reading,
        columns: None,
        ids: Ids::default(),
        edges: Edges::new(lines.name()),
        first_line: None,
        rows: 0,
        lone_names: None,
        first_name: None,
        first_missing: None,
        has_numbers: false,
        only_times: true,
        has_other_attributes: false,
        doubtful: vec![],
        notes: vec![],
    };
    while let Some(line) = lines.next_line()? {
        reader.take(&line)?;
    }
    reader.settle_doubts(lines)?;
    let Reader { ids, mut edges, mut notes, .. } = reader;
    // A vertex that a gap in the numbering implies would add to a set, or unbalance a side.
    let keep_numbers = context.reading.objective.is_none_or(|objective| objective == Objective::Cut);
    if !keep_numbers || !ids.all_small() {
        let renumbering = ids.renumbering(edges.ends(), keep_numbers);
        edges.renumber(|vertex| renumbering.of(vertex));
        context.legend.variables.call(renumbering.names);
    }
    if let Some([a, b]) = context.legend.variables.names().and_then(lookalikes) {
        notes.push(format!("{a} and {b} are different vertices"));
    }
    if !keep_numbers {
        notes.push("the vertices are those that have an edge".into());
    } else if !edges.ends().any(|vertex| vertex == 0) {
        notes.push("an assignment begins with vertex 0, which has no edge here".into());
    }
    context.notes.append(&mut notes);
    let mut graph = Graph::for_file(context, lines, 0)?;
    edges.add_to(&mut graph, &context.legend.variables, &mut context.notes)?;
    graph.finish_file(lines, context, "format=\"coo\" reads a QUBO, and format=\"edgelist\" a graph")
}

/// Two names that differ only in case, in their Unicode form, or by a final full stop.
fn lookalikes(names: &[String]) -> Option<[Field<'_>; 2]> {
    let mut seen = HashMap::new();
    names.iter().find_map(|name| {
        let folded: String = name.trim_end_matches('.').nfkc().flat_map(char::to_lowercase).collect();
        Some([seen.insert(folded, name)?, name].map(|each| Field::new(each.as_bytes())))
    })
}

fn is_number(cell: &Field) -> bool {
    cell.integer.is_some() || cell.decimal().is_ok()
}

impl Reader<'_> {
    fn take(&mut self, line: &Line) -> Result<(), FileError> {
        let mut cells = Vec::with_capacity(4);
        let attributes = rows::split(line, &mut cells);
        if COMMENT_MARKS.contains(&line.text[0]) {
            self.take_comment(line, &cells);
            return Ok(());
        }
        // A spreadsheet saves an empty row as its separators, and may begin by naming them.
        if cells.is_empty() || self.columns.is_none() && line.text.starts_with(b"sep=") {
            return Ok(());
        }
        let columns = match self.columns {
            Some(columns) => columns,
            None if attributes.is_none() && self.are_titles(&cells) => {
                self.columns = Some(self.titled(line, &cells)?);
                return Ok(());
            }
            None => *self.columns.insert(self.untitled(line, &cells)?),
        };
        let needed = columns.weight.unwrap_or(0).max(columns.ends[0]).max(columns.ends[1]) + 1;
        if cells.len() < needed {
            let what = if columns.weight.is_some() { "two vertices and a weight" } else { "two vertices" };
            return Err(line.expected(what).with_hint("a line that is no edge begins with #"));
        }
        if let Some(count) = columns.count.filter(|&count| cells.len() > count) {
            let error = line.expected(format_args!("{count} fields, as in the first row"));
            return Err(if line.text.contains(&b',') {
                error.with_hint("write decimals with a point")
            } else {
                error
            });
        }
        let ends = columns.ends.map(|column| cells[column]);
        let [from, to] = [self.vertex(line, ends[0])?, self.vertex(line, ends[1])?];
        let listed =
            attributes.and_then(rows::weight_in).filter(|_| !self.reading.assumes(Assumption::Unweighted));
        self.has_other_attributes |= listed.is_none() && attributes.is_some_and(|text| text.contains(&b':'));
        let weight = columns.weight.map(|column| cells[column]).or(listed);
        let weight = weight.map_or(Ok(ONE), |weight| weight.decimal()).map_err(|cause| line.error(cause))?;
        self.only_times = self.only_times && listed.is_none() && is_time(weight);
        if self.first_line.is_none() {
            self.first_line = Some(line.number);
            let could_be_titles = attributes.is_none() && !columns.vouched && !cells.iter().any(is_number);
            self.lone_names = could_be_titles.then_some([from, to]);
        } else {
            self.rows += 1;
            self.lone_names.take_if(|names| names.contains(&from) || names.contains(&to));
        }
        self.edges.push(from, to, weight, Some(line.number));
        Ok(())
    }

    fn take_comment(&mut self, line: &Line, cells: &[Field]) {
        let is_title = self.columns.is_none() && cells.get(1).is_some_and(|cell| cell.is_any(&TARGET_TITLES));
        if !is_title
            && !self.reading.assumes(Assumption::Comments)
            && comments::may_be_row(line)
            && cells.len() < 16
        {
            let shape = (cells.len(), cells.iter().rev().take_while(|cell| is_number(cell)).count());
            if !self.doubtful.iter().any(|(length, numbers, _)| (*length, *numbers) == shape) {
                self.doubtful.push((shape.0, shape.1, comments::row_or_comment(line)));
            }
        }
    }

    #[inline]
    fn vertex(&mut self, line: &Line, id: Field) -> Result<u32, FileError> {
        if id.text.is_empty() {
            return Err(line.expected("two vertices"));
        }
        if is_number(&id) {
            self.has_numbers = true;
        } else {
            self.first_name.get_or_insert_with(|| (id.to_string(), line.number));
            if id.is_any(&MISSING) {
                self.first_missing.get_or_insert_with(|| (id.to_string(), line.number));
            }
        }
        self.ids.variable(id).map_err(|cause| line.error(cause))
    }

    /// Two unknown names are taken for an edge at first, and for titles if only numbers follow.
    fn are_titles(&self, cells: &[Field]) -> bool {
        let are_known = SOURCE_TITLES.iter().zip(TARGET_TITLES).any(|(source, target)| {
            source.len() > 1 && cells[0].is(source) && cells.get(1).is_some_and(|cell| cell.is(target))
        });
        let has_no_weight = cells.len() > 2 && !self.reading.assumes(Assumption::Unweighted);
        let look_like_titles = !cells.iter().any(is_number) && (has_no_weight || are_known);
        self.reading.assumes(Assumption::Titles)
            || look_like_titles && !self.reading.assumes(Assumption::Names)
    }

    fn titled(&mut self, line: &Line, titles: &[Field]) -> Result<Columns, FileError> {
        let find = |names: &[&str]| titles.iter().position(|title| title.is_any(names));
        let (count, by_title) = (titles.len(), find(&WEIGHT_TITLES));
        // R and pandas begin with an untitled column of row numbers.
        let mut others =
            (0..count).filter(|&column| !titles[column].text.is_empty() && Some(column) != by_title);
        let ends = find(&SOURCE_TITLES)
            .zip(find(&TARGET_TITLES))
            .or_else(|| others.clone().next().zip(others.clone().nth(1)));
        let ends: [usize; 2] = ends.ok_or_else(|| line.expected("the titles of two vertices"))?.into();
        let several = others.clone().count() > 3;
        let weight = match by_title.or_else(|| others.find(|column| !ends.contains(column))) {
            _ if self.reading.assumes(Assumption::Unweighted) => None,
            Some(column)
                if by_title.is_none()
                    && !self.reading.assumes(Assumption::Weighted)
                    && (several || titles[column].is_any(&TIME_TITLES)) =>
            {
                return Err(line
                    .error(format!("the column {} may not be a weight", titles[column]))
                    .with_hint(SAY_WHICH));
            }
            weight => weight,
        };
        let weights = weight.map_or("no weights".into(), |column| format!("the weights {}", titles[column]));
        self.notes
            .push(format!("read the vertices {} and {}, and {weights}", titles[ends[0]], titles[ends[1]]));
        let vouched = weight.is_none() || by_title.is_some() || self.reading.assumes(Assumption::Weighted);
        Ok(Columns { ends, weight, count: Some(count), vouched })
    }

    fn untitled(&self, line: &Line, cells: &[Field]) -> Result<Columns, FileError> {
        let [weighted, unweighted, named] = [Assumption::Weighted, Assumption::Unweighted, Assumption::Names]
            .map(|each| self.reading.assumes(each));
        if cells.len() > 3 && !weighted && !unweighted {
            let error =
                line.error(format!("the row has {} fields, and the third may not be a weight", cells.len()));
            return Err(error.with_hint(SAY_WHICH));
        }
        let weight = (cells.len() > 2 && !unweighted).then_some(2);
        let count = (!unweighted && !weighted).then_some(cells.len().max(2));
        Ok(Columns { ends: [0, 1], weight, count, vouched: weighted || named && weight.is_none() })
    }

    fn settle_doubts(&mut self, lines: &Lines) -> Result<(), FileError> {
        let (Some(columns), Some(first_line)) = (self.columns, self.first_line) else {
            return Err(header::missing(lines, "its first edge"));
        };
        let names = self.ids.others().filter(|id| !is_number(id)).count();
        if self.lone_names.is_some() && self.rows > 0 {
            if names > 2 {
                let error = lines.error("the first row may be an edge or hold titles").at_line(first_line);
                return Err(error.with_hint("say which with assume=\"names\" or assume=\"titles\""));
            }
            self.edges.remove_first();
            self.first_name = None;
            self.notes.push("the first row was read as titles".into());
        }
        let numbers_in_a_row = usize::from(columns.weight.is_some()) + usize::from(self.first_name.is_none());
        let fits = |&&(length, numbers, _): &&_| {
            columns.count.is_none_or(|count| count == length) && numbers >= numbers_in_a_row
        };
        if let Some((_, _, error)) = self.doubtful.iter().find(fits) {
            return Err(error.clone());
        }
        // A few names among many numbers are more likely slips than vertices.
        let stray = self
            .first_name
            .as_ref()
            .filter(|_| 10 * names as u64 <= self.rows && self.numbers_outnumber(names));
        if let Some((name, line)) = self.first_missing.as_ref().or(stray)
            && self.has_numbers
            && !self.reading.assumes(Assumption::Names)
        {
            let error = lines.error(format!("the vertices are numbers, but {name} is not")).at_line(*line);
            return Err(error.with_hint("correct it, or use assume=\"names\""));
        }
        if self.only_times && !columns.vouched {
            let error = lines.error("the last column looks like timestamps, and not like weights");
            return Err(error.at_line(first_line).with_hint(SAY_WHICH));
        }
        if self.has_other_attributes {
            self.notes.push("an edge without the attribute `weight` weighs 1".into());
        }
        Ok(())
    }

    fn numbers_outnumber(&self, names: usize) -> bool {
        HashSet::<u32>::from_iter(self.edges.ends()).len() > 5 * names
    }
}

/// In seconds, milliseconds, microseconds or nanoseconds.
fn is_time(weight: Decimal) -> bool {
    let weight = weight.to_f64();
    [1.0, 1e3, 1e6, 1e9].iter().any(|per_second| TIMES.contains(&(weight / per_second)))
}
