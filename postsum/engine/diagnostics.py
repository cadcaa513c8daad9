"""The table of diagnostics: all that can make a number untrustworthy. A healthy fit breaches none.

Whatever fails here fails `check` and every rule. The checks are listed in this order.
"""

from collections.abc import Collection

from postsum.draws.several import PairedDraws
from postsum.engine import gauges, run_facts
from postsum.engine.gauges import FEWEST_DRAWS
from postsum.engine.judge import Diagnostic, Evidence
from postsum.engine.several import findings_by_fit
from postsum.fields import MAX_RHAT, SENSITIVE, Kind, Measure
from postsum.findings import Finding, checks_of
from postsum.statistics.tails import HEAVY, weights_pareto_k

_CONVERGENCE = ("rhat", "ess_bulk", "ess_tail")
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
        gauges.rhat,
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
            "rhat_chance": lambda block: gauges.rhat_chance(block, block.rhat),
        },
    ),
    "ess_bulk": _LOW_ESS._replace(
        fact="The bulk effective sample size is below {limit} for {names} (down to {value}).",
        measure=gauges.of_ess("ess_bulk"),
        check="ess_bulk",
        figures={"ess_bulk": lambda block: block.ess_bulk},
    ),
    "ess_tail": _LOW_ESS._replace(
        fact="The tail effective sample size is below {limit} for {names} (down to {value}).",
        measure=gauges.of_ess("ess_tail"),
        check="ess_tail",
        figures={"ess_tail": lambda block: block.ess_tail},
    ),
    "too_few_draws": Diagnostic(
        "too_few_draws",
        "{detail}",
        "Draw more.",
        gauges.too_few,
        spoils=_CONVERGENCE,
        legend="too few draws",
    ),
    "frozen_chain": Diagnostic(
        "high_rhat",
        "A chain is frozen at one value for {names}.",
        _SEE_THE_TRACES,
        gauges.of_rows("is_frozen"),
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
        measure=gauges.interleaved,
        spoils=_CONVERGENCE,
        legend="interleaved chains: the diagnostics are wrong",
    ),
    "never_moved": Diagnostic(
        "constant",
        "The chains never moved: every variable is constant.",
        "Check the initial values and the step size.",
        gauges.never_moved,
        spoils=_CONVERGENCE,
        legend="the chains never moved",
    ),
    "divergences": _DIVERGENCES._replace(
        measure=gauges.divergences,
        limit=gauges.most_divergences,
        check="divergences",
        why_not="The input does not record divergences.",
    ),
    "accepted_divergences": _DIVERGENCES._replace(
        measure=gauges.accepted_divergences, breach="warn"
    ),
    "ebfmi": Diagnostic(
        "low_ebfmi",
        "The E-BFMI is below {limit} in {names} (down to {value}): the sampler explores the tails "
        "poorly.",
        "Reparameterize the model, or use stronger priors.",
        lambda evidence: gauges.of_chains(evidence, run_facts.ebfmis(evidence.draws)),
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
        gauges.missing,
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
        gauges.incomplete,
        check="complete",
        legend="the run was cut off",
        why_not="The input does not say how many draws were due.",
    ),
    "unequal_chains": Diagnostic(
        "unequal_chains",
        "The chains have {detail} draws. Estimates use them all, and diagnostics as many of each "
        "as the shortest has.",
        "Check that every chain finished.",
        gauges.unequal,
        breach="warn",
        spoils=("complete",),
    ),
    "distinct_chains": Diagnostic(
        "duplicate_chains",
        "Chains {detail} are copies of each other, which makes the fit look better than it is.",
        "Pass each file once, and give each chain its own seed or id.",
        gauges.copies,
        check="distinct_chains",
        legend="duplicate chains: the diagnostics flatter the fit",
        why_not="There is only one chain.",
    ),
    "exact": Diagnostic(
        "approximate_draws",
        "These draws come from an approximation ({worst}), which can be too narrow or off centre, "
        "and they have no R-hat.",
        "Confirm the result with MCMC.",
        gauges.approximate,
        check="exact",
        legend="approximate draws",
        why_not="The input does not say how it was sampled.",
    ),
    "weights_tail": _UNRELIABLE_WEIGHTS._replace(
        fact="A few draws carry most of the weight (Pareto k {value}, above {limit}).",
        measure=gauges.of_weights(weights_pareto_k),
        limit=HEAVY,
        kind=Kind.FIGURE,
    ),
    "weights_size": _UNRELIABLE_WEIGHTS._replace(
        fact="The weights have an effective size of {value}, below {limit}.",
        measure=gauges.of_weights(run_facts.effective_size),
        limit=FEWEST_DRAWS,
        kind=Kind.ESS,
        is_floor=True,
    ),
    "treedepth": Diagnostic(
        "",  # slow, not wrong, so it is no notice
        "{value} transitions hit the greatest tree depth, most in {worst}.",
        "That is slow, not wrong; raise max_depth, or rescale the parameters.",
        lambda evidence: gauges.of_chains(evidence, run_facts.max_depth_hits(evidence.draws)),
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
        gauges.of_rows("heavy_k"),
        limit=HEAVY,
        kind=Kind.FIGURE,
        breach="warn",
        check="heavy_tail",
        legend="heavy tail: the mean and SD may not exist",
        why_not="No variable has a tail to fit.",
        figures={"heavy_k": gauges.heavy_k},
        is_optional=True,
    ),
    "infinite": Diagnostic(
        "not_finite",
        "Some draws are infinite for {names}, so there is no mean or SD.",
        "Use the median and the interval, and look for an overflow or a division by zero.",
        gauges.of_rows("is_infinite"),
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
        gauges.of_rows("is_constant"),
        breach="warn",
        is_for_tables=True,
    ),
    "multimodal": Diagnostic(
        "multimodal",
        "The draws have separate peaks for {names}, which one interval or mode hides.",
        "Use `postsum interval --method hdr`, and look at `postsum plot`.",
        gauges.of_rows("is_multimodal"),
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
        gauges.of_grid(lambda axis: axis.is_coarse),
        breach="warn",
        legend="coarse grid: too few points carry the posterior",
        is_for_tables=True,
    ),
    "truncated_grid": Diagnostic(
        "truncated_grid",
        "The posterior piles against an end of the grid of {names}, which cuts it off.",
        "Unless that end is a real bound, widen the grid.",
        gauges.of_grid(lambda axis: axis.is_truncated),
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
