"""Does the error of a difference between two fits cover the truth? Run with `make calibrate`."""

import sys

import numpy as np
from calibration import covered, random, record, results
from scipy import signal, stats

import postsum

PAIRS = 2_000
SHIFT = 0.5
# For each fit: its chains, their length, their autocorrelation, and its SD.
DESIGNS = {
    "equal lengths": ((4, 1000, 0.3, 1), (4, 1000, 0.3, 1)),
    "equal lengths, slow mixing": ((4, 1000, 0.3, 1), (4, 1000, 0.9, 1)),
    "4 x 1,000 and 3 x 900": ((4, 1000, 0.5, 1), (3, 900, 0.5, 1)),
    "4 x 1,000 and 1 x 500": ((4, 1000, 0.8, 1), (1, 500, 0.3, 1)),
    "4 x 1,000 and 4 x 100, narrower": ((4, 1000, 0.3, 1), (4, 100, 0.3, 0.3)),
}
SHARED_SEED = {
    "a shared seed": ((4, 1000, 0.5, 1), (4, 1000, 0.8, 1.5)),
    "a shared seed, opposite signs": ((4, 1000, 0.5, 1), (4, 1000, 0.5, -1)),
    "a shared seed, 4 x 1,000 and 4 x 400": ((4, 1000, 0.5, 1), (4, 400, 0.5, 1.5)),
}


def simulated(noise, mean, chains, length, rho, sd):
    shocks = noise[:, :chains, :length] * np.sqrt(1 - rho**2 * (np.arange(length) > 0))
    values = mean + sd * signal.lfilter([1], [1, -rho], shocks)
    return postsum.load({"b": values.transpose(1, 2, 0)}, by_chain=True)


def coverage(name, first, second, shares_seed):
    noise = random.standard_normal((2, PAIRS, 4, 1000))
    fits = {
        "one": simulated(noise[0], SHIFT, *first),
        "two": simulated(noise[0 if shares_seed else 1], 0, *second),
    }
    # A shared seed shrinks the error of a difference, and only equal lengths show by how much.
    target = 0.92, np.inf if shares_seed and first[:2] != second[:2] else 0.98
    means = postsum.contrast(fits, "b", across="fit", stats="mean,mcse_mean").to_polars()
    record(f"Difference of fits: {name}", covered(means, "mean", "mcse_mean", SHIFT), *target)
    events = postsum.prob(fits, "b[fit=one] > b[fit=two]").to_polars()
    truth = stats.norm.cdf(SHIFT / np.hypot(first[3], second[3]))
    share = covered(events, "probability", "mcse", truth)
    record(f"P(one fit exceeds another): {name}", share, *target)


if __name__ == "__main__":
    for name, designs in (DESIGNS | SHARED_SEED).items():
        coverage(name, *designs, shares_seed=name in SHARED_SEED)
    sys.exit(not all(results))
