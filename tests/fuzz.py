"""Fuzz the readers or the expressions: `python -m tests.fuzz readers|expressions SECONDS`.

Every input must give a result or a PostsumError. Inputs that do not are kept in the temporary
folder, and each belongs in a test. This is too slow for CI.
"""

import gzip
import io
import random
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import polars as pl

import postsum
from postsum.options import ROLES
from postsum.write.formats import FORMATS

FIXTURES = Path(__file__).parent / "fixtures"
TABLES = [
    b"a,b\n1.5,2\n2.5,3\n5,7\n",
    b"Title\n\nx;y\n0,5;TRUE\n1,5;FALSE\n",
    b"1 2\n3 4\n5 6\n",
    b'"env","p",".chain",".draw"\n"a",0.1,1,1\n"b",0.2,1,1\n"a",0.3,1,2\n"b",0.4,1,2\n',
    b"i,.draw,.variable,.value\n1,1,p,0.1\nNA,1,s,2\n1,2,p,0.3\nNA,2,s,3\n",
    b",chain,draw,\"('posterior', 'p[0]', 'a')\"\n0,0,0,0.5\n1,0,1,0.7\n2,1,0,0.1\n3,1,1,0.2\n",
    b"x,.log_weight\n" + b"".join(b"%d.5,-0.%d\n" % (n % 7, n) for n in range(30)),
    b"step,walker,x\n" + b"".join(b"%d,%d,0.%d\n" % (n // 4, n % 4, n * n) for n in range(24)),
    b"# weight logl x\n"
    + b"".join(b"%d -%d.5 %d\n" % (1 + n % 5 // 2, n, n * n % 7) for n in range(24)),
    b"x,g,.row,.draw,y\n"
    + b"".join(b"%d,g%d,%d,%d,0.%d\n" % (9 - n % 3, n % 3, n % 3, n // 3, n) for n in range(24)),
    b"h,x,.probability\ngirl,1,0.25\nboy,2,0.75\n",
    b'# postsum: {"format": 1, "approximation": null, "incomplete": ["a"], "max_depth": 3, '
    b'"dimensions": {"p": ["e"]}}\np[a],p[b]\n1,2\n3,4\n',
]
FRAGMENTS = [
    *(bytes([byte]) for byte in b',;\t "\n\r#.-+e0[]=\x00\xff\x1f'),
    *b'NA nan inf -inf TRUE 1e308 1e-320 "" .chain .draw chain draw .row lp__ \xef\xbb\xbf'.split(),
    b"# Adaptation terminated\n",
    b"# stan_version_major = 2\n",
    b"9" * 20,
]
READING = [
    *[{}] * 12,
    *({"roles": {name: role}} for name in ("x", "1") for role in ROLES),
    *({"index": name} for name in ("x", "g", "2")),
    {"chains": 2},
    {"chains": 2, "interleaved": True},
    {"independent": True},
    {"warmup": "25%"},
]
ATOMS = (
    "a m m[1,2] m[*,1] m[1:2,*] z.real pair.2 sometimes_nan sometimes_inf x d d[1] 0 1 -1 .5 "
    "1e308 inf [1,2] [a,x] 'u' `a` m[9] pi"
)
OPERATORS = "+ - * / ^ < <= > == != & | and or , = ( ) ! [ ]"


def seeds():
    buffers = io.BytesIO(), io.BytesIO()
    frame = pl.DataFrame({".chain": [1, 1, 2], "x": [[1.0, 2]] * 3, "c": ["a", None, "b"]})
    frame.write_parquet(buffers[0], compression="uncompressed")
    frame.write_ipc(buffers[1])
    files = [
        *FIXTURES.glob("stan/*.csv"),
        *FIXTURES.glob("r_*"),
        FIXTURES / "arviz.nc",
        *FIXTURES.glob("others/*"),
    ]
    contents = [*(file.read_bytes() for file in files), *(buffer.getvalue() for buffer in buffers)]
    return [*TABLES * 4, *contents, gzip.compress(TABLES[0])]


def mutated(data, pool):
    for _ in range(random.choice([1, 1, 2, 3, 8])):
        at, length = random.randint(0, len(data)), random.choice([0, 1, 1, 2, 10, 200])
        donor = random.choice([data, random.choice(pool)])
        start = random.randint(0, len(donor))
        insert = random.choice(
            [b"", *random.choices(FRAGMENTS, k=3), donor[start : start + length]]
        )
        data = data[:at] + insert + (data[at + length :] if random.random() < 0.97 else b"")
    return data


def expression(depth=3):
    from postsum.expressions.functions import NAMES

    roll = random.random()
    if depth == 0 or roll < 0.25:
        return random.choice(ATOMS.split())
    parts = [expression(depth - 1) for _ in range(random.choice([1, 1, 2, 3, 4]))]
    if roll < 0.5:
        return f"{random.choice(NAMES)}({', '.join(parts)})"
    if roll < 0.6:
        return f"{random.choice(['-', 'not ', ''])}({parts[0]})"
    operator = random.choice(OPERATORS.split()[: 14 if roll < 0.97 else None])
    return f"{parts[0]} {operator} {expression(depth - 1)}"


def analyse(data, quantities, folder, **options):
    """One of the commands, with some of its options, in one of the formats."""
    first = quantities[0] if quantities else "1"
    command, extra = random.choice(
        [
            (postsum.summarize, {}),
            (postsum.summarize, {"stats": "map,mad,pareto_k,mcse_sd,q1", "loss": "zero-one"}),
            (postsum.summarize, {"method": "hdi", "require": "lower > 0 or mean < 1"}),
            (postsum.interval, {"method": random.choice(["eti", "hdi", "hdr", "simultaneous"])}),
            (postsum.prob, {"classes": random.random() < 0.2}),
            (postsum.prob, {"given": first, "prior_draws": data}),
            (postsum.contrast, {"measure": random.choice(["difference", "ratio"])}),
            (postsum.contrast, {"rank": True}),
            (postsum.transform, {"save": folder / random.choice(["saved.csv", "saved.parquet"])}),
            (postsum.update, {"log_likelihood": first, "prior": random.choice([None, 1])}),
            (postsum.check, {}),
            (postsum.plot, {"kind": random.choice(["density", "forest", "trace", "rank"])}),
        ]
    )
    report = command(data, *quantities, skip_missing=random.random() < 0.3, **extra, **options)
    postsum.render(report, random.choice(list(FORMATS)))


def fuzz(target, seconds):
    warnings.simplefilter("error")
    folder, pool, faults = Path(tempfile.mkdtemp(prefix="postsum-fuzz-")), seeds(), set()
    draws = postsum.load(FIXTURES / "stan/warmup_*.csv")
    end, runs = time.monotonic() + seconds, 0
    while time.monotonic() < end:
        runs += 1
        try:
            if target == "readers":
                (folder / "input").write_bytes(given := mutated(random.choice(pool), pool))
                analyse(folder / "input", [], folder, **random.choice(READING))
            else:
                quantities = [expression() for _ in range(random.choice([1, 1, 2]))]
                given = repr(quantities).encode()
                analyse(draws, quantities, folder, at="x=0,1", let="d = m[*,1] * x")
        except postsum.PostsumError:
            continue
        except (Exception, pl.exceptions.PanicException) as error:
            frames = [
                f for f in traceback.extract_tb(error.__traceback__) if "postsum" in f.filename
            ]
            if (place := (frames[-1].filename, frames[-1].lineno)) not in faults:
                faults.add(place)
                (kept := folder / f"fault-{len(faults)}").write_bytes(given)
                print(f"{kept}: {place}: {error!r}", flush=True)
    print(f"{runs:,} inputs, {len(faults)} faults")
    return bool(faults)


def supervise(target, seconds):
    """polars can abort on a damaged file. The command line exits 2 then; here, start again."""
    end, statuses = time.monotonic() + seconds, []
    while (left := end - time.monotonic()) > 1:
        command = [sys.executable, "-m", "tests.fuzz", target, str(min(left, 60)), "child"]
        statuses.append(subprocess.run(command, stderr=subprocess.DEVNULL, timeout=180).returncode)
    print(f"{sum(status < 0 for status in statuses)} native crashes")
    return any(status > 0 for status in statuses)


if __name__ == "__main__":
    sys.exit((fuzz if sys.argv[3:] else supervise)(sys.argv[1], float(sys.argv[2])))
