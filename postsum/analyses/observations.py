"""The observations of `loo`: each fit's pointwise log likelihood, and how those of fits pair."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from postsum.analyses.log_densities import LOG_LIKELIHOOD, check_density, stored_as
from postsum.arrays import Floats, Ints
from postsum.commands import Loo
from postsum.draws.draws import Fit
from postsum.draws.names import SAME_VALUE, FixedArray, Names
from postsum.draws.several import blaming
from postsum.errors import PostsumError
from postsum.expressions.dimension import Dimension
from postsum.expressions.quantity import Quantity
from postsum.expressions.shape import Axes
from postsum.quantities.selection import Resolver
from postsum.text import listed

_EXAMPLE = "'normal_lpdf(y, a + b * x, sigma, by=row)'"


class Observations(NamedTuple):
    """One fit, not yet read. `observed` are the values, if the file says what they were."""

    fit: str
    resolver: Resolver
    log_likelihood: Quantity
    observed: Floats | None


def observations_of(fits: Mapping[str, Fit], request: Loo) -> list[Observations]:
    """A quantity that is defined under a fit's name is for that fit alone."""

    def is_variable(text: str) -> bool:
        return any(text in fit.names for fit in fits.values())

    targets = {text: text.partition("=")[0].strip(" `") for text in request.quantities}
    shared = [text for text in request.quantities if targets[text] not in fits]
    found = []
    for name, fit in fits.items():
        own = [text.partition("=")[2].strip() for text in targets if targets[text] == name]
        quantities = [_in_group(text, fit.names) for text in own or shared]
        exclude = [t for t in request.exclude if t in fit.names or not is_variable(t)]
        with blaming(name):
            own_request = request.replace(quantities=quantities, exclude=exclude)
            found.append(_observations(name, fit, own_request))
    return found


def _in_group(text: str, names: Names) -> str:
    """`y` is short for `log_likelihood.y`."""
    member = f"{LOG_LIKELIHOOD[1]}.{text}"
    return member if text not in names and names.find_extra(member) else text


def _observations(name: str, fit: Fit, request: Loo) -> Observations:
    observed = None
    if request.is_default:
        request = request.replace(quantities=[_default(fit.names)])
        observed = _observed(fit.names, request.quantities[0])
    resolver = Resolver(fit, request)
    quantity, *others = resolver.quantities
    if others:
        raise PostsumError(
            f"loo takes one log likelihood, not {len(others) + 1}.",
            "Add them, as in 'first + second', to leave out each observation of both together. "
            "For one fit's own, define it under that fit's name: 'one = ...'.",
        )
    check_density(quantity, quantity.text)
    if not quantity.size:
        raise PostsumError(
            f"--exclude leaves no observation of {quantity.text}.",
            "To pass a gate in spite of its draws, use --allow.",
        )
    if quantity.size == 1:
        raise PostsumError(
            f"'{quantity.text}' is a single value in each draw: it is summed already, so no "
            "observation can be left out.",
            f"Give a value for each observation. A log density sums unless it has by=row, as in "
            f"{_EXAMPLE}.",
        )
    if quantity.is_fixed:
        raise PostsumError(
            f"'{quantity.text}' is the same in every draw, so it is not the log likelihood.",
            f"Give the log density of the data under the parameters, as in {_EXAMPLE}.",
        )
    is_whole = observed is not None and len(observed) == quantity.size
    return Observations(name, resolver, quantity, observed if is_whole else None)


def _default(names: Names) -> str:
    found = stored_as(names, *LOG_LIKELIHOOD)
    if not found:
        raise PostsumError(
            "There is no pointwise log likelihood: no variable log_lik, and no group "
            "log_likelihood.",
            f"{names.nearest('log_lik')} Store it, as with pm.compute_log_likelihood(), or give it "
            f"after the files: {_EXAMPLE} with --data.".strip(),
        )
    if found[1:]:
        raise PostsumError(
            f"There are several observed variables: {listed(found, 8)}.",
            f"Name the one to predict after the files. If their observations go together, give "
            f"'{found[0]} + {found[1]}'.",
        )
    return found[0]


def _observed(names: Names, log_likelihood: str) -> Floats | None:
    data = names.extra("observed_data." + log_likelihood.partition(".")[2])
    density = names.extra(log_likelihood)
    is_pointwise = isinstance(data, FixedArray) and density and data.labels == density.labels
    return data.values if is_pointwise and isinstance(data, FixedArray) else None


def paired_rows(mine: Observations, theirs: Observations) -> Ints:
    """My row for each of theirs."""
    ours, others = mine.log_likelihood, theirs.log_likelihood
    rows = _paired_elements(ours.shape.own, others.shape.own)
    if rows is None:
        raise PostsumError(
            f"Fits {theirs.fit} and {mine.fit} do not have the same observations: {theirs.fit} has "
            f"{_described(others)}, and {mine.fit} has {_described(ours)}.",
            "Fit both to the same data. Observations pair by label, or by position if both are "
            "numbered.",
        )
    if mine.observed is not None and theirs.observed is not None:
        is_same = np.isclose(mine.observed[rows], theirs.observed, SAME_VALUE, 0, equal_nan=True)
        if not is_same.all():
            raise PostsumError(
                f"Fits {theirs.fit} and {mine.fit} do not have the same observations: their "
                f"observed_data differ at {others.name(int(is_same.argmin()))}.",
                "Fit both to the same data, in the same order and on the same scale. If only the "
                f"coding differs, say so by giving '{mine.fit} = {ours.text}'.",
            )
    return rows


def _described(quantity: Quantity) -> str:
    return f"{quantity.size:,} ({quantity.name(0)} to {quantity.name(quantity.size - 1)})"


def _paired_elements(mine: Axes, theirs: Axes) -> Ints | None:
    if (len(mine), mine.size) != (len(theirs), theirs.size):
        return None
    names, wanted = ([dimension.name for dimension in own.dimensions] for own in (mine, theirs))
    by_name = sorted(names) == sorted(set(wanted))
    table, positions = theirs.positions(), []
    for axis, dimension in enumerate(mine.dimensions):
        other = wanted.index(dimension.name) if by_name else axis
        if (found := _paired_labels(dimension, theirs.dimensions[other])) is None:
            return None
        positions.append(found[table[other]])
    elements = mine.find(np.array(positions))
    return elements if elements.min() >= 0 else None


def _paired_labels(mine: Dimension, theirs: Dimension) -> Ints | None:
    if len(mine) == len(theirs) and mine.is_consecutive and theirs.is_consecutive:
        return mine.pairing_order[np.argsort(theirs.pairing_order)]
    return mine.positions_of(theirs)
