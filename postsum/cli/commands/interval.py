from functools import partial

from postsum.cli.job import ReportJob


def interval(job: ReportJob) -> int:
    """Credible intervals, with their Monte Carlo error.

    \b
    Examples:
      postsum interval fit_*.csv sigma --level 50 --level 89
      postsum interval fit_*.csv sigma --method hdi
      postsum interval fit_*.csv p --method simultaneous
    """
    from postsum.analyses.interval import interval

    return job.report(partial(interval, levels=job.take_levels()))
