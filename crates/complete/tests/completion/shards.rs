//! Normal equations that add up over parts of the entries.

use squarecert_complete::{
    Deadline, Entries, Error, Options, RandomTensor, Request, Shard, Shards, complete_sharded,
};

use crate::{auto, recipe, rmse, sample};

fn part(entries: &Entries, number: usize, parts: usize) -> Entries {
    let kept = || entries.iter().skip(number).step_by(parts);
    let indices = kept().flat_map(|(tuple, _)| tuple).copied().collect();
    Entries::new(entries.shape().to_vec(), indices, kept().map(|(_, value)| value).collect()).unwrap()
}

/// Two shards that are asked through bytes, as other machines would be.
struct Pair([Shard; 2]);

impl Shards for Pair {
    fn counts(&self, mode: usize) -> Result<Vec<usize>, Error> {
        Ok(self.0[0].counts(mode)?.iter().zip(self.0[1].counts(mode)?).map(|(a, b)| a + b).collect())
    }

    fn normal_equations(&self, request: &Request) -> Result<Vec<f64>, Error> {
        let request = Request::from_bytes(&request.to_bytes())?;
        let [first, second] = self.0.each_ref().map(|shard| shard.normal_equations(&request));
        Ok(first?.iter().zip(second?).map(|(a, b)| a + b).collect())
    }
}

#[test]
fn the_kernel_agrees_with_the_definition_at_every_width() {
    for (shape, rank) in [(&[3, 200][..], 1), (&[4, 9, 11], 7), (&[4, 9, 11], 8), (&[2, 5, 6, 7], 29)] {
        let sample = sample(&RandomTensor { noise: 1.0, ..recipe(shape, rank) }, 300);
        for mode in 0..shape.len() {
            let mut expected = vec![vec![0.0; (rank + 1) * (rank + 2) / 2]; shape[mode]];
            for (tuple, value) in sample.observed.iter() {
                let element =
                    |other: usize, r: usize| sample.tensor.factors[other][tuple[other] as usize * rank + r];
                let product = |r: usize| {
                    (0..shape.len()).filter(|&other| other != mode).map(|other| element(other, r)).product()
                };
                let z: Vec<f64> = (0..rank).map(product).chain([value]).collect();
                let products =
                    (0..=rank).flat_map(|a| (a..=rank).map(move |b| (a, b))).map(|(a, b)| z[a] * z[b]);
                expected[tuple[mode] as usize]
                    .iter_mut()
                    .zip(products)
                    .for_each(|(sum, product)| *sum += product);
            }
            let found =
                Shard::new(&sample.observed).normal_equations(&Request::new(mode, &sample.tensor)).unwrap();
            assert_eq!(found.len(), expected.concat().len());
            assert!(
                found.iter().zip(expected.concat()).all(|(found, expected)| (found - expected).abs() < 1e-8)
            );
        }
    }
}

#[test]
fn a_sharded_fit_learns_from_every_shard() {
    let sample = sample(&RandomTensor { noise: 0.3, ..recipe(&[40; 3], 3) }, 15_000);
    let shards = Pair([1, 2].map(|number| Shard::new(&part(&sample.observed, number, 3))));
    let local = part(&sample.observed, 0, 3);
    let sharded = complete_sharded(local, &shards, &Options::default(), &Deadline::never(), &|_| {}).unwrap();
    assert_eq!((sharded.summary.entries, sharded.summary.rank), (15_000, Some(3)));
    assert!(
        rmse(&sharded.model, &sample.unseen) < 1.02 * rmse(&auto(&sample.observed).model, &sample.unseen)
    );
}

#[test]
fn a_shard_of_another_shape_is_refused() {
    let (small, large) = (sample(&recipe(&[9; 3], 1), 100), sample(&recipe(&[10; 3], 1), 100));
    let shards = Pair([0, 1].map(|_| Shard::new(&large.observed)));
    let outcome = complete_sharded(small.observed, &shards, &Options::default(), &Deadline::never(), &|_| {});
    assert!(matches!(outcome, Err(Error::Shard(_))));
}
