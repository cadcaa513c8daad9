"""Blocks of draws in, arrays out. A block is `(variable, draw)`; nothing here knows a name."""
