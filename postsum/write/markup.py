"""Tables for documents: Markdown, and LaTeX with booktabs. Notices come along as notes."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from postsum.numbers import NULL
from postsum.options import Style
from postsum.report import Report
from postsum.text import printable
from postsum.write.display import Display, bracketed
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
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≠": r"$\neq$",
    "≈": r"$\approx$",
    "\u2212": "$-$",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|$~#@]|:(?=\w+:|//)|(?<=www)\.", r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(map(_latex_character, printable(text))))


def _latex_character(character: str) -> str:
    if character.isascii() or character in _LATEX:
        return _LATEX.get(character, character)
    kind, _, letter = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").rpartition(" ")
    name = {"GREEK SMALL LETTER": letter.lower(), "GREEK CAPITAL LETTER": letter.title()}.get(kind)
    return f"$\\{name}$" if name in _GREEK.split() else character


def _latex_number(cell: str) -> str:
    if cell == NULL or " of " in cell or "%" in cell:
        return "--" if cell == NULL else latex_text(cell)
    powers = re.sub(r"e([-+]\d+)", lambda found: f" \\times 10^{{{int(found[1])}}}", cell)
    return "$" + powers.replace("inf", r"\infty") + "$"


class Markup(NamedTuple):
    """How a kind of document writes text, a number and the mark of a doubt."""

    text: Callable[[str], str]
    number: Callable[[str], str]
    mark: str


class DocumentTable(NamedTuple):
    headings: list[str]
    rows: list[tuple[str, ...]]
    is_text: list[bool]
    notes: list[str]


def document_table(report: Report, style: Style, markup: Markup) -> DocumentTable:
    display = Display(report, style._replace(by_error=True))
    table, columns = display.table(), []
    for shown in table:
        cells = (
            map(bracketed, zip(*shown.parts, strict=True)) if shown.parts[1:] else shown.parts[0]
        )
        written = map(markup.text if shown.is_text else markup.number, cells)
        columns.append([c + markup.mark * (row in shown.marked) for row, c in enumerate(written)])
    notes = [markup.text(note) for note in closing_notes(display)]
    if any(shown.marked for shown in table):
        notes.insert(1, f"{markup.mark} {markup.text(display.legend())}.")
    headings = [markup.text(shown.field.label) for shown in table]
    rows = list(zip(*columns, strict=True))
    return DocumentTable(headings, rows, [shown.is_text for shown in table], notes)


def render_markdown(report: Report, style: Style) -> str:
    markup = Markup(markdown_text, str, "†" if style.unicode else "&dagger;")
    headings, rows, is_text, notes = document_table(report, style, markup)
    rule = [":--" if holds_text else "--:" for holds_text in is_text]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
    return "\n\n".join([table, *notes]) + "\n"


def render_latex(report: Report, style: Style) -> str:
    markup = Markup(latex_text, _latex_number, r"\textsuperscript{\dag}")
    headings, rows, is_text, notes = document_table(report, style, markup)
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
