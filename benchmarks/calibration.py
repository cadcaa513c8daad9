"""Do the errors and the verdict mean what they say? Simulated fits with known answers.

Run with `make calibrate`. It exits 1 if a figure is outside its target.
"""

import sys

import numpy as np
import polars as pl
from fits import autoregressive
from scipy import optimize, stats

import postsum

FITS, CHAINS, DRAWS = 2_000, 4, 1_000
random = np.random.default_rng(20270102)
results = []


def record(figure, value, low=-np.inf, high=np.inf, style=".1%"):
    bounds = [
        f"{word} {end:{style}}" for word, end in (("from", low), ("to", high)) if abs(end) < 9
    ]
    results.append(low <= value <= high)
    line = f"| {figure} | {value:{style}} | {' '.join(bounds)} |"
    print(line if results[-1] else f"{line} MISSED", flush=True)


def simulated(distribution, rho, fits=FITS):
    """`(draw, fit)`: chains with this marginal distribution, from an AR(1) Gaussian copula."""
    normal = autoregressive(random, rho, (fits, CHAINS, DRAWS)).reshape(fits, -1).T
    if distribution.dist.name == "norm":
        return distribution.mean() + distribution.std() * normal
    return distribution.ppf(stats.norm.cdf(normal))


def loaded(values, **columns):
    return postsum.load({"x": values, **columns}, chains=CHAINS)


def covered(frame, field, error, truth):
    return ((frame[field] - truth).abs() <= 2 * frame[error]).mean()


def true_hdi(distribution, level=0.95):
    def width(start):
        return distribution.ppf(start + level) - distribution.ppf(start)

    start = optimize.minimize_scalar(width, bounds=(0, 1 - level), options={"xatol": 1e-10}).x
    return distribution.ppf([start, start + level])


def coverage(name, distribution, rho):
    draws, label = loaded(simulated(distribution, rho)), f"{name}, autocorrelation {rho}"
    means = postsum.summarize(draws).to_polars()
    record(f"Mean: {label}", covered(means, "mean", "mcse_mean", distribution.mean()), 0.92, 0.98)
    for method, truths in (("eti", distribution.interval(0.95)), ("hdi", true_hdi(distribution))):
        ends = postsum.interval(draws, method=method).to_polars()
        target = (0.88, np.inf) if method == "hdi" and name != "normal" else (0.92, 0.98)
        for end, truth in zip(("lower", "upper"), truths, strict=True):
            share = covered(ends, end, f"mcse_{end}", truth)
            record(f"{method.upper()} {end}: {label}", share, *target)
    events = postsum.prob(draws, f"x < {distribution.ppf(0.1)}").to_polars()
    share = ((events["probability_lower"] <= 0.1) & (events["probability_upper"] >= 0.1)).mean()
    record(f"Probability: {label}", share, 0.92, 0.98)


def weighted_coverage(rho):
    """A standard normal prior and one observation of 1 with SD 1 give a mean of 0.5."""
    frames = [
        postsum.update({"x": x}, log_likelihood="normal_lpdf(1, x, 1)", chains=CHAINS).to_polars()
        for x in simulated(stats.norm(), rho).T
    ]
    share = covered(pl.concat(frames), "mean", "mcse_mean", 0.5)
    record(f"Weighted mean: autocorrelation {rho}", share, 0.92, 0.98)


def fit_with_ess(variables, ess, chains=CHAINS):
    """`(variable, chain, draw)`, from AR(1) series whose mean has this effective sample size."""
    size = chains * DRAWS
    return autoregressive(random, (size - ess) / (size + ess), (variables, chains, DRAWS))


def mixed_fit(variables):
    """Of every ten variables one is constant, one a count, one a rare flag and one skewed."""
    values = fit_with_ess(variables, random.uniform(2_000, 4_000))
    values[0::10], values[1::10] = 1.5, np.floor(np.exp(values[1::10]))
    values[2::10], values[3::10] = values[2::10] > 2.3, np.exp(values[3::10])
    return values


def one_chain_off():
    values = fit_with_ess(1_000, 1_000)
    values[0, 0] += 0.75
    return values


def one_chain_frozen():
    values = fit_with_ess(20, 10_000, chains=16)
    values[0, 0] = values[0, 0, 0]
    return values


def failure_rate(make_fit, fits):
    def passes(values):
        return postsum.check(
            {"x": values.reshape(len(values), -1).T}, chains=values.shape[1]
        ).passed

    return 1 - np.mean([passes(make_fit()) for _ in range(fits)])


def verdicts():
    healthy = {
        "20 variables, true ESS 700": (lambda: fit_with_ess(20, 700), 1_000),
        "1,000 variables, true ESS 850": (lambda: fit_with_ess(1_000, 850), 200),
        "20 variables of mixed kinds": (lambda: mixed_fit(20), 500),
        "1,000 variables of mixed kinds": (lambda: mixed_fit(1_000), 100),
    }
    for name, (make_fit, fits) in healthy.items():
        record(f"`check` fails healthy fits: {name}", failure_rate(make_fit, fits), high=0.02)
    off, frozen = failure_rate(one_chain_off, 100), failure_rate(one_chain_frozen, 500)
    record("`check` fails a chain 0.75 SD off, in one variable of 1,000", off, 0.99)
    record("`check` fails one frozen chain of 16", frozen, 1)


if __name__ == "__main__":
    for rho in (0.3, 0.8):
        coverage("normal", stats.norm(), rho)
        coverage("gamma(2)", stats.gamma(2), rho)
        weighted_coverage(rho)
    verdicts()
    sys.exit(not all(results))
