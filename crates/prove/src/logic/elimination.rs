//! Exact solving at small treewidth, for any degree: the checker eliminates every variable, in an order of
//! least degree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use squarecert_proof::{MAX_WIDTH, Step};

use crate::engine::{Engine, Need, Prospect, Work};
use crate::presolve::restore;
use crate::residual::Residual;
use crate::schedule::cost::{BYTES_PER_NEW_TERM, SECONDS};
use crate::task::Task;

const NAME: &str = "variable elimination";

/// A formula with more literals per variable than this, or with longer constraints, is hardly ever narrow.
const MOST_OCCURRENCES: f64 = 40.0;
const LONGEST: usize = 8;
/// What ordering takes for each literal, and what a term of a wide table takes beside a short one.
const ORDERING_OPERATIONS: f64 = 400.0;
const WIDE_TERM: f64 = 2.0;

pub struct BucketElimination;

impl Engine for BucketElimination {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let (profile, size) = (residual.profile, residual.size());
        let sparse = size <= MOST_OCCURRENCES * residual.variables() as f64 && profile.longest <= LONGEST;
        let need = Need::new(ORDERING_OPERATIONS * SECONDS.indexed_operation * size, 100.0 * size);
        (profile.hard == 0 && sparse).then_some(Prospect::of_bound(need, Prospect::OUTSIDER))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = eliminate(task).await })
    }
}

async fn eliminate(task: &mut Task) -> Option<()> {
    let scopes =
        task.problem.constraints().map(|constraint| constraint.literals.iter().map(|l| l.variable() as u32));
    let (order, terms) = least_degree_order(task.problem.variables(), scopes)?;
    task.charge(ORDERING_OPERATIONS * SECONDS.indexed_operation * task.residual.size());
    let need = Need::new(WIDE_TERM * SECONDS.added_term * terms, WIDE_TERM * BYTES_PER_NEW_TERM * terms);
    if need.seconds > task.time_left() {
        task.hurry();
        return None;
    }
    task.promise_to_settle();
    task.reserve(need).await.then_some(())?;
    let start = task.residual.start.clone();
    let solved = task.extend(&start, [Step::Expand(LONGEST)])?.apply(Step::Eliminate(order));
    // Weights near the limit leave the transforms no room.
    let solved = task.risked(solved)?;
    let mut values = vec![false; task.problem.variables()];
    restore(&solved, &mut values);
    task.offer_assignment(&values);
    task.offer(&solved, NAME);
    Some(())
}

/// An order, and the terms that it makes. `None` if some variable would have too many neighbours.
fn least_degree_order(
    variables: usize,
    scopes: impl Iterator<Item = impl Iterator<Item = u32> + Clone>,
) -> Option<(Vec<u32>, f64)> {
    let mut neighbours = vec![vec![]; variables];
    for scope in scopes {
        scope.clone().for_each(|variable| neighbours[variable as usize].extend(scope.clone()));
    }
    let tidy = |list: &mut Vec<u32>, without: [u32; 2]| {
        list.retain(|other| !without.contains(other));
        list.sort_unstable();
        list.dedup();
    };
    (0..).zip(&mut neighbours).for_each(|(variable, list)| tidy(list, [variable; 2]));
    let mut queue: BinaryHeap<_> = (0..).zip(&neighbours).map(|(v, list)| Reverse((list.len(), v))).collect();
    let (mut order, mut gone, mut terms) = (vec![], vec![false; variables], 0.0);
    while let Some(Reverse((degree, variable))) = queue.pop() {
        if gone[variable as usize] || degree != neighbours[variable as usize].len() {
            continue;
        }
        (degree <= MAX_WIDTH).then_some(())?;
        let clique = std::mem::take(&mut neighbours[variable as usize]);
        for &other in &clique {
            let list = &mut neighbours[other as usize];
            list.extend(&clique);
            tidy(list, [variable, other]);
            queue.push(Reverse((list.len(), other)));
        }
        (gone[variable as usize], terms) = (true, terms + (degree as f64).exp2());
        order.push(variable);
    }
    Some((order, terms))
}
