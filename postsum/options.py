"""The groups of options that commands share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from postsum.declare import Options, Unfit, as_given, number, number_pair, option, path
from postsum.errors import PostsumError

if TYPE_CHECKING:
    from postsum.draws.names import FixedArray
    from postsum.quantities.glossary import Glossary

BASELINE, SHIFT = "baseline_", "shift"
_PER_INCH, _INCHES = {"in": 1, "cm": 2.54, "mm": 25.4}, (1, 100)
ROLES = ("chain", "draw", "weight", "log-weight", "count", "variable", "ignore")
# Neither quoted text nor a function names a field.
_FIELD_IN_RULE = re.compile(r""""[^"]*"|'[^']*'|([\w.]++)(?!\s*\()""")


def level(given: Any) -> float:
    """`0.95`, `95` and `95%` all mean 0.95. A bare `1` could be 1% or 100%, and is refused."""
    text = str(given).strip()
    value: float = number()(text.removesuffix("%"))
    share = round(value / 100, 14) if text.endswith("%") or value > 1 else value
    if not 0 < share < 1:
        raise Unfit("above 0 and below 1, written as 0.95, 95 or 95%")
    return share


@dataclass(frozen=True)
class Allowance:
    """A count, or a percentage of some total."""

    amount: float = 0
    is_percentage: bool = False

    def of(self, total: int) -> int:
        return int(round(self.amount * total / 100, 6) if self.is_percentage else self.amount)


def allowance(given: Any) -> Allowance:
    text = str(given).strip()
    try:
        if text.endswith("%"):
            return Allowance(number(0, 100)(text[:-1]), is_percentage=True)
        return Allowance(number(0, whole=True)(text))
    except Unfit:
        raise Unfit("a whole number from 0, or a share such as 1%") from None


def role_of(given: Any) -> tuple[str, str]:
    """A column's name may hold `=` itself."""
    column, role = given if isinstance(given, tuple) else str(given).rpartition("=")[::2]
    if column == "" or (role := str(role).strip().replace("_", "-")) not in ROLES:
        raise Unfit(f"COLUMN=ROLE, where ROLE is one of {', '.join(ROLES)}")
    return str(column).strip(), role


def _path_or_pairs(given: Any) -> Any:
    """A dict among the inputs would be taken for named fits."""
    return given.items() if isinstance(given, Mapping) else path(given)


def picture_size(given: Any) -> tuple[float, float]:
    """In inches, from `6,4`, `6x4` or `85x60mm`."""
    text = (given if isinstance(given, str) else ",".join(map(str, given))).strip().lower()
    unit = next((unit for unit in _PER_INCH if text.endswith(unit)), "in")
    try:
        sides = number_pair(text.replace(unit, "").replace("x", ","))
        width, height = (number(*_INCHES)(side / _PER_INCH[unit]) for side in sides)
    except Unfit:
        raise Unfit("a width and a height of 1 to 100 inches, as 6,4 or 85,60mm") from None
    return width, height


def source_of(field: str) -> str:
    """The field from which a baseline makes this one, if it does."""
    return "mean" if field == SHIFT else field.removeprefix(BASELINE)


class Selection(Options, group="Quantities"):
    quantities: Sequence[str] = option((), "QUANTITY", "", role="argument")
    match: Sequence[str] = option((), "REGEX", "Select the variables that match.")
    exclude: Sequence[str] = option((), "QUANTITY", "Leave these out, of the verdict too.")
    let: Sequence[str] = option((), "'NAME = EXPR'", "Define a name, and do not report it.")
    from_: Sequence[str] = option(
        (), "FILE", "Read quantities from a file, one to a line.", path, role="input"
    )
    at: Sequence[str] = option((), "X=VALUES", "Predictor values: x=0,1, x=0:1:0.25 or env=a,b.")
    data: Any = option(
        None, "FILE", "A table, or Stan's JSON data, to use in expressions.", as_given, role="input"
    )
    seed: int = option(0, "N", "For the _rng functions; 0 by default.", number(0, whole=True))

    data_arrays: Mapping[str, "FixedArray"] = {}  # `data`, once it is read
    unlisted: Sequence[str] = ()  # variables that the default selection leaves out
    judges_fit = False  # whether every variable is read for a verdict

    @property
    def is_default(self) -> bool:
        return not (self.quantities or self.match)


class Intervals(Options, group="Intervals"):
    levels: Sequence[float] = option(
        (0.95,), "0.95", "The interval's level: 0.9, 90 or 90%.", level, name="level", separator=","
    )
    method: str = option(
        "eti",
        "eti|hdi",
        "Equal-tailed (the default) or highest-density; `interval` also has hdr and simultaneous.",
    )


class CheckLimits(Options, group="What can be trusted"):
    max_rhat: float | None = option(None, "1.01", "The highest R-hat to trust.", number(1))
    min_ess: float = option(400, "400", "The least effective sample size, in all.", number(0))
    max_divergences: Allowance = option(
        Allowance(), "0", "The most divergences to accept: a count, or a share as 1%.", allowance
    )
    min_ebfmi: float = option(0.3, "0.3", "The least E-BFMI of any chain.", number(0))
    need: Sequence[str] = option(
        (), "CHECK", "Fail this check where the input cannot support it.", separator=","
    )
    superchains: int | None = option(
        None, "K", "Many short chains in K groups: use the nested R-hat.", number(2, whole=True)
    )
    skip_missing: bool = option(False, "", "Use the draws that are not NaN.")


class Gate(Options, group="Gates"):
    require: Sequence[str] = option(
        (), "RULE", "Exit 1 unless `check` passes and each row meets it: 'probability > 0.95'."
    )
    allow: Sequence[str] = option(
        (), "CODE", "A finding that fails no verdict, or all.", separator=","
    )
    baseline: str | None = option(
        None, "OLD.json", "Join an earlier report, adding baseline_* and shift.", path, role="input"
    )
    junit: str | None = option(
        None, "FILE", "Also write the checks and rules as JUnit XML.", path, role="output"
    )

    @property
    def gated_fields(self) -> list[str]:
        words = (word for rule in self.require for word in _FIELD_IN_RULE.findall(rule))
        return [source_of(word) for word in words if word]


class Output(Options, group="Output"):
    output: str | None = option(
        None,
        "FILE",
        "Write there; the extension picks the format.",
        path,
        short="-o",
        role="output",
    )
    digits: int | None = option(
        None, "N", "Significant digits, in formats for people.", number(1, 17, whole=True)
    )
    decimals: int | None = option(
        None, "N", "Decimal places, in formats for people.", number(0, 17, whole=True)
    )
    quiet: bool = option(
        False, "", "No notices or progress on standard error.", short="-q", role="shell"
    )

    histograms = False  # whether a terminal's table will show them

    def validate(self) -> None:
        super().validate()
        if self.decimals is not None:
            self.refuse(["digits"], "--decimals sets the rounding")


class Labels(Options, group="Output"):
    label: Sequence[Any] = option(
        (), "NAME=TEXT", "A name for people, of a row, array, dimension or level.", as_given
    )
    labels: Any = option(
        None,
        "FILE",
        "Many of them, as CSV with the columns name and label.",
        _path_or_pairs,
        role="input",
    )

    glossary: "Glossary"  # both, once they are read


class Saving(Options):
    save: str | None = option(
        None,
        "FILE",
        "Save the draws as .csv or .parquet; - writes CSV in place of the report.",
        path,
        role="output",
    )


class ReadOptions(Options, group="Reading"):
    pool: bool = option(False, "", "Join files that look like different fits.")
    warmup: Allowance = option(
        Allowance(),
        "N",
        "Draws to drop from the start of each chain, or a share as 25%.",
        allowance,
    )
    chains: int | None = option(
        None, "N", "Chains that are stacked with no chain column.", number(1, whole=True)
    )
    interleaved: bool = option(False, "", "With --chains, the rows take turns among the chains.")
    independent: bool = option(False, "", "The draws are no Markov chain, and have no order.")
    roles: Sequence[tuple[str, str]] = option(
        (),
        "COLUMN=ROLE",
        f"What a column is for: {', '.join(ROLES)}.",
        role_of,
        spelled="--role",
        takes_dict=True,
    )
    index_columns: Sequence[str] = option(
        (), "COLUMN", "An index column of a long file.", name="index"
    )
    group: str = option("posterior", "NAME", "The netCDF or Zarr group; posterior by default.")
    delimiter: str | None = option(None, "C", "The character between cells, or tab or space.")
    decimal: str | None = option(None, "C", "The decimal mark.")
    encoding: str = option("utf-8", "NAME", "The text encoding; UTF-8 by default.")
    header: bool | None = option(None, "", "Whether the first row holds names.")
    by_chain: bool | None = option(
        None, "", "Whether a dict's arrays are (chain, draw, ...).", role="python"
    )

    hypotheses = False  # whether the rows are hypotheses, so that no column is a key

    def validate(self) -> None:
        super().validate()
        if self.interleaved and self.chains is None:
            hint = "Add it, as in --chains 16."
            raise PostsumError("--interleaved needs the number of chains.", hint)
        for column, role in self.roles:
            if dict(self.roles)[column] != role or column in self.index_columns:
                raise PostsumError(f"The column {column} is given two roles.", "Give it one.")


class Load(ReadOptions, group="Reading"):
    threads: int | None = option(
        None, "N", "By default, the cores that the process may use.", number(1, 1024, whole=True)
    )


class Style(NamedTuple):
    """Without `digits`, `by_error` rounds to the Monte Carlo error, and otherwise to the spread."""

    digits: int | None = None
    by_error: bool = False
    width: int = 80
    unicode: bool = True
    colour: bool = False
    decimals: int | None = None
