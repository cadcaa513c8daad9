"""`--tidy`: each row's variable, and its label on each dimension, as fields of their own."""

from collections.abc import Sequence

import numpy as np

from postsum.draws.several import FIT
from postsum.expressions.quantity import Quantity, places_of
from postsum.fields import FIELDS, Field, Kind
from postsum.report import Column, text_column


def tidy_columns(names: Sequence[str], described: Quantity) -> dict[str, Column]:
    """For rows of these names. A dimension with the name of a field gets a `_`."""
    found = places_of(described, np.arange(described.size))
    place_of = dict(zip(described.names(), found, strict=True))
    places = [place_of[name] for name in names]
    variables = text_column([place.variable for place in places])
    columns = {"variable": Column(FIELDS["variable"], variables, follows="name")}
    for dimension in dict.fromkeys(name for place in places for name in place.labels):
        labels = text_column([place.labels.get(dimension) for place in places])
        name = dimension
        while (name in FIELDS and name != FIT) or name in columns:
            name += "_"
        columns[name] = Column(Field(Kind.TEXT, dimension, holds="levels"), labels, follows="name")
    return columns
