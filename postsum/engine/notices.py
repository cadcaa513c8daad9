"""Notices: what cannot be trusted, and what to do next. A healthy fit raises none."""

from collections.abc import Iterator, Sequence

import numpy as np

from postsum.arrays import Bools
from postsum.draws.draws import Draws
from postsum.engine import run_facts
from postsum.engine.fields import FIELDS, Field, pareto_k
from postsum.engine.measure import Figures
from postsum.engine.run_facts import FEWEST_DRAWS, WeightHealth
from postsum.options import Settings
from postsum.report import Notice
from postsum.statistics import chains
from postsum.statistics.tails import HEAVY
from postsum.text import counted, listed

ESS_PER_CHAIN = 100

# These come first in a block's fields, so that its quantiles use the sort that the ranks need.
CONVERGENCE: dict[str, Field] = {name: FIELDS[name] for name in ("ess_bulk", "rhat", "ess_tail")}
TAIL_CHECK: dict[str, Field] = {"heavy_k": lambda block: pareto_k(block, only_heavy=True)}


def notices_for(
    draws: Draws, names: Sequence[str], figures: Figures, settings: Settings
) -> list[Notice]:
    rows = _Rows(names, figures)
    found = [*_about_values(rows, settings)]
    if not draws.exact:
        found = [*_about_convergence(rows, draws, settings), *found, *_about_run(draws)]
    return [notice for notice in found if notice]


class _Rows:
    def __init__(self, names: Sequence[str], figures: Figures) -> None:
        self.names = names
        self.figures = figures

    def notice(self, code: str, flags: Bools, message: str) -> Notice | None:
        """`{names}` in the message stands for the flagged rows."""
        flagged = list(dict.fromkeys(self.names[row] for row in np.flatnonzero(flags).tolist()))
        return (
            Notice(code, flagged, message.replace("{names}", listed(flagged))) if flagged else None
        )


def _about_convergence(rows: _Rows, draws: Draws, settings: Settings) -> Iterator[Notice | None]:
    figures = rows.figures
    worst = np.fmax.reduce(figures["rhat"], initial=0)
    extent = f"up to {worst:.5g}" if worst < 1000 else "some chains never moved"
    yield rows.notice(
        "high_rhat",
        figures["rhat"] > settings.max_rhat,
        f"R-hat is above {settings.max_rhat:g} for {{names}} ({extent}): the chains disagree, so "
        "these figures cannot be trusted. Run longer, or reparameterize the model.",
    )
    ess, needed = (
        np.fmin(figures["ess_bulk"], figures["ess_tail"]),
        ESS_PER_CHAIN * len(draws.chain_lengths),
    )
    yield rows.notice(
        "low_ess",
        ess < needed,
        f"The effective sample size is below {needed:,} for {{names}} (down to "
        f"{np.floor(np.fmin.reduce(ess, initial=np.inf)):.0f}), so these figures are "
        "noisy. Draw more.",
    )
    is_short = figures["shortest_chain"] < chains.FEWEST_PER_CHAIN
    is_few = figures["size"] < FEWEST_DRAWS
    causes = (
        [f"The figures rest on as few as {counted(int(figures['size'].min()), 'draw')}."]
        if is_few.any()
        else []
    )
    if is_short.any():
        causes.append(
            f"A chain has under {chains.FEWEST_PER_CHAIN} draws, so there are no diagnostics."
        )
    yield rows.notice("too_few_draws", is_short | is_few, " ".join([*causes, "Draw more."]))


def _about_values(rows: _Rows, settings: Settings) -> Iterator[Notice | None]:
    figures = rows.figures
    yield rows.notice(
        "not_finite", (figures["missing"] > 0) | figures["is_infinite"], _not_finite(rows, settings)
    )
    yield rows.notice(
        "constant",
        figures["is_constant"],
        "All draws are equal for {names}, so there are no diagnostics. If that is not by design, "
        "check the model.",
    )
    if "heavy_k" in figures:
        yield rows.notice(
            "heavy_tail",
            figures["heavy_k"] > HEAVY,
            f"The tails are so heavy for {{names}} (Pareto k up to "
            f"{np.fmax.reduce(figures['heavy_k']):.2f}) "
            "that the mean and SD may not exist. Report the median and the interval.",
        )
    if "is_multimodal" in figures:
        yield rows.notice(
            "multimodal",
            figures["is_multimodal"] > 0,
            "The draws have separate peaks for {names}, which one interval or mode hides. Use "
            "`postsum interval --method hdr`, and look at `postsum plot`.",
        )


def _not_finite(rows: _Rows, settings: Settings) -> str:
    missing, sentences = rows.figures["missing"], []
    if missing.any():
        counts = [
            f"{rows.names[row]} ({missing[row]:,.0f})" for row in np.flatnonzero(missing).tolist()
        ]
        is_skipped = settings.skip_missing and not rows.figures["is_null"].any()
        sentences.append(
            f"Draws that are NaN were skipped for {listed(counts)}."
            if is_skipped
            else f"Some draws are NaN for {listed(counts)}, so there are no figures. Find out why, "
            "or pass --skip-missing to use any that are left."
        )
    if infinite := [
        rows.names[row] for row in np.flatnonzero(rows.figures["is_infinite"]).tolist()
    ]:
        sentences.append(
            f"Some draws are infinite for {listed(infinite)}, so there is no mean or SD. "
            "Use the median and the interval."
        )
    return " ".join(sentences)


def _about_run(draws: Draws) -> Iterator[Notice]:
    counts = run_facts.divergences(draws)
    if counts is not None and counts.any():
        yield Notice(
            "divergences",
            [],
            f"{counts.sum():,.0f} of {draws.count:,} transitions diverged, so the draws may miss "
            "part of the posterior. Raise adapt_delta (target_accept), or "
            "reparameterize the model.",
            divergences=int(counts.sum()),
        )
    if draws.run.incomplete:
        yield Notice(
            "incomplete_run",
            [],
            f"The run is incomplete: {listed(draws.run.incomplete, width=300)}. Let it "
            "finish, or run it again.",
        )
    if (shortest := min(draws.chain_lengths)) < (longest := max(draws.chain_lengths)):
        yield Notice(
            "unequal_chains",
            [],
            f"The chains have from {shortest:,} to {longest:,} draws. Estimates use them all, and "
            f"diagnostics the first {shortest:,} of each. Check that every chain finished.",
        )
    if groups := run_facts.duplicate_chains(draws):
        copies = "; ".join(listed([str(chain) for chain in group]) for group in groups[:4])
        yield Notice(
            "duplicate_chains",
            [],
            f"Chains {copies} are copies of each other, which makes the fit look better than it "
            "is. Pass each file once, and give each chain its own seed or id.",
        )
    if draws.run.approximation:
        yield Notice(
            "approximate_draws",
            [],
            f"These draws come from an approximation ({draws.run.approximation}), which can be "
            "too narrow or off centre, and they have no R-hat. Confirm the result with MCMC.",
        )
    if draws.weights is not None and not (health := WeightHealth.of(draws.weights)).is_reliable:
        shape = "" if np.isnan(health.pareto_k) else f", Pareto k {health.pareto_k:.2f}"
        yield Notice(
            "unreliable_weights",
            [],
            f"A few draws carry most of the weight (effective size {health.ess:,.0f}{shape}): the "
            "new data are too far from these draws. Refit the model with all the data.",
        )
