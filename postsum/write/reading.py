"""The last line of a report for people: how the input was read, and all that was decided."""

from collections.abc import Mapping, Sequence
from typing import Any

from postsum.report import Input, Report
from postsum.text import counted, listed

_MOST_NAMED = 8
_RESERVED_KEYS = (".chain", ".iteration", ".draw")
_ROLES = {
    "chain": "the chain",
    "draw": "the draw's number",
    "row": "the row's number",
    "weight": "weights",
    "log-weight": "log weights",
    "count": "counts of draws",
    "index": "an index",
    "describing": "describing the rows",
}


def describe_input(report: Report, is_brief: bool = False) -> str:
    """A document's `is_brief`: it leaves out the dimensions, and the keys that need no deciding."""

    def described(facts: Input) -> str:
        if is_brief:
            roles = {name: role for name, role in facts.roles.items() if name not in _RESERVED_KEYS}
            facts = facts._replace(roles=roles, dimensions={})
        return _described(facts, report.exact)

    fits = (f"Fit {name}: {described(facts)}" for name, facts in report.input.fits.items())
    return " ".join(fits) or described(report.input)


def _described(facts: Input, is_exact: bool) -> str:
    sentences = [
        _size(facts, is_exact),
        _roles(facts.roles),
        _ignored([name for name, role in facts.roles.items() if role == "ignore"]),
        _dimensions(facts.dimensions),
        _dropped(facts.dropped, has_several_files=len(facts.files) > 1),
        *(f"Left out {name}: {why}" for name, why in list(facts.left_out.items())[:_MOST_NAMED]),
        *(remark[0].upper() + remark[1:] for remark in facts.remarks[:_MOST_NAMED]),
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _size(facts: Input, is_exact: bool) -> str:
    if is_exact:
        return f"Read an exact table of {counted(facts.draws, 'row')}"
    draws = counted(
        facts.draws, "independent " * facts.independent + "weighted " * facts.weighted + "draw"
    )
    chains = "" if facts.independent else f"{counted(facts.chains, 'chain')}, "
    dropped = f"{facts.warmup_dropped:,}" if facts.warmup_dropped else "no"
    return f"Read {chains}{draws}; {dropped} warm-up draws dropped"


def _roles(roles: Mapping[str, str]) -> str:
    named = {role: [name for name in roles if roles[name] == role] for role in _ROLES}
    uses = [
        f"{listed(names, _MOST_NAMED)} as {_ROLES[role]}" for role, names in named.items() if names
    ]
    return f"Took {'; '.join(uses)}" if uses else ""


def _ignored(names: Sequence[str]) -> str:
    return f"Ignored {listed(names, _MOST_NAMED)}" if names else ""


def _dimensions(dimensions: Mapping[str, Sequence[str]]) -> str:
    arrays = [f"{name}[{','.join(axes)}]" for name, axes in dimensions.items()]
    return f"Dimensions: {listed(arrays, _MOST_NAMED)}" if arrays else ""


def _dropped(dropped: Sequence[Mapping[str, Any]], has_several_files: bool) -> str:
    kinds: dict[str, list[Mapping[str, Any]]] = {}
    for entry in dropped:
        kinds.setdefault(entry["kind"], []).append(entry)
    parts = []
    for kind, entries in kinds.items():
        total = sum(entry["total"] for entry in entries)
        lines = [f"{line:,}" for line in entries[0]["lines"]]
        file = f" of {entries[0]['file']}" * has_several_files
        more = ", ..." * (total > min(len(lines), _MOST_NAMED))
        where = f" (line{'s' * (len(lines) > 1)} {', '.join(lines[:_MOST_NAMED])}{file}{more})"
        parts.append(counted(total, kind) + where * bool(lines))
    return f"Dropped {', '.join(parts)}" if parts else ""
