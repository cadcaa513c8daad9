"""A report as Python's users meet it: one that prints, and shows in a notebook."""

import base64
import io
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from postsum import report
from postsum.arrays import lazy
from postsum.errors import PostsumError
from postsum.options import Style
from postsum.text import printable
from postsum.write.formats import render
from postsum.write.plots.files import can_draw
from postsum.write.terminal import wrapped

if TYPE_CHECKING:
    from postsum.analyses.pictures.picture import Picture
    from postsum.analyses.tabulate import Outcome

_MOST_ROWS = 200  # unless it is printed
_DOTS_PER_INCH, _PIXELS_PER_INCH = 200, 100  # of the image, and of its place on the page
_PNG_WIDTH = slice(16, 20)  # in its header


@dataclass(repr=False, eq=False)
class Report(report.Report):
    """Rows of results. It is true unless a check or a requirement failed."""

    style: Style = Style()  # noqa: RUF009
    picture: "Picture | None" = None

    @classmethod
    def of(cls, outcome: "Outcome", style: Style) -> Self:
        return cls(**vars(outcome.report), style=style, picture=outcome.picture)

    def to_pandas(self) -> Any:
        """Null is NaN. It needs pandas, and not pyarrow."""
        try:
            import pandas
        except ImportError:
            raise PostsumError("to_pandas() needs pandas.", "Run `pip install pandas`.") from None
        return pandas.DataFrame({series.name: series.to_numpy() for series in self.to_polars()})

    def __str__(self) -> str:
        """With the notices and verdicts, which the command line gives on standard error."""
        if self.picture is None:
            text = render(self, "table", self.style)
        else:
            from postsum.write.plots.text import render_plot

            text = render_plot(self.picture, self.style)
        said = (wrapped(printable(remark), self.style.width) for remark in self._remarks())
        return "\n".join([text.rstrip("\n"), *(line for lines in said for line in lines)])

    def __repr__(self) -> str:
        return str(self) if len(self) <= _MOST_ROWS else super().__repr__()

    def _remarks(self) -> list[str]:
        notices = [] if self.checks else self.notices  # a table of checks says them itself
        verdicts = [rule.verdict for rule in self.requirements]
        return [*(f"{notice.code}: {notice.message}" for notice in notices), *verdicts]

    def _repr_html_(self) -> str:
        from postsum.write.html import framed, html_text, render_html

        if self.picture is None:
            return render_html(self, self.style, _MOST_ROWS)
        if self._png is None:
            lines = "\n".join(map(html_text, str(self).splitlines()))
            return framed(f"<pre>{lines}</pre>", [])
        width = int.from_bytes(self._png[_PNG_WIDTH]) * _PIXELS_PER_INCH // _DOTS_PER_INCH
        source = f"data:image/png;base64,{base64.b64encode(self._png).decode()}"
        image = f'<img src="{source}" width="{width}" alt="{html_text(self.details["caption"])}"/>'
        remarks = [] if self.picture.has_caption else self._remarks()
        return framed(image, [html_text(remark) for remark in remarks])

    def _repr_png_(self) -> bytes | None:
        """For the exports and consoles that show no HTML."""
        return self._png

    @lazy
    def _png(self) -> bytes | None:
        if self.picture is None or not can_draw():
            return None
        from postsum.write.plots.figure import write_figure

        file = io.BytesIO()
        write_figure(self.picture, "png", self.style, file, _DOTS_PER_INCH)
        return file.getvalue()
