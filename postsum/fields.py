"""The table of fields: what each column of a report means, and how a statistic is computed.

The help and the JSON Schema read it too, so nothing here imports NumPy.
"""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal, NamedTuple

from postsum.errors import chosen

if TYPE_CHECKING:
    from postsum.arrays import Array, Floats
    from postsum.engine.block import Block

Measure = Callable[["Block"], "Array"]
MAX_RHAT = 1.01
SENSITIVE = 0.05  # Kallioinen et al. (2024)


class Kind(Enum):
    """What sort of value a column holds, which settles its type and its rounding."""

    TEXT = auto()
    STATUS = auto()  # of a check
    COUNT = auto()
    ESTIMATE = auto()  # a place on the scale of its row
    END = auto()  # of an interval
    SPREAD = auto()  # a width on the scale of its row
    ERROR = auto()
    PROBABILITY = auto()  # a share of the draws
    BOUND = auto()  # on such a share
    MASS = auto()  # an exact probability
    LEVEL = auto()
    ESS = auto()
    RHAT = auto()
    RANK = auto()
    FIGURE = auto()  # any other number, to the field's significant digits
    PLAIN = auto()  # a number with no scale, shown in full


class Field(NamedTuple):
    """`label` heads it in a document, and `wording` names it in a sentence if that differs.

    A statistic has a `measure`, and perhaps the Monte Carlo `error` of that. `doubts` are the
    checks and notices that put it in doubt. A `key` tells apart rows of the same name.
    """

    kind: Kind
    label: str
    measure: Measure | None = None
    error: Measure | None = None
    doubts: tuple[str, ...] = ()
    wording: str = ""
    heading: str = ""  # in a terminal, where its name is too long
    digits: int = 3
    landmarks: tuple[float, ...] = ()  # values that rounding must not reach or cross
    is_key: bool = False
    is_for_people: bool = True
    is_monte_carlo: bool = False  # and so null for an exact table
    starts_panel: bool = False  # a good place to break a table that is too wide
    other_end: str = ""  # of the interval that it begins
    holds: Literal["", "names", "levels"] = ""  # text that --label can stand for

    @property
    def in_words(self) -> str:
        """`Expected loss` is `expected loss` in a sentence, and `SD` stays."""
        is_word = self.label[1:2].islower()
        return self.wording or (self.label[0].lower() + self.label[1:] if is_word else self.label)


def quantile(share: float) -> Field:
    return Field(
        Kind.ESTIMATE,
        f"{100 * share:g}%",
        lambda block: block.sample.quantile(share),
        lambda block: block.diagnostic(lambda mixing: mixing.mcse_quantile(share)),
        wording=f"{100 * share:g}% quantile",
    )


def share_where(test: Callable[["Floats"], "Array"], field: Field) -> Field:
    """The field, measured as the share of the draws that pass a test."""
    return field._replace(
        measure=lambda block: block.sample.expect(test(block.sample.values)),
        error=lambda block: block.like(test(block.raw.values)).mcse_mean,
    )


MEAN = Field(
    Kind.ESTIMATE,
    "Mean",
    lambda block: block.sample.mean,
    lambda block: block.mcse_mean,
    doubts=("heavy_tail",),
)
MEDIAN = quantile(0.5)._replace(label="Median", wording="")
SD = Field(
    Kind.SPREAD,
    "SD",
    lambda block: block.sample.sd,
    lambda block: block.diagnostic(lambda mixing: mixing.mcse_sd),
    doubts=("heavy_tail",),
)
_ERROR = Field(Kind.ERROR, "MCSE", is_monte_carlo=True)
_FACTOR = Field(Kind.FIGURE, "Bayes factor", wording="Bayes factor", digits=2, landmarks=(1,))
_ESS = Field(Kind.ESS, "ESS", is_monte_carlo=True)

# What --stats can ask of any quantity.
STATISTICS = {
    "mean": MEAN,
    "median": MEDIAN,
    "sd": SD,
    "mad": Field(Kind.SPREAD, "MAD", lambda block: block.sample.mad),
    "map": Field(
        Kind.ESTIMATE, "MAP", lambda block: block.mode[0], doubts=("multimodal",), wording="mode"
    ),
    "min": Field(Kind.ESTIMATE, "Min", lambda block: block.sample.minimum, wording="minimum"),
    "max": Field(Kind.ESTIMATE, "Max", lambda block: block.sample.maximum, wording="maximum"),
    "p_positive": share_where(
        lambda x: x > 0,
        Field(Kind.PROBABILITY, "P positive", wording="probability of being positive"),
    ),
    "p_negative": share_where(
        lambda x: x < 0,
        Field(Kind.PROBABILITY, "P negative", wording="probability of being negative"),
    ),
    "mcse_mean": _ERROR._replace(label="MCSE mean", measure=MEAN.error, starts_panel=True),
    "mcse_sd": _ERROR._replace(label="MCSE SD", measure=SD.error),
    "mcse_median": _ERROR._replace(label="MCSE median", measure=MEDIAN.error),
    "ess_bulk": _ESS._replace(
        label="ESS bulk", measure=lambda block: block.ess_bulk, doubts=("ess_bulk",)
    ),
    "ess_tail": _ESS._replace(
        label="ESS tail", measure=lambda block: block.ess_tail, doubts=("ess_tail",)
    ),
    "rhat": Field(
        Kind.RHAT,
        "R-hat",
        lambda block: block.rhat,
        doubts=("rhat",),
        landmarks=(MAX_RHAT,),
        is_monte_carlo=True,
    ),
    "pareto_k": Field(Kind.FIGURE, "Pareto k", lambda block: block.pareto_k(), digits=2),
}

# With those, every field that an analysis fills in itself.
FIELDS = STATISTICS | {
    "name": Field(Kind.TEXT, "Name", holds="names"),
    "label": Field(Kind.TEXT, "Label", is_for_people=False),
    "fit": Field(Kind.TEXT, "Fit", is_key=True),
    "variable": Field(Kind.TEXT, "Variable", holds="names"),
    "missing": Field(Kind.COUNT, "Missing"),
    "shift": Field(Kind.FIGURE, "Shift", digits=2),
    # Intervals
    "lower": Field(Kind.END, "Lower", wording="lower end", other_end="upper"),
    "upper": Field(Kind.END, "Upper", wording="upper end"),
    "level": Field(Kind.LEVEL, "Level", is_key=True),
    "method": Field(Kind.TEXT, "Method", is_for_people=False),
    "part": Field(Kind.COUNT, "Part", is_key=True),
    "mcse_lower": _ERROR._replace(label="MCSE lower"),
    "mcse_upper": _ERROR._replace(label="MCSE upper"),
    # Losses
    "estimate": Field(Kind.ESTIMATE, "Estimate"),
    "expected_loss": Field(Kind.FIGURE, "Expected loss"),
    # Events
    "probability": Field(Kind.PROBABILITY, "Probability"),
    "count": Field(Kind.COUNT, "Count", is_for_people=False),
    "draws": Field(Kind.COUNT, "Draws", is_for_people=False),
    "mcse": _ERROR,
    "probability_lower": Field(Kind.BOUND, "P lower", heading="prob._lower", is_monte_carlo=True),
    "probability_upper": Field(Kind.BOUND, "P upper", heading="prob._upper", is_monte_carlo=True),
    "quantity": Field(Kind.TEXT, "Quantity", holds="names", starts_panel=True),
    "prior_probability": Field(Kind.PROBABILITY, "Prior probability", starts_panel=True),
    "bayes_factor": _FACTOR,
    "bayes_factor_lower": _FACTOR._replace(
        label="BF lower", wording="Bayes factor's lower bound", heading="factor_lower"
    ),
    "bayes_factor_upper": _FACTOR._replace(
        label="BF upper", wording="Bayes factor's upper bound", heading="factor_upper"
    ),
    "bayes_factor_method": Field(Kind.TEXT, "Bayes factor method", heading="_by"),
    # Contrasts
    "a": Field(Kind.TEXT, "A", holds="names", is_for_people=False),
    "b": Field(Kind.TEXT, "B", holds="names", is_for_people=False),
    "p_greater": Field(Kind.PROBABILITY, "P greater", starts_panel=True),
    "p_less": Field(Kind.PROBABILITY, "P less"),
    "p_below": Field(Kind.PROBABILITY, "P below"),
    "p_inside": Field(Kind.PROBABILITY, "P inside"),
    "p_above": Field(Kind.PROBABILITY, "P above"),
    "p_best": Field(Kind.PROBABILITY, "P best", wording="probability of being best"),
    "expected_rank": Field(Kind.RANK, "Expected rank"),
    # Transformations and updates
    "at_means": Field(Kind.ESTIMATE, "At means", wording="value at the means"),
    "prior_mean": Field(Kind.ESTIMATE, "Mean before", wording="mean before the update"),
    "prior_sd": Field(Kind.SPREAD, "SD before", wording="SD before the update"),
    "prior": Field(Kind.MASS, "Prior", wording="prior probability", landmarks=(1,)),
    "likelihood": Field(Kind.FIGURE, "Likelihood"),
    "log_likelihood": Field(Kind.PLAIN, "Log likelihood", is_for_people=False),
    "posterior": Field(Kind.MASS, "Posterior", wording="posterior probability", landmarks=(1,)),
    # What the input holds
    "role": Field(Kind.TEXT, "Role"),
    "elements": Field(Kind.COUNT, "Elements"),
    "dimensions": Field(Kind.TEXT, "Dimensions"),
    "labels": Field(Kind.TEXT, "Labels"),
    # Cross-validation
    "elpd": Field(Kind.ESTIMATE, "ELPD", doubts=("unreliable_loo",)),
    "se": Field(Kind.SPREAD, "SE"),
    "p_loo": Field(Kind.SPREAD, "Effective parameters"),
    "elpd_diff": Field(Kind.ESTIMATE, "ELPD difference"),
    "se_diff": Field(Kind.SPREAD, "SE of difference"),
    "observations": Field(Kind.COUNT, "Observations", heading="obs."),
    "max_pareto_k": Field(Kind.FIGURE, "Largest Pareto k", heading="max_k", digits=2),
    "unreliable": Field(Kind.COUNT, "Unreliable"),
    # Sensitivity
    "prior_sensitivity": Field(
        Kind.FIGURE,
        "Prior sensitivity",
        doubts=("prior_sensitive", "prior_sensitivity"),
        digits=2,
        landmarks=(SENSITIVE,),
    ),
    "likelihood_sensitivity": Field(
        Kind.FIGURE,
        "Likelihood sensitivity",
        doubts=("likelihood_sensitivity",),
        digits=2,
        landmarks=(SENSITIVE,),
    ),
    "mean_weaker": Field(Kind.ESTIMATE, "Mean, weaker prior", doubts=("heavy_tail", "mean_weaker")),
    "mean_stronger": Field(
        Kind.ESTIMATE, "Mean, stronger prior", doubts=("heavy_tail", "mean_stronger")
    ),
    # Checks
    "status": Field(Kind.STATUS, "Status"),
    "value": Field(Kind.FIGURE, "Value", digits=2),
    "limit": Field(Kind.FIGURE, "Limit", digits=2),
    "worst": Field(Kind.TEXT, "Worst", holds="names"),
    "message": Field(Kind.TEXT, "Message", is_for_people=False),
}
PERCENTILE = r"q([0-9]+\.?[0-9]*)"


def statistic_named(name: str) -> Field | None:
    """From the table, or the quantile that a name such as `q2.5` asks for."""
    if (found := re.fullmatch(PERCENTILE, name)) and float(found[1]) <= 100:
        return quantile(round(float(found[1]) / 100, 14))
    return STATISTICS.get(name)


def field_named(name: str) -> Field:
    return statistic_named(name) or chosen(FIELDS | {"q2.5": MEDIAN}, name, "A field of --stats")
