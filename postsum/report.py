"""The result of an analysis: typed columns, and the findings about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from postsum.arrays import Array, Bools, Floats
from postsum.fields import Field, Kind
from postsum.findings import Finding, Notice, notices_of
from postsum.text import listed

SCHEMA_VERSION = 1


class Input(NamedTuple):
    """How the input was read. `roles` has each column that was consumed, `dropped` each kind of
    line that is no draw, and `dimensions` those of the arrays that the report uses."""

    files: Sequence[str]
    chains: int
    draws: int
    warmup_dropped: int
    weighted: bool
    independent: bool = False
    producer: str | None = None
    roles: Mapping[str, str] = {}
    dimensions: Mapping[str, Sequence[str]] = {}
    dropped: Sequence[Mapping[str, Any]] = ()
    left_out: Mapping[str, str] = {}
    remarks: Sequence[str] = ()
    fits: Mapping[str, "Input"] = {}

    def as_dict(self) -> dict[str, Any]:
        facts = self._asdict()
        fits = {name: fit.as_dict() for name, fit in facts.pop("fits").items()}
        return facts | {"fits": fits} if fits else facts

    @classmethod
    def of_fits(cls, fits: Mapping[str, "Input"]) -> "Input":
        """Named fits are given in total, and each on its own."""
        parts = fits.values()
        return fits.get("") or cls(
            [file for part in parts for file in part.files],
            sum(part.chains for part in parts),
            sum(part.draws for part in parts),
            sum(part.warmup_dropped for part in parts),
            any(part.weighted for part in parts),
            fits=fits,
        )


class Requirement(NamedTuple):
    """`blocked_by` holds the notices that fail the rule, whatever the rows say."""

    rule: str
    passed: bool
    failed: Sequence[str]
    blocked_by: Sequence[str] = ()

    @property
    def verdict(self) -> str:
        parts = [f"Requirement {'met' if self.passed else 'not met'}: {self.rule}"]
        if self.failed:
            parts.append(f"it fails for {listed(self.failed)}")
        if self.blocked_by:
            codes = ", ".join(self.blocked_by)
            parts.append(f"the draws cannot be trusted ({codes}; --allow overrides that)")
        return "; ".join(parts) + "."


class Basis(NamedTuple):
    """What each figure of a column rests on: its row's spread, and the real and effective draws."""

    spread: Floats
    draws: Floats
    ess: Floats
    least_ess: Floats


class Column(NamedTuple):
    """Floats, where NaN is null, or objects for text.

    `plausible` is each figure's range within two Monte Carlo errors. --stats keeps a column that
    `follows` one that it keeps.
    """

    field: Field
    values: Array
    basis: Basis | None = None
    plausible: tuple[Floats, Floats] | None = None
    follows: str | None = None
    logs: Floats | None = None  # of values that may be past the range of a float
    landmarks: Sequence[float | Floats] = ()  # besides its field's, such as a rule's threshold
    kinds: Sequence[Kind] = ()  # where each row has its own
    labels: Sequence[str | None] = ()  # what people see in place of its text

    @property
    def is_text(self) -> bool:
        return self.field.kind in (Kind.TEXT, Kind.STATUS)

    def shown_if(self, is_shown: bool) -> "Column":
        return self._replace(field=self.field._replace(is_for_people=is_shown))


class Clause(NamedTuple):
    """Part of a row's sentence, in which `{median}` is that column and `{interval}` the interval.

    It is said of the `rows` that it is for, and where the column that it `needs` is not null.
    """

    text: str
    needs: str = "name"
    rows: Bools | None = None


class Note(NamedTuple):
    """A sentence beneath the rows. Each `{}` is one of `figures`: a column of a single row."""

    text: str
    figures: Sequence[Column] = ()


@dataclass(repr=False, eq=False)
class Report:
    """Rows of results, kept by column. It is true unless a check or a requirement failed.

    `intervals` names the interval of each row, and `condition` is what all the rows are given.
    """

    command: str
    input: Input
    columns: dict[str, Column]
    findings: list[Finding] = field(default_factory=list)
    checks: list[Finding] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    wording: list[Clause] = field(default_factory=list)
    intervals: Sequence[str] = ()
    landmarks: Sequence[float] = ()  # on the scale of the rows, such as a ratio's parity
    basis: Basis | None = None  # for further columns on the scale of the rows
    histograms: Floats | None = None
    dimensions: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of its arrays
    joins_interval: bool = False  # whether people see the two ends as one column
    condition: str = ""
    exact: bool = False

    def __len__(self) -> int:
        return len(self["name"])

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, name: str) -> Array:
        return self.columns[name].values

    def __repr__(self) -> str:
        return f"<postsum {self.command} report: {len(self)} rows of {', '.join(self.columns)}>"

    @property
    def passed(self) -> bool:
        has_failed_check = any(check.status == "fail" for check in self.checks)
        return not has_failed_check and all(rule.passed for rule in self.requirements)

    @property
    def notices(self) -> list[Notice]:
        return notices_of(self.findings)

    @property
    def rows(self) -> list[dict[str, Any]]:
        return self.to_polars().to_dicts()

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame([_series(name, column) for name, column in self.columns.items()])

    def add(self, name: str, column: Column) -> None:
        """A name that is taken gets a `_`, so that neither column is lost."""
        while name in self.columns:
            name += "_"
        self.columns[name] = column


def _series(name: str, column: Column) -> pl.Series:
    values = column.values
    if column.is_text:
        return pl.Series(name, values.tolist(), pl.String)
    # Given an array, polars would import numpy.ma, which takes longer than a small job's figures.
    cells = (values + 0.0).astype(object)
    cells[~np.isfinite(values)] = None
    series = pl.Series(name, cells.tolist(), pl.Float64)
    return series.cast(pl.Int64) if column.field.kind is Kind.COUNT else series


def text_column(values: Sequence[str | None]) -> Array:
    return np.array(values, object)
