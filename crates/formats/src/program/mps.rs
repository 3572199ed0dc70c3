//! The MPS form, free or fixed, with names that hold no spaces.

use std::collections::HashMap;

use squarecert_model::{Decimal, Problem};

use super::{Domain, Draft, Interval, Row, Term, finite, lp};
use crate::arithmetic::{Arithmetic, HALF, ONE, ZERO};
use crate::header::setting;
use crate::{Context, Field, FileError, Lines};

const UNSUPPORTED: [&str; 9] =
    ["SOS", "SETS", "INDICATORS", "CSECTION", "GENCONS", "PWLOBJ", "USERCUTS", "OBJSENSES", "SCENARIOS"];

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Name,
    Sense,
    ObjectiveName,
    Rows,
    Columns,
    Right,
    Ranges,
    Bounds,
    /// Entries of a matrix, with their shares on the diagonal and off it.
    Quadratic(Target, [Decimal; 2]),
    End,
}

/// What a row's name stands for.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Objective,
    /// A further row of type `N`, which constrains nothing.
    Free,
    Row(usize),
}

/// What is known of a row until the file ends.
struct Side {
    kind: u8,
    right: Result<Decimal, f64>,
    range: Option<Result<Decimal, f64>>,
}

#[derive(Default)]
struct Bounded {
    lower: bool,
    at_all: bool,
}

struct Parser {
    draft: Draft,
    section: Section,
    targets: HashMap<Box<[u8]>, Target>,
    objective_name: Option<Box<[u8]>>,
    sides: Vec<Side>,
    bounded: Vec<Bounded>,
    between_markers: bool,
    /// The name of the current section's vector.
    vector: Option<Box<[u8]>>,
}

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let mut parser = Parser {
        draft: Draft::new(),
        section: Section::Name,
        targets: HashMap::new(),
        objective_name: None,
        sides: vec![],
        bounded: vec![],
        between_markers: false,
        vector: None,
    };
    while let Some(line) = lines.next_line()? {
        if line.text[0] != b'*' {
            let words = Vec::from_iter(line.words().take(7));
            parser.take(&words, line.number).map_err(|cause| line.error(cause))?;
        } else if let Some(sense) = setting(&line, "*SENSE").and_then(lp::sense) {
            // PuLP says so only here.
            parser.draft.program.sense = sense;
        }
    }
    if parser.section != Section::End {
        return Err(lines.error("the file has no `ENDATA`").with_hint("it may be cut short"));
    }
    let Parser { mut draft, sides, bounded, .. } = parser;
    for (row, side) in draft.program.rows.iter_mut().zip(sides) {
        row.range = side.range().map_err(|cause| lines.error(cause).at(row.line))?;
    }
    let (mut binary, mut negative) = (None, None);
    for (variable, bounded) in draft.program.variables.iter_mut().zip(bounded) {
        let name = || Field::new(variable.name.as_bytes()).to_string();
        if variable.domain == Domain::Integer && !bounded.at_all {
            binary.get_or_insert_with(name);
            variable.bounds.upper = Some(ONE);
        } else if !bounded.lower && variable.bounds.upper.is_some_and(|upper| upper.units < 0) {
            negative.get_or_insert_with(name);
            variable.bounds.lower = None;
        }
    }
    context.notes.extend(binary.map(|name| format!("integers without bounds, such as {name}, are 0 or 1")));
    context.notes.extend(
        negative.map(|name| format!("a negative upper bound, as {name} has, removes the lower bound of 0")),
    );
    draft.finish(lines, context)
}

impl Side {
    fn range(&self) -> Result<Interval, String> {
        let right = match (self.right, self.kind) {
            (Ok(right), _) => right,
            (Err(1.0), b'L') | (Err(-1.0), b'G') => return Ok(Interval::default()),
            _ => return Err("nothing can meet the row's infinite right-hand side".into()),
        };
        let is_negative =
            self.range.is_some_and(|range| range.map_or_else(|sign| sign < 0.0, |range| range.units < 0));
        let width = match self.range {
            Some(range) => range.ok().map(|range| range.max(range.negated())),
            None => (self.kind == b'E').then_some(ZERO),
        };
        let is_upper = self.kind == b'L' || self.kind == b'E' && is_negative;
        let other = width.map(|width| if is_upper { right.minus(width) } else { right.plus(width) });
        let other = other.transpose().map_err(|error| error.to_string())?;
        Ok(if is_upper {
            Interval { lower: other, upper: Some(right) }
        } else {
            Interval { lower: Some(right), upper: other }
        })
    }
}

impl Parser {
    fn take(&mut self, words: &[Field], line: u64) -> Result<(), String> {
        if self.section == Section::End {
            return Err(format!("expected nothing after `ENDATA`, but found {}", words[0]));
        }
        if let Some(section) = self.section_of(words)? {
            (self.section, self.vector) = (section, None);
            let is_inline = matches!(section, Section::Sense | Section::ObjectiveName) && words.len() == 2;
            return if is_inline { self.take(&words[1..], line) } else { Ok(()) };
        }
        match (self.section, words) {
            (Section::Sense, [word]) => {
                self.draft.program.sense =
                    lp::sense(*word).ok_or_else(|| format!("expected MIN or MAX, but found {word}"))?;
            }
            (Section::ObjectiveName, [name]) => self.objective_name = Some(name.text.into()),
            (Section::Rows, [kind, name]) => self.add_row(*kind, *name, line)?,
            (Section::Columns, [_, marker, kind]) if marker.is("'MARKER'") => {
                self.between_markers = kind.is("'INTORG'");
                if !self.between_markers && !kind.is("'INTEND'") {
                    return Err(format!("the marker {kind} is not supported"));
                }
            }
            (Section::Columns, [name, entries @ ..]) if matches!(entries.len(), 2 | 4) => {
                let variable = self.add_column(*name, line)?;
                for entry in entries.chunks(2) {
                    self.add_term(self.target(entry[0])?, Term::linear(entry[1].decimal()?, variable));
                }
            }
            (Section::Right | Section::Ranges, _) if (2..=5).contains(&words.len()) => {
                let (vector, entries) = words.split_at(words.len() % 2);
                self.stay_in_vector(vector.first())?;
                entries.chunks(2).try_for_each(|entry| self.set_side(entry[0], entry[1]))?;
            }
            (Section::Bounds, [kind, rest @ ..]) if (1..=3).contains(&rest.len()) => {
                self.bound(*kind, rest, line)?
            }
            (Section::Quadratic(target, shares), [first, second, value]) => {
                let factors = [Some(self.column(*first)?), Some(self.column(*second)?)];
                let coefficient = value.decimal()?.product(shares[usize::from(factors[0] != factors[1])]);
                self.add_term(
                    target,
                    Term { coefficient: coefficient.map_err(|error| error.to_string())?, factors },
                );
            }
            (section, _) => {
                let expected = match section {
                    Section::Rows => "a row's type and name",
                    Section::Columns => "a column, then one or two rows with their values",
                    Section::Right | Section::Ranges => {
                        "a vector's name, then one or two rows with their values"
                    }
                    Section::Bounds => "a bound's type, a vector's name, a column and a value",
                    Section::Quadratic(..) => "two columns and a value",
                    _ => "a section such as ROWS",
                };
                return Err(format!(
                    "expected {expected}, but found {} fields from {}; names cannot hold spaces",
                    words.len(),
                    words[0]
                ));
            }
        }
        Ok(())
    }

    fn section_of(&self, words: &[Field]) -> Result<Option<Section>, String> {
        let (first, triangle) = (words[0], [HALF, ONE]);
        let plain = [
            (&["ROWS", "LAZYCONS"][..], Section::Rows),
            (&["COLUMNS"], Section::Columns),
            (&["RHS"], Section::Right),
            (&["RANGES"], Section::Ranges),
            (&["BOUNDS"], Section::Bounds),
            (&["QUADOBJ"], Section::Quadratic(Target::Objective, triangle)),
            (&["QMATRIX"], Section::Quadratic(Target::Objective, [HALF; 2])),
            (&["ENDATA"], Section::End),
        ];
        Ok(match words {
            _ if first.is("NAME") && self.targets.is_empty() => Some(Section::Name),
            [_] | [_, _] if first.is("OBJSENSE") => Some(Section::Sense),
            [_] | [_, _] if first.is("OBJNAME") => Some(Section::ObjectiveName),
            [_, row] if first.is("QCMATRIX") => Some(Section::Quadratic(self.target(*row)?, [ONE; 2])),
            [_, row] if first.is("QSECTION") && self.target(*row)? == Target::Objective => {
                Some(Section::Quadratic(Target::Objective, triangle))
            }
            [_] | [_, _] if first.is_any(&UNSUPPORTED) || first.is("QSECTION") => {
                return Err(format!("the section {first} is not supported"));
            }
            [_] => plain.into_iter().find(|(names, _)| first.is_any(names)).map(|(_, section)| section),
            _ => None,
        })
    }

    fn add_row(&mut self, kind: Field, name: Field, line: u64) -> Result<(), String> {
        let target = if kind.is("N") {
            let objective = self.objective_name.get_or_insert_with(|| name.text.into());
            if **objective == *name.text { Target::Objective } else { Target::Free }
        } else if kind.is_any(&["L", "G", "E"]) {
            self.sides.push(Side { kind: kind.text[0].to_ascii_uppercase(), right: Ok(ZERO), range: None });
            let name = Some(String::from_utf8_lossy(name.text).into_owned());
            self.draft.program.rows.push(Row { name, line: Some(line), ..Row::default() });
            Target::Row(self.sides.len() - 1)
        } else {
            return Err(format!("a row's type is N, L, G or E, not {kind}"));
        };
        self.targets
            .insert(name.text.into(), target)
            .map_or(Ok(()), |_| Err(format!("the row {name} is declared twice")))
    }

    fn add_column(&mut self, name: Field, line: u64) -> Result<u32, String> {
        let variable = self.draft.variable(name.text, line).map_err(|error| error.to_string())?;
        self.bounded.resize_with(self.draft.positions.len(), Bounded::default);
        if self.between_markers {
            self.draft.program.variables[variable as usize].domain = Domain::Integer;
        }
        Ok(variable)
    }

    fn target(&self, name: Field) -> Result<Target, String> {
        self.targets.get(name.text).copied().ok_or_else(|| format!("the row {name} is not in ROWS"))
    }

    fn column(&self, name: Field) -> Result<u32, String> {
        self.draft
            .positions
            .get(name.text)
            .copied()
            .ok_or_else(|| format!("the column {name} is not in COLUMNS"))
    }

    fn add_term(&mut self, target: Target, term: Term) {
        match target {
            Target::Objective => self.draft.program.objective.push(term),
            Target::Row(row) => self.draft.program.rows[row].terms.push(term),
            Target::Free => {}
        }
    }

    /// Solvers take one vector of several, and do not agree on which.
    fn stay_in_vector(&mut self, name: Option<&Field>) -> Result<(), String> {
        match name {
            Some(name) if **self.vector.get_or_insert_with(|| name.text.into()) != *name.text => {
                Err(format!("{name} begins a second vector in this section; keep only one"))
            }
            _ => Ok(()),
        }
    }

    fn set_side(&mut self, row: Field, value: Field) -> Result<(), String> {
        match (self.target(row)?, self.section) {
            (Target::Row(row), Section::Right) => self.sides[row].right = finite(value)?,
            (Target::Row(row), _) => self.sides[row].range = Some(finite(value)?),
            (Target::Objective, Section::Right) => {
                self.draft.program.objective.push(Term::constant(value.decimal()?.negated()))
            }
            _ => {}
        }
        Ok(())
    }

    fn bound(&mut self, kind: Field, rest: &[Field], line: u64) -> Result<(), String> {
        let has_value = kind.is_any(&["UP", "LO", "FX", "LI", "UI"]);
        let (vector, name, value) = match rest {
            _ if !has_value && !kind.is_any(&["FR", "MI", "PL", "BV"]) => {
                return Err(format!("the bound type {kind} is not supported"));
            }
            [vector, name, value] => (Some(vector), name, Some(value)),
            [name, value] if has_value || self.column(*value).is_err() && value.float().is_some() => {
                (None, name, Some(value))
            }
            [vector, name] => (Some(vector), name, None),
            _ => (None, &rest[0], None),
        };
        self.stay_in_vector(vector)?;
        // Pyomo leaves a variable with only quadratic terms out of COLUMNS.
        let variable = self.add_column(*name, line)? as usize;
        let limit = |sign: f64| match finite(*value.ok_or("the bound has no value")?)? {
            Err(infinite) if infinite != sign => Err("nothing can meet this infinite bound".to_owned()),
            limit => Ok(limit.ok()),
        };
        let (each, bounded) = (&mut self.draft.program.variables[variable], &mut self.bounded[variable]);
        match &kind.text.to_ascii_uppercase()[..] {
            b"UP" | b"UI" => each.bounds.upper = limit(1.0)?,
            b"LO" | b"LI" => each.bounds.lower = limit(-1.0)?,
            b"FX" => each.bounds = Interval { lower: limit(0.0)?, upper: limit(0.0)? },
            b"FR" => each.bounds = Interval::default(),
            b"MI" => each.bounds.lower = None,
            b"PL" => each.bounds.upper = None,
            _ => each.bounds = Interval { lower: Some(ZERO), upper: Some(ONE) },
        }
        if kind.is_any(&["LI", "UI", "BV"]) {
            each.domain = Domain::Integer;
        }
        *bounded = Bounded { lower: bounded.lower || !kind.is_any(&["UP", "UI", "PL"]), at_all: true };
        Ok(())
    }
}
