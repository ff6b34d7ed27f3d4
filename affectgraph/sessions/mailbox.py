"""The files by which a hook and its worker talk. The hook imports this, so it stays light."""

import hashlib
import shutil
from pathlib import Path

from affectgraph.model.files import replacing


def _name(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:24]


class Mailbox:
    """One user's folder of requests and of advice."""

    def __init__(self, home: Path, user: str) -> None:
        self.home, self.folder = home, home / "hooks" / _name(user)
        self.lock = self.folder / "worker.lock"

    def request(self, session: str) -> Path:
        return self.folder / "requests" / f"{_name(session)}.json"

    def requests(self) -> list[Path]:
        return sorted((self.folder / "requests").glob("*.json"))

    def advice(self, session: str) -> Path:
        return self.folder / "advice" / f"{_name(session)}.txt"

    def write(self, path: Path, text: str) -> None:
        """A reader sees the old file or the new one, never a part."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(text.encode())

    def drop_advice(self) -> None:
        """Any block may quote a scenario that is being forgotten."""
        shutil.rmtree(self.folder / "advice", ignore_errors=True)
