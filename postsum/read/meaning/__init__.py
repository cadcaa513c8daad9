"""What the columns of a table are for: producers, roles, keys, weights and long files."""
