"""The facts about a run that survive a save: a leading comment in CSV, metadata in Parquet."""

import json

from postsum.draws.draws import Draws, Run
from postsum.draws.names import Label
from postsum.errors import PostsumError

SAVED_KEY = "postsum"
SAVED_PREFIX = f"# {SAVED_KEY}: "
SAVED_FORMAT = 1


def saved_facts(draws: Draws) -> str:
    return json.dumps(
        {
            "format": SAVED_FORMAT,
            "approximation": draws.run.approximation,
            "incomplete": draws.run.incomplete,
            "max_depth": draws.run.max_depth,
            "independent": draws.run.independent,
            "dimensions": draws.names.dimensions,
        }
    )


def parse_saved_facts(text: str | None, label: str) -> tuple[Run, dict[str, Label]]:
    if text is None:
        return Run(), {}
    try:
        facts, _ = json.JSONDecoder().raw_decode(text)
        if facts["format"] > SAVED_FORMAT:
            raise PostsumError(f"{label} was saved by a newer postsum.", "Upgrade postsum.")
        run = Run(
            approximation=facts["approximation"] and str(facts["approximation"]),
            incomplete=tuple(map(str, facts["incomplete"])),
            max_depth=facts["max_depth"] and int(facts["max_depth"]),
            independent=bool(facts.get("independent")),
        )
        return run, {name: tuple(map(str, axes)) for name, axes in facts["dimensions"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise PostsumError(
            f"The note that postsum saved in {label} is damaged.", "Save the draws again."
        ) from error
