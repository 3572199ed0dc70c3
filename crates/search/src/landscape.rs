//! What every strategy walks on, and the memory of the best point that it has passed.

/// Copying this many values costs as much as replaying one flip.
const TRAIL_RATIO: usize = 16;

/// The quality of an assignment. Lower is better, and feasibility comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Score {
    /// The number of violated hard constraints.
    pub infeasibility: usize,
    /// The exact cost.
    pub cost: i128,
}

impl Score {
    pub fn feasible(cost: i128) -> Self {
        Self { infeasibility: 0, cost }
    }
}

/// An assignment with its score.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub score: Score,
    pub values: Vec<bool>,
}

/// An assignment that knows what each flip would change.
pub(crate) trait Landscape {
    fn values(&self) -> &[bool];

    fn score(&self) -> Score;

    /// How much flipping `variable` would raise the energy, which stands in for the score.
    fn rise(&self, variable: usize) -> i64;

    /// The average work of [`rise`](Self::rise).
    fn rise_work(&self) -> u64 {
        1
    }

    /// Flips `variable` and returns the work that this took.
    fn flip(&mut self, variable: usize) -> u64;

    /// Raises the energy of each violated hard constraint by this fraction, and returns the work.
    fn stiffen(&mut self, _fraction: f64) -> u64 {
        0
    }
}

/// The best point of a walk, at constant amortised cost per flip.
pub(crate) struct Record {
    pub best: Point,
    floor: Score,
    /// The flips since the best point. It stops growing once copying every value is cheaper.
    trail: Vec<u32>,
}

impl Record {
    pub fn new(values: &[bool], score: Score, floor: i128) -> Self {
        Self { best: Point { score, values: values.to_vec() }, floor: Score::feasible(floor), trail: vec![] }
    }

    /// Notes that flipping `variable` led to `values`.
    #[inline]
    pub fn note(&mut self, variable: usize, values: &[bool], score: Score) {
        let longest_trail = values.len() / TRAIL_RATIO;
        if self.trail.len() <= longest_trail {
            self.trail.push(variable as u32);
        }
        if score < self.best.score {
            self.best.score = score;
            if self.trail.len() > longest_trail {
                self.best.values.copy_from_slice(values);
            } else {
                self.trail.iter().for_each(|&flipped| self.best.values[flipped as usize] ^= true);
            }
            self.trail.clear();
        }
    }

    /// Notes that the walk goes on from an unrelated point.
    pub fn jump(&mut self, values: &[bool], score: Score) {
        // A full trail is never replayed.
        self.trail.resize(values.len() / TRAIL_RATIO + 1, 0);
        self.note(0, values, score);
    }

    /// Flips `variable`, notes the result and returns the work.
    #[inline]
    pub fn flip(&mut self, landscape: &mut impl Landscape, variable: usize) -> u64 {
        let work = landscape.flip(variable);
        self.note(variable, landscape.values(), landscape.score());
        work
    }

    #[inline]
    pub fn at_floor(&self) -> bool {
        self.best.score <= self.floor
    }
}

/// A set of small integers, with constant-time insertion, removal and sampling.
pub(crate) struct IndexSet {
    pub members: Vec<u32>,
    positions: Vec<u32>,
}

impl IndexSet {
    pub fn new(universe: usize) -> Self {
        Self { members: vec![], positions: vec![0; universe] }
    }

    /// Adds an index that is absent.
    #[inline]
    pub fn insert(&mut self, index: usize) {
        self.positions[index] = self.members.len() as u32;
        self.members.push(index as u32);
    }

    /// Removes an index that is present.
    #[inline]
    pub fn remove(&mut self, index: usize) {
        let position = self.positions[index];
        self.positions[self.members[self.members.len() - 1] as usize] = position;
        self.members.swap_remove(position as usize);
    }
}

/// A random element of a slice that is not empty. One multiplication, as the slight bias is harmless.
#[inline]
pub(crate) fn pick<T: Copy>(items: &[T], rng: &mut impl rand::RngCore) -> T {
    items[((u64::from(rng.next_u32()) * items.len() as u64) >> 32) as usize]
}
