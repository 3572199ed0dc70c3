"""Each hot kernel's share of the peak that limits it, with the peaks measured in the same run."""

import json

import harness
from harness import Options, Table


def main(options: Options) -> None:
    table = Table("Kernels", "kernel", "rate", "peak", "unit", "share")
    rows = [json.loads(line) for line in harness.measure(["time_kernels"], 300).stdout.splitlines()]
    flops = next(row for row in rows if row["unit"].startswith("double"))
    for rank, rate in harness.measure(["time_normal_equations"], 300).json().items():
        rows.append({**flops, "kernel": f"completion's normal equations, rank {rank}", "rate": rate})
    for row in (row for row in rows if options.selects(row["kernel"])):
        share = f"{row['rate'] / row['peak']:.0%}"
        table.row(row["kernel"], round(row["rate"]), round(row["peak"]), row["unit"], share)


if __name__ == "__main__":
    main(harness.options())
