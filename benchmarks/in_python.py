"""A command line run as the Python function of the same name, for the matrix."""

import sys

import postsum
from postsum.commands import COMMANDS

command, *arguments = sys.argv[1:]
by_flag = {flag: o for o in COMMANDS[command].declared.values() for flag in (o.flag, o.short)}
files, quantities, options = [], [], {}
while arguments:
    argument = arguments.pop(0)
    if argument in by_flag:
        option = by_flag[argument]
        value = arguments.pop(0) if option.metavar else True
        options[option.name] = [*options.get(option.name, []), value] if option.repeats else value
    else:
        (files if argument.endswith((".csv", ".parquet")) else quantities).append(argument)
named = dict(file.split("=", 1) for file in files if "=" in file)
format = options.pop("format", "json" if options.pop("json", False) else "table")
report = getattr(postsum, command)(named or files, quantities, **options)
if command != "plot":
    postsum.render(report, format)
