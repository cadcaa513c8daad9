"""`plot`: a picture of one kind or another, with what the user adds to it."""

from collections.abc import Callable

from postsum.analyses.pictures import sampler
from postsum.analyses.pictures.estimates import estimates
from postsum.analyses.pictures.picture import Picture
from postsum.analyses.pictures.predictive import ppc
from postsum.analyses.tabulate import Outcome
from postsum.commands import Plot
from postsum.draws.draws import Fit
from postsum.quantities.selection import Resolver

_KINDS: dict[str | None, Callable[[Resolver, Plot], Picture]] = {
    "trace": sampler.trace,
    "rank": sampler.rank,
    "pairs": sampler.pairs,
    "ppc": ppc,
}


def plot(fit: Fit, request: Plot) -> Outcome:
    picture = _KINDS.get(request.kind, estimates)(Resolver(fit, request), request)
    panels = [
        panel._replace(
            xlabel=panel.xlabel if request.xlabel is None else request.xlabel,
            ylabel=panel.ylabel if request.ylabel is None else request.ylabel,
            lines=list(dict.fromkeys([*panel.lines, *request.line])),
        )
        for panel in picture.panels
    ]
    picture = picture._replace(
        panels=panels,
        title=request.title,
        rope=request.rope,
        size=request.size,
        has_caption=not request.no_caption,
    )
    return Outcome(picture.report, picture=picture)
