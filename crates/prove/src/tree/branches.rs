//! The inner nodes of a tree. Each lives for as long as a node below it is open. The last conclusion to arrive
//! joins its cases, so a finished subtree is only some spooled text.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use squarecert_proof::{Block, Closed, Spool};

use crate::task::Task;

/// Where a node's conclusion goes.
#[derive(Clone)]
pub enum Link {
    Root,
    /// It is the one case of a mirrored problem.
    Mirror(Arc<Block>),
    Case(Arc<Branching>, usize),
}

/// For each case that is finished, its conclusion if it has one.
type Cases = [Option<Option<Closed>>; 2];

pub struct Branching {
    link: Link,
    depth: usize,
    block: Block,
    /// The node's own bound, which stands in for cases that prove less.
    own: Option<Closed>,
    /// The best of that and of its ancestors' own bounds.
    bound: i128,
    cases: Mutex<Cases>,
}

impl Branching {
    pub fn new(link: Link, depth: usize, block: Block, own: Option<Closed>) -> Arc<Self> {
        let bound =
            own.as_ref().and_then(Closed::least_cost).unwrap_or(i128::MIN).max(link.inherited_bound());
        Arc::new(Self { link, depth, block, own, bound, cases: Mutex::default() })
    }

    fn cases(&self) -> std::sync::MutexGuard<'_, Cases> {
        self.cases.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The better of its own bound and that of its cases.
    fn conclusion(&self, task: &mut Task, cases: Cases) -> Option<Closed> {
        let joined = match cases.map(Option::flatten) {
            [Some(first), Some(second)] => join(task, &self.block, &[first, second]),
            _ => None,
        };
        // On the same point of the grid, its own is the shorter.
        let rank = |closed: &Closed| closed.least_cost().unwrap_or(i128::MAX);
        joined.into_iter().chain(self.own.clone()).max_by_key(rank)
    }
}

impl Drop for Branching {
    /// A deep tree would overflow the stack if each node dropped its parent.
    fn drop(&mut self) {
        let mut link = std::mem::replace(&mut self.link, Link::Root);
        while let Link::Case(parent, _) = link {
            let Some(mut parent) = Arc::into_inner(parent) else { return };
            link = std::mem::replace(&mut parent.link, Link::Root);
        }
    }
}

fn join(task: &mut Task, block: &Block, cases: &[Closed]) -> Option<Closed> {
    task.checked(block.join(cases).and_then(|joined| joined.close()))
}

impl Link {
    /// The best checked bound of an ancestor.
    pub fn inherited_bound(&self) -> i128 {
        if let Self::Case(parent, _) = self { parent.bound } else { i128::MIN }
    }

    /// Finishes a node, and each ancestor whose other case is finished too. Returns the whole tree's bound if
    /// that reaches the root. Which thread gets here last does not change any conclusion, and the work is
    /// counted with the nodes.
    pub fn deliver(&self, task: &mut Task, mut closed: Option<Closed>, spool: &Spool) -> Option<Closed> {
        let mut link = self;
        loop {
            let Self::Case(parent, side) = link else { return link.at_root(task, closed) };
            // If the disk is full, the steps stay in memory.
            let spooled = closed.map(|closed| closed.spooled(spool).unwrap_or(closed));
            let mut cases = parent.cases();
            cases[*side] = Some(spooled);
            let cases = cases.iter().all(Option::is_some).then(|| std::mem::take(&mut *cases))?;
            (closed, link) = (parent.conclusion(task, cases), &parent.link);
        }
    }

    fn at_root(&self, task: &mut Task, closed: Option<Closed>) -> Option<Closed> {
        if let Self::Mirror(block) = self { join(task, block, &[closed?]) } else { closed }
    }
}

/// The bound of an unfinished tree, given the links of its open nodes.
pub fn assemble<'t>(task: &mut Task, open: impl Iterator<Item = &'t Link>) -> Option<Closed> {
    let mut waiting = BTreeMap::<(usize, *const Branching), (&Branching, Cases)>::new();
    let arrive = |waiting: &mut BTreeMap<_, (&'t Branching, Cases)>,
                  parent: &'t Arc<Branching>,
                  side: usize,
                  closed| {
        let entry = waiting.entry((parent.depth, Arc::as_ptr(parent)));
        entry.or_insert_with(|| (parent, parent.cases().clone())).1[side] = Some(closed);
    };
    for link in open {
        if let Link::Case(parent, side) = link {
            arrive(&mut waiting, parent, *side, None);
        }
    }
    loop {
        let (_, (branching, cases)) = waiting.pop_last()?;
        let closed = branching.conclusion(task, cases);
        match &branching.link {
            Link::Case(parent, side) => arrive(&mut waiting, parent, *side, closed),
            root => return root.at_root(task, closed),
        }
    }
}
