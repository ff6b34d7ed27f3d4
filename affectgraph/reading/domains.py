"""Infer the domain and type of a piece of work from its words."""

import contextlib
import hashlib
import os
import threading
import tomllib
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from affectgraph.reading.layers import Array
from affectgraph.reading.protocols import Encoder
from affectgraph.reading.terms import has_chinese, terms

_FILE = Path(__file__).parent / "data" / "domains.toml"
_SOFTWARE = ("coding", "ops", "data")
_KEYWORD_WEIGHT, _HINT_WEIGHT, _CONFIDENT = 0.18, 0.25, 0.36


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads(_FILE.read_text("utf-8"))


@cache
def _keywords(text: str) -> frozenset[str]:
    return frozenset(term for term in terms(text) if len(term) > 1 or not has_chinese(term))


def shipped_domains() -> list[str]:
    return [*_shipped()["domains"], "general"]


def shipped_relations(domain: str) -> dict[str, float]:
    return {b if a == domain else a: w for a, b, w in _shipped()["related"] if domain in (a, b)}


def domain_of_type(scenario_type: str) -> str | None:
    known = _shipped()["types"].get(scenario_type)
    return known["domain"] if known else None


def infer_type(found: Collection[str], domain: str) -> str | None:
    for name, entry in _shipped()["types"].items():
        fits = entry["domain"] == domain or {entry["domain"], domain} <= set(_SOFTWARE)
        if fits and not _keywords(entry["keywords"]).isdisjoint(found):
            return str(name)
    return None


def types_named(found: Collection[str]) -> set[str]:
    """Every type that these terms point to."""
    types = _shipped()["types"].items()
    return {name for name, entry in types if not _keywords(entry["keywords"]).isdisjoint(found)}


def uses_keyword(found: Collection[str], keywords: Collection[str]) -> bool:
    return any((wanted := set(terms(word))) and wanted <= set(found) for word in keywords)


class DomainGuesser:
    def __init__(self, encoder: Encoder, cache_folder: Path) -> None:
        self._encoder, self._cache = encoder, cache_folder

    @cached_property
    def _centres(self) -> Array:
        """Kept on disk, as encoding the examples would cost a short command half a second."""
        origin = hashlib.sha256(self._encoder.name.encode() + _FILE.read_bytes()).hexdigest()[:16]
        path = self._cache / "domains" / f"{origin}.npy"
        with contextlib.suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path), dtype=np.float32)
        examples = [entry["examples"] for entry in _shipped()["domains"].values()]
        centres = np.stack([np.mean(self._encoder.encode(texts), axis=0) for texts in examples])
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f"{os.getpid()}-{threading.get_ident()}.npy")
            np.save(draft, centres)
            draft.replace(path)
        return np.asarray(centres, dtype=np.float32)

    def guess(self, found: Collection[str], vector: Array, hint: str | None = None) -> str | None:
        """The domain, or None when the text says too little. `hint` is the source's usual one."""
        direction = vector / max(float(np.linalg.norm(vector)), 1e-9)
        scores = {
            name: float(centre @ direction)
            + _KEYWORD_WEIGHT * min(2, len(_keywords(entry["keywords"]).intersection(found)))
            + _HINT_WEIGHT * (name == hint)
            for centre, (name, entry) in zip(
                self._centres, _shipped()["domains"].items(), strict=True
            )
        }
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] >= _CONFIDENT + _HINT_WEIGHT * bool(hint) else None
