"""One module for each output format: a Report, a Picture or Draws in, bytes out."""
