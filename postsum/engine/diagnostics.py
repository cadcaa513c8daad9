"""The table of diagnostics: all that can make a number untrustworthy. A healthy fit breaches none.

Whatever fails here fails `check` and every rule. The checks are listed in this order.
"""

from collections.abc import Callable, Collection

import numpy as np

from postsum.arrays import Array, Floats
from postsum.draws.several import PairedDraws
from postsum.engine import run_facts
from postsum.engine.block import Block
from postsum.engine.grid_axes import axes_of
from postsum.engine.judge import Diagnostic, Evidence, Measured
from postsum.engine.several import findings_by_fit
from postsum.fields import MAX_RHAT, SENSITIVE, Kind, Measure
from postsum.findings import Finding, checks_of
from postsum.statistics.chains import FEWEST_PER_CHAIN
from postsum.statistics.grids import Axis
from postsum.statistics.tails import HEAVY, weights_pareto_k
from postsum.text import counted, listed

FEWEST_DRAWS = 100
_MOST_RHAT_BY_CHANCE = 1.05
_FALSE_ALARMS = 0.001  # the share of healthy fits that R-hat may fail, however many their variables
_CONVERGENCE = ("rhat", "ess_bulk", "ess_tail")
Measuring = Callable[[Evidence], Measured | None]


def _rows(figure: str) -> Measuring:
    def measure(evidence: Evidence) -> Measured | None:
        if figure not in evidence.figures:
            return None
        return Measured(evidence.figures[figure].astype(float), evidence.names, are_rows=True)

    return measure


def _called(evidence: Evidence, chain: int) -> str:
    return f"chain {evidence.draws.chain_label(chain)}"


def _chains(evidence: Evidence, values: Array | None) -> Measured | None:
    names = [_called(evidence, chain) for chain in range(len(evidence.draws.chain_lengths))]
    return None if values is None else Measured(values.astype(float), names)


def _run(value: float, where: str = "", detail: str = "") -> Measured:
    return Measured(np.array([value], float), [where], detail=detail)


def rhat_chance(block: Block, rhat: Floats) -> Floats:
    """How likely chance alone is to give a high R-hat: 0 if it is no excuse, NaN if none is due."""
    limits = block.layout.limits
    chance = np.where(rhat > MAX_RHAT, 0, np.nan)
    rows = np.flatnonzero((rhat > MAX_RHAT) & (rhat < _MOST_RHAT_BY_CHANCE))
    if len(rows) and limits.max_rhat is None and not limits.superchains:
        rows = rows[~(np.fmin(block.ess_bulk, block.ess_tail)[rows] < limits.min_ess)]
        if len(rows):
            chance[rows] = block.like(block.raw.values[rows]).mixing.rhat_chance
    return chance


def _rhat(evidence: Evidence) -> Measured:
    figures, judged = evidence.figures, max(evidence.among, len(evidence.names), 1)
    by_chance = figures["rhat_chance"] > _FALSE_ALARMS / judged
    return Measured(figures["rhat"], evidence.names, True, by_chance, counted(judged, "variable"))


def _ess(figure: str) -> Measuring:
    """Chains of a superchain that are too short for an ESS count as one draw each."""

    def measure(evidence: Evidence) -> Measured:
        ess = evidence.figures[figure]
        if evidence.limits.superchains:
            is_short = evidence.figures["shortest_chain"] < FEWEST_PER_CHAIN
            ess = np.where(is_short, len(evidence.draws.chain_lengths), ess)
        return Measured(ess, evidence.names, are_rows=True)

    return measure


def _too_few(evidence: Evidence) -> Measured:
    size, shortest = evidence.figures["size"], evidence.figures["shortest_chain"]
    is_few = size < FEWEST_DRAWS
    is_short = (shortest < FEWEST_PER_CHAIN) & (not evidence.limits.superchains)
    causes = []
    if is_few.any():
        causes.append(f"The figures rest on as few as {counted(int(size.min()), 'draw')}.")
    if is_short.any():
        causes.append(f"A chain has under {FEWEST_PER_CHAIN} draws, so there are no diagnostics.")
    flags = (is_few | is_short).astype(float)
    return Measured(flags, evidence.names, are_rows=True, detail=" ".join(causes))


def _never_moved(evidence: Evidence) -> Measured:
    is_still = evidence.is_whole_fit and bool(evidence.figures["is_constant"].all())
    return _run(is_still and not run_facts.has_moved(evidence.draws))


def _interleaved(evidence: Evidence) -> Measured:
    chains = run_facts.interleaved_chains(evidence.draws)
    return _run(chains, detail=str(chains))


def _missing(evidence: Evidence) -> Measured:
    figures = evidence.figures
    return Measured(figures["missing"], evidence.names, are_rows=True, excused=~figures["is_null"])


def _divergences(evidence: Evidence) -> Measured | None:
    found = _chains(evidence, run_facts.divergences(evidence.draws))
    return found and found._replace(detail=f"{evidence.draws.count:,}")


def _most_divergences(evidence: Evidence) -> int:
    return evidence.limits.max_divergences.of(evidence.draws.count)


def _accepted_divergences(evidence: Evidence) -> Measured | None:
    found = _divergences(evidence)
    return found if found and found.values.sum() <= _most_divergences(evidence) else None


def _incomplete(evidence: Evidence) -> Measured | None:
    run = evidence.draws.run
    if not (run.has_settings or run.incomplete):
        return None
    return _run(len(run.incomplete), _shortest_chain(evidence), listed(run.incomplete, width=300))


def _shortest_chain(evidence: Evidence) -> str:
    return _called(evidence, int(np.argmin(evidence.draws.chain_lengths)))


def _unequal(evidence: Evidence) -> Measured | None:
    if evidence.draws.run.independent:
        return None
    least, most = min(evidence.draws.chain_lengths), max(evidence.draws.chain_lengths)
    return _run(most - least, _shortest_chain(evidence), f"from {least:,} to {most:,}")


def _copies(evidence: Evidence) -> Measured | None:
    if len(evidence.draws.chain_lengths) == 1:
        return None
    groups = run_facts.duplicate_chains(evidence.draws)
    copies = "; ".join(listed(list(map(evidence.draws.chain_label, group))) for group in groups[:4])
    first = _called(evidence, groups[0][1]) if groups else ""
    return _run(sum(len(group) - 1 for group in groups), first, copies)


def _approximate(evidence: Evidence) -> Measured | None:
    run = evidence.draws.run
    is_known = run.has_settings or run_facts.divergences(evidence.draws) is not None
    if not (is_known or run.approximation):
        return None
    return _run(run.approximation is not None, run.approximation or "")


def _weights(figure: Callable[[Floats], float]) -> Measuring:
    def measure(evidence: Evidence) -> Measured | None:
        weights = evidence.draws.weights
        roles = evidence.draws.decisions.roles
        column = next((name for name in roles if roles[name].endswith("weight")), ".log_weight")
        return None if weights is None else _run(figure(weights), column)

    return measure


def _grid(is_faulty: Callable[[Axis], bool]) -> Measuring:
    def measure(evidence: Evidence) -> Measured:
        axes = axes_of(evidence.draws)
        return Measured(np.array([*map(is_faulty, axes.values())], float), list(axes), True)

    return measure


def _heavy_k(block: Block) -> Floats:
    """Only tails that might be heavy are fitted. The others pass with no figure."""
    return np.fmax(block.pareto_k(only_heavy=True), np.where(block.ess_tail > 0, -np.inf, np.nan))


_SEE_THE_TRACES = "See `postsum plot --kind trace`; run longer, or reparameterize the model."
_LOW_ESS = Diagnostic(
    "low_ess",
    "",
    "Such figures are noisy: draw more, or reparameterize the model.",
    limit=lambda evidence: evidence.limits.min_ess,
    kind=Kind.ESS,
    is_floor=True,
    legend="low ESS: the figures are noisy",
    why_not="It is undefined for these draws.",
)
_DIVERGENCES = Diagnostic(
    "divergences",
    "{value} of {detail} transitions diverged, most in {worst}, so the draws may miss part of the "
    "posterior.",
    "Raise adapt_delta (target_accept), or reparameterize the model.",
    is_total=True,
    legend="divergences: every figure may be biased",
)
_UNRELIABLE_WEIGHTS = Diagnostic(
    "unreliable_weights",
    "",
    "The new data are too far from these draws. Refit the model with all the data.",
    check="weights",
    legend="unreliable weights: every figure may be far off",
    why_not="The draws have no importance weights.",
)
_PRIOR_SENSITIVE = Diagnostic(
    "prior_sensitive",
    f"The prior sensitivity is {SENSITIVE} or more for {{names}} (up to {{value}})",
    "Check that the prior is what you mean, and report how the result moves with it.",
    breach="warn",
    legend="sensitive to the prior",
)

DIAGNOSTICS = {
    "rhat": Diagnostic(
        "high_rhat",
        "R-hat is above {limit} for {names} (up to {value}): the chains disagree, or one is stuck "
        "or drifting.",
        _SEE_THE_TRACES,
        _rhat,
        limit=lambda evidence: evidence.limits.max_rhat or MAX_RHAT,
        kind=Kind.RHAT,
        check="rhat",
        legend="high R-hat: the chains disagree",
        excused_legend="R-hat is high, within what chance explains",
        excuse="R-hat is above {limit} for {names} (up to {value}), but no further than chance "
        "explains among {detail} at this effective sample size. That fails nothing.",
        why_not="It is undefined for these draws.",
        figures={
            "rhat": lambda block: block.rhat,
            "rhat_chance": lambda block: rhat_chance(block, block.rhat),
        },
    ),
    "ess_bulk": _LOW_ESS._replace(
        fact="The bulk effective sample size is below {limit} for {names} (down to {value}).",
        measure=_ess("ess_bulk"),
        check="ess_bulk",
        figures={"ess_bulk": lambda block: block.ess_bulk},
    ),
    "ess_tail": _LOW_ESS._replace(
        fact="The tail effective sample size is below {limit} for {names} (down to {value}).",
        measure=_ess("ess_tail"),
        check="ess_tail",
        figures={"ess_tail": lambda block: block.ess_tail},
    ),
    "too_few_draws": Diagnostic(
        "too_few_draws",
        "{detail}",
        "Draw more.",
        _too_few,
        spoils=_CONVERGENCE,
        legend="too few draws",
    ),
    "frozen_chain": Diagnostic(
        "high_rhat",
        "A chain is frozen at one value for {names}.",
        _SEE_THE_TRACES,
        _rows("is_frozen"),
        spoils=("rhat",),
        legend="a chain is frozen",
        figures={
            "is_frozen": lambda block: block.sampler_diagnostic(
                lambda m: m.has_frozen_chain.astype(float)
            )
        },
    ),
    "interleaved_chains": Diagnostic(
        "interleaved_chains",
        "Each draw follows the one {value} rows above it, and not its neighbours: the rows take "
        "turns among chains, so the diagnostics are wrong. Pass --chains {detail} --interleaved.",
        measure=_interleaved,
        spoils=_CONVERGENCE,
        legend="interleaved chains: the diagnostics are wrong",
    ),
    "never_moved": Diagnostic(
        "constant",
        "The chains never moved: every variable is constant.",
        "Check the initial values and the step size.",
        _never_moved,
        spoils=_CONVERGENCE,
        legend="the chains never moved",
    ),
    "divergences": _DIVERGENCES._replace(
        measure=_divergences,
        limit=_most_divergences,
        check="divergences",
        why_not="The input does not record divergences.",
    ),
    "accepted_divergences": _DIVERGENCES._replace(measure=_accepted_divergences, breach="warn"),
    "ebfmi": Diagnostic(
        "low_ebfmi",
        "The E-BFMI is below {limit} in {names} (down to {value}): the sampler explores the tails "
        "poorly.",
        "Reparameterize the model, or use stronger priors.",
        lambda evidence: _chains(evidence, run_facts.ebfmis(evidence.draws)),
        limit=lambda evidence: evidence.limits.min_ebfmi,
        kind=Kind.FIGURE,
        is_floor=True,
        check="ebfmi",
        legend="low E-BFMI: the tails may be missed",
        why_not="The input does not record the energy.",
    ),
    "missing": Diagnostic(
        "not_finite",
        "Some draws are NaN ({value} in all) for {names}, so there are no figures.",
        "Find out why, or pass --skip-missing to use any that are left, or --exclude.",
        _missing,
        is_total=True,
        check="missing",
        legend="NaN or infinite draws",
        excuse="Draws that are NaN ({value} in all) were skipped for {names}.",
        is_for_tables=True,
    ),
    "complete": Diagnostic(
        "incomplete_run",
        "The run is incomplete: {detail}.",
        "Let it finish, or run it again.",
        _incomplete,
        check="complete",
        legend="the run was cut off",
        why_not="The input does not say how many draws were due.",
    ),
    "unequal_chains": Diagnostic(
        "unequal_chains",
        "The chains have {detail} draws. Estimates use them all, and diagnostics as many of each "
        "as the shortest has.",
        "Check that every chain finished.",
        _unequal,
        breach="warn",
        spoils=("complete",),
    ),
    "distinct_chains": Diagnostic(
        "duplicate_chains",
        "Chains {detail} are copies of each other, which makes the fit look better than it is.",
        "Pass each file once, and give each chain its own seed or id.",
        _copies,
        check="distinct_chains",
        legend="duplicate chains: the diagnostics flatter the fit",
        why_not="There is only one chain.",
    ),
    "exact": Diagnostic(
        "approximate_draws",
        "These draws come from an approximation ({worst}), which can be too narrow or off centre, "
        "and they have no R-hat.",
        "Confirm the result with MCMC.",
        _approximate,
        check="exact",
        legend="approximate draws",
        why_not="The input does not say how it was sampled.",
    ),
    "weights_tail": _UNRELIABLE_WEIGHTS._replace(
        fact="A few draws carry most of the weight (Pareto k {value}, above {limit}).",
        measure=_weights(weights_pareto_k),
        limit=HEAVY,
        kind=Kind.FIGURE,
    ),
    "weights_size": _UNRELIABLE_WEIGHTS._replace(
        fact="The weights have an effective size of {value}, below {limit}.",
        measure=_weights(run_facts.effective_size),
        limit=FEWEST_DRAWS,
        kind=Kind.ESS,
        is_floor=True,
    ),
    "treedepth": Diagnostic(
        "",  # slow, not wrong, so it is no notice
        "{value} transitions hit the greatest tree depth, most in {worst}.",
        "That is slow, not wrong; raise max_depth, or rescale the parameters.",
        lambda evidence: _chains(evidence, run_facts.max_depth_hits(evidence.draws)),
        is_total=True,
        breach="warn",
        check="treedepth",
        why_not="The input does not record the depth's limit.",
    ),
    "heavy_tail": Diagnostic(
        "heavy_tail",
        "The tails are so heavy for {names} (Pareto k up to {value}) that the mean and SD may not "
        "exist.",
        "Report the median and the interval.",
        _rows("heavy_k"),
        limit=HEAVY,
        kind=Kind.FIGURE,
        breach="warn",
        check="heavy_tail",
        legend="heavy tail: the mean and SD may not exist",
        why_not="No variable has a tail to fit.",
        figures={"heavy_k": _heavy_k},
        is_optional=True,
    ),
    "infinite": Diagnostic(
        "not_finite",
        "Some draws are infinite for {names}, so there is no mean or SD.",
        "Use the median and the interval, and look for an overflow or a division by zero.",
        _rows("is_infinite"),
        is_total=True,
        breach="warn",
        check="infinite",
        legend="NaN or infinite draws",
        is_for_tables=True,
    ),
    "constant": Diagnostic(
        "constant",
        "All draws are equal for {names}, so there are no diagnostics.",
        "If that is not by design, check the model.",
        _rows("is_constant"),
        breach="warn",
        is_for_tables=True,
    ),
    "multimodal": Diagnostic(
        "multimodal",
        "The draws have separate peaks for {names}, which one interval or mode hides.",
        "Use `postsum interval --method hdr`, and look at `postsum plot`.",
        _rows("is_multimodal"),
        breach="warn",
        legend="separate peaks: one interval or mode misleads",
        figures={"is_multimodal": lambda block: block.is_multimodal},
        is_optional=True,
        is_for_tables=True,
    ),
    "coarse_grid": Diagnostic(
        "coarse_grid",
        "So few values of {names} carry the posterior that its SD and intervals show the grid's "
        "step, not the data.",
        "Unless those are the only possible values, use a finer grid around the peak.",
        _grid(lambda axis: axis.is_coarse),
        breach="warn",
        legend="coarse grid: too few points carry the posterior",
        is_for_tables=True,
    ),
    "truncated_grid": Diagnostic(
        "truncated_grid",
        "The posterior piles against an end of the grid of {names}, which cuts it off.",
        "Unless that end is a real bound, widen the grid.",
        _grid(lambda axis: axis.is_truncated),
        breach="warn",
        legend="truncated grid: the posterior is cut off",
        is_for_tables=True,
    ),
    # The rest have no measure: each is raised by the code that meets it.
    "skipped_check": Diagnostic(
        "skipped_check",
        "--need asks for the {check} check, which was skipped. {why_not}",
        legend="a check that is needed was skipped",
    ),
    "too_few_for_joint": Diagnostic(
        "too_few_draws",
        "{count:,} simultaneous intervals need more than {draws:,} draws: these reach the most "
        "extreme ones, and are too narrow.",
        "Select fewer quantities, or draw more.",
        legend="too few draws",
    ),
    "noisy_bayes_factor": Diagnostic(
        "low_ess",
        "The Bayes factor of {names} rests on so few draws that it could be off by a factor of 2.",
        "Draw more.",
        breach="warn",
        legend=_LOW_ESS.legend,
    ),
    "undefined_odds": Diagnostic(
        "undefined_bayes_factor",
        "The draws cannot give a Bayes factor for {names}: the odds are zero or infinite.",
        "Draw more, or use bridge sampling.",
        breach="warn",
    ),
    "undefined_density": Diagnostic(
        "undefined_bayes_factor",
        "The draws cannot give a Bayes factor for {names}: too few lie near the point, or the "
        "density is zero or infinite there.",
        "Draw more, or use bridge sampling.",
        breach="warn",
    ),
    "huge_likelihood": Diagnostic(
        "not_finite",
        "The likelihood is too large for a float.",
        "Use log_likelihood and log_evidence.",
        breach="warn",
    ),
    "uneven_grid": Diagnostic(
        "uneven_grid",
        "The values of {names} are unevenly spaced, and --prior is a mass for each row, not a "
        "density.",
        "For a density, multiply it by the spacing, or use an even grid.",
        breach="warn",
    ),
    "unreliable_loo": Diagnostic(
        "unreliable_loo",
        "The Pareto k is above {limit} for {count:,} of {total:,} observations (up to {value}): "
        "{names}.",
        "Leaving one of these out moves the posterior too far for the draws to follow, so the elpd "
        "may be too high. Check them, try a model with heavier tails, or refit without each.",
        legend="high Pareto k: the elpd is unreliable",
    ),
    "prior_and_likelihood": _PRIOR_SENSITIVE._replace(
        fact=f"{_PRIOR_SENSITIVE.fact}, and so is the likelihood sensitivity, as when the prior "
        "and the data pull apart."
    ),
    "prior_alone": _PRIOR_SENSITIVE._replace(
        fact=f"{_PRIOR_SENSITIVE.fact}, and the likelihood sensitivity is not, as when the data "
        "say little beside the prior."
    ),
    "prior_sensitive": _PRIOR_SENSITIVE._replace(
        fact=f"{_PRIOR_SENSITIVE.fact}; the likelihood sensitivity is not known."
    ),
    "unreliable_scaling": Diagnostic(
        "unreliable_weights",
        "A few draws carry most of the weight behind {field}, so it may be far off for {names}.",
        "Scale only the top-level priors, with --log-prior, or refit with the other prior.",
        legend="unreliable weights: the figure may be far off",
    ),
    "baseline_unmatched": Diagnostic(
        "baseline_unmatched",
        "The baseline has {names}, which this fit no longer gives.",
        "If that is as it should be, make a new baseline.",
    ),
    "close_call": Diagnostic(
        "close_call",
        "For {names}, two Monte Carlo errors would overturn {rules}, so another seed could too.",
        "Draw more.",
        breach="warn",
        legend="close call: another seed could overturn the rule",
    ),
}
CODES = tuple(dict.fromkeys(found.code for found in DIAGNOSTICS.values() if found.code))
CHECKS = tuple(dict.fromkeys(found.check for found in DIAGNOSTICS.values() if found.check))


def measures_for(doubts: Collection[str] = ()) -> dict[str, Measure]:
    """The figures that the diagnostics need, with those of the optional ones that are named."""
    needed = (d for d in DIAGNOSTICS.values() if not d.is_optional or d.code in doubts)
    return {name: measure for found in needed for name, measure in found.figures.items()}


def diagnose(evidence: Evidence) -> list[Finding]:
    if isinstance(evidence.draws, PairedDraws):
        return list(findings_by_fit(evidence, evidence.draws, diagnose))
    findings = [found for row in DIAGNOSTICS.values() for found in row.judge(evidence)]
    needed = evidence.limits.need if evidence.is_whole_fit else ()
    return findings + [
        DIAGNOSTICS["skipped_check"]
        .about(check=found.check, why_not=found.fact)
        ._replace(spoils=[found.check])
        for found in checks_of(findings)
        if found.status == "skipped" and found.check in needed
    ]
