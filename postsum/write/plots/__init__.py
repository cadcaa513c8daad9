"""A picture drawn in a file or in a terminal. The writers know only kinds of content."""
