//! Counting and listing subsets.

/// `C(n, k)`, rounded. It is infinite as soon as it overflows, so a huge request costs no time.
pub fn binomial(n: usize, k: usize) -> f64 {
    let Some(others) = n.checked_sub(k) else { return 0.0 };
    let next = |count: f64, i: usize| {
        Some((count * (n - i) as f64 / (i + 1) as f64).round()).filter(|c| c.is_finite())
    };
    (0..k.min(others)).try_fold(1.0, next).unwrap_or(f64::INFINITY)
}

/// Visits each increasing list of `size` numbers below `n`.
#[inline]
pub fn for_each_subset(n: usize, size: usize, mut visit: impl FnMut(&[u32])) {
    if size > n {
        return;
    }
    let mut subset: Vec<u32> = (0..size as u32).collect();
    loop {
        visit(&subset);
        let Some(place) = (0..size).rfind(|&place| (subset[place] as usize) < n - size + place) else {
            return;
        };
        subset[place] += 1;
        (place + 1..size).for_each(|later| subset[later] = subset[later - 1] + 1);
    }
}
