"""Load the patterns that interpret words. They are data, in one file for each language."""

import re
import tomllib
from functools import cache
from itertools import product
from pathlib import Path

FOLDER = Path(__file__).parent / "data"
_FORMS = {"words": "(?<![a-z])(?:{})(?![a-z])", "anywhere": "{}"}


@cache
def _files() -> list[dict[str, dict[str, str]]]:
    return [tomllib.loads(p.read_text("utf-8")) for p in sorted(FOLDER.glob("patterns.*.toml"))]


def source(name: str) -> str:
    """Join a pattern's alternatives in every language. Those of `words` match whole words."""
    found = []
    for file, (table, form) in product(_files(), _FORMS.items()):
        if text := file.get(table, {}).get(name):
            for part, words in file["parts"].items():
                text = text.replace(f"<{part}>", words)
            found.append(form.format(text.replace("\n", "")))
    if not found:
        raise KeyError(name)
    return "|".join(found)


def pattern(name: str) -> re.Pattern[str]:
    """Compile a pattern. It ignores case."""
    return re.compile(source(name), re.IGNORECASE)


def options(group: str) -> dict[str, re.Pattern[str]]:
    """Compile a group of patterns, whose names begin with the group's and a colon."""
    names = dict.fromkeys(name for file in _files() for table in file.values() for name in table)
    return {n.partition(":")[2]: pattern(n) for n in names if n.startswith(f"{group}:")}
