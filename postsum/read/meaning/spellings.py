"""How people and samplers name the columns that may be bookkeeping."""

import re

# These names are keys wherever they hold a valid index, in a table of any length.
CHAIN_NAMES = ("chain", "chains")
DRAW_NAMES = ("draw", "iteration", "drawid", "iter", "iterations")


def _words(pattern: str) -> re.Pattern[str]:
    """In any letter case, with anything but a letter or digit at each space."""
    return re.compile(pattern.replace(" ", r"[\W_]?"), re.I)


_NUMBER = "( (id|idx|index|n|no|nr|num|number))?"
LIKE_CHAIN = _words(f" (mcmc )?(chain|walker|run|replicate|replica)s?{_NUMBER} ")
LIKE_DRAW = _words(
    f" (mcmc )?(draw|iter|iteration|it|step|sample|gen|generation|sim|sweep)s?{_NUMBER} "
)
LIKE_WEIGHT = _words(r" ((importance|sample|posterior) )?weights? |_frequency|multiplicity")
LIKE_LOG_WEIGHT = _words(r" (log|ln) (importance )?(w|wt|wgt|weight)s? ")
LIKE_LOG_DENSITY = _words(
    r" ((minus|neg|negative|m)? 2? (log|ln) (l|lkl|like?|likelihood|p|prob|probability|post"
    r"|posterior|density)s?|like|post|lp|chi2) "
)


def may_be_consumed(name: str) -> bool:
    """Whether the name leaves it to the values to say if the column is a variable."""
    patterns = (LIKE_CHAIN, LIKE_DRAW, LIKE_WEIGHT, LIKE_LOG_WEIGHT)
    return name.lower() in DRAW_NAMES or any(pattern.fullmatch(name) for pattern in patterns)


def is_log_density(name: str) -> bool:
    return bool(LIKE_LOG_DENSITY.fullmatch(name))
