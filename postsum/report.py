"""The result of an analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from postsum.arrays import Array, Floats

SCHEMA_VERSION = 1
COUNT_FIELDS = frozenset(["count", "draws", "part", "missing"])


class Notice(NamedTuple):
    """`names` are the rows that it is about; it is empty for a fact about the whole run."""

    code: str
    names: Sequence[str]
    message: str
    divergences: int = 0


class Input(NamedTuple):
    files: Sequence[str]
    chains: int
    draws: int
    warmup_dropped: int
    weighted: bool


class Requirement(NamedTuple):
    """`blocked_by` holds the notices that fail the rule, whatever the rows say."""

    rule: str
    passed: bool
    failed: Sequence[str]
    blocked_by: Sequence[str] = ()


@dataclass(repr=False, eq=False)
class Report:
    """Rows of results, kept by column: floats, where NaN is null, or objects for text.

    `aids` are further columns that only guide a display, and `plausible` gives a field's range
    within two Monte Carlo errors.
    """

    command: str
    input: Input
    columns: dict[str, Array]
    notices: list[Notice] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    requirements: list[Requirement] = field(default_factory=list)
    exact: bool = False
    aids: dict[str, Array] = field(default_factory=dict)
    plausible: dict[str, tuple[Floats, Floats]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns["name"])

    def __repr__(self) -> str:
        return f"<postsum {self.command} report: {len(self)} rows of {', '.join(self.columns)}>"

    @property
    def passed(self) -> bool:
        """False if a check or a requirement failed."""
        has_failed_check = self.command == "check" and "fail" in self.columns["status"]
        return not has_failed_check and all(rule.passed for rule in self.requirements)

    @property
    def rows(self) -> list[dict[str, Any]]:
        return self.to_polars().to_dicts()

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame([_series(name, values) for name, values in self.columns.items()])


def _series(name: str, values: Array) -> pl.Series:
    if values.dtype == object:
        return pl.Series(name, values.tolist(), pl.String)
    series = pl.Series(name, np.where(np.isfinite(values), values + 0.0, np.nan), nan_to_null=True)
    return series.cast(pl.Int64) if name.removeprefix("baseline_") in COUNT_FIELDS else series


def text_column(values: Sequence[str | None]) -> Array:
    return np.array(values, object)
