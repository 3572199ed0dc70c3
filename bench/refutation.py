"""Random formulas: refutation beside CaDiCaL, and proved lower bounds beside RC2."""

import itertools
import math
import sys
from pathlib import Path

import harness
from harness import Options, Table, ratio, seconds

# The predicate, its arity, n and m. Clause learning should win on the first, which is sparse.
REFUTED = [
    ("sat", 3, 200, 1_000),
    ("sat", 3, 1_000, 26_000),
    ("sat", 3, 3_000, 100_000),
    ("sat", 4, 400, 160_000),
    ("sat", 4, 1_000, 1_000_000),
    ("nae", 3, 2_000, 30_000),
    ("nae", 3, 10_000, 150_000),
    ("xor", 3, 20_000, 21_000),
]
BOUNDED = [
    ("sat", 2, 200, 4_000),
    ("sat", 3, 100, 5_000),
    ("sat", 3, 200, 40_000),
    ("xor", 3, 100, 5_000),
]
QUICK_CONSTRAINTS = 50_000
UNSATISFIABLE = 20


def as_clauses(path: Path) -> Path:
    """The formula in plain CNF. A violated constraint violates exactly one of its clauses."""
    variables, clauses = "0", []
    for kind, *words in (line.split() for line in path.read_text().splitlines()):
        if kind == "p":
            variables = words[1]
        elif kind in ("n", "x"):
            literals = [int(word) for word in words[:-1]]
            for signs in itertools.product((1, -1), repeat=len(literals)):
                if len(set(signs)) == 1 if kind == "n" else math.prod(signs) == 1:
                    clauses.append(" ".join(str(s * x) for s, x in zip(signs, literals, strict=True)) + " 0")
        elif kind != "c":
            clauses.append(" ".join([kind, *words]))
    plain = path.with_suffix(".plain.cnf")
    plain.write_text("\n".join([f"p cnf {variables} {len(clauses)}", *clauses, ""]))
    return plain


def instances(rows: list[tuple[str, int, int, int]], title: str, options: Options) -> list[tuple[str, Path]]:
    named = [
        (f"{k}-{predicate.upper()} n={n:,} m={m:,}", (predicate, k, n, m)) for predicate, k, n, m in rows
    ]
    return [
        (name, harness.generated(*row))
        for name, row in named
        if options.selects(f"{title} {name}") and not (options.quick and row[3] > QUICK_CONSTRAINTS)
    ]


def main(options: Options) -> None:
    table = Table("Time to refute", "random formula", "squarecert", "MiB", "CaDiCaL", "MiB", "speed-up")
    for name, path in instances(REFUTED, "refute", options):
        own = harness.squarecert(["refute", path], options.cap, options.repeats)
        refuted = own.exit_code == UNSATISFIABLE
        cells: list[object] = ["not installed", None, None]
        if harness.installed("cadical"):
            peer = harness.measure(["cadical", "-q", "-n", as_clauses(path)], options.cap, options.repeats)
            if not peer.timed_out and peer.exit_code != UNSATISFIABLE:
                raise RuntimeError(f"CaDiCaL exited with {peer.exit_code} on {name}: {peer.stderr}")
            speed_up = ratio(peer.seconds, own.seconds, peer.timed_out) if refuted else None
            cells = [seconds(peer.seconds, peer.timed_out), round(peer.peak_mib), speed_up]
        table.row(name, seconds(own.seconds) if refuted else "unknown", round(own.peak_mib), *cells)

    table = Table(
        f"Constraints proved to fail in {options.cap:g} s",
        *(
            "random formula",
            "best assignment",
            "squarecert",
            "RC2",
            "squarecert's time to RC2's bound",
        ),
    )
    for name, path in instances(BOUNDED, "bound", options):
        result = harness.squarecert(["bound", path], options.cap).json()
        rc2: list[harness.Argument] = [
            sys.executable,
            harness.BENCH / "peers/rc2.py",
            as_clauses(path),
            options.cap,
        ]
        proved = harness.measure(rc2, options.cap + 5).json()["bound"]
        level = harness.squarecert(["bound", path, "--target", proved], options.cap, options.repeats)
        reached = level.json()["bound"] >= proved
        table.row(name, result["best"], result["bound"], proved, seconds(level.seconds, not reached))


if __name__ == "__main__":
    main(harness.options())
