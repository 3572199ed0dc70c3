//! When a run ends, and what it then says.

use super::*;

/// Beyond any engine, so that only a stopping option ends the run.
fn hard_cut() -> Problem {
    random(Family::Xor, 2, 400, 8_000)
}

#[test]
fn a_seed_fixes_the_result() {
    let mixed = union(&[&random(Family::Sat, 2, 50, 700), &random(Family::Sat, 3, 32, 400)]);
    let stopped_early = Options { gap: Some(0.12), ..Options::default() };
    for (problem, options) in [
        (random(Family::Xor, 2, 70, 1_300), Options::default()),
        (mixed, Options::default()),
        (hard_cut(), stopped_early),
    ] {
        let run = || {
            let outcome = solved(&problem, Options { seed: 7, ..options.clone() });
            (outcome.verified.proof().steps().unwrap(), outcome.best, outcome.method)
        };
        let first = run();
        assert!((0..2).all(|_| run() == first));
    }
}

#[test]
fn each_stopping_option_ends_the_run_and_says_so() {
    let halves = union(&[&hard_cut(), &random(Family::Xor, 2, 300, 5_000)]);
    for problem in [hard_cut(), halves] {
        let within = solved(&problem, Options { gap: Some(0.15), ..Options::default() });
        let (least, best) = (within.verified.least_cost().unwrap(), within.best.unwrap().cost);
        assert!(within.stop == Stop::Gap && (best - least) as f64 <= 0.15 * best as f64);

        let bound = solved(&problem, Options { target: Some((least + 3).into()), ..Options::default() });
        assert!(bound.stop == Stop::Target && bound.verified.least_cost() >= Some(least + 3));
        let value = solved(&problem, Options { stop_at: Some((best + 20).into()), ..Options::default() });
        assert!(value.stop == Stop::Value && value.best.unwrap().cost <= best + 20);
    }
}

#[test]
fn an_open_gap_uses_all_the_time_and_the_focus_decides_on_what() {
    for (focus, favoured) in [(Focus::Bound, "semidefinite branch and cut"), (Focus::Best, "local search")] {
        let options = Options { focus: Some(focus), ..Options::default() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let outcome = pool
            .install(|| solve(Arc::new(hard_cut()), &options, &Deadline::after(1.0), &mut |_| ()))
            .unwrap();
        let busiest = outcome.statistics.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap();
        assert_eq!((outcome.stop, busiest.name), (Stop::TimeLimit, favoured));
    }
}

#[test]
fn the_best_is_never_worse_than_the_start() {
    let problem = union(&[&hard_cut(), &random(Family::Xor, 2, 500, 700)]);
    let good = solved(&problem, Options { gap: Some(0.15), ..Options::default() }).best.unwrap();
    let options = Options { start: vec![good.assignment], ..Options::default() };
    for seconds in [0.0, 0.02] {
        let outcome =
            solve(Arc::new(problem.clone()), &options, &Deadline::after(seconds), &mut |_| ()).unwrap();
        assert!(outcome.best.unwrap().cost <= good.cost);
    }
}

#[test]
fn variables_that_occur_nowhere_cost_nothing() {
    let mut problem = random(Family::Sat, 2, 20, 200);
    let optimum = solved(&problem, Options::default()).verified.least_cost();
    problem.declare_variables(20_000_000).unwrap();
    let outcome = solved(&problem, Options { memory_limit: 400 << 20, ..Options::default() });
    assert_eq!((outcome.status(), outcome.verified.least_cost()), (Status::Optimal, optimum));
}

#[test]
fn inspection_lists_the_engines_that_run() {
    let problem = random(Family::Sat, 3, 40, 1_500);
    let plan = inspect(&problem, &Options::default(), &Deadline::after(PATIENCE)).unwrap().plan;
    let ran = solved(&problem, Options::default()).statistics;
    assert!(ran.len() > 3 && ran.iter().all(|row| plan.iter().any(|planned| planned.method == row.name)));
    assert!(plan.iter().all(|planned| planned.method != "Gaussian elimination"));
    let tight = Options { memory_limit: 200_000, ..Options::default() };
    assert!(inspect(&problem, &tight, &Deadline::after(PATIENCE)).unwrap_err().0.contains("memory"));
}
