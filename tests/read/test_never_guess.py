"""Two properties of the rules: no layout gives another answer, and no ordinary table is refused."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import postsum
from tests.support import generator

WORDS = st.text("bcdfghjkqxz", min_size=3, max_size=6)
NAMES = {
    "chain": st.sampled_from([".chain", "chain", "Chain", "walker", "run_id"]) | WORDS,
    "draw": st.sampled_from([".draw", "draw", "Iteration", "step"]) | WORDS,
    "weight": st.sampled_from(["weight", "weights"]),
}
ORDERS = {
    "chain by chain": ["chain", "draw", "label"],
    "interleaved": ["draw", "chain", "label"],
    "label by label": ["label", "chain", "draw"],
    "shuffled": None,
}
WRITERS = {
    "csv": lambda frame, path: frame.write_csv(path),
    "spaces": lambda frame, path: frame.write_csv(path, separator=" "),
    "parquet": lambda frame, path: frame.write_parquet(path),
}


@st.composite
def layouts(draw):
    """A table, the options that describe it, and the draws in it."""
    chains, length = draw(st.integers(2, 4)), draw(st.integers(20, 30))
    random = generator(draw(st.integers(0, 999)))
    labels = draw(st.sampled_from([[], ["a", "b[1]", "c"], [1, 2]]))
    values = random.normal(size=(chains, length, len(labels) or 1))
    weights = random.dirichlet(np.ones(chains * length)) if draw(st.booleans()) else None
    chain, number, label = (index.ravel() for index in np.indices(values.shape))
    columns = {"chain": chain + 1, "draw": 5 * number, "v": values.ravel()}
    columns |= {"label": np.array(labels)[label]} if labels else {}
    columns |= {} if weights is None else {"weight": weights[chain * length + number]}
    frame = pl.DataFrame(columns)
    order = ORDERS[draw(st.sampled_from(list(ORDERS)))]
    frame = (
        frame.sort([c for c in order if c in columns])
        if order
        else frame[random.permutation(len(frame))]
    )
    names = {"chain": draw(NAMES["chain"]), "draw": draw(NAMES["draw"]), "label": "y" + draw(WORDS)}
    names["weight"] = draw(NAMES["weight"])
    if (
        names["chain"].startswith(".")
        or names["draw"].startswith(".")
        or names["chain"] == names["draw"]
    ):
        names |= {"chain": ".chain", "draw": ".draw", "weight": ".log_weight"}
        frame = frame.with_columns(pl.col("^weight$").log())
    frame = frame.select(draw(st.permutations(frame.columns))).rename(names, strict=False)
    roles = {
        names[key]: key
        for key in ("chain", "draw", "weight")
        if key in columns and names[key][0] != "."
    }
    expected = {
        f"v[{label}]" if labels else "v": values[..., n] for n, label in enumerate(labels or [0])
    }
    return frame, roles, [names["label"]] * bool(labels), expected, weights


def settled(path, roles, index):
    """The draws, with each option that a refusal names added in its true form."""
    options = {"roles": {}, "index": []}
    while True:
        try:
            draws = postsum.load(path, **options)
        except postsum.PostsumError as error:
            named = set(re.findall(r"[\w.]+", f"{error}"))
            more = {"roles": dict(options["roles"]), "index": options["index"]}
            for column, role in roles.items():
                if "--role" in error.hint and (column in named or "COLUMN" in named):
                    more["roles"][column] = role
            more["index"] = index if "--index" in error.hint else more["index"]
            assert more != options, error
            options = more
            continue
        # Nothing tells a chain of no known name from an index. It is said so, and not pooled.
        said = [name for name in roles if draws.decisions.roles.get(name) == "index"]
        if not said:
            return draws
        options["roles"] |= {name: roles[name] for name in said}


@settings(max_examples=150)
@given(layouts(), st.sampled_from(list(WRITERS)))
def test_any_layout_gives_the_same_draws_or_names_the_option_that_does(
    tmp_path_factory, layout, writer
):
    frame, roles, index, expected, weights = layout
    WRITERS[writer](frame, path := tmp_path_factory.mktemp("layouts") / "draws")
    draws = settled(path, roles, index)
    chains, length = next(iter(expected.values())).shape
    assert draws.chain_lengths == (length,) * chains
    for name, values in expected.items():
        assert draws.column(name).tolist() == values.ravel().tolist()
    assert draws.weights is None if weights is None else draws.weights == pytest.approx(weights)


KINDS = {
    "normal": lambda random, rows: random.normal(size=rows),
    "positive": lambda random, rows: random.lognormal(size=rows),
    "count": lambda random, rows: random.poisson(random.choice([0.1, 1, 5, 1000]), rows),
    "die": lambda random, rows: random.integers(1, random.choice([3, 4, 7, rows]), rows),
    "flag": lambda random, rows: random.binomial(1, random.choice([0.02, 0.5, 0.9]), rows),
    "constant": lambda random, rows: np.full(rows, random.choice([0, 1, 1 / rows])),
    "class": lambda random, rows: random.choice(["cat", "dog", "eel"], rows),
}
ORDINARY = [
    "a",
    "mu",
    "n",
    "k",
    "y",
    "id",
    "state",
    "sample",
    "step",
    "run",
    "walker",
    "rep",
    "posterior",
    "logl",
    "size",
    "group",
]


@settings(max_examples=200)
@given(
    st.dictionaries(
        st.sampled_from(ORDINARY), st.sampled_from(list(KINDS)), min_size=1, max_size=6
    ),
    st.sampled_from([20, 21, 24, 60, 500]),
    st.integers(0, 10**6),
)
def test_an_ordinary_table_is_not_refused_and_loses_no_column(tmp_path_factory, kinds, rows, seed):
    random = generator(seed)
    frame = pl.DataFrame({name: KINDS[kind](random, rows) for name, kind in kinds.items()})
    frame.write_csv(path := tmp_path_factory.mktemp("ordinary") / "draws.csv")
    draws = postsum.load(path)
    assert (draws.names.all, draws.chain_lengths) == (frame.columns, (rows,))
    assert (draws.weights, draws.run.independent) == (None, False)
