"""One thin module for each command: its own options, its help, and a call to its analysis."""
