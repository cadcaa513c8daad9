"""The settings in the comments above a Stan file's header, from CmdStan or rstan."""

import re

from postsum.errors import PostsumError

_APPROXIMATIONS = ("variational", "pathfinder", "laplace")
_NOT_DRAWS = {
    "optimize": "a point estimate",
    "diagnose": "a test of gradients",
    "log_prob": "log densities",
}
_RSTAN_METHODS = {"optim": "optimize", "sampling": "sample", "test_grad": "diagnose"}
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
            "method": self.method,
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
