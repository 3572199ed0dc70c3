//! Branch and bound on the linear relaxation, for a linear objective under hard constraints. The simplex method's
//! duals become a `product` step, and its reduced costs fix variables.

use std::sync::Arc;

use microlp::{ComparisonOp, OptimizationDirection, Solution, Variable};
use squarecert_model::Comparison;
use squarecert_proof::step::{Condition, Product};
use squarecert_proof::{Replay, Step};

use super::expansion;
use super::simplex::{BYTES_PER_LINE, TOLERANCE, charge_pivots, pivot_seconds, solve};
use crate::engine::{Engine, Need, Prospect, Work};
use crate::primal::neighbourhood::{self, Fractional};
use crate::residual::Residual;
use crate::schedule::cost;
use crate::task::Task;
use crate::tree::{Bounded, Node, Relaxation, Tree, fixed_values};

/// The first solve cannot pause, so it must be predicted to take no longer than this.
const LONGEST_SOLVE: f64 = 0.3;
/// The pivots of that solve for each row.
const PIVOTS_PER_ROW: f64 = 2.0;
/// A row may be broken at this many times the whole objective for each unit. So every node has duals, and one
/// that is infeasible has a bound beyond any cost.
const ELASTIC_PRICE: f64 = 10.0;
/// Fixing by reduced cost enters the proof if it takes this share of the free variables.
const WORTH_FIXING: f64 = 0.05;

pub struct LinearProgram;

impl Engine for LinearProgram {
    fn name(&self) -> &'static str {
        "linear branch and bound"
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let (profile, lines) = (residual.profile, residual.variables() + residual.profile.hard);
        let need = Need::new(
            PIVOTS_PER_ROW * profile.hard as f64 * pivot_seconds(lines),
            BYTES_PER_LINE * lines as f64 + 100.0 * residual.size(),
        );
        let suits = profile.hard > 0
            && profile.soft > 0
            && profile.soft == profile.linear
            && need.seconds <= LONGEST_SOLVE;
        // On short clauses alone, one half for every variable meets them all.
        let share =
            if profile.sums > 0 || profile.longest > 2 { 3.0 * Prospect::LIKELY } else { Prospect::OUTSIDER };
        suits.then_some(Prospect::of_bound(need, share))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = branch_and_bound(task).await })
    }
}

async fn branch_and_bound(task: &mut Task) -> Option<()> {
    let base = expansion::objective(task).await?;
    let (program, solution) = Program::solve(task, &base)?;
    let (tree, root) =
        (Tree::new(task, "LP and branching", &base, None)?, program.bounded(task, &base, solution));
    root.closed.iter().for_each(|closed| task.offer_closed(closed.clone(), "LP"));
    task.hold(root.bytes);
    if let Some(solution) = &root.start {
        let fractional = |(variable, &column): (u32, &Variable)| Fractional {
            variable,
            value: 2.0 * solution.var_value(column) - 1.0,
            reduced_cost: solution.reduced_cost(column).unwrap_or(0.0).abs(),
        };
        neighbourhood::search(
            task,
            &Vec::from_iter((0..).zip(program.columns.iter()).map(fractional)),
            fixed_values(&base),
        )
        .await;
    }
    tree.search(task, &program, root).await;
    Some(())
}

/// Maximises the polynomial over `unit`, with each variable from 0 to 1.
struct Program {
    columns: Arc<[Variable]>,
    /// For each row: its constraint, and what that was divided by.
    rows: Vec<(usize, f64)>,
    unit: f64,
}

impl Program {
    fn solve(task: &mut Task, base: &Replay) -> Option<(Self, Solution)> {
        let (polynomial, mut gains) = (base.polynomial(), vec![0.0; task.problem.variables()]);
        let unit = polynomial.terms().map(|term| 2.0 * term.1.abs()).fold(f64::MIN_POSITIVE, f64::max);
        polynomial
            .terms()
            .for_each(|(monomial, coefficient)| gains[monomial[0] as usize] = 2.0 * coefficient / unit);
        let price = ELASTIC_PRICE * (1.0 + gains.iter().map(|gain| gain.abs()).sum::<f64>());
        let (mut problem, mut rows) = (microlp::Problem::new(OptimizationDirection::Maximize), vec![]);
        let columns: Arc<[Variable]> = gains.iter().map(|&gain| problem.add_var(gain, (0.0, 1.0))).collect();
        for (index, constraint) in
            task.problem.constraints().enumerate().filter(|(_, constraint)| constraint.hard)
        {
            let linear = constraint
                .comparison()
                .filter(|found| found.products.iter().all(|product| product.1.len() == 1));
            let Some(Comparison { products, right, equation }) = linear else { continue };
            let scale = products.iter().map(|product| product.0.abs() as f64).fold(1.0, f64::max);
            let (mut right, mut terms) = (right as f64 / scale, vec![]);
            for (coefficient, factors) in products {
                let size = coefficient as f64 / scale;
                right -= if factors[0].is_positive() { 0.0 } else { size };
                terms.push((factors[0].variable(), if factors[0].is_positive() { size } else { -size }));
            }
            terms.sort_by_key(|term| term.0);
            let merged = terms
                .chunk_by(|a, b| a.0 == b.0)
                .map(|run| (columns[run[0].0], run.iter().map(|term| term.1).sum()));
            let sides = [1.0, -1.0].into_iter().take(1 + usize::from(equation));
            let row: Vec<_> = merged
                .chain(sides.map(|side| (problem.add_var(-price, (0.0, f64::INFINITY)), side)))
                .collect();
            problem.add_constraint(row, if equation { ComparisonOp::Eq } else { ComparisonOp::Ge }, right);
            rows.push((index, scale));
        }
        let solution = solve(task, problem, columns.len() + rows.len())?;
        Some((Self { columns, rows, unit }, solution))
    }

    /// Fixes the columns that disagree with the node, until none does.
    fn follow(&self, task: &mut Task, state: &Replay, mut solution: Solution) -> Option<Solution> {
        let (pivots, mut fixings) = (solution.stats().lp_iterations, 0);
        loop {
            let values = self
                .columns
                .iter()
                .enumerate()
                .filter_map(|(variable, &column)| Some((column, f64::from(state.fixed(variable)?))));
            let distance = |&(column, value): &(Variable, f64)| (solution.var_value(column) - value).abs();
            let Some((column, value)) = values
                .filter(|fixed| distance(fixed) > TOLERANCE)
                .max_by(|a, b| distance(a).total_cmp(&distance(b)))
            else {
                break;
            };
            task.deadline.check().ok()?;
            (solution, fixings) = (solution.fix_var(column, value).ok()?.into_solution().ok()?, fixings + 1);
        }
        charge_pivots(
            task,
            self.columns.len() + self.rows.len(),
            3 + 2 * fixings + solution.stats().lp_iterations.saturating_sub(pivots),
        );
        Some(solution)
    }

    fn bounded(&self, task: &mut Task, state: &Replay, solution: Solution) -> Bounded<Option<Solution>> {
        let values: Vec<f64> = self.columns.iter().map(|&column| solution.var_value(column)).collect();
        task.offer_assignment(&Vec::from_iter(values.iter().map(|&value| value > 0.5)));
        let multiple = |(&(index, scale), dual): (&(usize, f64), &f64)| {
            let is_equation =
                || task.problem.constraint(index).comparison().is_some_and(|found| found.equation);
            (*dual < 0.0 || (*dual > 0.0 && is_equation()))
                .then(|| Product(index, -dual * self.unit / scale, vec![]))
        };
        let products =
            self.rows.iter().zip(solution.duals().unwrap_or_default()).filter_map(multiple).collect();
        let steps = [Step::Substitute, Step::Product(products)].map(Arc::new);
        task.charge(cost::step_seconds(state, 0.3 * task.residual.size()));
        // Huge multipliers may not fit the checker's numbers.
        let proved = task.risked(state.clone().apply_all(&steps));
        let closed = proved.as_ref().and_then(|proved| task.checked(proved.close()));
        let estimate = closed.as_ref().map_or(f64::NEG_INFINITY, |closed| closed.relaxation());
        let state = proved
            .and_then(|proved| hardened(task, state, &proved, &steps, estimate))
            .unwrap_or_else(|| state.clone());

        let doubt = |variable: &usize| values[*variable].min(1.0 - values[*variable]);
        let open = (0..values.len())
            .filter(|variable| doubt(variable) > TOLERANCE && state.fixed(*variable).is_none());
        let branch = open
            .max_by(|a, b| doubt(a).total_cmp(&doubt(b)))
            .map(|variable| (Condition::Variable(variable as u32), values[variable] > 0.3));
        let bytes =
            BYTES_PER_LINE * (self.columns.len() + self.rows.len()) as f64 + 40.0 * task.residual.size();
        Bounded { closed, estimate, state, branch, start: Some(solution), bytes }
    }
}

/// The state with the variables fixed whose reduced costs in `proved` exceed its gap, if there are enough.
fn hardened(
    task: &mut Task,
    state: &Replay,
    proved: &Replay,
    steps: &[Arc<Step>],
    bound: f64,
) -> Option<Replay> {
    let goal = task.goal()?;
    let gap = (state.next_cost(goal) as f64 - task.residual.spacing() - bound) + 1e-5 + 1e-9 * bound.abs();
    let polynomial = proved.polynomial();
    let costly: Vec<u32> =
        polynomial.terms().filter(|term| 2.0 * term.1.abs() > gap).map(|term| term.0[0]).collect();
    (gap > 0.0 && costly.len() as f64 > WORTH_FIXING * polynomial.term_count() as f64).then_some(())?;
    let ending = [Step::Cutoff(goal - task.problem.offset()), Step::Harden(costly), Step::End].map(Arc::new);
    task.charge(cost::step_seconds(state, 0.3 * task.residual.size()));
    task.checked(state.clone().apply_all(&[&[Arc::new(Step::Lemma)], steps, &ending].concat()))
}

impl Relaxation for Program {
    /// `None` below a node at which the solver failed.
    type Start = Option<Solution>;

    fn bound(&self, task: &mut Task, node: &Node<Self::Start>) -> Bounded<Self::Start> {
        match (*node.start).clone().and_then(|parent| self.follow(task, &node.state, parent)) {
            Some(solution) => self.bounded(task, &node.state, solution),
            None => Bounded::unrelaxed(task, node, None),
        }
    }
}
