"""The words that go with a plot, in a terminal or a file."""

from collections.abc import Mapping

from postsum.analyses.pictures.picture import (
    Content,
    Mark,
    Picture,
    Points,
    Scatter,
    Traces,
)
from postsum.write.display import Display, bracketed
from postsum.write.notes import notes_for

NOTHING_TO_DRAW = "Nothing to draw: there are NaN draws (see --skip-missing), or no finite ones."


class Summaries:
    """Each mark's median and interval, rounded as in a table."""

    def __init__(self, display: Display) -> None:
        self._medians = display.cells["median"]
        self._ends = list(zip(*map(display.end_cells, display.ends), strict=True))

    def of(self, mark: Mark) -> str:
        row = mark.row
        return "" if row is None else f"{self._medians[row]} {bracketed(self._ends[row])}"


def features_of(content: Content | None) -> list[object]:
    """What a key has to explain: the content's type, and the extras that it has."""
    has = {
        "divergences": (isinstance(content, Traces) and len(content.divergences) > 0)
        or (isinstance(content, Scatter) and content.is_divergent.any()),
        "observed": isinstance(content, Points) and content.observed is not None,
    }
    return [type(content), *(feature for feature, is_there in has.items() if is_there)]


def caption_of(picture: Picture, display: Display, keys: Mapping[object, str]) -> list[str]:
    """`keys` explains each feature, with `{interval}` for the interval's name."""
    features = [feature for panel in picture.panels for feature in features_of(panel.content)]
    features += ["rope"] * bool(picture.rope)
    low, high = (f"{end:.8g}" for end in picture.rope or (0, 0))
    facts = {"interval": picture.report.intervals[0], "low": low, "high": high}
    said = dict.fromkeys(keys[feature].format(**facts) for feature in features if feature in keys)
    return [*said, *picture.notes, *notes_for(display, with_key=False, is_brief=True)]
