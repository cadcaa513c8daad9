"""Each command, declared once as a request: its options, and its help as the docstring.

The command `x` is done by `postsum.analyses.x.x(fit, request)`. Nothing here imports NumPy.
"""

from collections.abc import Sequence
from typing import Any

from postsum.declare import Options, as_given, number, number_pair, option
from postsum.errors import PostsumError, chosen
from postsum.fields import STATISTICS, field_named
from postsum.options import (
    BASELINE,
    CheckLimits,
    Gate,
    Intervals,
    Labels,
    Load,
    Output,
    Saving,
    Selection,
    picture_size,
)


class Tabular(Options, group="Output"):
    stats: Sequence[str] = option(
        (),
        "A,B,C",
        f"Fields: the command's own, interval, {' '.join(STATISTICS)}, or q2.5 and so on.",
        separator=",",
    )
    tidy: bool = option(False, "", "Add a field for the variable, and one for each dimension.")
    format: str | None = option(
        None, "NAME", "table (the default), json, jsonl, csv, markdown, latex, html or text."
    )
    json: bool = option(False, "", "The same as --format json.", role="shell")

    joins_interval = False

    def validate(self) -> None:
        super().validate()
        if "interval" in self.stats:
            at, self.joins_interval = self.stats.index("interval"), True
            others = [name for name in self.stats if name != "interval"]
            self.stats = (*others[:at], "lower", "upper", *others[at:])
        if self.json and self.format not in (None, "json"):
            message = f"--json and --format {self.format} cannot be combined."
            raise PostsumError(message, "Choose one.")
        self.format = "json" if self.json else self.format


class Request(Selection, CheckLimits, Output, Labels, Load):
    """What every command that computes on draws takes."""

    @property
    def command(self) -> str:
        return type(self).__name__.lower()

    @property
    def gives_verdict(self) -> bool:
        return False

    def validate(self) -> None:
        super().validate()
        if not self.gives_verdict:
            self.refuse(["need"], "it goes with `check` or --require")

    def validate_named_fits(self) -> None:
        """Refuse what can be done for only one fit at a time."""

    @property
    def other_fits(self) -> list[tuple[str, Any, str]]:
        """Further draws to open, each for the argument of that name, and their preferred group."""
        return []


class Reporting(Gate, Tabular, Request):
    """A command whose result is rows."""

    has_named_columns = False  # whether quantities become columns, which --stats may then pick

    @property
    def gives_verdict(self) -> bool:
        return bool(self.require)

    def validate(self) -> None:
        super().validate()
        self.judges_fit = bool(self.require) and "all" not in self.allow
        for name in () if self.has_named_columns else self.stats:
            field_named(name.removeprefix(BASELINE))


class OneLevel(Intervals):
    @property
    def level(self) -> float:
        return self.levels[0]

    def validate(self) -> None:
        super().validate()
        if len(self.levels) != 1:
            hint = "Use `postsum interval` for several levels."
            raise PostsumError("--level takes one level here.", hint)


class Estimating(OneLevel, Reporting):
    """A command whose rows may have an interval."""


class Summarize(Estimating):
    """Centre, spread, interval and diagnostics.

    postsum summarize fit_*.csv
    postsum summarize fit_*.csv 'b_*' 'odds = p[1] / (1 - p[1])' --json
    postsum summarize draws.parquet sigma --stats map,q5,q95
    """

    loss: str | None = option(
        None,
        "LOSS",
        "Add the estimate that minimizes squared, absolute, zero-one or linear:UNDER,OVER loss.",
    )


class Interval(Intervals, Reporting):
    """Credible intervals, with their Monte Carlo error.

    postsum interval fit_*.csv sigma --level 50 --level 89
    postsum interval fit_*.csv sigma --method hdi
    postsum interval fit_*.csv p --method simultaneous
    """


class Prob(Estimating):
    """The posterior probability of events.

    postsum prob fit_*.csv 'p[2] < p[1]' '-0.1 < delta < 0.1'
    postsum prob fit_*.csv 'p[1] > 0.7' --given 'sigma < 1'
    postsum prob fit_*.csv 'delta == 0' --prior-draws prior.csv
    postsum prob brms.csv 'b_x == 0' --prior-of b_x=prior_b
    postsum prob fit_*.csv 'delta < 0' --require 'probability > 0.95'
    """

    given: Sequence[str] = option((), "EVENT", "Use only the draws in which it holds.")
    classes: bool = option(False, "", "A row for each value of each variable.")
    prior_draws: Sequence[Any] = option(
        (), "FILE", "Draws from the prior, for Bayes factors.", as_given, role="input"
    )
    prior_of: Sequence[str] = option(
        (), "NAME=PRIOR", "Take a variable's prior draws from another variable of the input."
    )

    def validate(self) -> None:
        super().validate()
        if self.prior_of and len(self.prior_draws):
            raise PostsumError(
                "--prior-of and --prior-draws each give the prior.",
                "--prior-of takes it from the input itself: leave out --prior-draws.",
            )

    def validate_named_fits(self) -> None:
        self.refuse(["prior_of"], "it takes one fit at a time")

    @property
    def other_fits(self) -> list[tuple[str, Any, str]]:
        given = self.prior_draws
        return [("prior_draws", given if given[1:] else given[0], "prior")] if given else []


def _check_rope(rope: tuple[float, float] | None) -> None:
    if rope and rope[0] > rope[1]:
        raise PostsumError("--rope has its ends the wrong way round.", "Put the lower first.")


class Contrast(Estimating):
    """Comparisons, computed within each draw.

    postsum contrast fit_*.csv 'p[1]' 'p[2]' --rope -0.05,0.05
    postsum contrast fit_*.csv p --reference 'p[1]' --measure odds-ratio
    postsum contrast fit_*.csv p --rank
    postsum contrast ab.nc rate --across variant --reference control
    """

    reference: str | None = option(None, "Q", "Compare the others with Q; with --across, a label.")
    across: str | None = option(None, "DIM", "Compare along one dimension, by name or position.")
    measure: str = option(
        "difference", "NAME", "difference (the default), ratio, odds-ratio or lift."
    )
    rope: tuple[float, float] | None = option(
        None, "LO,HI", "Add the shares below, inside and above this range.", number_pair
    )
    rank: bool = option(False, "", "Rank the quantities instead of pairing them.")
    lower_is_better: bool = option(False, "", "With --rank, the lowest is best.")

    unlisted = ("lp__",)

    def validate(self) -> None:
        super().validate()
        if self.rank:
            paired = ("reference", "measure", "rope", "levels", "method")
            self.refuse(paired, "--rank compares all the quantities at once, with no interval")
        else:
            self.refuse(["lower_is_better"], "it goes with --rank")
        _check_rope(self.rope)


class Transform(Saving, Estimating):
    """Derive quantities draw by draw, summarize them, and save them.

    postsum transform fit_*.csv 'odds = p / (1 - p)'
    postsum transform fit_*.csv 'b_*' --apply exp
    postsum transform fit_*.csv 'd = p[1] - p[2]' --save draws.parquet
    """

    apply: str | None = option(None, "FUNCTION", "Wrap every quantity in a function.")

    def validate_named_fits(self) -> None:
        self.refuse(["save"], "a file holds one fit, so save each named fit on its own")


class Update(Saving, Estimating):
    """Bayes' rule: reweight hypotheses or draws by a likelihood.

    postsum update school.csv --prior prior --likelihood trousers
    postsum update grid.csv --prior 1 --likelihood theta --save after.csv
    postsum update fit_*.csv p --log-likelihood 'binomial_lpmf(7, 10, p[1])'
    """

    likelihood: Sequence[str] = option((), "EXPR", "The likelihood of the new data in each row.")
    log_likelihood: Sequence[str] = option((), "EXPR", "Its log, which cannot underflow.")
    prior: str | None = option(None, "EXPR", "Each row's prior mass, if the rows are hypotheses.")

    has_named_columns = True

    def validate(self) -> None:
        super().validate()
        self.hypotheses = self.prior is not None
        if bool(self.likelihood) == bool(self.log_likelihood):
            raise PostsumError(
                "update needs either --likelihood or --log-likelihood.",
                "For example: --log-likelihood 'binomial_lpmf(7, 10, theta)'.",
            )

    def validate_named_fits(self) -> None:
        raise PostsumError(
            "update takes one fit, with no name.",
            "Update each fit with --save, and then name the saved files to compare them.",
        )


class Loo(Reporting):
    """Which fit predicts better? Leave-one-out cross-validation, from the draws alone.

    postsum loo fit_*.csv
    postsum loo line='line_*.csv' curve=curve.nc
    postsum loo fit_*.csv --data trials.csv 'normal_lpdf(y, a + b * x, sigma, by=row)'
    """

    pointwise: bool = option(False, "", "A row for each observation.")

    def validate(self) -> None:
        super().validate()
        self.refuse(["at"], "the observations are predicted as they are")
        if not self.pointwise:
            self.refuse(["tidy"], "it goes with --pointwise")


class Sensitivity(Reporting):
    """Does the prior matter? How far quantities move as the prior is raised to a power.

    postsum sensitivity fit_*.csv 'b_*'
    postsum sensitivity fit_*.csv 'odds = exp(b)' --log-prior 'normal_lpdf(b, 0, 1)'
    """

    log_prior: Sequence[str] = option((), "EXPR", "By default lprior, or the group log_prior.")
    log_likelihood: Sequence[str] = option(
        (), "EXPR", "By default log_lik, or the group log_likelihood."
    )

    unlisted = ("lp__", "lprior", "log_lik")


class Check(Reporting):
    """Can these draws be trusted? Exits 0 if so, and 1 if not.

    postsum check fit_*.csv
    postsum check fit_*.csv --exclude y_rep --junit checks.xml
    postsum check fit_*.csv --max-rhat 1.05 --min-ess 1000
    """

    @property
    def gives_verdict(self) -> bool:
        return True

    def validate(self) -> None:
        super().validate()
        self.refuse(["tidy"], "the rows are checks")


_ARRANGING, _GUIDES = ("x", "color", "facet"), ("line", "rope")
_PLOT_OPTIONS = {  # the options that each kind of plot has a use for
    "density": ("color", "facet", *_GUIDES),
    "forest": (*_ARRANGING, *_GUIDES),
    "trace": _GUIDES,
    "rank": (),
    "pairs": (),
    "ppc": ("facet", *_GUIDES),
}


class Plot(OneLevel, Request, group="Plot"):
    """Pictures, in the terminal or as PNG, SVG or PDF.

    postsum plot fit_*.csv sigma 'p[1] - p[2]' --rope -0.05,0.05
    postsum plot fit_*.csv p --kind forest -o p.svg
    postsum plot ab.nc sales --x date --color region -o sales.pdf
    postsum plot fit_*.csv y_rep y --data trials.csv --kind ppc
    postsum plot fit_*.csv mu 'log(tau)' --kind pairs
    """

    kind: str | None = option(
        None, "KIND", "density (the default), forest, trace, rank, pairs or ppc."
    )
    x: str | None = option(None, "DIM", "Estimates with their intervals along this dimension.")
    color: str | None = option(None, "DIM", "A colour for each level, or for each `variable`.")
    facet: str | None = option(None, "DIM", "A panel for each level.")
    line: Sequence[float] = option(
        (), "VALUE", "A reference line at this value.", number(-1e300, 1e300), separator=","
    )
    rope: tuple[float, float] | None = option(None, "LO,HI", "Shade this range.", number_pair)
    xlabel: str | None = option(None, "TEXT", "The label of the horizontal axis.")
    ylabel: str | None = option(None, "TEXT", "The label of the vertical axis.")
    title: str = option("", "TEXT", "A title above the plot.")
    size: tuple[float, float] | None = option(
        None, "W,H", "A picture's size in inches, or as 85,60mm.", picture_size
    )
    no_caption: bool = option(False, "", "Send the notes to standard error, and not the plot.")

    @property
    def arrangement(self) -> dict[str, str]:
        return {role: getattr(self, role) for role in _ARRANGING if getattr(self, role)}

    def validate(self) -> None:
        super().validate()
        _check_rope(self.rope)
        self.kind = self.kind or (None if self.x else "density")
        if self.kind is not None:
            useful = chosen(_PLOT_OPTIONS, self.kind, "--kind")
            unused = [name for name in (*_ARRANGING, *_GUIDES) if name not in useful]
            self.refuse(unused, f"--kind {self.kind} does not take it")


class Inspect(Reporting):
    """Show how the input is read: its columns' roles, arrays, dimensions and groups.

    postsum inspect fit.nc
    postsum inspect chain.txt --role 1=weight
    """

    def validate_named_fits(self) -> None:
        raise PostsumError("inspect takes one fit, with no name.", "Inspect each in turn.")


_WITHOUT_FIGURES = ("quantities", *Tabular.declared, *Output.declared, *Load.declared)
Inspect.declared = {name: Inspect.declared[name] for name in _WITHOUT_FIGURES}

COMMANDS: dict[str, type[Request]] = {
    request.__name__.lower(): request
    for request in (
        Summarize,
        Interval,
        Prob,
        Contrast,
        Transform,
        Update,
        Loo,
        Sensitivity,
        Check,
        Plot,
        Inspect,
    )
}
