"""Time to a proved optimum on Max-Cut, QUBO and constrained quadratics, and the time to check that proof.

SQUARECERT_BASELINE may name another build of the command, which is then run side by side.
"""

import os
from pathlib import Path

import harness
from harness import Options, Table, seconds

COLLECTIONS = {"biqmac": "*.xz", "qplib": "*.xz", "models": "jeu_*.xz"}


def main(options: Options) -> None:
    table = Table(
        f"Proved optima within {options.cap:g} s",
        *("input", "best", "bound", "time", "check", "proof MB", "baseline's bound", "baseline's time"),
    )
    data, baseline = os.environ.get("SQUARECERT_DATA"), os.environ.get("SQUARECERT_BASELINE")
    folders = [(Path(data) / name, pattern) for name, pattern in COLLECTIONS.items()] if data else []
    for source in (path for folder, pattern in folders for path in sorted(folder.glob(pattern))):
        path = harness.data(f"{source.parent.name}/{source.name}") if options.selects(source.name) else None
        if path is None:
            continue
        proof = harness.scratch("exact.proof.json")
        run = harness.squarecert(["bound", path, "--proof", proof], options.cap)
        own, check = run.json(), harness.measure(["squarecert", "check", path, proof], 2 * options.cap + 30)
        if check.exit_code != 0:
            raise RuntimeError(f"the proof for {path} was not accepted: {check.stdout}")
        others: list[object] = [None, None]
        if baseline:
            other = harness.measure(
                [baseline, "bound", path, "--json", "--time-limit", options.cap], options.cap + 30
            )
            solved = other.json().get("status") == "optimal"
            others = [other.json().get("bound"), seconds(other.seconds) if solved else "open"]
        table.row(
            *(path.name, own["best"], own["bound"]),
            seconds(run.seconds) if own["status"] == "optimal" else "open",
            *(seconds(check.seconds), f"{proof.stat().st_size / 1e6:.1f}", *others),
        )


if __name__ == "__main__":
    main(harness.options())
