//! Inequalities that are linear in the pair products `x_a x_b`, the graph that they live on, and their proof
//! steps.

use std::collections::HashMap;

use squarecert_model::{Literal, Polynomial, TermSum};
use squarecert_proof::step::{SlackMultiple, Square};
use squarecert_proof::{Replay, Step};

/// Why an inequality holds. Literals here are on the graph's nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// With `d(a, b) = 1 − ab`, the distance between the ends of this path is at most the sum of its steps.
    Cycle(Vec<Literal>),
    /// The square of a sum of an odd number of literals is at least 1.
    OddSum(Vec<Literal>),
    /// Minus the violation of a hard constraint.
    Penalty(usize),
    /// A constraint's slack, or minus it for the other side of an equation.
    Slack(usize, bool),
    /// Minus the square of an equation's slack.
    SquaredSlack(usize),
}

/// `constant + Σ coefficient · x_a x_b ≥ 0`.
pub struct Inequality {
    pub source: Source,
    pub constant: f64,
    pub terms: Vec<([u32; 2], f64)>,
    /// The greatest multiplier, in cost units.
    pub cap: f64,
}

fn product(a: Literal, b: Literal) -> ([u32; 2], f64) {
    ([a.variable() as u32, b.variable() as u32], if a.is_positive() == b.is_positive() { 1.0 } else { -1.0 })
}

impl Inequality {
    pub fn cycle(path: Vec<Literal>) -> Self {
        let steps = path.windows(2).map(|step| product(step[0], !step[1]));
        let terms = steps.chain([product(path[0], path[path.len() - 1])]).collect();
        Self { constant: path.len() as f64 - 2.0, terms, source: Source::Cycle(path), cap: f64::INFINITY }
    }

    pub fn odd_sum(mut literals: Vec<Literal>) -> Self {
        // One spelling for each inequality, so that none is added twice.
        literals.sort_unstable();
        if !literals[0].is_positive() {
            literals.iter_mut().for_each(|literal| *literal = !*literal);
        }
        let pairs =
            literals.iter().enumerate().flat_map(|(i, &a)| literals[..i].iter().map(move |&b| product(a, b)));
        Self {
            constant: (literals.len() / 2) as f64,
            terms: pairs.collect(),
            source: Source::OddSum(literals),
            cap: f64::INFINITY,
        }
    }
}

/// A constraint's inequality before its variables are given nodes.
pub struct Constrained {
    pub source: Source,
    pub polynomial: Polynomial<f64>,
    pub cap: f64,
}

/// The pairs whose products matter. Node 0 is the constant 1, and the others are the variables that occur.
pub struct Graph {
    pub variables: Vec<u32>,
    pub ends: Vec<[u32; 2]>,
    /// The objective's coefficient on each edge, over `unit`.
    pub objective: Vec<f32>,
    /// The root mean square of the objective's coefficients.
    pub unit: f64,
    /// The edges of the objective and the constraints come first, and chords after them.
    pub own_edges: usize,
    index: HashMap<[u32; 2], u32>,
}

impl Graph {
    pub fn new(polynomial: &Polynomial<f64>, constraints: &[Constrained]) -> Self {
        let quadratic = polynomial.select_degrees(|degree| degree <= 2);
        let mut variables = quadratic.support();
        variables.extend(
            constraints.iter().flat_map(|constraint| constraint.polynomial.terms()).flat_map(|term| term.0),
        );
        variables.sort_unstable();
        variables.dedup();
        // Soft constraints are part of the objective too, and pull at most as hard as their caps allow.
        let mut pulls = TermSum::default();
        pulls.add_polynomial(&quadratic);
        for Constrained { polynomial, cap, .. } in
            constraints.iter().filter(|constraint| constraint.cap.is_finite())
        {
            polynomial.terms().for_each(|(monomial, coefficient)| pulls.add(monomial, cap * coefficient));
        }
        let pulls = pulls.finish();
        let energy: f64 = pulls.terms().map(|term| term.1 * term.1).sum();
        let unit = if energy > 0.0 { (energy / pulls.term_count() as f64).sqrt() } else { 1.0 };
        let mut graph =
            Self { variables, ends: vec![], objective: vec![], unit, own_edges: 0, index: HashMap::new() };
        for (monomial, coefficient) in quadratic.terms() {
            let edge = graph.edge(graph.ends_of(monomial));
            graph.objective[edge as usize] = (coefficient / unit) as f32;
        }
        for (monomial, _) in constraints.iter().flat_map(|constraint| constraint.polynomial.terms()) {
            graph.edge(graph.ends_of(monomial));
        }
        graph.own_edges = graph.ends.len();
        graph
    }

    pub fn nodes(&self) -> usize {
        self.variables.len() + 1
    }

    /// The node of a variable, or of the constant.
    pub fn node(&self, variable: Option<u32>) -> u32 {
        variable.map_or(0, |variable| 1 + self.variables.partition_point(|&other| other < variable) as u32)
    }

    /// The index of the edge between two different nodes, which is made if it is new.
    pub fn edge(&mut self, [a, b]: [u32; 2]) -> u32 {
        *self.index.entry([a.min(b), a.max(b)]).or_insert_with(|| {
            self.ends.push([a, b]);
            self.objective.push(0.0);
            self.ends.len() as u32 - 1
        })
    }

    pub fn place(&self, Constrained { source, polynomial, cap }: Constrained) -> Inequality {
        let terms =
            polynomial.terms().map(|(monomial, coefficient)| (self.ends_of(monomial), coefficient)).collect();
        Inequality { source, constant: polynomial.constant, terms, cap }
    }

    fn ends_of(&self, monomial: &[u32]) -> [u32; 2] {
        [0, 1].map(|place| self.node(monomial.get(place).copied()))
    }

    fn term(&self, literal: Literal) -> (i16, Vec<u32>) {
        let variable = literal.variable().checked_sub(1).map(|index| self.variables[index]);
        (if literal.is_positive() { 1 } else { -1 }, variable.into_iter().collect())
    }
}

/// The steps that add `multiplier · inequality` for each source, with multipliers in cost units.
pub fn steps(base: &Replay, graph: &Graph, multipliers: &[(Source, f64)]) -> Vec<Step> {
    let (mut squares, mut slacks, mut penalties) = (vec![], vec![], vec![]);
    for &(ref source, multiplier) in multipliers {
        // Fewer digits make a shorter proof.
        let half = format!("{:.6e}", 0.5 * multiplier).parse().unwrap_or(0.0);
        let square = |literals: &[Literal]| {
            Square(half, literals.iter().map(|&literal| graph.term(literal)).collect())
        };
        let slack = |constraint, linear, quadratic| SlackMultiple { constraint, linear, quadratic };
        match *source {
            Source::Cycle(ref path) => {
                squares.extend(path[1..].windows(2).map(|step| square(&[path[0], !step[0], step[1]])))
            }
            Source::OddSum(ref literals) => squares.push(square(literals)),
            Source::Penalty(constraint) => penalties.push((constraint, multiplier)),
            Source::Slack(constraint, negated) => {
                slacks.push(slack(constraint, if negated { -multiplier } else { multiplier }, 0.0))
            }
            Source::SquaredSlack(constraint) => slacks.push(slack(constraint, 0.0, -multiplier)),
        }
    }
    let mut steps = Vec::from_iter((!slacks.is_empty()).then_some(Step::Slack(slacks)));
    if !penalties.is_empty() {
        // What the slacks have left of soft weights is given up, or it would be expanded too.
        let mut weights = vec![0.0; base.problem().constraint_count()];
        penalties.into_iter().for_each(|(constraint, multiplier)| weights[constraint] = multiplier);
        steps.extend([
            Step::Penalty(weights.into_iter().collect()),
            Step::Expand(super::constraints::MAX_ARITY),
        ]);
    }
    steps.extend((!squares.is_empty()).then_some(Step::Square(squares)));
    steps
}
