//! The checker's arithmetic: coefficients are integers that count *ticks* of `2^-shift` cost units.
//!
//! Integer sums are exact. Whatever is rounded on its way in is paid for in the constant term, since a
//! monomial is ±1 and so an error of `e` in a coefficient moves the polynomial by at most `|e|`.

use squarecert_model::Polynomial;
use squarecert_model::fourier::MAX_EXPANDED_ARITY;

use crate::Fault;
use crate::memory::{BoundedSum, Budget};
use crate::rejection::{require, required};

/// Twice the relative error of one double-precision operation. The spare factor covers the rounding of the
/// error bounds themselves, which are sums of far fewer than 2⁵⁰ non-negative terms.
pub const EPSILON: f64 = f64::EPSILON;

/// The most that the absolute values of all numbers in one sum may add up to, so that no partial sum
/// overflows.
pub const MAX_TICKS: u128 = 1 << 125;

/// Weights are multiples of `2^WEIGHT_BITS` ticks, which makes their Fourier expansion exact.
const WEIGHT_BITS: i32 = MAX_EXPANDED_ARITY as i32;

const TOO_LARGE: &str = "a weight is too large";

/// The size of a tick.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    shift: i32,
}

impl Scale {
    /// The total weight takes 90 bits, leaving 35 for multipliers. Large totals give up some of that room to
    /// keep integer weights exact, which they are below 2¹⁰², and in version 1 below 2⁹⁸.
    pub fn for_total(weight: u128, version: u32) -> Self {
        let bits = (u128::BITS - weight.max(1 << 20).leading_zeros()) as i32;
        let exact = bits <= if version == 1 { 98 } else { 102 };
        Self { shift: if exact { WEIGHT_BITS.max(90 - bits) } else { 110 - bits } }
    }

    /// One tick, in cost units.
    pub fn tick(self) -> f64 {
        f64::from_bits(((1023 - self.shift) as u64) << 52)
    }

    /// The largest weight, in ticks, that is at most this many cost units. `None` if it is too large.
    pub fn weight_of_integer(self, cost: i128) -> Option<i128> {
        let coarse = shifted_down(cost, WEIGHT_BITS - self.shift)?;
        coarse.checked_mul(1 << WEIGHT_BITS).filter(|ticks| ticks.unsigned_abs() <= MAX_TICKS)
    }

    /// The same for a weight that a proof spends.
    pub fn whole_weight(self, cost: u128) -> Result<i128, Fault> {
        required(i128::try_from(cost).ok().and_then(|cost| self.weight_of_integer(cost)), TOO_LARGE)
    }

    /// The same for a real number, up to an underflow that only matters below one tick.
    pub fn weight_of_real(self, cost: f64) -> Option<i128> {
        let ticks = (cost / self.tick()).floor();
        (ticks.abs() <= MAX_TICKS as f64).then_some(ticks as i128 >> WEIGHT_BITS << WEIGHT_BITS)
    }

    /// The least weight that is at least `factor · whole` cost units, for a factor that is not negative.
    pub fn weight_above_product(self, factor: f64, whole: u128) -> Option<i128> {
        // The factor is `mantissa · 2^exponent`, so each half of `whole` times it is an exact integer, shifted.
        let (biased, fraction) = ((factor.abs().to_bits() >> 52) as i32, factor.to_bits() & ((1 << 52) - 1));
        let mantissa = i128::from(fraction | u64::from(biased > 0) << 52);
        let exponent = biased.max(1) - 1075 + self.shift - WEIGHT_BITS;
        let part = |half: u64, bits: i32| shifted_down(-mantissa * i128::from(half), -exponent - bits);
        let coarse = part(whole as u64, 0)?.checked_add(part((whole >> 64) as u64, 64)?)?;
        let ticks = coarse.checked_mul(-1 << WEIGHT_BITS)?;
        (factor.is_finite() && ticks.unsigned_abs() <= MAX_TICKS).then_some(ticks)
    }

    /// Ticks as whole cost units, rounded down. `None` if it is too large.
    pub fn floor(self, ticks: i128) -> Option<i128> {
        shifted_down(ticks, self.shift)
    }

    /// Ticks as units of `2^-bits`, if they are a whole number of those.
    pub fn exact_units(self, ticks: i128, bits: u32) -> Option<i128> {
        shifted_down(ticks, self.shift - bits as i32)
            .filter(|&units| self.ticks_of_units(units, bits) == Some(ticks))
    }

    /// The reverse, rounded down. `None` if it is too large.
    pub fn ticks_of_units(self, units: i128, bits: u32) -> Option<i128> {
        shifted_down(units, bits as i32 - self.shift).filter(|&ticks| ticks > i128::MIN)
    }

    /// The millionths of a cost unit that [`floor`](Self::floor) drops, rounded down.
    pub fn millionths(self, ticks: i128) -> i128 {
        if self.shift <= 0 { 0 } else { ((ticks & ((1 << self.shift) - 1)) * 1_000_000) >> self.shift }
    }
}

/// `⌊value / 2^bits⌋`, for either sign of `bits`.
fn shifted_down(value: i128, bits: i32) -> Option<i128> {
    if bits >= 0 || value == 0 {
        return Some(value >> bits.clamp(0, 127));
    }
    value.checked_mul(2i128.checked_pow(bits.unsigned_abs())?)
}

/// A polynomial in ticks, being added to.
pub struct Ledger {
    /// The start, whose terms are copied only if others join them.
    base: Polynomial<i128>,
    terms: BoundedSum<i128>,
    ticks_per_unit: f64,
    /// The sum of all absolute values added. Nothing is added once it passes [`MAX_TICKS`].
    mass: u128,
    /// Owed to the constant term, in ticks.
    rounding: f64,
}

impl Ledger {
    /// Starts from a polynomial.
    pub fn new(polynomial: &Polynomial<i128>, scale: Scale, budget: Budget) -> Self {
        let sizes = polynomial.terms().map(|(_, ticks)| ticks.unsigned_abs());
        Self {
            base: polynomial.clone(),
            terms: BoundedSum::new(budget),
            ticks_per_unit: scale.tick().recip(),
            mass: sizes.fold(polynomial.constant.unsigned_abs(), u128::saturating_add),
            rounding: 0.0,
        }
    }

    /// Fails if the memory or the time has run out, as [`finish`](Self::finish) then will.
    pub fn check(&self) -> Result<(), Fault> {
        self.terms.check()
    }

    /// Adds an exact term whose variables increase.
    #[inline]
    pub fn add(&mut self, monomial: &[u32], ticks: i128) {
        if self.admit(ticks) {
            self.terms.add(monomial, ticks);
        }
    }

    /// Adds an exact product of variables in any order.
    #[inline]
    pub fn add_product(&mut self, variables: impl IntoIterator<Item = u32>, ticks: i128) {
        if self.admit(ticks) {
            self.terms.add_product(variables, ticks);
        }
    }

    /// Adds a product whose coefficient, in cost units, went through at most 8 roundings.
    #[inline]
    pub fn add_real(&mut self, variables: impl IntoIterator<Item = u32>, coefficient: f64) {
        let ticks = coefficient * self.ticks_per_unit;
        // One tick covers the truncation and another any underflow. NaN and infinity spread to `rounding`.
        self.rounding += 8.0 * EPSILON * ticks.abs() + 2.0;
        self.add_product(variables, ticks as i128);
    }

    /// Adds `ticks · paid` for the soft constraint that has this weight. A constraint is *paid* for when it
    /// is violated or, if its weight is negative, when it holds.
    pub fn spend(&mut self, weight: &mut i128, ticks: i128) -> Result<(), Fault> {
        if *weight < 0 {
            self.add(&[], ticks);
            *weight += ticks;
        } else {
            *weight -= ticks;
        }
        require!(weight.unsigned_abs() <= MAX_TICKS, "{TOO_LARGE}");
        Ok(())
    }

    /// The sum, raised by what rounding owes.
    pub fn finish(mut self) -> Result<Polynomial<i128>, Fault> {
        require!(self.rounding.is_finite(), "a number is not finite");
        self.add(&[], self.rounding.ceil() as i128);
        require!(self.mass <= MAX_TICKS, "the numbers are too large for the problem's weights");
        if self.terms.is_constant() {
            self.base.constant += self.terms.finish()?.constant;
            return Ok(self.base);
        }
        self.terms.add(&[], self.base.constant);
        self.base.terms().for_each(|(monomial, ticks)| self.terms.add(monomial, ticks));
        self.terms.finish()
    }

    #[inline]
    fn admit(&mut self, ticks: i128) -> bool {
        self.mass = self.mass.saturating_add(ticks.unsigned_abs());
        self.mass <= MAX_TICKS
    }
}

/// An upper bound on a sum of non-negative numbers, each the result of at most two roundings.
pub fn sum_upwards(terms: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = terms.fold((0.0, 4.0), |(sum, count), term| (sum + term, count + 1.0));
    sum * (1.0 + count * EPSILON)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_upwards_covers_the_terms_that_it_loses() {
        let lost = std::iter::repeat_n(0.25 * EPSILON, 1_000);
        assert!(sum_upwards([1.0].into_iter().chain(lost)) >= 1.0 + 250.0 * EPSILON);
        // Two roundings may have lowered a single term.
        assert!(sum_upwards([1.0].into_iter()) >= 1.0 + EPSILON);
    }

    #[test]
    fn coefficients_below_one_tick_are_paid_for() {
        let scale = Scale::for_total(1, 2);
        let mut ledger = Ledger::new(&Polynomial::default(), scale, Budget::unlimited());
        (0..100).for_each(|variable| ledger.add_real([variable], 0.99 * scale.tick()));
        let sum = ledger.finish().unwrap();
        assert!(sum.term_count() == 0 && sum.constant >= 99, "{sum:?}");
    }

    #[test]
    fn weights_round_down_and_prices_round_up() {
        // At this scale a weight is a whole number of cost units.
        let (scale, unit) = (Scale::for_total(1 << 101, 2), 1 << WEIGHT_BITS);
        assert_eq!([2.9, -2.1, -1e-300].map(|cost| scale.weight_of_real(cost).unwrap() / unit), [2, -3, -1]);
        let price = |factor, whole| scale.weight_above_product(factor, whole).map(|ticks| ticks / unit);
        assert_eq!([0.0, -0.0, 5e-324, 0.25, 0.3].map(|factor| price(factor, 8).unwrap()), [0, 0, 1, 2, 3]);
        assert_eq!(price(3.0, (1 << 90) + 1), Some((3 << 90) + 3));
        assert_eq!([price(1e300, 0), price(1e300, 1), price(f64::INFINITY, 0)], [Some(0), None, None]);

        let coarse = Scale::for_total(1 << 99, 1);
        assert_eq!(
            [7, -7].map(|cost| coarse.floor(coarse.weight_of_integer(cost).unwrap())),
            [Some(4), Some(-8)]
        );
    }
}
