"""How well methods compose: `auto` beside the best single engine, and on two problems joined as one."""

import itertools
import os
import subprocess
from pathlib import Path
from random import Random

import harness
from families import FAMILIES
from harness import Options, Table, seconds

COLLECTIONS = ["biqmac", "cnf", "linear", "maxcut", "maxsat", "qplib", "sat"]
# `auto` may take this many times as long as the best engine alone, and these seconds more.
ALLOWED = (3, 0.02)
UNION_SIZE = 1_000
JOINED = [name for name in FAMILIES if name.endswith(("cnf", "wcnf"))]


def against_single_engines(options: Options) -> None:
    data = os.environ.get("SQUARECERT_DATA")
    files = [path for name in COLLECTIONS for path in sorted((Path(data) / name).iterdir())] if data else []
    files = [path for path in files if path.suffix != ".tsv"]
    table = Table(
        f"Where `auto` is late for the bound that the best engine has after {options.cap:g} s",
        *("input", "engine", "bound", "alone", "auto"),
    )
    rows = subprocess.run(
        ["engines", str(options.cap), *map(str, files)], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    late = 0
    for path, engine, bound, alone, auto in (row.split("\t") for row in rows):
        if float(auto) > ALLOWED[0] * float(alone) + ALLOWED[1]:
            late += 1
            table.row(Path(path).name, engine, bound, seconds(float(alone)), seconds(float(auto)))
    print(f"\nlate on {late} of the {len(rows)} files that presolve does not solve")


def weighted_lines(name: str, first: int, options: Options) -> tuple[list[str], int]:
    """A family's constraints as WCNF on the variables after `first`, and its last variable."""
    lines, last = [], first
    for words in (line.split() for line in FAMILIES[name](UNION_SIZE, Random(options.seed))):
        if words[0] == "p":
            continue
        words = words if name.endswith(".wcnf") else ["1", *words]
        start = {"x": 2, "n": 2, "d": 3, "t": 3}.get(words[1], 1)
        literals = [int(word) + (first if int(word) > 0 else -first) for word in words[start:-1]]
        last = max([last, *map(abs, literals)])
        lines.append(" ".join([*words[:start], *map(str, literals), "0\n"]))
    return lines, last


def unions(options: Options) -> None:
    def run(lines: list[str], cap: float) -> tuple[int, float]:
        path = harness.scratch("union.wcnf")
        path.write_text("".join(lines))
        done = harness.squarecert(["bound", path], cap)
        return done.json()["bound"], done.seconds

    table = Table(
        f"Two families as one file, in the sum of their times (each at most {options.cap:g} s)",
        *("first", "second", "sum of their bounds", "bound of the union"),
    )
    alone = {name: run(weighted_lines(name, 0, options)[0], options.cap) for name in JOINED}
    for first, second in itertools.pairwise([*JOINED, JOINED[0]]):
        lines, last = weighted_lines(first, 0, options)
        bound, _ = run(lines + weighted_lines(second, last, options)[0], alone[first][1] + alone[second][1])
        table.row(first, second, alone[first][0] + alone[second][0], bound)


def main(options: Options) -> None:
    if options.selects("single engines"):
        against_single_engines(options)
    if options.selects("unions"):
        unions(options)


if __name__ == "__main__":
    main(harness.options())
