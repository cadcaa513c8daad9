import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import postsum
from postsum.read.formats.labelled import boxes
from tests.support import contents, normal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
DRAWS = ("chain", "draw")
BETA, MU, Y = normal(1, (2, 30, 2, 3)), normal(2, (2, 30)), normal(3, (2, 30, 4))
AGES, TERMS = ["(0, 18]", "a,b"], ["x", "post[T.True]", "z"]
COORDS = {"chain": [0, 1], "draw": np.arange(30)}


def posterior():
    variables = {"beta": ((*DRAWS, "age", "term"), BETA), "mu": (DRAWS, MU)}
    return xr.Dataset(variables, COORDS | {"age": AGES, "term": TERMS, "cost": ("term", [1, 2, 4])})


def tree(**groups):
    diverging = np.zeros((2, 30, 2), bool)
    diverging[1, [4, 20], [0, 1]] = True
    usual = {
        "posterior": posterior(),
        "sample_stats": xr.Dataset({"diverging": ((*DRAWS, "step"), diverging)}, COORDS),
        "log_likelihood": xr.Dataset({"y": ((*DRAWS, "obs"), Y)}, COORDS),
        "observed_data": xr.Dataset({"y": ("obs", [1, 0, 0, 1]), "g": ("obs", list("abab"))}),
    }
    return xr.DataTree.from_dict(usual | groups)


@pytest.fixture(params=["object", "netcdf", "zarr 2", "zarr 3"])
def saved(request, tmp_path):
    def saved(data):
        if request.param == "netcdf":
            data.to_netcdf(tmp_path / "fit", engine="h5netcdf", invalid_netcdf=True)
        elif request.param != "object":
            data.to_zarr(tmp_path / "fit", zarr_format=int(request.param[-1]), mode="w")
        return data if request.param == "object" else tmp_path / "fit"

    return saved


def test_labels_chains_and_divergences(saved):
    draws = postsum.load(saved(tree()))
    array = draws.names.array("beta")
    assert (array.dimensions, array.labels[4]) == (("age", "term"), ("a,b", "post[T.True]"))
    assert draws.values.take(np.array(array.columns)).tolist() == BETA.reshape(60, 6).T.tolist()
    assert np.flatnonzero(draws.column("divergent__")).tolist() == [34, 50]
    assert list(draws.chain_labels) == ["0", "1"]


def test_other_groups_are_in_scope_and_follow_the_warm_up(saved):
    prior = xr.Dataset({"mu": (DRAWS, MU[:1])})
    draws = postsum.load(saved(tree(prior=prior)), warmup=10)
    names = draws.names
    assert not [name for name in names.all if "y" in name]
    columns = np.array(names.extra("log_likelihood.y").columns)
    assert draws.values.take(columns[2:]).tolist() == Y[:, 10:, 2:].reshape(40, 2).T.tolist()
    assert names.extra("observed_data.y").values.tolist() == [1, 0, 0, 1]
    assert names.extra("observed_data.g").classes == ["a", "b"]
    assert names.extra("cost").dimensions == ("term",)
    with pytest.raises(postsum.PostsumError, match="--group prior"):
        draws.values.take(np.array(names.extra("prior.mu").columns))


def test_a_group_with_some_of_the_draws_keeps_their_divergences(saved):
    later = tree(posterior=posterior().sel(draw=slice(10, None)))
    assert np.flatnonzero(postsum.load(saved(later)).column("divergent__")).tolist() == [30]


def test_stacked_draws_go_back_into_their_chains(saved):
    stacked = posterior()[["mu"]].stack(sample=DRAWS).isel(sample=np.argsort(MU.ravel()))
    for data in (stacked, saved(stacked.reset_index("sample"))):
        assert contents(data) == {"mu": MU.ravel().tolist()}
        assert postsum.load(data).chain_lengths == (30, 30)


def test_one_chain_needs_no_dimension(saved):
    draws = postsum.load(saved(posterior().sel(chain=1)))
    assert (draws.column("mu").tolist(), list(draws.chain_labels)) == (MU[1].tolist(), ["1"])


def test_times_repeated_labels_and_what_is_left_out(saved):
    times = np.array(["2025-01-06", "2025-01-07T00:00:00.000001"], "M8[ns]")
    pair = Y[..., :2]
    variables = {"t": ((*DRAWS, "when"), pair), "r": ((*DRAWS, "day"), pair), "z": (DRAWS, 1j * MU)}
    draws = postsum.load(saved(xr.Dataset(variables, {"when": times, "day": ["mon", "mon"]})))
    assert set(draws.names.all) == {
        "t[2025-01-06]",
        "t[2025-01-07T00:00:00.000001]",
        "r[0]",
        "r[1]",
    }
    assert dict(draws.decisions.left_out) == {"z": "it is complex"}


@pytest.mark.parametrize("mark", ["missing_value", "_FillValue"])
def test_a_marked_value_is_missing(saved, mark):
    data = xr.Dataset({"mu": (DRAWS, np.where(MU > 1, np.nan, MU).astype("f4"))})
    data["mu"].encoding[mark] = -999.9
    assert contents(saved(data))["mu"].count(None) == np.sum(MU > 1)


@given(st.permutations(range(4)), st.lists(st.integers(1, 3), min_size=4, max_size=4), st.data())
def test_any_elements_of_an_array_in_any_chunks(tmp_path_factory, order, chunks, data):
    array = posterior()["beta"].drop_vars(["age", "term", "cost"])
    array = array.transpose(*(array.dims[axis] for axis in order))
    encoding = {"beta": {"chunksizes": tuple(np.minimum(chunks, array.shape).tolist())}}
    path = tmp_path_factory.mktemp("chunks") / "fit.nc"
    array.to_netcdf(path, engine="h5netcdf", encoding=encoding)
    elements = array.transpose(*DRAWS, ...).to_numpy()
    wanted = sorted(
        data.draw(st.sets(st.sampled_from(list(np.ndindex(elements.shape[2:]))), min_size=1))
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boxes, "_BOX_VALUES", data.draw(st.sampled_from([20, 130, 10**6])))
        report = postsum.summarize(path, [f"beta[{i},{j}]" for i, j in wanted], stats="mean,rhat")
    by_chain = postsum.summarize(
        {"b": np.stack([elements[:, :, i, j] for i, j in wanted], -1)}, by_chain=True
    )
    assert report["rhat"].tolist() == by_chain["rhat"].tolist()
    assert report["mean"] == pytest.approx([elements[:, :, i, j].mean() for i, j in wanted])


def test_one_element_reads_only_its_own_chunks(tmp_path):
    encoding = {"y": {"chunksizes": (2, 30, 1), "zlib": True}}
    xr.Dataset({"y": ((*DRAWS, "obs"), Y)}).to_netcdf(
        path := tmp_path / "f.nc", engine="h5netcdf", encoding=encoding
    )
    with h5py.File(path, "r+") as file:
        file["y"].id.write_direct_chunk((0, 0, 1), b"not zlib")
    assert postsum.summarize(path, "y[2]")["mean"] == pytest.approx(Y[..., 2].mean())
    with pytest.raises(postsum.PostsumError, match="damaged"):
        postsum.summarize(path, "y[1]")


def test_a_missing_filter_is_named(tmp_path):
    posterior().to_netcdf(path := tmp_path / "f.nc", engine="h5netcdf")
    with h5py.File(path, "r+") as file:
        data = file.create_dataset(
            "z", (2, 30), "f8", compression=32015, allow_unknown_filter=True, chunks=(2, 30)
        )
        data.id.write_direct_chunk((0, 0), b"zstd")
        for axis, name in zip(data.dims, DRAWS, strict=True):
            axis.attach_scale(file[name])
    with pytest.raises(postsum.PostsumError, match="filter 32015"):
        postsum.summarize(path, "z")


def test_zarr_without_its_extra(tmp_path, monkeypatch):
    (tmp_path / "zarr.json").write_text("{}")
    monkeypatch.setitem(sys.modules, "zarr", None)
    with pytest.raises(postsum.PostsumError, match=r"\[zarr\]"):
        postsum.load(tmp_path)


def test_python_objects_give_the_same_report():
    expected = postsum.summarize({".chain": np.repeat([0, 1], 30), "mu": MU.ravel()}).rows

    class InferenceData(dict):
        groups = dict.keys

    frame = posterior()["mu"].to_dataframe()
    objects = [
        tree(),
        tree()["posterior"],
        posterior()["mu"],
        frame,
        frame["mu"],
        frame.reset_index(),
    ]
    for data in (*objects, InferenceData(posterior=posterior()), posterior().to_dataframe()):
        assert postsum.summarize(data, "mu").rows == expected
    assert postsum.summarize({"mu": MU}, by_chain=True).rows == expected


def test_a_pandas_frame_of_any_type():
    frame = pd.DataFrame(
        {"n": pd.array([1, None], "Int64"), "c": pd.Categorical(["a", None]), 0: [True, False]}
    )
    assert contents(frame) == {"n": [1, None], "c": ["a", None], "0": [1, 0]}


@pytest.mark.parametrize(
    "data", [{"a": MU}, {"a": normal(size=(512, 20)), "b": normal(size=(512, 20, 3))}]
)
def test_a_dict_that_could_be_by_chain_must_say(data):
    with pytest.raises(postsum.PostsumError, match="by_chain"):
        postsum.load(data)
    chains, length = data["a"].shape
    assert postsum.load(data, by_chain=True).chain_lengths == (length,) * chains
    assert postsum.load(data, by_chain=False).chain_lengths == (chains,)


def test_inspect_shows_arrays_dimensions_and_groups(run, tmp_path):
    tree().to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    outcome = run("inspect", "fit.nc", "--json")
    assert outcome.rows["beta"] == {
        "name": "beta",
        "role": "variable",
        "elements": 6,
        "dimensions": "age (2), term (3)",
        "labels": "(0, 18], a,b; x, post[T.True], z",
    }
    roles = [
        outcome.rows[name]["role"]
        for name in ("divergent__", "log_likelihood.y", "observed_data.g")
    ]
    assert roles == ["sampler", "group", "fixed"]
    assert outcome.report["input"]["dimensions"] == {"beta": ["age", "term"]}
    assert "beta[age,term]" in run("inspect", "fit.nc").out
