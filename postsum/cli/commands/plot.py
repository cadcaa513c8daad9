from typing import Annotated

from postsum.cli.job import Job
from postsum.cli.options import option
from postsum.write.picture_files import picture_format, save_picture


def plot(
    job: Job,
    kind: Annotated[
        str, option("--kind", "KIND", "density (the default), forest, trace or rank.")
    ] = "density",
) -> int:
    """Pictures, in the terminal or as PNG, SVG or PDF.

    \b
    Examples:
      postsum plot fit_*.csv sigma 'p[1] - p[2]'
      postsum plot fit_*.csv p --kind forest -o p.svg
      postsum plot fit_*.csv sigma --kind trace
    """
    from postsum.analyses.plot import plot
    from postsum.write.plot_terminal import render_plot

    path = job.output.path
    if path is not None:
        picture_format(path)
    with job.working():
        picture = plot(job.open(job.files), job.selection, job.settings, kind)
    if path is None:
        job.write(render_plot(picture, job.style), None, is_for_people=True)
    else:
        save_picture(picture, path, job.style)
    job.show_notices(picture.report)
    return 0
