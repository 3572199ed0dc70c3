//! A problem as bytes, so that it can travel to another process.

use std::collections::BTreeSet;
use std::error::Error;
use std::sync::Arc;

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use squarecert::model::{Constraint, Relation, Sum, TruthTable};
use squarecert::{Decimal, Literal, Predicate, Problem, Weight};

use crate::errors::input_error;

/// The variant is the version.
#[derive(Serialize, Deserialize)]
enum State {
    V1 {
        variables: usize,
        constant: i128,
        places: u32,
        constraints: Vec<(Kind, Vec<i64>, Option<i128>)>,
        /// The positions of the objective's terms, and of the weights that were rounded down.
        #[serde(default)]
        terms: BTreeSet<usize>,
        #[serde(default)]
        rounded: BTreeSet<usize>,
        #[serde(default)]
        offset_loss: u64,
    },
}

#[derive(Serialize, Deserialize)]
enum Kind {
    Or,
    Xor,
    NotAllEqual,
    AtLeast(u32),
    AtMost(u32),
    Table(Vec<bool>),
    Sum { terms: Vec<(i128, u32)>, equal: bool, right: i128 },
}

pub fn dump(problem: &Problem) -> PyResult<Vec<u8>> {
    let Decimal { units: constant, places } = problem.value(problem.offset());
    let constraints = problem.constraints().map(|constraint| {
        let literals = constraint.literals.iter().map(|literal| literal.to_dimacs()).collect();
        (Kind::of(constraint), literals, (!constraint.hard).then_some(constraint.weight))
    });
    let positions = |has: fn(&Problem, usize) -> bool| {
        (0..problem.constraint_count()).filter(|&index| has(problem, index)).collect()
    };
    let state = State::V1 {
        variables: problem.variables(),
        constant,
        places,
        constraints: constraints.collect(),
        terms: positions(Problem::is_term),
        rounded: positions(Problem::is_rounded),
        offset_loss: problem.offset_loss() as u64,
    };
    serde_json::to_vec(&state).map_err(input_error)
}

/// Fills an empty problem of the right sense.
pub fn load(bytes: &[u8], problem: &mut Problem) -> PyResult<()> {
    let mut fill = || -> Result<(), Box<dyn Error>> {
        let State::V1 { variables, constant, places, constraints, terms, rounded, offset_loss } =
            serde_json::from_slice(bytes)?;
        problem.declare_variables(variables)?;
        problem.add_constant(Decimal { units: constant, places })?;
        // A further digit that has to be rounded away marks a weight as rounded again.
        let a_little_over =
            |units: i128| Decimal { units: units.saturating_mul(10).saturating_add(1), places: places + 1 };
        if !rounded.is_empty() || offset_loss > 0 {
            problem.limit_precision(places);
        }
        let dust = a_little_over(0).times(problem.value(1).units)?;
        (0..offset_loss).try_for_each(|_| problem.add_constant(dust))?;
        for (index, (kind, numbers, weight)) in constraints.into_iter().enumerate() {
            let literals: Option<Vec<_>> = numbers.into_iter().map(Literal::from_dimacs).collect();
            let (predicate, literals) = (kind.predicate()?, literals.ok_or("a literal is out of range")?);
            let weight = weight.map(|units| {
                if rounded.contains(&index) { a_little_over(units) } else { Decimal { units, places } }
            });
            match weight {
                Some(weight) if terms.contains(&index) => problem.add_term(predicate, &literals, weight),
                _ => problem.add(predicate, &literals, weight.map_or(Weight::Hard, Weight::Soft)),
            }?;
        }
        Ok(())
    };
    fill().map_err(|cause| {
        input_error(format!("the pickled problem is damaged or of a later version: {cause}"))
    })
}

impl Kind {
    fn of(constraint: Constraint) -> Self {
        match constraint.predicate {
            Predicate::Or => Self::Or,
            Predicate::Xor => Self::Xor,
            Predicate::NotAllEqual => Self::NotAllEqual,
            Predicate::AtLeast(least) => Self::AtLeast(*least),
            Predicate::AtMost(most) => Self::AtMost(*most),
            Predicate::Table(table) => Self::Table(table.rows().into()),
            Predicate::Sum(sum) => Self::Sum {
                terms: sum
                    .products(constraint.literals)
                    .map(|(weight, factors)| (weight, factors.len() as u32))
                    .collect(),
                equal: sum.relation() == Relation::Equal,
                right: sum.right(),
            },
        }
    }

    fn predicate(self) -> Result<Predicate, Box<dyn Error>> {
        Ok(match self {
            Self::Or => Predicate::Or,
            Self::Xor => Predicate::Xor,
            Self::NotAllEqual => Predicate::NotAllEqual,
            Self::AtLeast(least) => Predicate::AtLeast(least),
            Self::AtMost(most) => Predicate::AtMost(most),
            Self::Table(rows) => Predicate::Table(Arc::new(TruthTable::new(rows)?)),
            Self::Sum { terms, equal, right } => {
                let relation = if equal { Relation::Equal } else { Relation::AtLeast };
                Predicate::Sum(Arc::new(Sum::new(terms, relation, right)?))
            }
        })
    }
}
