"""Simulated draws and paths that the tests share."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter

import postsum

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests/fixtures"
STAN = FIXTURES / "stan"
JUDGMENTS = sorted((ROOT / "sample_data").glob("judgments_?.csv"))
SCHOOL = ROOT / "sample_data/school.csv"
ODD_NAMES = ["a|b_c $1% & <i>[x]\\", "=1+1", "\x1b[31mred", "b:smile:c", "*[bold]*", "$x^2$"]
SHOWN_NAMES = [name.replace("\x1b", "\\x1b") for name in ODD_NAMES]


def generator(seed=0):
    return np.random.default_rng(seed)


def normal(seed=0, size=4000):
    return generator(seed).standard_normal(size)


def autoregressive(rho, shape, seed=0):
    """Standard normal series along the last axis."""
    noise = normal(seed, shape)
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise)


def as_csv(chains=4, **columns):
    frame = pl.DataFrame({name.replace("DOT_", "."): values for name, values in columns.items()})
    chain = np.repeat(np.arange(1, chains + 1), frame.height // chains)
    return frame.with_columns(pl.Series(".chain", chain)).write_csv()


def row(report):
    (only,) = report.rows
    return only


def codes(report):
    return {notice.code for notice in report.notices}


def contents(data, **options):
    """Each variable's draws as they were read: numbers, None for NaN, or class labels."""
    draws = postsum.load(data, **options)
    columns = {}
    for column, name in enumerate(draws.names.all):
        values = [None if value != value else value for value in draws.column(name).tolist()]
        if column in draws.text_columns:
            values = [None if code is None else draws.classes[int(code)] for code in values]
        columns[name] = values
    return columns
