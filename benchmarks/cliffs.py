"""Work that could grow faster than its job, each at two sizes. Run with `make matrix`."""

import tempfile
from pathlib import Path

import h5py
import numpy as np
import polars as pl
from fits import DATA, MID, WIDE, stan_files
from timing import POSTSUM, side_by_side

SCRATCH = tempfile.TemporaryDirectory()


def summarize(files, *arguments):
    return [POSTSUM, "summarize", *files, *arguments, "--json"]


def standardized(steps):
    lets = ["p0 = inv_logit(x)"]
    lets += [f"p{n + 1} = (p{n} - mean(p{n})) / sd(p{n})" for n in range(steps)]
    return summarize(stan_files(WIDE), *(f"--let={let}" for let in lets[:-1]), lets[-1])


def recurrence(steps):
    lets = ["s0 = x", "s1 = x + a"] + [f"s{n + 2} = s{n + 1} - s{n} / 2" for n in range(steps - 1)]
    return summarize(stan_files(MID), *(f"--let={let}" for let in lets[:-1]), lets[-1])


def claims(form, count):
    path = Path(SCRATCH.name) / f"{len(form)}_{count}.txt"
    path.write_text("\n".join(form.format(i=i, j=i + 1) for i in range(1, count - 2)))
    shape = MID if count == MID.variables else WIDE
    return summarize(stan_files(shape), "--let", "d = x - a", "--from", path)


def chunked(elements):
    if not (path := DATA / f"chunked_{elements}.nc").exists():
        with h5py.File(path, "w") as file:
            data = file.create_dataset(
                "posterior/x", (4, 1000, elements), "f8", chunks=(4, 1000, 10)
            )
            for start in range(0, elements, 1000):
                values = np.random.default_rng(start).normal(size=(4, 1000, 1000))
                data[:, :, start : start + 1000] = values
            for axis, name in enumerate(["chain", "draw", "level"]):
                scale = file.create_dataset(f"posterior/{name}", data=np.arange(data.shape[axis]))
                scale.make_scale(name)
                data.dims[axis].attach_scale(scale)
    return summarize([path], "x[77]")


def long_file(rows):
    if not (path := DATA / f"long_{rows}.csv").exists():
        number = pl.int_range(rows)
        pl.LazyFrame().select(
            (number % 4000 // 1000 + 1).alias(".chain"),
            (number % 4000 + 1).alias(".draw"),
            pl.format("level{}", number // 4000).alias("level"),
            x=pl.Series(np.random.default_rng(0).normal(size=rows).round(6)),
        ).sink_csv(path)
    return summarize([path])


def pairs():
    """Each piece of work, and what it is compared with."""
    wide = summarize(stan_files(WIDE))
    yield "Standardizing `inv_logit(x)` on wide, against its summary", wide, standardized(1)
    yield "Four such steps, against one", standardized(1), standardized(4)
    yield "A recurrence of 24 `--let`s, against 12", recurrence(12), recurrence(24)
    for form in ("d[{i}]", "sum(d[{i}:{j}])", "x[{i}]*"):
        work = f"10,000 claims `{form.format(i='i', j='j')}`, against 1,000"
        yield work, claims(form, 1_000), claims(form, 10_000)
    work = "One element of a chunked netCDF array of 20,000, against 2,000"
    yield work, chunked(2_000), chunked(20_000)
    yield "A long file of 40 million rows, against 4", long_file(4 * 10**6), long_file(40 * 10**6)
    gate = [POSTSUM, "prob", *stan_files(WIDE), "a > 0", "--require", "probability > 0"]
    yield (
        "A gate on one quantity of wide, against `check`",
        [POSTSUM, "check", *stan_files(WIDE)],
        gate,
    )


if __name__ == "__main__":
    print("| Work | Time | Times as long | Peak memory |\n|---|--:|--:|--:|")
    for work, *commands in pairs():
        first, second = side_by_side(*commands, rounds=2, budget=5)
        figures = f"{second.seconds:.2f} s | {second.seconds / first.seconds:.1f}"
        print(f"| {work} | {figures} | {second.megabytes:,.0f} MB |", flush=True)
