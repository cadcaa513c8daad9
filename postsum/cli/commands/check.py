from functools import partial
from typing import Annotated

from postsum.cli.job import ReportJob
from postsum.cli.options import option


def check(
    job: ReportJob,
    min_ess: Annotated[
        float | None, option("--min-ess", "N", "The least ESS in all; 100 a chain by default.")
    ] = None,
    min_ebfmi: Annotated[
        float, option("--min-ebfmi", "0.3", "The least E-BFMI of any chain.")
    ] = 0.3,
) -> int:
    """Can these draws be trusted? Exits 0 if so, and 1 if not.

    \b
    Examples:
      postsum check fit_*.csv
      postsum check fit_*.csv --exclude y_rep --junit checks.xml
      postsum check fit_*.csv --max-rhat 1.05 --min-ess 1000
    """
    from postsum.analyses.check import Limits, check

    return job.report(partial(check, limits=Limits(min_ess, min_ebfmi)))
