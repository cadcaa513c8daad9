"""One run of a command: check the outputs, read, analyse, write.

NumPy and polars are imported only once there is work to do, so that `--help` needs neither.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from postsum.cli import console
from postsum.errors import PostsumError
from postsum.options import Gate, ReadOptions, Selection, Settings, Style
from postsum.write.destination import check_destinations, replacing
from postsum.write.formats import FORMATS, format_for, render

if TYPE_CHECKING:
    from postsum.analyses.job import Analysis
    from postsum.draws.draws import Draws, Fit
    from postsum.report import Report
    from postsum.workspace import Workspace

GATE_FAILED = 1
# A # inside quotation marks or backticks belongs to a name.
_CLAIM = re.compile(r"""(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|[^#])*""")


class Output(NamedTuple):
    path: str | None
    digits: int | None
    quiet: bool
    threads: int | None


def read_claims(path: str) -> list[str]:
    import webencodings

    try:
        with open(path, "rb") as file:
            text, _ = webencodings.decode(file.read(), "utf-8", errors="strict")
    except OSError as error:
        raise PostsumError(f"Cannot read --from {path}: {error.strerror}.") from None
    except UnicodeError:
        raise PostsumError(f"--from {path} is not UTF-8 text.", "Save it as UTF-8.") from None
    claims = [found[0].strip() for line in text.splitlines() if (found := _CLAIM.match(line))]
    if not any(claims):
        raise PostsumError(f"--from {path} holds no quantities.", "Write one to a line.")
    return list(filter(None, claims))


class Job:
    def __init__(
        self,
        arguments: list[str],
        selection: tuple[Selection, list[str]],
        estimates: tuple[Settings, list[float]],
        output: Output,
        reading: ReadOptions,
    ) -> None:
        if output.threads:
            os.environ["POLARS_MAX_THREADS"] = str(output.threads)
        from postsum.read.paths import split_arguments

        self.files, quantities = split_arguments(arguments)
        chosen, claim_files = selection
        self.selection = chosen._replace(quantities=[*quantities, *chosen.quantities])
        self.inputs = [*self.files, *claim_files]
        self.settings, self._levels = estimates
        self.output = output
        self._reading = reading
        self._progress = console.ProgressBar(not output.quiet)

    @cached_property
    def workspace(self) -> "Workspace":
        from postsum.workspace import Workspace

        return Workspace(self.output.threads, self._progress)

    @property
    def style(self) -> Style:
        digits = self.output.digits
        return (
            console.terminal_style(digits)
            if self.output.path in (None, "-")
            else Style(digits, width=200)
        )

    def take_levels(self) -> list[float]:
        """For the one command that takes several."""
        levels, self._levels = self._levels, []
        return levels

    def open(self, files: Sequence[str]) -> "Fit":
        from postsum.read.paths import open_fit

        return open_fit(files, self._reading, self.workspace)

    @contextmanager
    def working(self, *destinations: str | None) -> Iterator[None]:
        if len(self._levels) > 1:
            raise PostsumError(
                "--level is given more than once.", "Use `postsum interval` for several levels."
            )
        check_destinations([self.output.path, *destinations], self.inputs)
        try:
            yield
        finally:
            self._progress.clear()

    def write(self, text: str, path: str | None, is_for_people: bool = False) -> None:
        if path is None or path == "-":
            console.write_output(text, is_for_people)
        else:
            with replacing(path) as file:
                file.write(text.encode(errors="backslashreplace"))

    def show_notices(self, report: "Report") -> None:
        for notice in () if self.output.quiet else report.notices:
            console.say(notice.code, notice.message)


class ReportJob(Job):
    def __init__(
        self, report_format: tuple[str | None, str | None], gate: Gate, **parts: object
    ) -> None:
        super().__init__(**parts)  # type: ignore[arg-type]
        given, self._junit = report_format
        self._format = format_for(given, self.output.path)
        self._gate = gate

    def report(self, analysis: "Analysis", save: str | None = None) -> int:
        from postsum.analyses.job import run_gated

        settings = self.settings._replace(histograms=self._format == "table")
        with self.working(save, self._junit):
            if save is not None:
                from postsum.write.save import saver_for

                saver_for(save)
            report, draws = run_gated(
                analysis, lambda: self.open(self.files), self.selection, settings, self._gate
            )
            if save is not None and draws is not None:
                self._save(draws, save)
        self._publish(report, is_replaced=save == "-" and self.output.path in (None, "-"))
        return 0 if report.passed else GATE_FAILED

    def _save(self, draws: "Draws", path: str) -> None:
        from postsum.write.save import save_csv, save_draws

        if path == "-":
            console.write_stream(lambda stream: save_csv(draws, stream))
        else:
            save_draws(draws, path)

    def _publish(self, report: "Report", is_replaced: bool) -> None:
        if not is_replaced:
            text = render(report, self._format, self.style)
            self.write(text, self.output.path, FORMATS[self._format].is_for_people)
        if self._junit is not None:
            from postsum.write.junit import render_junit

            self.write(render_junit(report), self._junit)
        is_said = report.command == "check" and self._format == "table" and self.output.path is None
        if not is_said or report.requirements:
            self.show_notices(report)
        if report.requirements:
            from postsum.write.notes import verdicts

            for rule, verdict in zip(report.requirements, verdicts(report), strict=True):
                if not (rule.passed and self.output.quiet):
                    console.say("pass" if rule.passed else "fail", verdict)
