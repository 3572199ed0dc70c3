//! Connected components. The tiny ones are enumerated, and the others become parts.

use squarecert_model::Problem;
use squarecert_proof::{Replay, Step};

use super::forest::Forest;
use super::reduction::Reduction;

/// Enumerating this many variables takes less than starting engines on them.
const TINY: usize = 9;
/// Past this many parts, the smallest share one, so that choosing among their tasks stays quick.
const MOST_PARTS: usize = 512;

/// The variables of each part that is left.
pub fn separate(reduction: &mut Reduction) -> Option<Vec<Vec<u32>>> {
    if reduction.state().is_infeasible() {
        return Some(vec![]);
    }
    let mut sets = components(reduction.state());
    let tiny: Vec<_> = sets.drain(..sets.partition_point(|set| set.len() <= TINY)).collect();
    if !tiny.is_empty() {
        reduction.apply("enumeration", [Step::Enumerate(tiny)])?;
    }
    let surplus = sets.len().saturating_sub(MOST_PARTS);
    for (index, set) in sets.drain(..surplus).collect::<Vec<_>>().into_iter().enumerate() {
        sets[index % (MOST_PARTS / 2)].extend(set);
    }
    sets.iter_mut().take(surplus).for_each(|set| set.sort_unstable());
    Some(if reduction.state().is_infeasible() { vec![] } else { sets })
}

/// The free variables that the polynomial and the undecided constraints connect, the smallest set first.
pub fn components(replay: &Replay) -> Vec<Vec<u32>> {
    let (problem, fixed) = (replay.problem(), |variable| replay.fixed(variable));
    let mut forest = Forest::new(problem.variables());
    for (monomial, _) in replay.polynomial().terms() {
        forest.join(monomial.iter().copied());
    }
    for (index, constraint) in problem.constraints().enumerate() {
        let free = || constraint.literals.iter().map(|l| l.variable()).filter(|&v| fixed(v).is_none());
        let untouched = || free().count() == constraint.literals.len();
        if (constraint.hard || replay.weight(index) != 0.0)
            && (untouched() || constraint.can_be(false, fixed))
        {
            forest.join(free().map(|variable| variable as u32));
        }
    }
    let (mut sets, mut set_of) = (Vec::<Vec<u32>>::new(), vec![0; problem.variables()]);
    for variable in 0..problem.variables() as u32 {
        let root = forest.root(variable);
        if forest.size(root) > 0 {
            if set_of[root as usize] == 0 {
                sets.push(vec![]);
                set_of[root as usize] = sets.len() as u32;
            }
            sets[set_of[root as usize] as usize - 1].push(variable);
        }
    }
    sets.sort_by_key(Vec::len);
    sets
}

/// The variables that occur, as at most one set.
pub fn occurring(problem: &Problem) -> Vec<Vec<u32>> {
    let mut variables: Vec<u32> =
        problem.constraints().flat_map(|c| c.literals).map(|l| l.variable() as u32).collect();
    variables.sort_unstable();
    variables.dedup();
    Vec::from_iter((!variables.is_empty()).then_some(variables))
}
