"""The mean autocovariance of `(variable, chain, draw)` series, each chain about its own mean.

Most variables need only their first few lags, which cost less than one Fourier transform.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from postsum.arrays import Array, Bools, Floats

SHORT_LAGS = 64  # the bits in a word
_FAST_FACTORS = (1, 3, 5, 9, 15, 125)  # times a power of two, a length that transforms quickly


class Numbers(NamedTuple):
    """Each variable's centred chains end to end, with zeros after each so that none overlap."""

    padded: Floats
    means: Floats
    draws: int

    @classmethod
    def of(cls, chains: Array) -> Self:
        variables, count, draws = chains.shape
        padded = np.empty((variables, count, draws + min(draws, SHORT_LAGS)))
        padded[:, :, draws:] = 0
        means = np.einsum("vcd->vc", chains) / draws
        np.subtract(chains, means[:, :, None], out=padded[:, :, :draws])
        return cls(padded, means, draws)

    def only(self, rows: Bools) -> "Numbers":
        return Numbers(self.padded[rows], self.means[rows], self.draws)

    def at_lags(self, first: int, stop: int) -> Floats:
        shifted = sliding_window_view(self.padded, self.draws, axis=2)
        products = np.vecdot(shifted[:, :, :1], shifted[:, :, first:stop])
        return np.asarray(np.einsum("vcl->vl", products) / (self.means.shape[1] * self.draws))


class Flags(NamedTuple):
    """Chains of true and false, 64 draws to a word, where a sum of products is a count of bits.

    `centring` is what taking out the means adds to that sum at each lag.
    """

    words: Array
    centring: Floats
    means: Floats
    draws: int

    @classmethod
    def of(cls, chains: Bools) -> Self:
        variables, count, draws = chains.shape
        packed = np.packbits(chains, axis=2, bitorder="little")
        words = np.zeros((variables, count, -(-draws // SHORT_LAGS) + 1), "<u8")
        words.view(np.uint8)[:, :, : packed.shape[2]] = packed
        means = np.einsum("vcw->vc", np.bitwise_count(words), dtype=float) / draws
        # At lag k, one factor lacks the first k draws, and the other the last k.
        lags = np.arange(min(draws, SHORT_LAGS))
        at_ends = np.add(chains[:, :, : lags[-1]], chains[:, :, : -len(lags) : -1], dtype=float)
        lacking = np.zeros((variables, len(lags)))
        np.cumsum(np.matmul(means[:, None], at_ends)[:, 0], axis=1, out=lacking[:, 1:])
        centring = lacking - (draws + lags) * np.vecdot(means, means)[:, None]
        return cls(words.reshape(variables, -1), centring, means, draws)

    def only(self, rows: Bools) -> "Flags":
        return Flags(self.words[rows], self.centring[rows], self.means[rows], self.draws)

    def at_lags(self, first: int, stop: int) -> Floats:
        lags = np.arange(first, stop, dtype=np.uint64)[:, None, None]
        own, following = np.ascontiguousarray(self.words[:, :-1]), self.words[:, 1:].copy()
        both = ((own >> lags) | (following << (SHORT_LAGS - lags))) & own
        products = np.einsum("lvw->vl", np.bitwise_count(both), dtype=float)
        centred = products + self.centring[:, first:stop]
        return np.asarray(centred / (self.means.shape[1] * self.draws))


def at_every_lag(chains: Array) -> Floats:
    _, count, draws = chains.shape
    size = min(base << ((2 * draws - 1) // base).bit_length() for base in _FAST_FACTORS)
    spectrum = np.fft.rfft(chains - chains.mean(axis=2, keepdims=True), size).view(float)
    squares = np.einsum("vcf,vcf->vf", spectrum, spectrum)
    power = squares[:, ::2] + squares[:, 1::2]
    return np.asarray(np.fft.irfft(power, size)[:, :draws] / (count * draws))
