//! Steps with cases. Each case starts from a state of its own, and a block is joined only from conclusions
//! that descend from those very states.

use std::sync::Arc;

use crate::memory::Budget;
use crate::rejection::require;
use crate::step::Condition;
use crate::{Assurance, Closed, Fault, Rejection, Replay, Step, rules};

/// What an open block takes beside its states' problems, polynomials and weights.
const BYTES_PER_BLOCK: f64 = 2048.0;

/// A step whose cases have yet to be proved.
#[derive(Clone)]
pub struct Block {
    step: Arc<Step>,
    /// The state that the cases' results go into.
    outer: Replay,
    cases: Vec<Replay>,
}

impl Replay {
    /// Checks a step that [opens a block](Step::opens_block).
    pub fn open(&self, step: impl Into<Arc<Step>>) -> Result<Block, Rejection> {
        let (step, mut outer) = (step.into(), self.clone());
        let cases = self.cases(&step, &mut outer).map_err(|fault| Rejection::of(&step, fault))?;
        Ok(Block { step, outer, cases })
    }

    fn cases(&self, step: &Step, outer: &mut Self) -> Result<Vec<Self>, Fault> {
        self.limits.deadline.check()?;
        let (mut cases, new_bytes) = match step {
            Step::Split(condition) => {
                let cases = rules::split::cases(self, condition)?;
                let extended = cases.iter().filter(|_| matches!(condition, Condition::Sum(_)));
                let bytes =
                    extended.map(|case| case.extension_bytes() + size_of_val(&case.weights[..]) as f64).sum();
                (cases, bytes)
            }
            Step::Parts(parts) => {
                (rules::parts::cases(outer, parts)?, rules::parts::bytes(self, &parts.sets))
            }
            Step::Lemma => (vec![self.clone()], 0.0),
            _ => return Err(Fault::Invalid("the step has no cases".to_owned())),
        };
        // All of this stays in memory for as long as the block is open.
        let own_bytes = self.extension_bytes() + if self.diverged { self.function_bytes() } else { 0.0 };
        let fixed: usize = cases.iter().chain([self]).map(|state| state.facts.fixed.len()).sum();
        let held = new_bytes + own_bytes + fixed as f64 + BYTES_PER_BLOCK;
        Budget::new(&self.limits).reserve(held)?;
        cases.iter_mut().for_each(|case| case.begin_case(self.limits.memory - held as u64));
        Ok(cases)
    }
}

impl Block {
    /// The state at the start of each case.
    pub fn cases(&self) -> &[Replay] {
        &self.cases
    }

    /// The state after the block, given each case's conclusion. A split of a mirrored problem needs only the
    /// first. This takes no time to speak of, so it does not heed the deadline.
    pub fn join(&self, closed: &[Closed]) -> Result<Replay, Rejection> {
        let mut replay = self.outer.clone();
        self.combine(&mut replay, closed).map_err(|fault| Rejection::of(&self.step, fault))?;
        replay.record(&self.step);
        if let Some(transcript) = &mut replay.transcript {
            for (index, case) in closed.iter().enumerate() {
                transcript.append(&case.transcript);
                transcript.push(if index + 1 < closed.len() { Step::Next } else { Step::End });
            }
        }
        Ok(replay)
    }

    fn combine(&self, replay: &mut Replay, closed: &[Closed]) -> Result<(), Fault> {
        let mirrored = || matches!(&*self.step, Step::Split(on) if rules::split::is_mirrored(replay, on));
        require!(closed.len() == self.cases.len() || (closed.len() == 1 && mirrored()), "a case is missing");
        require!(
            closed.iter().zip(&self.cases).all(|(closed, case)| closed.scope == case.scope),
            "a conclusion belongs to another case"
        );
        if closed.iter().any(|case| case.assurance == Assurance::Randomized) {
            replay.assurance = Assurance::Randomized;
        }
        match &*self.step {
            Step::Split(_) => rules::split::join(replay, closed),
            Step::Parts(parts) => rules::parts::join(replay, parts, closed),
            _ => {
                rules::lemma::join(replay, &closed[0].facts);
                Ok(())
            }
        }
    }
}
