"""Tables for documents: Markdown, and LaTeX with booktabs. Notices come along as notes."""

import re
import unicodedata
from collections.abc import Callable

from postsum.numbers import NULL
from postsum.options import Style
from postsum.report import Report
from postsum.text import printable
from postsum.write.display import Display
from postsum.write.notes import closing_notes

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # after \\ they would be options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"\textasciigrave{}",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|$~#@]|:(?=\w+:|//)|(?<=www)\.", r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(map(_latex_character, printable(text))))


def _latex_character(character: str) -> str:
    if character.isascii():
        return _LATEX.get(character, character)
    kind, _, letter = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").rpartition(" ")
    is_greek = kind == "GREEK SMALL LETTER" and letter.lower() in _GREEK.split()
    return f"$\\{letter.lower()}$" if is_greek else character


def _latex_number(cell: str) -> str:
    if cell == NULL or " " in cell or "%" in cell:
        return "--" if cell == NULL else latex_text(cell)
    mantissa, _, exponent = cell.partition("e")
    return f"${mantissa} \\times 10^{{{int(exponent)}}}$" if exponent else f"${cell}$"


def _grid(
    display: Display, text: Callable[[str], str], number: Callable[[str], str], mark: str
) -> tuple[list[list[str]], list[bool], list[str]]:
    """The rows under their headings, which columns hold text, and the notes."""
    marks, columns = display.marks(), []
    is_text = [display.report.columns[name].is_text for name in display.shown]
    for name, holds_text in zip(display.shown, is_text, strict=True):
        cells = map(text if holds_text else number, display.cells[name])
        marked = [cell + mark * (row in marks[name]) for row, cell in enumerate(cells)]
        columns.append([text(display.report.columns[name].field.label), *marked])
    notes = [text(note) for note in closing_notes(display)]
    if any(marks.values()):
        notes.insert(1, f"{mark} {text(display.legend())}.")
    return [list(row) for row in zip(*columns, strict=True)], is_text, notes


def render_markdown(report: Report, style: Style) -> str:
    display = Display(report, style._replace(by_error=True))
    (headings, *rows), is_text, notes = _grid(
        display, markdown_text, str, "†" if style.unicode else "&dagger;"
    )
    rule = [":--" if holds_text else "--:" for holds_text in is_text]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
    return "\n\n".join([table, *notes]) + "\n"


def render_latex(report: Report, style: Style) -> str:
    display = Display(report, style._replace(by_error=True))
    (headings, *rows), is_text, notes = _grid(
        display, latex_text, _latex_number, r"\textsuperscript{\dag}"
    )
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{tabular}{" + "".join("l" if holds_text else "r" for holds_text in is_text) + "}",
        r"\toprule",
        " & ".join(headings) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        *(r"\par\noindent{\footnotesize " + note + "}" for note in notes),
    ]
    return "\n".join(lines) + "\n"
