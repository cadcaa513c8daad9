"""Each producer's layout. The files in `others/` are short runs of the producers themselves."""

import gzip
import io
import shutil
from decimal import Decimal

import h5py
import numpy as np
import polars as pl
import pytest

import postsum
from tests.support import FIXTURES, codes, contents, normal

OTHERS = FIXTURES / "others"
X = normal(size=30).round(4)


def stan_column(name, column):
    frame = pl.read_csv(OTHERS / name, comment_prefix="#", infer_schema=False)
    return frame[column].str.strip_chars().cast(float).to_list()


def test_mrbayes_runs_are_chains_whatever_their_extension(run, tmp_path):
    runs = [shutil.copy(OTHERS / f"mrbayes.run{n}.p", tmp_path) for n in (1, 2)]
    lengths = np.concatenate([np.loadtxt(path, skiprows=2)[:, 3] for path in runs])
    outcome = run("summarize", "mrbayes.run1.p", "mrbayes.run2.p", "TL", "--json")
    assert outcome.rows["TL"]["mean"] == pytest.approx(lengths.mean())
    assert (outcome.report["input"]["chains"], outcome.report["input"]["roles"]) == (
        2,
        {"Gen": "draw"},
    )
    assert run("summarize", "mrbayes.run1.p", "mrbayes.run3.p").refused("no file mrbayes.run3.p")


def test_a_variable_comes_before_a_file_of_its_name(run, write):
    write("a\n5\n", "b"), write("b\n3\n", "more")
    assert run("summarize", write("b\n1\n"), "more", "b", "--json").rows["b"]["mean"] == 2


def test_a_parameter_of_beast_may_be_called_weight():
    _, joint, weight = np.loadtxt(OTHERS / "beast.log", skiprows=4).T
    assert contents(OTHERS / "beast.log") == {"joint": joint.tolist(), "weight": weight.tolist()}


@pytest.mark.parametrize(("header", "gap"), [("\t\t", "\t"), ("\t", "\t\t"), ("\t\t", "\t\t")])
def test_revbayes_replicates_with_doubled_tabs(tmp_path, header, gap):
    rows = "".join(f"{n // 2}\t{n % 2}\t-1.5{gap}{x}\n" for n, x in enumerate(X))
    (tmp_path / "r.log").write_text(f"Iteration\tReplicate_ID\tPosterior{header}rate\n{rows}")
    assert contents(tmp_path / "r.log")["rate"] == [*X[::2], *X[1::2]]


def test_cobaya_counts_and_ultranest_weights():
    counts, _, values = np.loadtxt(OTHERS / "cobaya.1.txt").T[:3]
    assert contents(OTHERS / "cobaya.1.txt")["om"] == np.repeat(values, counts.astype(int)).tolist()
    weights, _, values = np.loadtxt(OTHERS / "ultranest.txt", skiprows=1).T
    report = postsum.summarize(OTHERS / "ultranest.txt", "mu")
    assert report["mean"] == pytest.approx(np.average(values, weights=weights))
    assert report.input.independent


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
@pytest.mark.parametrize("header", ["a b", "a,b", "seed=7\na\tb", "a\tb\nmade today"])
def test_a_header_in_a_comment(tmp_path, header, delimiter):
    np.savetxt(tmp_path / "t.txt", np.c_[X, 2 * X], delimiter=delimiter, header=header)
    assert contents(tmp_path / "t.txt") == {"a": X.tolist(), "b": (2 * X).tolist()}


def test_two_comments_that_could_be_the_header(run, tmp_path):
    np.savetxt(tmp_path / "t.txt", np.c_[X, X], header="two parameters\na b")
    assert run("summarize", "t.txt").refused("--header", "--no-header")
    assert list(contents(tmp_path / "t.txt", header=True)) == ["a", "b"]
    assert list(contents(tmp_path / "t.txt", header=False)) == ["x[1]", "x[2]"]


def test_only_the_last_set_of_cosmosis_nested_draws_counts(tmp_path):
    rows = "".join(f"{x}\t{-x * x}\n" for x in X)
    (tmp_path / "c.txt").write_text(
        f"#c--om\tlike\n#sampler=multinest\n{rows}#nsample=12\n#log_z=1\n"
    )
    assert contents(tmp_path / "c.txt")["c--om"] == X[-12:].tolist()


def test_getdist_takes_its_names_from_beside_it(run, write):
    write("om\t\\Omega_m\nweight*\tw\n", "run.paramnames")
    files = [write(f"2 0.5 {n} 7\n1 0.25 4 7\n", f"run_{n}.txt") for n in (1, 2)]
    outcome = run("summarize", files, "--json")
    assert list(outcome.rows) == ["minuslogpost", "om", "weight"]
    assert outcome.rows["om"]["mean"] == pytest.approx(14 / 6)
    assert run("summarize", write("2 0.5 1\n", "run_3.txt")).refused("run.paramnames")


def test_emcee_walkers_are_chains_and_unwritten_steps_are_no_draws():
    with h5py.File(io.BytesIO(gzip.decompress((OTHERS / "emcee.h5.gz").read_bytes()))) as file:
        steps = file["mcmc/chain"][:20]
    draws = postsum.load(OTHERS / "emcee.h5.gz")
    assert draws.column("x[2]").tolist() == steps[:, :, 1].T.ravel().tolist()
    assert draws.chain_lengths == (20,) * 4
    assert "20 of its 30" in draws.run.incomplete[0]


def test_chains_side_by_side():
    frame = pl.read_csv(OTHERS / "nimble.csv")
    assert contents(OTHERS / "nimble.csv")["mu"] == [*frame["chain1.mu"], *frame["chain2.mu"]]
    assert postsum.load({"X1.a": X, "X2.a": X}).chain_lengths == (30, 30)
    assert list(contents({"X1.a": X, "X2.b": X})) == ["X1.a", "X2.b"]
    assert list(contents({"X1.a": X, "X2.a": X}, roles="X1.a=variable")) == ["X1.a", "X2.a"]


def test_marginaleffects_summaries_describe_the_rows():
    frame = pl.read_csv(OTHERS / "marginaleffects.csv")
    factor = frame.reverse().with_columns(pl.col("drawid").cast(str).cast(pl.Categorical))
    for data in (OTHERS / "marginaleffects.csv", factor):
        found = contents(data)
        assert len(found) == 3
        assert found["draw[x,+1]"] == frame.filter(term="x")["draw"].to_list()


def test_turing_has_its_own_log_densities_and_may_have_a_weight():
    keys = {"iteration": range(30), "chain": [1] * 30}
    densities = dict.fromkeys(("logprior", "loglikelihood", "logjoint"), X)
    report = postsum.summarize(keys | {"weight": np.exp(X)} | densities)
    assert (report["name"].tolist(), report.input.weighted) == (["weight"], False)


def test_an_arrow_dataset_is_one_table(tmp_path):
    frame = pl.DataFrame({"cond": ["a b"] * 15 + ["c"] * 15, ".draw": [*range(15)] * 2, "p": X})
    frame.write_parquet(root := tmp_path / "run=1" / "parts", partition_by="cond", mkdir=True)
    expected = {"p[a b]": X[:15].tolist(), "p[c]": X[15:].tolist()}
    assert contents(root) == contents(root / "*/*.parquet") == expected
    with pytest.raises(postsum.PostsumError, match="is a folder"):
        contents(FIXTURES / "coda")


def test_a_tensor_is_an_array_and_decimals_are_numbers(tmp_path):
    kind = pl.Extension("arrow.fixed_shape_tensor", pl.Array(pl.Float64, 6), '{"shape":[2,3]}')
    tensor = pl.Series("t", X.reshape(5, 6)).ext.to(kind)
    pl.DataFrame([tensor, pl.Series("d", [Decimal("1.5")] * 5)]).write_parquet(tmp_path / "t")
    found = contents(tmp_path / "t")
    assert (found["t[2,1]"], found["d"][0]) == (X[3::6].tolist(), 1.5)


def test_what_jags_monitors_over_all_chains_is_left_out(run, write, tmp_path):
    shutil.copytree(FIXTURES / "coda", tmp_path, dirs_exist_ok=True)
    write("pD 1 2\n", "CODAindex0.txt"), write("1 0.5\n2 0.7\n", "CODAchain0.txt")
    write("mu 0.5\n", "CODAtable1.txt")
    facts = run("summarize", "CODA*.txt", "--json").report["input"]
    assert (facts["chains"], len(facts["left_out"])) == (2, 3)
    assert run("summarize", "CODAindex0.txt", "CODAchain0.txt", "--json").rows["pD"]["mean"] == 0.6


def test_bugs_output(run, write):
    files = write("1\t0.5\n2\t0.7\n", "bugs1.out"), write("mu\t1\t2\n", "bugs.ind")
    assert run("summarize", *files, "--json").rows["mu"]["mean"] == 0.6
    assert run("summarize", files[0]).refused(".ind")


@pytest.mark.parametrize("kind", ["diagnostic", "profile"])
def test_stan_files_that_are_not_draws_are_named(run, kind):
    assert run("summarize", OTHERS / "fitted.csv", OTHERS / f"{kind}.csv").refused(f"{kind} file")


def test_a_single_path_is_complete_and_no_chain_of_the_resampled_draws(run):
    assert "incomplete_run" not in codes(postsum.summarize(OTHERS / "paths_path_1.csv"))
    assert run("summarize", OTHERS / "paths*.csv").refused("single path")


def test_generated_quantities_take_their_run_from_the_fitted_file(run, write):
    draws = postsum.load(OTHERS / "generated.csv")
    assert draws.column("twice").tolist() == stan_column("generated.csv", "twice")[20:]
    assert draws.column("energy__").tolist() == stan_column("fitted.csv", "energy__")[20:]
    assert (draws.run.warmup_dropped, list(draws.chain_labels)) == (20, ["3"])
    alone = run("check", write((OTHERS / "generated.csv").read_text()), "--json")
    assert [alone.rows[check]["status"] for check in ("exact", "complete")] == ["skipped"] * 2
    assert "warm-up cannot be ruled out" in alone.report["input"]["remarks"][0]
    write((FIXTURES / "stan/fixed.csv").read_text(), "fitted.csv")
    assert run("check", "draws.csv").refused("do not fit")


@pytest.mark.parametrize(
    ("header", "row"), [("2019,2020", "13,9"), ("20,14", "0,1"), ("1,2", "3,1")]
)
def test_a_first_row_that_could_be_labels(run, write, header, row):
    file = write(f"{header}\n" + f"{row}\n2,2\n{row}\n" * 3 + f"{row}\n" * 13)
    assert run("summarize", file).refused("--header", "--no-header")
    assert list(run("summarize", file, "--header", "--json").rows) == header.split(",")
