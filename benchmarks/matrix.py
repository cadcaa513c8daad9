"""Every command, option and format, timed beside the default summary. Run with `make matrix`.

Name sections to run only those: commands, formats, scaling, stress.
"""

import os
import shlex
import sys
import tempfile

from fits import LONG, MID, SMALL, WIDE, Shape, stan_files
from formats import WRITERS, files_in
from timing import POSTSUM, once, side_by_side

SCRATCH = tempfile.TemporaryDirectory()
LIKELIHOOD = "--log-likelihood 'normal_lpdf(0.5, a, 2)'"
COMMANDS = [
    "summarize",
    *(f"summarize --format {name}" for name in ("jsonl", "csv", "markdown", "latex", "text")),
    "summarize --method hdi",
    "summarize --skip-missing",
    "summarize --stats map",
    "summarize --stats mad,min,max,q10,p_positive,mcse_sd,mcse_median",
    "summarize --stats pareto_k",
    "summarize --loss linear:3,1",
    "summarize --loss zero-one",
    "summarize --require 'lower < 9' --baseline {out}/old.json",
    "summarize (weighted)",
    *(f"interval --method {name}" for name in ("eti", "hdi", "hdr", "simultaneous")),
    "prob 'x > 0'",
    "prob 'x > 0' --given 'a > 0'",
    "prob 'x > 0' --prior-draws {folder}/chain_1.csv",
    "prob 'x[3]' --classes",
    "contrast x --reference a --rope -0.1,0.1",
    "contrast 'exp(x)' 'exp(a)' --measure ratio",
    "contrast 'y = x * k' --at k=1,2 --across k",
    "contrast x --rank",
    "transform 'y = inv_logit(x - mean(x))'",
    "transform 'd = a - b' --save {out}/saved.csv",
    "transform 'd = a - b' --save {out}/saved.parquet",
    f"update {LIKELIHOOD}",
    "check",
    *(f"plot --kind {kind}" for kind in ("density", "forest", "trace", "rank")),
    *(f"plot --kind {kind} -o {{out}}/plot.svg" for kind in ("density", "trace")),
    "postsum.summarize(...) in Python",
]
STRESS = [
    ("All pairs of 300 elements", MID, "contrast 'x[1:300]' --json"),
    ("All pairs of 300 elements, as a table", MID, "contrast 'x[1:300]'"),
    (
        "A grid of 10,000 points",
        SMALL,
        "summarize 'p = inv_logit(a + b * t)' --at t=1:10000 --json",
    ),
    ("Softmax of 10,000 elements", WIDE, "summarize 's = softmax(x)' --json"),
    ("Median of 10,000 elements", WIDE, "summarize 'median(x)' --json"),
    ("Wide, from standard input", WIDE, "summarize - --json"),
    ("Chains that all mix slowly", Shape("slow", 4_000, 10_000, kind="slow"), "summarize --json"),
    ("Draws that are all tied", Shape("tied", 4_000, 10_000, kind="tied"), "summarize --json"),
    ("1,000 chains of 40 draws", Shape("chains", 40_000, 100, chains=1_000), "summarize --json"),
]


def command_for(text, shape):
    files = stan_files(shape)
    if text.startswith("postsum."):
        return [sys.executable, "-c", f"import postsum; postsum.summarize({files}).to_polars()"]
    folder = files[0].rpartition("/")[0]
    name, *options = shlex.split(text.format(out=f"{SCRATCH.name}", folder=folder))
    if options == ["(weighted)"]:
        weighted = f"{SCRATCH.name}/weighted.csv"
        once([POSTSUM, "update", *files, "a", *shlex.split(LIKELIHOOD), "--save", weighted])
        return [POSTSUM, name, weighted, "--json"]
    if "--baseline" in options:
        once([POSTSUM, name, *files, "-o", options[-1]])
    if options[:1] == ["-"]:
        return ["sh", "-c", f"cat {shlex.join(files)} | {shlex.join([POSTSUM, name, *options])}"]
    return [POSTSUM, name, *files, *options]


def commands():
    shapes = SMALL, MID, WIDE, LONG
    print(
        "| Times the default summary |", " | ".join(s.name for s in shapes), "|\n|---|" + "--:|" * 4
    )
    defaults = [side_by_side(command_for("summarize --json", s), budget=6)[0] for s in shapes]
    print("| `summarize --json` |", " | ".join(f"{t.seconds:.2f} s" for t in defaults), "|")
    for text in COMMANDS:
        timings = [side_by_side(command_for(text, s), rounds=3, budget=3)[0] for s in shapes]
        ratios = (f"{t.seconds / d.seconds:.1f}" for t, d in zip(timings, defaults, strict=True))
        shown = text.replace("{out}/", "").replace("{folder}/", "")
        print(f"| `{shown}` |", " | ".join(ratios), "|", flush=True)


def formats():
    shapes = MID, Shape("tall", 200_000, 20)
    print(
        "| 4 million values: times Stan CSV (per byte) | 4,000 x 1,000 | 200,000 x 20 "
        "|\n|---|--:|--:|"
    )
    for kind in WRITERS:
        cells = []
        for shape in shapes:
            inputs = files_in(kind, shape), stan_files(shape)
            own, stan = side_by_side(
                *([POSTSUM, "summarize", *f, "--json"] for f in inputs), rounds=3
            )
            own_size, stan_size = (sum(map(os.path.getsize, files)) for files in inputs)
            per_byte = f" ({own.seconds / own_size * stan_size / stan.seconds:.1f})"
            cells.append(
                f"{own.seconds / stan.seconds:.2f}" + per_byte * (kind in ("long.csv", "coda"))
            )
        print(f"| {kind} |", " | ".join(cells), "|", flush=True)


def scaling():
    print("| Ten times the input | Times as long | Peak memory |\n|---|--:|--:|")
    for kind in ("plain.csv", "long.csv", "plain.parquet"):
        for small, large in ((MID, WIDE), (Shape("tenth", 100_000, 20), LONG)):
            first, second = side_by_side(
                *([POSTSUM, "summarize", *files_in(kind, s), "--json"] for s in (small, large)),
                budget=5,
            )
            print(
                f"| {kind}, to {large.name} | {second.seconds / first.seconds:.1f} | "
                f"{second.megabytes:,.0f} MB |",
                flush=True,
            )


def stress():
    print("| Work | Time | Peak memory |\n|---|--:|--:|")
    for work, shape, text in STRESS:
        (own,) = side_by_side(command_for(text, shape), rounds=2, budget=5)
        print(f"| {work} | {own.seconds:.2f} s | {own.megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    for section in (commands, formats, scaling, stress):
        if section.__name__ in sys.argv or len(sys.argv) == 1:
            section()
            print()
