//! Branch and bound, for a gap that the cutting planes leave small. The case with the weakest bound is split
//! next, on the variable that its relaxation is least sure of.

use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;
use squarecert_model::{Literal, Problem};
use squarecert_proof::step::{Condition, Inequality};
use squarecert_proof::{Step, Verified};

use crate::cuts::{Leaning, Relaxed};
use crate::session::{LONGEST_PLAN, Session};

const NAME: &str = "branch and bound";

/// JSON readers limit nesting, and each split takes four levels of it.
const MAX_DEPTH: usize = 24;
/// A tree gains nothing over longer cutting planes unless there is time for this many cases.
const FEWEST_CASES: f64 = 30.0;
/// The tree is judged whenever it has doubled, from this many cases on.
const FIRST_REVIEW: usize = 2;
/// After a trial of these seconds, or this share of the time, it goes on only while the doublings that are
/// left promise a share of the gap.
const TRIAL: (f64, f64) = (1.5, 0.3);
const PROMISED_SHARE: f64 = 0.6;
/// What a case takes: a fixed part, and a multiple of its ascents that allows for separation and the check.
const CASE_SECONDS: (f64, f64) = (5e-3, 2.0);
/// The time kept for checking the whole tree, as a share of the time that growing it took.
const CHECKING_SHARE: f64 = 0.3;
/// How much doubt a variable without any pull gets, and the pull that halves it.
const LOOSENESS: (f64, f64) = (0.3, 0.01);
/// What a case's proof takes, per literal of the problem.
const BYTES_PER_LITERAL: f64 = 400.0;

/// Bounds the problem of a session, and says how its variables lean.
pub type Relaxation = fn(&mut Session<'_>) -> Relaxed;

struct Case {
    assumed: Vec<Literal>,
    /// Its own bound. The root has none.
    verified: Option<Verified>,
    /// That bound as a cost, before it moved to the grid. Infinite if the case is infeasible.
    cost: f64,
    /// The variable to split on, if there is one.
    variable: Option<u32>,
    children: Vec<usize>,
    /// About how long its bound took, counted in operations.
    seconds: f64,
}

/// Grows a tree from the whole problem's relaxation, and offers its bound from time to time.
pub fn prove(session: &mut Session<'_>, root: &Relaxed, relaxation: Relaxation) {
    if FEWEST_CASES * root.seconds > session.time_left() {
        return;
    }
    let (started, variable, cost) = (Instant::now(), least_sure(&root.leanings), f64::NEG_INFINITY);
    let mut tree =
        vec![Case { assumed: vec![], verified: None, cost, variable, children: vec![], seconds: 0.0 }];
    let most_cases = session.memory / (BYTES_PER_LITERAL * session.problem.literal_count() as f64);
    let (mut review, mut reviewed_cost) = (FIRST_REVIEW, cost);
    while session.begin(NAME) {
        let best = session.best_cost();
        let open =
            (0..tree.len()).filter(|&case| tree[case].children.is_empty() && !tree[case].is_closed(best));
        let Some(weakest) = open.min_by(|&a, &b| tree[a].cost.total_cmp(&tree[b].cost)) else { break };
        if tree.len() >= review {
            let (cost, spent) = (tree[weakest].cost, tree.iter().map(|case| case.seconds).sum());
            session.search_before(spent);
            if !is_promising(session, spent, [reviewed_cost, cost]) {
                break;
            }
            offer(session, &tree);
            (review, reviewed_cost) = (2 * review, cost);
        }
        let reserve = (CHECKING_SHARE + 2.0 / tree.len() as f64) * started.elapsed().as_secs_f64();
        let short = session.deadline.remaining() < reserve || tree.len() as f64 > most_cases;
        if short || !split(session, &mut tree, weakest, relaxation) {
            break;
        }
    }
    offer(session, &tree);
}

/// Judges a tree that has taken `spent` seconds, by its weakest bound before and after its last doubling.
fn is_promising(session: &Session<'_>, spent: f64, [before, after]: [f64; 2]) -> bool {
    let left = session.time_left().min(LONGEST_PLAN);
    let gap = session.best_cost().map_or(f64::INFINITY, |best| best as f64 - session.spacing() - after);
    let promise = (after - before) * (1.0 + left / spent).log2();
    spent < TRIAL.0.min(TRIAL.1 * left) || promise > PROMISED_SHARE * gap
}

impl Case {
    /// As a cost on the grid, with `i128::MAX` for infeasible.
    fn bound(&self) -> i128 {
        self.verified.as_ref().map_or(i128::MIN, |verified| verified.least_cost().unwrap_or(i128::MAX))
    }

    fn is_closed(&self, best: Option<i128>) -> bool {
        self.bound() >= best.unwrap_or(i128::MAX)
    }
}

fn least_sure(leanings: &[Leaning]) -> Option<u32> {
    // An unfinished linear program may have every variable at an end, and then the one that nothing holds is
    // in doubt.
    let looseness = |leaning: &Leaning| LOOSENESS.0 / (1.0 + leaning.pull / LOOSENESS.1);
    let doubt = |leaning: &Leaning| (1.0 - leaning.lean.abs()) * leaning.influence + looseness(leaning);
    leanings.iter().max_by(|a, b| doubt(a).total_cmp(&doubt(b))).map(|leaning| leaning.variable)
}

/// Bounds the children of a case. False if it cannot be split.
fn split(session: &mut Session<'_>, tree: &mut Vec<Case>, parent: usize, relaxation: Relaxation) -> bool {
    let Case { assumed, variable: Some(variable), .. } = &tree[parent] else { return false };
    if assumed.len() == MAX_DEPTH {
        return false;
    }
    let values =
        if assumed.is_empty() && session.problem.is_mirrored() { &[true][..] } else { &[true, false] };
    let whole = &*session;
    let bound_child = |&value: &bool| {
        let assumed = [&assumed[..], &[Literal::new(*variable, value)]].concat();
        let problem = assumed.iter().copied().fold(whole.problem.clone(), Problem::assuming);
        let mut case = whole.case(&problem);
        let Relaxed { leanings, seconds } = relaxation(&mut case);
        let (variable, seconds) = (least_sure(&leanings), CASE_SECONDS.0 + CASE_SECONDS.1 * seconds);
        let cost = case.verified().relaxation().map_or(f64::INFINITY, |value| case.cost_of(value));
        let child = Case {
            assumed,
            verified: Some(case.verified().clone()),
            cost,
            variable,
            children: vec![],
            seconds,
        };
        (child, case.into_assignment())
    };
    for (child, assignment) in values.par_iter().map(bound_child).collect::<Vec<_>>() {
        assignment.into_iter().for_each(|assignment| session.offer_assignment(assignment));
        let index = tree.len();
        tree[parent].children.push(index);
        tree.push(child);
    }
    true
}

/// The better of a case's own proof and that of its children, with its bound.
fn assemble(tree: &[Case], case: &Case) -> (i128, Vec<Arc<Step>>) {
    let (bounds, cases): (Vec<_>, Vec<_>) =
        case.children.iter().map(|&child| assemble(tree, &tree[child])).unzip();
    match (bounds.into_iter().min(), case.variable) {
        (Some(bound), Some(variable)) if bound > case.bound() => {
            let literal = Inequality { terms: vec![(1, vec![variable as i32 + 1])], least: 1 };
            let opening = [Arc::new(Step::Split(Condition::Sum(literal)))];
            (bound, [&opening[..], &cases.join(&Arc::new(Step::Next)), &[Arc::new(Step::End)]].concat())
        }
        _ => (
            case.bound(),
            case.verified.as_ref().map_or(vec![], |verified| verified.proof().steps().unwrap_or_default()),
        ),
    }
}

fn offer(session: &mut Session<'_>, tree: &[Case]) {
    let (bound, steps) = assemble(tree, &tree[0]);
    if session.least_cost().is_some_and(|least| bound > least)
        && let Ok(proved) = session.start.clone().apply_all(&steps)
    {
        session.offer(&proved, NAME);
    }
}
