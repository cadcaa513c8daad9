"""The note in saved draws, which holds what a plain table cannot.

Parquet has it in its metadata. CSV has it in the first cell of a last column, or in format 1 in a
leading comment.
"""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from postsum.draws.draws import Draws, Run
from postsum.draws.names import FixedArray, Label, Names, StoredArray, element_name
from postsum.errors import PostsumError

SAVED_KEY = "postsum"
SAVED_COLUMN = ".postsum"
SAVED_PREFIX = f"# {SAVED_KEY}: "
SAVED_FORMAT = 2


class Saved(NamedTuple):
    """`labels` are those of the arrays whose names do not give them, and `beside` the columns that
    described a long file. `spelled` gives the name or class for each stand-in in a CSV file."""

    run: Run
    dimensions: Mapping[str, Label]
    labels: Mapping[str, Sequence[Label]] = {}
    beside: Mapping[str, FixedArray] = {}
    text: Sequence[str] = ()
    spelled: Mapping[str, str] = {}
    chains: Sequence[str] = ()

    def restored(self, names: Names) -> Names:
        """An array that has lost columns since, in other hands, is found from its names."""
        arrays = dict(names.given_arrays)
        for name, labels in self.labels.items():
            columns = [names.column_of.get(element_name(name, label), -1) for label in labels]
            if -1 not in columns:
                arrays[name] = StoredArray(columns, labels, self.dimensions.get(name, ()))
        beside = {name: partial(_same, array) for name, array in self.beside.items()}
        extras = names.extras._replace(beside={**beside, **names.extras.beside})
        return Names(names.all, names.dimensions, arrays, extras)


def _same(array: FixedArray) -> FixedArray:
    return array


def note_of(draws: Draws, spelled: Mapping[str, str] = {}) -> str:
    names = draws.names
    by_name = Names(names.all, names.dimensions)
    labels = {
        name: list(array.labels)
        for name, array in names.given_arrays.items()
        if name not in by_name.array_columns or by_name.array(name).labels != list(array.labels)
    }
    beside = {name: extra() for name, extra in names.extras.beside.items()}
    parts = {
        "dimensions": names.dimensions,
        "labels": labels,
        "beside": {n: _fixed_as_json(a) for n, a in beside.items() if isinstance(a, FixedArray)},
        "text": [names.all[column] for column in sorted(draws.text_columns)],
        "spelled": spelled,
        "chains": () if draws.chain_numbers_are_own else draws.chain_labels,
    }
    facts = {**draws.run._asdict(), **parts}
    said = {name: value for name, value in facts.items() if value and name != "from_sampler"}
    return json.dumps({"format": SAVED_FORMAT, **said}, separators=(",", ":"))


def _fixed_as_json(array: FixedArray) -> dict[str, Any]:
    values = [value if np.isfinite(value) else repr(value) for value in array.values.tolist()]
    facts = {"values": values, "labels": list(array.labels), "truths": list(array.truths.items())}
    return array._asdict() | facts


def _texts(items: Any) -> Label:
    return tuple(map(str, items))


def _fixed_from_json(facts: Any) -> FixedArray:
    values, labels = np.array(facts["values"], float), list(map(_texts, facts["labels"]))
    classes = None if facts["classes"] is None else _texts(facts["classes"])
    codes = [] if classes is None else values[~np.isnan(values)].tolist()
    if values.shape != (len(labels),) or not set(codes) <= set(range(len(classes or ()))):
        raise ValueError("the values do not fit")
    truths = {float(value): str(word) for value, word in facts["truths"]}
    return FixedArray(values, labels, _texts(facts["dimensions"]), classes, truths)


def parse_note(text: str, label: str) -> Saved:
    """Any format so far: a later one only has more facts."""
    try:
        facts, _ = json.JSONDecoder().raw_decode(text)
        if facts["format"] > SAVED_FORMAT:
            raise PostsumError(f"{label} was saved by a newer postsum.", "Upgrade postsum.")
        run = Run(
            warmup_dropped=abs(int(facts.get("warmup_dropped", 0))),
            approximation=str(facts.get("approximation") or "") or None,
            incomplete=_texts(facts.get("incomplete", ())),
            max_depth=int(facts.get("max_depth") or 0) or None,
            has_settings=bool(facts.get("has_settings")),
            independent=bool(facts.get("independent")),
        )
        return Saved(
            run,
            {name: _texts(axes) for name, axes in facts.get("dimensions", {}).items()},
            {name: list(map(_texts, labels)) for name, labels in facts.get("labels", {}).items()},
            {name: _fixed_from_json(array) for name, array in facts.get("beside", {}).items()},
            _texts(facts.get("text", ())),
            {stand_in: str(word) for stand_in, word in facts.get("spelled", {}).items()},
            _texts(facts.get("chains", ())),
        )
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as e:
        raise PostsumError(
            f"The note that postsum saved in {label} is damaged.", "Save the draws again."
        ) from e
