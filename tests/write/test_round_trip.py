"""Saved draws come back as they went, and other tools can open them."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import postsum
from tests.support import FIXTURES, JUDGMENTS, STAN, contents, generator, normal

FORMATS = ["csv", "parquet"]
AWKWARD = [
    "NA",
    "01",
    "1",
    "1.0",
    "TRUE",
    "",
    " a",
    "a ",
    '"',
    'x"',
    "a,b",
    "a\nb",
    "a\r\n#b",
    "<>",
]
AWKWARD += ["(0, 18]", "T[1]", "=1+1", "nan", "1,5", "größe", "\x00", "\ufeffa", "a;b\tc", "-"]
words = st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=4, unique=True)


def reports(data, *analyses):
    """As JSON, but for what says where they were read from, and how."""
    found = []
    for command, quantities, options in analyses:
        report = getattr(postsum, command)(data, *quantities, **options)
        found.append(json.loads(postsum.render(report, "json")))
        facts = ("chains", "draws", "warmup_dropped", "weighted")
        found[-1]["input"] = {name: found[-1]["input"][name] for name in facts}
    return found


EVERY_COMMAND = [
    ("summarize", [], {"tidy": True}),
    ("interval", [], {"method": "hdi"}),
    ("prob", [], {}),
    ("contrast", [], {"rank": True}),
    ("check", [], {}),
]


def saved(data, folder, format, *quantities, **options):
    path = folder / f"saved.{format}"
    postsum.transform(data, *quantities, save=path, **options)
    return path


@pytest.mark.parametrize("format", FORMATS)
@given(words, words, words, st.booleans(), st.integers(0, 99))
@settings(max_examples=20)
def test_any_draws_give_the_same_reports(
    tmp_path_factory, format, arms, sites, classes, is_weighted, seed
):
    shape = (2, 12)
    variables = {
        "m": (("chain", "draw", "arm", "site"), normal(seed, (*shape, len(arms), len(sites)))),
        "whole": (("chain", "draw"), generator(seed).integers(3, size=shape).astype(float)),
        "kind": (("chain", "draw"), generator(seed).choice(np.array(classes, object), shape)),
        "weight": (("chain", "draw"), generator(seed).random(shape)),
    }
    if is_weighted:
        variables[".log_weight"] = ("chain", "draw"), normal(seed + 1, shape)
    fit = xr.Dataset(variables, {"arm": np.array(arms, object), "site": np.array(sites, object)})
    analyses = [
        *EVERY_COMMAND,
        ("contrast", ["m"], {"across": "site"}),
        ("transform", ["by_arm = mean(m, by=arm)"], {}),
        ("update", ["m"], {"log_likelihood": "whole"}),
    ]
    path = saved(fit, tmp_path_factory.mktemp("save"), format)
    assert reports(path, *analyses) == reports(fit, *analyses)


@pytest.mark.parametrize("format", FORMATS)
def test_every_awkward_name_and_class_comes_back(tmp_path, format):
    data = pl.DataFrame(
        {"kind": [*AWKWARD, None]}
        | {name: normal(size=len(AWKWARD) + 1) for name in AWKWARD if name}
    )
    assert contents(saved(data, tmp_path, format)) == contents(data)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("source", "options"),
    [
        (sorted(STAN.glob("warmup_?.csv")), {}),
        (STAN / "variational.csv", {}),
        (FIXTURES / "arviz.nc", {}),
        (FIXTURES / "chains_single.csv", {"independent": True}),
        ({"x": normal(size=40), "run": ["b"] * 22 + ["a"] * 18}, {"roles": {"run": "chain"}}),
    ],
)
def test_the_facts_of_a_run_come_back(tmp_path, format, source, options):
    draws = postsum.load(source, **options)
    analyses = [("summarize", [], {}), ("check", [], {})]
    assert reports(saved(draws, tmp_path, format), *analyses) == reports(draws, *analyses)


@pytest.mark.parametrize("format", FORMATS)
def test_the_columns_that_describe_a_long_file_come_back(tmp_path, format):
    rows = pl.DataFrame({".row": [1, 2, 3], "arm": ["a", "a", "b"], "age": [30.0, None, 41.5]})
    long = pl.DataFrame({".draw": np.arange(1, 51)}).join(rows, how="cross")
    long = long.with_columns(p=normal(size=150))
    analyses = [("summarize", ["mean(p, by=arm)", "p * (arm == 'a')"], {})]
    path = saved(long, tmp_path, format, "twice = 2 * p")
    assert reports(path, *analyses) == reports(long, *analyses)
    assert list(postsum.summarize(path, "mean(twice, by=arm)")["mean"]) == pytest.approx(
        2 * postsum.summarize(long, "mean(p, by=arm)")["mean"]
    )


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_csv_save_is_a_plain_table(tmp_path, read):
    path = saved(STAN / "variational.csv", tmp_path, "csv", "whole = round(100 * a)")
    table = read(path)
    assert len(table) == postsum.load(path).count
    assert "float" in str(table["whole"].dtype).lower()
    assert "int" in str(table[".iteration"].dtype).lower()


@pytest.mark.parametrize("format", FORMATS)
def test_a_save_joins_to_its_source(tmp_path, format):
    keys = {".chain": np.repeat([7, 0], 20), ".iteration": np.tile(np.arange(500, 700, 10), 2)}
    source = pl.DataFrame(keys | {".draw": 5 + 3 * np.arange(40), "x": normal(size=40)})
    path = saved(source.sample(40, shuffle=True, seed=0), tmp_path, format, "y = 2 * x", warmup=5)
    table = pl.read_csv(path) if format == "csv" else pl.read_parquet(path)
    joined = table.join(source, on=[".chain", ".iteration", ".draw"])
    assert (joined.height, joined["y"].to_list()) == (30, (2 * joined["x_right"]).to_list())


def test_a_table_that_another_program_saved_again_still_opens(tmp_path):
    table = pd.read_csv(saved(JUDGMENTS, tmp_path, "csv"))
    for kept in (table, table[table["sigma"] > 0.3]):
        kept.to_csv(tmp_path / "again.csv", index=False)
        report = postsum.summarize(tmp_path / "again.csv")
        assert report["mean"][list(report["name"]).index("sigma")] == pytest.approx(
            kept["sigma"].mean()
        )
        assert report.details == {}


def test_format_1_still_opens(run, write):
    note = '{"format": 1, "approximation": "laplace", "incomplete": [], "max_depth": null, '
    note += '"dimensions": {"p": ["arm"]}}'
    file = write(f"# postsum: {note}\n.chain,.iteration,.draw,p[a],p[b]\n1,1,1,3,1\n1,2,2,5,1\n")
    outcome = run("contrast", file, "p", "--across", "arm", "--json")
    assert (outcome.rows["p[a] - p[b]"]["mean"], "approximate_draws" in outcome.codes) == (3, True)


@pytest.mark.parametrize("note", ['{""format"":3}', '{""format"":2,""labels"":7}', "{"])
def test_a_note_that_cannot_be_read_is_refused(run, write, note):
    words = "newer postsum" if "3" in note else "damaged"
    assert run("summarize", write(f'x,.postsum\n1,"{note}"\n2,\n')).refused(words)
