//! The side of the gap that finds assignments.

pub mod neighbourhood;

use rand::Rng;
use squarecert_search::Search;

use crate::engine::{Engine, Need, Prospect, Side, Width, Work};
use crate::residual::Residual;
use crate::schedule::cost::SECONDS;
use crate::task::Task;

/// Seconds of search per literal for a first look, which settles easy problems and gives the provers a goal,
/// and the range of that.
const GLANCE_PER_LITERAL: f64 = 3e-7;
const GLANCE_SECONDS: (f64, f64) = (1e-4, 0.3);
/// Each run is this many times as long as the last, since one long cooling beats many short ones.
const GROWTH: f64 = 2.0;
/// A run takes at most this share of the time that is left.
const TIME_SHARE: f64 = 0.7;
/// It runs on several threads only if that takes no more than this share of the free memory.
const REPLICA_SHARE: f64 = 0.3;

pub struct LocalSearch;

impl Engine for LocalSearch {
    fn name(&self) -> &'static str {
        "local search"
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let need =
            Need::new(0.0, Search::model_bytes(&residual.problem) + Search::thread_bytes(&residual.problem));
        Some(Prospect { need, share: Prospect::LIKELY, side: Side::Assignment })
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = keep_searching(task).await })
    }
}

async fn keep_searching(task: &mut Task) -> Option<()> {
    let (mut search, residual) = (new_search(task)?, task.residual.clone());
    let (mut seconds, thread_bytes) = (glance_seconds(&residual), Search::thread_bytes(&task.problem));
    // Before any pause, so that even a short run has an assignment.
    run(task, &mut search, 0.0, residual.starts.first().map(|start| &start[..]));
    task.hold(thread_bytes);
    for start in &residual.starts {
        task.reserve_seconds(seconds / residual.starts.len() as f64).await;
        run(task, &mut search, seconds / residual.starts.len() as f64, Some(start));
    }
    loop {
        let planned = seconds.min(TIME_SHARE * task.time_left());
        let replicas = Need::new(planned, thread_bytes * rayon::current_num_threads() as f64).on(Width::Any);
        if replicas.bytes > REPLICA_SHARE * task.memory() || !task.reserve(replicas).await {
            task.reserve(Need::new(planned, thread_bytes)).await.then_some(())?;
        }
        // An assignment that another engine found may lead further.
        let theirs =
            task.known().best.clone().filter(|best| search.best_cost().is_none_or(|own| best.cost < own));
        let start = theirs.filter(|best| best.method != "trivial").map(|best| best.values);
        run(task, &mut search, planned, start.as_deref());
        task.hold(thread_bytes);
        search.best_cost().into_iter().for_each(|cost| task.report(cost as f64));
        seconds = GROWTH * planned.max(GLANCE_SECONDS.0);
    }
}

/// A first look, for a method that runs alone.
pub async fn glance(task: &mut Task) {
    let start =
        task.known().best.as_ref().filter(|best| best.method != "trivial").map(|best| best.values.clone());
    let start = start.or_else(|| task.residual.starts.first().map(|start| start[..].into()));
    polish(task, glance_seconds(&task.residual), start.as_deref()).await;
}

/// Searches for about this many seconds, from `start` first.
pub async fn polish(task: &mut Task, seconds: f64, start: Option<&[bool]>) {
    if task.floor() < task.known().best_cost().unwrap_or(i128::MAX)
        && let Some(mut search) = new_search(task)
    {
        task.reserve_seconds(seconds).await;
        run(task, &mut search, seconds, start);
    }
}

fn glance_seconds(residual: &Residual) -> f64 {
    (GLANCE_PER_LITERAL * residual.size()).clamp(GLANCE_SECONDS.0, GLANCE_SECONDS.1)
}

/// On the residual's model, which is built if need be. `None` if that does not fit.
fn new_search(task: &mut Task) -> Option<Search> {
    let (residual, seed) = (task.residual.clone(), task.rng.random());
    let bytes = Search::model_bytes(&task.problem) + Search::thread_bytes(&task.problem);
    (residual.search.get().is_some() || task.held() + bytes <= task.memory()).then_some(())?;
    // The engine builds it in the first round. Counting it for others would depend on who came first.
    if task.name() == LocalSearch.name() {
        task.charge(SECONDS.search_set_up * residual.size());
    }
    // Outside the cell, since a thread that waits for parallel work takes up other jobs meanwhile.
    let built = residual.search.get().is_none().then(|| Search::new(&residual.problem, 0));
    built.into_iter().for_each(|built| _ = residual.search.set(built));
    residual.search.get().map(|search| search.restarted(seed))
}

fn run(task: &mut Task, search: &mut Search, seconds: f64, start: Option<&[bool]>) {
    // The search hands over its best when it stops, so it must stop while the caller is still listening.
    let deadline = task.deadline.within(0.9 * task.deadline.remaining());
    search.set_threads(task.threads());
    search.run((seconds * 1e9) as u64, start, task.floor(), &deadline, &mut |found| {
        task.offer_assignment(&found)
    });
}
