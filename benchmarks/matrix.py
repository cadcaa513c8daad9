"""Every command, option and format, timed beside the default summary. Run with `make matrix`.

Name sections to run only those: commands, formats, stress.
"""

import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from fits import MID, SMALL, WIDE, Shape, stan_files
from formats import OPTIONS, WRITERS, files_in
from timing import POSTSUM, once, side_by_side

SCRATCH = tempfile.TemporaryDirectory()
# Not the shapes of `make bench`: three chains of odd length, and six long ones.
FEW = Shape("few", 3_003, 30, chains=3)
BROAD = [Shape(f"broad{count}", 3_003, count, chains=3) for count in (700, 7_000)]
TALL = [Shape(f"tall{count}", count, 12, chains=6) for count in (60_000, 600_000)]
LIKELIHOOD = "--log-likelihood 'normal_lpdf(0.5, a, 2)'"
ROWS = "--data {rows} --let 'eta = a + b * z + x[unit] / 9'"
DEFAULT = "summarize --json"
ROWS_PER_DEFAULT = 6  # it is timed again so often, since a shared machine drifts
COMMANDS = [
    "summarize",
    *(
        f"summarize --format {name}"
        for name in ("jsonl", "csv", "markdown", "latex", "html", "text")
    ),
    "summarize --method hdi",
    "summarize --skip-missing --tidy",
    "summarize --stats map",
    "summarize --stats mad,min,max,q10,p_positive,mcse_sd,mcse_median,pareto_k",
    "summarize --loss linear:3,1",
    "summarize --label a=Intercept --stats median,interval --decimals 2 --format latex",
    "summarize --warmup 25% --independent",
    "summarize --superchains 3",
    "summarize --require 'max(lower) < 9' --baseline {out}/old.json --junit {out}/rules.xml",
    "summarize (weighted)",
    "summarize --role accept_stat__=weight --role b=ignore --pool",
    "summarize --match '^x' --level 89 --exclude 'x[1]' --digits 3 --labels {labels}",
    "summarize --from {claims}",
    *(f"interval --method {name}" for name in ("eti", "hdi", "hdr", "simultaneous")),
    "prob 'x > 0'",
    "prob 'x > 0' --given 'a > 0'",
    "prob 'a > 0' --require 'probability > 0.1'",
    "prob 'x > 0' --prior-draws {other}",
    "prob 'x == 0.1' --prior-draws {other}",
    "prob 'x > 0' --prior-of x=b",
    "prob 'x[3]' --classes",
    "contrast x --reference a --rope -0.1,0.1",
    "contrast 'y = x * k' --at k=1,2 --across k",
    "contrast 'exp(x)' --reference 'exp(a)' --measure ratio",
    "contrast x --rank --lower-is-better",
    "contrast (two fits) x --across fit",
    "transform 'y = inv_logit(x - mean(x))'",
    "transform x --apply exp",
    "transform 'y = cumsum(x)' 'q = quantile(x, 0.9)'",
    f"summarize {ROWS} 'p = mean(inv_logit(eta), by=arm)'",
    f"summarize {ROWS} 'y = poisson_rng(exp(eta))' --seed 1",
    f"summarize {ROWS} 'p = mean(ordered_logistic_probs(eta, [-1, 0, 1]), by=[arm, category])'",
    "transform 'd = a - b' --save {out}/saved.csv",
    "transform 'd = a - b' --save {out}/saved.parquet",
    f"update {LIKELIHOOD}",
    "update --likelihood 'inv_logit(a)'",
    "check",
    "check --need heavy_tail --allow low_ess --max-rhat 1.1 --min-ess 50 --min-ebfmi 0.2 "
    "--max-divergences 1%",
    "inspect",
    f"loo {ROWS} 'normal_lpdf(z, eta / 9, 1, by=row)'",
    f"loo {ROWS} 'normal_lpdf(z, eta / 9, 1, by=row)' --pointwise",
    "sensitivity --log-prior 'normal_lpdf(a, 0, 3)' --log-likelihood 'normal_lpdf(1, b, 2)'",
    *(f"plot --kind {kind}" for kind in ("density", "forest", "trace", "rank")),
    "plot a b --kind pairs",
    "plot 'y = a + b * t' --at t=1:50 --x t -o {out}/plot.svg",
    f"plot {ROWS} 'normal_rng(eta, 1)' z --kind ppc -o {{out}}/plot.svg",
    "plot --kind trace -o {out}/plot.svg",
    "plot --line 0 --title T --xlabel X --ylabel Y --size 9,12 --no-caption -o {out}/plot.pdf",
    "plot 'y = a + b * t * k * m' --at t=1:9 --at k=1,2 --at m=1,2 --x t --color k --facet m "
    "-o {out}/plot.png",
]
STRESS = [
    ("All pairs of 300 elements", MID, "contrast 'x[1:300]' --json"),
    ("All pairs of 300 elements, as a table", MID, "contrast 'x[1:300]'"),
    (
        "A grid of 10,000 points",
        SMALL,
        "summarize 'p = inv_logit(a + b * t)' --at t=1:10000 --json",
    ),
    ("Bayes' rule on 400,000 hypotheses", None, "update --prior 1 --likelihood theta --json"),
    ("Softmax of 10,000 elements", WIDE, "summarize 's = softmax(x)' --json"),
    ("Median of 10,000 elements", WIDE, "summarize 'median(x)' --json"),
    ("Wide, from standard input", WIDE, "summarize - --json"),
    ("Chains that all mix slowly", Shape("slow", 4_000, 10_000, kind="slow"), "summarize --json"),
    ("Draws that are all tied", Shape("tied", 4_000, 10_000, kind="tied"), "summarize --json"),
    ("1,000 chains of 40 draws", Shape("chains", 40_000, 100, chains=1_000), "summarize --json"),
]


def table_of_rows(shape):
    """As many rows as the fit has elements of x."""
    count, random = shape.variables - 2, np.random.default_rng(0)
    columns = {"unit": np.arange(1, count + 1), "arm": random.choice(["one", "two"], count)}
    path = f"{SCRATCH.name}/rows_{count}.csv"
    pl.DataFrame(columns | {"z": random.normal(size=count)}).write_csv(path)
    return path


def written(name, lines):
    (path := Path(SCRATCH.name, name)).write_text("".join(f"{line}\n" for line in lines))
    return str(path)


def command_for(text, shape):
    if shape is None:
        name, *options = shlex.split(text)
        return [
            POSTSUM,
            name,
            written("grid.csv", ["theta", *np.linspace(0, 1, 400_000)]),
            *options,
        ]
    files, elements = stan_files(shape), range(1, shape.variables - 1)
    places = {
        "out": SCRATCH.name,
        "rows": table_of_rows(shape),
        "claims": written("claims.txt", (f"x[{n}] - a" for n in elements[::10])),
        "labels": written("labels.txt", ["name,label", *(f"x[{n}],Unit {n}" for n in elements)]),
    }
    if "{other}" in text or "(two fits)" in text:
        other = shape._replace(
            name=f"{shape.name}_other", draws=shape.draws // shape.chains, chains=1
        )
        places["other"] = stan_files(other, seed=1)[0]
    if "(two fits)" in text:
        files = [f"one={files[0].replace('_1.csv', '_*.csv')}", f"two={places['other']}"]
    name, *options = shlex.split(text.replace("(two fits)", "").format(**places))
    if options == ["(weighted)"]:
        weighted = f"{SCRATCH.name}/weighted_{shape.name}.csv"
        once([POSTSUM, "update", *files, "a", *shlex.split(LIKELIHOOD), "--save", weighted])
        return [POSTSUM, name, weighted, "--json"]
    if "--baseline" in options:
        once([POSTSUM, name, *files, "-o", options[options.index("--baseline") + 1]])
    if options[:1] == ["-"]:
        return ["sh", "-c", f"cat {shlex.join(files)} | {shlex.join([POSTSUM, name, *options])}"]
    return [POSTSUM, name, *files, *options]


def seconds(text):
    """On each shape, and then on the larger broad one through Python."""
    found = []
    for shape in (FEW, *TALL, *BROAD):
        command = command_for(text, shape)
        found.append(side_by_side(command, rounds=2, budget=1)[0].seconds)
    in_python = [sys.executable, Path(__file__).with_name("in_python.py"), *command[1:]]
    return np.array([*found, once(in_python).seconds])


def commands():
    print("| Command | Few | Tall | Broad | Python | Tall growth | Broad growth |")
    print("|---|" + "--:|" * 6)
    shown = [0, 2, 4, 5]
    for number, text in enumerate([DEFAULT, *COMMANDS]):
        if number % ROWS_PER_DEFAULT == 0:
            default = seconds(DEFAULT)
        own = seconds(text) if number else default
        cells = [f"{own[n] / default[n]:.1f}" if number else f"{own[n]:.2f} s" for n in shown]
        cells += [f"{own[n + 1] / own[n]:.1f}" for n in (1, 3)]
        short = text.replace(ROWS, "(rows)").replace("{out}/", "")
        short = short.format(other="prior.csv", claims="claims.txt", labels="labels.csv")
        print(f"| `{short}` |", " | ".join(cells), "|", flush=True)


def formats():
    print("| Format | Tall | Broad | Tall growth | Broad growth | Peak memory |")
    print("|---|" + "--:|" * 5)
    for kind in WRITERS:
        ratios, growths, peaks, options = [], [], [], OPTIONS.get(kind, "").split()
        for small, large in (TALL, BROAD):
            inputs = [[*files_in(kind, shape), *options] for shape in (small, large)]
            inputs.append(stan_files(large))
            tenth, own, stan = side_by_side(
                *([POSTSUM, "summarize", *files, "--json"] for files in inputs), rounds=2, budget=3
            )
            ratios.append(own.seconds / stan.seconds)
            growths.append(own.seconds / tenth.seconds)
            peaks.append(own.megabytes)
        cells = " | ".join(f"{figure:.1f}" for figure in (*ratios, *growths))
        print(f"| `{' '.join([kind, *options])}` | {cells} | {max(peaks):,.0f} MB |", flush=True)


def stress():
    print("| Work | Time | Peak memory |\n|---|--:|--:|")
    for work, shape, text in STRESS:
        (own,) = side_by_side(command_for(text, shape), rounds=2, budget=5)
        print(f"| {work} | {own.seconds:.2f} s | {own.megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    for section in (commands, formats, stress):
        if section.__name__ in sys.argv or len(sys.argv) == 1:
            section()
            print()
