"""Draws in memory or on disk: names, array labels, chains, weights and sampler facts."""
