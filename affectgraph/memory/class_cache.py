"""Make the file of Neo4j's classes, loaded and linked, with which the local server starts sooner.

Java learns which classes to keep from a run. That is a scratch server's, so the file holds nothing
of any memory. `python -m affectgraph.memory.class_cache` makes it at once.
"""

import logging
import os
import shutil
import subprocess
import sys
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from affectgraph.graph.local import jars, launch
from affectgraph.graph.local.server import LocalServer
from affectgraph.model.events import Reading, mix_of
from affectgraph.model.scenarios import Array
from affectgraph.settings import Settings, load_settings
from affectgraph.understand.protocols import Utterance

_SECONDS_BETWEEN_TRIES = 86_400


def make_in_background(server: LocalServer) -> None:
    """Start making the class cache in the background, if it is missing and was not tried today."""
    path = launch.class_cache(jars.jar_folder(server.cache))
    tried = path.with_suffix(".tried")
    with suppress(OSError):
        recent = tried.exists() and time.time() - tried.stat().st_mtime < _SECONDS_BETWEEN_TRIES
        if server.short_lived or path.exists() or recent:
            return
        path.parent.mkdir(exist_ok=True)
        tried.touch()
        launch.spawn(
            [sys.executable, "-m", __name__, str(server.cache.resolve())],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=Path(__file__).parents[2],
        )


def make(cache: Path, mirror: str | None = None) -> Path:
    """Make the class cache, in about a minute, and delete those of other releases."""
    jars.fetch_jars(jars.jar_folder(cache), jars.locked_jars(), mirror)
    path = launch.class_cache(jars.jar_folder(cache))
    home = path.with_name("scratch")
    server = LocalServer(home, cache, idle_minutes=10, short_lived=True, record_to=home / "draft")
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_name("lock")):
        if path.exists():
            return path
        server.stop()  # that of a try that was cut off
        shutil.rmtree(home, ignore_errors=True)
        try:
            _run_typical_calls(server)
            server.stop()
            for old in path.parent.glob("*.aot"):
                old.unlink()
            (home / "draft").replace(path)
        finally:
            server.stop()
            shutil.rmtree(home, ignore_errors=True)
    return path


class _FakeModels:
    """An encoder and a reader that need no model."""

    name = "made up"

    def encode(self, texts: Sequence[str]) -> Array:
        """Return a random vector for each text."""
        seeds = (zlib.crc32(text.encode()) for text in texts)
        return np.array([np.random.default_rng(s).normal(size=384) for s in seeds], np.float32)

    def read(self, utterances: Sequence[Utterance]) -> list[Reading]:
        """Read every message as frustrated."""
        return [Reading.of(mix_of("frustration"), about_agent=1) for _ in utterances]


def _run_typical_calls(server: LocalServer) -> None:
    from affectgraph.memory import Memory

    own = {"neo4j_uri": server.start().uri, "neo4j_password": server.password()}
    settings = Settings(home=server.home, cache=server.cache, **own)
    with Memory("nobody", encoder=_FakeModels(), reader=_FakeModels(), settings=settings) as memory:
        for name in "abc":
            for role in ("user", "assistant", "user"):
                memory.observe("The export job drops rows.", scenario=name, role=role)
        memory.recall("the frustrating export job", min_score=0)
        memory.recall("frustrated, then relieved", domain="coding", cold=True)
        memory.brief("The export job drops rows.", "c")
        memory.archive(scenarios=["a"])
        memory.digest()
        memory.forget("b")


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"  # it needs no lessons, and so no word of their model
    logging.disable(logging.WARNING)
    if sys.argv[1:] and sys.platform != "win32":
        os.nice(19)
    found = load_settings()
    make(Path(sys.argv[1]) if sys.argv[1:] else found.cache, found.maven_mirror)
