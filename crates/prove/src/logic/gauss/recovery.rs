//! Finds the parities that are written as clauses: the `2^(k − 1)` clauses on `k` variables whose numbers of
//! negations are all even, or all odd.

use squarecert_model::{Literal, Predicate, Problem};
use squarecert_proof::step::ImpliedXor;

/// Encoders cut longer parities into pieces.
const LONGEST: usize = 8;

pub fn recover(problem: &Problem) -> Vec<ImpliedXor> {
    // For each clause: its variables, whether an odd number are negated, which ones, and its index.
    let mut clauses = vec![];
    for (index, constraint) in problem.constraints().enumerate() {
        let (mut literals, length) = ([Literal::new(0, true); LONGEST], constraint.literals.len());
        let is_demanded = constraint.hard || constraint.weight > 0;
        if *constraint.predicate == Predicate::Or && is_demanded && (2..=LONGEST).contains(&length) {
            literals[..length].copy_from_slice(constraint.literals);
            literals[..length].sort_unstable();
            let negated = literals.iter().rev().fold(0u8, |bits, l| bits << 1 | u8::from(!l.is_positive()));
            let variables = literals.map(|literal| literal.variable() as u32);
            if variables[..length].is_sorted_by(|a, b| a < b) {
                clauses.push((
                    (length, variables, negated.count_ones() % 2 == 1),
                    negated,
                    !constraint.hard,
                    index,
                ));
            }
        }
    }
    clauses.sort_unstable();
    clauses.dedup_by_key(|clause| (clause.0, clause.1));
    let groups = clauses.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() == 1 << (group[0].0.0 - 1));
    let xors: Vec<_> = groups
        .map(|group| {
            let constraints: Vec<usize> = group.iter().map(|clause| clause.3).collect();
            let soft = constraints.iter().map(|&index| problem.constraint(index)).filter(|each| !each.hard);
            // A clause fails only where none of its literals is true, which is an even number of them.
            let literals =
                problem.constraint(constraints[0]).literals.iter().map(|l| l.to_dimacs() as i32).collect();
            let weight = soft.map(|each| each.weight.unsigned_abs()).min().unwrap_or(0);
            ImpliedXor { constraints, literals, weight }
        })
        .collect();
    // Equivalences alone are better left to propagation.
    if xors.iter().any(|xor| xor.literals.len() > 2) { xors } else { vec![] }
}
