from functools import partial
from typing import Annotated

from postsum.cli.job import ReportJob
from postsum.cli.options import Texts, option

_STATS = (
    "The fields to show: mean median sd mad map min max lower upper level method p_positive "
    "p_negative mcse_mean mcse_sd mcse_median ess_bulk ess_tail rhat pareto_k, or q2.5 and so on."
)
_LOSS = "Add the estimate that minimizes squared, absolute, zero-one or linear:UNDER,OVER loss."


def summarize(
    job: ReportJob,
    stats: Annotated[Texts, option("--stats", "A,B,C", _STATS)] = None,
    loss: Annotated[str | None, option("--loss", "LOSS", _LOSS)] = None,
) -> int:
    """Centre, spread, interval and diagnostics.

    \b
    Examples:
      postsum summarize fit_*.csv
      postsum summarize fit_*.csv 'b_*' 'odds = p[1] / (1 - p[1])' --json
      postsum summarize draws.parquet sigma --stats map,q5,q95
    """
    from postsum.analyses.summarize import summarize

    return job.report(partial(summarize, stats=stats or (), loss=loss))
