"""Arguments that start with a minus, such as `-1 < a < 1`, told apart from options."""

import re
from typing import Any

from typer.core import TyperCommand, TyperOption


class ExpressionCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # shell completion
            return super().parse_args(ctx, args)
        options = [option for option in self.get_params(ctx) if isinstance(option, TyperOption)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        named, positional = [], []
        remaining = iter(args)
        for argument in remaining:
            if argument == "--":
                positional += remaining
            elif argument in takes_value or re.match(r"--[A-Za-z]", argument):
                named.append(argument)
                if takes_value.get(argument):
                    if (value := next(remaining, None)) is None:
                        return super().parse_args(ctx, named)  # which says that it is missing
                    named.append(value)
            else:
                positional.append(argument)
        return super().parse_args(ctx, [*named, "--", *positional])
