"""Episodic memory for AI agents that remembers how things went."""

from importlib import import_module
from typing import TYPE_CHECKING

from affectgraph.errors import (
    AffectGraphError,
    FormatError,
    InvalidInputError,
    ModelError,
    NotFoundError,
    StorageError,
)

if TYPE_CHECKING:
    from affectgraph.memory import Memory
    from affectgraph.memory.asynchronous import AsyncMemory
    from affectgraph.model.events import Reading
    from affectgraph.model.labels import LABELS

__all__ = [
    "LABELS",
    "AffectGraphError",
    "AsyncMemory",
    "FormatError",
    "InvalidInputError",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Reading",
    "StorageError",
]

# Imported on first use, so that `affectgraph --help` does not wait for numpy and the driver.
_LAZY = {
    "AsyncMemory": "memory.asynchronous",
    "Memory": "memory",
    "Reading": "model.events",
    "LABELS": "model.labels",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'affectgraph' has no attribute {name!r}")
    return getattr(import_module(f"affectgraph.{_LAZY[name]}"), name)
