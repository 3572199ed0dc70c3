"""Each hot kernel's share of the peak that limits it, with the peaks measured in the same run."""

import json
from typing import Any

import harness
from harness import Table


def lines(program: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in harness.measure([program], 300).stdout.splitlines()]


def reading() -> None:
    table = Table("Reading text from memory, on one core", "input", "lines", "MB/s")
    for row in lines("time_reading"):
        table.row(row["input"], row["lines"], round(row["speed"]))


def kernels() -> None:
    table = Table("Kernels", "kernel", "rate", "peak", "unit", "share")
    rows = lines("time_kernels")
    flops = next(row for row in rows if row["unit"].startswith("double"))
    for rank, rate in lines("time_normal_equations")[0].items():
        rows.append({**flops, "kernel": f"completion's normal equations, rank {rank}", "rate": rate})
    for row in rows:
        share = f"{row['rate'] / row['peak']:.0%}"
        table.row(row["kernel"], round(row["rate"]), round(row["peak"]), row["unit"], share)


if __name__ == "__main__":
    chosen = harness.options()
    for part in (kernels, reading):
        if chosen.selects(part.__name__):
            part()
