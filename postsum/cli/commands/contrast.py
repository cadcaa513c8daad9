from functools import partial
from typing import Annotated

from postsum.cli.job import ReportJob
from postsum.cli.options import option


def contrast(
    job: ReportJob,
    reference: Annotated[
        str | None, option("--reference", "Q", "Compare each of the others with Q.")
    ] = None,
    across: Annotated[
        str | None, option("--across", "DIM", "Pairs along one dimension, by name or position.")
    ] = None,
    measure: Annotated[
        str, option("--measure", "NAME", "difference (the default), ratio, odds-ratio or lift.")
    ] = "difference",
    rope: Annotated[
        str | None, option("--rope", "LO,HI", "Add the shares below, inside and above this range.")
    ] = None,
    rank: Annotated[
        bool, option("--rank", None, "Rank the quantities instead of pairing them.")
    ] = False,
    lower_is_better: Annotated[
        bool, option("--lower-is-better", None, "With --rank, the lowest is best.")
    ] = False,
) -> int:
    """Comparisons, computed within each draw.

    \b
    Examples:
      postsum contrast fit_*.csv 'p[1]' 'p[2]' --rope -0.05,0.05
      postsum contrast fit_*.csv p --reference 'p[1]' --measure odds-ratio
      postsum contrast fit_*.csv p --rank
    """
    from postsum.analyses.contrast import Comparison, contrast

    how = Comparison(reference, across, measure, rope, rank, lower_is_better)
    return job.report(partial(contrast, how=how))
