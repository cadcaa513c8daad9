"""Simulated fits for the benchmarks, written as Stan CSV.

Of every twenty variables one mixes slowly, one is skewed and one is a count.
"""

import io
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.signal import lfilter

DATA = Path(os.environ.get("POSTSUM_BENCH_DATA", Path(__file__).parent / "data"))
SAMPLER = [
    "lp__",
    "accept_stat__",
    "stepsize__",
    "treedepth__",
    "n_leapfrog__",
    "divergent__",
    "energy__",
]
SETTINGS = """\
# stan_version_major = 2
# stan_version_minor = 39
# stan_version_patch = 0
# model = simulated_model
# method = sample (Default)
#   sample
#     num_samples = {draws}
#     num_warmup = 1000 (Default)
#     save_warmup = false (Default)
#     thin = 1 (Default)
#     algorithm = hmc (Default)
#       hmc
#         engine = nuts (Default)
#           nuts
#             max_depth = 10 (Default)
# id = {chain}
{header}
# Adaptation terminated
# Step size = 0.2
# Diagonal elements of inverse mass matrix:
# 1
"""
TIMING = """\
#
#  Elapsed Time: 1 seconds (Warm-up)
#                1 seconds (Sampling)
#                2 seconds (Total)
#
""".replace("#\n", "# \n")


class Shape(NamedTuple):
    name: str
    draws: int
    variables: int
    chains: int = 4
    kind: str = "mixed"


SMALL = Shape("small", 4_000, 20)
MID = Shape("mid", 4_000, 1_000)
WIDE = Shape("wide", 4_000, 10_000)
LONG = Shape("long", 1_000_000, 20)
HUGE = Shape("huge", 4_000, 100_000)


def autoregressive(random, rho, shape):
    """Standard normal series along the last axis, with autocorrelation `rho`."""
    noise = random.standard_normal(shape)
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise)


def one_chain(random, shape):
    """`(variable, draw)`, with the sampler's columns first."""
    draws = shape.draws // shape.chains
    values = autoregressive(random, 0.98 if shape.kind == "slow" else 0.2, (shape.variables, draws))
    values[2::20] = autoregressive(random, 0.95, values[2::20].shape)
    values[3::20] = np.exp(values[3::20])
    values[4::20] = random.poisson(3, values[4::20].shape)
    if shape.kind == "tied":
        values = np.rint(values)
    lp = -50 + 3 * autoregressive(random, 0.4, draws)
    steady = np.array([[0.2], [4], [15], [0]]) * np.ones(draws)
    energy = -lp + random.gamma(4, size=draws)
    return np.vstack([lp, random.uniform(0.6, 1, draws), steady, energy, values])


def csv_rows(rows):
    """With eight significant digits, as CmdStan writes them."""
    buffer = io.BytesIO()
    cells = pl.DataFrame({"cell": rows.ravel()}).select(pl.all().round_sig_figs(8))
    cells.write_csv(buffer, include_header=False, line_terminator=",")
    text = np.frombuffer(bytearray(buffer.getvalue().replace(b".0,", b",")), np.uint8)
    text[np.flatnonzero(text == ord(","))[rows.shape[1] - 1 :: rows.shape[1]]] = ord("\n")
    return text.tobytes()


def stan_files(shape, seed=0):
    """The fit's files, which are made on first use."""
    paths = [DATA / shape.name / f"chain_{chain}.csv" for chain in range(1, shape.chains + 1)]
    header = ",".join([*SAMPLER, "a", "b", *(f"x.{n}" for n in range(1, shape.variables - 1))])
    for chain, path in enumerate(paths, 1):
        if path.exists():
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = one_chain(np.random.default_rng([chain, shape.variables, seed]), shape).T
        with open(partial := path.with_suffix(".part"), "wb") as file:
            file.write(SETTINGS.format(draws=len(rows), chain=chain, header=header).encode())
            file.writelines(map(csv_rows, np.array_split(rows, 1 + rows.size // 2**22)))
            file.write(TIMING.encode())
        partial.rename(path)
    return [str(path) for path in paths]
