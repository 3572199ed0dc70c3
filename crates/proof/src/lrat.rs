//! Writes a refutation of plain clauses as LRAT, which other checkers read. Nothing here is trusted.
//!
//! A chain becomes its resolvent, with the hints that unit propagation over the chain's clauses finds. Fixed
//! values are left out of the chains, so a leaf ends in a clause over the variables split on above it, and a
//! split resolves those of its two cases.

use std::io::{self, BufWriter, Write};
use std::rc::Rc;

use squarecert_model::{Literal, Predicate, Problem};

use crate::step::{Axiom, Condition, Core};
use crate::{Proof, Step};

/// Its number in the LRAT file, and its literals.
type Clause = (usize, Rc<[Literal]>);

fn inexpressible() -> io::Error {
    io::Error::other("the proof is not one by resolution on plain clauses, so it has no LRAT form")
}

impl Proof {
    /// Writes the refutation of a formula of clauses in LRAT's text form. Fails unless it consists of splits
    /// on variables and of resolution.
    pub fn write_lrat(&self, problem: &Problem, out: impl Write) -> io::Result<()> {
        let (out, values) = (BufWriter::with_capacity(1 << 16, out), vec![None; problem.variables()]);
        let mut writer = Writer { out, problem, last: problem.constraint_count(), values };
        // For each open split: its variable, and the clause of its first case.
        let (mut open, mut refuted) = (vec![], None);
        for line in self.steps.lines() {
            match &*line?.parse()? {
                Step::Split(Condition::Variable(variable)) => open.push((*variable as usize, None)),
                Step::Resolution(cores) => {
                    refuted = Some(writer.core(cores.first().ok_or_else(inexpressible)?)?)
                }
                Step::Next => open.last_mut().ok_or_else(inexpressible)?.1 = refuted.take(),
                Step::End => {
                    let (Some((variable, Some(first))), Some(second)) = (open.pop(), refuted.take()) else {
                        return Err(inexpressible());
                    };
                    let mut literals = [&first.1[..], &second.1[..]].concat();
                    literals.retain(|literal| literal.variable() != variable);
                    refuted = Some(writer.derive(literals, vec![&first, &second])?);
                }
                _ => return Err(inexpressible()),
            }
        }
        match refuted.filter(|clause| clause.1.is_empty()).ok_or_else(inexpressible)? {
            given if given.0 <= problem.constraint_count() => writer.derive(vec![], vec![&given]).map(drop),
            _ => Ok(()),
        }?;
        writer.out.flush()
    }
}

struct Writer<'p, W: Write> {
    out: BufWriter<W>,
    problem: &'p Problem,
    last: usize,
    /// Empty between calls.
    values: Vec<Option<bool>>,
}

impl<W: Write> Writer<'_, W> {
    /// Derives the core's last clause, and deletes the others.
    fn core(&mut self, core: &Core) -> io::Result<Clause> {
        let first = self.last + 1;
        let mut clauses =
            core.axioms.iter().map(|axiom| self.given(axiom)).collect::<io::Result<Vec<_>>>()?;
        for chain in core.chains.iter() {
            let members = chain.iter().map(|&place| clauses.get(place as usize).ok_or_else(inexpressible));
            let members: Vec<&Clause> =
                members.collect::<io::Result<Vec<_>>>()?.into_iter().flatten().collect();
            let clause = match members[..] {
                [] | [_] => members.first().map(|&only| only.clone()),
                _ => {
                    let literals = self.resolvent(&members);
                    Some(self.derive(literals, members)?)
                }
            };
            clauses.push(clause);
        }
        let result = clauses.pop().flatten().ok_or_else(inexpressible)?;
        if !result.1.is_empty() && first < self.last {
            write!(self.out, "{} d", self.last)?;
            (first..=self.last)
                .filter(|&number| number != result.0)
                .try_for_each(|number| write!(self.out, " {number}"))?;
            writeln!(self.out, " 0")?;
        }
        Ok(result)
    }

    /// `None` for an axiom about fixed values or payment, of which the file knows nothing.
    fn given(&self, Axiom(source, _): &Axiom) -> io::Result<Option<Clause>> {
        let Some(index) = *source else { return Ok(None) };
        let constraint = (index < self.problem.constraint_count()).then(|| self.problem.constraint(index));
        let clause = constraint.filter(|each| *each.predicate == Predicate::Or).ok_or_else(inexpressible)?;
        let mut literals = clause.literals.to_vec();
        literals.sort_unstable();
        literals.dedup();
        Ok(Some((index + 1, literals.into())))
    }

    fn resolvent(&mut self, chain: &[&Clause]) -> Vec<Literal> {
        let literals = || chain.iter().flat_map(|clause| clause.1.iter());
        for literal in literals() {
            let sign = &mut self.values[literal.variable()];
            *sign = (*sign != Some(!literal.is_positive())).then_some(literal.is_positive());
        }
        let remaining = |literal: &Literal| {
            Some(Literal::new(literal.variable() as u32, self.values[literal.variable()].take()?))
        };
        literals().filter_map(remaining).collect()
    }

    /// Writes a clause that follows from these by unit propagation, most readily from the last to the first.
    fn derive(&mut self, mut literals: Vec<Literal>, mut waiting: Vec<&Clause>) -> io::Result<Clause> {
        literals.sort_unstable();
        literals.dedup();
        self.last += 1;
        write!(self.out, "{}", self.last)?;
        literals.iter().try_for_each(|literal| write!(self.out, " {}", literal.to_dimacs()))?;
        write!(self.out, " 0")?;
        let mut assigned = literals.clone();
        literals.iter().for_each(|literal| self.values[literal.variable()] = Some(!literal.is_positive()));
        loop {
            let open = |clause: &Clause| {
                let mut open =
                    clause.1.iter().filter(|l| self.values[l.variable()] != Some(!l.is_positive()));
                [open.next().copied(), open.next().copied()]
            };
            let place =
                waiting.iter().rposition(|clause| open(clause)[1].is_none()).ok_or_else(inexpressible)?;
            let clause = waiting.remove(place);
            match open(clause)[0] {
                // It is true already, and so no hint.
                Some(unit) if self.values[unit.variable()].is_some() => {}
                Some(unit) => {
                    write!(self.out, " {}", clause.0)?;
                    self.values[unit.variable()] = Some(unit.is_positive());
                    assigned.push(unit);
                }
                None => break writeln!(self.out, " {} 0", clause.0)?,
            }
        }
        assigned.iter().for_each(|literal| self.values[literal.variable()] = None);
        Ok((self.last, literals.into()))
    }
}
