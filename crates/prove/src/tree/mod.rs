//! Branch and bound over any relaxation. The node with the weakest bound goes first, or the deepest if memory
//! is short. Each thread dives below a node for a while, so that cheap nodes do not wait for the others.

mod branches;

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rayon::prelude::*;
use squarecert_proof::step::Condition;
use squarecert_proof::{Closed, Replay, Spool, Step};

use crate::engine::{Need, Width};
use crate::presolve::propagate::Propagator;
use crate::presolve::{components, restore};
use crate::schedule::cost::{self, SECONDS};
use crate::task::Task;
use branches::{Branching, Link};

/// With this few free variables, a node is enumerated.
const ENUMERATED: usize = 8;
/// A batch has this many dives for each thread, so that their uneven lengths even out.
const DIVES_PER_THREAD: usize = 6;
/// Open nodes may take this share of the free memory before the search goes depth first.
const MEMORY_SHARE: f64 = 0.4;
/// The bound of an unfinished tree is assembled again once the work has grown by this factor.
const CHECKPOINT_GROWTH: f64 = 1.25;
/// What an open node takes beside its relaxation's data, and what a node takes beside the relaxation.
const BYTES_PER_NODE: f64 = 3_000.0;
const SECONDS_PER_NODE: f64 = 5e-6;

/// Bounds the nodes of a tree.
pub trait Relaxation: Sync {
    /// What a node inherits from its parent.
    type Start: Send + Sync;

    /// The task never pauses. `node.state` has been propagated.
    fn bound(&self, task: &mut Task, node: &Node<Self::Start>) -> Bounded<Self::Start>;
}

pub struct Node<S> {
    pub state: Replay,
    pub start: Arc<S>,
    pub depth: usize,
    /// Its parent's estimate of its least cost.
    pub estimate: f64,
    /// The variable that the last split fixed, if it was on one.
    pub decided: Option<u32>,
    link: Link,
}

/// What a relaxation makes of a node.
pub struct Bounded<S> {
    /// The node's checked bound. One that does not prune it only serves a run that stops early.
    pub closed: Option<Closed>,
    pub estimate: f64,
    /// The node's state, perhaps with more variables fixed.
    pub state: Replay,
    /// What to split on, and whether the case in which it holds is the more promising.
    pub branch: Option<(Condition, bool)>,
    pub start: S,
    /// What `start` and `closed` take.
    pub bytes: f64,
}

impl<S> Bounded<S> {
    /// A node whose relaxation has failed. Its coefficients' sizes bound it, and the tree finds a variable.
    pub fn unrelaxed(task: &mut Task, node: &Node<S>, start: S) -> Self {
        let closed =
            task.extend(&node.state, [Step::Substitute]).and_then(|state| task.checked(state.close()));
        Self { closed, estimate: node.estimate, state: node.state.clone(), branch: None, start, bytes: 0.0 }
    }
}

pub struct Tree {
    name: &'static str,
    propagator: Propagator,
    spool: Spool,
    /// The root's state. In a mirrored problem one variable is true there, without loss.
    pub root: Replay,
    link: Link,
}

impl Tree {
    /// `pivot` is the variable to make true if the problem is mirrored.
    pub fn new(task: &mut Task, name: &'static str, start: &Replay, pivot: Option<u32>) -> Option<Self> {
        let (mut root, mut link) = (start.clone(), Link::Root);
        if let Some(pivot) = pivot.filter(|_| start.problem().is_mirrored()) {
            let block = task.checked(start.open(Step::Split(Condition::Variable(pivot))))?;
            (root, link) = (block.cases()[0].clone(), Link::Mirror(Arc::new(block)));
        }
        Some(Self { name, propagator: Propagator::new(start.problem()), spool: Spool::default(), root, link })
    }

    /// Offers a conclusion that was drawn from the root's state.
    pub fn offer(&self, task: &mut Task, closed: Closed, name: &str) {
        self.link
            .deliver(task, Some(closed), &self.spool)
            .into_iter()
            .for_each(|closed| task.offer_closed(closed, name));
    }

    /// Grows the tree below its bounded root, until no node is open.
    pub async fn search<R: Relaxation>(&self, task: &mut Task, relaxation: &R, root: Bounded<R::Start>) {
        let (mut open, mut node_bytes) = (BinaryHeap::new(), root.bytes);
        let (mut results, mut serial) = (Results::default(), 0);
        self.branch(task, (0, self.link.clone()), root, &mut results);
        let (mut work, mut checkpoint, mut dive_seconds) = (0.0, 0.0, 0.0);
        loop {
            results.finished.take().into_iter().for_each(|closed| task.offer_closed(closed, self.name));
            node_bytes = results.bytes.take().unwrap_or(node_bytes);
            let held = (BYTES_PER_NODE + node_bytes + task.problem.variables() as f64) * open.len() as f64;
            let crowded = held > MEMORY_SHARE * task.memory();
            for node in results.open.drain(..) {
                serial += 1;
                open.push(Queued { depth: if crowded { node.depth } else { 0 }, serial, node });
            }
            let Some(weakest) = open.iter().map(|queued| queued.node.estimate).reduce(f64::min) else {
                return;
            };
            task.report(weakest);
            let assembly = 2.0 * open.len() as f64 * cost::conclusion_seconds(&self.root);
            let last_call =
                task.deadline.remaining() < 3.0 * assembly + 1.5 * (dive_seconds + task.budget_left());
            if work >= checkpoint || last_call {
                let assembled = branches::assemble(task, open.iter().map(|queued| &queued.node.link));
                assembled.into_iter().for_each(|closed| task.offer_closed(closed, self.name));
                checkpoint = (CHECKPOINT_GROWTH * work).max(work + 20.0 * assembly);
            }
            task.reserve(Need::new(0.0, (held + node_bytes).min(task.memory())).on(Width::Any)).await;
            task.spend(0.0).await;

            let dives = (DIVES_PER_THREAD * task.threads()).min(open.len());
            // With few nodes open, a short dive soon gives every thread its own.
            let allowance = task.budget_left().min(0.25 * work) / DIVES_PER_THREAD as f64;
            let affordable = (task.budget_left() / dive_seconds).ceil().max(2.0) * task.threads() as f64;
            let dives = if task.threads() == 1 && dive_seconds > task.budget_left() {
                1
            } else {
                dives.min(affordable as usize)
            };
            let jobs: Vec<_> = (0..dives).filter_map(|_| Some((open.pop()?.node, task.fork()))).collect();
            let dive = |(node, mut helper): (Node<R::Start>, Task)| {
                (self.dive(&mut helper, relaxation, node, allowance), helper)
            };
            let alone = if task.threads() == 1 { usize::MAX } else { 1 };
            let outcomes: Vec<_> =
                jobs.into_par_iter().with_min_len(alone).with_max_len(alone).map(dive).collect();
            let before = work;
            for (mut outcome, helper) in outcomes {
                work += helper.spent();
                task.join(helper);
                results.open.append(&mut outcome.open);
                results.finished = results.finished.or(outcome.finished);
                results.bytes = outcome.bytes.or(results.bytes);
            }
            dive_seconds = (work - before) / dives as f64;
            if task.deadline.expired() {
                return;
            }
        }
    }

    /// Searches depth first below a node, for at least one bound and about `allowance` seconds.
    fn dive<R: Relaxation>(
        &self,
        task: &mut Task,
        relaxation: &R,
        node: Node<R::Start>,
        allowance: f64,
    ) -> Results<R::Start> {
        let mut results = Results { open: vec![node], ..Results::default() };
        while let Some(mut node) =
            results.open.pop_if(|_| task.spent() <= allowance && !task.deadline.expired())
        {
            if task.goal().is_some_and(|goal| node.link.inherited_bound() >= goal) {
                results.finished = node.link.deliver(task, None, &self.spool);
                continue;
            }
            task.charge(SECONDS_PER_NODE + 2.0 * cost::conclusion_seconds(&node.state));
            if task.residual.profile.hard > 0 {
                let (steps, work) =
                    self.propagator.run(&node.state, node.decided.as_ref().map(std::slice::from_ref));
                task.charge(SECONDS.evaluated_literal * work as f64);
                node.state = task.extend(&node.state, steps).unwrap_or(node.state);
            }
            let mut free =
                (0..task.problem.variables()).filter(|&variable| node.state.fixed(variable).is_none());
            if node.state.is_infeasible() || free.nth(ENUMERATED).is_none() {
                let closed = enumerate(task, &node.state);
                results.finished = node.link.deliver(task, closed, &self.spool);
            } else {
                let bounded = relaxation.bound(task, &node);
                self.branch(task, (node.depth, node.link), bounded, &mut results);
            }
        }
        results
    }

    /// Closes a bounded node, or opens its children with the more promising one last.
    fn branch<S>(
        &self,
        task: &mut Task,
        (depth, link): (usize, Link),
        bounded: Bounded<S>,
        results: &mut Results<S>,
    ) {
        let Bounded { mut closed, estimate, state, mut branch, start, bytes } = bounded;
        let reaches_goal = |closed: &Closed| {
            closed.least_cost().is_none_or(|least| task.goal().is_some_and(|goal| least >= goal))
        };
        if closed.as_ref().is_some_and(reaches_goal) {
            branch = None;
        } else if branch.is_none() {
            let largest = components(&state).pop().filter(|set| set.len() > ENUMERATED);
            branch = largest.map(|set| (Condition::Variable(set[0]), true));
            closed = if branch.is_none() { enumerate(task, &state).or(closed) } else { closed };
        }
        let split = branch
            .and_then(|(on, first)| Some((task.checked(state.open(Step::Split(on.clone())))?, on, first)));
        let Some((block, on, first)) = split else {
            results.finished = link.deliver(task, closed, &self.spool);
            return;
        };
        let (start, decided) =
            (Arc::new(start), if let Condition::Variable(variable) = on { Some(variable) } else { None });
        let (cases, branching) = (block.cases().to_vec(), Branching::new(link, depth, block, closed));
        for side in if first { [1, 0] } else { [0, 1] } {
            let (state, start, link) =
                (cases[side].clone(), start.clone(), Link::Case(branching.clone(), side));
            results.open.push(Node { state, start, depth: depth + 1, estimate, decided, link });
        }
        results.bytes = Some(bytes);
    }
}

/// The exact bound of a node whose components are tiny.
fn enumerate(task: &mut Task, state: &Replay) -> Option<Closed> {
    if state.is_infeasible() {
        return task.checked(state.close());
    }
    let substituted = task.extend(state, [Step::Substitute])?;
    let sets = components(&substituted);
    let points: f64 = sets.iter().map(|set| (set.len() as f64).exp2()).sum();
    task.charge(SECONDS.constrained_point * points + 3.0 * cost::step_seconds(state, 0.0));
    let solved = task.extend(&substituted, [Step::Enumerate(sets)])?;
    let mut values = fixed_values(&solved);
    restore(&solved, &mut values);
    task.offer_assignment(&values[..task.problem.variables()]);
    task.checked(solved.close())
}

/// An assignment with the fixed variables at their values, and the others false.
pub fn fixed_values(state: &Replay) -> Vec<bool> {
    (0..state.problem().variables()).map(|variable| state.fixed(variable) == Some(true)).collect()
}

/// What some dives leave.
struct Results<S> {
    open: Vec<Node<S>>,
    /// The whole tree's bound, if its last node was among theirs.
    finished: Option<Closed>,
    /// What a recent node took.
    bytes: Option<f64>,
}

impl<S> Default for Results<S> {
    fn default() -> Self {
        Self { open: vec![], finished: None, bytes: None }
    }
}

/// The greatest goes first.
struct Queued<S> {
    /// Zero unless memory was short.
    depth: usize,
    serial: u64,
    node: Node<S>,
}

impl<S> Ord for Queued<S> {
    fn cmp(&self, other: &Self) -> Ordering {
        let weaker = other.node.estimate.total_cmp(&self.node.estimate);
        self.depth.cmp(&other.depth).then(weaker).then(self.serial.cmp(&other.serial))
    }
}

impl<S> PartialOrd for Queued<S> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<S> PartialEq for Queued<S> {
    fn eq(&self, other: &Self) -> bool {
        self.serial == other.serial
    }
}

impl<S> Eq for Queued<S> {}
