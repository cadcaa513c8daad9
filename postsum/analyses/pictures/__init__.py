"""The few numbers that each kind of plot needs, whether a terminal or a file will show it."""
