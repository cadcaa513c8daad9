"""ArviZ's full summary of Stan CSV files, read with polars, which is its fastest reader."""

import sys

import arviz
import numpy as np
import polars as pl

with open(sys.argv[1]) as file:
    columns = next(line for line in file if not line.startswith("#")).strip().split(",")
names = [name for name in columns if name == "lp__" or not name.endswith("__")]
schema = dict.fromkeys(columns, pl.Float64)
draws = [pl.read_csv(path, comment_prefix="#", schema=schema)[names] for path in sys.argv[1:]]
fit = arviz.from_dict({"posterior": {"x": np.array([chain.to_numpy() for chain in draws])}})
print(arviz.summary(fit, ci_prob=0.95, ci_kind="eti").to_json())
