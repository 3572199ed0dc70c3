//! Dense elimination over GF(2), one equation at a time, remembering what each row is a sum of.

use squarecert_model::fourier::set_bits;

/// Independent equations in echelon form.
pub(super) struct Echelon {
    unknowns: usize,
    /// The words of an equation: a bit for each unknown, then the right side.
    pub words: usize,
    /// By leading unknown: an equation from its leading word on, then the set of `sources` that it sums.
    rows: Vec<Option<Vec<u64>>>,
    /// The names of the independent equations, as they came.
    sources: Vec<usize>,
    /// The number of words that have been added.
    pub work: u64,
}

fn bit(words: &[u64], position: usize) -> bool {
    words[position / 64] >> (position % 64) & 1 == 1
}

impl Echelon {
    pub fn new(unknowns: usize) -> Self {
        Self { unknowns, words: unknowns / 64 + 1, rows: vec![None; unknowns], sources: vec![], work: 0 }
    }

    /// Adds an equation. If it contradicts the earlier ones, returns the names of some that sum to `0 = 1`.
    pub fn insert(&mut self, name: usize, equation: &[u64]) -> Option<Vec<usize>> {
        let mut row = equation.to_vec();
        row.resize(self.words + self.sources.len() / 64 + 1, 0);
        let mut word = 0;
        while word < self.words {
            if row[word] == 0 {
                word += 1;
                continue;
            }
            let leading = 64 * word + row[word].trailing_zeros() as usize;
            match self.rows.get_mut(leading) {
                Some(Some(pivot)) => {
                    row[word..].iter_mut().zip(pivot.iter()).for_each(|(own, other)| *own ^= other);
                    self.work += pivot.len() as u64;
                }
                Some(vacant) => {
                    row[self.words + self.sources.len() / 64] |= 1 << (self.sources.len() % 64);
                    self.sources.push(name);
                    *vacant = Some(row.split_off(word));
                    return None;
                }
                None => {
                    let history = row[self.words..].iter().zip(self.sources.chunks(64));
                    let earlier =
                        history.flat_map(|(&set, names)| set_bits(set as usize).map(|at| names[at]));
                    return Some(earlier.chain([name]).collect());
                }
            }
        }
        None
    }

    /// Values of the unknowns that meet the equations which were kept.
    pub fn solution(&self) -> impl Iterator<Item = bool> {
        // With the right side's bit set, an equation holds when it shares an even number of bits.
        let mut values = vec![0; self.words];
        values[self.unknowns / 64] = 1 << (self.unknowns % 64);
        for (leading, row) in self.rows.iter().enumerate().rev() {
            let shared = row.iter().flatten().zip(&values[leading / 64..]).fold(0, |sum, (a, b)| sum ^ a & b);
            values[leading / 64] |= u64::from(shared.count_ones() % 2) << (leading % 64);
        }
        (0..self.unknowns).map(move |unknown| bit(&values, unknown))
    }
}
