"""A picture as PNG, SVG or PDF: its panels laid out by matplotlib, with a legend and a caption."""

import warnings
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from postsum.analyses.pictures.picture import (
    Curves,
    Panel,
    Picture,
    Points,
    Ranks,
    Replicates,
    Ribbons,
    Rows,
    Scatter,
    Traces,
)
from postsum.errors import PostsumError
from postsum.options import Style
from postsum.write.display import Display
from postsum.write.plots import look
from postsum.write.plots.caption import NOTHING_TO_DRAW, Summaries, caption_of, features_of
from postsum.write.plots.grid import PAGE, Grid, grid_for
from postsum.write.plots.look import LETTER, LINE, Pen, RowHeights, filled, pens_for
from postsum.write.plots.panels import Painter
from postsum.write.plots.scales import scales_of

_SETTINGS: dict[Any, object] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 7),
    "svg.fonttype": "none",
    "svg.hashsalt": "postsum",
    "pdf.fonttype": 42,  # journals refuse Type 3
    "font.size": 9,
    "axes.titlesize": 9,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # a fixed place spares matplotlib from measuring every tick
    "axes.titlelocation": "left",
    "legend.frameon": False,
}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_INTERVALS = "Point: median. Thick line: middle 50%. Thin line: {interval}."
_KEYS: dict[object, str] = {
    Curves: "Shaded: {interval}. Solid upright line: median.",
    Rows: _INTERVALS,
    Points: _INTERVALS,
    Ribbons: "Line: median. Ribbon: {interval}.",
    Ranks: "Chains that mix well stay near their dashed line.",
    Replicates: "Each pale curve is the data as one draw replicates them.",
    "observed": "Bars: observed counts. Points and lines: replicated counts.",
    "rope": "Grey band: {low} to {high}.",
}
_CAPTION_LINE, _CAPTION_LETTER = 0.135, 0.0565
_LEGEND_ROWS = 16
_DOTS_PER_INCH, _MOST_DOTS = 300, 6000
_LEGEND_LETTERS = 24


def figure_caption(picture: Picture, style: Style) -> list[str]:
    return caption_of(picture, Display(picture.report, style), _KEYS)


def write_figure(
    picture: Picture, extension: str, style: Style, file: IO[bytes], dots: int = _DOTS_PER_INCH
) -> None:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("error", "constrained_layout not applied")
        figure = _figure(picture, style)
        dpi = min(dots, _MOST_DOTS / max(figure.get_size_inches()))
        try:
            figure.savefig(file, format=extension, dpi=dpi, metadata=_UNDATED.get(extension))
        except UserWarning:
            raise _too_small() from None


def _too_small() -> PostsumError:
    return PostsumError(
        "The labels leave no room for the plot.",
        "Give a larger --size, shorter labels, fewer quantities, or --no-caption.",
    )


def _figure(picture: Picture, style: Style) -> Figure:
    display, pens = Display(picture.report, style), pens_for(picture.legend)
    entries, grid = _legend_entries(picture, pens), grid_for(picture)
    columns = -(-len(entries) // _LEGEND_ROWS)
    texts = [picture.legend.title, *(name for name, _ in entries)]
    longest = max(len(line) for text in texts for line in filled(text, _LEGEND_LETTERS).split("\n"))
    legend_width = columns * (0.55 + LETTER * longest)
    to_the_page = min(grid.width + legend_width, PAGE)
    usual = max(to_the_page, grid.width + max(legend_width - 1, 0))
    width = picture.size[0] if picture.size else usual
    title = filled(picture.title, width / LETTER / 1.3)
    caption = _caption(picture, display, width) if picture.has_caption else ""
    below = _CAPTION_LINE * (caption.count("\n") + 1.7) if caption else 0
    above = 1.3 * LINE * (title.count("\n") + 1.4) if title else 0
    legend_lines = sum(filled(text, _LEGEND_LETTERS).count("\n") + 1.2 for text in texts) / max(
        columns, 1
    )
    body = max(sum(grid.heights), LINE * (legend_lines + 2))
    height = picture.size[1] if picture.size else body + above + below
    if height - above - below < 3 * LINE:
        raise _too_small()

    figure = Figure((width, height))
    top = 1 - (above + 0.03) / height
    if entries:
        corner = figure.legend(
            [handle for _, handle in entries],
            [filled(name, _LEGEND_LETTERS) for name, _ in entries],
            title=filled(picture.legend.title, _LEGEND_LETTERS),
            loc="upper right",
            bbox_to_anchor=(1, top),
            ncols=columns,
            alignment="left",
            fontsize=8.5,
        )
        corner.set_in_layout(False)
        extent = corner.get_window_extent().transformed(figure.dpi_scale_trans.inverted())
        if extent.x0 < 1 or extent.y0 < below:
            raise _too_small()
        legend_width = (
            0 if picture.panels[0].cell else width - extent.x0
        )  # pairs have a free corner
    room = (0, below / height, 1 - legend_width / width, top - below / height)
    figure.set_layout_engine("constrained", rect=room, w_pad=0.06, h_pad=0.05)
    figure.text(0.08 / width, 1 - 0.08 / height, title, fontsize=11, weight="bold", va="top")
    figure.text(0.08 / width, 0.06 / height, caption, fontsize=7.5, color="#444444", va="bottom")
    shrink = (height - above - below) / sum(grid.heights)
    grid = grid._replace(width=width - legend_width, heights=[h * shrink for h in grid.heights])
    _draw_panels(figure, picture, grid, pens, Summaries(display))
    return figure


def _caption(picture: Picture, display: Display, width: float) -> str:
    notes = " ".join(caption_of(picture, display, _KEYS))
    messages = [notes, *(notice.message for notice in picture.report.notices)]
    return "\n".join(filled(message, (width - 0.2) / _CAPTION_LETTER) for message in messages)


def _draw_panels(
    figure: Figure, picture: Picture, grid: Grid, pens: list[Pen], summaries: Summaries
) -> None:
    """A label that the panel to the left or beneath repeats is left to that panel."""
    slots = figure.add_gridspec(len(grid.heights), grid.across, height_ratios=grid.heights)
    at = dict(zip(grid.cells, picture.panels, strict=True))
    for (row, column), panel, scale in zip(
        grid.cells, picture.panels, scales_of(picture), strict=True
    ):
        is_wide, content, title = row in grid.wide, panel.content, panel.title
        axes = figure.add_subplot(slots[row, :] if is_wide else slots[row, column])
        width = grid.width / (1 if is_wide else grid.across)
        letters, left, beneath = (
            width / LETTER - 7,
            at.get((row, column - 1)),
            at.get((row + 1, column)),
        )
        if content is None:
            axes.set_title(filled(title or panel.xlabel, letters))
            axes.text(0, 0.5, filled(NOTHING_TO_DRAW, letters), va="center", in_layout=False)
            axes.set_axis_off()
            continue
        has_figures = isinstance(content, Rows) and len(grid.wide) == len(at) and width > 4.5
        inner = max(width - (2.5 if has_figures else 0.65), width / 3), grid.heights[row] - 0.6
        painter = Painter(axes, scale, pens, inner)
        painter.draw(content)
        lines = [filled(title, letters)] * bool(title)
        if isinstance(content, Curves) and len(content.marks) == 1:
            lines.append(summaries.of(content.marks[0]))
        axes.set_title("\n".join(lines))
        if isinstance(content, Rows) and has_figures:
            _add_figures(axes, painter.row_places.tolist(), list(map(summaries.of, content.marks)))
        if not (beneath and beneath.content and beneath.xlabel == panel.xlabel):
            axes.set_xlabel(filled(panel.xlabel, inner[0] / LETTER + 2))
        if not (left and left.content and left.ylabel == panel.ylabel):
            axes.set_ylabel(filled(panel.ylabel, grid.heights[row] / LETTER - 4))
        if left and _repeats_ticks(left, panel):
            axes.tick_params(labelleft=False)
        if panel.cell and isinstance(content, Curves):
            axes.set_ylabel(None)  # type: ignore[arg-type]
            axes.set_yticks([])
            axes.spines["left"].set_visible(False)


def _repeats_ticks(left: Panel, panel: Panel) -> bool:
    first, second = left.content, panel.content
    if isinstance(first, Rows) and isinstance(second, Rows):
        return first.places == second.places and RowHeights.of(first) == RowHeights.of(second)
    return first is not None and isinstance(second, Points | Ribbons) and left.scale == panel.scale


def _add_figures(axes: Axes, places: list[float], figures: list[str]) -> None:
    right = axes.secondary_yaxis("right")
    right.set_yticks(places, figures, fontsize=8)
    right.tick_params(length=0, pad=6)
    right.spines["right"].set_visible(False)


def _legend_entries(picture: Picture, pens: list[Pen]) -> list[tuple[str, Artist]]:
    features = {feature for panel in picture.panels for feature in features_of(panel.content)}

    def sample(colour: Any, **look: Any) -> Artist:
        return Line2D([], [], color=colour, markersize=4.5, **look)

    def coloured(pen: Pen) -> Artist:
        if features & {Rows, Points}:
            return sample(pen.colour, marker=pen.marker, markerfacecolor="white")
        return sample(pen.colour, linestyle="-" if Traces in features else pen.dashes)

    entries = [(name, coloured(pen)) for name, pen in zip(picture.legend.names, pens, strict=False)]
    if "divergences" in features:
        colour, marker = (look.DIVERGENT, "x") if Scatter in features else ("black", "|")
        entries.append(("divergence", sample(colour, marker=marker, linestyle="")))
    if "observed" in features:
        entries += [("Observed", Patch(color=look.GREY)), ("Replicated", coloured(pens[0]))]
    if Replicates in features:
        entries += [("Observed", sample(look.DARK)), ("Replicated", sample(look.PALE))]
    return entries
