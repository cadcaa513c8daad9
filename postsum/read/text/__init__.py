"""Bytes to cells: sources, lines, delimiters, headers and the notation of numbers."""
