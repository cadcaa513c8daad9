"""The words that go with a plot, in a terminal or a file."""

from postsum.analyses.plot import Picture
from postsum.write.display import Display
from postsum.write.notes import notes_for

NOTHING_TO_DRAW = "  Nothing to draw: there are NaN draws (see --skip-missing), or no finite ones."


def summary_of(display: Display, row: int) -> str:
    median, lower, upper = (display.cells[name][row] for name in ("median", "lower", "upper"))
    return f"{median} [{lower}, {upper}]"


def plot_notes(picture: Picture, display: Display, key: str, most_chains: int) -> list[str]:
    """`key` explains the marks, with `{interval}` for the interval's name."""
    notes = [key.format(interval=picture.report.intervals[0])]
    facts = picture.report.input
    if picture.left_out:
        notes.append(f"Left out {picture.left_out:,} more quantities; select fewer to see them.")
    if picture.kind in ("trace", "rank"):
        if facts.chains > most_chains:
            notes.append(f"Left out {facts.chains - most_chains:,} more chains.")
        if facts.weighted:
            notes.append("This describes the sampler, so the weights play no part.")
    return notes + notes_for(display, with_key=False)
