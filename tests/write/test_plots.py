"""What each kind of plot shows, against NumPy, and that every kind can be drawn everywhere."""

from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

import postsum
from postsum.analyses.pictures.picture import Curves, Points, Ribbons, Rows
from postsum.write.plots.scales import date_ticks, scales_of
from tests.support import JUDGMENTS, ODD_NAMES, ROOT, SHOWN_NAMES, as_csv, generator, normal

DATES = [str(day) for day in np.datetime64("2025-01-06") + 7 * np.arange(6)]
SHARES = [0.025, 0.25, 0.5, 0.75, 0.975]
TRIALS = "y,z,cond\n" + "".join(f"{n % 3},{n / 7},{'ab'[n % 2]}\n" for n in range(12))
KINDS = {
    "density": ["sigma", "sum(u > 0)", "p[1] - p[2]", "--rope", "-0.05,0.05"],
    "array": ["p"],
    "overlay": ["p", "--color", "1", "--line", "0.5"],
    "forest": ["sigma", "sum(u > 0)", "--kind", "forest"],
    "points": ["w = p * k", "--at", "k=1,2", "--x", "1"],
    "ribbons": ["w = sigma * x", "--at", "x=-1:2:0.5", "--x", "x"],
    "trace": ["sigma", "sum(u > 0)", "--kind", "trace"],
    "rank": ["sigma", "sum(u > 0)", "--kind", "rank"],
    "pairs": ["sigma", "p[1]", "--kind", "pairs"],
    "counts": ["poisson_rng(p[1] + 0 * y)", "y", "--kind", "ppc", "--facet", "cond"],
    "curves": ["normal_rng(z, sigma)", "z", "--kind", "ppc"],
}


def sales():
    """Dates out of order, in two regions, each with its own mean."""
    cells = [(date, region) for date in DATES[::-1] for region in ("EU", "US")]
    return {f"sales[{d},{r}]": normal(n, 400) + n for n, (d, r) in enumerate(cells)}


def picture(*arguments, **options):
    return postsum.plot(*arguments, **options).picture


def texts(path):
    return {text.strip() for text in ElementTree.parse(path).getroot().itertext()}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_in_a_terminal_and_a_file(run, write, snapshot, monkeypatch, tmp_path, kind):
    arguments = "plot", JUDGMENTS, KINDS[kind], "--data", write(TRIALS, "trials.csv")
    out = run(*arguments).out
    assert out == snapshot
    assert max(map(len, out.splitlines())) <= 80
    assert run(*arguments, "-o", "plot.svg", "--title", "A $title$", "--xlabel", "_x %").status == 0
    assert {"A $title$", "_x %"} <= texts(tmp_path / "plot.svg")
    monkeypatch.setattr("locale.getencoding", lambda: "ANSI_X3.4-1968")
    plain = run(*arguments).out
    assert plain.isascii()
    assert "\\u" not in plain and "\\x" not in plain


@pytest.mark.parametrize(
    "options",
    [["--kind", kind] for kind in ("forest", "trace")]
    + [["--color", "variable"], ["--x", "variable"]],
)
def test_names_stay_text_in_plots(run, write, tmp_path, options):
    odd = write(as_csv(**{name: normal(seed) for seed, name in enumerate(ODD_NAMES)}))
    assert all(name in run("plot", odd, options).out for name in SHOWN_NAMES)
    assert run("plot", odd, options, "--size", "16,12", "-o", "plot.svg").status == 0
    assert set(SHOWN_NAMES) <= texts(tmp_path / "plot.svg")


def test_a_legend_keeps_a_label_that_begins_with_an_underscore(run, tmp_path):
    run("plot", JUDGMENTS, "p", "--color", "1", "--label", "p[1]=_first", "-o", "plot.svg")
    assert "_first" in texts(tmp_path / "plot.svg")


@pytest.mark.parametrize(("name", "magic"), [("plot.png", b"\x89PNG"), ("plot.PDF", b"%PDF")])
def test_picture_files_of_awkward_draws(run, tmp_path, name, magic):
    quantities = [
        "0 * sigma + 1e18",
        "sigma / 1e200",
        "sigma > 0.3",
        "log(u[1])",
        "ifelse(sigma > 1, inf, sigma)",
    ]
    assert run("plot", JUDGMENTS, quantities, "-o", name).status == 0
    content = (tmp_path / name).read_bytes()
    assert content.startswith(magic)
    assert b"/Type3" not in content


def test_a_density_honours_bounds_and_weights():
    x = np.linspace(0, 8, 20_001)
    (panel,) = picture({"x": x, ".log_weight": -x}).panels
    curve = panel.content.marks[0].density
    assert curve.x[0] == 0
    assert curve.y == pytest.approx(np.exp(-curve.x), abs=0.03)


def test_a_density_of_subnormal_draws(run):
    assert "█" in run("plot", JUDGMENTS, "sigma / 1e308 / 1000").out


def test_an_array_shares_an_axis_and_other_variables_do_not():
    draws = {"p[1]": normal(1), "p[2]": normal(2) + 9, "s": normal(3), "t": normal(4)}
    for quantities in [(), ("p[1]", "s", "t", "p[2]"), ("exp(p)", "s", "t")]:
        panels = picture(draws, *quantities).panels
        assert [type(panel.content) for panel in panels] == [Rows, Curves, Curves]
        assert len({panel.scale for panel in panels}) == 3


def test_bars_have_a_probability_axis_and_one_scale():
    counts = {f"k[{n}]": generator(n).poisson(n, 4000) for n in (1, 2)}
    found = picture(counts)
    assert [panel.ylabel for panel in found.panels] == ["Probability"] * 2
    assert len({scale[:2] for scale in scales_of(found)}) == 1
    assert found.panels[0].content.marks[0].density.y[0] == pytest.approx(
        np.mean(counts["k[1]"] == 0)
    )


@pytest.mark.parametrize(
    ("quantity", "has_zero"),
    [("a - b", True), ("d = a - b", True), ("b", True), ("a", False), ("99 - a", False)],
)
def test_zero_is_drawn_for_a_difference_and_where_the_draws_cross_it(quantity, has_zero):
    (scale,) = scales_of(picture({"a": normal() + 50, "b": normal(1)}, quantity))
    assert (0 in scale.lines and scale.low <= 0 <= scale.high) == has_zero


def test_a_series_runs_in_the_order_of_its_dates_with_a_colour_for_what_is_left():
    draws = sales()
    found = picture(draws, "sales", x=1)
    ((ribbons, *_),) = found.panels
    assert isinstance(ribbons, Ribbons)
    assert (ribbons.places, found.legend.names) == (DATES, ["EU", "US"])
    assert np.diff(ribbons.positions).tolist() == [7 * 86_400] * 5
    assert len(ribbons.marks) == len(draws)
    for mark in ribbons.marks:
        own = draws[f"sales[{DATES[mark.place]},{found.legend.names[mark.colour]}]"]
        assert mark.estimate == pytest.approx(np.quantile(own, SHARES))


def test_facets_share_a_scale_and_levels_are_points():
    found = picture(sales(), "sales", x=2, facet=1, label={"EU": "Europe"})
    assert [panel.title for panel in found.panels] == DATES
    assert {(type(p.content), *p.content.places) for p in found.panels} == {
        (Points, "Europe", "US")
    }
    assert len(set(scales_of(found))) == 1


def test_numbers_stand_at_their_values_unless_they_count_categories():
    draws = {"s": normal(), "p": normal(1, (4000, 4))}
    ((ribbons, *_),) = picture(draws, "s * x", at="x=10,1,2.5", x="x", by_chain=False).panels
    assert ribbons.positions.tolist() == [1, 2.5, 10]
    assert isinstance(picture(draws, "p", x=1, by_chain=False).panels[0].content, Points)


def test_a_column_of_data_may_be_the_axis():
    data = {"dose": [4.0, 1.0, 2.0, 1.0], "arm": ["a", "a", "a", "b"]}
    found = picture({"s": normal() + 9}, "s * dose", data=data, x="dose", color="arm")
    medians = [mark.estimate.median for mark in found.panels[0].content.marks]
    assert medians == pytest.approx(np.median(normal() + 9) * np.array([1, 1, 2, 4]))
    with pytest.raises(postsum.PostsumError, match=r"same dose.*\n.*by=\[dose\]"):
        picture({"s": normal()}, "s * dose", data=data, x="dose")


@pytest.mark.parametrize("days", [0.0001, 0.01, 0.9, 3, 45, 70, 400, 1000, 40_000])
def test_date_ticks_are_within_the_range_and_say_where_they_are(days):
    first = 1_736_200_000.0
    ticks = date_ticks(np.array([first, first + days * 86_400]), 60)
    assert 2 <= len(ticks) <= 7
    for seconds, label in ticks:
        assert first <= seconds <= first + days * 86_400
        assert np.datetime64(label) == np.datetime64(int(seconds), "s")


def test_replicated_counts_are_those_of_every_draw_within_each_facet():
    y, group = np.arange(40.0) % 4, np.arange(40) // 20
    replicated = generator().binomial(3, 0.3, (1000, 40))
    found = picture({"r": replicated}, "r", "y", data={"y": y, "g": group}, kind="ppc", facet="g")
    for level, panel in enumerate(found.panels):
        rows = group == level
        assert panel.content.places == ["0", "1", "2", "3"]
        for value, mark in enumerate(panel.content.marks):
            assert panel.content.observed[value] == np.sum(y[rows] == value)
            counts = np.sum(replicated[:, rows] == value, axis=1)
            assert mark.estimate == pytest.approx(np.quantile(counts, SHARES))


def test_a_long_tail_of_counts_is_pooled_and_says_so():
    y = generator().negative_binomial(0.5, 0.05, 500)
    found = picture(
        {"m": normal(size=200)}, "poisson_rng(y + exp(m))", "y", data={"y": y}, kind="ppc"
    )
    bars = found.panels[0].content
    assert bars.places[-1].endswith("+")
    assert bars.observed[-1] == np.sum(y >= int(bars.places[-1][:-1]))


def test_replicated_curves_follow_the_weights():
    side = normal(size=400) > 0
    draws = {"m": 6.0 * side, ".log_weight": -50.0 * (1 - side)}
    y = normal(size=3000)
    curves = picture(draws, "normal_rng(m + 0 * y, 1)", "y", data={"y": y}, kind="ppc").panels[0][0]
    assert curves.observed == pytest.approx(stats.norm.pdf(curves.x), abs=0.04)
    assert abs(curves.replicated - stats.norm.pdf(curves.x, 6)).max() < 0.08


def test_pairs_keep_every_divergence_among_many_draws():
    a, b, is_divergent = normal(1, 40_000), normal(2, 40_000), np.arange(40_000) % 997 == 3
    found = picture({"a": a, "b": b, "divergent__": is_divergent}, "a", "b", kind="pairs")
    dots = found.panels[1].content
    assert dots.x[dots.is_divergent].tolist() == a[is_divergent].tolist()
    assert dots.y[dots.is_divergent].tolist() == b[is_divergent].tolist()
    assert f"Showing {len(dots.x):,}" in found.notes[0]


def test_plots_say_what_they_leave_out_and_mark_divergences(run, write):
    arguments = "plot", JUDGMENTS, "y = sigma * x", "--at", "x=1:40"
    assert "Left out 4 more" in run(*arguments, "--facet", "x").out
    assert "Left out 4 more" in run(*arguments, "--color", "x").out
    file = write(as_csv(x=normal(), divergent__=np.arange(4000) == 1500))
    lines = run("plot", file, "--kind", "trace").out.splitlines()
    (marks,) = [line for line in lines[1:] if line.strip() == "x"]
    assert marks.index("x") == pytest.approx(44, abs=1)


def test_figures_stay_on_their_side_of_a_reference_line(run, write):
    x = normal() - np.median(normal()) + 5.0004
    assert "5.0004 [" in run("plot", write(as_csv(x=x)), "--line", "5").out


def test_without_a_caption_the_notes_go_to_standard_error_alone(run, write, tmp_path):
    stuck = write(as_csv(x=np.sort(normal())))
    done = run("plot", stuck, "--no-caption", "--size", "100,50mm", "-o", "plot.svg")
    assert "95% equal-tailed interval" in done.err and "R-hat" in done.err
    root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert not any("95%" in text or "R-hat" in text for text in root.itertext())
    assert float(root.get("width").removesuffix("pt")) == pytest.approx(72 * 100 / 25.4)
    assert "Read" not in run("plot", stuck, "--no-caption").out
    run("plot", stuck, "-o", "plot.svg")
    assert any("R-hat" in text for text in texts(tmp_path / "plot.svg"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["p", "--x", "region"], "no dimension 'region'"),
        (["sigma", "--color", "1"], "single value"),
        (["p", "--x", "1", "--color", "1"], "of their own"),
        (["p", "--x", "1", "--kind", "trace"], "--x has no use"),
        (["sigma", "--kind", "pairs"], "two quantities"),
        (["p", "--kind", "ppc"], "two quantities"),
        (["p", "exp(p)", "--kind", "ppc"], "differs between draws"),
        (["p", "u", "--kind", "ppc"], "3 values"),
        (["p", "--size", "800x600"], "inches"),
        (["p", "--size", "1,1", "-o", "p.png"], "no room"),
        (["sigma * 1e308", "-o", "p.png"], "cannot go beyond"),
        (["p", "--rope", "1,0"], "wrong way"),
    ],
)
def test_what_cannot_be_drawn_is_refused(run, arguments, words):
    assert run("plot", JUDGMENTS, arguments).refused(words)


def test_the_plot_extra_is_named(run, monkeypatch):
    monkeypatch.setattr("postsum.write.plots.files.find_spec", lambda name: None)
    assert run("plot", ROOT / "absent.csv", "-o", "plot.png").refused("pip install '.[plot]'")


def test_named_fits_keep_their_own_chains_and_divergences(run, write):
    late = np.arange(400) == 150
    one = write(as_csv(a=normal(1, 400), b=normal(2, 400), divergent__=late), "one.csv")
    two = write(as_csv(2, a=normal(3, 1000), b=normal(4, 1000)), "two.csv")
    fits = [f"one={one}", f"two={two}"]
    first, second = (panel.content for panel in picture(fits, "a", kind="trace").panels)
    assert [first.divergences.tolist(), second.divergences.tolist()] == [[51], []]
    assert [len(first.chains), len(second.chains)] == [4, 2]
    assert first.chains[0].lows.tolist() == normal(1, 400)[:100].tolist()
    panels = {panel.cell: panel.content for panel in picture(fits, "a", "b", kind="pairs").panels}
    assert set(panels[2, 0].x[panels[2, 0].is_divergent]) == {normal(1, 400)[150]}
    assert not panels[3, 1].is_divergent.any()
    assert picture(fits, "a", color="fit", label={"one": "First"}).legend.names == ["First", "two"]
    assert run("plot", fits, "a[fit=one] - a[fit=two]", "--kind", "rank").refused("several fits")


def test_chains_go_by_the_numbers_that_the_notices_use():
    draws = {"a": normal(size=400), ".chain": np.arange(400) // 200}
    assert picture(draws, kind="trace").legend.names == ["0", "1"]


def test_an_element_keeps_its_label_on_a_grid():
    labels = {"w[1]": "Plain", "w[2]": "Negated"}
    found = picture(
        {"p[1]": normal(), "p[2]": normal(1)}, "w = p * t", at="t=1:3", x="t", labels=labels
    )
    assert found.legend.names == ["Plain", "Negated"]


def test_facets_have_the_same_rows_and_name_an_unnamed_dimension_by_its_elements():
    fits = {"one": {"p[1]": normal(), "p[2]": normal(1)}, "two": {"p[2]": normal(2)}}
    first, second = (p.content for p in picture(fits, "p", kind="forest", facet="fit").panels)
    assert first.places == second.places == ["p[1]", "p[2]"]
    assert [mark.place for mark in second.marks] == [1]


def test_a_pattern_along_an_axis_shows_whole_names_unless_its_star_is_a_number():
    draws = {name: normal(n) for n, name in enumerate(["beta", "bias", "V10", "V20", "V30"])}
    assert picture(draws, "b*", x=1).panels[0].content.places == ["beta", "bias"]
    assert picture(draws, "V*", x=1).panels[0].content.positions.tolist() == [10, 20, 30]


def test_replicates_of_a_few_observations_have_no_spikes():
    data = {"y": normal(size=8)}
    found = picture({"m": normal(size=400)}, "normal_rng(0 * m * y, 1)", "y", data=data, kind="ppc")
    peaks = found.panels[0].content.replicated.max(axis=1)
    assert np.quantile(peaks, 0.95) < 2.5 * stats.norm.pdf(0)  # by chance, one may be tight
