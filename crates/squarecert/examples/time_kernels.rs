//! `time_kernels`: the machine's peaks on all threads, and each hot kernel's rate beside the peak that limits
//! it, as lines of JSON. Only useful work counts.

use std::hint::black_box;
use std::time::Instant;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use squarecert::Deadline;
use squarecert_linalg::lanes::{add_scaled, prefetch, vectorised};
use squarecert_linalg::{Block, Dense, Mat, SparseMatrix, for_each_gram_row};
use squarecert_model::random::{Family, Recipe};
use squarecert_proof::recipe::Product;
use squarecert_proof::step::{Form, Layout};
use squarecert_proof::{Floats, Limits, Replay, Step};
use squarecert_prove::mixing::{Mixer, Vectors};

/// A job runs for at least so long, so many times.
const LEAST_SECONDS: f64 = 0.05;
const REPEATS: usize = 5;
/// Cache lines: well inside a core's second-level cache, and far beyond the last level.
const CACHED_LINES: usize = 4_000;
const UNCACHED_LINES: usize = 2_000_000;

/// Billions of units per second, at best.
fn rate(units: usize, mut job: impl FnMut()) -> f64 {
    let seconds = (0..REPEATS).map(|_| {
        let (start, mut runs) = (Instant::now(), 0.0);
        while start.elapsed().as_secs_f64() < LEAST_SECONDS {
            job();
            runs += 1.0;
        }
        start.elapsed().as_secs_f64() / runs
    });
    units as f64 / seconds.fold(f64::INFINITY, f64::min) / 1e9
}

/// The rate of a job that every thread does by itself.
fn rate_on_each_thread(units: usize, job: impl Fn(usize) + Sync) -> f64 {
    rate(units * rayon::current_num_threads(), || drop(rayon::broadcast(|thread| job(thread.index()))))
}

/// Independent multiply-adds that stay in registers.
fn peak_flops() -> f64 {
    const ROUNDS: usize = 5_000_000;
    rate_on_each_thread(2 * 96 * ROUNDS, |_| {
        vectorised(
            #[inline(always)]
            || {
                let (mut sums, factor) = (black_box([1.0f64; 96]), black_box(0.5));
                (0..ROUNDS).for_each(|_| sums.iter_mut().for_each(|sum| *sum = sum.mul_add(factor, factor)));
                black_box(sums);
            },
        )
    })
}

/// Bytes read in order from a block that the second-level cache holds.
fn peak_cache() -> f64 {
    const ROUNDS: usize = 2_000;
    let block = Block::<f64, 64>::from_fn(CACHED_LINES / 8, |_| [1.0; 64]);
    rate_on_each_thread(64 * CACHED_LINES * ROUNDS, |_| {
        vectorised(
            #[inline(always)]
            || {
                let mut sum = [0.0; 64];
                for _ in 0..ROUNDS {
                    for row in block.iter() {
                        add_scaled(&mut sum, 1.0, row);
                    }
                }
                black_box(sum);
            },
        )
    })
}

/// Bytes read from memory as whole cache lines at random places, with prefetching.
fn peak_memory(rng: &mut SmallRng) -> f64 {
    const READS: usize = 4_000_000;
    let block = Block::<f64, 8>::from_fn(UNCACHED_LINES, |_| [1.0; 8]);
    let places = |_| (0..READS).map(|_| rng.random_range(0..UNCACHED_LINES as u32)).collect();
    let places: Vec<Vec<u32>> = (0..rayon::current_num_threads()).map(places).collect();
    rate_on_each_thread(64 * READS, |thread| {
        let mut sum = 0.0;
        for (&place, &later) in places[thread].iter().zip(&places[thread][64..]) {
            prefetch(&block, later as usize);
            sum += block[place as usize][0];
        }
        black_box(sum);
    })
}

fn random_graph(rows: usize, degree: usize, rng: &mut SmallRng) -> SparseMatrix {
    let edges: Vec<_> = (0..rows * degree / 2).map(|_| [(); 2].map(|()| rng.random_range(0..rows))).collect();
    let entries =
        edges.iter().filter(|[a, b]| a != b).flat_map(|&[a, b]| [(a, b as u32, -1.0), (b, a as u32, -1.0)]);
    SparseMatrix::from_entries(rows, entries)
}

/// Each entry reads one line.
fn sparse_product(matrix: &SparseMatrix) -> f64 {
    let (vectors, mut product) = (Block::from_fn(matrix.rows(), |_| [1.0; 8]), Block::zeros(matrix.rows()));
    rate(64 * matrix.entries().len(), || matrix.multiply::<f64, 8>(&vectors, &mut product, |value| value))
}

fn mixing_sweep(matrix: &SparseMatrix, rng: &mut SmallRng) -> f64 {
    let (mixer, mut vectors) = (Mixer::new(matrix), Vectors::random(matrix.rows(), 16, rng));
    rate(64 * matrix.entries().len(), || _ = mixer.sweep(&mut vectors, 0.8))
}

/// The operator form of random XOR on four vectors, given the bytes that one product must read.
fn pair_operator(arity: usize, (variables, constraints): (usize, usize), bytes: usize) -> f64 {
    let problem =
        Recipe::new(Family::Xor, arity, variables, constraints).generate().expect("it is small").problem;
    let pivots = Floats(vec![1.0; if arity == 3 { variables } else { 0 }]);
    let layout = Layout { degrees: vec![arity], unit: 1.0, form: Form::Pairs { pivots } };
    let expanded = Replay::new(&problem, Limits::default()).apply(Step::Expand(arity)).expect("it is small");
    let draft = expanded.draft(layout).expect("every variable occurs");
    let (rows, mut product) = (draft.matrix().rows(), Product::<4>::new(draft.matrix()));
    let (vectors, mut image) = (Block::from_fn(rows, |_| [1.0; 4]), Block::zeros(rows));
    rate(bytes, || _ = product.apply(&vectors, &mut image, |value| value, &Deadline::never()))
}

fn gram_rows(rows: usize) -> f64 {
    let factor: Vec<f64> = (0..rows * rows).map(|at| f64::from(at % rows <= at / rows)).collect();
    rate(rows.pow(3) / 3, || {
        _ = for_each_gram_row(&factor, rows, &Deadline::never(), |_, row| _ = black_box(row))
    })
}

fn subspace_product(rows: usize, columns: usize) -> f64 {
    let (matrix, block) = (Mat::<f32>::ones(rows, rows), Mat::ones(rows, columns));
    rate(2 * rows * rows * columns, || drop(f32::product(matrix.as_ref(), block.as_ref())))
}

fn main() {
    // Inside the pool, as the provers are.
    rayon::scope(|_| report());
}

fn report() {
    let rng = &mut SmallRng::seed_from_u64(1);
    let (flops, cache, memory) = (peak_flops(), peak_cache(), peak_memory(rng));
    let (near, far) = (random_graph(CACHED_LINES, 100, rng), random_graph(UNCACHED_LINES, 10, rng));
    let double = ("double-precision GFLOP/s", flops);
    let (cache, memory) = (("GB/s from cache", cache), ("GB/s from memory", memory));
    let one_core = ("GB/s from one core's cache", cache.1 / rayon::current_num_threads() as f64);
    let (n, m) = (3_000, 100_000);
    let kernels = [
        ("sparse product, 4,000 rows", sparse_product(&near), cache),
        ("sparse product, 2 million rows", sparse_product(&far), memory),
        ("Mixing sweep, 4,000 rows", mixing_sweep(&near, rng), one_core),
        ("Mixing sweep, 2 million rows", mixing_sweep(&far, rng), memory),
        ("pair operator, quadratic part", pair_operator(2, (n, 3 * m), 32 * n * 6 * m), cache),
        ("pair operator, cubic part", pair_operator(3, (n, m), 64 * 18 * m * m / n), memory),
        ("the checker's Gram product, 3,000 rows", gram_rows(3_000), double),
        (
            "degree 4's product, 3,000 rows",
            subspace_product(3_000, 300),
            ("single-precision GFLOP/s", 2.0 * flops),
        ),
    ];
    for (kernel, rate, (unit, peak)) in kernels {
        println!("{}", serde_json::json!({ "kernel": kernel, "rate": rate, "unit": unit, "peak": peak }));
    }
}
