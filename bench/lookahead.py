"""Random k-SAT, from the threshold to n^(k/2) clauses, beside the look-ahead solver march.

march has no package. MARCH names its `march_cu` program, from marijnheule/CnC.
"""

import os
import statistics

import harness
from harness import Options, Table, ratio, seconds

# k, n and m.
FORMULAS = [
    (3, 300, 1_350),
    (3, 350, 1_600),
    (3, 500, 3_500),
    (3, 1_000, 12_000),
    (3, 1_000, 20_000),
    (3, 3_000, 100_000),
    (4, 100, 1_050),
    (4, 100, 1_200),
    (4, 150, 3_500),
    (4, 200, 12_000),
    (4, 200, 40_000),
    (4, 400, 160_000),
    (5, 60, 1_400),
    (5, 80, 5_000),
    (5, 100, 30_000),
    (5, 100, 100_000),
]
SLOW_FORMULAS = [(3, 400, 1_760), (3, 6_000, 283_000), (3, 10_000, 600_000)]
ANSWERS = {10: "satisfiable", 20: "unsatisfiable"}


def main(options: Options) -> None:
    march, speed_ups = os.environ.get("MARCH"), []
    table = Table("Time to decide", "random formula", "answer", "squarecert", "MiB", "march", "speed-up")
    for k, n, m in FORMULAS + ([] if options.quick else SLOW_FORMULAS):
        name = f"{k}-SAT n={n:,} m={m:,}"
        if not options.selects(name):
            continue
        path = harness.generated("sat", k, n, m)
        own = harness.squarecert(["refute", path], options.cap, options.repeats)
        cells: list[object] = ["MARCH is not set", None]
        if march:
            peer = harness.measure([march, path, "-p"], options.cap, options.repeats)
            if own.exit_code in ANSWERS and not peer.timed_out and peer.exit_code != own.exit_code:
                raise RuntimeError(
                    f"march exited with {peer.exit_code} on {name}, and we with {own.exit_code}"
                )
            speed_up = ratio(peer.seconds, own.seconds, peer.timed_out) if own.exit_code in ANSWERS else None
            cells = [seconds(peer.seconds, peer.timed_out), speed_up]
            speed_ups.append(peer.seconds / own.seconds)
        answer = ANSWERS.get(own.exit_code, "unknown")
        table.row(name, answer, seconds(own.seconds), round(own.peak_mib), *cells)
    if speed_ups:
        table.row("geometric mean", None, None, None, None, ratio(statistics.geometric_mean(speed_ups), 1))


if __name__ == "__main__":
    main(harness.options())
