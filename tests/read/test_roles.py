import numpy as np
import polars as pl
import pytest

import postsum
from postsum.read.text.ending import RowEnds
from postsum.read.text.lines import Piece, line_ends
from tests.support import autoregressive, codes, contents, generator, normal, row

X = normal(size=40)
WEIGHTS = generator(1).dirichlet(np.ones(40))
COUNTS = generator(2).integers(1, 5, 40)
STEPS = np.arange(40)


def read(columns, **options):
    return postsum.load(pl.DataFrame(columns), **options)


def refusal(columns, **options):
    with pytest.raises(postsum.PostsumError) as error:
        read(columns, **options)
    return str(error.value)


@pytest.mark.parametrize(
    ("columns", "roles", "lengths"),
    [
        ({"tick": 100 * STEPS, "x": X}, {"tick": "draw"}, (40,)),
        ({"x": X, "walker_id": STEPS % 4}, {"walker_id": "chain"}, (10,) * 4),
        ({"Run": np.where(STEPS < 15, "a", "b"), "x": X}, {"Run": "chain"}, (15, 25)),
        ({"t": STEPS % 20, "run": STEPS // 20, "x": X}, {"t": "draw", "run": "chain"}, (20, 20)),
        (
            {"t": STEPS // 3, "Replicate": STEPS % 3, "x": X},
            {"t": "draw", "Replicate": "chain"},
            (14, 13, 13),
        ),
        (
            {"x": X, "walker": STEPS // 8, "step": STEPS % 8},
            {"walker": "chain", "step": "draw"},
            (8,) * 5,
        ),
        ({"t": STEPS // 2, "who": ["a", "b"] * 20, "x": X}, {"t": "draw", "who": "index"}, (20,)),
        ({"t": STEPS // 2, "k": STEPS % 2, "x": X}, {"t": "draw", "k": "index"}, (20,)),
        ({"weights": WEIGHTS, "x": X}, {"weights": "weight"}, (40,)),
        ({"logwt": X, "lnlike": -(X**2)}, {"logwt": "log-weight"}, (40,)),
        ({"_frequency": COUNTS, "logPosterior": X}, {"_frequency": "count"}, (COUNTS.sum(),)),
        ({"weight": X, "x": X, "runs": COUNTS, "n": 0 * STEPS, "id": STEPS}, {}, (40,)),
        ({"weight": 0 * X + 0.025, "logl": X}, {}, (40,)),
        ({".draw": STEPS, "chain": STEPS % 2, "weight": WEIGHTS}, {".draw": "draw"}, (40,)),
        ({"lp__": X, "weight": COUNTS}, {}, (40,)),
        ({"tick": STEPS[:19], "weight": WEIGHTS[:19]}, {}, (19,)),
        ({"tick": STEPS, "x": X, ".probability": WEIGHTS}, {".probability": "weight"}, (40,)),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_roles_from_the_shape_of_the_values(columns, roles, lengths):
    draws = read(columns)
    assert (dict(draws.decisions.roles), draws.chain_lengths) == (roles, lengths)


@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ({"x": X, "seed": STEPS % 4}, "--role 'seed=chain'"),
        ({"seed": STEPS // 10, "t": STEPS % 10, "x": X}, "--role 'seed=chain'"),
        ({"chain": STEPS // 20, "term": ["a", "b"] * 20, "x": X}, "--index 'term'"),
        ({".chain": STEPS // 20, "term": ["a", "b"] * 20, "x": X}, "--index 'term'"),
        ({"id": STEPS, "term": ["a", "b"] * 20, "x": X}, "--index 'term'"),
        ({"term": ["a", "a", "b"] * 20, "x": normal(size=60)}, "--index 'term'"),
        ({"x": X, "k": generator().permutation(STEPS)}, "--role 'k=draw'"),
        ({"step": STEPS % 20, "x": X}, "--chains"),
        ({"step": STEPS % 4, "sim": STEPS // 4, "x": X}, "--index 'step'"),
        ({"weight": np.exp(X), "x": X}, "--role 'weight=variable'"),
        ({"log_weight": X, "x": X}, "--role 'log_weight=log-weight'"),
        ({"weight": WEIGHTS, "logw": np.log(WEIGHTS), "x": X}, "--role 'logw=ignore'"),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_what_is_ambiguous_is_refused_with_its_option(columns, option):
    assert option in refusal(columns)


def test_an_index_must_account_for_every_cycle():
    columns = {"a": STEPS % 2, "b": STEPS // 2 % 2, "x": X}
    assert "--index 'b'" in refusal(columns, index="a")
    assert read(columns, index=["b", "a"]).column("x[1,0]").tolist() == X[2::4].tolist()


def test_a_number_for_each_row_of_a_long_file_is_no_draw():
    draws = read({"id": STEPS, "term": ["a", "b"] * 20, "x": X}, index="term")
    assert draws.column("x[b]").tolist() == X[1::2].tolist()


def test_weights_and_counts_give_the_weighted_mean():
    for role, weights in (("weight", WEIGHTS), ("count", COUNTS), ("log-weight", WEIGHTS)):
        column = np.log(weights) if role == "log-weight" else weights
        report = postsum.summarize({"x": X, "w": column}, roles={"w": role})
        assert row(report)["mean"] == pytest.approx(np.average(X, weights=weights))
    assert contents({"x": [1, 2, 3], "n": [2, 0, 1]}, roles="n=count") == {"x": [1, 1, 3]}


@pytest.mark.parametrize(
    ("roles", "words"),
    [
        ("y=chain", "no column y"),
        ("x=wieght", "log-weight"),
        (["x=chain", "x=draw"], "two roles"),
        ("x=count", "not a count"),
        ("x=weight", "negative"),
        ("x=draw", "not a count"),
        (["n=weight", "x=log-weight"], "several"),
    ],
)
def test_a_role_that_cannot_hold(roles, words):
    assert words in refusal({"x": X, "n": COUNTS, "z": X}, roles=roles)


def test_without_a_header_a_role_goes_by_position(run, write):
    file = write("".join(f"{n} {x}\n" for n, x in zip(COUNTS, X, strict=True)))
    assert run("summarize", file).refused("--role 1=count")
    outcome = run("summarize", file, "--role", "1=count", "--json")
    assert outcome.rows["x[2]"]["mean"] == pytest.approx(np.average(X, weights=COUNTS))
    assert list(run("summarize", file, "--role", "1=variable", "--json").rows) == ["x[1]", "x[2]"]


def test_a_column_that_was_consumed_says_how_to_get_it_back(run, write):
    file = write(pl.DataFrame({"k": STEPS, "x": X}).write_csv())
    assert run("summarize", file, "k").refused("--role 'k=variable'")
    assert run("summarize", file, "k", "--role", "k=variable", "--json").rows["k"]["mean"] == 19.5


def test_a_wide_table_is_examined_at_its_edges():
    wide = {f"c{n}": normal(n, 40) for n in range(300)}
    with pytest.raises(postsum.PostsumError, match="seed=chain"):
        postsum.summarize(wide | {"seed": STEPS % 4}, "c7")


def test_independent_draws_have_the_same_errors_in_any_order():
    x, weights = normal(size=1001), generator(3).gamma(2, size=1001)
    for rows in (np.arange(1001), np.argsort(x)):
        found = row(postsum.summarize({"x": x[rows]}, independent=True))
        assert (found["rhat"], found["ess_bulk"], found["ess_tail"]) == (None, 1001, 1001)
        assert found["mcse_mean"] == pytest.approx(x.std(ddof=1) / np.sqrt(1001))
        data = {"x": x[rows], "w": weights[rows]}
        weighted = row(postsum.summarize(data, independent=True, roles={"w": "weight"}))
        influence = weights / weights.sum() * (x - np.average(x, weights=weights))
        assert weighted["mcse_mean"] == pytest.approx(np.sqrt(np.sum(influence**2)), rel=0.01)


def test_a_sorted_log_likelihood_is_no_markov_chain(tmp_path):
    data = {"logl": np.sort(X), "x": X}
    postsum.transform(data, "y = 2 * x", roles={}, save=tmp_path / "saved.csv")
    assert postsum.summarize(data, "x").input.independent
    assert postsum.load(tmp_path / "saved.csv", roles="logl=ignore").run.independent
    assert not postsum.summarize({"logl": X, "x": X}).input.independent


@pytest.mark.parametrize("walkers", [2, 7, 32])
def test_interleaved_chains_are_noticed_and_can_be_parted(walkers):
    chains = autoregressive(0.9, (walkers, 500))
    flat = {"x": chains.T.ravel()}
    (notice,) = (n for n in postsum.check(flat).notices if n.code == "interleaved_chains")
    assert f"--chains {walkers} --interleaved" in notice.message
    parted = contents(flat, chains=walkers, interleaved=True, warmup="10%")
    assert parted == {"x": chains[:, 50:].ravel().tolist()}


@pytest.mark.parametrize("correlation", [-0.9, -0.5, 0, 0.5, 0.99])
def test_one_markov_chain_is_not_taken_for_several(correlation):
    for length in (100, 300, 5000):
        chains = autoregressive(correlation, (8, length))
        assert "interleaved_chains" not in codes(postsum.summarize({"x": chains.T}))


def test_steps_that_repeat_for_each_walker():
    draws = read({"step": STEPS // 4, "x": X}, chains=4, interleaved=True)
    assert draws.column("x").tolist() == X.reshape(10, 4).T.ravel().tolist()


def test_chains_keep_their_numbers():
    data = {".chain": [7] * 20 + [3] * 20, "x": X, "diverging": STEPS == 5}
    check = {found["name"]: found for found in postsum.check(data).rows}
    assert (check["divergences"]["value"], check["divergences"]["worst"]) == (1, "chain 7")


@pytest.mark.parametrize("totals", ["Total,1,", "Sum,1,1.4", ",1,1.4", "All,1,"])
def test_a_row_of_totals_is_no_hypothesis(run, write, totals):
    file = write(f"h,prior,like\ngirl,0.4,0.4\nboy,0.6,1\n{totals}\n")
    outcome = run("update", file, "--prior", "prior", "--likelihood", "like", "--json")
    assert {name: r["prior"] for name, r in outcome.rows.items()} == pytest.approx(
        {"girl": 0.4, "boy": 0.6}
    )


def test_a_hypothesis_that_happens_to_be_a_sum_stays(run, write):
    file = write("n,h,prior,like\n1,a,0.25,0.5\n2,b,0.25,0.1\n3,c,0.5,0.9\n")
    outcome = run("update", file, "--prior", "prior", "--likelihood", "like", "--json")
    assert list(outcome.rows) == ["a", "b", "c"]


def test_what_was_decided_is_said(run, write):
    rows = [f"{10 * n},{x:.4f},{x - 500:.4f}" for n, x in enumerate(X)]
    file = write("\n".join(["My run", "", "state,x,y", *rows[:9], "", *rows[9:], "400,0.1,-5"]))
    facts = run("summarize", file, "x", "--json").report["input"]
    assert (facts["draws"], facts["roles"]) == (40, {"state": "draw"})
    assert {entry["kind"]: entry["lines"] for entry in facts["dropped"]} == {
        "title": [1],
        "empty row": [13],
        "cut-off last line": [45],
    }
    said = " ".join(run("summarize", file, "x").out.split())
    assert "state as the draw's number" in said
    assert "1 empty row (line 13)" in said


@pytest.mark.parametrize(
    ("column", "last", "is_counted"),
    [
        ("1.25e-07", "1.3", False),
        ("-5703.25", "-", False),
        ("1", "0", True),
        ("0.12345", "900", True),
    ],
)
def test_only_a_last_cell_that_could_be_cut_is_dropped(tmp_path, column, last, is_counted):
    (tmp_path / "t.csv").write_text("x\n" + f"{column}\n" * 30 + last)
    assert postsum.load(tmp_path / "t.csv").count == 30 + is_counted


@pytest.mark.parametrize("chunk", [200, 1000, 2**21])
def test_a_cut_is_found_however_few_rows_are_read_at_a_time(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr("postsum.read.text.source.CHUNK_BYTES", chunk)
    rows = [",".join(f"{x:.4f}" for x in row) for row in normal(size=(400, 30)) - 500]
    text = "\n".join([",".join(f"v{n}" for n in range(30)), *rows])
    for content, count in ((text, 400), (text[:-7], 399)):
        (tmp_path / "t.csv").write_text(content)
        assert postsum.load(tmp_path / "t.csv").count == count


def test_what_is_kept_to_find_a_cut_does_not_grow_with_the_file():
    ends, data = RowEnds(), (b"0.5," * 100 + b"7\n") * 300
    for _ in range(20):
        ends.add(Piece(1, data, line_ends(data)))
    assert sum(map(len, ends.rows)) <= 50_000
    assert {row[-6:] for row in ends.rows} == {b",0.5,7"}
