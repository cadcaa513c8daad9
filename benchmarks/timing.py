"""Whole processes, timed from outside."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

POSTSUM = shutil.which("postsum", path=Path(sys.executable).parent) or "postsum"
# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def once(command):
    arguments = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    seconds, peak, status = subprocess.check_output(arguments, text=True).split()
    if int(status) not in ((0, 1) if "check" in command or "--require" in command else (0,)):
        raise SystemExit(f"Exit {status}: {' '.join(map(str, command))[:300]}")
    return Timing(float(seconds), int(peak) / _MEGABYTE)


def side_by_side(*commands, rounds=5, budget=20):
    """Each command's least time and greatest memory, over rounds that take turns.

    A command gets no further round once it has used `budget` seconds.
    """
    runs = [[] for _ in commands]
    for _ in range(rounds):
        for command, timings in zip(commands, runs, strict=True):
            if sum(timing.seconds for timing in timings) < budget:
                timings.append(once(command))
    return [Timing(min(t.seconds for t in ts), max(t.megabytes for t in ts)) for ts in runs]
