"""Fit two rivals of the judgments fit with JAGS. Run it in this folder, with `jags` on the path."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import postsum

MODEL = """model {{
  for (c in 1:conditions) {{ beta[c] ~ dnorm(0, 1 / 1.5^2); p[c] <- ilogit(beta[c]) }}
  sigma ~ dnorm(0, 1) T(0,)
  for (j in 1:participants) {{ z[j] ~ dnorm(0, 1); u[j] <- sigma * z[j] }}
  for (i in 1:trials) {{ said_yes[i] ~ dbern(ilogit(beta[{condition}] + u[participant[i]])) }}
}}"""
CHAINS, DRAWS, THIN = 3, 500, 20


def fit(study, condition, path):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = (f"{k} <- c({', '.join(map(str, np.ravel(v)))})\n" for k, v in study.items())
        (folder / "data.R").write_text("".join(data))
        (folder / "model.bug").write_text(MODEL.format(condition=condition))
        script = ['model in "model.bug"', 'data in "data.R"', f"compile, nchains({CHAINS})"]
        for chain in range(1, CHAINS + 1):
            seed = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {chain}\n'
            (folder / f"start{chain}.R").write_text(seed)
            script.append(f'parameters in "start{chain}.R", chain({chain})')
        script += ["initialize", "update 1000"]
        script += [f"monitor {variable}, thin({THIN})" for variable in ("beta", "sigma", "u", "p")]
        script += [f"update {DRAWS * THIN}", "coda *", "exit"]
        subprocess.run(["jags"], input="\n".join(script) + "\n", text=True, cwd=folder, check=True)
        postsum.transform(sorted(folder.glob("CODA*.txt")), "sigma", save=path)


random = np.random.default_rng(2028)
participant, condition, _ = np.indices((10, 3, 12)).reshape(3, -1)
log_odds = np.array([1.3, 0.7, -0.2])[condition] + random.normal(0, 0.4, 10)[participant]
replication = {"trials": len(log_odds), "participants": 10, "conditions": 3}
replication |= {"participant": participant + 1, "condition": condition + 1}
replication["said_yes"] = random.binomial(1, 1 / (1 + np.exp(-log_odds)))
fit(replication, "condition[i]", "replication.parquet")

first = json.loads(Path("judgments.json").read_text())
fit(first | {"conditions": 1}, "1", "no_conditions.parquet")
