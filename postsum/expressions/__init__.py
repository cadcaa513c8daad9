"""The expression language: grammar, lazy evaluation and the table of functions."""
