"""postsum beside stansummary and ArviZ, where they are installed. Run with `make bench`.

Set STANSUMMARY to CmdStan's bin/stansummary, and ARVIZ_PYTHON to a Python that has ArviZ and
polars, if they are not on the PATH. The 4 GB rows need 12 GB of disk; `--no-huge` leaves them out.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
from fits import DATA, HUGE, LONG, MID, SMALL, WIDE, stan_files
from timing import POSTSUM, once, side_by_side

STANSUMMARY = os.environ.get("STANSUMMARY") or shutil.which("stansummary")
ARVIZ_PYTHON = os.environ.get("ARVIZ_PYTHON", sys.executable)
HAS_ARVIZ = not subprocess.run([ARVIZ_PYTHON, "-c", "import arviz"], capture_output=True).returncode


def summarize(*arguments):
    return [POSTSUM, "summarize", *arguments, "--json"]


def peers(files):
    commands = {"stansummary": [STANSUMMARY, *files]} if STANSUMMARY else {}
    if HAS_ARVIZ:
        commands["ArviZ"] = [ARVIZ_PYTHON, Path(__file__).with_name("arviz_summary.py"), *files]
    return commands


def row(work, own, others, ratio):
    beside = ", ".join(
        f"{name} {t.seconds:.2f} s, {t.megabytes:,.0f} MB" for name, t in others.items()
    )
    cells = (
        work,
        f"{own.seconds:.2f} s, {own.megabytes:,.0f} MB",
        beside or "not installed",
        ratio,
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def race(work, command, others, **options):
    own, *timings = side_by_side(command, *others.values(), **options)
    ratio = f"{min(t.seconds for t in timings) / own.seconds:.1f} times as fast" if timings else "-"
    row(work, own, dict(zip(others, timings, strict=True)), ratio)
    return own


def huge_parquet():
    """As polars writes it, compressed, which takes about 8 GB of memory once."""
    if not (path := DATA / "huge.parquet").exists():
        saved = DATA / "huge_saved.parquet"
        once([POSTSUM, "transform", *stan_files(HUGE), "a", "--save", saved])
        pl.read_parquet(saved).write_parquet(path)
        saved.unlink()
    return [path]


if __name__ == "__main__":
    print("| Work | postsum | Beside it | Ratio |\n|---|---|---|---|")
    timed = {}
    for shape in (WIDE, LONG, MID, SMALL):
        files = stan_files(shape)
        work = f"Full summary, {shape.name} ({shape.draws:,} x {shape.variables:,})"
        timed[shape] = race(work, summarize(*files), peers(files))
    two = (
        {"stansummary -i": [STANSUMMARY, *stan_files(WIDE), "-i", "a", "-i", "b"]}
        if STANSUMMARY
        else {}
    )
    race("Two variables of wide", summarize(*stan_files(WIDE), "a", "b"), two)
    imports = [sys.executable, "-c", "import numpy, polars, typer"]
    own, floor = side_by_side(summarize(*stan_files(SMALL)), imports, rounds=30)
    ratio = f"{own.seconds / floor.seconds:.2f} of its time"
    row("Small, against its imports", own, {"imports": floor}, ratio)
    for kind in () if "--no-huge" in sys.argv else ("CSV", "Parquet"):
        (own,) = side_by_side(
            summarize(*(stan_files(HUGE) if kind == "CSV" else huge_parquet())), budget=40
        )
        ratio = f"{own.seconds / timed[WIDE].seconds:.1f} times wide"
        row(f"4,000 x 100,000 as {kind}", own, {"wide": timed[WIDE]}, ratio)
