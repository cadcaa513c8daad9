"""The settings in the comments above a Stan file's header, from CmdStan or rstan."""

import os
import re

from postsum.errors import PostsumError

_APPROXIMATIONS = ("variational", "pathfinder", "laplace")
_NOT_DRAWS = {
    "optimize": "a point estimate",
    "diagnose": "a test of gradients",
    "log_prob": "log densities",
}
_RSTAN_METHODS = {"optim": "optimize", "sampling": "sample", "test_grad": "diagnose"}
_SINGLE_PATH = re.compile(r"_path_\d+\.csv(\.\w+)?\Z")
_CHAIN_SUFFIX = re.compile(r"_(\d{1,9})\.csv(\.\w+)?\Z")
_DRAWS_DUE = {"variational": "output_samples", "laplace": "draws"}


class StanSettings:
    def __init__(self, comments: list[str], label: str) -> None:
        self._label = label
        self._values = _parse(comments)
        self.method = self._find_method(comments[0].lower() if comments else "")
        if self.method in _NOT_DRAWS:
            raise PostsumError(
                f"{label} is from Stan's {self.method} method, which gives "
                f"{_NOT_DRAWS[self.method]} and not draws.",
                "Run the model with `method=sample`.",
            )
        self.approximation = self.method if self.method in _APPROXIMATIONS else None
        self.leading_rows = int(self.method == "variational")  # the approximation's mean
        self.max_depth = self._count("max_depth") or self._count("max_treedepth")
        self.is_single_path = self.method == "pathfinder" and bool(_SINGLE_PATH.search(label))

    @property
    def chain(self) -> str:
        """The chains of one process all have its first `id`, and their own in the file's name."""
        suffix = _CHAIN_SUFFIX.search(self._label) if (self._count("num_chains") or 1) > 1 else None
        return suffix[1] if suffix else self._values.get("id", self._values.get("chain_id", "1"))

    def fitted_files(self) -> list[str]:
        """The file that `generate_quantities` read for this chain, if that can be told."""
        files, chains = self._values.get("fitted_params", "").split(","), self._count("num_chains")
        if (chains or 1) == 1:
            return [",".join(files)]
        if len(files) == 1:
            stem, extension = os.path.splitext(files[0])
            return [f"{stem}_{self.chain}{extension}"]
        place = int(self.chain) - (self._count("id") or 1) if self.chain.isdecimal() else -1
        return files[place : place + 1]

    def _find_method(self, title: str) -> str:
        if method := self._values.get("method"):
            return _RSTAN_METHODS.get(method, method)
        if "point estimate" in title or self._values.get("point_estimate") == "1":
            return "optimize"
        if "variational" in title or self._values.get("algorithm") in ("meanfield", "fullrank"):
            return "variational"
        return "sample"

    def _count(self, key: str) -> int | None:
        value = self._values.get(key)
        if value is not None and not re.fullmatch(r"[0-9]{1,18}", value):
            raise PostsumError(
                f"In {self._label}, the setting {key} is not a count.",
                "Pass the file as Stan wrote it.",
            )
        return None if value is None else int(value)

    def _thinned(self, iterations: int) -> int:
        return -(-iterations // (self._count("thin") or 1))

    def warmup_rows(self, has_step_size: bool) -> int:
        """The rows of warm-up that are due. A run with fixed parameters has no step size."""
        is_rstan = "num_warmup" not in self._values
        is_saved = self._values.get("save_warmup", str(is_rstan)).lower() in ("1", "true")
        if self.method != "sample" or not (has_step_size and is_saved):
            return 0
        return self._thinned(self._count("warmup" if is_rstan else "num_warmup") or 0)

    @property
    def draws_due(self) -> int | None:
        if self.is_single_path:
            return self._count("num_draws")
        if self.method == "pathfinder":  # without resampling, a failed path lowers the count
            switches = {self._values.get(key) for key in ("psis_resample", "calculate_lp")}
            is_resampled = self._count("num_paths") != 1 and not switches & {"0", "false"}
            return self._count("num_psis_draws") if is_resampled else None
        if self.method != "sample":
            return self._count(_DRAWS_DUE.get(self.method, ""))
        if (samples := self._count("num_samples")) is not None:
            return self._thinned(samples)
        iterations = self._count("iter")
        return iterations and self._thinned(iterations - (self._count("warmup") or 0))

    def identity(self) -> dict[str, str]:
        facts = {
            "model": self._values.get("model"),
            "method": self.method + " (a single path)" * self.is_single_path,
            "data file": self._values.get("data"),
        }
        return {key: value for key, value in facts.items() if value is not None}


def _parse(comments: list[str]) -> dict[str, str]:
    """Each key's first value. The `file` under `data` is stored as `data`."""
    values: dict[str, str] = {}
    previous = ""
    for comment in comments:
        key, equals, value = comment.strip(' \t\n#",;').partition("=")
        key = key.strip()
        if equals:
            name = "data" if (previous, key) == ("data", "file") else key
            values.setdefault(name, value.removesuffix("(Default)").strip())
        previous = key or previous
    return values
