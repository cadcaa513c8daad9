"""A report with the glossary's labels beside its names."""

from functools import cache

from postsum.draws.names import Names, array_of
from postsum.fields import FIELDS
from postsum.quantities.glossary import Glossary
from postsum.report import Column, Report, text_column


def add_labels(report: Report, glossary: Glossary, names: Names) -> None:
    """People see the labels in place of the names, and programs get both."""
    dimensions = report.dimensions
    label_of = cache(lambda name: glossary.of(name, dimensions))

    def level_of(dimension: str, level: str) -> str:
        """A contrast's is an expression, such as `B - control`."""
        label = glossary.level(dimension, level)
        return label_of(level) if label == level else label

    for key, column in report.columns.items():
        field, cells = column.field, column.values.tolist()
        if field.holds == "names":
            report.columns[key] = column._replace(labels=[c and label_of(c) for c in cells])
        elif field.holds == "levels":
            report.columns[key] = column._replace(
                labels=[cell and level_of(field.label, cell) for cell in cells],
                field=field._replace(label=glossary.exact(field.label) or field.label),
            )
    report.condition = label_of(report.condition)
    name, *rest = report.columns.items()
    label = Column(FIELDS["label"], text_column(name[1].labels), follows="name")
    report.add("label", label)
    report.columns = dict([name, report.columns.popitem(), *rest])
    axes = (axis for own in dimensions.values() for axis in own)
    glossary.refuse_unused([*report["name"], *names.all, *map(array_of, names.all), *axes])
