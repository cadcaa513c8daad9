"""A table for a web page or a notebook. Notices come along as notes."""

from collections.abc import Sequence
from html import escape

from postsum.options import Style
from postsum.report import Report
from postsum.text import printable
from postsum.write.markup import Markup, document_table

# These classes keep a notebook from setting what is between two $ as mathematics.
_FRAME = '<div class="postsum tex2jax_ignore mathjax_ignore">\n{}\n</div>\n'


def html_text(text: str) -> str:
    return escape(printable(text))


def framed(content: str, notes: Sequence[str]) -> str:
    """`notes` are HTML already."""
    return _FRAME.format("\n".join([content, *(f"<p><small>{n}</small></p>" for n in notes)]))


def render_html(report: Report, style: Style, most_rows: int | None = None) -> str:
    markup = Markup(html_text, html_text, "<sup>&dagger;</sup>")
    headings, rows, is_text, notes = document_table(report, style, markup)

    def line(tag: str, cells: Sequence[str]) -> str:
        sides = ("left" if holds_text else "right" for holds_text in is_text)
        pairs = zip(sides, cells, strict=True)
        inner = (f'<{tag} style="text-align: {side}">{cell}</{tag}>' for side, cell in pairs)
        return f"<tr>{''.join(inner)}</tr>"

    body = [line("td", row) for row in rows[:most_rows]]
    if hidden := len(rows) - len(body):
        notes.insert(0, f"{hidden:,} more rows are not shown; see to_polars() or print().")
    table = ["<table>", f"<thead>{line('th', headings)}</thead>", "<tbody>", *body, "</tbody>"]
    return framed("\n".join([*table, "</table>"]), notes)
