"""ArviZ's PSIS-LOO of Stan CSV files, read with polars, which is its fastest reader."""

import sys

import arviz
import numpy as np
import polars as pl

with open(sys.argv[1]) as file:
    columns = next(line for line in file if not line.startswith("#")).strip().split(",")
schema = dict.fromkeys(columns, pl.Float64)
chains = [pl.read_csv(path, comment_prefix="#", schema=schema) for path in sys.argv[1:]]
posterior = {name: np.array([chain[name] for chain in chains]) for name in ("a", "b", "sigma")}
terms = np.array([chain.select(pl.col("^log_lik.*$")).to_numpy() for chain in chains])
print(arviz.loo(arviz.from_dict({"posterior": posterior, "log_likelihood": {"y": terms}})))
