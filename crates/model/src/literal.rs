//! A variable or its negation.

/// A variable, counted from 0, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal(u32);

impl Literal {
    /// The literal that is true when `variable` has `value`.
    #[inline]
    pub fn new(variable: u32, value: bool) -> Self {
        assert!(variable < 1 << 31, "variable {variable} is out of range");
        Self(variable << 1 | u32::from(!value))
    }

    /// From DIMACS numbering: from 1, negative when negated. `None` for 0 and for numbers past 2³¹.
    #[inline]
    pub fn from_dimacs(number: i64) -> Option<Self> {
        let variable = number.unsigned_abs().checked_sub(1).filter(|&variable| variable < 1 << 31)?;
        Some(Self::new(variable as u32, number > 0))
    }

    /// In DIMACS numbering.
    pub fn to_dimacs(self) -> i64 {
        let number = i64::from(self.0 >> 1) + 1;
        if self.is_positive() { number } else { -number }
    }

    /// The variable, counted from 0.
    #[inline]
    pub fn variable(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// A number below twice the number of variables, for tables with an entry per literal.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether this is the variable itself rather than its negation.
    #[inline]
    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    /// Whether the literal is true when its variable has `value`.
    #[inline]
    pub fn holds(self, value: bool) -> bool {
        value == self.is_positive()
    }
}

impl std::ops::Not for Literal {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}
