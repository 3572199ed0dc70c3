//! Checks a flat list of steps, a batch at a time. The cases of a block that lies within one batch are
//! checked in parallel. Other blocks wait on a stack, so depth costs memory and no recursion.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use crate::memory::Budget;
use crate::transcript::Line;
use crate::{Block, Closed, Fault, Proof, Rejection, Replay, Step, migration};

/// The text of a batch is at most this long, and this share of the memory limit.
const BATCH_BYTES: usize = 4 << 20;
const BATCH_SHARE: f64 = 1.0 / 256.0;
/// What a step adds to a batch's length beside its text.
const BYTES_PER_STEP: usize = 32;
/// What a step takes, as text and parsed, for each byte of JSON and for each array.
const BYTES_PER_BYTE: usize = 5;
const BYTES_PER_ARRAY: usize = 48;
/// Blocks are checked in parallel up to this many inside each other.
const PARALLEL_DEPTH: u32 = 24;

pub fn replay(start: Replay, proof: &Proof) -> Result<(Replay, usize), Rejection> {
    let (limits, step_bytes) = (start.limits.clone(), start.step_bytes.clone());
    let budget = Budget::new(&limits);
    let batch_bytes = BATCH_BYTES.min((BATCH_SHARE * limits.memory as f64) as usize).max(1);
    let (mut cursor, mut lines, mut done) =
        (Cursor { state: start, open: vec![] }, proof.steps.lines().peekable(), 0);
    while lines.peek().is_some() {
        let (mut batch, mut bytes, mut parsed_bytes) = (vec![], 0, 0);
        while let Some(line) = lines.next_if(|_| bytes < batch_bytes) {
            let failed = |fault| Rejection { step: done + batch.len() + 1, rule: "reading", fault };
            let line = line.map_err(|error| failed(Fault::Io(error.to_string())))?;
            let text = if let Line::Text(text) = &line { &text[..] } else { &[] };
            let arrays = text.iter().filter(|&&byte| byte == b'[').count();
            bytes += BYTES_PER_STEP + text.len();
            parsed_bytes += size_of::<Step>() + BYTES_PER_BYTE * text.len() + BYTES_PER_ARRAY * arrays;
            budget.reserve(parsed_bytes as f64).map_err(failed)?;
            batch.push(line);
        }
        step_bytes.store(parsed_bytes as u64, Ordering::Relaxed);
        let parse = |line: Line| {
            let mut steps = vec![];
            migration::parse(&line, proof.version, &mut steps).map(|()| steps)
        };
        let mut steps = vec![];
        for parsed in batch.into_par_iter().map(parse).collect::<Vec<_>>() {
            let failed = |fault| Rejection { step: done + steps.len() + 1, rule: "reading", fault };
            steps.extend(parsed.map_err(|error| failed(Fault::Invalid(error.to_string())))?);
        }
        cursor = Batch::new(&steps, done).run(cursor, 0..steps.len(), PARALLEL_DEPTH)?;
        done += steps.len();
    }
    Ok((cursor.finish(done)?, done))
}

impl Replay {
    /// Checks several steps, which may be whole blocks.
    pub fn apply_all(self, steps: &[Arc<Step>]) -> Result<Self, Rejection> {
        Batch::new(steps, 0).run(Cursor { state: self, open: vec![] }, 0..steps.len(), 0)?.finish(steps.len())
    }
}

/// The state, and the blocks around it with their finished cases.
struct Cursor {
    state: Replay,
    open: Vec<(Block, Vec<Closed>)>,
}

impl Cursor {
    fn advance(mut self, step: &Arc<Step>) -> Result<Self, Rejection> {
        let invalid = |reason: &str| Rejection::of(step, Fault::Invalid(reason.to_owned()));
        if step.opens_block() {
            self.open.push((self.state.open(step.clone())?, vec![]));
        } else if matches!(**step, Step::Next | Step::End) {
            self.open.last_mut().ok_or_else(|| invalid("no block is open"))?.1.push(self.state.close()?);
        } else {
            return Ok(Self { state: self.state.apply(step.clone())?, open: self.open });
        }
        let (block, closed) = self.open.last().expect("a block is open");
        if **step == Step::End {
            self.state = block.join(closed)?;
            self.open.pop();
        } else {
            self.state = block.cases().get(closed.len()).ok_or_else(|| invalid("no case is left"))?.clone();
        }
        Ok(self)
    }

    fn finish(self, steps: usize) -> Result<Replay, Rejection> {
        let fault = Fault::Invalid("a block has no end".to_owned());
        if self.open.is_empty() {
            Ok(self.state)
        } else {
            Err(Rejection { step: steps + 1, rule: "end", fault })
        }
    }
}

struct Batch<'s> {
    steps: &'s [Arc<Step>],
    /// How many steps came before.
    before: usize,
    /// For the step that begins a case, the one that ends it.
    case_ends: Vec<Option<usize>>,
}

impl<'s> Batch<'s> {
    fn new(steps: &'s [Arc<Step>], before: usize) -> Self {
        let (mut case_ends, mut open) = (vec![None; steps.len()], Vec::<usize>::new());
        for (index, step) in steps.iter().enumerate() {
            if matches!(**step, Step::Next | Step::End) {
                open.pop().into_iter().for_each(|start| case_ends[start] = Some(index));
            }
            open.extend((step.opens_block() || **step == Step::Next).then_some(index));
        }
        Self { steps, before, case_ends }
    }

    fn run(
        &self,
        mut cursor: Cursor,
        mut range: std::ops::Range<usize>,
        depth: u32,
    ) -> Result<Cursor, Rejection> {
        while let Some(index) = range.next() {
            let step = &self.steps[index];
            let parallel = depth > 0 && step.opens_block() && rayon::current_num_threads() > 1;
            match parallel.then(|| self.whole_block(&cursor.state, index, depth)).flatten() {
                Some(Ok((state, end))) => (cursor.state, range.start) = (state, end + 1),
                Some(Err(rejection))
                    if depth < PARALLEL_DEPTH || !matches!(rejection.fault, Fault::Memory(_)) =>
                {
                    return Err(rejection);
                }
                // With all of the memory to itself, a case may still fit.
                _ => cursor = cursor.advance(step).map_err(self.at(index))?,
            }
        }
        Ok(cursor)
    }

    /// The state after the block that opens here, and where it ends, if it is in the batch and has several
    /// cases.
    fn whole_block(
        &self,
        state: &Replay,
        start: usize,
        depth: u32,
    ) -> Option<Result<(Replay, usize), Rejection>> {
        let marks: Vec<usize> = std::iter::successors(Some(start), |&mark| self.case_ends[mark]).collect();
        let end = *marks.last().filter(|&&end| marks.len() > 2 && *self.steps[end] == Step::End)?;
        let block =
            state.open(self.steps[start].clone()).ok().filter(|b| b.cases().len() == marks.len() - 1)?;
        let sharers = if depth == PARALLEL_DEPTH { rayon::current_num_threads() as u64 } else { 1 };
        let check_case = |(case, marks): (&Replay, &[usize])| {
            let mut state = case.clone();
            state.limits.memory /= sharers;
            let cursor = self.run(Cursor { state, open: vec![] }, marks[0] + 1..marks[1], depth - 1)?;
            cursor.finish(self.before + marks[1])?.close().map_err(self.at(marks[1]))
        };
        let closed: Vec<_> = block.cases().par_iter().zip(marks.par_windows(2)).map(check_case).collect();
        let closed = closed.into_iter().collect::<Result<Vec<_>, _>>();
        Some(closed.and_then(|closed| Ok((block.join(&closed).map_err(self.at(end))?, end))))
    }

    fn at(&self, index: usize) -> impl Fn(Rejection) -> Rejection {
        move |rejection| Rejection { step: self.before + index + 1, ..rejection }
    }
}
