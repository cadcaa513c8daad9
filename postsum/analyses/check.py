"""`check`: can these draws be trusted? A check that the input cannot support is skipped."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from postsum.analyses.tabulate import new_report
from postsum.arrays import Floats
from postsum.draws.draws import Draws, Fit
from postsum.draws.names import ENERGY
from postsum.engine import run_facts
from postsum.engine.measure import Figures, measure
from postsum.engine.notices import CONVERGENCE, ESS_PER_CHAIN, TAIL_CHECK, notices_for
from postsum.engine.run_facts import FEWEST_DRAWS, WeightHealth
from postsum.options import Selection, Settings
from postsum.quantities.selection import Resolver, joined
from postsum.report import Report, text_column
from postsum.statistics.chains import FEWEST_PER_CHAIN
from postsum.statistics.mixing import ebfmi
from postsum.statistics.tails import HEAVY
from postsum.text import listed


class Limits(NamedTuple):
    min_ess: float | None = None
    min_ebfmi: float = 0.3


class Check(NamedTuple):
    name: str
    status: str
    value: float = np.nan
    limit: float = np.nan
    worst: str | None = None
    message: str | None = None


class _Rule(NamedTuple):
    """`finding` words a breach, from {worst}, {value} and {limit}, and says what to try next."""

    name: str
    limit: float
    finding: str
    breach: str = "fail"
    is_floor: bool = False
    is_total: bool = False

    def judge(self, values: Floats | None, names: Sequence[str], why_not: str) -> Check:
        if values is None or np.isnan(values).all():
            return Check(self.name, "skipped", limit=self.limit, message=why_not)
        row = int(np.nanargmin(values) if self.is_floor else np.nanargmax(values))
        value = float(values.sum() if self.is_total else values[row])
        worst = None if self.is_total and not value else names[row]
        if value >= self.limit if self.is_floor else value <= self.limit:
            return Check(self.name, "pass", value, self.limit, worst)
        message = self.finding.format(worst=worst, value=value, limit=self.limit)
        return Check(self.name, self.breach, value, self.limit, worst, message)


def check(fit: Fit, selection: Selection, settings: Settings, limits: Limits) -> Report:
    resolver = Resolver(fit, selection)
    resolver.scope.used.update(run_facts.witnesses(fit.names, range(len(fit.names.all))))
    selected = resolver.load()
    draws, quantity = selected.draws, joined(selected.quantities)
    figures = measure(draws, quantity, CONVERGENCE | TAIL_CHECK, settings.skip_missing)
    names = quantity.names()
    never_moved = bool(figures["is_constant"].all()) and not run_facts.has_moved(draws)
    checks = [
        *_convergence(draws, names, figures, settings, limits, never_moved),
        *_sampler(draws, settings, limits),
        *_values(names, figures, settings),
        *_run(draws),
    ]
    checks.sort(key=lambda found: found.name in ("treedepth", "heavy_tail", "infinite"))
    columns = {
        field: np.array(values, float) if field in ("value", "limit") else text_column(values)
        for field, values in zip(Check._fields, zip(*checks, strict=True), strict=True)
    }
    return new_report("check", selected, columns, notices_for(draws, names, figures, settings))


def _convergence(
    draws: Draws,
    names: list[str],
    figures: Figures,
    settings: Settings,
    limits: Limits,
    never_moved: bool,
) -> Iterator[Check]:
    least = ESS_PER_CHAIN * len(draws.chain_lengths) if limits.min_ess is None else limits.min_ess
    low = (
        " ESS of {worst} is {value:,.1f}, below {limit:,g}. Draw more, or reparameterize the model."
    )
    rules = [
        _Rule(
            "rhat",
            settings.max_rhat,
            "The R-hat of {worst} is {value:.5g}, above {limit:g}: the chains disagree, or one is "
            "stuck or drifting. See `postsum plot --kind trace`; run longer, or reparameterize.",
        ),
        _Rule("ess_bulk", least, "The bulk" + low, is_floor=True),
        _Rule("ess_tail", least, "The tail" + low, is_floor=True),
    ]
    fault = None
    if draws.count < FEWEST_DRAWS or figures["shortest_chain"].min() < FEWEST_PER_CHAIN:
        fault = (
            f"Too few draws to judge: {draws.count:,} in all, and "
            f"{figures['shortest_chain'].min():,.0f} in the shortest chain. Draw more."
        )
    elif never_moved:
        fault = (
            "The chains never moved: every variable is constant. Check the initial values "
            "and the step size."
        )
    for rule in rules:
        found = rule.judge(figures[rule.name], names, "It is undefined for these draws.")
        if fault and not draws.exact:
            found = found._replace(status="fail", message=fault)
        yield found


def _sampler(draws: Draws, settings: Settings, limits: Limits) -> Iterator[Check]:
    chains = [f"chain {number}" for number in range(1, len(draws.chain_lengths) + 1)]
    yield _Rule(
        "divergences",
        settings.max_divergences,
        "{value:,.0f} transitions diverged, above {limit:g}, most in {worst}. Raise adapt_delta "
        "(target_accept), or use a non-centred parameterization.",
        is_total=True,
    ).judge(run_facts.divergences(draws), chains, "The input does not record divergences.")
    energy = draws.column(ENERGY) if min(draws.chain_lengths) > 1 else None
    yield _Rule(
        "ebfmi",
        limits.min_ebfmi,
        "The E-BFMI of {worst} is {value:.3g}, below {limit:g}: the sampler explores the tails "
        "poorly. Reparameterize the model, or use stronger priors.",
        is_floor=True,
    ).judge(
        None if energy is None else np.array([ebfmi(chain) for chain in draws.by_chain(energy)]),
        chains,
        "The input does not record the energy.",
    )
    yield _Rule(
        "treedepth",
        0,
        "{value:,.0f} transitions hit the greatest tree depth, most in {worst}. That is slow, not "
        "wrong; raise max_depth, or rescale the parameters.",
        breach="warn",
        is_total=True,
    ).judge(run_facts.max_depth_hits(draws), chains, "The input does not record the depth's limit.")


def _values(names: list[str], figures: Figures, settings: Settings) -> Iterator[Check]:
    yield _Rule(
        "missing",
        0,
        "{value:,.0f} draws are NaN, most of them for {worst}. Find the step of the model that "
        "gives NaN, or leave the variable out with --exclude.",
        breach="warn" if settings.skip_missing and not figures["is_null"].any() else "fail",
        is_total=True,
    ).judge(figures["missing"], names, "")
    tails = _Rule(
        "heavy_tail",
        HEAVY,
        "The Pareto k of {worst} is {value:.2f}, above {limit:g}: its mean and SD may not exist. "
        "Report its median and interval.",
        breach="warn",
    ).judge(figures["heavy_k"], names, "No variable has continuous draws to fit.")
    # Only tails that might be heavy are fitted, so a passing figure would not be the largest.
    was_screened = tails.status != "warn" and not np.isnan(figures["ess_tail"]).all()
    yield Check("heavy_tail", "pass", limit=HEAVY) if was_screened else tails
    yield _Rule(
        "infinite",
        0,
        "Some draws of {worst} are infinite, so it has no mean or SD. "
        "Look for an overflow or a division by zero.",
        breach="warn",
        is_total=True,
    ).judge(figures["is_infinite"].astype(float), names, "")


def _fact(name: str, is_known: bool, why_not: str, count: int, worst: str, finding: str) -> Check:
    if count:
        return Check(name, "fail", count, 0, worst, finding)
    return Check(name, "pass", 0, 0) if is_known else Check(name, "skipped", message=why_not)


def _run(draws: Draws) -> Iterator[Check]:
    run, lengths = draws.run, draws.chain_lengths
    shortest = f"chain {np.argmin(lengths) + 1}"
    complete = _fact(
        "complete",
        run.has_settings,
        "The input does not say how many draws were due.",
        len(run.incomplete),
        shortest,
        f"The run was cut off: {listed(run.incomplete, width=300)}. Let it finish, "
        "or run it again.",
    )
    if complete.status == "skipped" and min(lengths) < max(lengths):
        message = (
            f"The chains differ in length, and {shortest} is the shortest. Check that it finished."
        )
        complete = Check("complete", "warn", worst=shortest, message=message)
    yield complete
    copies = run_facts.duplicate_chains(draws)
    original, copy, *_ = copies[0] if copies else (0, 0)
    yield _fact(
        "distinct_chains",
        len(lengths) > 1,
        "There is only one chain.",
        sum(len(group) - 1 for group in copies),
        f"chain {copy}",
        f"Chain {copy} is a duplicate of chain {original}. Pass each file once, and give each "
        "chain its own seed or id.",
    )
    yield _fact(
        "exact",
        run.has_settings or run_facts.divergences(draws) is not None,
        "The input does not say how it was sampled.",
        int(run.approximation is not None),
        str(run.approximation),
        f"The draws are approximate ({run.approximation}). Confirm them with MCMC.",
    )
    yield _weights(draws)


def _weights(draws: Draws) -> Check:
    if draws.weights is None or draws.exact:
        return Check("weights", "skipped", message="The draws have no importance weights.")
    health = WeightHealth.of(draws.weights)
    figure, value, limit = "effective size", health.ess, float(FEWEST_DRAWS)
    if health.pareto_k > HEAVY or (health.is_reliable and not np.isnan(health.pareto_k)):
        figure, value, limit = "Pareto k", health.pareto_k, HEAVY
    if health.is_reliable:
        return Check("weights", "pass", value, limit, ".log_weight")
    message = (
        f"The weights' {figure} is {value:.3g}, past {limit:g}: a few draws carry them. Refit the "
        "model with all the data."
    )
    return Check("weights", "fail", value, limit, ".log_weight", message)
