//! Tables of records and series, measured against the cells that were hidden from them.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use squarecert_complete::{
    Column, Deadline, Filling, Frame, GAP, Imputer, Options, Prediction, Values, fill,
};

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// The rows, with gaps where `hide` says.
fn frame(rows: &[Vec<f64>], mut hide: impl FnMut(usize, usize) -> bool) -> Frame {
    let column = |at: usize| {
        let cells =
            rows.iter().enumerate().map(|(row, cells)| if hide(row, at) { f64::NAN } else { cells[at] });
        Column { name: format!("c{at}"), values: Values::Numbers(cells.collect()), fill: true }
    };
    Frame { columns: (0..rows[0].len()).map(column).collect(), series: None }
}

fn filled(frame: &Frame, options: &Options) -> Filling {
    fill(frame, 0, options, &Deadline::never(), &|_| {}).unwrap()
}

/// One column's true RMSE and coverage.
fn score(rows: &[Vec<f64>], frame: &Frame, column: usize, fills: &[Prediction]) -> (f64, f64) {
    let truths =
        (0..rows.len()).filter(|&row| frame.columns[column].values.is_gap(row)).map(|row| rows[row][column]);
    let (mut squares, mut covered) = (0.0, 0.0);
    for (truth, fill) in truths.zip(fills) {
        (squares, covered) = (
            squares + (fill.value - truth).powi(2),
            covered + f64::from((fill.lower..=fill.upper).contains(&truth)),
        );
    }
    ((squares / fills.len() as f64).sqrt(), covered / fills.len() as f64)
}

/// A size, a curve of it in other units, and noise.
fn records(count: usize, rng: &mut ChaCha8Rng) -> Vec<Vec<f64>> {
    let row = |_| {
        let size = rng.random_range(-3.0..3.0f64);
        vec![size, 1e4 * (size.abs() + 0.1 * normal(rng)), 1e-3 * normal(rng)]
    };
    (0..count).map(row).collect()
}

#[test]
fn each_column_is_filled_and_judged_on_its_own_scale() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let rows = records(1500, rng);
    let frame = frame(&rows, |_, column| column > 0 && rng.random_bool(0.3));
    let Filling { fills, summary, .. } = filled(&frame, &Options::default());
    // The noise alone leaves 1,000 and 0.001. A straight line would leave 8,700 of the curve.
    for (column, line, allowed) in [(1, &summary.columns[0], 1200.0), (2, &summary.columns[1], 1.08e-3)] {
        let (rmse, coverage) = score(&rows, &frame, column, &fills[column]);
        assert!(
            rmse < allowed && (rmse / line.validation_rmse.unwrap() - 1.0).abs() < 0.2,
            "{rmse} {line:?}"
        );
        assert!(
            (0.85..0.95).contains(&coverage) && line.validation_rmse <= line.baseline_rmse,
            "{coverage} {line:?}"
        );
    }
}

#[test]
fn a_blackout_is_filled_from_the_period_and_validated_as_a_blackout() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let mut drift = 0.0;
    let row = |hour: usize| {
        drift = 0.9 * drift + 0.1 * normal(rng);
        let level = drift + [0.0, 2.0, -1.0, 3.0, 1.0, -2.0, 0.5, 0.0, -3.0, 1.0, 2.0, -1.0][hour % 12];
        vec![level + 0.01 * normal(rng), 2.0 * level + 0.01 * normal(rng)]
    };
    let rows: Vec<Vec<f64>> = (0..3000).map(row).collect();
    let lost: Vec<bool> = (0..600).map(|_| rng.random_bool(0.15)).collect();
    let frame = frame(&rows, |row, _| lost[row / 5]);
    let Filling { fills, summary, .. } = filled(&frame, &Options::default());
    let (rmse, coverage) = score(&rows, &frame, 0, &fills[0]);
    // A random cell would be known to 0.01 from the other column, and the mean leaves 1.7.
    assert!(
        rmse < 0.2 && (rmse / summary.columns[0].validation_rmse.unwrap() - 1.0).abs() < 0.3,
        "{rmse} {summary:?}"
    );
    assert!(summary.held_out_in_blocks && (0.83..0.97).contains(&coverage), "{coverage}");
}

#[test]
fn fills_are_possible_unless_an_exact_rank_leads_further() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    let row = |_| {
        let x = normal(rng);
        vec![
            x,
            (x + 0.1 * normal(rng)).max(0.0),
            f64::from(x + normal(rng) > 0.0),
            (3.0 + 2.0 * x).round().clamp(1.0, 5.0),
            7.0,
        ]
    };
    let rows: Vec<Vec<f64>> = (0..200).map(row).collect();
    let gappy = frame(&rows, |_, column| column > 0 && rng.random_bool(0.3));
    let Filling { fills, domains, .. } = filled(&gappy, &Options { rounded: true, ..Options::default() });
    let all = |column: usize, is_possible: fn(Prediction) -> bool| {
        fills[column].iter().all(|&one| is_possible(domains[column].rounded(one)))
    };
    assert!(all(1, |one| one.lower >= 0.0) && all(2, |one| [0.0, 1.0].contains(&one.value)));
    assert!(
        all(3, |one| one.value.fract() == 0.0 && one.lower >= 1.0 && one.upper <= 5.0)
            && all(4, |one| one.value == 7.0)
    );
    let ranged = filled(&gappy, &Options { range: Some((0.2, 0.4)), ..Options::default() });
    assert!(ranged.fills[1].iter().all(|one| one.lower >= 0.2 && one.upper <= 0.4));

    let exact: Vec<Vec<f64>> = (0..12)
        .map(|row| (1..6).map(|column| f64::from(4 * row * column + 18 - column * column)).collect())
        .collect();
    let filling = filled(&frame(&exact, |row, column| (row, column) == (0, 4)), &Options::default());
    assert!((filling.fills[4][0].value + 7.0).abs() < 1e-2, "{:?}", filling.fills);
}

#[test]
fn text_predicts_and_is_filled() {
    let rng = &mut ChaCha8Rng::seed_from_u64(3);
    let levels: Vec<u32> = (0..300).map(|_| rng.random_range(0..3)).collect();
    let rows: Vec<Vec<f64>> =
        levels.iter().map(|&level| vec![[5.0, -5.0, 0.0][level as usize] + 0.3 * normal(rng)]).collect();
    let mut frame = frame(&rows, |row, _| row % 10 == 0);
    let gappy = levels.iter().enumerate().map(|(row, &level)| if row % 10 == 5 { GAP } else { level });
    frame.columns.push(Column { name: "kind".into(), values: Values::Levels(gappy.collect()), fill: true });
    let Filling { fills, .. } = filled(&frame, &Options::default());
    assert!(score(&rows, &frame, 0, &fills[0]).0 < 0.45);
    assert!(fills[1].iter().map(|one| one.value as u32).eq(levels.iter().copied().skip(5).step_by(10)));
}

#[test]
fn draws_keep_the_spread_and_the_correlation_that_means_lose() {
    let rng = &mut ChaCha8Rng::seed_from_u64(4);
    let rows: Vec<Vec<f64>> =
        (0..800).map(|_| [normal(rng); 2].map(|x| x + 0.3 * normal(rng)).into()).collect();
    let frame = frame(&rows, |row, _| row % 3 == 0);
    let Filling { draws, .. } = fill(&frame, 2, &Options::default(), &Deadline::never(), &|_| {}).unwrap();
    let moment = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / a.len() as f64;
    assert!(
        (moment(&draws[0][0], &draws[0][0]) - 1.09).abs() < 0.3 && moment(&draws[0][0], &draws[0][1]) > 0.7
    );
    assert!(moment(&draws[0][0], &draws[1][0]).abs() < 0.2);
}

#[test]
fn an_imputer_fills_rows_that_it_has_not_seen() {
    let rng = &mut ChaCha8Rng::seed_from_u64(5);
    let (old, new) = (records(600, rng), records(400, rng));
    let (imputer, summary) =
        Imputer::fit(&frame(&old, |_, _| false), &Options::default(), &Deadline::never(), &|_| {}).unwrap();
    let gappy = frame(&new, |_, column| column == 1);
    let (rmse, coverage) =
        score(&new, &gappy, 1, &imputer.fill(&gappy, false, &Deadline::never()).unwrap()[1]);
    assert!(
        rmse < 1300.0 && rmse < summary.columns[1].validation_rmse.unwrap() * 1.5 && coverage > 0.85,
        "{rmse} {coverage}"
    );
}

#[test]
fn any_small_table_gets_finite_fills_even_without_time() {
    for seed in 0..150 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (height, width) = (rng.random_range(1..=[4, 12, 70][seed as usize % 3]), rng.random_range(1..=5));
        let choices: &[f64] =
            [&[0.0, 1.0][..], &[7.0], &[-3.0, 0.5, 1e9], &[1e-200, 1e99], &[1.0, 2.0, 3.0, 5.0]]
                [seed as usize % 5];
        let rows: Vec<Vec<f64>> = (0..height)
            .map(|_| (0..width).map(|_| choices[rng.random_range(0..choices.len())]).collect())
            .collect();
        let share = rng.random_range(0.0..0.9);
        let mut frame = frame(&rows, |row, column| row + column > 0 && rng.random_bool(share));
        frame.series = (seed % 4 == 0).then(|| vec![0]);
        let deadline = if seed % 7 == 0 { Deadline::after(0.0) } else { Deadline::never() };
        let filling = fill(&frame, 1, &Options::default(), &deadline, &|_| {}).unwrap();
        for ((column, fills), drawn) in frame.columns.iter().zip(&filling.fills).zip(&filling.draws[0]) {
            assert_eq!([fills.len(), drawn.len()], [column.values.gaps(); 2], "seed {seed}");
            let is_sound = |one: &Prediction| {
                (one.upper - one.lower).is_finite() && (one.lower..=one.upper).contains(&one.value)
            };
            assert!(
                fills.iter().all(is_sound) && drawn.iter().all(|x| x.is_finite()),
                "seed {seed}: {fills:?} {drawn:?}"
            );
        }
        assert!(filling.summary.rank.is_none_or(|rank| rank <= width.min(height)), "seed {seed}");
        assert!(
            filling
                .summary
                .validation_rmse
                .is_none_or(|rmse| rmse.is_finite() && filling.summary.validation_entries >= 8)
        );
    }
}
