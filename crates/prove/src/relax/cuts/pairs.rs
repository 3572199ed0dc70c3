//! Odd sums on a dense table of all inner products. With many cuts the vectors' rank is about two fifths of the
//! nodes, and looking up a sum's pairs is then quicker than adding its vectors.

use squarecert_linalg::{Dense, Mat, MatMut, MatRef};
use squarecert_model::Literal;

/// Sums of one length that have the same number of pairs with unlike signs.
struct Class {
    count: usize,
    like: usize,
    unlike: usize,
    length: usize,
}

pub struct Pairs {
    nodes: usize,
    classes: Vec<Class>,
    /// For each sum, the places in a table of its like pairs and then of its unlike ones.
    places: Vec<u32>,
    /// Square tables, by columns: the inner products, and each pair's weight with the forces.
    products: Vec<f32>,
    weights: Vec<f32>,
}

/// Sums with the same key make a class.
pub fn class_key(literals: &[Literal]) -> usize {
    let negated = literals.iter().filter(|literal| !literal.is_positive()).count();
    literals.len() << 8 | negated.min(literals.len() - negated)
}

impl Pairs {
    /// The sums are ordered by [`class_key`].
    pub fn new<'l>(nodes: usize, sums: impl Iterator<Item = &'l [Literal]>) -> Self {
        let (mut classes, mut places, mut key) = (Vec::<Class>::new(), vec![], 0);
        for literals in sums {
            let (mut sorted, length) = (super::inequality::Literals::from_slice(literals), literals.len());
            sorted.sort_unstable_by_key(|literal| literal.is_positive());
            let (negated, positive) =
                sorted.split_at(sorted.partition_point(|literal| !literal.is_positive()));
            let place = |a: &Literal, b: &Literal| {
                (a.variable().min(b.variable()) * nodes + a.variable().max(b.variable())) as u32
            };
            for side in [negated, positive] {
                (1..side.len())
                    .for_each(|last| places.extend(side[..last].iter().map(|a| place(a, &side[last]))));
            }
            negated.iter().for_each(|a| places.extend(positive.iter().map(|b| place(a, b))));
            if std::mem::replace(&mut key, class_key(literals)) != key {
                let unlike = negated.len() * positive.len();
                classes.push(Class { count: 0, like: length * (length - 1) / 2 - unlike, unlike, length });
            }
            classes.last_mut().into_iter().for_each(|class| class.count += 1);
        }
        Self { nodes, classes, places, products: vec![0.0; nodes * nodes], weights: vec![0.0; nodes * nodes] }
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// Sets the sums' forces, and writes the gradient of them and of a dense objective. Returns what that
    /// objective earns, and `Σ μ²`.
    pub fn evaluate(
        &mut self,
        (objective, multipliers, penalty): (Option<&Mat<f32>>, &[f32], f32),
        vectors: MatRef<'_, f32>,
        forces: &mut [[f32; 1]],
        gradient: MatMut<'_, f32>,
    ) -> (f64, f64) {
        let Self { nodes, classes, places, products, weights } = self;
        let (nodes, mut earned) = (*nodes, 0.0);
        f32::multiply_lower(
            MatMut::from_column_major_slice_mut(products, nodes, nodes),
            vectors.transpose(),
            vectors,
        );
        for (column, (slots, products)) in
            weights.chunks_exact_mut(nodes).zip(products.chunks_exact(nodes)).enumerate()
        {
            match objective {
                Some(objective) => slots.copy_from_slice(objective.col_as_slice(column)),
                None => slots.fill(0.0),
            }
            let (mut lanes, (own, rest)) = ([0.0f32; 8], slots[column..].as_chunks::<8>());
            let (others, others_rest) = products[column..].as_chunks::<8>();
            for (own, others) in own.iter().zip(others) {
                (0..8).for_each(|lane| lanes[lane] += own[lane] * others[lane]);
            }
            earned += f64::from(
                lanes.iter().sum::<f32>() + rest.iter().zip(others_rest).map(|(x, y)| x * y).sum::<f32>(),
            );
        }

        let (mut paid, mut places, mut first) = (0.0, &places[..], 0);
        for class in classes.iter() {
            let (own, span);
            ((own, places), span) =
                (places.split_at(class.count * (class.like + class.unlike)), first..first + class.count);
            first = span.end;
            let tables = (own, &products[..], &mut weights[..]);
            let states = (&multipliers[span.clone()], &mut forces[span]);
            macro_rules! unrolled {
                ($(($like:literal, $unlike:literal))+) => {
                    match (class.like, class.unlike) {
                        $(($like, $unlike) => apply(($like, $unlike, class.length), penalty, tables, states),)+
                        (like, unlike) => apply((like, unlike, class.length), penalty, tables, states),
                    }
                };
            }
            paid += unrolled!((3, 0)(1, 2)(10, 0)(6, 4)(4, 6)(21, 0)(15, 6)(11, 10)(9, 12)(22, 14)(18, 18)(
                16, 20
            ));
        }
        for column in 0..nodes {
            let (before, rest) = weights.split_at_mut(column * nodes);
            rest[..column]
                .iter_mut()
                .zip(before.chunks_exact(nodes))
                .for_each(|(slot, earlier)| *slot = earlier[column]);
        }
        f32::multiply(gradient, vectors, MatRef::from_column_major_slice(weights, nodes, nodes), 1.0);
        (earned, paid)
    }
}

/// Finds the forces of one class, and adds them to the weights below the diagonal. Returns `Σ μ²`.
#[inline(always)]
fn apply(
    (like, unlike, length): (usize, usize, usize),
    penalty: f32,
    (places, products, weights): (&[u32], &[f32], &mut [f32]),
    (multipliers, forces): (&[f32], &mut [[f32; 1]]),
) -> f64 {
    let (scale, constant) = (((like + unlike) as f32).sqrt().recip(), (length / 2) as f32);
    for ((places, multiplier), [force]) in
        places.chunks_exact(like + unlike).zip(multipliers).zip(&mut *forces)
    {
        let mut sums = [constant, 0.0];
        for at in 0..like + unlike {
            sums[usize::from(at >= like)] += products[places[at] as usize];
        }
        *force = (multiplier - penalty * scale * (sums[0] - sums[1])).max(0.0);
    }
    let mut paid = 0.0;
    for (places, &[force]) in
        places.chunks_exact(like + unlike).zip(&*forces).filter(|(_, [force])| *force > 0.0)
    {
        paid += f64::from(force * force);
        for at in 0..like + unlike {
            weights[places[at] as usize] += if at < like { scale * force } else { -scale * force };
        }
    }
    paid
}
