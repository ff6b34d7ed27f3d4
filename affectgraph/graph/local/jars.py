"""Download Neo4j's jars against the checksum lock."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from affectgraph import caller
from affectgraph.errors import StorageError
from affectgraph.model.addresses import proxies_for

_LOCK = Path(__file__).with_name("neo4j.lock")


@dataclass(frozen=True)
class Jar:
    """One line of the checksum lock."""

    coordinates: str
    size: int
    sha256: str

    @property
    def name(self) -> str:
        return "-".join(self.coordinates.split(":")[1:]) + ".jar"

    @property
    def address(self) -> str:
        """The path below a Maven repository's root."""
        group, artifact, version = self.coordinates.split(":")[:3]
        return f"{group.replace('.', '/')}/{artifact}/{version}/{self.name}"


def locked_jars() -> list[Jar]:
    rows = (line.split() for line in _LOCK.read_text("ascii").splitlines()[1:])
    return [Jar(coordinates, int(size), sha256) for coordinates, size, sha256 in rows]


def jar_folder(cache: Path) -> Path:
    server = next(jar for jar in locked_jars() if jar.coordinates.startswith("org.neo4j:neo4j:"))
    return cache / f"neo4j-{server.coordinates.split(':')[2]}"


def missing_jars(folder: Path, jars: Sequence[Jar], *, verify: bool = False) -> list[Jar]:
    """The jars that are absent or have the wrong size; with `verify`, also the wrong checksum."""

    def sound(jar: Jar) -> bool:
        path = folder / jar.name
        if not path.is_file() or path.stat().st_size != jar.size:
            return False
        return not verify or hashlib.sha256(path.read_bytes()).hexdigest() == jar.sha256

    return [jar for jar in jars if not sound(jar)]


def fetch_jars(folder: Path, jars: Sequence[Jar], mirror: str | None) -> None:
    """Make `folder` hold every jar. One is renamed into place only after its checksum matches."""
    if not missing_jars(folder, jars, verify=True):
        return
    from rich.progress import DownloadColumn, Progress

    if mirror is None:
        from jgo.constants import MAVEN_CENTRAL_URL

        mirror = str(MAVEN_CENTRAL_URL)
    folder.mkdir(parents=True, exist_ok=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with (
        FileLock(folder / "download.lock"),
        Progress(*columns, console=caller.console("stderr"), **caller.OWN_STREAMS) as progress,
    ):
        wanted = missing_jars(folder, jars, verify=True)
        task = progress.add_task("Downloading Neo4j (once)", total=sum(j.size for j in wanted))
        pool = ThreadPoolExecutor(8)
        try:
            root = mirror.rstrip("/")
            list(
                pool.map(
                    lambda j: _fetch(j, root, folder, lambda n: progress.advance(task, n)), wanted
                )
            )
        finally:
            pool.shutdown(cancel_futures=True)


def _fetch(jar: Jar, root: str, folder: Path, advance: Callable[[int], None]) -> None:
    import requests
    from urllib3.util import Retry

    draft = folder / f"{jar.name}.part"
    digest = hashlib.sha256()
    retry = Retry(total=3, connect=1, backoff_factor=0.3, status_forcelist=(429, 500, 502, 503))
    try:
        with requests.Session() as session, draft.open("wb") as file:
            session.mount(root, requests.adapters.HTTPAdapter(max_retries=retry))
            response = session.get(
                f"{root}/{jar.address}", proxies=proxies_for(root), stream=True, timeout=(5, 120)
            )
            response.raise_for_status()
            for chunk in response.iter_content(1 << 16):
                digest.update(chunk)
                file.write(chunk)
                advance(len(chunk))
                if file.tell() > jar.size:
                    break
        if digest.hexdigest() != jar.sha256:
            raise StorageError(
                f"The download of {jar.name} does not match its checksum and was discarded. "
                "Try again, or set AFFECTGRAPH_MAVEN_MIRROR to another Maven repository."
            )
        draft.replace(folder / jar.name)
    except OSError as error:  # requests' errors are OSErrors too
        raise StorageError(
            f"Could not download {jar.name}: {error}. Check the network and the disk, or set "
            "AFFECTGRAPH_MAVEN_MIRROR to a Maven repository that you can reach."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
