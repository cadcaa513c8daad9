"""Files and Python objects, read as `Draws`."""
