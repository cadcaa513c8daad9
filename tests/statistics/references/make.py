"""Simulate a small regression, and store what ArviZ 1.3 and R's loo 2.9 say of it.

Run it in this folder, with ArviZ installed and Rscript on the path.
"""

import subprocess

import arviz as az
import numpy as np

CHAINS, DRAWS = 4, 150
random = np.random.default_rng(16)


def chains(rho):
    values = random.standard_normal((CHAINS, DRAWS))
    for draw in range(1, DRAWS):
        values[:, draw] = rho * values[:, draw - 1] + np.sqrt(1 - rho**2) * values[:, draw]
    return values


mu, sigma = 0.4 * chains(0.6), np.exp(0.2 * chains(-0.2))


def log_likelihood(y):
    return -np.log(sigma) - ((y - mu) / sigma) ** 2 / 2


columns = {
    "mu": mu,
    "skewed": np.exp(4 * mu),
    "count": np.floor(3 * sigma),
    "lprior": -8 * (mu - 1) ** 2 - sigma,
    "typical": log_likelihood(0.3),
    "outlier": log_likelihood(6),
    "tied": log_likelihood(2).round(1),
    "two_values": -1.0 - (mu > 0),
}
columns = {name: values.round(4) for name, values in columns.items()}
table = np.column_stack([values.ravel() for values in columns.values()])
np.savetxt("draws.csv", table, "%.10g", ",", header=",".join(columns), comments="")

fit = az.from_dict(
    {
        "posterior": {name: columns[name] for name in ("mu", "skewed", "count")},
        "log_prior": {"lprior": columns["lprior"]},
        "log_likelihood": {"y": 20 * columns["outlier"]},
    }
)
prior, likelihood = (az.psense(fit, group=group) for group in ("prior", "likelihood"))
with open("psense.csv", "w") as file:
    print("name,prior,likelihood", file=file)
    for name in prior:
        print(name, prior[name].item(), likelihood[name].item(), sep=",", file=file)
subprocess.run(["Rscript", "loo.R"], check=True)
