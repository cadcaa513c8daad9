"""For `loo` and `sensitivity`: where a log density is stored, and which draws they can reweight."""

import numpy as np

from postsum.arrays import Floats
from postsum.draws.draws import Draws
from postsum.draws.names import Names
from postsum.errors import PostsumError
from postsum.expressions.quantity import Quantity
from postsum.text import counted

# The variable that Stan's users write, and the group that ArviZ does.
LOG_LIKELIHOOD = "log_lik", "log_likelihood"
LOG_PRIOR = "lprior", "log_prior"


def stored_as(names: Names, variable: str, group: str) -> list[str]:
    """The variable if the fit has it, or else those of the group."""
    return [variable] if variable in names else names.members(group)


def check_density(quantity: Quantity, text: str) -> None:
    if quantity.is_event or quantity.traits.is_random:
        raise PostsumError(
            f"'{text}' is {'an event' if quantity.is_event else 'simulated'}, not a log density.",
            "Use a function that ends in _lpdf or _lpmf.",
        )


def check_draws(draws: Draws, command: str) -> None:
    """Importance ratios are taken against the posterior, so the draws must come from it."""
    if draws.exact:
        raise PostsumError(
            f"{command} needs draws, and this is a table of exact probabilities.",
            "Use `postsum update` on the table, with another prior or other data.",
        )
    if draws.log_weights is not None and np.ptp(draws.log_weights) != 0:
        raise PostsumError(
            f"These draws are weighted, and {command} cannot tell how far to trust weights upon "
            "weights.",
            "Sample the model with all its data by MCMC.",
        )
    if draws.run.approximation:
        raise PostsumError(
            f"These draws come from an approximation ({draws.run.approximation}), and {command} "
            "reweights their tails, which it gets wrong.",
            "Sample the model by MCMC.",
        )


def not_finite(what: str, values: Floats, cure: str) -> PostsumError:
    is_bad = ~np.isfinite(values)
    kind = "NaN" if np.isnan(values).any() else "infinite"
    return PostsumError(
        f"{what} is {kind} in {counted(int(is_bad.sum()), 'draw')} of {len(values):,}, and no draw "
        "from a posterior can be.",
        f"Look for an overflow, a missing value or a value out of range. {cure}",
    )
