//! A problem as bytes, so that it can travel to another process.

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
    V1 { variables: usize, constant: i128, places: u32, constraints: Vec<(Kind, Vec<i64>, Option<i128>)> },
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
    let state =
        State::V1 { variables: problem.variables(), constant, places, constraints: constraints.collect() };
    serde_json::to_vec(&state).map_err(input_error)
}

/// Fills an empty problem of the right sense.
pub fn load(bytes: &[u8], problem: &mut Problem) -> PyResult<()> {
    let mut fill = || -> Result<(), Box<dyn Error>> {
        let State::V1 { variables, constant, places, constraints } = serde_json::from_slice(bytes)?;
        problem.declare_variables(variables)?;
        problem.add_constant(Decimal { units: constant, places })?;
        for (kind, numbers, weight) in constraints {
            let literals: Option<Vec<_>> = numbers.into_iter().map(Literal::from_dimacs).collect();
            let weight = weight.map_or(Weight::Hard, |units| Weight::Soft(Decimal { units, places }));
            problem.add(kind.predicate()?, &literals.ok_or("a literal is out of range")?, weight)?;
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
