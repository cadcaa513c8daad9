"""The process around the command line. It imports next to nothing until it is supervised."""

import gc
import os


def _job() -> int:
    import sys

    from postsum.cli.main import main

    return main(sys.argv[1:])


def run() -> None:
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"  # the blocks have the threads
    gc.set_threshold(200_000)  # importing makes many objects and no garbage
    if not hasattr(os, "fork"):
        raise SystemExit(_job())
    from postsum.cli.supervisor import supervised

    supervised(_job)


if __name__ == "__main__":
    run()
