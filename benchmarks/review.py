"""`loo` beside ArviZ and R's loo, and `sensitivity` beside a summary. Run with `make bench`.

Set RSCRIPT to an Rscript that has loo and data.table, and ARVIZ_PYTHON as for peers.py.
"""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
from fits import DATA, SETTINGS, TIMING, WIDE, autoregressive, csv_rows, stan_files
from peers import ARVIZ_PYTHON, HAS_ARVIZ, race, row, summarize
from scipy import stats
from timing import POSTSUM, side_by_side

CHAINS, DRAWS = 4, 1000
RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")
HERE = Path(__file__).parent


def regression(observations, stores_terms):
    """The files of a simulated line's large-sample posterior, and its table of data."""
    folder, random = DATA / f"loo_{observations}", np.random.default_rng(observations)
    paths, table = [folder / f"chain_{n + 1}.csv" for n in range(CHAINS)], folder / "data.csv"
    if table.exists():
        return paths, table
    folder.mkdir(parents=True, exist_ok=True)
    x = random.standard_normal(observations)
    y = 1 + 2 * x + random.standard_t(8, observations)
    slope, intercept = np.polyfit(x, y, 1)
    spread = np.std(y - intercept - slope * x)
    names = ["a", "b", "sigma", *(f"log_lik.{n + 1}" for n in range(observations * stores_terms))]
    for chain, path in enumerate(paths, 1):
        errors = autoregressive(random, 0.2, (3, DRAWS))[..., None] * spread / np.sqrt(observations)
        a, b, sigma = intercept + errors[0], slope + errors[1], spread + errors[2] / np.sqrt(2)
        terms = [stats.norm.logpdf(y, a + b * x, sigma)] if stores_terms else []
        with open(path, "wb") as file:
            file.write(SETTINGS.format(draws=DRAWS, chain=chain, header=",".join(names)).encode())
            file.writelines(map(csv_rows, np.array_split(np.hstack([a, b, sigma, *terms]), 4)))
            file.write(TIMING.encode())
    pl.DataFrame({"x": x, "y": y}).write_csv(table)
    return paths, table


def peers(files):
    commands = {"ArviZ": [ARVIZ_PYTHON, HERE / "arviz_loo.py", *files]} if HAS_ARVIZ else {}
    libraries = [RSCRIPT, "-e", "library(loo); library(data.table)"]
    if RSCRIPT and not subprocess.run(libraries, capture_output=True).returncode:
        commands["R"] = [RSCRIPT, HERE / "r_loo.R", *files]
    return commands


if __name__ == "__main__":
    print("| Work | postsum | Beside it | Ratio |\n|---|---|---|---|")
    files, _ = regression(10_000, stores_terms=True)
    command = [POSTSUM, "loo", *files, "--json"]
    stored = race("`loo` of 10,000 stored observations", command, peers(files))
    files, table = regression(100_000, stores_terms=False)
    terms = "normal_lpdf(y, a + b * x, sigma, by=row)"
    (own,) = side_by_side([POSTSUM, "loo", *files, terms, "--data", table, "--json"])
    ratio = f"{own.seconds / stored.seconds:.1f} times as long"
    row("`loo` of 100,000, from an expression", own, {"stored": stored}, ratio)
    factors = ["--log-prior", "normal_lpdf(a, 0, 1)", "--log-likelihood", "normal_lpdf(1, b, 1)"]
    wide = stan_files(WIDE)
    own, plain = side_by_side([POSTSUM, "sensitivity", *wide, *factors, "--json"], summarize(*wide))
    ratio = f"{own.seconds / plain.seconds:.2f} times as long"
    row("`sensitivity` of wide", own, {"summary": plain}, ratio)
