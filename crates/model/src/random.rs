//! Random instances: one predicate, applied to random tuples of variables under random negations.

mod planted;
mod tuples;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use planted::Plant;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Literal, MAX_VARIABLES, Predicate, Problem, Sense, TruthTable, Weight};

/// The most literals that an instance may have in all.
pub const MAX_LITERALS: usize = 1 << 29;

/// The most literals in one constraint.
pub const MAX_ARITY: usize = 10_000;

/// Why a [`Recipe`] describes no instance.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RecipeError(String);

/// The predicate of every constraint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Family {
    /// Clauses.
    Sat,
    /// Parity constraints.
    Xor,
    /// Not all equal.
    Nae,
    /// Two variables differ. Nothing is negated, so the instance is a graph.
    Cut,
    /// More than half of the literals are true.
    Majority,
    /// Any predicate.
    Table(Arc<TruthTable>),
}

impl Family {
    /// The arity, for families that have only one.
    pub fn required_arity(&self) -> Option<usize> {
        match self {
            Self::Cut => Some(2),
            Self::Table(table) => Some(table.arity()),
            _ => None,
        }
    }

    fn predicate(&self, arity: usize) -> Predicate {
        match self {
            Self::Sat => Predicate::Or,
            Self::Xor | Self::Cut => Predicate::Xor,
            Self::Nae => Predicate::NotAllEqual,
            Self::Majority => Predicate::AtLeast(arity as u32 / 2 + 1),
            Self::Table(table) => Predicate::Table(table.clone()),
        }
    }
}

impl FromStr for Family {
    type Err = RecipeError;

    fn from_str(text: &str) -> Result<Self, RecipeError> {
        Ok(match text.to_ascii_lowercase().as_str() {
            "sat" => Self::Sat,
            "xor" => Self::Xor,
            "nae" => Self::Nae,
            "cut" => Self::Cut,
            "majority" => Self::Majority,
            other => {
                let bits =
                    other.strip_prefix("table:").filter(|bits| bits.bytes().all(|bit| b"01".contains(&bit)));
                let expected =
                    "the predicate is sat, xor, nae, cut, majority, or a truth table like table:0110";
                let rows = bits.ok_or(RecipeError(expected.into()))?.bytes().map(|bit| bit == b'1').collect();
                Self::Table(Arc::new(TruthTable::new(rows).map_err(|error| RecipeError(error.to_string()))?))
            }
        })
    }
}

impl fmt::Display for Family {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sat => out.write_str("sat"),
            Self::Xor => out.write_str("xor"),
            Self::Nae => out.write_str("nae"),
            Self::Cut => out.write_str("cut"),
            Self::Majority => out.write_str("majority"),
            Self::Table(table) => {
                out.write_str("table:")?;
                table.rows().iter().try_for_each(|&row| write!(out, "{}", u8::from(row)))
            }
        }
    }
}

/// How the tuples of variables are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Model {
    /// `m` independent tuples.
    #[default]
    Uniform,
    /// Each tuple is kept with probability `m / nᵏ`.
    Binomial,
    /// `m` tuples in which every variable occurs `m·k / n` times.
    Regular,
}

impl Model {
    /// Every model.
    pub const ALL: [Self; 3] = [Self::Uniform, Self::Binomial, Self::Regular];

    /// The name that `--model` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Binomial => "binomial",
            Self::Regular => "regular",
        }
    }
}

impl FromStr for Model {
    type Err = RecipeError;

    fn from_str(text: &str) -> Result<Self, RecipeError> {
        (Self::ALL.into_iter().find(|model| model.name().eq_ignore_ascii_case(text)))
            .ok_or(RecipeError("the model is uniform, binomial or regular".into()))
    }
}

/// Everything that decides a random instance.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    /// The predicate.
    pub family: Family,
    /// The literals per constraint, `k`.
    pub arity: usize,
    /// The variables, `n`.
    pub variables: usize,
    /// The constraints, `m`.
    pub constraints: usize,
    /// How the tuples are drawn.
    pub model: Model,
    /// Whether a variable may occur twice in a tuple.
    pub repeats: bool,
    /// Hides an assignment that violates each constraint with this probability.
    pub planted: Option<f64>,
    /// The seed.
    pub seed: u64,
}

/// A random instance, in which each violated constraint costs 1.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The constraints.
    pub problem: Problem,
    /// The hidden assignment, if one was planted.
    pub planted: Option<Vec<bool>>,
}

/// Asks whether to stop, seldom enough to cost nothing.
struct Poll<'a> {
    stop: &'a dyn Fn() -> bool,
    literals_since: usize,
}

impl Poll<'_> {
    const LITERALS: usize = 1 << 17;

    /// `None` if it is time to stop, after work on this many more literals.
    #[inline]
    fn after(&mut self, literals: usize) -> Option<()> {
        self.literals_since += literals;
        if self.literals_since < Self::LITERALS {
            return Some(());
        }
        self.literals_since = 0;
        (!(self.stop)()).then_some(())
    }
}

impl Recipe {
    /// The uniform model with distinct variables, nothing planted, and seed 0.
    pub fn new(family: Family, arity: usize, variables: usize, constraints: usize) -> Self {
        Self {
            family,
            arity,
            variables,
            constraints,
            model: Model::Uniform,
            repeats: false,
            planted: None,
            seed: 0,
        }
    }

    /// Says why no such instance exists, without drawing one.
    pub fn validate(&self) -> Result<(), RecipeError> {
        let Self { arity: k, variables: n, constraints: m, .. } = *self;
        let planted_cut = self.family == Family::Cut && self.planted.is_some();
        Err(RecipeError(match self.family.required_arity() {
            Some(arity) if arity != k => format!("this predicate has arity {arity}, not {k}"),
            _ if !(1..=MAX_ARITY).contains(&k) => format!("the arity is between 1 and {MAX_ARITY}"),
            _ if !(1..=MAX_VARIABLES).contains(&n) => format!("n is between 1 and {MAX_VARIABLES}"),
            _ if m.saturating_mul(k) > MAX_LITERALS => {
                format!("m·k is past the limit of {MAX_LITERALS} literals")
            }
            _ if k > n && !self.repeats => {
                format!("{n} variables cannot fill a tuple of {k} without repeats=true")
            }
            _ if self.model == Model::Binomial && m as f64 > (n as f64).powi(k as i32) => {
                "m is more than the n^k tuples that the binomial model can keep".into()
            }
            _ if self.model == Model::Regular && !(m * k).is_multiple_of(n) => {
                format!("the regular model needs m·k = {} to be a multiple of n = {n}", m * k)
            }
            _ if self.planted.is_some_and(|noise| !(0.0..=1.0).contains(&noise)) => {
                "the planted noise is a probability, between 0 and 1".into()
            }
            _ if planted_cut && (self.model != Model::Uniform || n < 4) => {
                "a planted cut needs the uniform model and at least 4 vertices".into()
            }
            _ if self.planted.is_some() && self.is_constant() => {
                "nothing can be planted in a constant predicate".into()
            }
            _ => return Ok(()),
        }))
    }

    /// Draws the instance. The same recipe always gives the same one.
    pub fn generate(&self) -> Result<Instance, RecipeError> {
        self.validate()?;
        Ok(self.draw(&mut Poll { stop: &|| false, literals_since: 0 }).expect("nothing stops it"))
    }

    /// Like [`generate`](Self::generate), but gives up with `None` soon after `stop` returns true.
    pub fn generate_until(&self, stop: &dyn Fn() -> bool) -> Result<Option<Instance>, RecipeError> {
        self.validate()?;
        Ok(self.draw(&mut Poll { stop, literals_since: 0 }))
    }

    /// About the most bytes that drawing takes.
    pub fn bytes(&self) -> u64 {
        let (m, k) = (self.constraints as u64, self.arity as u64);
        let seen_tuples = if self.model == Model::Binomial { m * (96 + 4 * k) } else { 0 };
        (m * (48 + 4 * k)).max(seen_tuples) + 4 * m * k + self.variables as u64
    }

    fn draw(&self, poll: &mut Poll) -> Option<Instance> {
        let rng = &mut ChaCha8Rng::seed_from_u64(self.seed);
        let mut tuples = match self.model {
            Model::Uniform => tuples::uniform(self, rng, poll),
            Model::Binomial => tuples::binomial(self, rng, poll),
            Model::Regular => tuples::regular(self, rng, poll),
        }?;
        let plant = self.planted.map(|noise| Plant::new(self, noise, rng));
        let predicate = self.family.predicate(self.arity);
        let mut problem = Problem::new(Sense::Min);
        let within_limits = "the recipe was validated";
        problem.declare_variables(self.variables).expect(within_limits);
        let (mut signs, mut literals) = (vec![true; self.arity], vec![]);
        for tuple in tuples.chunks_exact_mut(self.arity) {
            poll.after(self.arity)?;
            match &plant {
                Some(plant) => plant.fit(tuple, &mut signs, rng),
                None if self.family == Family::Cut => {}
                None => rng.fill(&mut signs[..]),
            }
            literals.clear();
            literals.extend(tuple.iter().zip(&signs).map(|(&variable, &sign)| Literal::new(variable, sign)));
            problem.add(predicate.clone(), &literals, Weight::ONE).expect(within_limits);
        }
        Some(Instance { problem, planted: plant.map(|plant| plant.assignment) })
    }

    fn is_constant(&self) -> bool {
        match &self.family {
            Family::Table(table) => table.rows().iter().all(|&row| row == table.rows()[0]),
            family => *family == Family::Nae && self.arity == 1,
        }
    }
}

#[cfg(test)]
mod tests;
