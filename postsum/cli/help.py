"""A command's help, with its options in groups."""

import shutil
import sys
from collections.abc import Sequence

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


def command_help(command: str, docstring: str, options: Sequence[TyperOption]) -> str:
    """The docstring is a summary, and then examples."""
    summary, _, examples = docstring.partition("\n\n")
    groups: dict[str, Table] = {}
    for option in options:
        title = option.rich_help_panel or "Output"
        if title not in groups:
            groups[title] = Table.grid(padding=(0, 1))
            groups[title].add_column(width=_FLAG_WIDTH, style="cyan")
        flags = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
        groups[title].add_row(f"{flags} {option.metavar or ''}", option.help)
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    console = Console(file=sys.stdout, width=width, markup=False, highlight=False, emoji=False)
    with console.capture() as captured:
        console.print(
            Text.assemble(("Usage: ", "bold"), f"{command} FILE... [QUANTITY...] [OPTIONS]")
        )
        console.print(f"\n{summary}\n\n{_ARGUMENTS}\n")
        console.print("Examples", style="bold")
        for example in examples.splitlines():
            console.print(f"  {example}", soft_wrap=True)
        for title, table in groups.items():
            console.print(f"\n{title}", style="bold")
            console.print(Padding(table, (0, 0, 0, 2), expand=False))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
