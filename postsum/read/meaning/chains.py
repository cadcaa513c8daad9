"""`--chains`, `--interleaved` and `--warmup`, which rearrange the draws of any format."""

from dataclasses import replace

import numpy as np

from postsum.draws.draws import Draws
from postsum.errors import PostsumError
from postsum.options import Allowance
from postsum.read.parts import Reading


def in_given_chains(draws: Draws, reading: Reading, label: str) -> Draws:
    """Draws that come with no chains of their own, divided into equal ones."""
    chains = reading.options.chains
    if chains is None or draws.chain_labels or len(draws.chain_lengths) > 1:
        return draws
    if draws.count % chains:
        raise PostsumError(
            f"The {draws.count:,} draws of {label} do not divide into {chains} equal chains.",
            "Check --chains, or add a .chain column.",
        )
    lengths = (draws.count // chains,) * chains
    draws = replace(draws, run=draws.run._replace(from_sampler=True))
    if not reading.options.interleaved:
        return replace(draws, chain_lengths=lengths)
    return draws.with_rows(np.arange(draws.count).reshape(-1, chains).T.ravel(), lengths)


def without_warmup(draws: Draws, warmup: Allowance, label: str) -> Draws:
    if not warmup.amount:
        return draws
    if warmup.of(shortest := min(draws.chain_lengths)) >= shortest:
        raise PostsumError(
            f"--warmup {warmup.amount:.10g}{'%' * warmup.is_percentage} leaves no draws in a "
            f"chain of {label}, which has {shortest:,}.",
            "Give a smaller number. The warm-up that Stan saves is dropped without it.",
        )
    is_kept = [np.arange(length) >= warmup.of(length) for length in draws.chain_lengths]
    kept = draws.with_rows(np.flatnonzero(np.concatenate(is_kept)), [int(k.sum()) for k in is_kept])
    dropped = draws.run.warmup_dropped + draws.count - kept.count
    return replace(kept, run=draws.run._replace(warmup_dropped=dropped))
