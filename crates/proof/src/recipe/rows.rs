//! Numbers the rows of a matrix: sets of variables by size, then by their largest variable, their next
//! largest, and so on.

use squarecert_model::subsets::binomial;

use crate::Fault;
use crate::rejection::require;

/// The position of each set among all sets of the allowed sizes.
pub struct Ranks {
    /// `choose[i][v]` is `C(v, i + 1)`.
    choose: Vec<Vec<u64>>,
    /// `first[size]` is the rank of the first set of that size; the last entry is the number of sets.
    first: Vec<u64>,
}

impl Ranks {
    /// For the sets of `smallest..=largest` variables out of `universe`.
    pub fn new(universe: usize, smallest: usize, largest: usize) -> Result<Self, Fault> {
        require!(
            (0..=largest).all(|size| binomial(universe, size) < 1e18),
            "there are too many sets of variables"
        );
        let mut choose = vec![];
        let mut first = vec![0, u64::from(smallest == 0)];
        let mut smaller = vec![1; universe + 1];
        for size in 1..=largest {
            let sums = smaller.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count)));
            smaller = sums.collect();
            first.push(first[size] + if size >= smallest { smaller[universe] } else { 0 });
            choose.push(smaller.clone());
        }
        Ok(Self { choose, first })
    }

    pub fn bytes(&self) -> f64 {
        8.0 * self.choose.iter().map(Vec::len).sum::<usize>() as f64
    }

    /// The number of sets.
    pub fn count(&self) -> u64 {
        self.first[self.first.len() - 1]
    }

    /// The rank of an increasing list.
    #[inline(always)]
    pub fn of(&self, subset: impl Iterator<Item = u32>) -> u64 {
        let (rank, size) =
            subset.fold((0, 0), |(rank, size), v| (rank + self.choose[size][v as usize], size + 1));
        rank + self.first[size]
    }
}

/// The sets that have a row.
pub struct Rows {
    pub ranks: Ranks,
    /// The increasing ranks of the rows, or `None` if every set has one.
    pub kept: Option<Vec<u64>>,
}

impl Rows {
    pub fn bytes(&self) -> f64 {
        self.ranks.bytes() + 8.0 * self.kept.as_ref().map_or(0, Vec::len) as f64
    }

    /// The variables of a row, in decreasing order.
    pub fn subset(&self, row: usize) -> Vec<u32> {
        let Ranks { choose, first } = &self.ranks;
        let rank = self.kept.as_ref().map_or(row as u64, |kept| kept[row]);
        let size = first.partition_point(|&start| start <= rank) - 1;
        let largest = |rank: &mut u64, counts: &Vec<u64>| {
            let variable = counts.partition_point(|count| count <= rank) - 1;
            *rank -= counts[variable];
            Some(variable as u32)
        };
        choose[..size].iter().rev().scan(rank - first[size], largest).collect()
    }
}
