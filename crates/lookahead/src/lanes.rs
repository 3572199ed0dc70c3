//! Unit propagation from many literals at once.
//!
//! Each literal has a word whose bit `i` says that it is true in *lane* `i`, where the `i`-th candidate is
//! assumed. Bits are only ever set, so when the node gains a literal all lanes go on from where they were.

use crate::formula::{Formula, Lit, Pair};
use crate::trail::Trail;

pub type Word = u64;
pub const LANES: usize = Word::BITS as usize;

pub struct Lanes {
    /// For each literal. The length is a power of two, so that a mask can replace the check of an index.
    words: Vec<Word>,
    /// The lanes in use that have no conflict.
    alive: Word,
    /// Every literal whose word has changed, as often as it has waited. Those from `head` to `tail` still wait.
    queue: Vec<Lit>,
    head: usize,
    tail: usize,
    waiting: Vec<bool>,
    /// How much of the trail is true in every lane.
    known: usize,
    /// The pairs at hand of which a literal is false in some lane.
    binaries: Vec<[Lit; 2]>,
    saved: Vec<Word>,
}

/// What [`Lanes::restore`] returns to.
#[derive(Clone, Copy)]
pub struct Mark {
    alive: Word,
    queued: usize,
    known: usize,
}

impl Lanes {
    pub fn new(formula: &Formula) -> Self {
        let literals = (2 * formula.variables + 2).next_power_of_two();
        let (words, waiting) = (vec![0; literals], vec![false; literals]);
        Self {
            words,
            alive: 0,
            queue: vec![],
            head: 0,
            tail: 0,
            waiting,
            known: 0,
            binaries: vec![],
            saved: vec![],
        }
    }

    /// Starts from a propagated trail, with no lane in use.
    pub fn start(&mut self, trail: &Trail) {
        self.unqueue(0);
        trail.literals.iter().for_each(|&literal| self.words[literal as usize] = Word::MAX);
        self.make_room(trail.literals.len());
        self.queue[..trail.literals.len()].copy_from_slice(&trail.literals);
        (self.known, self.alive) = (trail.literals.len(), 0);
        (self.head, self.tail) = (self.known, self.known);
    }

    pub fn assume(&mut self, lane: usize, literal: Lit) {
        self.alive |= 1 << lane;
        self.set(literal, 1 << lane);
    }

    /// Sets aside all lanes but these, until the next [`restore`](Self::restore).
    pub fn keep(&mut self, lanes: Word) {
        self.alive &= lanes;
    }

    fn unqueue(&mut self, length: usize) {
        for &literal in &self.queue[length..self.tail] {
            (self.words[literal as usize], self.waiting[literal as usize]) = (0, false);
        }
        (self.head, self.tail) = (length, length);
    }

    #[inline(always)]
    fn make_room(&mut self, literals: usize) {
        if self.queue.len() <= self.tail + literals {
            self.queue.resize(2 * (self.tail + literals + 1), 0);
        }
    }

    fn set(&mut self, literal: Lit, lanes: Word) {
        self.make_room(1);
        self.words[literal as usize] |= lanes;
        self.queue[self.tail] = literal;
        self.tail += usize::from(!std::mem::replace(&mut self.waiting[literal as usize], true));
    }

    /// Propagates until some lanes fail, and returns those. Returns none at the fixed point.
    pub fn advance(&mut self, formula: &Formula, trail: &mut Trail) -> Word {
        let mut failed = 0;
        for &literal in &trail.literals[self.known..] {
            self.set(literal, Word::MAX);
            failed |= self.words[literal as usize ^ 1] & self.alive;
        }
        self.known = trail.literals.len();
        while failed == 0 && self.head < self.tail {
            let literal = self.queue[self.head] as usize;
            (self.head, self.waiting[literal]) = (self.head + 1, false);
            let lanes = self.words[literal] & self.alive;
            if lanes != 0 {
                let lists = [&formula.pairs[literal], &trail.pairs[literal]];
                trail.work += (lists[0].len() + lists[1].len() + 12) as u64;
                failed = self.visit(lists, lanes);
            }
        }
        self.alive &= !failed;
        failed
    }

    /// Goes through the triples that a literal shortens in these lanes, and returns the lanes that fail.
    /// Whether a triple forces anything cannot be predicted, so nothing branches on that.
    #[inline(always)]
    fn visit(&mut self, lists: [&[Pair]; 2], lanes: Word) -> Word {
        let most = lists[0].len() + lists[1].len();
        self.make_room(2 * most);
        if self.binaries.len() <= most {
            self.binaries.resize((most + 1).next_power_of_two(), [0; 2]);
        }
        let mask = self.words.len().checked_sub(1).expect("there is a variable");
        let (words, waiting) = (&mut self.words[..=mask], &mut self.waiting[..=mask]);
        let room = self.binaries.len() - 1;
        let (queue, binaries) = (&mut self.queue[..], &mut self.binaries[..=room]);
        let mut count = 0;
        for pairs in lists {
            for &Pair { literals: [a, b], .. } in pairs {
                binaries[count & room] = [a, b];
                count += usize::from(
                    lanes & (words[(a ^ 1) as usize & mask] | words[(b ^ 1) as usize & mask]) != 0,
                );
            }
        }
        let (mut tail, mut failed) = (self.tail, 0);
        for &[a, b] in &binaries[..count] {
            for (own, other) in [(a, b), (b, a)] {
                let index = own as usize & mask;
                let gained = lanes & words[(other ^ 1) as usize & mask] & !words[index];
                words[index] |= gained;
                failed |= gained & words[(index ^ 1) & mask];
                queue[tail] = own;
                tail += usize::from((gained != 0) & !waiting[index]);
                waiting[index] |= gained != 0;
            }
        }
        self.tail = tail;
        failed
    }

    /// Right after [`scores`](Self::scores). Only one mark is valid at a time.
    pub fn mark(&mut self) -> Mark {
        self.saved.clear();
        self.saved.extend(self.queue[..self.tail].iter().map(|&literal| self.words[literal as usize]));
        Mark { alive: self.alive, queued: self.tail, known: self.known }
    }

    pub fn restore(&mut self, mark: Mark) {
        self.unqueue(mark.queued);
        self.queue.iter().zip(&self.saved).for_each(|(&literal, &word)| self.words[literal as usize] = word);
        (self.alive, self.known) = (mark.alive, mark.known);
    }

    /// At the fixed point: for each lane, the sum of the weights of the free literals that are true in it.
    pub fn scores(&mut self, trail: &mut Trail, weights: &[f32]) -> [f32; LANES] {
        // Each literal counts once, so the queue loses its repeats.
        let mut kept = 0;
        for place in 0..self.tail {
            let literal = self.queue[place];
            self.queue[kept] = literal;
            kept += usize::from(!std::mem::replace(&mut self.waiting[literal as usize], true));
        }
        (self.head, self.tail) = (kept, kept);
        let mut scores = [0.0; LANES];
        for &literal in &self.queue[..kept] {
            self.waiting[literal as usize] = false;
            let mut lanes =
                if trail.value(literal) == 0 { self.words[literal as usize] & self.alive } else { 0 };
            trail.work += u64::from(lanes.count_ones()) + 6;
            while lanes != 0 {
                scores[lanes.trailing_zeros() as usize] += weights[literal as usize];
                lanes &= lanes - 1;
            }
        }
        scores
    }
}
