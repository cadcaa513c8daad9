"""The help of the program and of each command, with its options in groups."""

import shutil
import sys
from collections.abc import Mapping, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from typer.core import TyperOption

_ARGUMENTS = (
    "FILE holds draws, or is - for standard input. QUANTITY is a name, an array, a pattern such "
    "as 'b_*', or an expression such as 'd = a - b'."
)
_WIDEST, _FLAG_WIDTH = 100, 24
_Sections = dict[str, list[tuple[str, str]]]


def command_help(command: str, docstring: str, options: Sequence[TyperOption]) -> str:
    """The docstring is a summary, and then examples."""
    summary, _, examples = docstring.partition("\n\n")
    usage = f"{command} FILE... [QUANTITY...] [OPTIONS]"
    return _page(usage, f"{summary}\n\n{_ARGUMENTS}", examples, _option_groups(options, "Output"))


def program_help(
    docstring: str, commands: Mapping[str, str], options: Sequence[TyperOption]
) -> str:
    """The docstring is a summary, examples and a closing. Each command has its own docstring."""
    summary, examples, closing = docstring.split("\n\n")
    summaries = [(name, own.partition("\n")[0]) for name, own in commands.items()]
    groups = {"Commands": summaries} | _option_groups(options, "Options")
    page = _page("postsum COMMAND FILE... [QUANTITY...] [OPTIONS]", summary, examples, groups)
    return f"{page}\n\n{closing}"


def _option_groups(options: Sequence[TyperOption], usual: str) -> _Sections:
    groups: _Sections = {}
    for option in options:
        flags = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
        entry = f"{flags} {option.metavar or ''}", option.help or ""
        groups.setdefault(option.rich_help_panel or usual, []).append(entry)
    return groups


def _page(usage: str, summary: str, examples: str, groups: _Sections) -> str:
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    console = Console(file=sys.stdout, width=width, markup=False, highlight=False, emoji=False)
    with console.capture() as captured:
        console.print(Text.assemble(("Usage: ", "bold"), usage))
        console.print(f"\n{summary}\n")
        console.print("Examples", style="bold")
        for example in examples.splitlines():
            console.print(f"  {example}", soft_wrap=True)
        for title, entries in groups.items():
            table = Table.grid(padding=(0, 1))
            is_flags = entries[0][0].startswith("-")
            table.add_column(width=_FLAG_WIDTH if is_flags else None, style="cyan")
            for entry in entries:
                table.add_row(*entry)
            console.print(f"\n{title}", style="bold")
            console.print(Padding(table, (0, 0, 0, 2), expand=False))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
