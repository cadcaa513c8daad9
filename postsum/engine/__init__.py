"""Blocks on a thread pool, the table of fields, and the notices."""
