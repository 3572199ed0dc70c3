//! What the moments should achieve, apart from having a positive semidefinite matrix.

/// One class, with a coefficient or a wanted moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub class: usize,
    pub value: f64,
    /// How often the moment was given.
    pub count: f64,
}

/// A concave function of the moments `y`, to be maximised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aim {
    /// `Σ value·y`.
    Linear,
    /// The factor `s` for which `y = s·value` on every term.
    Multiple,
    /// `−½ Σ count·(y − value)²`.
    Nearest,
}

pub(crate) struct Goal {
    pub aim: Aim,
    pub terms: Vec<Term>,
}

impl Goal {
    /// The norm, as a matrix, of the goal's gradient at `y = 0`.
    pub fn slope(&self, masses: &[f32]) -> f64 {
        match self.aim {
            Aim::Linear => self.sum(masses, |term, mass| term.value.powi(2) / mass).sqrt(),
            Aim::Multiple => self.sum(masses, |term, mass| term.value.powi(2) * mass).sqrt().recip(),
            Aim::Nearest => self.sum(masses, |term, mass| (term.count * term.value).powi(2) / mass).sqrt(),
        }
    }

    /// The proximal map: moves `moments` to maximise `step·goal − ½ (distance moved, as a matrix)²`.
    pub fn attract(&self, moments: &mut [f32], masses: &[f32], step: f64) {
        let multiple = match self.aim {
            Aim::Multiple => self.value(moments, masses) + step * self.slope(masses).powi(2),
            _ => 0.0,
        };
        for term in &self.terms {
            let (moment, mass) = (f64::from(moments[term.class]), f64::from(masses[term.class]));
            moments[term.class] = match self.aim {
                Aim::Linear => moment + step * term.value / mass,
                Aim::Multiple => multiple * term.value,
                Aim::Nearest => (mass * moment + step * term.count * term.value) / (mass + step * term.count),
            } as f32;
        }
    }

    /// The goal at `moments`; for a multiple, that of the nearest one.
    pub fn value(&self, moments: &[f32], masses: &[f32]) -> f64 {
        let moment = |term: &Term| f64::from(moments[term.class]);
        match self.aim {
            Aim::Linear => self.sum(masses, |term, _| term.value * moment(term)),
            Aim::Multiple => {
                self.sum(masses, |term, mass| mass * term.value * moment(term)) * self.slope(masses).powi(2)
            }
            Aim::Nearest => {
                self.sum(masses, |term, _| -0.5 * term.count * (moment(term) - term.value).powi(2))
            }
        }
    }

    /// The goal under the uniform distribution.
    pub fn at_origin(&self) -> f64 {
        match self.aim {
            Aim::Linear | Aim::Multiple => 0.0,
            Aim::Nearest => self.terms.iter().map(|term| -0.5 * term.count * term.value.powi(2)).sum(),
        }
    }

    /// A linear function that is nowhere below the goal: a constant, and a coefficient per term. `pull`
    /// gives, for a class, the coefficient that the solver's state suggests.
    pub fn tangent(&self, pull: impl Fn(usize) -> f64) -> (f64, Vec<f64>) {
        let terms = self.terms.iter();
        match self.aim {
            Aim::Linear => (0.0, terms.map(|term| term.value).collect()),
            Aim::Multiple => {
                let along: f64 = terms.clone().map(|term| pull(term.class) * term.value).sum();
                let square: f64 = terms.clone().map(|term| term.value.powi(2)).sum();
                (0.0, terms.map(|term| pull(term.class) + (1.0 - along) * term.value / square).collect())
            }
            Aim::Nearest => {
                let offset =
                    |term: &Term| pull(term.class) * (0.5 * pull(term.class) / term.count - term.value);
                (terms.clone().map(offset).sum(), terms.map(|term| pull(term.class)).collect())
            }
        }
    }

    fn sum(&self, masses: &[f32], summand: impl Fn(&Term, f64) -> f64) -> f64 {
        self.terms.iter().map(|term| summand(term, f64::from(masses[term.class]))).sum()
    }
}
