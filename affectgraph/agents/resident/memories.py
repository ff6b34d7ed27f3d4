"""The memories that a resident keeps open."""

import re
import threading
from collections.abc import Mapping

from affectgraph.graph.local import jars
from affectgraph.memory import Memory
from affectgraph.memory.wiring import has_its_model, with_settings
from affectgraph.settings import Settings

_EACH_CALLERS_OWN = ("user", "timezone", "affect", "share_projects")
_FOR_THE_NETWORK = re.compile(r"(?i)(?:AWS|HF|FSSPEC|SSL_CERT)_.*|.*_PROXY|.*_CA_BUNDLE")


class Memories:
    """Callers whose settings name the same store and models share one connection to it."""

    def __init__(self) -> None:
        self._open: list[tuple[dict[str, object], Memory]] = []
        self._lock = threading.Lock()

    def of(self, settings: Settings) -> Memory:
        """Return a memory with these settings, opening one only if none can be shared."""
        shared = {name: value for name, value in settings if name not in _EACH_CALLERS_OWN}
        with self._lock:
            memory = next((memory for key, memory in self._open if key == shared), None)
            if memory is None:
                memory = Memory(settings=settings)
                self._open.append((shared, memory))
        return with_settings(memory, settings)

    def close(self) -> None:
        """Close every memory."""
        for _, memory in self._open:
            memory.close()


def can_serve(settings: Settings, own: Mapping[str, str], callers: Mapping[str, str]) -> bool:
    """Return whether the resident would reach the network as the caller would, or need not.

    Libraries take proxies and credentials from the variables of the process that they run in.
    """
    differing = {name for name, _ in own.items() ^ callers.items()}
    if not any(map(_FOR_THE_NETWORK.fullmatch, differing)):
        return True
    folder = jars.jar_folder(settings.cache)
    return not (
        settings.llm_url
        or "://" in (settings.cold_url or "")
        or not has_its_model(settings)
        or (not settings.neo4j_uri and jars.missing_jars(folder, jars.locked_jars(), verify=False))
    )
