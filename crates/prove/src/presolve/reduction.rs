//! The steps that one round of presolve took, and the way back through them.

use std::sync::Arc;

use squarecert_model::Literal;
use squarecert_proof::step::Parts;
use squarecert_proof::{Block, Closed, Fault, Replay, Step};

use crate::incumbent::{Bound, Incumbent};

pub enum Node {
    /// By its index.
    Residual(usize),
    Reduced(Box<Reduction>),
}

pub struct Reduction {
    state: Replay,
    /// The pass that last changed it.
    method: &'static str,
    fixed: Vec<Literal>,
    /// The `parts` step that follows the state, unless nothing is left.
    block: Option<Block>,
    sets: Vec<Vec<u32>>,
    pub children: Vec<Node>,
}

impl Reduction {
    pub fn new(state: Replay) -> Self {
        Self { state, method: "trivial", fixed: vec![], block: None, sets: vec![], children: vec![] }
    }

    pub fn state(&self) -> &Replay {
        &self.state
    }

    pub fn has_fixed(&self) -> bool {
        !self.fixed.is_empty()
    }

    /// `None` if the checker ran out of time or memory.
    pub fn apply(&mut self, method: &'static str, steps: impl IntoIterator<Item = Step>) -> Option<()> {
        for step in steps {
            let fixed = if let Step::Fix(forced) = &step { &forced[..] } else { &[] };
            let fixed: Vec<_> =
                fixed.iter().map(|&(_, variable, value)| Literal::new(variable, value)).collect();
            let answer = self.state.clone().apply(step);
            assert!(
                !cfg!(test) || !matches!(&answer, Err(r) if matches!(r.fault, Fault::Invalid(_))),
                "{method}"
            );
            (self.state, self.method) = (answer.ok()?, method);
            self.fixed.extend(fixed);
        }
        Some(())
    }

    /// Returns to an earlier state, since which nothing has been fixed.
    pub fn revert(&mut self, state: Replay) {
        self.state = state;
    }

    /// Each part's starting state and variables, and what one of its cost units is here.
    pub fn split(&mut self, sets: Vec<Vec<u32>>) -> Option<Vec<(Replay, Vec<u32>, f64)>> {
        if sets.is_empty() {
            return Some(vec![]);
        }
        let bits = self.state.part_bits()?;
        let block = self.state.open(Step::Parts(Parts { sets: sets.clone(), bits })).ok()?;
        let parts = block.cases().iter().zip(&sets);
        let parts = parts.map(|(case, set)| (case.clone(), set.clone(), 0.5f64.powi(bits as i32))).collect();
        (self.block, self.sets) = (Some(block), sets);
        Some(parts)
    }

    /// `None` if the objective was dropped, and the parts may be feasible.
    pub fn bound(&self, known: &[Incumbent]) -> Option<Bound> {
        let Some(block) = &self.block else {
            return Some(Bound { closed: Arc::new(self.state.close().ok()?), method: self.method.into() });
        };
        let of_child = |child: &Node| match child {
            Node::Residual(index) => Some(known[*index].bound.clone()),
            Node::Reduced(inner) => inner.bound(known),
        };
        let bounds: Vec<Bound> = self.children.iter().map(of_child).collect::<Option<_>>()?;
        let closed: Vec<Closed> = bounds.iter().map(|bound| (*bound.closed).clone()).collect();
        // The largest part that has a proof of its own speaks for all.
        let proved = bounds.iter().zip(&self.sets).filter(|(bound, _)| &*bound.method != "trivial");
        let speaker = proved.max_by_key(|(bound, set)| (bound.closed.least_cost().is_none(), set.len()));
        let method = speaker.map_or(self.method.into(), |(bound, _)| bound.method.clone());
        Some(Bound { closed: Arc::new(block.join(&closed).ok()?.close().ok()?), method })
    }

    /// With what found that of the largest part. `None` until each part has one.
    pub fn assignment(&self, known: &[Incumbent]) -> Option<(Vec<bool>, &'static str)> {
        let (mut values, mut method) = (vec![false; self.state.problem().variables()], (0, "presolve"));
        for (child, set) in self.children.iter().zip(&self.sets) {
            let (inner, finder) = match child {
                Node::Residual(index) => {
                    known[*index].best.as_ref().map(|best| (best.values.to_vec(), best.method))?
                }
                Node::Reduced(inner) => inner.assignment(known)?,
            };
            set.iter().zip(inner).for_each(|(&variable, value)| values[variable as usize] = value);
            method = method.max((set.len(), finder));
        }
        self.fixed.iter().for_each(|literal| values[literal.variable()] = literal.is_positive());
        restore(&self.state, &mut values);
        Some((values, method.1))
    }
}

/// Gives the variables that the replay has enumerated or eliminated their best values.
pub fn restore(replay: &Replay, values: &mut [bool]) {
    replay.maximisers().iter().for_each(|literal| values[literal.variable()] = literal.is_positive());
    replay.eliminated().for_each(|eliminated| eliminated.restore(values));
}
