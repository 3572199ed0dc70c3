"""Problems of many kinds: `auto` beside peers and named methods, tiny files, and growth."""

import sys
from pathlib import Path
from random import Random

import harness
from families import FAMILIES
from harness import Argument, Options, Run, Table, seconds

TINY, SMALL, LARGE = 100, 4_000, 40_000
METHODS = {
    "spectral": ["--method", "spectral"],
    "degree 2": ["--degree", "2"],
    "degree 4": ["--degree", "4"],
    "gauss": ["--method", "gauss"],
}
# RC2 reads nothing but clauses.
CLAUSAL = [
    "sparse-sat.cnf",
    "power-law-sat.cnf",
    "wide-weight-sat.wcnf",
    "independent-set.wcnf",
    "set-cover.wcnf",
]


def instance(name: str, size: int, options: Options) -> Path:
    path = harness.scratch(f"{size}-{name}")
    path.write_text("".join(f"{line}\n" for line in FAMILIES[name](size, Random(options.seed))))
    return path


def named(path: Path, method: str, options: Options, repeats: int = 1) -> Run | None:
    """A run of one method, or None if that refuses the file."""
    command: list[Argument] = ["squarecert", "bound", path, *METHODS[method], "--json"]
    run = harness.measure([*command, "--time-limit", options.cap], options.cap + 30, repeats)
    if run.exit_code not in (0, 2):
        raise RuntimeError(f"{method} on {path}: exit {run.exit_code}: {run.stderr}")
    return run if run.exit_code == 0 else None


def peer(script: str, path: Path, options: Options) -> dict[str, int | None]:
    return harness.measure(
        [sys.executable, harness.BENCH / "peers" / script, path, options.cap], options.cap + 60
    ).json()


def gaps(names: list[str], options: Options) -> None:
    table = Table(
        f"The gap from the best assignment known to each proved bound, in at most {options.cap:g} s",
        *("input", "size", "auto", "time", "MiB", "best named method", "CP-SAT", "RC2"),
        *("auto's assignment", "CP-SAT's"),
    )
    for name, size in (
        (name, size) for name in names for size in ([SMALL] if options.quick else [SMALL, LARGE])
    ):
        path = instance(name, size, options)
        run = harness.squarecert(["bound", path], options.cap)
        own, cp_sat = run.json(), peer("cp_sat.py", path, options)
        rc2 = peer("rc2.py", path, options) if name in CLAUSAL else {}
        better = min if own["sense"] == "min" else max
        best = better(value for value in (own["best"], cp_sat.get("best")) if value is not None)

        def gap(value: int | None, best: int = best) -> str | None:
            return None if value is None else f"{100 * abs(value - best) / max(abs(best), 1):.3g}%"

        rivals = {
            method: rival.json()["bound"] for method in METHODS if (rival := named(path, method, options))
        }
        rival_name = min(rivals, key=lambda method: abs(rivals[method] - best))
        table.row(
            *(name, size, gap(own["bound"]), seconds(run.seconds), round(run.peak_mib)),
            f"{gap(rivals[rival_name])}, {rival_name}",
            *map(gap, (cp_sat.get("bound"), rc2.get("bound"), own["best"], cp_sat.get("best"))),
        )


def tiny(names: list[str], options: Options) -> None:
    table = Table("Tiny files", "input", "variables", "status", "time")
    for name in names:
        run = harness.squarecert(["bound", instance(name, TINY, options)], options.cap, options.repeats)
        table.row(name, run.json()["variables"], run.json()["status"], seconds(run.seconds))


def growth(names: list[str], options: Options) -> None:
    table = Table(
        "One spectral certificate, and then at ten times the size",
        *("input", "time", "MiB", "time growth", "memory growth"),
    )
    for name in names:
        paths = (instance(name, size, options) for size in (SMALL, LARGE))
        small, large = (named(path, "spectral", options, options.repeats) for path in paths)
        if small and large:
            factors = [f"{large.seconds / small.seconds:.1f}x", f"{large.peak_mib / small.peak_mib:.1f}x"]
            table.row(name, seconds(small.seconds), round(small.peak_mib), *factors)


if __name__ == "__main__":
    chosen = harness.options()
    for part in (gaps, tiny, growth):
        part([name for name in FAMILIES if chosen.selects(f"{part.__name__} {name}")], chosen)
