//! Integer programs, against their definition at every point.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use squarecert_formats::Parsed;
use squarecert_formats::program::{Domain, Interval, Penalty, Program, Row, Term, Variable};
use squarecert_model::{Decimal, Sense};

use crate::{assignments, parse};

/// The value at each feasible point, by the variables' values. No point has two encodings.
fn points(parsed: &Parsed) -> BTreeMap<Vec<Decimal>, Decimal> {
    let (problem, variables, mut points) = (&parsed.problem, &parsed.legend.variables, BTreeMap::new());
    for bits in assignments(parsed) {
        let Some(cost) = problem.cost(&bits) else { continue };
        let point = Vec::from_iter((0..variables.count(problem)).map(|each| variables.value(each, &bits)));
        let floats = Vec::from_iter(point.iter().map(|value| value.to_f64()));
        assert_eq!(variables.encode(problem, &floats).unwrap().assignment, bits);
        assert!(points.insert(point, problem.value(cost)).is_none());
    }
    points
}

fn listed(name: &str, text: &str) -> String {
    let points = points(&parse(name, text).unwrap_or_else(|error| panic!("{text}: {error}")));
    let shown = points.iter().map(|(point, value)| {
        format!("{}:{value}", Vec::from_iter(point.iter().map(Decimal::to_string)).join(","))
    });
    Vec::from_iter(shown).join(" ")
}

fn sum(terms: &[Term], point: &[f64]) -> f64 {
    let value =
        |term: &Term| term.factors.iter().flatten().map(|&each| point[each as usize]).product::<f64>();
    terms.iter().map(|term| term.coefficient.to_f64() * value(term)).sum()
}

/// The objective by the definition, or `None` where the point is infeasible.
fn value_at(program: &Program, point: &[f64]) -> Option<f64> {
    let miss = |range: Interval, value: f64| {
        let below = range.lower.map_or(0.0, |lower| lower.to_f64() - value);
        below.max(range.upper.map_or(0.0, |upper| value - upper.to_f64())).max(0.0)
    };
    let sign = if program.sense == Sense::Min { 1.0 } else { -1.0 };
    let in_bounds = program.variables.iter().zip(point).all(|(each, &value)| miss(each.bounds, value) == 0.0);
    program.rows.iter().try_fold(in_bounds.then(|| sum(&program.objective, point))?, |total, row| {
        match (miss(row.range, sum(&row.terms, point)), row.penalty) {
            (miss, None) => (miss == 0.0).then_some(total),
            (miss, Some(Penalty { weight, squared })) => {
                Some(total + sign * weight.to_f64() * miss.powi(1 + i32::from(squared)))
            }
        }
    })
}

/// Two integers and a spin, then `slacks` continuous variables in the first row. All numbers are quarters, which
/// doubles hold exactly.
fn random_program(slacks: usize, rng: &mut impl Rng) -> Program {
    let mut number =
        |size: i32, parts: f64| Decimal::try_from(f64::from(rng.random_range(-size..=size)) / parts).unwrap();
    let mut draw = |size| number(size, 1.0).units;
    let mut program = Program::new(if draw(1) > 0 { Sense::Max } else { Sense::Min });
    let halves = |units: i128| Decimal { units: 5 * units, places: 1 };
    for place in 0..3 + slacks {
        let (lower, domain) = (draw(1), [Domain::Integer, Domain::Integer, Domain::Spin].get(place).copied());
        let upper = (domain.is_some() || draw(1) > 0).then(|| (lower + 2 + draw(1)).into());
        let bounds = if place == 2 {
            Interval { lower: Some((-1).into()), upper: Some(1.into()) }
        } else {
            Interval { lower: Some(lower.into()), upper }
        };
        program.variables.push(Variable {
            name: format!("v{place}"),
            domain: domain.unwrap_or(Domain::Continuous),
            bounds,
            line: None,
        });
    }
    let terms =
        |draw: &mut dyn FnMut(i32) -> i128| {
            let factor = |number: i128| (number >= -1).then_some((number + 1).clamp(0, 2) as u32);
            Vec::from_iter((0..3).map(|_| Term {
                coefficient: halves(draw(4)),
                factors: [factor(draw(1)), factor(draw(3) - 2)],
            }))
        };
    program.objective = terms(&mut draw);
    for place in 0..2 {
        let (right, kind) = (draw(3), draw(2));
        let range = Interval {
            lower: (kind != 1).then_some(halves(right)),
            upper: (kind != 2).then_some(halves(right - kind.min(0))),
        };
        let penalty = ((place > 0 || slacks == 0) && draw(1) > 0)
            .then(|| Penalty { weight: halves(3), squared: draw(1) > 0 });
        program.rows.push(Row { terms: terms(&mut draw), range, penalty, ..Row::default() });
    }
    for slack in 3..3 + slacks as u32 {
        program.rows[0]
            .terms
            .push(Term::linear([1, -1, 2, -2][(draw(9).rem_euclid(4)) as usize].into(), slack));
        program.objective.push(Term::linear(draw(2).into(), slack));
    }
    program
}

#[test]
fn random_programs_keep_the_best_value_of_every_point() {
    let rng = &mut ChaCha8Rng::seed_from_u64(5);
    let mut encoded = [0; 3];
    for round in 0..900 {
        let (slacks, program) = (round % 3, random_program(round % 3, rng));
        let Ok((problem, legend)) = program.clone().encode("test", &|| false) else { continue };
        encoded[slacks] += 1;
        let found =
            points(&Parsed { problem, legend, format: squarecert_formats::Format::Lp, notes: vec![] });
        let found =
            Vec::from_iter(found.iter().map(|(point, value)| {
                (Vec::from_iter(point.iter().map(|each| each.to_f64())), value.to_f64())
            }));
        found
            .iter()
            .for_each(|(point, value)| assert_eq!(value_at(&program, point), Some(*value), "{program:?}"));
        // At an optimum every slack is a multiple of a quarter, and all but one are at a bound or at zero.
        let (fine, coarse) = ((-4..=600).map(|step| f64::from(step) / 4.0), (-1..=4).map(f64::from));
        let settings = match slacks {
            0 => vec![vec![]],
            1 => fine.map(|value| vec![value]).collect(),
            _ => fine.flat_map(|a| coarse.clone().flat_map(move |b| [vec![a, b], vec![b, a]])).collect(),
        };
        for whole in (0..72)
            .map(|code| [code % 6 - 1, code / 6 % 6 - 1, code / 36 * 2 - 1].map(f64::from))
            .step_by(1 + 6 * slacks.pow(2))
        {
            let values =
                settings.iter().filter_map(|setting| value_at(&program, &[&whole[..], setting].concat()));
            let best = values.reduce(if program.sense == Sense::Min { f64::min } else { f64::max });
            assert_eq!(
                found.iter().find(|(point, _)| point[..3] == whole).map(|found| found.1),
                best,
                "{whole:?} {program:?}"
            );
        }
    }
    assert!(encoded[0] == 300 && encoded[1] > 200 && encoded[2] > 50, "{encoded:?}");
}

#[test]
fn lp_files_have_these_points() {
    let cases = [
        // Constraints bound an integer, one through the other.
        ("max\u{a0}x\u{a0}+ 2y\nst\n y - x <= 0\n 2 x <= 3\ngen\n x y\nend", "0,0:0 1,0:1 1,1:3"),
        ("min s\nst\n 3 a + 2 b + s = 4\ngen\n s\nbin\n a b\nend", "1,1,0:1 2,0,1:2 4,0,0:4"),
        ("min p + 2 m\nst\n 3 a + p - m = 1\ngen\n p m\nbin\n a\nend", "0,2,1:4 1,0,0:1"),
        ("max t\nst\n t - 2.5 a <= 1\nbounds\n t free\nbin\n a\nend", "1,0:1 3.5,1:3.5"),
        (
            "max\n o:\n+5 ONE\n+ [\n+2 y ^ 2\n] / 2\ns.t.\nc:\n+1 ONE\n= 1\nbounds\n -1 <= y <= 0\ngeneral\n y\nend",
            "1,-1:6 1,0:5",
        ),
        (
            "Minimize\n x[1,-2] - st1\nSubject To\n r-1 : 1 <= x[1,-2] + st1 <= 1\nBinaries\n x[1,-2] st1\nsemi\nEnd",
            "0,1:-1 1,0:1",
        ),
        (
            "min a + b + c\nst\n 0.333333333333 a + 0.333333333333 b + 0.333333333333 c = 1\nbin\n a b c\nend",
            "1,1,1:3",
        ),
        ("min a\nst\n 0.333 a >= 0.3330001\nbin\n a\nend", ""),
        ("min x\nst\n x + y <= -1\ngen\n x y\nend", ""),
    ];
    for (text, expected) in cases {
        assert_eq!(listed("a.lp", text), expected, "{text}");
    }
}

#[test]
fn mps_files_have_these_points() {
    let file = |kind: &str, rest: &str| {
        format!("NAME\nROWS\n N obj\n {kind} r\n N free\nCOLUMNS\n x obj 1 r 1\n x free 9\n{rest}\nENDATA")
    };
    let bounded = |rest: &str| format!("{rest}\nBOUNDS\n LI B x -3\n UI B x 3");
    let cases = [
        (file("E", &bounded("RHS\n r 1\nRANGES\n r -1")), "0:0 1:1"),
        (file("E", &bounded("RHS\n r 1 obj 5\nRANGES\n r 1")), "1:-4 2:-3"),
        (file("G", &bounded("RHS\n RHS r 1\nRANGES\n R r -1")), "1:1 2:2"),
        (file("L", "RHS\n r 4\nBOUNDS\n LI x 1\n UI x 9\nQMATRIX\n x x 2\nQCMATRIX r\n x x 0.5"), "1:2 2:6"),
        (file("G", "RHS\n r -2\nBOUNDS\n UI B x -1"), "-2:-2 -1:-1"),
        (file("G", " m 'MARKER' 'INTORG'\n x free 1"), "0:0 1:1"),
    ];
    for (text, expected) in cases {
        assert_eq!(listed("a.mps", &text), expected, "{text}");
    }
    assert_eq!(
        parse("a", format!("*SENSE:Maximize\n{}", file("L", ""))).unwrap().problem.sense(),
        Sense::Max
    );
}

#[test]
fn each_fault_is_named_with_its_line() {
    let mps = "NAME\nROWS\n N obj\n L r\nCOLUMNS\n";
    let cases = [
        ("a.lp", "min x\nst\n x + y >= 1\n x - y <= 3\nend".into(), 1, "`x` is continuous"),
        (
            "a.lp",
            "min\n x\nst\n x - y >= 1\n x - 2 y <= 3\ngen\n x y\nend".into(),
            2,
            "`x` has no upper bound",
        ),
        ("a.lp", "max x\nend".into(), 1, "`x` makes the objective unbounded"),
        ("a.lp", "min x\nst\n x >= 1\n".into(), 3, "no `End`"),
        ("a.lp", "min x\nst\n x y >= 1\nend".into(), 3, "found `y`"),
        ("a.lp", "min x\nst\n x >= 2 y\n + z >= 1\nend".into(), 3, "variables go on the left"),
        ("a.lp", "min x\nst\n x >= 1,5\nend".into(), 3, "decimals have a point"),
        ("a.lp", "min [ x ^ 3 ]\nend".into(), 1, "the only power is 2"),
        ("a.lp", "min x\nsos\n s1: S1:: x:1\nend".into(), 2, "`sos` is not supported"),
        ("a.lp", "min x + bin\ngen\nx\nbin\nend".into(), 4, "a section or a variable"),
        ("a.lp", "max: 3x + 2y;\n".into(), 1, "lp_solve"),
        ("a.mps", format!("{mps} x q 1\n"), 6, "`q` is not in ROWS"),
        ("a.mps", format!("{mps} x r one\n"), 6, "`one` is not a number"),
        ("a.mps", format!("{mps} x y r 1\n"), 6, "names cannot hold spaces"),
        ("a.mps", format!("{mps} x r 1\n"), 6, "no `ENDATA`"),
        ("a.mps", format!("{mps} x r 1\nRHS\n a r 1\n b r 2\n"), 9, "second vector"),
        ("a.mps", format!("{mps} x r 1\nBOUNDS\n SC B x 1\n"), 8, "`SC` is not supported"),
    ];
    for (name, text, line, cause) in cases {
        let message = parse(name, &text).expect_err(&text).to_string();
        assert!(message.starts_with(&format!("{name}:{line}: ")) && message.contains(cause), "{message}");
    }
}
