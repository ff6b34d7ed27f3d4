"""Episodic memory for AI agents that remembers how things went."""

from importlib import import_module
from typing import TYPE_CHECKING

from affectgraph.errors import (
    AccessError,
    AffectGraphError,
    FormatError,
    InvalidInputError,
    ModelError,
    NotFoundError,
    RateLimitError,
    StorageError,
)

if TYPE_CHECKING:
    from affectgraph.memory import Memory
    from affectgraph.memory.asynchronous import AsyncMemory
    from affectgraph.memory.remote import RemoteMemory
    from affectgraph.model.events import LABELS, Reading
    from affectgraph.results import *  # noqa: F403

__all__ = [
    "LABELS",
    "AccessError",
    "AffectGraphError",
    "AsyncMemory",
    "FormatError",
    "InvalidInputError",
    "Memory",
    "ModelError",
    "NotFoundError",
    "RateLimitError",
    "Reading",
    "RemoteMemory",
    "StorageError",
]

# Imported on first use, so that `affectgraph --help` does not wait for numpy and the driver.
_LAZY = {
    "AsyncMemory": "memory.asynchronous",
    "Memory": "memory",
    "Reading": "model.events",
    "RemoteMemory": "memory.remote",
    "LABELS": "model.events",
}


def __getattr__(name: str) -> object:
    """The result types are here too. Their names alone start with a capital."""
    module = _LAZY.get(name) or ("results" if name[:1].isupper() else None)
    if module is None or not hasattr(found := import_module(f"affectgraph.{module}"), name):
        raise AttributeError(f"module 'affectgraph' has no attribute {name!r}")
    return getattr(found, name)
