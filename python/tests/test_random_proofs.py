"""On thousands of random proofs the two checkers give the same verdict, and no bound is false."""

import json
from collections import Counter
from fractions import Fraction
from random import Random

import reference_checker
import reference_problem
from random_proofs import RULES, random_file, random_steps
from reference_algebra import Rejected, assignments

import squarecert

PROBLEMS, PROOFS_EACH = 500, 10
REJECTED = "rejected"


def least_cost(problem):
    costs = [
        problem.offset + sum(c.weight * c.violated(x) for c in problem.constraints if c.weight)
        for x in assignments(range(problem.variables))
        if not any(c.violated(x) for c in problem.constraints if c.weight is None)
    ]
    return min(costs, default=None)


def exact_verdict(problem, text):
    try:
        return reference_checker.check(problem, text)
    except Rejected:
        return REJECTED


def fast_verdict(problem, text):
    try:
        return squarecert.check(problem, text).bound
    except squarecert.ProofError:
        return REJECTED


def compare(seed, directory, counts):
    rng = Random(seed)
    suffix, file = random_file(rng)
    path = directory / f"problem.{suffix}"
    path.write_text(file)
    problem = reference_problem.read(path)
    truth = least_cost(problem)
    for _ in range(PROOFS_EACH):
        steps = random_steps(problem, rng)
        claim = -problem.sign * 10**30
        text = json.dumps({"format": "squarecert-proof", "version": 2, "bound": claim, "steps": steps})
        exact, fast = exact_verdict(problem, text), fast_verdict(path, text)
        story = f"seed {seed}\n{file}{text}"
        if exact != fast:
            # Only the matrix of a spectral step is inexact, which may cost a step of the grid.
            assert '"spectral"' in text and {type(exact), type(fast)} == {int}, f"{exact}, {fast}: {story}"
            assert 0 < problem.sign * (exact - fast) <= 1 + abs(exact) * Fraction(1, 1000), story
            counts["weaker"] += 1
        if exact != REJECTED:
            assert truth is None or (exact is not None and problem.sign * exact <= truth), story
            counts.update({step if isinstance(step, str) else next(iter(step)) for step in steps})
        counts[REJECTED if exact == REJECTED else "tight" if exact == truth else "accepted"] += 1


def test_both_checkers_agree_and_brute_force_confirms(tmp_path):
    counts = Counter()
    for seed in range(PROBLEMS):
        compare(seed, tmp_path, counts)
    assert counts[REJECTED] > 400 and counts["tight"] > 1000 and counts["weaker"] < 25, counts
    assert min(counts[rule] for rule in RULES) >= 10, counts
