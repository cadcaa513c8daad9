"""The options that the commands share, each declared once.

Each group is a function whose parameters are the options, and whose result holds their values.
"""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args

from typer import Argument, Option

from postsum.cli.job import Job, Output, ReportJob, read_claims
from postsum.errors import PostsumError
from postsum.options import Gate, ReadOptions, Selection, Settings, parse_level

Texts = list[str] | None


def option(name: str, metavar: str | None, text: str, *aliases: str) -> Any:
    return Option(name, *aliases, metavar=metavar, help=text, show_default=False)


def arguments(typed: Annotated[list[str], Argument(hidden=True)]) -> list[str]:
    return typed


def selection(
    match: Annotated[Texts, option("--match", "REGEX", "Select the variables that match.")] = None,
    exclude: Annotated[Texts, option("--exclude", "QUANTITY", "Leave these out.")] = None,
    let: Annotated[
        Texts, option("--let", "'NAME = EXPR'", "Define a name, and do not report it.")
    ] = None,
    claims: Annotated[
        Texts, option("--from", "FILE", "Read quantities from a file, one to a line.")
    ] = None,
    at: Annotated[
        Texts, option("--at", "X=VALUES", "Predictor values: x=0,1 or x=0:1:0.25.")
    ] = None,
) -> tuple[Selection, list[str]]:
    quantities = [line for path in claims or () for line in read_claims(path)]
    return Selection(quantities, match or (), exclude or (), let or (), at or ()), claims or []


def estimates(
    level: Annotated[
        Texts, option("--level", "0.95", "The interval's level: 0.9, 90 or 90%.")
    ] = None,
    method: Annotated[
        str,
        option(
            "--method",
            "eti|hdi",
            "Equal-tailed (the default) or highest-density; `interval` also has hdr "
            "and simultaneous.",
        ),
    ] = "eti",
    skip_missing: Annotated[
        bool, option("--skip-missing", None, "Use the draws that are not NaN.")
    ] = False,
    max_rhat: Annotated[float, option("--max-rhat", "1.01", "The highest R-hat to trust.")] = 1.01,
    max_divergences: Annotated[
        int, option("--max-divergences", "0", "The most divergences that a gate accepts.")
    ] = 0,
) -> tuple[Settings, list[float]]:
    levels = [parse_level(text) for texts in level or ["0.95"] for text in texts.split(",")]
    return Settings(levels[0], method, skip_missing, max_rhat, max_divergences), levels


def output(
    path: Annotated[
        str | None, option("--output", "FILE", "Write there; the extension picks the format.", "-o")
    ] = None,
    digits: Annotated[
        int | None, option("--digits", "N", "Significant digits, in formats for people.")
    ] = None,
    quiet: Annotated[
        bool, option("--quiet", None, "No notices or progress on standard error.", "-q")
    ] = False,
    threads: Annotated[
        int | None, option("--threads", "N", "By default, the cores that the process may use.")
    ] = None,
) -> Output:
    if digits is not None and not 1 <= digits <= 17:
        raise PostsumError(f"--digits must be from 1 to 17, not {digits}.")
    if threads is not None and not 1 <= threads <= 1024:
        raise PostsumError(f"--threads must be from 1 to 1024, not {threads}.")
    return Output(path, digits, quiet, threads)


def report_format(
    name: Annotated[
        str | None,
        option(
            "--format", "NAME", "table (the default), json, jsonl, csv, markdown, latex or text."
        ),
    ] = None,
    json: Annotated[bool, option("--json", None, "The same as --format json.")] = False,
    junit: Annotated[
        str | None, option("--junit", "FILE", "Also write the checks and rules as JUnit XML.")
    ] = None,
) -> tuple[str | None, str | None]:
    if json and name not in (None, "json"):
        raise PostsumError(f"--json and --format {name} cannot be combined.", "Choose one.")
    return "json" if json else name, junit


def gate(
    require: Annotated[
        Texts,
        option(
            "--require", "RULE", "Exit 1 unless every row meets it, as in 'probability > 0.95'."
        ),
    ] = None,
    allow: Annotated[
        Texts, option("--allow", "CODE", "A notice that does not fail --require.")
    ] = None,
    baseline: Annotated[
        str | None,
        option("--baseline", "OLD.json", "Join an earlier report, adding baseline_* and shift."),
    ] = None,
) -> Gate:
    return Gate(require or (), allow or (), baseline)


def reading(
    pool: Annotated[
        bool, option("--pool", None, "Join files that look like different fits.")
    ] = False,
    warmup: Annotated[
        int, option("--warmup", "N", "Rows to drop from the start of each chain.")
    ] = 0,
    chains: Annotated[
        int | None, option("--chains", "N", "Chains that are stacked with no chain column.")
    ] = None,
    index: Annotated[Texts, option("--index", "COLUMN", "An index column of a long file.")] = None,
    group: Annotated[
        str, option("--group", "NAME", "The netCDF group; posterior by default.")
    ] = "posterior",
    delimiter: Annotated[
        str | None, option("--delimiter", "C", "The character between cells, or tab or space.")
    ] = None,
    decimal: Annotated[str | None, option("--decimal", "C", "The decimal mark.")] = None,
    encoding: Annotated[
        str, option("--encoding", "NAME", "The text encoding; UTF-8 by default.")
    ] = "utf-8",
    header: Annotated[
        bool | None, option("--header/--no-header", None, "Whether the first row holds names.")
    ] = None,
) -> ReadOptions:
    return ReadOptions(
        pool, warmup, chains, delimiter, decimal, encoding, header, index or (), group
    )


Save = Annotated[
    str | None,
    option(
        "--save", "FILE", "Save the draws as .csv or .parquet; - writes CSV in place of the report."
    ),
]

_GROUPS: dict[type, tuple[Callable[..., Any], ...]] = {
    Job: (arguments, selection, estimates, output, reading),
    ReportJob: (arguments, selection, estimates, report_format, output, gate, reading),
}


def _converted(value: Any, parameter: inspect.Parameter) -> Any:
    """A numeric option's text as a number."""
    kind = get_args(parameter.annotation)[0]
    number = next((found for found in (int, float) if found in (kind, *get_args(kind))), None)
    if number is None or value is None:
        return value
    try:
        if (converted := number(value)) == converted:
            return converted
    except ValueError:
        pass
    wanted = "a whole number" if number is int else "a number"
    raise PostsumError(f"--{parameter.name.replace('_', '-')} must be {wanted}, not '{value}'.")


def with_shared_options(command: Callable[..., int]) -> Callable[..., int]:
    """The command with its first parameter, a job, replaced by the options that make one."""
    job, *own = inspect.signature(command).parameters.values()
    groups = {group: inspect.signature(group).parameters for group in _GROUPS[job.annotation]}
    shared = [parameter for parameters in groups.values() for parameter in parameters.values()]

    def call(**typed: Any) -> int:
        values = {p.name: _converted(typed[p.name], p) for p in (*own, *shared)}
        parts = {
            group.__name__: group(**{name: values.pop(name) for name in parameters})
            for group, parameters in groups.items()
        }
        return command(job.annotation(**parts), **values)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared)]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    call.__doc__ = command.__doc__
    return call
