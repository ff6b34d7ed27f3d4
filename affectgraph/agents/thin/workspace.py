"""Find the folder that an MCP client works in, which need not be where it started its server."""

import os
import threading
from urllib.parse import unquote, urlsplit

from affectgraph.agents.thin.link import Link
from affectgraph.errors import StorageError
from affectgraph.loaders.opt_outs import is_opted_out
from affectgraph.loaders.projects import lies_in, local_path

_SECONDS_FOR_ROOTS = 2


class Workspace:
    """Keeps the link's folder at the client's workspace.

    That is named by a flag, by Cursor's variable or by the client's roots. Else it is our own.
    """

    def __init__(self, link: Link, named: str | None) -> None:
        self._link, self._started_in = link, link.caller["folder"]
        self._settled = threading.Event()
        self._settled.set()
        listed = os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")
        given = [one for one in (named, *listed) if one and "${" not in one]
        self._named = [local_path(one) for one in given]
        self._use(self._named)

    def _use(self, folders: list[str]) -> None:
        self._folders = folders
        is_inside = any(lies_in(self._started_in, folder) for folder in folders)
        self._link.caller["folder"] = self._started_in if is_inside or not folders else folders[0]

    def expect_roots(self) -> None:
        self._settled.clear()

    def take_roots(self, roots: object) -> None:
        """Take the client's answer to `roots/list`."""
        listed = roots if isinstance(roots, list) else []
        addresses = [str(root.get("uri")) for root in listed if isinstance(root, dict)]
        paths = [unquote(urlsplit(one).path) for one in addresses if one.startswith("file://")]
        if paths:
            self._use([*map(local_path, paths), *self._named])
        self._settled.set()

    def refusal(self) -> str | None:
        """Return why the memory is closed here, if it is."""
        if not self._settled.wait(_SECONDS_FOR_ROOTS):
            self._settled.set()
        try:
            if is_opted_out(self._link.home, self._link.caller["folder"], *self._folders):
                return "The user has opted this project out of the memory."
        except StorageError as error:
            return str(error)
        return None
