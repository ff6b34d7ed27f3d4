"""The shipped domains and types of work, and the keywords that point to them."""

import tomllib
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from affectgraph.model.text import has_chinese, terms

FILE = Path(__file__).parent / "data" / "domains.toml"
_SOFTWARE = {"coding", "ops", "data"}


@cache
def shipped() -> dict[str, Any]:
    """Load the shipped domains, types and relations."""
    return tomllib.loads(FILE.read_text("utf-8"))


@cache
def keywords_in(text: str) -> frozenset[str]:
    """Return a text's terms, without lone Chinese characters."""
    return frozenset(term for term in terms(text) if len(term) > 1 or not has_chinese(term))


def shipped_domains() -> list[str]:
    """List the names of the built-in domains."""
    return [*shipped()["domains"], "general"]


def shipped_relations(domain: str) -> dict[str, float]:
    """Return a domain's built-in affinity for each related domain."""
    return {b if a == domain else a: w for a, b, w in shipped()["related"] if domain in (a, b)}


def domain_of_type(scenario_type: str) -> str | None:
    """Return the domain of a built-in type of work, or None for another type."""
    known = shipped()["types"].get(scenario_type)
    return known["domain"] if known else None


def infer_type(found: Collection[str], domain: str) -> str | None:
    """Return the first type of work that the terms point to and that fits the domain."""
    for name, entry in shipped()["types"].items():
        fits = entry["domain"] == domain or {entry["domain"], domain} <= _SOFTWARE
        if fits and not keywords_in(entry["keywords"]).isdisjoint(found):
            return str(name)
    return None


def types_named(found: Collection[str]) -> set[str]:
    """Return every type of work that these terms point to."""
    types = shipped()["types"].items()
    return {name for name, entry in types if not keywords_in(entry["keywords"]).isdisjoint(found)}


def uses_keyword(found: Collection[str], keywords: Collection[str]) -> bool:
    """Return whether the terms `found` hold all the terms of some keyword."""
    return any((wanted := set(terms(word))) and wanted <= set(found) for word in keywords)
