//! Each rule stays within the memory limit, as the operating system counts it, and needs no limit much above
//! what it uses. Each measurement takes a process of its own.

use std::fs;
use std::io::Seek;

use serde_json::{Value, json};
use squarecert_model::random::{Family, Recipe};
use squarecert_model::{Literal, Predicate, Problem, Sense, Weight};
use squarecert_proof::{Fault, Limits, Proof, Replay, Spool, check};

use crate::blocks::{opposed, tree};
use crate::{in_child, proof, replay, stored_problem};

const MIB: u64 = 1 << 20;

/// For code that is paged in, threads, and the buffers of the matrix products.
const FIXED_COST: u64 = 6 * MIB;

fn random(family: Family, arity: usize, variables: usize, constraints: usize) -> Problem {
    Recipe::new(family, arity, variables, constraints).generate().unwrap().problem
}

fn hard(soft: Problem) -> Problem {
    let mut hard = Problem::new(Sense::Min);
    hard.declare_variables(soft.variables()).unwrap();
    soft.constraints()
        .for_each(|each| hard.add(each.predicate.clone(), each.literals, Weight::Hard).unwrap());
    hard
}

fn torus(side: u32) -> Problem {
    let mut torus = Problem::new(Sense::Max);
    for (vertex, step) in (0..side * side).flat_map(|vertex| [(vertex, 1), (vertex, side)]) {
        torus.add_edge(vertex, (vertex + step) % (side * side), 1.into()).unwrap();
    }
    torus
}

fn spectral(degree: usize, form: Value, rows: usize, test: &str) -> Value {
    let layout = json!({"degrees": [degree], "unit": 1, "form": form});
    let test = if test == "chebyshev" { json!({test: {"lo": -99, "hi": 99}}) } else { json!(test) };
    json!([{"expand": 0}, {"spectral": {"layout": layout, "weights": vec![1; rows], "lambda": 1e6, "test": test}}])
}

/// A problem, and steps that take some tens of MiB.
fn workload(name: &str) -> (Problem, Value) {
    let singles = |count: u32| (0..count).map(|variable| [variable]).collect::<Vec<_>>();
    let pivots = |variables: usize| vec![0.1; variables];
    match name {
        "expand" => (stored_problem("memory.cnf"), json!([{"expand": 12}])),
        "enumerate" => {
            let sets: Vec<Vec<u32>> = (0..255).map(|set| (12 * set..12 * set + 12).collect()).collect();
            (stored_problem("memory.cnf"), json!([{"expand": 12}, {"enumerate": sets}]))
        }
        "majorant" => {
            let numerators = json!({"by_degree": [-100_000, 0, 0, 1]});
            let constraints: Vec<_> = (0..50).collect();
            let step = json!({"constraints": constraints, "numerators": numerators, "denominator": 1});
            (random(Family::Sat, 40, 2_000, 50), json!([{"majorant": step}]))
        }
        "slack" => {
            let multiple = |constraint| json!({"constraint": constraint, "linear": 0, "quadratic": 1});
            (
                random(Family::Sat, 40, 5_000, 400),
                json!([{"slack": (0..400).map(multiple).collect::<Value>()}]),
            )
        }
        "square" => {
            let long = |term: u32| json!([1, (0..40).map(|k| term + 1_000 * k).collect::<Vec<_>>()]);
            let step =
                |k: u32| json!({"square": [[1, (100 * k..100 * k + 100).map(long).collect::<Value>()]]});
            (random(Family::Sat, 3, 40_000, 1), (0..10).map(step).collect())
        }
        "gram" => {
            let step = json!({"basis": singles(1_200), "columns": 1, "factor": vec![1; 1_200]});
            (torus(40), json!([{"gram": step}]))
        }
        "product" => {
            let product = |j: i32| json!([j, 1, (1..8).map(|k| 7 * j + k).collect::<Vec<_>>()]);
            (
                hard(random(Family::Sat, 4, 9_000, 1_000)),
                json!([{"product": (0..1_000).map(product).collect::<Value>()}]),
            )
        }
        "odd_sum" => (torus(40), json!([{"odd_sum": [[1, (0..1_201).collect::<Vec<_>>()]]}])),
        "eliminate" => {
            let order: Vec<_> = (0..40).collect();
            (stored_problem("memory.cnf"), json!([{"expand": 12}, {"eliminate": order}]))
        }
        "substitute" => (stored_problem("memory.cnf"), json!([{"expand": 12}, "substitute"])),
        "derive" => {
            let copy = json!({"derive": vec![json!({"constraints": [[0, 1]], "divisor": 1}); 500]});
            let mut problem = Problem::new(Sense::Min);
            let literals: Vec<_> = (0..2_000).map(|variable| Literal::new(variable, true)).collect();
            problem.add(Predicate::AtLeast(2), &literals, Weight::Hard).unwrap();
            (problem, json!([copy]))
        }
        "split" => {
            let split = json!({"split": {"sum": {"terms": [], "least": 0}}});
            let steps = [vec![split; 10], (0..20).map(|k| json!(["next", "end"][k % 2])).collect()];
            (torus(100), steps.concat().into())
        }
        "parts" => {
            let parts = json!({"parts": {"sets": singles(30_000), "bits": 0}});
            (opposed(30_000), [vec![parts], vec![json!("next"); 29_999], vec![json!("end")]].concat().into())
        }
        "dense" => (torus(40), spectral(2, json!("bordered"), 1_600, "dense_cholesky")),
        "sparse" => (torus(120), spectral(2, json!("bordered"), 14_400, "sparse_cholesky")),
        "kikuchi" => {
            let form = json!({"kikuchi": {"level": 2, "pivots": []}});
            (torus(22), spectral(2, form, 484 * 483 / 2, "chebyshev"))
        }
        "squared" => {
            let form = json!({"kikuchi": {"level": 2, "pivots": pivots(100)}});
            (random(Family::Xor, 3, 100, 5_000), spectral(3, form, 4_950, "chebyshev"))
        }
        "pairs" => {
            let form = json!({"pairs": {"pivots": pivots(600)}});
            (random(Family::Xor, 3, 600, 20_000), spectral(3, form, 600 * 599 / 2, "chebyshev"))
        }
        _ => unreachable!(),
    }
}

fn status(field: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let kilobytes = status.split_whitespace().skip_while(|word| *word != field).nth(1);
    1024 * kilobytes.unwrap().parse::<u64>().unwrap()
}

/// Whether the steps fit the limit, and how far the process grew while it checked them.
fn measure(test: &str, name: &str, memory: u64) -> (bool, u64) {
    let answer = in_child(&[], test, &memory.to_string(), |memory| {
        let (problem, steps) = workload(name);
        let proof = proof(&steps, Value::Null).unwrap();
        let limits = Limits { memory: memory.parse().unwrap(), ..Limits::default() };
        let before = status("VmRSS:");
        let fault = replay(&problem, &proof, &limits).err().map(|rejection| rejection.fault);
        assert!(matches!(fault, None | Some(Fault::Memory(_))), "{fault:?}");
        json!([fault.is_none(), status("VmHWM:") - before])
    });
    serde_json::from_value(answer).unwrap()
}

fn assert_within_every_limit(name: &str) {
    let test = format!("memory::{name}");
    let (accepted, need) = measure(&test, name, u64::MAX);
    assert!(accepted && need > 2 * FIXED_COST, "the workload takes {need} bytes");
    for memory in [MIB, need / 2, need * 3 / 4, 3 * need] {
        let (accepted, used) = measure(&test, name, memory);
        assert!(used <= memory + memory / 10 + FIXED_COST, "{used} bytes at a limit of {memory}");
        assert!(accepted || memory < need, "{need} bytes do not fit into {memory}");
    }
}

macro_rules! workloads {
    ($($name:ident)+) => {$(
        #[test]
        fn $name() {
            assert_within_every_limit(stringify!($name));
        }
    )+};
}

workloads!(expand enumerate majorant slack square gram dense sparse kikuchi squared pairs);
workloads!(product odd_sum eliminate substitute derive split parts);

#[test]
fn a_tree_of_a_million_leaves_is_written_and_checked_in_little_memory() {
    let test = "memory::a_tree_of_a_million_leaves_is_written_and_checked_in_little_memory";
    let peak = in_child(&[], test, "", |_| {
        let (problem, mut file) = (opposed(20), tempfile::tempfile().unwrap());
        let root = Replay::new(&problem, Limits::default());
        root.verify(&tree(&root, 20, &Spool::default())).unwrap().proof().write_json(&file).unwrap();
        file.rewind().unwrap();
        let verified = check(&problem, &Proof::read(file).unwrap(), &Limits::default()).unwrap();
        assert_eq!(verified.least_cost(), Some(20));
        json!(status("VmHWM:"))
    });
    assert!(peak.as_u64() < Some(100 * MIB), "{peak}");
}
