"""One module for each command, and the gates: a fit and options in, a Report out."""
