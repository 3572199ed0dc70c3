//! Awkward random problems, and the brute force that tests take as the truth.

pub mod damage;

use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use squarecert_model::{Literal, Predicate, Problem, Relation, Sense, Sum, TruthTable, Weight};

/// A generator that gives the same numbers on every platform.
pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Every assignment of a few variables.
pub fn assignments(variables: usize) -> impl Iterator<Item = Vec<bool>> {
    (0..1usize << variables).map(move |bits| (0..variables).map(|bit| bits >> bit & 1 == 1).collect())
}

/// The least cost, or `None` if the problem is infeasible.
pub fn optimum(problem: &Problem) -> Option<i128> {
    assignments(problem.variables()).filter_map(|assignment| problem.cost(&assignment)).min()
}

/// Literals from DIMACS numbers.
pub fn literals(numbers: &[i64]) -> Vec<Literal> {
    numbers.iter().map(|&number| Literal::from_dimacs(number).expect("a literal is not 0")).collect()
}

/// Independent random literals, whose variables may repeat.
pub fn random_literals(count: usize, variables: usize, rng: &mut impl Rng) -> Vec<Literal> {
    (0..count).map(|_| Literal::new(rng.random_range(0..variables as u32), rng.random())).collect()
}

/// `count` constraints of weight 1 on random literals. With a `planted` assignment, it meets them all.
pub fn uniform_problem(
    predicate: &Predicate,
    arity: usize,
    (variables, count): (usize, usize),
    planted: Option<&[bool]>,
    rng: &mut impl Rng,
) -> Problem {
    let mut problem = Problem::new(Sense::Min);
    problem.declare_variables(variables).expect("the problem is small");
    while problem.constraint_count() < count {
        let literals = random_literals(arity, variables, rng);
        if planted
            .is_none_or(|values| predicate.holds(literals.iter().map(|l| l.holds(values[l.variable()]))))
        {
            problem.add(predicate.clone(), &literals, Weight::ONE).expect("the predicate takes this arity");
        }
    }
    problem
}

/// A predicate of any kind on `arity` literals, which may be trivial or impossible.
pub fn random_predicate(arity: usize, rng: &mut impl Rng) -> Predicate {
    let threshold = rng.random_range(0..=arity as u32 + 1);
    match rng.random_range(0..8) {
        0 | 1 => Predicate::Or,
        2 => Predicate::Xor,
        3 => Predicate::NotAllEqual,
        4 => Predicate::AtLeast(threshold),
        5 => Predicate::AtMost(threshold),
        6 => {
            let rows = (0..1 << arity).map(|_| rng.random_bool(0.7)).collect();
            Predicate::Table(Arc::new(TruthTable::new(rows).expect("the length is a power of two")))
        }
        _ => {
            let (mut terms, mut left) = (vec![], arity as u32);
            let unit: i128 = if rng.random_bool(0.2) { 1 << 70 } else { 1 };
            while left > 0 {
                let factors = rng.random_range(1..=left.min(3));
                terms.push((unit * rng.random_range(-4..=4), factors));
                left -= factors;
            }
            let relation = if rng.random_bool(0.3) { Relation::Equal } else { Relation::AtLeast };
            let sum = Sum::new(terms, relation, unit * rng.random_range(-2..=2));
            Predicate::Sum(Arc::new(sum.expect("the coefficients are in range")))
        }
    }
}

/// Up to `max_variables` variables under mixed predicates of up to `max_arity` literals. Depending on the
/// seed it has hard and empty constraints, repeated variables, and negative, zero and huge weights.
pub fn awkward_problem(seed: u64, max_variables: usize, max_arity: usize) -> Problem {
    let rng = &mut rng(seed);
    let mut problem = Problem::new(if rng.random() { Sense::Min } else { Sense::Max });
    let variables = rng.random_range(1..=max_variables);
    problem.declare_variables(variables).expect("the problem is small");
    problem.add_constant(rng.random_range(-9i128..9).into()).expect("the constant is small");
    let [hard, huge] = [0.12, 0.3].map(|share| if rng.random_bool(0.35) { share } else { 0.0 });
    for _ in 0..rng.random_range(0..=4 * variables) {
        let arity = if rng.random_bool(0.02) { 0 } else { rng.random_range(1..=max_arity) };
        let size: i128 = if rng.random_bool(huge) { rng.random_range(1..1 << 60) } else { 1 };
        let soft = Weight::Soft((size * rng.random_range(-3..=7)).into());
        let weight = if rng.random_bool(hard) { Weight::Hard } else { soft };
        let (predicate, literals) = (random_predicate(arity, rng), random_literals(arity, variables, rng));
        problem.add(predicate, &literals, weight).expect("the constraint is well formed");
    }
    problem
}
