"""Bounds to prove, each within its time and 4 GiB, with a proof that `check` accepts."""

import sys
from dataclasses import dataclass

import harness
from harness import Options, Table, seconds

MOST_MIB = 4096
QUICK_CONSTRAINTS = 50_000


@dataclass(frozen=True)
class Target:
    """A data file, or a random instance's predicate, arity, n and m. A bound of 1 refutes."""

    source: str | tuple[str, int, int, int]
    bound: int
    seconds: float = 60
    flags: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        if isinstance(self.source, str):
            return " ".join([self.source.split("/")[1].removesuffix(".xz"), *self.flags])
        predicate, arity, n, m = self.source
        return f"{arity}-{predicate.upper()} n={n:,} m={m:,}"


TARGETS = [
    Target("sat/s2v140c2600-3.cnf", 405, 10),
    Target("sat/s3v70c1000-1.cnf", 1, 10),
    Target("sat/johnson8-2-4.clq.wcnf", 392),
    Target("sat/file_rwpms_wcnf_L2_V150_C1000_H150_0.wcnf", 564),
    Target("maxcut/G1.txt.xz", 12_084, 10, ("--degree", "2")),
    Target("maxcut/G22.txt.xz", 14_137, 10, ("--degree", "2")),
    Target("maxcut/g05_100.0.xz", 1_442, 10),
    Target("maxcut/G32.txt.xz", 1_449),
    Target("maxcut/G81.txt.xz", 14_459),
    Target(("sat", 3, 100, 5_000), 235, 10),
    Target(("xor", 3, 100, 5_000), 1_760, 10),
    Target(("xor", 4, 100, 10_000), 2_200, 10),
    Target(("nae", 3, 10_000, 150_000), 1, 10),
    Target(("sat", 3, 3_000, 100_000), 1, 20),
    Target(("sat", 4, 1_000, 1_500_000), 1, 10),
    Target(("sat", 3, 1_000, 20_000), 1),
    Target(("sat", 4, 200, 40_000), 1),
    Target(("xor", 4, 100, 10_000), 3_300),
    Target(("sat", 3, 200, 40_000), 3_200),
    Target(("xor", 5, 40, 30_000), 10_500),
    Target(("xor", 6, 60, 100_000), 35_000),
    Target(("majority", 5, 2_000, 20_000), 1),
    Target(("xor", 3, 20_000, 21_000), 1, 2),
]


def main(options: Options) -> bool:
    """Returns whether every target was met."""
    table = Table("Targets", "input", "target", "proved", "method", "time", "allowed", "MiB", "check", "met")
    all_met = True
    for target in (target for target in TARGETS if options.selects(target.name)):
        if isinstance(target.source, str):
            path = harness.data(target.source)
        else:
            large = target.source[3] > QUICK_CONSTRAINTS
            path = None if options.quick and large else harness.generated(*target.source)
        if path is None:
            continue
        proof, allowed = harness.scratch("target.proof.json"), min(target.seconds, options.cap)
        run = harness.squarecert(
            ["bound", path, "--target", target.bound, "--proof", proof, *target.flags], options.cap
        )
        result = run.json()
        check = harness.measure(["squarecert", "check", path, proof, "--json"], 2 * options.cap + 30)
        verified = check.exit_code == 0
        sign = 1 if result["sense"] == "min" else -1
        met = verified and sign * check.json()["bound"] >= sign * target.bound
        met &= run.seconds <= allowed and run.peak_mib <= MOST_MIB
        all_met &= met
        table.row(
            *(target.name, target.bound, result["bound"], result["method"]),
            *(seconds(run.seconds), seconds(allowed), round(run.peak_mib)),
            *(seconds(check.seconds) if verified else "rejected", "yes" if met else "NO"),
        )
    return all_met


if __name__ == "__main__":
    sys.exit(0 if main(harness.options()) else 1)
