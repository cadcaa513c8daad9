"""Column names from ArviZ, CmdStanPy and Turing, as postsum knows them."""

import ast
import re

from postsum.draws.names import AT_MAX_DEPTH, DEPTH, DIVERGENT, ENERGY, WEIGHT_COLUMNS, element_name

SAMPLE_STATS = {
    "diverging": DIVERGENT,
    "energy": ENERGY,
    "tree_depth": DEPTH,
    "depth": DEPTH,
    "reached_max_treedepth": AT_MAX_DEPTH,
    "maxdepth_reached": AT_MAX_DEPTH,
}
_SPELLINGS = {"chain__": ".chain", "iter__": ".iteration", "draw__": ".draw"} | {
    name: name  # in capitals too
    for name in (".chain", ".iteration", ".draw", ".row", ".variable", ".value", *WEIGHT_COLUMNS)
}
_TURING = {"numerical_error": DIVERGENT, "hamiltonian_energy": ENERGY, "tree_depth": DEPTH} | {
    name: f"{name}__"
    for name in (
        "n_steps",
        "is_accept",
        "acceptance_rate",
        "log_density",
        "hamiltonian_energy_error",
        "max_hamiltonian_energy_error",
        "step_size",
        "nom_step_size",
    )
}


def usual_names(names: list[str]) -> list[str]:
    if "numerical_error" in names and "hamiltonian_energy" in names:
        return [_TURING.get(name, name) for name in names]
    return [_SPELLINGS.get(name.lower()) or _arviz_name(name) for name in names]


def _arviz_name(name: str) -> str:
    """`('posterior', 'theta[0]', 'Choate')` is `theta[Choate]`."""
    if not (name.startswith("('") and name.endswith(")")) or len(name) > 1000:
        return name
    try:
        parts = [str(part) for part in ast.literal_eval(re.sub(r"np\.\w+(?=\()", "", name))]
    except (ValueError, SyntaxError, TypeError):
        return name
    group = "posterior" if len(parts) < 2 or "[" in parts[0] else parts.pop(0)
    variable = element_name(parts[0].partition("[")[0], tuple(parts[1:])) if parts[1:] else parts[0]
    if group == "sample_stats":
        return SAMPLE_STATS.get(variable, f"sample_stats.{variable}__")
    return variable if group == "posterior" else f"{group}.{variable}"
