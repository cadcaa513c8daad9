from functools import partial
from typing import Annotated

from postsum.cli.job import ReportJob
from postsum.cli.options import Save, Texts, option


def update(
    job: ReportJob,
    likelihood: Annotated[
        Texts, option("--likelihood", "EXPR", "The likelihood of the new data in each row.")
    ] = None,
    log_likelihood: Annotated[
        Texts, option("--log-likelihood", "EXPR", "Its log, which cannot underflow.")
    ] = None,
    prior: Annotated[
        str | None, option("--prior", "EXPR", "Each row's prior mass, if the rows are hypotheses.")
    ] = None,
    save: Save = None,
) -> int:
    """Bayes' rule: reweight hypotheses or draws by a likelihood.

    \b
    Examples:
      postsum update school.csv --prior prior --likelihood trousers
      postsum update grid.csv --prior 1 --likelihood theta --save after.csv
      postsum update fit_*.csv p --log-likelihood 'binomial_lpmf(7, 10, p[1])'
    """
    from postsum.analyses.update import Evidence, update

    evidence = Evidence(likelihood or (), log_likelihood or (), prior)
    return job.report(partial(update, evidence=evidence, save=save is not None), save)
