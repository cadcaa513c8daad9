"""Predictions for a large table of data, beside a careful NumPy script. Run with `make bench`.

The script works on 100 rows at a time, and computes only the draws of the result.
"""

import sys

import numpy as np
import polars as pl
from fits import DATA
from timing import POSTSUM, side_by_side

DRAWS, GROUPS, CHUNK = 4000, 1000, 100
FIT = DATA / "predictions/fit.parquet"
ETA = "a + b * x + c * t + u[g]"
CONTRAST = ["--at", "t=1,0", "--across", "t"]
WORK = {
    "Average difference": ["contrast", f"p = mean(inv_logit({ETA}))", *CONTRAST],
    "The same, by 1,000 groups": ["contrast", f"p = mean(inv_logit({ETA}), by=g)", *CONTRAST],
    "SD of simulated responses": ["summarize", f"s = sd(normal_rng({ETA}, sigma))"],
}


def simulated(rows):
    """The paths of the fit and of the table, which are made on first use."""
    random, table = np.random.default_rng(rows), FIT.with_name(f"data_{rows}.parquet")
    FIT.parent.mkdir(parents=True, exist_ok=True)
    if not FIT.exists():
        names = ["a", "b", "c", *(f"u[{group}]" for group in range(1, GROUPS + 1))]
        columns = {name: random.normal(0, 0.5, DRAWS) for name in names}
        columns |= {"sigma": random.lognormal(0, 0.1, DRAWS), ".chain": np.arange(DRAWS) // 1000}
        pl.DataFrame(columns).write_parquet(FIT)
    if not table.exists():
        columns = {"x": random.normal(size=rows), "t": random.integers(0, 2, rows)}
        pl.DataFrame(columns | {"g": random.integers(1, GROUPS + 1, rows)}).write_parquet(table)
    return FIT, table


def with_numpy(work, fit_path, table_path):
    np.empty(31 * 2**20, np.uint8)  # as postsum does, so that glibc reuses the temporaries
    fit, table = pl.read_parquet(fit_path), pl.read_parquet(table_path).sort("g")
    a, b, c, sigma = (fit[name].to_numpy() for name in ("a", "b", "c", "sigma"))
    u = np.ascontiguousarray(fit.select(pl.col(r"^u\[.*$")).to_numpy().T)
    totals, random = np.zeros((GROUPS, DRAWS)), np.random.default_rng(0)
    for chunk in table.iter_slices(CHUNK):
        x, t, g = (chunk[name].to_numpy() for name in ("x", "t", "g"))
        eta = a + b * x[:, None] + u[g - 1]
        if work.startswith("SD"):
            y = eta + c * t[:, None] + sigma * random.standard_normal(eta.shape)
            totals[:2] += y.sum(axis=0), (y * y).sum(axis=0)
            continue
        change = 1 / (1 + np.exp(-(eta + c))) - 1 / (1 + np.exp(-eta))
        for group in np.unique(g) if "groups" in work else [None]:
            totals[(group or 1) - 1] += (change if group is None else change[g == group]).sum(
                axis=0
            )
    print(np.quantile(totals if "groups" in work else totals[:1], [0.025, 0.5, 0.975], axis=1))


def main():
    print("| Work | 100,000 rows | NumPy | Ratio | 1,000,000 rows |\n|---|---|---|---|---|")
    for work, (command, *arguments) in WORK.items():
        small, large = (
            [POSTSUM, command, fit, *arguments, "--data", table, "--json"]
            for fit, table in map(simulated, (100_000, 1_000_000))
        )
        own, script = side_by_side(small, [sys.executable, __file__, work, *simulated(100_000)])
        (tenfold,) = side_by_side(large, rounds=1)
        cells = [f"{t.seconds:.1f} s, {t.megabytes:.0f} MB" for t in (own, script, tenfold)]
        cells.insert(2, f"{script.seconds / own.seconds:.1f} times as fast")
        print(f"| {work} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with_numpy(*sys.argv[1:]) if sys.argv[1:] else main()
