//! Wide tables: rows of typed columns. A row is never merged with another, and only gaps change.

mod file;
mod matrix;
mod roles;
mod rows;
mod stored;

pub(crate) use file::Origin;
pub use file::WideFile;
pub(crate) use matrix::is_sparse;
use roles::Role;
pub use roles::Roles;
pub use rows::RowModel;
use squarecert_complete::{
    self as complete, Deadline, Domain, Error, Frame, GAP, HeldOut, Options, Prediction, Progress, Summary,
    Values,
};
pub use stored::{Lookup, NewRows, Question, TableModel};

use crate::labels::{is_margin, margin_note, quoted};
use crate::number::is_gap_word;
use crate::{Cells, Column, Refusal, Variant};

/// An empty column is filled only among columns whose sizes lie within this factor, and so may share its unit.
const ALIKE: f64 = 10.0;

/// A wide table, and what its rows and columns are for.
#[derive(Clone, Debug)]
pub struct Wide {
    /// What was assumed or left out.
    pub notes: Vec<String>,
    /// The table as it was given, less the numbers that are in the frame.
    columns: Vec<Column>,
    leading: usize,
    /// What the models see, and the table's column and row for each of its own.
    frame: Frame,
    sources: Vec<usize>,
    rows: Vec<u32>,
}

/// The fills of one column.
#[derive(Clone, Debug, Default)]
pub struct Fills {
    /// The table's rows that are filled, from the top.
    pub rows: Vec<u32>,
    /// A prediction for each. Text gets the place of its level.
    pub predictions: Vec<Prediction>,
    /// For each draw, a value for each.
    pub draws: Vec<Vec<f64>>,
    domain: Domain,
}

impl Fills {
    /// What a copy holds in one of the gaps: a possible value, or a draw.
    pub fn shown(&self, gap: usize, variant: Variant) -> Prediction {
        match variant {
            Variant::Draw(draw) => self.predictions[gap].with_value(self.draws[draw][gap]),
            _ => self.domain.rounded(self.predictions[gap]),
        }
    }
}

/// The fills of a table, and their report.
#[derive(Clone, Debug)]
pub struct Filled {
    /// For each of the table's columns.
    pub columns: Vec<Fills>,
    /// What was chosen, and how well it did.
    pub summary: Summary,
    /// The held-out cells.
    pub held_out: Vec<HeldOut>,
}

/// What the summary calls a column.
fn title(column: &Column, at: usize) -> String {
    if column.name.is_empty() { format!("column {}", at + 1) } else { column.name.clone() }
}

/// A column's cells in these rows. A word such as `NA` is a gap in text too.
fn values(cells: &Cells, rows: &[u32]) -> Values {
    match cells {
        Cells::Numbers(numbers) => Values::Numbers(rows.iter().map(|&row| numbers[row as usize]).collect()),
        Cells::Text { levels, codes } => {
            let known: Vec<bool> = levels.iter().map(|level| !is_gap_word(level)).collect();
            let level = |code: u32| if known.get(code as usize) == Some(&true) { code } else { GAP };
            Values::Levels(rows.iter().map(|&row| level(codes[row as usize])).collect())
        }
    }
}

fn name_list<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let names: Vec<String> = names.map(|name| quoted(name).to_string()).collect();
    let more = if names.len() > 5 { format!(" and {} more", names.len() - 5) } else { String::new() };
    (!names.is_empty()).then(|| names[..names.len().min(5)].join(", ") + &more)
}

impl Wide {
    /// Takes columns of equal length.
    pub fn new(mut columns: Vec<Column>, given: &Roles) -> Result<Self, Refusal> {
        let height = columns.first().map_or(0, Column::rows);
        let (mut roles, leading) = roles::of_columns(&columns, given)?;
        let margins = if given.is_array { vec![] } else { roles::margin_rows(&columns[..leading]) };
        let is_data = |row: &u32| margins.binary_search_by_key(&(*row as usize), |(row, _)| *row).is_err();
        let mut rows: Vec<u32> = (0..height as u32).filter(is_data).collect();
        let mut notes = Vec::from_iter(margin_note("rows", margins.iter().map(|(_, label)| label.as_str())));
        if !given.is_array {
            notes.extend(set_aside(&columns, &mut roles, &rows, !margins.is_empty()));
        }
        let series = roles::order_in_time(&columns, &roles, leading, &mut rows);

        let (mut frame, mut sources, mut unfilled) = (Frame { columns: vec![], series }, vec![], vec![]);
        for (at, (column, role)) in columns.iter_mut().zip(&roles).enumerate() {
            if matches!(role, Role::Measure | Role::Category | Role::Key) {
                let (name, values) = (title(column, at), values(&column.cells, &rows));
                let is_text = *role == Role::Category && !given.labels.contains(&at);
                unfilled.extend((is_text && !given.fill_text && values.gaps() > 0).then(|| name.clone()));
                frame.columns.push(complete::Column {
                    name,
                    values,
                    fill: *role == Role::Measure || (is_text && given.fill_text),
                });
                sources.push(at);
            }
            // The first column may still have to name the rows.
            if *role == Role::Measure && at > 0 {
                column.cells = Cells::Numbers(vec![]);
            }
        }
        let unfilled = name_list(unfilled.iter().map(String::as_str));
        notes.extend(
            unfilled.map(|names| format!("the gaps in the text of {names} are left; --fill-text fills them")),
        );
        if !frame.columns.iter().any(|column| column.fill && column.values.gaps() < rows.len()) {
            return Err(Refusal::new(
                "there are no observed entries in any column of numbers",
                "numbers with a unit or a sign such as % are text",
            ));
        }
        Ok(Self { notes, columns, leading, frame, sources, rows })
    }

    /// The rows that are fitted, and the columns that can be filled.
    pub fn shape(&self) -> [usize; 2] {
        [self.rows.len(), self.frame.columns.iter().filter(|column| column.fill).count()]
    }

    /// Which columns were taken for what, if they are not all measures.
    pub fn describe(&self) -> Option<String> {
        let titles: Vec<String> =
            self.columns.iter().enumerate().map(|(at, column)| title(column, at)).collect();
        let measures: Vec<usize> = self.measures().map(|(at, ..)| at).collect();
        let others = (0..titles.len()).filter(|at| measures.binary_search(at).is_err());
        let others = name_list(others.map(|at| titles[at].as_str()))?;
        let in_time = if self.frame.series.is_some() { ", in order of time" } else { "" };
        Some(format!("{} of numbers{in_time}, beside {others}", self.measures().count()))
    }

    /// Predicts every gap, and draws it `draws` times.
    pub fn fill(
        &self,
        draws: usize,
        options: &Options,
        deadline: &Deadline,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Filled, Error> {
        let filling = match options.suit_a_table() && !self.is_sparse() {
            true => complete::fill(&self.frame, draws, options, deadline, progress)?,
            false => self.fill_as_matrix(draws, options, deadline, progress)?,
        };
        let complete::Filling { fills, domains, draws, summary, held_out } = filling;
        Ok(Filled { columns: self.placed(fills, &domains, &draws), summary, held_out })
    }

    /// The frame's fills, by the table's own columns and rows.
    fn placed(&self, fills: Vec<Vec<Prediction>>, domains: &[Domain], draws: &[Vec<Vec<f64>>]) -> Vec<Fills> {
        let mut columns = vec![Fills::default(); self.columns.len()];
        for (at, predictions) in fills.into_iter().enumerate() {
            let gaps = (0..self.rows.len()).filter(|&row| self.frame.columns[at].values.is_gap(row));
            let mut gaps: Vec<(u32, usize)> =
                gaps.map(|row| self.rows[row]).zip(0..predictions.len()).collect();
            gaps.sort_unstable();
            columns[self.sources[at]] = Fills {
                rows: gaps.iter().map(|&(row, _)| row).collect(),
                predictions: gaps.iter().map(|&(_, gap)| predictions[gap]).collect(),
                draws: draws
                    .iter()
                    .map(|draw| gaps.iter().map(|&(_, gap)| draw[at][gap]).collect())
                    .collect(),
                domain: domains[at],
            };
        }
        columns
    }

    /// The columns of numbers that are filled: each one's place in the table, its title, and its cells in the
    /// frame's order.
    fn measures(&self) -> impl Iterator<Item = (usize, &str, &[f64])> + Clone {
        self.sources.iter().zip(&self.frame.columns).filter_map(|(&at, column)| match &column.values {
            Values::Numbers(numbers) if column.fill => Some((at, column.name.as_str(), &numbers[..])),
            _ => None,
        })
    }
}

/// Takes computed and empty columns out of the measures, and says so.
fn set_aside(columns: &[Column], roles: &mut [Role], rows: &[u32], has_margin_row: bool) -> Vec<String> {
    let gaps = |column: &Column| rows.iter().filter(|&&row| column.is_gap(row as usize)).count();
    let measures: Vec<usize> = (0..roles.len()).filter(|&at| roles[at] == Role::Measure).collect();
    let size =
        |&at: &usize| columns[at].numbers()?.iter().map(|x| x.abs()).filter(|x| *x > 0.0).reduce(f64::max);
    let sizes = || measures.iter().filter_map(size);
    let are_alike =
        sizes().count() > 1 && sizes().fold(0.0, f64::max) <= ALIKE * sizes().fold(f64::MAX, f64::min);
    let (mut margins, mut empty, mut guessed) = (vec![], vec![], vec![]);
    for &at in &measures {
        let (column, gaps) = (&columns[at], gaps(&columns[at]));
        let is_computed =
            is_margin(&column.name) || (has_margin_row && column.name.split(' ').any(is_margin));
        // A `total` with gaps of its own, and no such row, is a variable like any other.
        if is_computed && measures.len() > 2 && (has_margin_row || gaps == 0) {
            roles[at] = Role::Margin;
            margins.push(column.name.as_str());
        } else if gaps == rows.len() && are_alike && at > 0 && !column.is_unnamed() {
            guessed.push(column.name.as_str());
        } else if gaps == rows.len() {
            roles[at] = Role::Other;
            empty.extend((!column.is_unnamed()).then_some(column.name.as_str()));
        }
    }
    let empty = name_list(empty.into_iter())
        .map(|names| format!("there is nothing to learn from in {names}, which stays empty"));
    let guessed = name_list(guessed.into_iter())
        .map(|names| format!("there is no value in {names}, which gets the average of the other columns"));
    [margin_note("columns", margins.into_iter()), empty, guessed].into_iter().flatten().collect()
}
