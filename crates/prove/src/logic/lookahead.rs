//! Look-ahead, which decides random formulas faster than clause learning or a spectral certificate does.

use squarecert_lookahead::{Answer, Demand, Formula, Refuter};

use super::random::RandomFormula;
use crate::engine::{Engine, Need, Prospect, Width, Work};
use crate::residual::Residual;
use crate::schedule::cost::SECONDS;
use crate::task::Task;

const NAME: &str = "look-ahead";

/// Its claim on the time while it expects to settle a random formula, and once it expects no end.
const FAVOURITE: f64 = 30.0;
const HOPELESS: f64 = 0.02;
/// As the favourite it works in rounds of this many seconds. Shorter ones cut the proof into more pieces.
const ROUND_SECONDS: f64 = 0.4;
/// It expects an end while its estimate is within this factor of the time left. Estimates start out high,
/// since the less constrained branch comes first.
const OPTIMISM: f64 = 30.0;
/// It expects none if it has refuted no branch in this many seconds.
const PATIENCE_SECONDS: f64 = 0.5;
/// Each node reads every variable, which only a dense random formula repays beyond this many.
const MOST_VARIABLES: usize = 20_000;

pub struct LookAhead;

impl Engine for LookAhead {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let (problem, demand) = (&residual.problem, demand(residual));
        let mut demanded = problem.constraints().filter(|each| each.hard || demand == Demand::All);
        let suits = residual.profile.longest > 2 && residual.variables() <= MOST_VARIABLES;
        let need = || Need::new(SECONDS.indexed_literal * residual.size(), Formula::bytes(problem, 1));
        let is_urged = residual.options.goal == crate::Goal::Refute || residual.profile.is_decision();
        let share = || if is_urged && is_favourite(residual) { FAVOURITE } else { Prospect::OUTSIDER };
        (suits && demanded.all(Formula::expresses)).then(|| Prospect::of_bound(need(), share()))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(decide(task))
    }
}

fn demand(residual: &Residual) -> Demand {
    if residual.profile.hard > 0 { Demand::Hard } else { Demand::All }
}

fn is_favourite(residual: &Residual) -> bool {
    RandomFormula::of(&residual.problem).is_some_and(|formula| formula.suits_look_ahead())
}

async fn decide(task: &mut Task) {
    let (problem, demand, floor) =
        (task.problem.clone(), demand(&task.residual), task.problem.least_conceivable_cost());
    let (narrow, wide) =
        (Formula::bytes(&problem, 1), Formula::bytes(&problem, rayon::current_num_threads()));
    let (is_random, next_cost) = (is_favourite(&task.residual), task.residual.start.next_cost(floor + 1));
    task.hold(narrow);
    task.charge(SECONDS.indexed_literal * task.residual.size());
    let mut refuter = Refuter::new(Formula::new(&problem, demand), task.residual.start.clone());
    let is_open = |task: &Task| match demand {
        Demand::Hard => task.known().best.is_none(),
        Demand::All => task.known().least_cost() == Some(floor) && task.known().best_cost() != Some(floor),
    };
    while is_open(task) {
        let before = refuter.work();
        let expects_end = match refuter.work_left() {
            Some(work) => SECONDS.look_ahead_work * work < OPTIMISM * task.time_left().min(1e4),
            None => SECONDS.look_ahead_work * (before as f64) < PATIENCE_SECONDS,
        };
        let would_settle = demand == Demand::Hard || task.goal().is_some_and(|goal| goal <= next_cost);
        let leads = is_random && expects_end && would_settle && wide <= task.memory();
        task.claim(if leads {
            FAVOURITE
        } else if expects_end {
            Prospect::OUTSIDER
        } else {
            HOPELESS
        });
        let need = if leads { Need::new(0.0, wide).on(Width::All) } else { Need::new(0.0, task.held()) };
        if !task.reserve(need).await {
            return;
        }
        let seconds = if leads { ROUND_SECONDS } else { task.budget_left() };
        let threads = if leads { task.threads() } else { 1 };
        let answer = refuter.advance((seconds / SECONDS.look_ahead_work) as u64, threads, &task.deadline);
        match task.checked(answer) {
            Some(Some(Answer::Refuted(closed))) => return task.offer_closed(closed, NAME),
            Some(Some(Answer::Satisfied(values))) => return task.offer_assignment(&values),
            Some(None) => {}
            None => return,
        }
        task.spend(SECONDS.look_ahead_work * (refuter.work() - before) as f64 / threads as f64).await;
    }
}
