"""A command's arguments, parsed so that `-1 < a < 1` is a quantity and not an option."""

import re
from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

from postsum.cli import console
from postsum.errors import PostsumError


class Program(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        from postsum.cli.help import program_help

        options = [option for option in self.get_params(ctx) if isinstance(option, TyperOption)]
        commands = {name: command.help or "" for name, command in self.commands.items()}
        return program_help(self.help or "", commands, options)


class ExpressionCommand(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        from postsum.cli.help import command_help

        options = [option for option in self.get_params(ctx) if isinstance(option, TyperOption)]
        return command_help(ctx.command_path, self.help or "", options)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Values are left as text: typer would import pydantic to convert them, which takes longer
        than a small job does."""
        if ctx.resilient_parsing:  # shell completion
            return super().parse_args(ctx, args)
        named, positional = self._separate(ctx, args)
        values, _, _ = self.make_parser(ctx).parse_args([*named, "--", *positional])
        if values.get("help"):
            console.write_output(self.get_help(ctx) + "\n", is_for_people=True)
            ctx.exit()
        if not positional:
            raise PostsumError("No file of draws is given.", f"See `{ctx.command_path} --help`.")
        ctx.params.update(values)
        return []

    def _separate(self, ctx: Any, args: list[str]) -> tuple[list[str], list[str]]:
        options = [option for option in self.get_params(ctx) if isinstance(option, TyperOption)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        named: list[str] = []
        positional: list[str] = []
        remaining = iter(args)
        for argument in remaining:
            if argument == "--":
                positional += remaining
            elif argument in takes_value or re.match(r"--[A-Za-z]", argument):
                named.append(argument)
                if takes_value.get(argument):
                    if (value := next(remaining, None)) is None:
                        raise PostsumError(f"{argument} needs a value.")
                    named.append(value)
            else:
                positional.append(argument)
        return named, positional
