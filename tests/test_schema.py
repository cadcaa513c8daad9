"""The JSON Schema, made from the tables of fields, diagnostics and commands.

`pytest --snapshot-update` writes it.
"""

import json

from postsum.commands import COMMANDS, Reporting
from postsum.engine.diagnostics import CODES
from postsum.fields import FIELDS, PERCENTILE, Kind
from postsum.findings import STATUSES
from tests.support import ROOT

PATH = ROOT / "postsum/report.schema.json"
STRING, BOOLEAN = {"type": "string"}, {"type": "boolean"}
STRINGS = {"type": "array", "items": STRING}
TYPES = {
    "figure": {"type": ["number", "null"]},
    "text": {"type": ["string", "null"]},
    "count": {"type": ["integer", "null"], "minimum": 0},
    "probability": {"type": ["number", "null"], "minimum": 0, "maximum": 1},
    "status": {"enum": list(STATUSES)},
}
TYPE_OF = {Kind.TEXT: "text", Kind.COUNT: "count", Kind.STATUS: "status"}
TYPE_OF |= dict.fromkeys((Kind.PROBABILITY, Kind.BOUND, Kind.MASS, Kind.LEVEL), "probability")
FIGURE_DETAILS = ("evidence", "log_evidence", "ess", "pareto_k", "rope_lower", "rope_upper")


def typed(name):
    return {"$ref": f"#/$defs/{name}"}


def at_least(minimum):
    return {"type": "integer", "minimum": minimum}


def record(required, optional=None, **more):
    properties = required | (optional or {})
    return {"type": "object", "required": list(required), "properties": properties, **more}


def listing(item):
    return {"type": "array", "items": item}


def rows_with(names, **more):
    fields = {name: typed(TYPE_OF.get(FIELDS[name].kind, "figure")) for name in names}
    return {"properties": {"results": listing({"properties": fields, **more})}}


def schema():
    reporting = [name for name, request in COMMANDS.items() if issubclass(request, Reporting)]
    facts = {"files": STRINGS, "chains": at_least(1), "draws": at_least(1)}
    facts |= {"warmup_dropped": at_least(0), "weighted": BOOLEAN}
    texts = {"type": "object", "additionalProperties": STRING}
    lines = {"file": STRING, "kind": STRING, "total": at_least(1), "lines": listing(at_least(1))}
    decided = {
        "independent": BOOLEAN,
        "producer": typed("text"),
        "roles": texts,
        "dimensions": {"type": "object", "additionalProperties": STRINGS},
        "dropped": listing(record(lines)),
        "left_out": texts,
        "remarks": STRINGS,
        "fits": {"type": "object", "additionalProperties": {"$ref": "#/properties/input"}},
    }
    any_cell = {"type": ["number", "string", "null"]}
    details = dict.fromkeys(FIGURE_DETAILS, typed("figure")) | {"text_variables": STRINGS}
    details["groups"] = STRINGS
    notice = {"code": {"enum": list(CODES)}, "names": STRINGS, "message": STRING}
    requirement = {"rule": STRING, "passed": BOOLEAN, "failed": STRINGS}
    sections = {
        "schema": {"const": 1},
        "command": {"enum": reporting},
        "input": record(facts, decided),
        "results": listing(record({"name": STRING}, additionalProperties=any_cell)),
        "details": record({}, details),
        "notices": listing(record(notice, additionalProperties=False)),
    }
    optional = {
        "passed": BOOLEAN,
        "requirements": listing(record(requirement, {"blocked_by": STRINGS})),
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "postsum report",
        "description": "What every postsum command prints with --json. A figure that is undefined "
        "or infinite is null. In `update`, a quantity may be a column under any name.",
        **record(sections, optional, additionalProperties=False),
        "if": {"properties": {"command": {"const": "update"}}},
        "then": rows_with(["prior", "likelihood", "posterior"]),
        "else": rows_with(
            FIELDS, patternProperties={f"^({PERCENTILE}|baseline_.+)$": typed("figure")}
        ),
        "$defs": TYPES,
    }


def laid_out(value, depth=0):
    """What fits on a line stays on one."""
    if len(flat := json.dumps(value)) < 80 or not isinstance(value, dict):
        return flat
    margin = "\n" + "  " * depth
    items = (f"{margin}  {json.dumps(k)}: {laid_out(v, depth + 1)}" for k, v in value.items())
    return "{" + ",".join(items) + margin + "}"


def test_the_shipped_schema_follows_the_tables(request):
    if request.config.getoption("update_snapshots"):
        PATH.write_text(laid_out(schema()) + "\n")
    assert json.loads(PATH.read_text()) == schema()
