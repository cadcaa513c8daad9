from functools import partial
from typing import Annotated

from postsum.cli.job import ReportJob
from postsum.cli.options import Save, option


def transform(
    job: ReportJob,
    apply: Annotated[
        str | None, option("--apply", "FUNCTION", "Wrap every quantity in a function.")
    ] = None,
    save: Save = None,
) -> int:
    """Derive quantities draw by draw, summarize them, and save them.

    \b
    Examples:
      postsum transform fit_*.csv 'odds = p / (1 - p)'
      postsum transform fit_*.csv 'b_*' --apply exp
      postsum transform fit_*.csv 'd = p[1] - p[2]' --save draws.parquet
    """
    from postsum.analyses.transform import transform

    return job.report(partial(transform, apply=apply, save=save is not None), save)
