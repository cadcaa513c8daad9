"""Which of the columns that describe the rows of a long table are its dimensions."""

from collections.abc import Sequence

import numpy as np

from postsum.draws.names import ROW
from postsum.errors import PostsumError
from postsum.read.meaning import shapes
from postsum.read.meaning.long_layout import LongLayout
from postsum.read.meaning.producers import GATHERED_NAME
from postsum.read.meaning.roles import INDEX
from postsum.read.meaning.sheet import Sheet
from postsum.text import counted, listed


def choose_dimensions(
    sheet: Sheet, layout: LongLayout, describing: list[str], hint: str
) -> list[str]:
    """`--index`, else the one set that tells the rows apart with none to spare, else `.row`.

    `.variable` comes first if the table has it, and then a dimension that its producer gives.
    """
    certain = [name for name in describing if name == GATHERED_NAME]
    if sheet.indices:
        given = list(dict.fromkeys([*certain, *sheet.indices]))
        if not (set(given) <= set(describing) and layout.tell_slots_apart(given)):
            raise _cannot_tell(sheet, layout, given, hint)
        return given
    numbers = [name for name in sheet.with_role(ROW) if name in describing]
    stated = (name for name in sheet.with_role(INDEX) if name in describing)
    certain += [name for name in stated if not shapes.is_constant(layout.first[name])]
    candidates = [name for name in sheet.unsettled() if name in describing and name not in certain]
    chosen = _only_set(sheet, layout, certain, candidates)
    if chosen is not None and all(_is_index(sheet, layout, n, bool(numbers)) for n in chosen):
        return [*certain, *chosen]
    if (
        numbers
        and (chosen := _only_set(sheet, layout, [*certain, *numbers], candidates)) is not None
    ):
        return [*certain, *numbers, *chosen]
    if not layout.tell_slots_apart(describing):
        raise _cannot_tell(sheet, layout, describing, hint)
    raise PostsumError(
        f"{sheet.label} has {counted(layout.slots, 'row')} for each draw, and it is unclear which "
        f"of {listed(list(map(sheet.typed, candidates)), 8)} labels them.",
        "Name it with --index, once for each dimension.",
    )


def _cannot_tell(sheet: Sheet, layout: LongLayout, names: Sequence[str], hint: str) -> PostsumError:
    return PostsumError(
        f"{sheet.label} has {counted(layout.slots, 'row')} for each draw, and "
        f"{listed(names) or 'its columns'} cannot tell them apart.",
        hint,
    )


def _only_set(
    sheet: Sheet, layout: LongLayout, beside: list[str], candidates: list[str]
) -> list[str] | None:
    """The only set that tells the rows apart with none to spare, else the only one of text.

    There is only one such set just if the columns that cannot be spared are enough.
    """
    text = [name for name in candidates if _is_words(sheet, name)]
    for names in (candidates, text):
        needed = [
            name
            for name in names
            if not layout.tell_slots_apart([*beside, *(n for n in names if n != name)])
        ]
        if layout.tell_slots_apart([*beside, *needed]):
            return needed
    return None


def _is_words(sheet: Sheet, name: str) -> bool:
    return sheet.is_text(name) or sheet.place[name] in sheet.cells.truths


def _is_index(sheet: Sheet, layout: LongLayout, name: str, has_row_numbers: bool) -> bool:
    """An outcome or an age may happen to be unique, but is neither in order nor repeated."""
    values = layout.first[name]
    if has_row_numbers:
        values = values[np.argsort(layout.first[sheet.with_role(ROW)[0]], kind="stable")]
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    is_repeated = counts.min() == counts.max() > 1
    # Without `.row`, the rows may come in any order, so that only the spacing is left to show it.
    is_spaced = not has_row_numbers and shapes.is_evenly_spaced(distinct)
    return _is_words(sheet, name) or shapes.is_sorted(values) or is_repeated or is_spaced
