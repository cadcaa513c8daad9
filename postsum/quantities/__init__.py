"""The arguments of a command, resolved to stored or derived quantities."""
