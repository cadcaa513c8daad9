from typing import Annotated

from postsum.cli.job import ReportJob
from postsum.cli.options import Texts, option


def prob(
    job: ReportJob,
    given: Annotated[
        Texts, option("--given", "EVENT", "Use only the draws in which it holds.")
    ] = None,
    classes: Annotated[
        bool, option("--classes", None, "A row for each value of each variable.")
    ] = False,
    prior_draws: Annotated[
        Texts, option("--prior-draws", "FILE", "Draws from the prior, for Bayes factors.")
    ] = None,
) -> int:
    """The posterior probability of events.

    \b
    Examples:
      postsum prob fit_*.csv 'p[2] < p[1]' '-0.1 < delta < 0.1'
      postsum prob fit_*.csv 'p[1] > 0.7' --given 'sigma < 1'
      postsum prob fit_*.csv 'delta == 0' --prior-draws prior.csv
      postsum prob fit_*.csv 'delta < 0' --require 'probability > 0.95'
    """
    from postsum.analyses.prob import prob
    from postsum.read.paths import expanded

    prior_files = expanded(prior_draws or ())
    job.inputs += prior_files
    return job.report(
        lambda fit, selection, settings: prob(
            fit,
            selection,
            settings,
            given or (),
            classes,
            job.open(prior_files) if prior_files else None,
        )
    )
