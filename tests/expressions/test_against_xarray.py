"""Random chains of indexing, broadcasting and reductions, on random shapes, beside xarray."""

import numpy as np
import pytest
import xarray as xr
from scipy.special import logsumexp

from postsum.expressions.quantity import places_of
from tests.expressions.support import fit_of, quantity_of

DRAWS = 3
REDUCTIONS = {
    "sum({})": np.sum,
    "mean({})": np.mean,
    "min({})": np.min,
    "max({})": np.max,
    "median({})": np.median,
    "log_sum_exp({})": logsumexp,
    "var({})": lambda values, axis: np.var(values, axis, ddof=1),
    "sd({})": lambda values, axis: np.std(values, axis, ddof=1),
}


class Chain:
    """Each step gives an expression in the last one's name, and what xarray makes of it."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        sizes = [*random.integers(2, 5, 3), random.choice([3, 40])]
        labels = {
            "arm": [f"arm {n}" for n in range(sizes[0])],
            "day": [f"2025-01-{10 + 3 * n}" for n in range(sizes[1])],
            "dose": [str(0.5 + n) for n in range(sizes[2])],
            "unit": [str(n) for n in range(sizes[3])],
        }
        self.stored = {}
        names = list(random.permutation(list(labels))[: random.integers(1, 5)])
        self.value = self.new_array({str(name): labels[name] for name in names})
        self.statements, self.data = ["v0 = s0"], {}
        self.on_grid = set()

    def new_array(self, axes):
        values = self.random.normal(size=(DRAWS, *map(len, axes.values())))
        self.stored[f"s{len(self.stored)}"] = values, axes
        return xr.DataArray(values, axes, ("draw", *axes))

    @property
    def own(self):
        return [d for d in self.value.dims if d not in ("draw", *self.on_grid)]

    def pick(self, items, least=1):
        count = self.random.integers(least, len(items) + 1)
        return [items[place] for place in self.random.permutation(len(items))[:count]]

    def labels(self, dimension):
        return self.value[dimension].values.tolist()

    def index(self, last):
        parts, wanted = [], {}
        for dimension in self.pick([d for d in self.value.dims if d != "draw"]):
            labels = self.labels(dimension)
            low, high = sorted(self.random.integers(len(labels), size=2))
            is_range = self.random.random() < 0.5 and dimension in ("day", "dose", "unit")
            parts.append(f"{dimension}={labels[low]}" + f":{labels[high]}" * is_range)
            wanted[dimension] = labels[low : high + 1] if is_range else labels[low]
        return f"{last}[{', '.join(parts)}]", self.value.sel(wanted, drop=True)

    def broadcast(self, last):
        other = self.new_array({d: self.labels(d) for d in self.pick(self.own)})
        name = f"s{len(self.stored) - 1}"
        return f"{last} * {name} - {name}", self.value * other - other

    def against_a_level(self, last):
        (dimension, *_) = self.pick([d for d in self.value.dims if d != "draw"])
        label = self.labels(dimension)[-1]
        level = self.value.sel({dimension: label}, drop=True)
        return f"{last}[{dimension}={label}] - {last}", level - self.value

    def reduce(self, last):
        over = self.pick(self.own)
        kept = [d for d in self.own if d not in over]
        is_single = np.prod([self.value.sizes[d] for d in over]) == 1
        (form, function), *_ = self.pick(list(REDUCTIONS.items())[: 6 if is_single else None])
        by_kept = kept and self.random.random() < 0.5
        named = f"by=[{', '.join(kept)}]" if by_kept else f"over=[{', '.join(over)}]"
        return form.format(f"{last}, {named}"), self.value.reduce(function, over)

    def centre(self, last):
        over = self.pick(self.own)
        level = self.value.quantile(0.3, over).drop_vars("quantile")
        return f"{last} - quantile({last}, 0.3, over=[{', '.join(over)}])", self.value - level

    def run_along(self, last):
        ordered = [d for d in ("day", "unit", "z") if self.value.sizes.get(d, 0) > 1]
        if not ordered:
            return last, self.value
        (dimension, *_), function = self.pick(ordered), self.random.choice(["cumsum", "diff"])
        if dimension in self.on_grid and function == "diff" and self.value.sizes[dimension] < 3:
            function = "cumsum"
        return f"{function}({last}, over={dimension})", getattr(self.value, function)(dimension)

    def look_up(self, last):
        if self.data:
            return last, self.value
        (dimension, *_) = self.pick(self.own)
        self.data = {"key": self.random.choice(self.labels(dimension), 7).tolist()}
        key = xr.DataArray(self.data["key"], {"row": list("1234567")})
        return f"{last}[{dimension}=key]", self.value.sel({dimension: key}).drop_vars(dimension)

    def predict(self, last):
        if self.on_grid:
            return last, self.value
        self.on_grid = {"z", "w"}
        z, w = xr.DataArray([1, 2, 3], {"z": list("123")}), xr.DataArray([0, 5], {"w": list("05")})
        return f"{last} * z + w", self.value * z + w

    def step(self):
        steps = (self.index, self.broadcast, self.against_a_level, self.reduce, self.centre)
        (step, *_) = self.pick([*steps, self.run_along, self.look_up, self.predict])
        text, self.value = step(f"v{len(self.statements) - 1}")
        self.statements.append(f"v{len(self.statements)} = {text}")


@pytest.mark.parametrize("seed", range(150))
def test_a_random_chain(seed):
    chain = Chain(seed)
    while chain.own and len(chain.statements) < 7:
        chain.step()
    fit = fit_of(shuffle=chain.random if seed % 2 else None, **chain.stored)
    quantity = quantity_of(fit, *chain.statements, at=["z=1:3", "w=0,5"], data=chain.data)
    rows = chain.random.permutation(quantity.size)
    places = places_of(quantity, rows)
    assert quantity.size * DRAWS == chain.value.size == len(set(quantity.names())) * DRAWS
    labels = {d: xr.DataArray([p.labels[d] for p in places], dims="at") for d in places[0].labels}
    expected = chain.value.sel(labels).transpose(..., "draw").values.reshape(-1, DRAWS)
    assert quantity.values(fit, rows) == pytest.approx(expected), chain.statements
